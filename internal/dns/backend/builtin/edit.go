package builtin

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin/authority"
	"github.com/portico-k8s/portico/internal/dns/record"
)

// edit is a change as it is stored and as it is served.
type edit struct {
	before, after member
	served        authority.Name
}

func (e edit) growth() int { return e.after.size() - e.before.size() }

// changeShard writes the requests' changes of one shard with one Put, and adds to their refusals those that it cannot make.
// After an error the requests are as they were.
func (s *Storage) changeShard(ctx context.Context, document string, requests []*request) error {
	stored, err := s.open(zonesDocument)
	if err != nil {
		return err
	}
	shard, err := s.editable(document)
	if err != nil {
		return err
	}
	var served []authority.Name
	made, refusals := make([][]edit, len(requests)), make([]backend.Refusals, len(requests))
	for i, r := range requests {
		refusals[i] = backend.Refusals{}
		shard, made[i] = r.edit(document, shard, stored.Zones, refusals[i])
		for _, one := range made[i] {
			served = append(served, one.served)
		}
	}
	if len(served) > 0 {
		if err = s.put(ctx, document, shard, nil, served); err != nil && !errors.Is(err, backend.ErrChanged) {
			return err
		}
	}
	for i, r := range requests {
		delete(r.byShard, document)
		maps.Copy(r.refusals, refusals[i])
		for _, one := range made[i] {
			if err != nil {
				r.refusals[one.after.name] = backend.ErrChanged
			}
		}
	}
	return nil
}

// edit makes the request's changes in a shard, and adds to refusals those that it cannot make.
func (r *request) edit(document string, shard members, zones map[string][]string, refusals backend.Refusals) (edited members, made []edit) {
	var edits []edit
	for _, change := range r.byShard[document] {
		if change.After.Records.Has(record.CNAME) && r.isApex(zones, change.Name()) {
			refusals[change.Name()] = errors.New("it is the apex of a zone, which cannot be a CNAME; point it at addresses")
		} else if next, err := newEdit(shard, change); err != nil {
			refusals[change.Name()] = err
		} else if !bytes.Equal(next.before.value, next.after.value) {
			edits = append(edits, next)
		}
	}
	// Edits that shrink the document go first, to make room for the others.
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.growth(), b.growth()) })
	used := usageOf(document, shard, edits)
	made = edits[:0]
	for _, next := range edits {
		if err := used.add(next); err != nil {
			refusals[next.after.name] = err
			continue
		}
		shard, made = shard.with(next.after), append(made, next)
	}
	return shard, made
}

// newEdit checks that a change's Before still holds, and that its After can be served.
func newEdit(shard members, change *record.Write) (edit, error) {
	name := change.Name()
	before, stored, err := shard.get(name)
	if err != nil {
		return edit{}, err
	}
	current := stored.entry(name)
	if current.Reserved != "" {
		return edit{}, errors.New(current.Reserved)
	}
	// The apex's NS record is reported, but not stored.
	unmarked := change.Before.Unmarked.Filter(func(set record.Set) bool { return set.Type != authority.NS })
	if !record.SameContent(current, record.Entry{Mark: change.Before.Mark, Records: change.Before.Records, Unmarked: unmarked}) {
		return edit{}, backend.ErrChanged
	}
	after := storedName{
		Records:  change.After.Records,
		Unmarked: unmarked.Filter(func(set record.Set) bool { return change.After.Unmarked.Has(set.Type) }),
	}
	if !change.After.Mark.IsZero() {
		after.Mark = change.After.Mark.String()
	}
	served, err := after.compile(name)
	return edit{before: before, after: after.member(name), served: served}, err
}
