// Package cli is the command line: flags, rendering and exit status.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/portico-k8s/portico/api"
	"github.com/portico-k8s/portico/internal/version"
)

// exitStatus is an error that sets the exit status and prints nothing.
type exitStatus int

const (
	statusFine         exitStatus = 0
	statusCouldNotTell exitStatus = 1
	statusNeedsWork    exitStatus = 2
)

func (s exitStatus) Error() string { return "exit status " + strconv.Itoa(int(s)) }

// statusOf never takes what could not be read for fine. Its callers go by nothing but what their output shows.
func statusOf(unknown, needsWork bool) exitStatus {
	switch {
	case unknown:
		return statusCouldNotTell
	case needsWork:
		return statusNeedsWork
	}
	return statusFine
}

// Root returns the tree of commands.
func Root() *cobra.Command {
	root := &cobra.Command{
		Use:   "portico",
		Short: "Portico looks after the way into a Kubernetes cluster",
		Long: "Portico publishes host names to routers and DNS servers, runs ingress controllers, enforces who may expose what,\n" +
			"and changes CoreDNS safely. Try `doctor` or `explain HOST` first: they only read.\n\n" +
			"Exit status: 0 fine, 2 changes pending or faults found, 1 could not tell.",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(
		doctorCommand(), explainCommand(), mapCommand(), diffCommand(), planCommand(), namesCommand(), corefileCommand(), importCommand(),
		runCommand(), approveCommand(), prepareUninstallCommand(), crdsCommand(), versionCommand(), traefikRoutesCommand(),
	)
	return root
}

// Main runs one command and returns its exit status.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := Root()
	root.SetArgs(invokedAs(os.Args[0], root, args))
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	root.PrintErrln("portico:", err)
	return int(statusCouldNotTell)
}

// oneArgument is cobra.ExactArgs(1) with an error that says what is wanted.
func oneArgument(what string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("name one %s; got %d", what, len(args))
		}
		return nil
	}
}

func crdsCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "crds",
		Short:   "Print the CustomResourceDefinitions",
		Example: "  portico crds | kubectl apply -f -",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// Each generated file begins with a document separator.
			return fs.WalkDir(api.CRDs, ".", func(path string, entry fs.DirEntry, err error) error {
				if err != nil || entry.IsDir() {
					return err
				}
				text, err := api.CRDs.ReadFile(path)
				if err == nil {
					_, err = cmd.OutOrStdout().Write(text)
				}
				return err
			})
		},
	}
}

func versionCommand() *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return show(cmd, output, versionView{version.String()})
		},
	}
	output.bind(cmd)
	return cmd
}

type versionView struct {
	Version string `json:"version"`
}

func (v versionView) text(out *strings.Builder) { fmt.Fprintln(out, "portico", v.Version) }

// format is the value of -o.
type format string

func (f *format) bind(cmd *cobra.Command) {
	*f = "text"
	cmd.Flags().VarP(f, "output", "o", "text or json")
}

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(value string) error {
	if value != "text" && value != "json" {
		return errors.New("use text or json")
	}
	*f = format(value)
	return nil
}

// view is a command's result: plain data, which is also its JSON form.
type view interface{ text(out *strings.Builder) }

func show(cmd *cobra.Command, output format, result view) error {
	if output == "json" {
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(result)
	}
	var out strings.Builder
	result.text(&out)
	_, err := io.WriteString(cmd.OutOrStdout(), out.String())
	return err
}

// printable quotes a text with control characters, which could steer the terminal or break a table.
func printable(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return strconv.Quote(text)
	}
	return text
}
