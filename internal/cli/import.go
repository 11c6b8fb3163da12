package cli

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/internal/migrate"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import",
		Short: "Print the Portico objects that replace an existing installation",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("say what to import; `portico import --help` lists the choices")
		},
	}
	cmd.AddCommand(importExternalDNSCommand())
	cmd.AddCommand(importIngressNginxCommand())
	cmd.AddCommand(importK8sGatewayCommand())
	cmd.AddCommand(importKPCCommand())
	return cmd
}

// bindImporting is bind for an import, which stores nothing.
func (f *inputFlags) bindImporting(cmd *cobra.Command) {
	f.bind(cmd)
	cmd.Flags().Lookup("state-dir").Hidden = true
}

// importOutcome is how the import of one installation went.
type importOutcome struct {
	workload string
	migrate.Notes
}

// introduce begins the installation's first document, with the notes as comments.
func (o importOutcome) introduce(out *strings.Builder) {
	fmt.Fprintf(out, "---\n# From %s.\n", printable(o.workload))
	writeComments(out, "To do", o.ToDo)
	writeComments(out, "Not carried", o.NotCarried)
}

func writeComments(out *strings.Builder, heading string, notes []string) {
	if len(notes) > 0 {
		fmt.Fprintf(out, "# %s:\n", heading)
	}
	for _, note := range notes {
		fmt.Fprintf(out, "#   %s\n", printable(note))
	}
}

// writeValues writes them as comments, so that the whole can go to kubectl.
func writeValues(out *strings.Builder, document []byte) {
	writeComments(out, "Values for Portico's chart, which --values prints as a file", strings.Split(strings.TrimSuffix(string(document), "\n"), "\n"))
}

// reportOutcomes writes to stderr, where it is seen when the objects go to a file or to kubectl.
func reportOutcomes[T any](cmd *cobra.Command, imports []T, outcomeOf func(T) importOutcome) exitStatus {
	status := statusFine
	for _, imported := range imports {
		outcome := outcomeOf(imported)
		heading, notes := "was imported without", outcome.NotCarried
		switch {
		case len(outcome.Failures) > 0:
			heading, notes, status = "was not imported", outcome.Failures, statusCouldNotTell
		case len(notes) == 0:
			continue
		case status == statusFine:
			status = statusNeedsWork
		}
		cmd.PrintErrf("portico: %s %s:\n", printable(outcome.workload), heading)
		for _, note := range notes {
			cmd.PrintErrln("  " + printable(note))
		}
	}
	return status
}

// asYAML does not go by way of JSON text, as sigs.k8s.io/yaml does, which turns a next-line character into a space.
func asYAML[T any](object T) ([]byte, error) {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, err
	}
	var document bytes.Buffer
	encoder := yaml.NewEncoder(&document)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(fields), encoder.Close())
	return document.Bytes(), err
}
