package cli

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/portico-k8s/portico/api/v1alpha1"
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
		fmt.Fprintf(out, "  ! %s%s: %s\n", problem.Reason, subject, printableMessage(problem.Message))
	}
}

// printableMessage indents the lines that follow a message's colon, so that they can be pasted and none passes for a message.
func printableMessage(message string) string {
	first, block, _ := strings.Cut(message, "\n")
	if block == "" || !strings.HasSuffix(first, ":") {
		return printable(message)
	}
	lines := append([]string{first}, strings.Split(strings.TrimSuffix(block, "\n"), "\n")...)
	return strings.Join(convert(lines, printable), "\n      ")
}

func writeRepairs(out *strings.Builder, repairs []string) {
	for _, repair := range repairs {
		fmt.Fprintf(out, "  ~ repair: %s\n", printable(repair))
	}
}
