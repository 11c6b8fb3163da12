package controller

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// +kubebuilder:rbac:groups=portico.dev,resources=exposurepolicies,verbs=list;watch

// fileQueries are all read from files, selected or not: any object that cannot be read makes its file a broken one.
var fileQueries = append(kinds.Queries.Needs(kinds.Where(func(*source.Kind) bool { return true })...),
	config.Targets, config.Routers, config.Secrets, reserved.PolicyQuery, reserved.LabelQuery)

// tracker keeps a planner's claims and gaps in step with the store.
type tracker struct {
	feed     *store.Feed
	planner  *plan.Planner
	setup    *Setup
	selector *claim.Selector
	scope    scope
	policies reserved.Tracker
	// outdated is true until every object has been read with the present selector.
	outdated bool

	// reads holds what each claimant's result depends on, and readers is its inverse, by kind.
	reads   map[object.Ref][]object.Ref
	readers map[object.Kind]map[object.Ref]map[object.Ref]struct{}
	// dependants counts the entries of reads, by the kinds at their ends.
	dependants map[dependence]int

	// kinds are those that the claims rest on.
	kinds []object.Kind
	// parents are the kinds whose objects claim nothing, and have their annotations reviewed.
	parents []object.Kind
	// needs are the queries that the feed follows. unread is true until the first read of each has ended.
	needs  []store.Need
	unread bool
	// causes says, for each needed kind that is not known, why not.
	causes []string
	// empty is nil unless a file is.
	empty *store.EmptyFiles
}

// dependence says that objects of one kind read objects of another.
type dependence struct{ reader, read object.Kind }

func newTracker(feed *store.Feed) *tracker {
	return &tracker{
		feed:       feed,
		scope:      scope{pointedAt: map[string]bool{}, changes: map[string]bool{}},
		reads:      map[object.Ref][]object.Ref{},
		readers:    map[object.Kind]map[object.Ref]map[object.Ref]struct{}{},
		dependants: map[dependence]int{},
	}
}

// configure takes a valid setup.
func (t *tracker) configure(setup *Setup, conn *connection) {
	rules := setup.rulesFor(conn)
	if t.planner == nil {
		t.planner = plan.New(rules)
		t.planner.Doubts = t.emptied
		t.planner.OnPointer = func(name string, pointed bool) { t.scope.changes[name] = pointed }
		t.planner.Resume(&setup.target.Status)
	}
	t.planner.SetRules(rules)
	t.setup, t.selector, t.outdated = setup, setup.selector, true
}

// drain passes on what changed in the store.
func (t *tracker) drain() {
	t.feed.Drain(func(stored store.View, events store.Events) {
		view := kinds.Queries.In(stored)
		now := time.Now()
		// What an object loses through anything but its own edit is inferred, even if it was edited too.
		inferred := map[object.Ref]time.Time{}
		outdated := t.policies.Refresh(stored) || t.outdated
		if outdated {
			t.outdated, t.scope.kinds, t.scope.domains = false, t.setup.narrowedKinds(), t.setup.rules.Domains
			for _, ref := range t.planner.Claimants() {
				inferred[ref] = now
			}
			for _, kind := range t.selector.Kinds() {
				for claimant := range t.scope.all(stored, kind) {
					inferred[claimant.Metadata().Ref] = now
				}
			}
		}
		for ref, event := range events {
			for reader := range t.readersOf(view, ref) {
				if view.Get(reader) != nil { // One that was deleted has an event of its own.
					inferred[reader] = event.At
				}
			}
		}
		for ref, at := range inferred {
			t.update(view, ref, store.Event{At: at})
		}
		for ref, event := range events {
			if _, done := inferred[ref]; !done && (slices.Contains(t.kinds, ref.Kind) || slices.Contains(t.parents, ref.Kind)) {
				t.update(view, ref, event)
			}
		}
		t.followPointers(stored, now)
		if stored.FromFiles() {
			all := stored.Combined(fileQueries...)
			t.assess(func(object.Kind) store.Status { return all })
			t.needs, t.empty = fileQueries, all.EmptyFiles
		} else {
			policies := t.policies.Statuses(stored)
			t.assess(func(kind object.Kind) store.Status {
				if status, read := policies[kind]; read && (kind == object.ExposurePolicy || status.Knowledge != store.Known) {
					return status
				}
				return view.Status(kind)
			})
			t.needs = append(kinds.Queries.Needs(t.kinds...), t.policies.Needs()...)
		}
		if parents := t.readParents(stored.FromFiles()); outdated || !slices.Equal(parents, t.parents) {
			t.reviewParents(view, parents)
		}
		t.feed.Need(t.needs...)
		t.feed.Filter(t.filter())
	})
}

// readersOf yields the claimants that have read an object, its whole kind, or a group that it is in.
func (t *tracker) readersOf(view source.View, ref object.Ref) iter.Seq[object.Ref] {
	return func(yield func(object.Ref) bool) {
		readers := t.readers[ref.Kind]
		if len(readers) == 0 {
			return
		}
		reads := []object.Ref{ref, {Kind: ref.Kind}}
		if changed := view.Get(ref); changed != nil {
			reads = append(reads, source.GroupRefs(changed)...)
		}
		for _, read := range reads {
			for reader := range readers[read] {
				if !yield(reader) {
					return
				}
			}
		}
	}
}

