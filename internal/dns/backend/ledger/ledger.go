// Package ledger keeps the ownership marks of a backend that stores none, in Portico's own documents.
//
// A record is Portico's only while the ledger has its value. New values are recorded before they are sent, and the
// outcome after it is read back. So an interruption leaves no record of Portico's unmarked, and a lost ledger deletes nothing.
package ledger

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/ownership"
)

// Backend adds marks to a backend of plain records.
type Backend struct {
	plain backend.Backend
	scope backend.Scope
	docs  documents
}

// Wrap does no I/O. The plain backend lists its records as Unmarked. Its Apply passes over marks, and puts a change's
// After.Records in the place of its Replaced ones. It refuses with backend.ErrChanged only where another writer came first.
func Wrap(plain backend.Backend, env backend.Env, scope backend.Scope) *Backend {
	return &Backend{plain: plain, scope: scope, docs: documents{store: env.Ledgers, prefix: prefixOf(env.Place)}}
}

// Traits implements backend.Backend.
func (b *Backend) Traits() backend.Traits { return b.plain.Traits() }

// Close closes the plain backend, if that needs it.
func (b *Backend) Close() error {
	if closer, ok := b.plain.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// Holds reports whether the ledger had a name when it was last read or written.
func (b *Backend) Holds(name string) bool { return !b.docs.line(name).isZero() }

// IsEmpty reports whether it had none.
func (b *Backend) IsEmpty() bool {
	for range b.docs.lines {
		return false
	}
	return true
}

// Unfinished returns the names at which a write of this DNSTarget was cut off. The next Apply settles them.
func (b *Backend) Unfinished() (names []string) {
	for name, found := range b.docs.lines {
		if found.awaits(b.scope.Target) && b.reads(name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (b *Backend) reads(name string) bool {
	_, within := dnsname.Enclosing(name, b.scope.Readable())
	return within
}

// listing is what the plain backend holds, by name.
type listing map[string]record.Entry

func (l listing) at(name string) record.Entry {
	entry := l[name]
	entry.Name = name
	return entry
}

func (b *Backend) readPlain(ctx context.Context) (backend.Snapshot, listing, error) {
	snapshot, err := b.plain.Read(ctx)
	listed := make(listing, len(snapshot.Entries))
	for _, entry := range snapshot.Entries {
		listed[entry.Name] = entry
	}
	return snapshot, listed, err
}

// Read implements backend.Backend.
func (b *Backend) Read(ctx context.Context) (backend.Snapshot, error) {
	snapshot, listed, err := b.readPlain(ctx)
	if err == nil {
		err = b.docs.list(ctx)
	}
	if err != nil {
		return backend.Snapshot{}, err
	}
	for name := range b.docs.lines {
		if b.reads(name) {
			listed[name] = b.docs.line(name).marked(listed.at(name))
		}
	}
	snapshot.Entries = make([]record.Entry, 0, len(listed))
	for _, entry := range listed {
		if !entry.IsEmpty() {
			snapshot.Entries = append(snapshot.Entries, entry)
		}
	}
	if names := b.Unfinished(); len(names) > 0 && snapshot.Repair == "" {
		snapshot.Repair, snapshot.Unserved = "the ledger does not have the outcome of a write to "+names[0], names
	}
	return snapshot, nil
}

// Apply implements backend.Backend.
func (b *Backend) Apply(ctx context.Context, changes []record.Write) (backend.Refusals, error) {
	snapshot, listed, err := b.readPlain(ctx)
	if err == nil {
		err = b.docs.list(ctx)
	}
	if err != nil {
		return nil, err
	}
	refusals := backend.Refusals{}
	changes, intents := b.admit(changes, listed, refusals)
	if err := b.docs.save(ctx, intents); err != nil {
		return nil, err
	}
	var refused backend.Refusals
	if len(changes) > 0 || snapshot.Repair != "" {
		if refused, err = b.plain.Apply(ctx, changes); err == nil {
			_, listed, err = b.readPlain(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	outcomes, sent := make([]update, len(changes)), make(map[string]bool, len(changes))
	for i, change := range changes {
		name := change.Name()
		next, cause := conclude(change, intents[i], refused[name], listed.at(name))
		outcomes[i], sent[name] = update{name, intents[i].to, next}, true
		if cause != nil {
			refusals[name] = cause
		}
	}
	for _, name := range b.Unfinished() {
		if old := b.docs.line(name); !sent[name] {
			outcomes = append(outcomes, update{name, old, old.settled(listed.at(name))})
		}
	}
	if err := b.docs.save(ctx, outcomes); err != nil {
		return nil, err
	}
	return refusals, nil
}

// admit returns the changes that may be sent, and for each what the ledger must say first.
func (b *Backend) admit(changes []record.Write, listed listing, refusals backend.Refusals) (admitted []record.Write, intents []update) {
	grown := map[string]int{}
	for _, change := range changes {
		name := change.Name()
		old := b.docs.line(name)
		intent := update{name, old, old.before(change)}
		if cause := b.check(change, old.marked(listed.at(name))); cause != nil {
			refusals[name] = cause
		} else if !b.docs.fits(intent, grown) {
			refusals[name] = errFull
		} else {
			admitted, intents = append(admitted, change), append(intents, intent)
		}
	}
	return admitted, intents
}

func (b *Backend) check(change record.Write, held record.Entry) error {
	switch {
	case !b.scope.Writable(change.Name()):
		return backend.ErrOutsideDomains
	case !record.SameContent(held, change.Before), held.Reserved != change.Before.Reserved:
		return backend.ErrChanged
	case held.Reserved != "":
		return errors.New(held.Reserved)
	case len(change.After.Records) == 0:
		return nil
	}
	if _, err := ownership.ParseMark(change.After.Mark.String()); err != nil { // One such mark would make the whole ledger unreadable.
		return fmt.Errorf("its mark %q could not be read back; rename the object that claims it", change.After.Mark.String())
	}
	return cmp.Or(rdata.CheckUnmarked(change), rdata.CheckAlias(change.After.Records, change.After.Unmarked))
}

// conclude returns a name's line after a change was sent, and why the change was not made, if it was not.
func conclude(change record.Write, intent update, refusal error, listed record.Entry) (line, error) {
	if errors.Is(refusal, backend.ErrChanged) { // What is there now is another writer's, even if it has the intended values.
		return intent.from, refusal
	}
	if refusal == nil {
		if intent.to.marked(listed).Records.SameValues(change.After.Records) {
			return lineOf(change.After, listed), nil
		}
		refusal = fmt.Errorf("it accepted the write, and then listed %s; see its log", cmp.Or(listed.All().String(), "nothing"))
	}
	next := intent.to.settled(listed)
	if !record.SameContent(next.marked(listed), change.Before) {
		refusal = backend.PartialWrite{Cause: refusal}
	}
	return next, refusal
}
