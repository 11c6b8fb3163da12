// Package upstream asks other DNS servers on behalf of the built-in one, and watches whether they work.
package upstream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/sync/singleflight"

	"github.com/portico-k8s/portico/internal/dnsname"
)

const (
	// patience is how long an upstream has to itself, before the next is asked too.
	patience = 300 * time.Millisecond
	// lookupTimeout is below the 5 seconds after which clients give up.
	lookupTimeout = 4 * time.Second
)

// ParseAddress takes an address with or without a port, and returns it with one.
func ParseAddress(text string) (string, error) {
	server, err := netip.ParseAddrPort(text)
	if err != nil {
		var address netip.Addr
		address, err = netip.ParseAddr(text)
		server = netip.AddrPortFrom(address, 53)
	}
	address := server.Addr().Unmap()
	if err != nil || server.Port() == 0 || address.Zone() != "" || address.IsUnspecified() || address.IsMulticast() {
		return "", fmt.Errorf("%q is not the address of a server; write one such as 192.0.2.53 or [2001:db8::53]:53", text)
	}
	return netip.AddrPortFrom(address, server.Port()).String(), nil
}

// Pool has the upstreams of each zone. The zero Pool has none. It is safe for concurrent use.
type Pool struct {
	// lookups joins equal questions, which also keeps one that comes back through a loop from going round again.
	lookups singleflight.Group

	mu        sync.Mutex
	addresses map[string][]string
	zones     map[string][]*server
	// wake is nil until Run.
	wake chan struct{}
}

// Configure replaces the upstreams, which it takes by canonical zone. What is known of an unchanged zone's is kept.
func (p *Pool) Configure(addresses map[string][]string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if maps.EqualFunc(addresses, p.addresses, slices.Equal) {
		return
	}
	zones := map[string][]*server{}
	for zone, list := range addresses {
		if slices.Equal(list, p.addresses[zone]) {
			zones[zone] = p.zones[zone]
			continue
		}
		for _, address := range list {
			zones[zone] = append(zones[zone], newServer(zone, address, probeSuffix(zone, list)))
		}
	}
	p.addresses, p.zones = addresses, zones
	p.wakeProber()
}

// Ask returns the first reply of a zone's upstreams that is NOERROR or NXDOMAIN. The caller must not change it.
func (p *Pool) Ask(ctx context.Context, zone, name string, qtype uint16) (*dns.Msg, error) {
	question := dns.Question{Name: strings.ToLower(name), Qtype: qtype, Qclass: dns.ClassINET}
	reply, err, _ := p.lookups.Do(zone+" "+question.String(), func() (any, error) { return p.lookUp(ctx, zone, question) })
	return reply.(*dns.Msg), err
}

// attempt is an upstream that is to be asked.
type attempt struct {
	server *server
	// sound ends when the upstream is found to send the question back.
	sound context.Context
}

// attempts puts the upstreams that fail last. One that sends the zone back is still good for the names outside it.
func (p *Pool) attempts(zone, name string) []attempt {
	p.mu.Lock()
	defer p.mu.Unlock()
	var working, failing []attempt
	for _, one := range p.zones[zone] {
		next := attempt{one, one.sound}
		switch {
		case !dnsname.Within(dnsname.Fold(name), zone):
			next.sound = context.Background()
		case errors.Is(one.fault, ErrLoop):
			continue
		}
		if one.fault == nil || errors.Is(one.fault, ErrLoop) {
			working = append(working, next)
		} else {
			failing = append(failing, next)
		}
	}
	return append(working, failing...)
}

func (p *Pool) lookUp(ctx context.Context, zone string, question dns.Question) (*dns.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	attempts := p.attempts(zone, question.Name)
	replies := make(chan *dns.Msg, len(attempts))
	for running := 0; running+len(attempts) > 0; {
		var impatient <-chan time.Time
		if len(attempts) > 0 {
			next := attempts[0]
			go func() { replies <- p.try(ctx, next, question) }()
			attempts, running, impatient = attempts[1:], running+1, time.After(patience)
		}
		select {
		case <-impatient:
		case reply := <-replies:
			if running--; reply != nil {
				return reply, nil
			}
		}
	}
	return nil, errors.New("no upstream answered")
}

// try returns nil after a failure. That does not count against the upstream, since the fault may be the name's: only a probe does.
func (p *Pool) try(lookup context.Context, next attempt, question dns.Question) *dns.Msg {
	ctx, cancel := context.WithCancel(lookup)
	defer cancel()
	defer context.AfterFunc(next.sound, cancel)()
	defer time.AfterFunc(patience/2, func() { p.suspect(next.server) }).Stop()
	reply, err := exchange(ctx, next.server.address, question)
	switch {
	case err == nil:
		queriesTotal.WithLabelValues(next.server.address, "ok").Inc()
	case !errors.Is(lookup.Err(), context.Canceled):
		queriesTotal.WithLabelValues(next.server.address, "error").Inc()
		p.suspect(next.server)
	}
	return reply
}