// emptied reports whether a holder, or something that its claims rest on, may have vanished with the content of a file.
func (t *tracker) emptied(holder object.Ref) bool {
	return t.empty.Took(holder) || t.empty.Took(t.reads[holder]...) ||
		(slices.Contains(t.kinds, object.Namespace) && t.empty.Took(object.Ref{Kind: object.Namespace, Name: holder.Namespace}))
}

// pause stops following the store until the next drain.
func (t *tracker) pause() {
	t.feed.Pause()
	t.outdated = true
}

func (t *tracker) update(view source.View, ref object.Ref, event store.Event) {
	var result claim.Result
	switch found := view.Get(ref); {
	case found == nil:
	case !kinds.ByName[ref.Kind].Parent || t.selector.Selects(ref.Kind):
		if claimed := t.selector.Claims(found, view); t.scope.includes(found, claimed) {
			result = t.selector.Permitted(claimed, t.policies.Policies)
		}
	case slices.Contains(t.parents, ref.Kind):
		result.Problems = t.selector.Claims(found, view).Problems // What it read must not keep a watch open.
	}
	t.planner.SetClaims(ref, result, event.Observed, event.At)
	if !slices.Equal(t.reads[ref], result.Read) {
		t.forgetReads(ref)
		t.rememberReads(ref, result.Read)
	}
}

func (t *tracker) forgetReads(reader object.Ref) {
	for _, read := range t.reads[reader] {
		ofKind := t.readers[read.Kind]
		delete(ofKind[read], reader)
		if len(ofKind[read]) == 0 {
			delete(ofKind, read)
		}
		if len(ofKind) == 0 {
			delete(t.readers, read.Kind)
		}
		t.dependants[dependence{reader.Kind, read.Kind}]--
	}
	delete(t.reads, reader)
}

func (t *tracker) rememberReads(reader object.Ref, reads []object.Ref) {
	for _, read := range reads {
		if t.readers[read.Kind] == nil {
			t.readers[read.Kind] = map[object.Ref]map[object.Ref]struct{}{}
		}
		if t.readers[read.Kind][read] == nil {
			t.readers[read.Kind][read] = map[object.Ref]struct{}{}
		}
		t.readers[read.Kind][read][reader] = struct{}{}
		t.dependants[dependence{reader.Kind, read.Kind}]++
		t.reads[reader] = reads
	}
}

// assess finds the kinds that are needed, and tells the planner which of them it cannot trust.
func (t *tracker) assess(statusOf func(object.Kind) store.Status) {
	needed := slices.Concat(t.selector.Kinds(), t.selector.Prerequisites(), slices.Collect(maps.Keys(t.readers)))
	slices.Sort(needed)
	t.kinds = slices.Compact(needed)
	gaps := plan.Gaps{Unknown: map[object.Kind]plan.Gap{}}
	// Names of these kinds may have been published before the selection came to leave them out.
	gaps.Doubtful = slices.Clone(t.selector.Unimplied())
	t.unread, t.causes = false, nil
	for _, kind := range append(slices.Clip(t.kinds), object.ExposurePolicy) {
		status := statusOf(kind)
		if status.Uninstalled && kind != object.ExposurePolicy {
			gaps.Doubtful = append(append(gaps.Doubtful, kind), t.dependantsOf(kind)...)
		}
		if status.Knowledge == store.Known {
			continue
		}
		gaps.Settling = status.Settling // With files, all kinds have one status.
		t.unread = t.unread || status.Knowledge == store.Unread
		if !slices.Contains(t.causes, status.Cause()) {
			t.causes = append(t.causes, status.Cause())
		}
		markUnknown(gaps.Unknown, kind, status.Knowledge != store.Incomplete)
		for _, dependant := range t.dependantsOf(kind) {
			// A Namespace decides whether an object counts, and for a route also which Gateways do.
			// Those and the other kinds supply addresses, of which some may be missing.
			markUnknown(gaps.Unknown, dependant, kind != object.Namespace || kinds.ByName[dependant].AddressesByNamespace)
		}
	}
	t.planner.SetGaps(gaps, time.Now())
}

// dependantsOf returns the selected kinds whose claims rest on objects of this one.
func (t *tracker) dependantsOf(kind object.Kind) (dependants []object.Kind) {
	for _, claiming := range t.selector.Kinds() {
		if t.dependants[dependence{claiming, kind}] > 0 || slices.Contains(t.selector.Prerequisites(), kind) {
			dependants = append(dependants, claiming)
		}
	}
	return dependants
}

// markUnknown keeps the worse of two gaps.
func markUnknown(unknown map[object.Kind]plan.Gap, kind object.Kind, outOfDate bool) {
	if outOfDate {
		unknown[kind] = plan.OutOfDate
	} else if _, present := unknown[kind]; !present {
		unknown[kind] = plan.Incomplete
	}
}
