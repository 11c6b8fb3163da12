package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// decision is the outcome for one name.
type decision struct {
	state State
	// after is what the backend should hold instead, if anything.
	after *record.Entry
	// write is what is due to be written: after once the state is Pending, with the copy of a wildcard that the name needs.
	write *record.Entry
	// addressless is true if the name's time under staleAfter runs, or has run out.
	addressless bool
	// releases is true if after takes the name, or one of its uses, from its holder, and so must pass the gate on removals.
	releases bool
	// lost are the uses that go, if the name itself stays with its holder.
	lost     uses
	problems []reconcile.Problem
}

// refusal is why a name, or one claim on it, cannot be written.
type refusal struct {
	reason  fault.Reason
	message string
	// by is the name that stands in the way, if that is another.
	by *name
}

func refusalf(reason fault.Reason, format string, args ...any) *refusal {
	return &refusal{reason: reason, message: fmt.Sprintf(format, args...)}
}

func (r *refusal) because(by *name) *refusal {
	r.by = by
	return r
}

// decide is a pure function of the rules, the gaps, and the claims and records at a name and at those it points to.
func (p *Planner) decide(n *name) decision {
	stored := &n.stored
	if !p.rules.Covers(stored.Name) {
		if !p.rules.wrote(stored.Mark) {
			return decision{}
		}
		return kept(n, DomainDropped, "its domain is no longer in spec.domains, so the record stays as it is; "+
			"add the domain back, or remove the record by hand")
	}
	if p.rules.Teardown {
		return p.decideTeardown(n)
	}
	ours := p.rules.owns(stored) && !p.isTwins(n)
	if !ours && len(n.claims) == 0 {
		return p.unclaimed(n)
	}
	if why := p.unwritable(n); why != nil {
		return refused(n, decision{}, why)
	}

	var d decision
	candidates := make([]candidate, len(n.claims))
	for i, c := range n.claims {
		var problems []reconcile.Problem
		candidates[i], problems = p.candidateOf(c)
		d.problems = append(d.problems, problems...)
	}
	d.problems = append(d.problems, p.admit(n, candidates)...)
	last, _ := p.permitted(stored.Records)
	chosen := p.chooseFor(n, candidates, last)
	d.addressless = (chosen.stale || keepsBareMark(n, chosen)) && lacksAddress(n, candidates)
	if d.addressless && p.stale.hasRunOut(stored.Name, p.rules.StaleAfter) {
		chosen = p.chooseAfterStale(n, candidates)
	}
	chosen.releases = chosen.releases || (p.isFromOther(stored.Mark) && !p.inherits(n))
	d.problems = slices.Concat(d.problems, chosen.conflicts, lackingRecords(n, candidates, chosen, d.addressless))

	if len(chosen.records) == 0 && belongsElsewhere(n, d.problems) {
		return decision{state: Elsewhere}
	}
	if other, clash := p.clash(n, chosen.records); clash {
		if !chosen.releases {
			return p.foreign(n, d, chosen.records, other)
		}
		chosen = choice{releases: true} // The next holder cannot be written, but the last one's records must still go.
	}
	if why := p.unstorable(n, chosen.records); why != nil {
		if !chosen.releases {
			return refused(n, d, why)
		}
		chosen = choice{releases: true}
	}
	if p.heldByPartlyRead(n) || holderIsOverLimit(n, d.problems) {
		d.state, d.addressless = Stale, false
		return d
	}
	return p.trim(n, d, chosen, last)
}

// belongsElsewhere reports whether a name's only trouble is that this backend cannot store what another DNSTarget publishes.
func belongsElsewhere(n *name, problems []reconcile.Problem) bool {
	// A record that it has for the name, or a wildcard above it, answers in the place of the other DNSTarget's.
	if !n.stored.Mark.IsZero() || len(pointing(n.stored.Unmarked)) > 0 || n.wildcardAbove(func(*name) bool { return false }) != nil {
		return false
	}
	return len(problems) > 0 && !slices.ContainsFunc(n.claims, func(c *claim.Claim) bool { return !c.Elsewhere }) &&
		!slices.ContainsFunc(problems, func(problem reconcile.Problem) bool { return problem.Reason != Unsupported })
}

// conclude compares a choice with what is stored.
func (p *Planner) conclude(n *name, d decision, chosen choice) decision {
	stored := &n.stored
	after := *stored
	after.Records, after.Mark = nil, ownership.Mark{}
	var adopts bool
	switch {
	case len(chosen.records) > 0:
		after.Unmarked = p.unadopted(n, chosen.records)
		if p.kpc != nil && len(after.Unmarked) < len(stored.Unmarked) {
			after.KPC = nil
		}
		adopts = len(after.Unmarked) < len(stored.Unmarked) || (!stored.Mark.IsZero() && !p.rules.isNamedIn(stored.Mark))
		proxied, keeps := p.proxying(record.Write{Before: *stored, After: after}, chosen, adopts)
		after.Records = p.storedForm(chosen.records, proxied)
		after.Mark = ownership.Mark{Owner: p.rules.Owner, Target: p.rules.Target, Holders: chosen.holders, KeepsProxy: keeps}
		after.Mark.KeepsAlias = (adopts || stored.Mark.KeepsAlias) && p.hasUnusualAlias(n, after.Records)
		after.Mark.UnderWildcard = p.comesUnderWildcard(n, chosen)
		p.sign(n, &after.Mark)
	case !chosen.releases:
		d.state = Refused
		if !slices.ContainsFunc(d.problems, func(problem reconcile.Problem) bool { return problem.Reason != NoAddress }) {
			d.state = Waiting
		}
		return d
	case p.rules.UpsertOnly:
		d.state = Kept
		return d
	case stored.Pinned != "" && len(p.gaps.Unknown) == 0:
		return kept(n, Pinned, "nothing claims this name, but it stays: "+stored.Pinned)
	}

	switch {
	case serves(stored.Mark, after.Mark) && after.Records.Equal(stored.Records) && after.KPC == stored.KPC:
		d.state = Published
		if chosen.stale {
			d.state = Stale
		}
	case !chosen.releases && (p.heldByUnknown(n) || (adopts && len(p.gaps.Unknown) > 0)):
		d.state = Waiting
	default:
		d.state, d.after, d.releases = Pending, new(after), chosen.releases
	}
	return d
}

