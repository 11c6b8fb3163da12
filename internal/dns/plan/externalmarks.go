package plan

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dns/registry"
)

// indexExternalMark notes which name an external-dns mark at n is for, or with present false forgets it.
func (p *Planner) indexExternalMark(n *name, present bool) {
	mark, found := registry.MarkAt(n.stored.Name, n.stored.Unmarked)
	if !found {
		return
	}
	if present {
		p.externalMarks[mark.Host] = append(p.externalMarks[mark.Host], mark)
	} else {
		marks := p.externalMarks[mark.Host]
		i := slices.Index(marks, mark)
		setOrDelete(p.externalMarks, mark.Host, slices.Delete(marks, i, i+1))
	}
	if marked := p.names[mark.Host]; marked != nil {
		p.touch(marked)
	}
}

// reservedByExternalDNS refuses a new name for which another owner's external-dns has a mark without its record.
// That external-dns would take Portico's record for its own, and delete it.
func (p *Planner) reservedByExternalDNS(n *name) *refusal {
	marks, adoption := p.externalMarks[n.stored.Name], &p.rules.Adoption
	if adoption.ExternalDNS != "" { // Its marks may have other names, or be encrypted.
		for _, t := range p.rules.Capabilities.Types {
			if owner, found := adoption.Registry.Owner(n.stored.Name, t, p.recordsAt); found {
				marks = append(slices.Clip(marks), registry.Mark{Host: n.stored.Name, Type: t, Owner: owner})
			}
		}
	}
	for _, mark := range marks {
		hasRecord := n.stored.Unmarked.Has(mark.Type) || (mark.Type.Points() && len(pointing(n.stored.Unmarked)) > 0)
		if !hasRecord && (mark.Owner == "" || mark.Owner != adoption.ExternalDNS) {
			return refusalf(OwnedByOther, "the external-dns owner %q has a mark for this name, though no record; "+
				"remove that TXT record, or name that owner in adopt.externalDNS", mark.Owner)
		}
	}
	return nil
}

func (p *Planner) recordsAt(host string) record.Sets {
	if n := p.names[host]; n != nil {
		return n.stored.All()
	}
	return nil
}
