package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
)

type doctorFlags struct {
	from             inputFlags
	output           string
	policies, ignore []string
	strict, suggest  bool
}

func doctorCommand() *cobra.Command {
	var d doctorFlags
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Find faults on the way into the cluster, each with its cause and its fix",
		Long: "Doctor checks Services, Ingresses, certificates, policies, DNS names and Portico itself, and changes nothing.\n" +
			"Portico need not be installed. Exit status: 0 fine, 2 findings, 1 something was not checked.",
		Example: "  portico doctor\n  portico doctor --policy examples/policy/openshift-default.yaml\n" +
			"  helm template ./shop | portico doctor -f - -o sarif",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return d.run(cmd) },
	}
	d.from.bindInspecting(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&d.output, "output", "o", "text", "text, json or sarif")
	flags.StringArrayVar(&d.policies, "policy", nil, "Also audit by the ExposurePolicies in a file or a folder; may be repeated")
	flags.StringSliceVar(&d.ignore, "ignore", nil, "Codes to suppress, with commas")
	flags.BoolVar(&d.strict, "strict", false, "Disregard the annotation "+doctor.IgnoreAnnotation)
	flags.BoolVar(&d.suggest, "suggest-policy", false, "Print an ExposurePolicy that reserves each host for the namespaces that use it, and check nothing")
	cmd.MarkFlagsMutuallyExclusive("suggest-policy", "output")
	cmd.MarkFlagsMutuallyExclusive("suggest-policy", "policy")
	return cmd
}

func (d *doctorFlags) run(cmd *cobra.Command) error {
	if !slices.Contains([]string{"text", "json", "sarif"}, d.output) {
		return fmt.Errorf("--output is %q; use text, json or sarif", d.output)
	}
	suppression, err := parseSuppression(d.ignore, d.strict)
	if err != nil {
		return err
	}
	suppression.OptionalRights = true
	policies, err := readPolicies(cmd, d.policies)
	if err != nil {
		return fmt.Errorf("--policy: %w", err)
	}
	opened, from, err := d.from.openToInspect(cmd)
	if err != nil {
		return err
	}
	if d.suggest {
		text, err := interruptibly(cmd.Context(), func() (string, error) { return suggestPolicy(cmd.Context(), from) })
		fmt.Fprint(cmd.OutOrStdout(), text)
		return err
	}
	from.Policies = policies
	result, err := interruptibly(cmd.Context(), func() (doctorView, error) {
		return doctorView{doctor.Diagnose(doctor.Read(cmd.Context(), from, time.Now()), suppression)}, nil
	})
	if err != nil {
		return err
	}
	result.Notes = opened.notes()
	if opened.only != "" {
		result.Report = result.Within(opened.only, nil)
	}
	if d.output == "sarif" {
		err = show(cmd, "json", sarifView{result, d.from.fromFiles()})
	} else {
		err = show(cmd, format(d.output), result)
	}
	if err != nil {
		return err
	}
	return result.verdict()
}

func parseSuppression(ignore []string, strict bool) (doctor.Suppression, error) {
	suppression := doctor.Suppression{Strict: strict}
	for _, text := range ignore {
		code, err := doctor.ParseCode(text)
		if err != nil {
			return suppression, fmt.Errorf("--ignore: %w", err)
		}
		suppression.Codes = append(suppression.Codes, code)
	}
	return suppression, nil
}

// openToInspect is for doctor, explain and map.
func (f *inputFlags) openToInspect(cmd *cobra.Command) (*input, doctor.Source, error) {
	opened, err := f.openPartly(cmd)
	if err != nil {
		return nil, doctor.Source{}, err
	}
	if files := opened.store.Files(); files != nil && len(files.Objects)+len(files.Errors)+len(files.Unread) == 0 {
		return nil, doctor.Source{}, fmt.Errorf("there is no Kubernetes object in %s; check the path", strings.Join(f.paths, ", "))
	}
	if f.offline {
		opened.shared.Operator = connect.EmptyBackends{}
	}
	from := opened.source(cmd.Context())
	from.Offline = f.offline
	return opened, from, nil
}

