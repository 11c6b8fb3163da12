package stored

import (
	"context"
	"reflect"
	"slices"
	"sync"

	"k8s.io/client-go/rest"

	"github.com/portico-k8s/portico/internal/kube/listwatch"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/policy/rules"
)

// Follower watches a kind for as long as some policy needs it.
type Follower struct {
	sources map[object.Kind]*listwatch.Source
	start   func(func(context.Context)) context.CancelFunc
	changed func(policy string)

	mutex    sync.RWMutex
	needs    map[string][]object.Kind
	feeds    map[object.Kind]*feed
	snapshot rules.Snapshot
}

// NewFollower calls changed, which must not block, when a policy's audit may come out differently. Its watches end with ctx.
func NewFollower(ctx context.Context, api listwatch.API, changed func(policy string)) (*Follower, error) {
	f := &Follower{
		sources: map[object.Kind]*listwatch.Source{}, changed: changed,
		needs: map[string][]object.Kind{}, feeds: map[object.Kind]*feed{}, snapshot: rules.Snapshot{},
		start: func(run func(context.Context)) context.CancelFunc {
			ctx, stop := context.WithCancel(ctx)
			go run(ctx)
			return stop
		},
	}
	// Otherwise each watch of Endpoints would log that they are deprecated.
	api.Config = rest.CopyConfig(api.Config)
	api.Config.WarningHandlerWithContext = rest.NoWarnings{}
	for kind, about := range kinds {
		var err error
		if f.sources[kind], err = api.Source(about.resource, string(kind)); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// Need replaces the kinds that a policy needs.
func (f *Follower) Need(policy string, needed ...object.Kind) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.needs[policy] = needed; len(needed) == 0 {
		delete(f.needs, policy)
	}
	for kind, source := range f.sources {
		switch running, wanted := f.feeds[kind], len(f.needing(kind)) > 0; {
		case wanted && running == nil:
			next := &feed{follower: f, kind: kind}
			next.stop = f.start(func(ctx context.Context) { listwatch.Follow(ctx, source, rules.Reduce, next) })
			f.feeds[kind] = next
		case !wanted && running != nil:
			running.stop()
			delete(f.feeds, kind)
			delete(f.snapshot, kind)
		}
	}
}

// Audit judges what is known now. starting says that the first list of a kind has neither ended nor failed yet.
func (f *Follower) Audit(policy *rules.Policy) (report rules.Report, starting bool) {
	f.mutex.RLock()
	defer f.mutex.RUnlock()
	return policy.Audit(f.snapshot), slices.ContainsFunc(policy.Kinds(), func(kind object.Kind) bool {
		_, heard := f.snapshot[kind]
		return !heard
	})
}

// needing needs the mutex.
func (f *Follower) needing(kind object.Kind) (policies []string) {
	for policy, needed := range f.needs {
		if slices.Contains(needed, kind) {
			policies = append(policies, policy)
		}
	}
	return policies
}

// feed is the listwatch.Sink of one kind.
type feed struct {
	follower *Follower
	kind     object.Kind
	stop     context.CancelFunc
}

func (f *feed) Replace(subjects []*rules.Subject) { f.set(rules.NewListing(subjects...)) }
func (f *feed) Fail(err error)                    { f.set(rules.Listing{Err: err}) }

func (f *feed) set(listing rules.Listing) {
	f.update(func(snapshot rules.Snapshot) bool {
		snapshot[f.kind] = listing
		return true
	})
}

func (f *feed) Put(subject *rules.Subject) {
	f.update(func(snapshot rules.Snapshot) bool {
		subjects := snapshot[f.kind].Subjects
		before := subjects[subject.Ref]
		subjects[subject.Ref] = subject
		return !reflect.DeepEqual(before, subject)
	})
}

func (f *feed) Delete(subject *rules.Subject) {
	f.update(func(snapshot rules.Snapshot) bool {
		delete(snapshot[f.kind].Subjects, subject.Ref)
		return true
	})
}

func (f *feed) update(edit func(rules.Snapshot) (changed bool)) {
	follower := f.follower
	follower.mutex.Lock()
	defer follower.mutex.Unlock()
	// A watch that was stopped may have a last event in hand.
	if follower.feeds[f.kind] == f && edit(follower.snapshot) {
		for _, policy := range follower.needing(f.kind) {
			follower.changed(policy)
		}
	}
}
