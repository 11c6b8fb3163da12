// Package plan decides what one DNSTarget should write. It does no I/O and reads no clock.
//
// A Planner is told what objects claim and what the backend holds. It decides again only the names
// that those inputs touched, so an event costs the same among ten names as among fifty thousand.
package plan

import (
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dns/registry"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/ownership/removal"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// Gap is the way in which the claims of a kind cannot be trusted.
type Gap int

const (
	// OutOfDate means that even the claims that were given may be wrong.
	OutOfDate Gap = iota
	// Incomplete means that the claims given are right, but there may be more.
	Incomplete
)

// Gaps is what the planner cannot see.
type Gaps struct {
	Unknown map[object.Kind]Gap
	// Doubtful are the kinds whose absence shows nothing, such as one whose CRD is gone. Their names go only with approval.
	Doubtful []object.Kind
	// Settling means that they are unknown only while a file changes. Delays run on, or frequent edits would put off every removal.
	Settling bool
}

// Planner holds the state of one DNSTarget. It is not safe for concurrent use.
type Planner struct {
	rules Rules
	gaps  Gaps
	gate  removal.Gate
	// Doubts, if set, reports whether what a holder no longer claims needs approval. It is asked when a name is decided.
	Doubts func(holder object.Ref) bool
	// OnPointer, if set, is told when the first record comes to point at a host or below a wildcard, and when the last ceases to.
	// Of the claims outside the domains, only those on such names bear on a decision.
	OnPointer func(name string, pointed bool)
	stale     staleClock
	twins     twins
	// kpc is nil unless the target adopts from kubernetes-pfsense-controller.
	kpc *KPC

	names    map[string]*name
	claims   map[object.Ref][]claim.Claim
	pointers pointers
	// externalMarks are external-dns's, by the host that they are for.
	externalMarks map[string][]registry.Mark
	// objectProblems are the problems that left an object no name to claim.
	objectProblems map[object.Ref][]reconcile.Problem
	// partlyRead are the objects, as marks name them, that may claim more than could be read.
	partlyRead map[object.Ref]bool

	// touched are the names to decide again.
	touched      []*name
	pending      map[*name]struct{}
	withProblems map[*name]struct{}
	retries      retries
	// newProblems are those that Advance has yet to return.
	newProblems []reconcile.Problem
	// owned counts the names that carry this target's mark.
	owned int
}

// New returns a planner with no claims, for an empty backend.
func New(rules Rules) *Planner {
	p := &Planner{
		stale:          staleClock{since: map[string]time.Time{}},
		twins:          newTwins(),
		externalMarks:  map[string][]registry.Mark{},
		names:          map[string]*name{},
		claims:         map[object.Ref][]claim.Claim{},
		pointers:       pointers{},
		objectProblems: map[object.Ref][]reconcile.Problem{},
		partlyRead:     map[object.Ref]bool{},
		pending:        map[*name]struct{}{},
		withProblems:   map[*name]struct{}{},
		retries:        retries{byName: map[*name]*retry{}},
	}
	p.SetRules(rules)
	return p
}

// SetRules replaces the rules of the same DNSTarget.
func (p *Planner) SetRules(rules Rules) {
	if reflect.DeepEqual(p.rules, rules) {
		return
	}
	p.rules = rules
	for _, peer := range rules.Peers {
		p.self().AddLocal(peer.Installation)
	}
	p.stale.reschedule(rules.StaleAfter)
	p.touchAll()
}

// Resume carries on from the status before a restart.
func (p *Planner) Resume(status *v1alpha1.DNSTargetStatus) {
	p.gate.Resume(status.RemovalStatus)
	p.stale.resume(status.Stale)
	for host := range p.stale.since {
		p.touch(p.name(host)) // If it is gone, this ends its clock.
	}
	p.twins.namesBefore = int(status.Names)
}

// SetGaps says which kinds cannot be trusted from now on.
func (p *Planner) SetGaps(gaps Gaps, now time.Time) {
	p.stale.setStopped(len(gaps.Unknown) > 0, now)
	if maps.Equal(p.gaps.Unknown, gaps.Unknown) && slices.Equal(p.gaps.Doubtful, gaps.Doubtful) && p.gaps.Settling == gaps.Settling {
		return
	}
	p.gaps = gaps
	if len(gaps.Unknown) > 0 && !gaps.Settling {
		p.gate.ForgetInferred()
	}
	p.touchAll()
}

// SetClaims replaces all that one object asks for. observed says that a watch saw the object itself change, at that time.
func (p *Planner) SetClaims(ref object.Ref, result claim.Result, observed bool, at time.Time) {
	p.newProblems = appendNew(p.newProblems, p.objectProblems[ref], result.Problems)
	setOrDelete(p.objectProblems, ref, result.Problems)
	if holder := ownership.Holder(ref); p.partlyRead[holder] != result.PartlyRead {
		delete(p.partlyRead, holder)
		if result.PartlyRead {
			p.partlyRead[holder] = true
		}
		for _, n := range p.names { // Deciding all names again would let one object's edits keep the planner busy.
			if slices.Contains(n.stored.Mark.Holders, holder) {
				p.touch(n)
			}
		}
	}

	before := p.claims[ref]
	if reflect.DeepEqual(before, result.Claims) {
		return
	}
	setOrDelete(p.claims, ref, result.Claims)
	for i := range before {
		p.dropClaim(&before[i], observed, at)
	}
	for i := range result.Claims {
		p.addClaim(&result.Claims[i], at)
	}
}

// Claimants returns the objects for which SetClaims gave something.
func (p *Planner) Claimants() []object.Ref {
	return slices.AppendSeq(slices.Collect(maps.Keys(p.claims)), maps.Keys(p.objectProblems))
}

func (p *Planner) dropClaim(c *claim.Claim, observed bool, at time.Time) {
	n := p.claimed(c.Name, at)
	n.claims = slices.DeleteFunc(n.claims, func(other *claim.Claim) bool { return other == c })
	p.link(n, c.Records, -1)
	namespace := c.Object.Namespace
	if observed && !n.claimedIn(namespace) {
		n.withdrawnBy = append(n.withdrawnBy, namespace)
	}
	n.givenUp &^= usesOf(c.Records)
	if observed && n.heldIn(namespace) {
		n.givenUp |= usesOf(c.Records)
	}
	if n.decision.state == Stale && n.heldIn(namespace) {
		for _, set := range c.Records {
			n.retired = append(n.retired, set.Values...)
		}
	}
}

func (p *Planner) addClaim(c *claim.Claim, at time.Time) {
	n := p.claimed(c.Name, at)
	n.claims = append(n.claims, c)
	p.link(n, c.Records, +1)
	n.withdrawnBy = slices.DeleteFunc(n.withdrawnBy, func(namespace string) bool { return namespace == c.Object.Namespace })
	if n.heldIn(c.Object.Namespace) {
		n.givenUp &^= usesOf(c.Records)
		n.vacated = false
		p.gate.Withdraw(c.Name) // If this claim goes again before the next Advance, the delay starts anew.
	}
	if len(c.Records) == 0 && slices.Contains(n.stored.Mark.Holders, ownership.Holder(c.Object)) {
		if len(n.retired) > 0 {
			delete(p.stale.since, c.Name) // Another holder has just lost its address, and gets the whole time.
		}
		n.retired = nil // A holder without an address is back, and the retired values may be its own.
	}
}

// claimed returns a name whose claims are about to change.
func (p *Planner) claimed(host string, at time.Time) *name {
	n := p.name(host)
	if n.changedAt.IsZero() {
		n.changedAt = at
	}
	p.touch(n)
	return n
}

// SetStored replaces what the backend is known to hold with the result of a complete read.
func (p *Planner) SetStored(entries []record.Entry) {
	p.noteWriters(entries)
	present := make(map[*name]struct{}, len(entries))
	changed := false
	for _, entry := range entries {
		n := p.name(entry.Name)
		present[n] = struct{}{}
		changed = p.store(n, entry) || changed
	}
	for host, n := range p.names {
		if _, ok := present[n]; !ok {
			changed = p.store(n, record.Entry{Name: host}) || changed
		}
	}
	if changed && p.rules.Adoption.readsRegistry() {
		p.touchAll()
	}
}

func (p *Planner) store(n *name, entry record.Entry) (changed bool) {
	if old := n.actual(); record.SameContent(*old, entry) && old.Reserved == entry.Reserved && old.Pinned == entry.Pinned &&
		old.Edited == entry.Edited && old.KPC.Equal(entry.KPC) {
		return false
	}
	old := &n.stored
	entry.Name = old.Name
	entry, n.copied = p.withoutCopy(entry)
	if p.rules.wrote(old.Mark) {
		p.owned--
	}
	if p.rules.wrote(entry.Mark) {
		p.owned++
	}
	if !old.Mark.Equal(entry.Mark) {
		p.gate.Withdraw(old.Name) // The delay that ran was the earlier holder's.
	}
	p.link(n, old.All(), -1)
	p.link(n, entry.All(), +1)
	p.indexExternalMark(n, false)
	n.stored, n.retired = entry, nil
	p.indexExternalMark(n, true)
	p.retries.forget(n)
	p.touch(n)
	return true
}

func (p *Planner) name(host string) *name {
	n := p.names[host]
	if n == nil {
		n = &name{stored: record.Entry{Name: host}}
		p.names[host] = n
	}
	return n
}

func (p *Planner) touchAll() {
	for _, n := range p.names {
		if !n.touched {
			n.touched = true
			p.touched = append(p.touched, n)
		}
	}
}

func setOrDelete[K comparable, T any](byKey map[K][]T, key K, items []T) {
	if len(items) == 0 {
		delete(byKey, key)
	} else {
		byKey[key] = items
	}
}

// appendNew appends the problems that are in after and not in before.
func appendNew(newProblems, before, after []reconcile.Problem) []reconcile.Problem {
	if len(before) == 0 {
		return append(newProblems, after...)
	}
	known := sets.New(before...)
	for _, problem := range after {
		if !known.Has(problem) {
			newProblems = append(newProblems, problem)
		}
	}
	return newProblems
}
