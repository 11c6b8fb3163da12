// Package hosted makes a backend of a cloud's API for record sets in hosted zones. It picks each name's zone, keeps marks in
// TXT records of package txtmark, makes batches, and backs off when calls are throttled. A Client only speaks the API.
package hosted

import (
	"context"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// Client is one cloud's API. N is a record set in the API's own form, or whatever a conditional write needs of it.
//
// Errors come from package fault. A call that fails with fault.RateLimited must have had no effect: it is made again, after
// NotBefore if that is set. fault.AuthenticationFailed for the read of one zone does not hold up the others.
type Client[N any] interface {
	// Zones returns one page of the zones that the spec admits. The first page is "", and so is next after the last.
	Zones(ctx context.Context, page string) (zones []backend.HostedZone, next string, err error)
	// RecordSets returns one page of a zone's record sets, of all types.
	RecordSets(ctx context.Context, zone backend.HostedZone, page string) (sets []RecordSet[N], next string, err error)
	// Change makes all edits or none, and only if each Old is still stored and no New without an Old is. It returns the New sets as stored.
	// If the API declines them, the error is a batcher.Rejection, whose Cause wraps backend.ErrChanged if a condition failed.
	// So is a lack of the right to make them, which may be given for one zone, name or type and not another.
	Change(ctx context.Context, zone backend.HostedZone, edits []Edit[N]) ([]RecordSet[N], error)
}

// RecordSet is a stored record set.
type RecordSet[N any] struct {
	// Name is folded, and has no final dot.
	Name string
	// Set has canonical values, in any order. There may be none.
	Set record.Set
	// Reserved, when set, says why its name must be left alone, such as "it has a routing policy".
	Reserved string
	Native   N
}

// Edit replaces the records of one name and type.
type Edit[N any] struct {
	Name string
	// Old is empty for a creation. It has several sets only if the Client lists several with one name and type.
	Old []RecordSet[N]
	// New has no values for a deletion.
	New record.Set
}

// Deletes reports whether nothing takes the place of Old.
func (e Edit[N]) Deletes() bool { return len(e.New.Values) == 0 }

// Keeps reports whether the edit is only a condition: New is what Old holds. A Client may check that, or write the set again.
// Only one without transactions is asked to check that there is no set.
func (e Edit[N]) Keeps() bool { return e.oldSet().Equal(e.New) }

// oldSet has no values if Old is empty.
func (e Edit[N]) oldSet() record.Set {
	old, _ := merge(e.Old).Get(e.New.Type)
	old.Type = e.New.Type
	return old
}

func merge[N any](stored []RecordSet[N]) (sets record.Sets) {
	for _, one := range stored {
		sets = sets.With(one.Set)
	}
	return sets
}

// API describes a cloud.
type API[N any] struct {
	Client Client[N]
	Traits backend.Traits
	// Size is an edit's share of a call of Change, which holds Limit.
	// Without it the API has no transactions: Change gets one edit at a time, in an order that is safe to break off.
	Size  func(Edit[N]) int
	Limit int
	// Native returns the form that a set would have if it were stored.
	Native func(name string, set record.Set) N
	// Cuts, when set, returns the parts of a zone that cannot be written, as far as the last list of zones shows.
	Cuts func(backend.HostedZone) record.Cuts
	// Zones names the admitted zones in messages, such as "the account's public hosted zones".
	Zones string
	// Field is the backend's field in a DNSTarget's spec.
	Field string
}

// CheckOwnIdentity is for a spec without a Secret. Whoever writes one must not choose where the process's own identity goes.
func CheckOwnIdentity[URL ~string](field string, endpoint URL, cloud string) error {
	if endpoint != "" {
		return fault.New(fault.InvalidSpec, "%s.endpoint needs secretRef: the pod's own identity is sent only to %s", field, cloud)
	}
	return nil
}

// Backend is also a backend.ZoneLister.
type Backend[N any] struct {
	api   API[N]
	scope backend.Scope
	// zones are those of the last Read, by name.
	zones     map[string]*zone[N]
	zoneNames []string
	writer    batcher.Writer
}

// New does no I/O.
func New[N any](api API[N], scope backend.Scope) *Backend[N] {
	return &Backend[N]{api: api, scope: scope}
}

// Traits implements backend.Backend.
func (b *Backend[N]) Traits() backend.Traits { return b.api.Traits }
