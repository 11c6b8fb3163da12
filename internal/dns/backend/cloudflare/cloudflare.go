// Package cloudflare publishes to zones at Cloudflare, through version 4 of its API.
//
// A mark is the comment of each record that it covers, where it is private and takes none of the zone's quota.
// One that is too long for a comment, or would replace somebody's, is a TXT record of package txtmark.
package cloudflare

import (
	"net/http"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
)

// The limits of the free plan, which hold on all others.
const (
	maxComment   = 100
	maxBatchSize = 200
	minTTL       = 60
	maxTTL       = 86400
	automaticTTL = 1
)

// writeInterval keeps a busy target at half of the 1,200 calls that Cloudflare allows in five minutes.
const writeInterval = time.Second

// Config says how to reach the API.
type Config struct {
	URL, Token string
	// Transport, when set, carries the calls in place of the network.
	Transport http.RoundTripper
}

type account struct {
	client *client
	scope  backend.Scope
	// zones are those of the last Read, by name.
	zones  map[string]zone
	writer batcher.Writer
}

// New returns a backend. It does not connect yet.
func New(config Config, scope backend.Scope) (backend.Backend, error) {
	client, err := newClient(config)
	if err != nil {
		return nil, err
	}
	return &account{client: client, scope: scope}, nil
}

func (*account) Traits() backend.Traits {
	return backend.Traits{Capabilities: capabilities(), WriteInterval: writeInterval}
}
