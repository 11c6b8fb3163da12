package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/migrate/k8sgateway"
)

func importK8sGatewayCommand() *cobra.Command {
	var from inputFlags
	var output format
	var options k8sgateway.Options
	var valuesOnly bool
	cmd := &cobra.Command{
		Use:   "k8s-gateway [[NAMESPACE/]NAME...]",
		Short: "Print the DNSTarget, in dry run, and the chart values that replace k8s_gateway",
		Long: "Import reads k8s_gateway's Deployment with its Corefile and Service, or in files its chart's values. It prints a builtin\n" +
			"DNSTarget, the values that give Portico's DNS Service the same address, and each answer that would change.\n" +
			"It changes nothing, and fails rather than drop a filter or an access control.\n" +
			"Exit status: 0 no answer changes, 2 one does or was not compared, or something was not carried, 1 it could not be imported.",
		Example: "  portico import k8s-gateway > dnstarget.yaml\n" +
			"  portico import k8s-gateway --values > values.yaml\n" +
			"  portico import k8s-gateway -f kubernetes --var SECRET_DOMAIN=home.example",
		RunE: func(cmd *cobra.Command, names []string) error {
			found, err := from.k8sGatewaySource(cmd)
			if err != nil {
				return err
			}
			options.Names, options.Namespace = names, from.namespace
			results, err := k8sgateway.Import(cmd.Context(), found, options)
			if err != nil {
				return err
			}
			shown, err := k8sGatewayViewOf(results, valuesOnly)
			if err != nil {
				return err
			}
			if err := show(cmd, output, shown); err != nil {
				return err
			}
			return reportOutcomes(cmd, results, k8sGatewayOutcome)
		},
	}
	from.bindImporting(cmd)
	output.bind(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&valuesOnly, "values", false, "Print only the values for Portico's chart, which keep the Service's address")
	flags.StringSliceVar(&options.Domains, "domain", nil, "A domain to answer for, where k8s_gateway has the root zone; may be repeated")
	flags.StringSliceVar(&options.Upstreams, "upstream", nil, "A server to ask in place of those that k8s_gateway falls through to; may be repeated")
	flags.StringVar(&options.Owner, "owner", "", "The DNSTargets' owner (default: the installation's name)")
	flags.StringSliceVar(&options.Accept, "accept", nil, "Accept the loss of this plugin of CoreDNS, such as forward; may be repeated")
	return cmd
}

// k8sGatewaySource is given whole repositories, in which another application's fault or unset variable must not stop the import.
func (f *inputFlags) k8sGatewaySource(cmd *cobra.Command) (k8sgateway.Source, error) {
	objects, err := f.importStore(cmd, eachObject(prepareWorkload))
	if objects == nil {
		return k8sgateway.Source{}, err
	}
	var found k8sgateway.Source
	if files := objects.Files(); files != nil {
		set := files.Set.AsWritten()
		found.Faults, set.Errors = set.Errors, nil
		objects = store.OfFiles(store.NewFiles(set), f.namespace)
	}
	found.Store, found.Lookup = objects, (&importInput{store: objects}).lookup(cmd.Context())
	var unlisted error
	found.Deployments, unlisted = listAll[appsv1.Deployment](cmd.Context(), objects, store.Deployments)
	found.Services, err = listAll[corev1.Service](cmd.Context(), objects, store.Services)
	return found, cmp.Or(unlisted, err)
}

func k8sGatewayOutcome(result k8sgateway.Result) importOutcome {
	notes := result.Notes
	notes.NotCarried = slices.Concat(notes.NotCarried,
		convert(result.Changes, func(change k8sgateway.Change) string { return "the answer for " + change.String() }),
		convert(result.Uncompared, func(cause string) string { return "a comparison of all answers: " + cause }))
	return importOutcome{result.Installation, notes}
}

// k8sGatewayView is a List in its JSON form, so that kubectl takes that too.
type k8sGatewayView struct {
	APIVersion string                `json:"apiVersion"`
	Kind       string                `json:"kind"`
	Items      []*v1alpha1.DNSTarget `json:"items"`
	Imports    []k8sgateway.Result   `json:"imports"`

	document string
}

func (v k8sGatewayView) text(out *strings.Builder) { out.WriteString(v.document) }

type dnsServiceView struct {
	*k8sgateway.Values

	document []byte
}

func (v dnsServiceView) text(out *strings.Builder) { out.Write(v.document) }

func k8sGatewayViewOf(results []k8sgateway.Result, valuesOnly bool) (view, error) {
	if valuesOnly && len(results) > 1 {
		return nil, errors.New("--values is for one installation, since Portico has one DNS Service; name it")
	}
	if values := results[0].Values; valuesOnly && values != nil {
		document, err := asYAML(values)
		return dnsServiceView{values, document}, err
	} else if valuesOnly {
		return dnsServiceView{}, nil
	}
	list := k8sGatewayView{APIVersion: "v1", Kind: "List", Items: []*v1alpha1.DNSTarget{}, Imports: results}
	var out strings.Builder
	for _, result := range results {
		list.Items = append(list.Items, result.Targets...)
		if err := writeK8sGatewayImport(&out, result); err != nil {
			return nil, fmt.Errorf("writing the objects for %s: %w", result.Installation, err)
		}
	}
	list.document = out.String()
	return list, nil
}

func writeK8sGatewayImport(out *strings.Builder, result k8sgateway.Result) error {
	for i, target := range result.Targets {
		if i == 0 {
			importOutcome{result.Installation, result.Notes}.introduce(out)
			fmt.Fprintf(out, "# Names compared: %d. Answers that change: %d.\n", result.Compared, len(result.Changes))
			writeComments(out, "Changes", convert(result.Changes, k8sgateway.Change.String))
			writeComments(out, "Not compared", result.Uncompared)
			writeComments(out, "Hand-over", result.HandOver)
		} else {
			out.WriteString("---\n")
		}
		document, err := asYAML(target)
		if err != nil {
			return err
		}
		out.Write(document)
	}
	if result.Values == nil {
		return nil
	}
	document, err := asYAML(result.Values)
	writeValues(out, document)
	return err
}