func readPolicies(cmd *cobra.Command, paths []string) (all []v1alpha1.ExposurePolicy, err error) {
	for _, path := range paths {
		files := store.OfFiles(store.NewFiles(manifest.Read([]string{path}, cmd.InOrStdin())), "")
		policies, err := listAll[v1alpha1.ExposurePolicy](cmd.Context(), files, store.ExposurePolicies)
		if err != nil {
			return nil, err
		}
		if len(policies) == 0 {
			return nil, errors.New("there is no ExposurePolicy in " + path)
		}
		for _, policy := range policies {
			if slices.ContainsFunc(all, func(other v1alpha1.ExposurePolicy) bool { return other.Name == policy.Name }) {
				return nil, fmt.Errorf("%s has a second ExposurePolicy %s; rename one", path, policy.Name)
			}
			all = append(all, policy)
		}
	}
	return all, nil
}

func (in *input) source(ctx context.Context) doctor.Source {
	from := doctor.Source{Store: in.store, Review: in.review, PreviewsErr: in.configErr, Fallback: in.fallback}
	if files := in.store.Files(); files != nil {
		// doctor judges the status that a manifest holds, as in a dump of a cluster, and not the one in the state folder.
		from.Store, from.FromFiles = store.OfFiles(files.AsWritten(), in.store.Namespace()), true
	}
	for _, one := range in.previews(ctx) {
		from.Previews = append(from.Previews, doctor.Preview{
			Target: one.Target(), Failure: one.Failure, Unreadable: one.Unreadable, Problems: one.Problems(), Lines: one.Lines, Others: one.Others,
			Repair: one.Repair, Unserved: one.Unserved,
		})
	}
	return from
}

type doctorView struct{ doctor.Report }

func (v doctorView) verdict() exitStatus { return statusOf(v.CouldNotTell(), len(v.Findings) > 0) }

func (v doctorView) text(out *strings.Builder) {
	if !v.Waived() {
		writeUnread(out, v.NotRead)
	}
	counts := map[reconcile.Severity]int{}
	for _, finding := range v.Findings {
		counts[finding.Severity]++
		fmt.Fprintf(out, "%s %s  %s", finding.Severity, finding.Code, printable(finding.Object))
		if finding.File != "" {
			fmt.Fprintf(out, "  (%s)", position(finding.File, finding.Line))
		}
		fmt.Fprintf(out, "\n  cause: %s\n  fix:   %s\n\n", printableMessage(finding.Cause), printable(finding.Fix))
	}
	writeGaps(out, "not checked", v.NotChecked)
	writeGaps(out, "skipped", v.Skipped)
	writeNotes(out, "note: ", v.Notes)
	if v.verdict() == statusFine {
		out.WriteString("No findings.")
	} else {
		fmt.Fprintf(out, "Errors: %d. Warnings: %d. Notes: %d.", counts[reconcile.SeverityError], counts[reconcile.SeverityWarning], counts[reconcile.SeverityNote])
	}
	if len(v.Ignored) > 0 {
		fmt.Fprintf(out, " Ignored: %d.", len(v.Ignored))
	}
	if len(v.NotChecked) > 0 {
		out.WriteString(" Not everything was checked.")
	} else if len(v.Skipped) > 0 {
		var checks []doctor.Check
		for _, gap := range v.Skipped {
			checks = append(checks, gap.Checks...)
		}
		fmt.Fprintf(out, " Not fully checked: %s.", doctor.Gap{Checks: slices.Compact(slices.Sorted(slices.Values(checks)))}.Subject())
	}
	out.WriteString("\n")
}

func writeGaps(out *strings.Builder, heading string, gaps []doctor.Gap) {
	for _, gap := range gaps {
		fmt.Fprintf(out, "%s (%s): %s\n", heading, gap.Subject(), printable(gap.Cause))
	}
}
