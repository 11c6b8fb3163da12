package cloudflare

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

func (a *account) Apply(ctx context.Context, changes []record.Write) (backend.Refusals, error) {
	refusals := backend.Refusals{}
	zoneNames := slices.Collect(maps.Keys(a.zones))
	byZone := map[string][]record.Write{}
	for _, change := range changes {
		name := change.Name()
		switch home, found := dnsname.Enclosing(name, zoneNames); {
		case !a.scope.Writable(name) || !found:
			refusals[name] = backend.ErrOutsideDomains
		case a.zones[home].denial != nil:
			refusals[name] = a.zones[home].denial
		default:
			byZone[home] = append(byZone[home], change)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byZone)) {
		err := a.writeZone(ctx, a.zones[name], byZone[name], refusals)
		// A token may have the right to edit one zone and not another, and an error would stop the writes to both.
		if isDenial(err) && len(a.zones) > 1 {
			for _, change := range byZone[name] {
				refusals[change.Name()] = err
			}
		} else if err != nil {
			return nil, err
		}
	}
	return refusals, nil
}

// writeZone reads the zone again first, because the API has no conditional write.
func (a *account) writeZone(ctx context.Context, z zone, changes []record.Write, refusals backend.Refusals) error {
	present, err := a.readZone(ctx, z)
	if err != nil {
		return err
	}
	edits := map[string]batch{}
	changes = slices.DeleteFunc(changes, func(change record.Write) bool {
		edit, err := present.edit(change)
		edits[change.Name()] = edit
		if err != nil {
			refusals[change.Name()] = err
		}
		return err != nil || edit.size() == 0
	})
	// Removals may make room in a zone that is full.
	slices.SortStableFunc(changes, func(x, y record.Write) int { return cmp.Compare(edits[x.Name()].growth(), edits[y.Name()].growth()) })
	return a.writer.Write(batcher.Job{
		Changes: changes, Refusals: refusals,
		Limit: maxBatchSize, Size: func(change record.Write) int { return edits[change.Name()].size() },
		Send: func(changes []record.Write) error {
			var all batch
			for _, change := range changes {
				all.add(edits[change.Name()])
			}
			return a.client.write(ctx, z, all)
		},
	})
}
