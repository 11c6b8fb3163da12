// Package webhook publishes through a provider that speaks the webhook protocol of external-dns.
//
// The protocol has no transaction and no result for each record, and providers drop what they cannot store
// silently. So a change goes in steps, each of which is read back, and no record is written before its mark.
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
	// markless is true from when the provider kept a record and no TXT record, until it lists one.
	markless bool
	// hadText is true if the last list had a TXT record. emptied is true while the lists since such a one have had nothing at all.
	hadText, emptied bool
	writer           batcher.Writer
	// ignored holds, by name, the changes that the provider accepted and did not make.
	ignored map[string]ignoredChange
}

// New returns a backend. It does not connect yet.
func New(config Config, scope backend.Scope) (backend.Backend, error) {
	client, err := newClient(config)
	if err != nil {
		return nil, err
	}
	return &provider{client: client, scope: scope, ignored: map[string]ignoredChange{}}, nil
}

func (p *provider) Traits() backend.Traits {
	can := capabilities()
	can.Markless = p.markless
	return backend.Traits{Capabilities: can, WriteInterval: writeInterval}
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
	snapshot := backend.Snapshot{Entries: slices.Collect(maps.Values(read.entries))}
	if p.emptied {
		snapshot.Repair = emptiedRepair
	}
	return snapshot, nil
}
