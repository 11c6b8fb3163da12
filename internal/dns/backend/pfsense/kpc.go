package pfsense

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
)

// fromKPC reports whether the row, or else each of its aliases with this name, has kpc's description.
func (r row) fromKPC(name string) bool {
	if r.Name == name {
		return r.Descr == kpc.Description
	}
	return !slices.ContainsFunc(r.Aliases, func(a alias) bool { return a.Name == name && a.Descr != kpc.Description })
}

// kpcRows returns nil if kpc gave the name nothing.
func (t table) kpcRows(name string) *record.KPCRows {
	var names []string
	var made, others record.Sets
	for _, r := range t.rows[name] {
		if r.fromKPC(name) {
			names, made = append(names, r.Name), r.addTo(made)
		} else if _, err := r.markAt(name); err != nil {
			others = r.addTo(others)
		}
	}
	if len(made) == 0 {
		return nil
	}
	rows := &record.KPCRows{Names: names}
	for _, set := range made {
		if !others.Has(set.Type) {
			rows.Types = append(rows.Types, set.Type)
		}
	}
	return rows
}
