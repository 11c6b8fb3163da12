package builtin

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin/authority"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// targetBackend is one DNSTarget's view of the Storage.
type targetBackend struct {
	storage   *Storage
	scope     backend.Scope
	upstreams []string
	// altered is set from a Read that found the documents changed by somebody else, until the next Apply.
	altered bool
	// revision is the Storage's at the last Read, and checkedAt is when that or the last check ended.
	revision  uint64
	checkedAt time.Time
	// justChecked is set from a check that found a change, until the next call. That check's list serves the Read that follows.
	justChecked bool
}

// shareListFor is how long one target's list of the documents serves the periodic checks of the others.
const shareListFor = 10 * time.Second

func (*targetBackend) Traits() backend.Traits {
	return backend.Traits{Capabilities: rdata.Capabilities()}
}

func (b *targetBackend) Read(ctx context.Context) (backend.Snapshot, error) {
	begun, checked := b.storage.listsBegun.Load(), b.justChecked
	b.justChecked = false
	if err := b.storage.turn.Acquire(ctx, 1); err != nil {
		return backend.Snapshot{}, err
	}
	defer b.storage.turn.Release(1)
	// A list that began while this call waited for its turn is as good as its own.
	if fresh := checked || b.storage.lastList > begun; !fresh || time.Since(b.storage.listedAt) >= shareListFor {
		if err := b.storage.list(ctx); err != nil {
			return backend.Snapshot{}, err
		}
	}
	return b.snapshot()
}

// snapshot needs the turn.
func (b *targetBackend) snapshot() (backend.Snapshot, error) {
	stored, err := b.storage.open(zonesDocument)
	if err != nil {
		return backend.Snapshot{}, err
	}
	var snapshot backend.Snapshot
	zones, changed := assignZones(stored.Zones, b.scope.Target, b.scope.Domains)
	if changed {
		snapshot.Repair = "the stored zones are not yet " + strings.Join(b.scope.Domains, ", ")
	} else if changed = !stored.Upstreams.has(b.scope.Target, b.scope.Domains, b.upstreams); changed {
		snapshot.Repair = "the stored upstreams are not yet " + cmp.Or(strings.Join(b.upstreams, ", "), "removed")
	}
	domains, apexes, shared := b.scope.Readable(), map[string][]string{}, false
	for zone, targets := range zones {
		if _, inScope := dnsname.Enclosing(zone, domains); inScope && len(targets) > 0 {
			apexes[shardOf(zone)] = append(apexes[shardOf(zone)], zone)
		}
		shared = shared || slices.ContainsFunc(targets, func(target string) bool { return target != b.scope.Target })
	}
	for _, document := range shardDocuments {
		names, err := b.storage.namesWithin(document, domains, shared)
		if err != nil {
			return backend.Snapshot{}, err
		}
		for _, zone := range apexes[document] {
			if _, listed := names[zone]; !listed {
				names[zone] = storedName{}
			}
		}
		for name, held := range names {
			entry := held.entry(name)
			if len(zones[name]) > 0 {
				// The NS record shows a plan that no CNAME can go here.
				entry.Unmarked = entry.Unmarked.With(authority.NameServer(name))
			}
			snapshot.Entries = append(snapshot.Entries, entry)
		}
	}
	b.altered = !b.storage.stamps.intact(b.storage.served())
	if b.altered && !changed {
		snapshot.Repair = "a stored document was deleted, restored or edited, and the zones need a new serial"
	}
	b.revision, b.checkedAt = b.storage.revision, time.Now()
	return snapshot, nil
}

// Unchanged implements backend.Checker.
func (b *targetBackend) Unchanged(ctx context.Context) (bool, error) {
	if err := b.storage.turn.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer b.storage.turn.Release(1)
	if listed := b.storage.listedAt; !listed.After(b.checkedAt) || time.Since(listed) >= shareListFor {
		if err := b.storage.list(ctx); err != nil {
			return false, err
		}
	}
	unchanged := b.revision == b.storage.revision && b.storage.stamps.intact(b.storage.served())
	b.checkedAt, b.justChecked = time.Now(), !unchanged
	return unchanged, nil
}

func (b *targetBackend) Apply(ctx context.Context, changes []record.Write) (backend.Refusals, error) {
	b.justChecked = false
	own := newRequest(ctx, b.scope, b.upstreams, changes)
	leave := b.storage.queue.add(own)
	if err := b.storage.turn.Acquire(ctx, 1); err != nil {
		leave()
		return nil, err
	}
	defer b.storage.turn.Release(1)
	leave()
	if err := b.storage.fulfil(ctx, own); err != nil || !b.altered {
		return own.refusals, err
	}
	b.altered = false
	return own.refusals, b.storage.renewSerial(ctx)
}
