package plan

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/router/item"
)

// secretField matches the fields that hold a password, or raw text that may.
var secretField = regexp.MustCompile(`pass|secret|key|token|advanced`)

// Change describes the write.
func (w Write) Change() reconcile.Change {
	change := reconcile.Change{
		Action: w.Action, Subject: object.Ref{Kind: object.Kind(w.Kind), Name: w.Name}, Object: w.Object, Stage: w.Stage,
		Details: w.Diff(), Adopts: w.Action == reconcile.Update && w.Before.Ownership != item.Own,
	}
	switch {
	case w.OnlyMarks():
		change.Summary = "only the ownership mark"
	case change.Adopts:
		change.Summary = "adopted"
	}
	return change
}

// Diff returns what a write does to its item, as lines that begin with - or +. They hold no password.
func (w Write) Diff() (lines []string) {
	for _, field := range slices.Sorted(maps.Keys(w.Fields)) {
		if item.IsBookkeeping(field) {
			continue
		}
		var before []string
		if w.Before != nil {
			before = describe(field, w.Before.Row[field])
		}
		after, earlier := describe(field, w.Fields[field]), len(lines)
		lines = appendMissing(appendMissing(lines, "- ", before, after), "+ ", after, before)
		if len(lines) == earlier {
			lines = append(lines, "~ "+field+": (in order, or in what is hidden)")
		}
	}
	return lines
}

func appendMissing(lines []string, sign string, these, from []string) []string {
	for _, line := range these {
		if !slices.Contains(from, line) {
			lines = append(lines, sign+line)
		}
	}
	return lines
}

// describe gives one line for a text, and one for each row of a table.
func describe(field string, value item.Value) (lines []string) {
	switch {
	case value.IsEmpty():
		return nil
	case secretField.MatchString(field) && field != "password_type":
		return []string{field + ": (hidden)"}
	case value.Text != "":
		return []string{field + ": " + value.Text}
	}
	for _, row := range value.Rows {
		var cells []string
		for _, name := range row.Differences(nil) {
			cells = append(cells, describe(name, row[name])...)
		}
		lines = append(lines, field+": {"+strings.Join(cells, ", ")+"}")
	}
	return lines
}
