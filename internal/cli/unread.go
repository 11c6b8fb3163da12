package cli

import (
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// stateInferred is for a name that only the values of an unrendered chart give.
const stateInferred plan.State = "Inferred"

// passedOver counts the files that were not read, and names a few.
func passedOver(set manifest.Set) (notes []string) {
	note := func(paths []string, what string) {
		if len(paths) > 0 {
			notes = append(notes, fmt.Sprintf("passed over as %s: %d, such as %s", what, len(paths), strings.Join(paths[:min(len(paths), 2)], " and ")))
		}
	}
	note(set.Passed, "files that are no manifests")
	note(set.Unlisted, "manifests that no kustomization or Application includes")
	return notes
}

// position is a file with its line, as editors take it.
func position(file string, line int) string {
	if line > 0 && file != "" {
		return fmt.Sprintf("%s:%d", printable(file), line)
	}
	return printable(file)
}

func writeUnread(out *strings.Builder, all []*manifest.Unread) {
	for _, one := range all {
		fmt.Fprintf(out, "not read: %s", printable(one.What))
		if one.File != "" && !strings.Contains(one.Supply, one.File) {
			fmt.Fprintf(out, " (%s)", position(one.File, one.Line))
		}
		fmt.Fprintf(out, " %s; supply: %s\n", printable(one.Cause), printable(one.Supply))
	}
	if len(all) > 0 {
		out.WriteString("\n")
	}
}

// inferredNames returns a line for each host that the values of an unrendered chart give.
func (in *input) inferredNames() (names []nameView) {
	if files := in.store.Files(); files != nil {
		for _, one := range files.Unread {
			for _, host := range one.Hosts {
				names = append(names, nameView{Name: host, Objects: []string{one.What}, State: stateInferred})
			}
		}
	}
	return names
}