// serves reports whether a stored mark can stay for the wanted one. Some words change only along with the records.
func serves(stored, wanted ownership.Mark) bool {
	if stored.By == "" {
		wanted.By = ""
	}
	wanted.UnderWildcard = stored.UnderWildcard
	return stored.Equal(wanted)
}

func (p *Planner) decideTeardown(n *name) decision {
	switch stored := &n.stored; {
	case !p.rules.wrote(stored.Mark), n.doubted && stored.Mark.By == "" && p.rules.Installation != "" && len(n.claims) == 0:
		return decision{}
	case stored.Pinned != "":
		return kept(n, Pinned, "the record stays: "+stored.Pinned)
	case stored.Reserved != "":
		return kept(n, Reserved, "the record stays: "+stored.Reserved)
	default:
		return decision{state: Pending, after: &record.Entry{Name: stored.Name, Unmarked: stored.Unmarked}}
	}
}

func (p *Planner) unwritable(n *name) *refusal {
	stored := &n.stored
	switch {
	case stored.Reserved != "":
		return refusalf(Reserved, "this name cannot be written: %s", stored.Reserved)
	case stored.Mark.IsZero() && p.rules.Cuts.Cause(stored.Name) != "":
		return refusalf(Reserved, "this name cannot be written: %s", p.rules.Cuts.Cause(stored.Name))
	case stored.Mark.IsZero() && p.isTooDeep(n):
		return refusalf(claim.InvalidName, "the name has more than %d labels before its domain; use a shorter one", MaxDepth)
	case stored.Mark.IsZero():
		for _, peer := range p.rules.Peers {
			if peer.Precedes && peer.Covers(stored.Name) {
				return refusalf(TargetConflict,
					"DNSTarget %s has the same backend, owner and domain, and gets the new names; give this one another owner or other domains", peer.Target)
			}
		}
		return p.reservedByExternalDNS(n)
	case p.isTwins(n):
		return refusalf(ownership.SharedOwner, "the installation %s has the same owner, and holds this name for %s; withdraw it there",
			stored.Mark.By, stored.Mark.Holders[0])
	case !p.rules.owns(stored):
		return refusalf(OwnedByOther, "the record belongs to the owner %s, through its DNSTarget %s, for %s; "+
			"withdraw it there, or name that owner in adopt.owners",
			stored.Mark.Owner, stored.Mark.Target, stored.Mark.Holders[0])
	}
	return nil
}

// heldByUnknown reports whether some of a name's records came from an object that cannot be seen now.
func (p *Planner) heldByUnknown(n *name) bool {
	return slices.ContainsFunc(n.stored.Mark.Holders, func(holder object.Ref) bool {
		gap, unknown := p.gaps.Unknown[holder.Kind]
		return unknown && (gap == OutOfDate || !n.claimedBy(holder))
	})
}

// heldByPartlyRead reports whether a holder may still be asking for a name in a part that cannot be read, and may have it.
func (p *Planner) heldByPartlyRead(n *name) bool {
	refuses := func(problem reconcile.Problem) bool {
		return problem.Reason == reserved.HostReserved && problem.Name == n.stored.Name
	}
	return slices.ContainsFunc(n.stored.Mark.Holders, func(holder object.Ref) bool {
		return p.partlyRead[holder] && !n.claimedBy(holder) && !slices.ContainsFunc(p.objectProblems[holder], refuses)
	})
}

// lackingRecords reports the claims that bring no records. timed says that the name's time under staleAfter runs, or has run out.
func lackingRecords(n *name, candidates []candidate, chosen choice, timed bool) []reconcile.Problem {
	var problems []reconcile.Problem
	for _, c := range candidates {
		switch {
		case len(c.records) > 0:
		case chosen.stale && n.heldIn(c.Object.Namespace):
			problems = append(problems, c.Problem(StaleRecord, "the object has no usable address now, so the name keeps %s", chosen.records))
		case timed && n.holds(c) && len(n.stored.Records) > 0:
			problems = append(problems, c.Problem(StaleRecord, "the object has had no usable address for staleAfter, and the name still has %s", n.stored.Records))
		case len(c.Records) == 0 && len(c.Problems) == 0:
			problems = append(problems, c.Problem(NoAddress,
				"the object has no address yet; check its controller or load balancer, or set the annotation portico.dev/target"))
		}
	}
	return problems
}

// refused tells every claimant, or failing that the holder, why the name is left alone.
func refused(n *name, d decision, why *refusal) decision {
	if len(n.claims) == 0 {
		return kept(n, why.reason, why.message)
	}
	d.state = Refused
	for _, c := range n.claims {
		d.problems = append(d.problems, c.Problem(why.reason, "%s", why.message))
	}
	return d
}

// kept is the decision on a marked name that stays although it is no longer managed.
func kept(n *name, reason fault.Reason, message string) decision {
	return decision{state: Kept, problems: []reconcile.Problem{{Name: n.stored.Name, Object: cmp.Or(n.stored.Mark.Holders...), Reason: reason, Message: message}}}
}
