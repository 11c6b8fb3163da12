package item

import (
	"maps"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
)

const (
	descriptionField = "descr"
	// remarkSeparator comes between the mark and the description that an object gave.
	remarkSeparator = " -- "

	ownFieldPrefix = "portico_"
	// writtenField lists the fields that Portico set, so that it can clear those that are dropped and leave all others.
	writtenField = ownFieldPrefix + "fields"
	// HostsField lists the hosts that the namespace of a mirrored Ingress holds.
	HostsField = ownFieldPrefix + "hosts"

	// kpcField holds kpc.Description in an item that kpc made.
	kpcField = "desc"
)

// Mark returns the item's mark. That names the item too, so a copy made in the web interface has none.
func (s *Stored) Mark() (ownership.Mark, bool) {
	text, _, _ := strings.Cut(s.Row.Text(descriptionField), remarkSeparator)
	mark, err := ownership.ParseMark(text)
	return mark, err == nil && slices.Contains(strings.Fields(text), "item="+s.Name)
}

// LooksMarked is also true of a mark that is damaged, or that was copied from another item.
func (s *Stored) LooksMarked() bool {
	return strings.HasPrefix(s.Row.Text(descriptionField), "portico/")
}

// Marked returns every field that Portico sets, with the mark of a writer. Those that it set in before and must now clear are empty.
func (w Wanted) Marked(writer ownership.Mark, before Row) Row {
	row := Row{}
	for field := range strings.FieldsSeq(before.Text(writtenField)) {
		row[field] = Value{}
	}
	if before.Text(kpcField) == kpc.Description {
		row[kpcField] = Value{}
	}
	maps.Copy(row, w.Row)
	row.Set(writtenField, strings.Join(w.Row.Differences(nil), " "))

	writer.Holders = []object.Ref{ownership.Holder(w.Object)}
	text := writer.String() + " item=" + w.Name
	if remark := w.Row.Text(descriptionField); remark != "" {
		text += remarkSeparator + remark
	}
	row.Set(descriptionField, text)
	return row
}

// Written returns the row that was wanted when the item was last written, with the values that its fields have now.
func (s *Stored) Written() Row {
	row := Row{}
	for field := range strings.FieldsSeq(s.Row.Text(writtenField)) {
		row[field] = s.Row[field]
	}
	if _, remark, found := strings.Cut(row.Text(descriptionField), remarkSeparator); found {
		row.Set(descriptionField, remark)
	} else {
		delete(row, descriptionField)
	}
	return row
}

// Hosts returns the hosts that a frontend holds for its namespace.
func (r Row) Hosts() []string { return strings.Fields(r.Text(HostsField)) }

// SetHosts replaces them.
func (r Row) SetHosts(hosts []string) {
	r.Set(HostsField, strings.Join(slices.Compact(slices.Sorted(slices.Values(hosts))), " "))
}

// IsBookkeeping reports whether a field only says whose an item is.
func IsBookkeeping(field string) bool {
	return field == descriptionField || field == kpcField || strings.HasPrefix(field, ownFieldPrefix)
}
