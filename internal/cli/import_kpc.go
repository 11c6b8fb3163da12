package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/internal/migrate/fromkpc"
)

func importKPCCommand() *cobra.Command {
	var from inputFlags
	var output format
	var options fromkpc.Options
	cmd := &cobra.Command{
		Use:   "kpc [[NAMESPACE/]NAME...]",
		Short: "Print the Router and DNSTargets, in dry run, that replace kubernetes-pfsense-controller",
		Long: "Import reads kubernetes-pfsense-controller's Deployments in all namespaces, with their configuration and store,\n" +
			"and prints the objects that take over their work. It changes nothing, prints no password, and fails rather than\n" +
			"drop a filter or an access control.\n" +
			"Exit status: 0 all is carried, 2 something was not carried, 1 an installation could not be imported.",
		Example: "  portico import kpc > kpc.yaml\n" +
			"  portico import kpc --domain home.example --owner homelab\n" +
			"  kubectl -n kube-system get deployments,configmaps -o yaml | portico import kpc -f -",
		RunE: func(cmd *cobra.Command, names []string) error {
			found, err := from.openForImport(cmd)
			if err != nil {
				return err
			}
			options.Names, options.Namespace = names, from.namespace
			results, err := fromkpc.Import(fromkpc.Source{
				Deployments: found.deployments, Lookup: found.lookup(cmd.Context()),
				Ingresses: func() ([]networkingv1.Ingress, error) { return found.ingresses(cmd.Context()) },
			}, options)
			if err != nil {
				return err
			}
			imported, err := kpcViewOf(results)
			if err != nil {
				return err
			}
			if err := show(cmd, output, imported); err != nil {
				return err
			}
			return reportOutcomes(cmd, imported.Imports, kpcImport.outcome)
		},
	}
	from.bindImporting(cmd)
	output.bind(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Domains, "domain", nil, "A domain to write to, besides those that kpc's regexes and store show; may be repeated")
	flags.StringVar(&options.Owner, "owner", "", "The objects' owner (default: kpc's controller-id)")
	flags.StringSliceVar(&options.Accept, "accept", nil, "Accept the loss of the filter or access control with this key; may be repeated")
	flags.StringVar(&options.ReleaseNamespace, "release-namespace", "", "With -f, the namespace of a Deployment that names none")
	return cmd
}

// kpcView is a List in its JSON form, so that kubectl takes that too.
type kpcView struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Items      []runtime.Object `json:"items"`
	Imports    []kpcImport      `json:"imports"`
}

type kpcImport struct {
	fromkpc.Result

	documents []string
}

func kpcViewOf(results []fromkpc.Result) (kpcView, error) {
	list := kpcView{APIVersion: "v1", Kind: "List", Items: []runtime.Object{}}
	for _, result := range results {
		imported := kpcImport{Result: result}
		for _, object := range result.Objects {
			document, err := asYAML(&object)
			if err != nil {
				return kpcView{}, fmt.Errorf("writing the objects for Deployment %s: %w", result.Deployment, err)
			}
			imported.documents, list.Items = append(imported.documents, string(document)), append(list.Items, object)
		}
		list.Imports = append(list.Imports, imported)
	}
	return list, nil
}

func (v kpcView) text(out *strings.Builder) {
	for _, imported := range v.Imports {
		if len(imported.documents) > 0 {
			imported.outcome().introduce(out)
			out.WriteString(strings.Join(imported.documents, "---\n"))
		}
	}
}

func (i kpcImport) outcome() importOutcome {
	return importOutcome{"Deployment " + i.Deployment, i.Notes}
}
