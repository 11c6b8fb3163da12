package cli

import (
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/internal/reconcile"
)

var signs = map[reconcile.Action]string{
	reconcile.Create: "+", reconcile.Update: "~", reconcile.Adopt: "~", reconcile.Recreate: "!", reconcile.Remove: "-", reconcile.Delete: "-",
}

// write renders the plan of one object.
func (s planSection) write(out *strings.Builder, plan reconcile.Plan) {
	fmt.Fprintln(out, s.title(plan))
	counts := map[reconcile.Action]int{}
	var rows [][]string
	for _, change := range plan.Changes {
		counts[change.Action]++
		row := s.columns(change, plan.Name)
		row[0] = "  " + signs[change.Action] + " " + row[0]
		rows = append(rows, row)
		for _, line := range linesBelow(change) {
			rows = append(rows, []string{"      " + line})
		}
	}
	writeTable(out, rows)
	writeRepairs(out, plan.Repairs)
	if plan.Waiting != "" {
		fmt.Fprintf(out, "  ! %s\n", printable(plan.Waiting))
	}
	writeProblems(out, plan.Problems)
	writeUnknowns(out, plan.Unknown)
	writeNotes(out, "  ", plan.Notes)
	switch {
	case plan.UpToDate():
		out.WriteString("  No changes.\n")
	case s.counts && len(plan.Changes) > 0:
		fmt.Fprintf(out, "  %d to create, %d to update, %d to remove.\n",
			counts[reconcile.Create], counts[reconcile.Update], counts[reconcile.Remove])
	}
	if s.audits && len(plan.Unknown) == 0 {
		fmt.Fprintf(out, "  Objects checked: %d. Violations: %d.\n", plan.Checked, len(plan.Problems))
	}
}

func writeNotes(out *strings.Builder, prefix string, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(out, prefix+printable(note))
	}
}

func (s planSection) title(plan reconcile.Plan) string {
	if plan.Name == "" {
		return s.unlisted
	}
	title, mode := string(s.kind)+" "+plan.Name, plan.Mode
	if plan.DryRun {
		mode = strings.TrimPrefix(mode+", dry run", ", ")
	}
	if mode == "" {
		return title
	}
	return title + " (" + mode + ")"
}

// linesBelow returns a change's details, and then its warnings.
func linesBelow(change reconcile.Change) []string {
	lines := convert(change.Details, printable)
	for _, how := range change.Widens {
		lines = append(lines, "WIDENS ACCESS: "+printable(how))
	}
	if change.Recreates {
		lines = append(lines, "RECREATES: traffic stops until its successor works")
	}
	return lines
}

func hostColumns(change reconcile.Change, target string) []string {
	return []string{string(change.Action), change.Subject.Name, change.Summary, change.Object.String() + waitRemark(change.Stage, target)}
}

func itemColumns(change reconcile.Change, router string) []string {
	remark := waitRemark(change.Stage, "router/"+router)
	if change.Summary != "" {
		remark += " (" + change.Summary + ")"
	}
	subject := change.Subject
	return []string{fmt.Sprintf("%s %s %s  %s%s", change.Action, subject.Kind, printable(subject.Name), printable(change.Object.String()), remark)}
}

func objectColumns(change reconcile.Change, _ string) []string {
	subject := change.Subject
	line := fmt.Sprintf("%-8s %s %s", change.Action, subject.Kind, strings.TrimPrefix(subject.Namespace+"/"+subject.Name, "/"))
	if change.Key != "" {
		line += ", key " + change.Key
	}
	return []string{line}
}

func admissionColumns(change reconcile.Change, _ string) []string {
	return []string{string(change.Action), change.Subject.String()}
}

// waitRemark says what a change waits for, if anything. argument is that of `portico approve`.
func waitRemark(stage reconcile.Stage, argument string) string {
	switch stage {
	case reconcile.Delayed:
		return " (after deleteAfter)"
	case reconcile.Held:
		return " (held for `portico approve " + argument + "`)"
	}
	return ""
}
