// Package rows makes a backend of a device that keeps one row for each record, and has nowhere to put a mark.
// The marks are in the ledger, so the device needs only a Client.
package rows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/ledger"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// Marks is the backend.Variant's text for such a device.
const Marks = "The [ledger](ledger.md)"

// writeInterval lets changes gather, since a device saves its whole configuration for each.
const writeInterval = time.Second

// Row is one record, with its name folded and its value in canonical form.
type Row struct {
	Name  string
	Type  record.Type
	Value string
	TTL   uint32
	// ID is what the device knows a stored row by.
	ID string
	// Reserved, when set, says why nothing at its name may be written. A row that is no record has this, and no Type.
	Reserved string
}

// Listing is all rows of a device.
type Listing struct {
	Rows []Row
	// Unserved, when set, says what the device does not answer as its rows say.
	Unserved string
	// Repair, when set, says what a Write mends, even one without edits.
	Repair string
}

// Edit is the change of one name.
type Edit struct {
	Name        string
	Add, Delete []Row
}

// Client calls one device. It may also be an io.Closer.
type Client interface {
	// Capabilities may change with what List finds out.
	Capabilities() record.Capabilities
	// List returns every row, or an error.
	List(ctx context.Context) (Listing, error)
	// Write follows a List. It adds the names that the device refuses to refusals.
	Write(ctx context.Context, edits []Edit, refusals backend.Refusals) error
}

// OneByOne makes edits in turn. A batcher.Rejection or backend.ErrChanged refuses one name, and any other error ends all.
func OneByOne(edits []Edit, refusals backend.Refusals, write func(Edit) error) error {
	for _, edit := range edits {
		if err := write(edit); batcher.IsRejection(err) || errors.Is(err, backend.ErrChanged) {
			refusals[edit.Name] = err
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Open does no I/O.
func Open(client Client, env backend.Env, scope backend.Scope) backend.Backend {
	return ledger.Wrap(plain{client, scope}, env, scope)
}

type plain struct {
	client Client
	scope  backend.Scope
}

func (p plain) Traits() backend.Traits {
	return backend.Traits{Capabilities: p.client.Capabilities(), WriteInterval: writeInterval}
}

func (p plain) Close() error {
	if closer, ok := p.client.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// byName keeps the scope's names, and every TXT record: external-dns may keep a name's owner just outside them.
func (p plain) byName(listed Listing) map[string][]Row {
	named, readable := map[string][]Row{}, p.scope.Readable()
	for _, row := range listed.Rows {
		if _, within := dnsname.Enclosing(row.Name, readable); within || row.Type == record.TXT {
			named[row.Name] = append(named[row.Name], row)
		}
	}
	return named
}

func entryOf(name string, stored []Row) record.Entry {
	entry := record.Entry{Name: name}
	for _, row := range stored {
		if entry.Reserved = cmp.Or(entry.Reserved, row.Reserved); row.Type != "" {
			entry.Unmarked = entry.Unmarked.With(record.Set{Type: row.Type, Values: []string{row.Value}, TTL: row.TTL})
		}
	}
	return entry
}

func (p plain) Read(ctx context.Context) (backend.Snapshot, error) {
	listed, err := p.client.List(ctx)
	if err != nil {
		return backend.Snapshot{}, err
	}
	snapshot := backend.Snapshot{Unrepaired: listed.Unserved, Repair: listed.Repair}
	for name, stored := range p.byName(listed) {
		snapshot.Entries = append(snapshot.Entries, entryOf(name, stored))
	}
	return snapshot, nil
}

// Apply lists again, since the ledger was written after the last read.
func (p plain) Apply(ctx context.Context, changes []record.Write) (backend.Refusals, error) {
	listed, err := p.client.List(ctx)
	if err != nil {
		return nil, err
	}
	named, refusals := p.byName(listed), backend.Refusals{}
	var edits []Edit
	for _, change := range changes {
		name := change.Name()
		if cause := p.check(change, entryOf(name, named[name])); cause != nil {
			refusals[name] = cause
		} else if edit := editOf(change, named[name]); len(edit.Add)+len(edit.Delete) > 0 {
			edits = append(edits, edit)
		}
	}
	return refusals, p.client.Write(ctx, edits, refusals)
}

func (p plain) check(change record.Write, held record.Entry) error {
	can := p.client.Capabilities()
	if held.Reserved != "" || !held.Unmarked.SameValues(change.Before.All()) {
		return backend.ErrChanged
	}
	for _, set := range change.After.Records {
		switch {
		case dnsname.IsWildcard(held.Name) && !can.Wildcards:
			return errors.New("it cannot store a wildcard; list the names")
		case dnsname.IsWildcard(held.Name) && can.OneWildcardAddress && len(set.Values) > 1:
			return errors.New("it answers for a wildcard with one address of each family; give the objects that claim it the same one")
		case !slices.Contains(can.Types, set.Type):
			return fmt.Errorf("it cannot store %s records", set.Type)
		}
		if err := checkText(held.Name, set); err != nil {
			return err
		}
	}
	return nil
}

// checkText lets only names and numbers through, since devices paste them into their configuration files.
func checkText(name string, set record.Set) error {
	_, err := rdata.New(name, set)
	numbers := map[record.Type]int{record.MX: 1, record.SRV: 3}[set.Type]
	for _, value := range set.Values {
		words := strings.SplitN(value, " ", numbers+1)
		if target := words[len(words)-1]; !set.Type.IsAddress() && target != "." {
			err = cmp.Or(err, dnsname.CheckCanonical(target))
		}
	}
	return cmp.Or(dnsname.CheckCanonical(name), err)
}

// editOf leaves alone the rows that already say what they should.
func editOf(change record.Write, stored []Row) Edit {
	edit, replaced := Edit{Name: change.Name()}, change.Replaced()
	var kept record.Sets
	for _, row := range stored {
		wanted, _ := change.After.Records.Get(row.Type)
		if slices.Contains(wanted.Values, row.Value) && row.TTL == wanted.TTL {
			kept = kept.With(record.Set{Type: row.Type, Values: []string{row.Value}})
		} else if replaced.Contains(row.Type, row.Value) {
			edit.Delete = append(edit.Delete, row)
		}
	}
	for _, set := range change.After.Records {
		for _, value := range set.Values {
			if !kept.Contains(set.Type, value) {
				edit.Add = append(edit.Add, Row{Name: edit.Name, Type: set.Type, Value: value, TTL: set.TTL})
			}
		}
	}
	return edit
}
