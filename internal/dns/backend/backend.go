// Package backend is the interface to a system that stores DNS records. Backends decide nothing about ownership:
// they report what is there, and write a change only if its Before still holds.
//
// Each package below this one is a backend, apart from the helpers batcher, hosted, ledger, overrides, rdata, rows and txtmark.
package backend

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// ErrChanged means that the backend no longer holds what was last read. The caller reads again.
var ErrChanged = errors.New("the records changed since they were read")

// ErrOutsideDomains is the refusal of a name that is not in the Scope's domains.
var ErrOutsideDomains = errors.New("it is outside the DNSTarget's domains")

// Backend is one DNSTarget's connection. Making one does no I/O. Its methods are called from one
// goroutine, Read before the first Apply, and they bound their own time. Errors come from package fault.
type Backend interface {
	// Traits may change with what a Read or an Apply finds out.
	Traits() Traits

	// Read returns everything in the scope's domains, whoever owns it, or an error: never a part.
	// It may return names outside them too, and should for TXT records in the same zones, which may be
	// external-dns's marks. It writes nothing.
	Read(ctx context.Context) (Snapshot, error)

	// Apply makes the changes, at most one for each name and each with its mark, and sees that they are served.
	// With no changes it only makes the repair that Read asked for.
	//
	// A name that cannot be written is returned in Refusals and does not hold up the others.
	// After an error the outcome of all is unknown, and the caller reads before it writes again.
	Apply(ctx context.Context, changes []record.Write) (Refusals, error)
}

// Checker is a Backend that can tell more cheaply than by a Read that it has not changed.
type Checker interface {
	// Unchanged reports whether a Read would return what the last one did. In doubt, and after a write, it is false.
	Unchanged(ctx context.Context) (bool, error)
}

// Scope is what a backend is told about its DNSTarget.
type Scope struct {
	// Target is the DNSTarget's name.
	Target string
	// Domains are canonical.
	Domains []string
	// Dropped are former domains, in which records may remain. They are read if possible, and never written.
	Dropped []string
}

// Writable reports whether a name is within Domains.
func (s Scope) Writable(name string) bool {
	_, within := dnsname.Enclosing(name, s.Domains)
	return within
}

// Readable returns Domains, and then Dropped.
func (s Scope) Readable() []string { return slices.Concat(s.Domains, s.Dropped) }

// Traits are the facts about a backend.
type Traits struct {
	record.Capabilities

	// WriteInterval is the least time from one Apply to the next. Changes gather meanwhile.
	WriteInterval time.Duration
}

// Snapshot is the result of a complete read.
type Snapshot struct {
	// Entries has one entry for each name, in any order.
	Entries []record.Entry
	// Cuts says where no new name can be written, so that a plan promises none.
	Cuts record.Cuts
	// Repair, when set, says how what is served differs from what is saved. Apply mends it.
	Repair string
	// Unserved are the names that Repair is about. It is empty if that could be any.
	Unserved []string
	// Unrepaired, when set, says what is still not served as it is saved after a repair, which is not asked for again.
	Unrepaired string
	// Waiting, when set, says why nothing may be written now: an administrator's edit is saved and not applied, and would go live too.
	// Apply checks that again, and then fails with fault.EditPending.
	Waiting string
}

// Refusals holds, for each name that was not written, the cause: ErrChanged, or the backend's objection.
type Refusals map[string]error
