package plan

import (
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dns/registry"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// Adoption says whose records may be taken over.
type Adoption struct {
	Owners []string
	// ExternalDNS is an owner id in Registry, or empty.
	ExternalDNS string
	Registry    registry.Registry
	IfIdentical bool
}

// adoptionOf leaves the registry's key to the caller.
func adoptionOf(spec *v1alpha1.Adoption) Adoption {
	if spec == nil {
		return Adoption{}
	}
	adoption := Adoption{IfIdentical: spec.Unmarked == v1alpha1.AdoptUnmarkedIfIdentical}
	for _, owner := range spec.Owners {
		adoption.Owners = append(adoption.Owners, string(owner))
	}
	if from := spec.ExternalDNS; from != nil {
		adoption.ExternalDNS = from.Owner
		adoption.Registry = registry.Registry{Prefix: from.Prefix, Suffix: from.Suffix, WildcardReplacement: from.WildcardReplacement}
	}
	return adoption
}

// readsRegistry reports whether a decision can depend on TXT records at other names.
func (a *Adoption) readsRegistry() bool { return a.ExternalDNS != "" || a.IfIdentical }

// externalOwner returns who external-dns says owns an unmarked set, and whether that is the owner to adopt from.
func (p *Planner) externalOwner(n *name, set record.Set) (owner string, found, adoptable bool) {
	adoption := &p.rules.Adoption
	if owner, found = adoption.Registry.OwnerOf(n.stored.Name, set, p.recordsAt); found {
		return owner, true, owner != "" && owner == adoption.ExternalDNS
	}
	owner, found = registry.Registry{}.OwnerOf(n.stored.Name, set, p.recordsAt) // Another installation may have the default names.
	return owner, found, false
}

// unadopted returns the unmarked sets that stay someone else's when the name gets these records.
func (p *Planner) unadopted(n *name, records record.Sets) record.Sets {
	if p.kpc != nil && n.stored.KPC != nil {
		return p.kpc.leaves(&n.stored, records)
	}
	if !p.rules.Adoption.readsRegistry() {
		return n.stored.Unmarked
	}
	return n.stored.Unmarked.Filter(func(set record.Set) bool {
		if n.stored.Records.Has(set.Type) {
			return true // It was added beside marked records, so an old mark of external-dns does not cover it.
		}
		wanted, sameType := records.Get(set.Type)
		identical := sameType && slices.Equal(wanted.Values, set.Values)
		if _, found, adoptable := p.externalOwner(n, set); found {
			replaced := sameType || (set.Type.Points() && len(pointing(records)) > 0)
			// external-dns's mark outlives the adoption, and does not cover what someone has put in the record's place since.
			return !adoptable || !replaced || (n.stored.Edited && !identical)
		}
		return !p.rules.Adoption.IfIdentical || !identical
	})
}

// clash finds a set that stays unmarked, and that the records cannot stand beside.
func (p *Planner) clash(n *name, records record.Sets) (record.Set, bool) {
	for _, other := range p.unadopted(n, records) {
		for _, set := range records {
			// A first address beside someone's address of the other family would send half of their clients to us.
			splits := set.Type.IsAddress() && other.Type.IsAddress() && !n.stored.All().Has(set.Type)
			if set.Type == other.Type || splits || !p.coexist(set, other) {
				return other, true
			}
		}
	}
	return record.Set{}, false
}

// coexist reports whether two sets of different types can share a name.
func (p *Planner) coexist(a, b record.Set) bool {
	if a.Type != record.CNAME && b.Type != record.CNAME {
		return true
	}
	return (p.rules.Capabilities.AliasBesideOthers || a.AliasRecord || b.AliasRecord) && (!a.Type.Points() || !b.Type.Points())
}

// foreign is the decision on a name whose records would clash with other.
func (p *Planner) foreign(n *name, d decision, records record.Sets, other record.Set) decision {
	present, identical := record.Sets{other}, contains(n.stored.Unmarked, records)
	why := refusalf(ForeignRecord, "the backend has %s at this name, which is not marked as ours; remove it, or use another name", present)
	switch owner, found, adoptable := p.externalOwner(n, other); {
	case p.kpc != nil && n.stored.KPC != nil && slices.Contains(n.stored.KPC.Types, other.Type):
		return p.kpc.withheld(n, d, present)
	case adoptable && n.stored.Edited:
	case found:
		why = refusalf(OwnedByOther, "%s belongs to the external-dns owner %q; "+
			"to take it over, name that owner in adopt.externalDNS", present, owner)
	case identical && p.rules.Adoption.ExternalDNS != "":
		why.message = fmt.Sprintf("the backend already has %s, but no mark of external-dns was found for it; "+
			"check the prefix, suffix, wildcardReplacement and key in adopt.externalDNS, "+
			"or set adopt.unmarked to IfIdentical to take it over without one", present)
	case identical:
		why.message = fmt.Sprintf("the backend already has %s, but not marked as ours, so it will not follow this object; "+
			"set adopt.unmarked to IfIdentical to take it over", present)
	}
	return refused(n, d, why)
}

// contains reports whether present has each set of records, with the same values.
func contains(present, records record.Sets) bool {
	return len(records) > 0 && records.SameValues(present.Filter(func(set record.Set) bool { return records.Has(set.Type) }))
}

// unclaimed is the decision on a name that is neither ours nor claimed. During a migration
// it reports the other program's names that no object claims, since nothing would maintain them.
func (p *Planner) unclaimed(n *name) decision {
	if p.kpc != nil && p.kpc.lists(&n.stored) && p.kpc.Expected[n.stored.Name] {
		return notAdopted(n, "kpc", n.stored.Unmarked)
	}
	if p.rules.Adoption.ExternalDNS == "" {
		return decision{}
	}
	for _, set := range n.stored.Unmarked {
		if _, _, adoptable := p.externalOwner(n, set); adoptable {
			return notAdopted(n, "external-dns", record.Sets{set})
		}
	}
	return decision{}
}

func notAdopted(n *name, maker string, records record.Sets) decision {
	return decision{state: Kept, problems: []reconcile.Problem{{Name: n.stored.Name, Reason: NotAdopted, Message: fmt.Sprintf(
		"%s made %s, and no selected object claims the name, so it stays as it is; claim it, or remove it by hand", maker, records)}}}
}
