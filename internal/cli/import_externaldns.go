package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/migrate/externaldns"
)

func importExternalDNSCommand() *cobra.Command {
	var from inputFlags
	var output format
	var options externaldns.Options
	var valuesOnly bool
	cmd := &cobra.Command{
		Use:   "external-dns [[NAMESPACE/]NAME...]",
		Short: "Print a DNSTarget, in dry run, for each Deployment of external-dns",
		Long: "Import reads external-dns's Deployments in all namespaces, prints the DNSTargets that replace them, and says\n" +
			"what became of every flag. It changes nothing, and fails rather than drop a filter.\n" +
			"Where the flags leave the zones open, it lists them at the provider: with external-dns's Secret, or else your own credentials.\n" +
			"Exit status: 0 all is carried or has no effect, 2 something was not carried, 1 a Deployment could not be imported.",
		Example: "  portico import external-dns > dnstargets.yaml\n" +
			"  portico import external-dns --values > values.yaml\n" +
			"  portico import external-dns network/cloudflare-dns --domain example.com\n" +
			"  portico import external-dns -f kubernetes/apps/network\n" +
			"  helm get manifest external-dns | portico import external-dns -f -",
		RunE: func(cmd *cobra.Command, names []string) error {
			found, err := from.openForExternalDNS(cmd)
			if err != nil {
				return err
			}
			options.Names, options.Namespace, options.Charts = names, from.namespace, found.charts()
			options.ListHosts = func(target *v1alpha1.DNSTarget) ([]string, error) { return found.hosts(cmd.Context(), target) }
			if !from.offline {
				options.ListZones = zoneLister(cmd.Context())
			}
			results, err := externaldns.Import(found.deployments, found.lookup(cmd.Context()), options)
			if err != nil {
				return err
			}
			imported, err := importViewOf(results)
			if err != nil {
				return err
			}
			var shown view = imported
			if valuesOnly {
				shown = imported.Values
			}
			if err := show(cmd, output, shown); err != nil {
				return err
			}
			return reportOutcomes(cmd, results, externalDNSOutcome)
		},
	}
	from.bindImporting(cmd)
	from.bindOffline(cmd)
	output.bind(cmd)
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Domains, "domain", nil, "A domain to write to, for Deployments whose own flags name none; may be repeated")
	flags.BoolVar(&valuesOnly, "values", false, "Print only the values for Portico's chart, which carry webhook providers and a cloud's identity")
	flags.BoolVar(&options.KeepSidecars, "keep-sidecars", false, "Keep a webhook provider even where Portico has a backend for its device")
	flags.StringVar(&options.Router, "router", "", "Write to your own Router of this name, in place of a webhook provider for pfSense or OPNsense")
	flags.StringVar(&options.Owner, "owner", "", "The DNSTargets' owner (default: made from --txt-owner-id)")
	flags.StringSliceVar(&options.IgnoreFlags, "ignore-flag", nil, "Accept the loss of this flag of external-dns; may be repeated")
	return cmd
}

// openForExternalDNS is not held up by the faults of a repository that cannot bear on external-dns.
func (f *inputFlags) openForExternalDNS(cmd *cobra.Command) (*importInput, error) {
	objects, err := f.importStore(cmd, func(set *manifest.Set) {
		if dropped := passOverUnrelated(set); dropped > 0 {
			cmd.PrintErrf("portico: passed over %d faults of the files that change no external-dns that was found; `portico doctor` lists them\n", dropped)
		}
		eachObject(prepareWorkload)(set)
	})
	if err != nil {
		return nil, err
	}
	return f.withDeployments(cmd, objects)
}

const zoneListTimeout = 30 * time.Second

func zoneLister(ctx context.Context) func(*v1alpha1.DNSTarget, backend.References) ([]backend.HostedZone, error) {
	return func(target *v1alpha1.DNSTarget, references backend.References) ([]backend.HostedZone, error) {
		bounded, cancel := context.WithTimeout(ctx, zoneListTimeout)
		defer cancel()
		return connect.ListZones(bounded, target, references)
	}
}

func externalDNSOutcome(result externaldns.Result) importOutcome {
	return importOutcome{"Deployment " + result.Deployment, migrate.Notes{
		Failures: convert(result.With(externaldns.Failed), noteLine), NotCarried: convert(result.With(externaldns.NotCarried), noteLine),
	}}
}

// importView is a List in its JSON form, so that kubectl takes that too.
type importView struct {
	APIVersion string           `json:"apiVersion"`
	Kind       string           `json:"kind"`
	Items      []runtime.Object `json:"items"`
	Imports    []importedView   `json:"imports"`
	Values     valuesView       `json:"values"`
}

type valuesView struct {
	externaldns.ChartValues

	document []byte
}

func (v valuesView) text(out *strings.Builder) { out.Write(v.document) }

type importedView struct {
	Deployment string `json:"deployment"`
	// DNSTarget is the name of its first DNSTarget, and empty when the import failed.
	DNSTarget string             `json:"dnsTarget,omitempty"`
	Notes     []externaldns.Note `json:"notes"`

	documents []string
}

func importViewOf(results []externaldns.Result) (importView, error) {
	list := importView{APIVersion: "v1", Kind: "List", Items: []runtime.Object{}}
	for _, result := range results {
		imported := importedView{Deployment: result.Deployment, Notes: result.With(externaldns.Failed)}
		if result.Target != nil {
			imported.DNSTarget, imported.Notes = result.Target.Name, result.Notes
			list.Values.Add(result.Values)
		}
		for _, made := range result.Objects() {
			document, err := asYAML(made)
			if err != nil {
				return importView{}, fmt.Errorf("writing the objects for %s: %w", result.Deployment, err)
			}
			imported.documents, list.Items = append(imported.documents, string(document)), append(list.Items, made)
		}
		list.Imports = append(list.Imports, imported)
	}
	var err error
	list.Values.document, err = asYAML(&list.Values.ChartValues)
	return list, err
}

func (v importView) text(out *strings.Builder) {
	for _, imported := range v.Imports {
		if len(imported.documents) == 0 {
			continue
		}
		notes := migrate.Notes{ToDo: imported.lines(externaldns.ToDo), NotCarried: imported.lines(externaldns.NotCarried)}
		importOutcome{"Deployment " + imported.Deployment, notes}.introduce(out)
		writeComments(out, "Carried", imported.lines(externaldns.Carried))
		writeComments(out, "No effect on Portico", imported.lines(externaldns.NoEffect))
		out.WriteString(strings.Join(imported.documents, "---\n"))
	}
	if !v.Values.IsEmpty() {
		out.WriteString("\n")
		writeValues(out, v.Values.document)
	}
}

// lines returns the notes with a verdict, with one line for the flags that share a message.
func (v importedView) lines(verdict externaldns.Verdict) []string {
	var lines []externaldns.Note
	for _, note := range v.Notes {
		same := slices.IndexFunc(lines, func(line externaldns.Note) bool { return line.Message == note.Message })
		switch {
		case note.Verdict != verdict:
		case same >= 0:
			lines[same].Flag += ", --" + note.Flag
		default:
			lines = append(lines, note)
		}
	}
	return convert(lines, noteLine)
}

func noteLine(note externaldns.Note) string {
	if note.Flag == "" {
		return note.Message
	}
	return "--" + note.Flag + ": " + note.Message
}
