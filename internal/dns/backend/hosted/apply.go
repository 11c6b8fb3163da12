package hosted

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// Apply implements backend.Backend.
func (b *Backend[N]) Apply(ctx context.Context, changes []record.Write) (backend.Refusals, error) {
	refusals := backend.Refusals{}
	byZone, updates := map[string][]record.Write{}, map[string]*update[N]{}
	for _, change := range changes {
		z, err := b.zoneOf(change.Name())
		if err == nil {
			updates[change.Name()], err = z.newUpdate(change)
		}
		if err != nil {
			refusals[change.Name()] = err
		} else if !updates[change.Name()].changesNothing() {
			byZone[z.Name] = append(byZone[z.Name], change)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byZone)) {
		if err := b.writeZone(ctx, b.zones[name], byZone[name], updates, refusals); err != nil {
			return nil, err
		}
	}
	var denied bool
	for name, refusal := range refusals {
		if rejection, is := errors.AsType[batcher.Rejection](refusal); is {
			refusals[name], denied = rejection.Cause, denied || isDenial(rejection.Cause)
		}
	}
	if denied {
		if err := b.checkRights(ctx); err != nil {
			return nil, err
		}
	}
	return refusals, nil
}

// checkRights fails if no name at all may be written, which is no trouble of single names.
// It asks to delete a mark that does not exist: a cloud checks the right before the condition, and nothing changes.
func (b *Backend[N]) checkRights(ctx context.Context) (denial error) {
	for _, name := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(b.scope.Domains, b.zoneNames)))) {
		z, err := b.zoneOf(name)
		if err != nil {
			continue
		}
		domain, _ := dnsname.Enclosing(name, b.scope.Domains)
		mark, err := txtmark.Name(name, domain, z.Name)
		if err != nil {
			continue
		}
		absent := RecordSet[N]{Name: txtmark.Unguessable(mark), Set: markSet("none")}
		absent.Native = b.api.Native(absent.Name, absent.Set)
		err = b.change(ctx, z, maxWait, Edit[N]{Name: absent.Name, Old: []RecordSet[N]{absent}, New: record.Set{Type: record.TXT}})
		rejection, is := errors.AsType[batcher.Rejection](err)
		if !is {
			return err
		}
		if denial = rejection.Cause; !isDenial(denial) {
			return nil
		}
	}
	return denial
}

func (b *Backend[N]) zoneOf(name string) (*zone[N], error) {
	home, found := dnsname.Enclosing(name, b.zoneNames)
	switch {
	case !b.scope.Writable(name):
		return nil, backend.ErrOutsideDomains
	case !found:
		return nil, b.noZone(name)
	}
	return b.zones[home], b.zones[home].unusable
}

func (b *Backend[N]) writeZone(ctx context.Context, z *zone[N], changes []record.Write, updates map[string]*update[N], refusals backend.Refusals) error {
	// Removals may make room in a zone that is full.
	growth := func(change record.Write) int { return len(change.After.Records) - len(change.Replaced()) }
	slices.SortStableFunc(changes, func(x, y record.Write) int { return cmp.Compare(growth(x), growth(y)) })
	return b.writer.Write(batcher.Job{
		Changes: changes, Refusals: refusals, Limit: b.api.Limit,
		Size: func(change record.Write) int { return b.size(updates[change.Name()]) },
		Send: func(batch []record.Write) error { return b.send(ctx, z, batch, updates) },
	})
}

func (b *Backend[N]) size(u *update[N]) (size int) {
	if b.api.Size == nil {
		return b.api.Limit + 1 // A batch by itself.
	}
	for _, edit := range u.edits {
		size += b.api.Size(edit)
	}
	return size
}

func (b *Backend[N]) send(ctx context.Context, z *zone[N], batch []record.Write, updates map[string]*update[N]) (err error) {
	if b.api.Size == nil {
		err = b.sendInSteps(ctx, z, updates[batch[0].Name()])
	} else {
		var edits []Edit[N]
		for _, change := range batch {
			edits = append(edits, updates[change.Name()].edits...)
		}
		err = b.change(ctx, z, maxWait, edits...)
	}
	if err != nil {
		return err
	}
	for _, change := range batch {
		z.marks.Commit(change, updates[change.Name()].marking)
	}
	return nil
}

func (b *Backend[N]) change(ctx context.Context, z *zone[N], patience time.Duration, edits ...Edit[N]) error {
	return withBackoff(ctx, patience, func() error {
		stored, err := b.api.Client.Change(ctx, z.HostedZone, edits)
		if err == nil {
			z.commit(edits, stored)
		}
		return err
	})
}
