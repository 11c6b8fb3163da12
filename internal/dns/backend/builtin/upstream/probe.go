package upstream

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dnsname"
)

// A loop cannot be seen in the queries themselves: a router strips EDNS options, and holds a query back while the same one is
// outstanding. So each upstream is asked for a random name of the zone, for which every replica has a TXT record and nobody else has.

// ProbeText is that record's text.
const ProbeText = "portico loop probe"

const (
	probePrefix = "portico-"
	nonceLength = 8
	// An upstream is probed every probeInterval, and after suspectInterval if it is slow or fails.
	probeInterval   = 30 * time.Second
	suspectInterval = time.Second
	// faultyInterval is how soon a repair is noticed.
	faultyInterval = 5 * time.Second
)

// ErrLoop is the fault of an upstream that sends the zone's queries back.
var ErrLoop = errors.New("it sends the domain's queries back to Portico")

// server is one upstream of one zone. Pool.mu guards the fields from fault on.
type server struct {
	zone, address, probeSuffix string

	fault error
	// sound ends when a probe comes back.
	sound   context.Context
	unsound context.CancelFunc
	// probed is when the last probe ended, and due when the next begins.
	probed, due time.Time
	probing     bool
}

func newServer(zone, address, suffix string) *server {
	one := &server{zone: zone, address: address, probeSuffix: suffix}
	one.sound, one.unsound = context.WithCancel(context.Background())
	return one
}

// probeSuffix depends on the upstreams, so that another installation, which may rightly be one of them, passes the probe on.
func probeSuffix(zone string, addresses []string) string {
	return fmt.Sprintf("-%.4x.%s", sha256.Sum256([]byte(strings.Join(addresses, " "))), zone)
}

// IsProbe reports whether a canonical name is one that a replica probes a zone's upstreams with.
func (p *Pool) IsProbe(zone, name string) bool {
	if !strings.HasPrefix(name, probePrefix) {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	servers := p.zones[zone]
	return len(servers) > 0 && name[min(len(name), len(probePrefix)+nonceLength):] == servers[0].probeSuffix
}

// Run probes the upstreams until ctx ends.
func (p *Pool) Run(ctx context.Context) {
	var probes sync.WaitGroup
	defer probes.Wait()
	wake := make(chan struct{}, 1)
	p.mu.Lock()
	p.wake = wake
	p.mu.Unlock()
	for ctx.Err() == nil {
		due, next := p.takeDue()
		for _, one := range due {
			probes.Go(func() { p.record(one, one.probe(ctx)) })
		}
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(next):
		}
	}
}

func (p *Pool) wakeProber() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// takeDue returns the upstreams to probe now, and how long it is until the next.
func (p *Pool) takeDue() (due []*server, next time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	next = probeInterval
	for _, servers := range p.zones {
		for _, one := range servers {
			switch wait := time.Until(one.due); {
			case one.probing:
			case wait <= 0:
				one.probing, due = true, append(due, one)
			default:
				next = min(next, wait)
			}
		}
	}
	return due, next
}

// suspect brings an upstream's next probe forward.
func (p *Pool) suspect(one *server) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if soon := one.probed.Add(suspectInterval); soon.Before(one.due) {
		one.due = soon
		p.wakeProber()
	}
}

func (s *server) probe(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	name := probePrefix + strings.ToLower(rand.Text()[:nonceLength]) + s.probeSuffix
	if len(name) > dnsname.MaxLength {
		return errors.New("the domain is too long for a probe's name")
	}
	reply, err := exchange(ctx, s.address, dns.Question{Name: name + ".", Qtype: dns.TypeTXT, Qclass: dns.ClassINET})
	if err == nil && slices.ContainsFunc(reply.Answer, func(rr dns.RR) bool {
		text, isText := rr.(*dns.TXT)
		return isText && slices.Contains(text.Txt, ProbeText)
	}) {
		return ErrLoop
	}
	return err
}

func (p *Pool) record(one *server, fault error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if errors.Is(fault, ErrLoop) {
		one.unsound()
	} else if one.sound.Err() != nil {
		one.sound, one.unsound = context.WithCancel(context.Background())
	}
	interval := probeInterval
	if fault != nil {
		interval = faultyInterval
	}
	one.fault, one.probing, one.probed, one.due = fault, false, time.Now(), time.Now().Add(interval)
	p.wakeProber()
}

// Health is what the last probe of one upstream of a zone found.
type Health struct {
	Address string
	// Probed is false until the first probe has ended.
	Probed bool
	Fault  error
}

// Health returns that of a zone's upstreams, in order.
func (p *Pool) Health(zone string) (all []Health) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, one := range p.zones[zone] {
		all = append(all, Health{Address: one.address, Probed: !one.probed.IsZero(), Fault: one.fault})
	}
	return all
}
