// Package webhook publishes through a provider that speaks the webhook protocol of external-dns.
//
// The protocol has no transaction and no result for each record, and providers drop what they cannot store
// silently. So a change goes in steps, each of which is read back, and no record is written before its mark.
// The marks of a provider that stores none go into the ledger.
package webhook

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
)

// writeInterval lets changes gather, since many providers reload a router for each write.
const writeInterval = time.Second

// Config says how to reach the provider.
type Config struct {
	URL string
	// Timeout bounds one call, and is a minute when 0.
	Timeout time.Duration
	// Transport, when set, carries the calls in place of the network.
	Transport http.RoundTripper
}

type provider struct {
	client *client
	scope  backend.Scope
	// filter is that of the last Read.
	filter filter
	// marked holds the names that had a mark in the last list.
	marked map[string]bool
	// hadMarks is true if the last list had a mark or a probe. emptied is true while the lists since such a one have had nothing at all.
	hadMarks, emptied bool
	// listsMail is true once a list has had an MX record. mailMisses counts the lists that lacked the probe for that.
	listsMail  bool
	mailMisses misses
	probes     backend.Leftovers[key]
	writer     batcher.Writer
	// ignored holds, by name, the changes that the provider accepted and did not make.
	ignored map[string]ignoredChange
}

func newProvider(config Config, scope backend.Scope) (*provider, error) {
	client, err := newClient(config)
	return &provider{client: client, scope: scope, probes: backend.Leftovers[key]{}, ignored: map[string]ignoredChange{}}, err
}

func (p *provider) Traits() backend.Traits {
	return backend.Traits{Capabilities: capabilities(), WriteInterval: writeInterval}
}

// Read negotiates each time, since the provider may have restarted with another filter.
func (p *provider) Read(ctx context.Context) (backend.Snapshot, error) {
	filter, err := p.client.negotiate(ctx)
	if err != nil {
		return backend.Snapshot{}, err
	}
	p.filter = filter
	read, err := p.read(ctx)
	if err != nil {
		return backend.Snapshot{}, err
	}
	snapshot := backend.Snapshot{Entries: slices.Collect(maps.Values(read.entries)), Cuts: filter.cuts(p.scope.Domains)}
	if p.emptied {
		snapshot.Repair = emptiedRepair
	} else if len(read.spentProbes) > 0 {
		snapshot.Repair = "a write that was cut off has left a probe on the provider"
	}
	return snapshot, nil
}
