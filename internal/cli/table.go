package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/reconcile"
)

func writeTable(out *strings.Builder, rows [][]string) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = printable(cell)
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // A Builder takes everything.
	}
	_ = table.Flush()
}

func writeUnknowns(out *strings.Builder, unknowns []string) {
	for _, unknown := range unknowns {
		fmt.Fprintf(out, "  ? could not tell: %s\n", printable(unknown))
	}
}

func writeProblems(out *strings.Builder, problems []v1alpha1.Problem) {
	for _, problem := range problems {
		subject := ""
		if problem.Name != "" {
			subject = " " + printable(problem.Name)
		}
		if problem.Object != "" {
			subject += " (" + printable(problem.Object) + ")"
		}
		fmt.Fprintf(out, "  ! %s%s: %s\n", problem.Reason, subject, printable(problem.Message))
	}
}

// writeTotals ends a plan. It says that there are no changes only if nothing is unknown or to be repaired.
func writeTotals(out *strings.Builder, counts map[reconcile.Action]int, settled bool) {
	switch {
	case len(counts) > 0:
		fmt.Fprintf(out, "  %d to create, %d to update, %d to remove.\n", counts[reconcile.Create], counts[reconcile.Update], counts[reconcile.Remove])
	case settled:
		out.WriteString("  No changes.\n")
	}
}

// waitRemark says what a change waits for, if anything. argument is that of `portico approve`.
func waitRemark(state plan.State, argument string) string {
	switch state {
	case plan.Leaving:
		return " (after deleteAfter)"
	case plan.Held:
		return " (held for `portico approve " + argument + "`)"
	}
	return ""
}
