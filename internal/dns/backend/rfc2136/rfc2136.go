// Package rfc2136 publishes to a primary name server by dynamic update, and reads it by zone transfer.
package rfc2136

import (
	"net"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// Config says how to reach the server.
type Config struct {
	// Server is a host or host:port.
	Server string
	// Zone, when set, is the zone of the domains within it.
	Zone string
	// KeyName is empty for no TSIG. Algorithm is hmac-sha256 when empty, and Secret is base64.
	KeyName, Algorithm, Secret string
	// Dial, when set, replaces the network.
	Dial backend.Dial
}

type primary struct {
	client *client
	scope  backend.Scope
	// zones are those of the last Read, by name.
	zones     map[string]*zone
	zoneNames []string
	// undelegated are child zones on the server to which no NS record points.
	undelegated []string
	// probed holds the zone of each parent name that was asked about since the last Read.
	probed map[string]string
	// last is nil from the start of a Read or an Apply until a Read succeeds.
	last *lastRead
	// serialsLag is true once a zone has changed without its serial.
	serialsLag bool
}

// New returns a backend that is also an io.Closer. It does not connect yet.
func New(config Config, scope backend.Scope) (backend.Backend, error) {
	address := net.JoinHostPort(rdata.SplitServer(config.Server))
	signer, err := newKey(config)
	if err != nil {
		return nil, err
	}
	server := &client{address: address, key: signer, zone: dnsname.Fold(config.Zone), timeout: replyTimeout, now: time.Now, dial: config.Dial}
	return &primary{client: server, scope: scope}, nil
}

func (*primary) Traits() backend.Traits {
	return backend.Traits{Capabilities: rdata.Capabilities()}
}

// Close ends the connection. A later call opens another.
func (p *primary) Close() error {
	p.client.disconnect()
	return nil
}
