package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/inspect/diff"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/kube"
)

type diffFlags struct {
	from, to, ignore  []string
	reading           readingFlags
	namespace, output string
}

func diffCommand() *cobra.Command {
	var d diffFlags
	cmd := &cobra.Command{
		Use:   "diff --from PATH --to PATH",
		Short: "Say what a change to some files does to the way into the cluster",
		Long: "Diff lists what becomes public, the guards that are lost, the names that appear, go or move, and the new findings.\n" +
			"It reads only the files. Exit status: 0 no change, 2 changes or new findings, 1 something was not read.",
		Example: "  portico diff --from examples/diff/before --to examples/diff/after\n  portico diff --from ../main --to . -o markdown",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return d.run(cmd) },
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&d.from, "from", nil, "The files before the change: a file, a folder or -; may be repeated")
	flags.StringArrayVar(&d.to, "to", nil, "The files after the change; may be repeated")
	d.reading.bind(cmd)
	flags.StringVarP(&d.namespace, "namespace", "n", kube.DefaultNamespace, "The operator's own namespace")
	flags.StringVarP(&d.output, "output", "o", "text", "text, json or markdown")
	flags.StringSliceVar(&d.ignore, "ignore", nil, "Codes of findings to leave out, with commas")
	return cmd
}

func (d *diffFlags) run(cmd *cobra.Command) error {
	switch {
	case !slices.Contains([]string{"text", "json", "markdown"}, d.output):
		return fmt.Errorf("--output is %q; use text, json or markdown", d.output)
	case len(d.from) == 0 || len(d.to) == 0:
		return errors.New("name the files before the change with --from, and those after it with --to")
	case slices.Contains(d.from, "-") && slices.Contains(d.to, "-"):
		return errors.New("only one of --from and --to can be standard input")
	}
	// Whoever wrote the change could also have written an annotation that hides its findings.
	suppression, err := parseSuppression(d.ignore, true)
	if err != nil {
		return err
	}
	suppression.Codes = append(suppression.Codes, doctor.AliasLeadsNowhere) // Only the backend can tell.
	from, err := d.read(cmd, d.from, suppression)
	if err != nil {
		return fmt.Errorf("--from: %w", err)
	}
	to, err := d.read(cmd, d.to, suppression)
	if err != nil {
		return fmt.Errorf("--to: %w", err)
	}
	if len(from.Objects)+len(to.Objects)+len(to.Report.Findings)+len(to.Report.NotChecked)+len(to.Report.NotRead) == 0 {
		return errors.New("there is no Kubernetes object on either side; check the paths")
	}
	result, err := interruptibly(cmd.Context(), func() (diffView, error) { return diffView{diff.Compare(from, to), to.Report.Waived()}, nil })
	if err != nil {
		return err
	}
	if d.output == "markdown" {
		err = show(cmd, "text", markdownView{result})
	} else {
		err = show(cmd, format(d.output), result)
	}
	if err != nil {
		return err
	}
	return result.verdict()
}

// read dials no backend, since the files of a pull request could name any address.
func (d *diffFlags) read(cmd *cobra.Command, paths []string, suppression doctor.Suppression) (diff.Tree, error) {
	opened, err := (&inputFlags{paths: paths, reading: d.reading, namespace: d.namespace}).openFiles(cmd)
	if err != nil {
		return diff.Tree{}, err
	}
	opened.shared.Operator = connect.EmptyBackends{}
	from := opened.source(cmd.Context())
	return interruptibly(cmd.Context(), func() (diff.Tree, error) {
		snapshot := doctor.Read(cmd.Context(), from, time.Now())
		return diff.Tree{Root: paths[0], Objects: opened.store.Files().Objects, Model: snapshot.Topology(), Report: doctor.Diagnose(snapshot, suppression)}, nil
	})
}

type diffView struct {
	diff.Result

	waived bool
}

var effectHeadings = map[diff.Effect]string{
	diff.Widens: "Widens access", diff.MayWiden: "May widen access", diff.Neutral: "Other changes", diff.Narrows: "Narrows access",
}

func (v diffView) verdict() exitStatus {
	return statusOf(len(v.NotChecked) > 0, len(v.Changes)+len(v.Findings) > 0)
}

// section is a heading with its items, each of which is a subject and what is said of it.
type section struct {
	heading string
	items   [][2]string
}

// sections has new findings before the changes that do no harm.
func (v diffView) sections() (all []section) {
	for _, effect := range diff.Effects {
		if effect == diff.Neutral {
			all = append(all, v.findings())
		}
		changes := section{heading: effectHeadings[effect]}
		for _, change := range v.Changes {
			if subject := change.Object; change.Effect == effect {
				if change.Name != "" {
					subject = strings.TrimSpace(change.Name+" "+change.Path) + " (" + subject + ")"
				}
				changes.items = append(changes.items, [2]string{subject, change.Message})
			}
		}
		all = append(all, changes)
	}
	gaps := section{heading: "Not checked"}
	for _, gap := range v.NotChecked {
		gaps.items = append(gaps.items, [2]string{gap.Subject(), gap.Cause})
	}
	for _, one := range v.NotRead {
		if !v.waived {
			gaps.items = append(gaps.items, [2]string{one.What, one.Cause + "; supply: " + one.Supply})
		}
	}
	return slices.DeleteFunc(append(all, gaps), func(one section) bool { return len(one.items) == 0 })
}

func (v diffView) findings() section {
	findings := section{heading: "New findings"}
	for _, finding := range v.Findings {
		subject := fmt.Sprintf("%s %s %s", finding.Severity, finding.Code, finding.Object)
		if finding.File != "" {
			subject += " (" + position(finding.File, finding.Line) + ")"
		}
		findings.items = append(findings.items, [2]string{subject, finding.Cause + ". " + finding.Fix})
	}
	return findings
}

// summary has no text of the user's.
func (v diffView) summary() string {
	counts := map[diff.Effect]int{}
	for _, change := range v.Changes {
		counts[change.Effect]++
	}
	text := fmt.Sprintf("Widens: %d. May widen: %d. Other: %d. Narrows: %d. New findings: %d.",
		counts[diff.Widens], counts[diff.MayWiden], counts[diff.Neutral], counts[diff.Narrows], len(v.Findings))
	if v.verdict() == statusFine {
		text = "No change to the way in was found."
	}
	if v.Mended > 0 {
		text += fmt.Sprintf(" Findings mended: %d.", v.Mended)
	}
	if len(v.NotChecked) > 0 {
		text += " Not everything was checked."
	} else if len(v.NotRead) > 0 {
		text += fmt.Sprintf(" Not read: %d.", len(v.NotRead))
	}
	return text
}

func (v diffView) text(out *strings.Builder) {
	for _, one := range v.sections() {
		fmt.Fprintln(out, one.heading)
		for _, item := range one.items {
			fmt.Fprintf(out, "  %s\n    %s\n", printable(item[0]), printable(item[1]))
		}
		out.WriteString("\n")
	}
	fmt.Fprintln(out, v.summary())
}
