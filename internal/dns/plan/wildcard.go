package plan

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
)

// A wildcard does not answer for a name that exists (RFC 4592), even one with only a TXT record or only a name below it.
// So the planner copies the wildcard's addresses there. The DNSTarget is the copy's holder, and no claim has to wait for it.

// maxCopied bounds the addresses of one family in a copy. One name can need MaxDepth copies, and any few addresses give an answer.
const maxCopied = 8

func (i Identity) ref() object.Ref { return object.Ref{Kind: object.DNSTarget, Name: i.Target} }

// withoutCopy splits off a copy of a wildcard's records, if the entry has one.
func (p *Planner) withoutCopy(entry record.Entry) (own record.Entry, copied *record.Entry) {
	holders := entry.Mark.Holders
	if !p.rules.isNamedIn(entry.Mark) || holders[len(holders)-1] != p.rules.ref() {
		return entry, nil
	}
	own = entry
	own.Records, own.Mark.Holders = besides(entry.Records), holders[:len(holders)-1]
	if len(own.Mark.Holders) == 0 {
		own.Records, own.Mark = nil, ownership.Mark{}
	}
	return own, new(entry)
}

// write returns what the backend must hold instead, now, or nil. It is the outlook with the copy that it needs.
func (p *Planner) write(n *name) *record.Entry {
	outlook := n.outlook()
	hidden := p.hiddenBy(n, outlook)
	if len(hidden) == 0 && n.copied == nil {
		if n.decision.state == Pending {
			return outlook
		}
		return nil
	}
	after := *outlook
	if !p.rules.Covers(after.Name) || after.Reserved != "" || (!after.Mark.IsZero() && !p.rules.wrote(after.Mark)) {
		return nil
	}
	if records, fits := p.join(after.Records, hidden); fits && len(hidden) > 0 {
		after.Records = records
		after.Mark.Owner, after.Mark.Target, after.Mark.Holders = p.rules.Owner, p.rules.Target, append(slices.Clip(after.Mark.Holders), p.rules.ref())
	}
	if record.SameContent(after, *n.actual()) {
		return nil
	}
	return &after
}

// hiddenBy returns the addresses or the alias of the wildcard that would answer for a name, if Portico had not made it exist.
func (p *Planner) hiddenBy(n *name, entry *record.Entry) record.Sets {
	if len(pointing(entry.Records)) > 0 || (len(entry.Records) == 0 && n.existing == 0) || len(pointing(entry.Unmarked)) > 0 {
		return nil
	}
	wildcard := p.answering(n)
	if wildcard == nil {
		return nil
	}
	hidden := slices.Clone(pointing(wildcard.outlook().All()))
	if _, fits := p.join(entry.Unmarked, hidden); !fits {
		return nil
	}
	for i, set := range hidden {
		hidden[i].Values = slices.Clip(set.Values[:min(len(set.Values), maxCopied)])
	}
	return hidden
}

// answering returns the wildcard that answers for a name while it does not exist, on a backend where existing ends that.
func (p *Planner) answering(n *name) *name {
	can := p.rules.Capabilities
	if !can.NamesHideWildcards || p.rules.Teardown || n.host() != nil || p.isApex(n) || p.isNameServer(n) {
		return nil
	}
	wildcard := n.wildcardAbove(func(above *name) bool { return len(above.stored.Unmarked) > 0 || p.isApex(above) })
	if wildcard != nil && p.rules.wrote(wildcard.outlook().Mark) && len(pointing(wildcard.outlook().All())) == 0 {
		return p.answering(wildcard) // It has a copy itself.
	}
	return wildcard
}

// hidesAlias refuses new records that would hide a wildcard's alias, whose copy could not stand beside them.
func (p *Planner) hidesAlias(n *name, c candidate) *refusal {
	wildcard := p.answering(n)
	if wildcard == nil || len(n.stored.Unmarked) > 0 {
		return nil
	}
	addressed := func(other *claim.Claim) bool {
		return other.Object.Namespace == c.Object.Namespace && len(pointing(other.Records)) > 0
	}
	if _, fits := p.join(c.records, pointing(wildcard.outlook().All())); fits || slices.ContainsFunc(n.claims, addressed) {
		return nil
	}
	return refusalf(HidesWildcard,
		"the alias %s answers for this name, and would no longer if it had only %s; give the name an address too", wildcard.stored.Name, c.records)
}
