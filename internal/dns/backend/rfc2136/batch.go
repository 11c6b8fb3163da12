package rfc2136

import (
	"context"
	"fmt"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// batchSize is the uncompressed size at which a message is sent. BIND's work grows with the square of it,
// and each message costs a write to its journal.
const batchSize = 24 << 10

// maxFailures is how many single names in a row may get SERVFAIL before the zone as a whole is blamed.
const maxFailures = 16

// batcher writes the changes of one area in as few messages as the server accepts.
type batcher struct {
	client   *client
	area     area
	refusals backend.Refusals

	// mayUpdate is set once the server has accepted any update.
	mayUpdate bool
	failures  int
	// closed is the denial of the whole area, after which nothing more is sent.
	closed error
}

// write returns a denial if the server accepts nothing more in the area. The names not written are then refused with it.
func (b *batcher) write(ctx context.Context, changes []*record.Change) error {
	var (
		batch []*update
		size  int
	)
	for _, change := range changes {
		next, err := newUpdate(b.area.zone, change)
		if err != nil {
			b.refusals[change.Name()] = err
			continue
		}
		if len(next.deletions)+len(next.additions) == 0 {
			continue
		}
		if size > 0 && size+next.size > batchSize {
			if err := b.bisect(ctx, batch); err != nil {
				return err
			}
			batch, size = batch[:0], 0
		}
		batch, size = append(batch, next), size+next.size
	}
	if len(batch) > 0 {
		if err := b.bisect(ctx, batch); err != nil {
			return err
		}
	}
	return b.closed
}

// bisect sends a batch, and halves it until each name is written or refused alone.
func (b *batcher) bisect(ctx context.Context, batch []*update) error {
	if b.closed != nil {
		for _, u := range batch {
			b.refusals[u.change.Name()] = b.closed
		}
		return nil
	}
	rcode, err := b.client.update(ctx, b.area.zone.name, batch)
	if err != nil {
		return err
	}
	if rcode == dns.RcodeSuccess {
		b.mayUpdate, b.failures = true, 0
		for _, u := range batch {
			u.commit()
		}
		return nil
	}
	if !isStale(rcode) && !b.mayUpdate {
		if err := b.client.probe(ctx, b.area); isDenial(err) {
			b.closed = err
			return b.bisect(ctx, batch)
		} else if err != nil {
			return err
		}
		b.mayUpdate = true
	}
	if len(batch) == 1 {
		b.refusals[batch[0].change.Name()] = b.objection(rcode)
		return nil
	}
	if err := b.bisect(ctx, batch[:len(batch)/2]); err != nil {
		return err
	}
	return b.bisect(ctx, batch[len(batch)/2:])
}

// isStale reports whether a response code is that of a failed prerequisite.
func isStale(rcode int) bool {
	return rcode == dns.RcodeYXDomain || rcode == dns.RcodeYXRrset || rcode == dns.RcodeNameError || rcode == dns.RcodeNXRrset
}

// objection explains why one name alone was not written.
func (b *batcher) objection(rcode int) error {
	switch {
	case isStale(rcode):
		return backend.ErrChanged
	case rcode != dns.RcodeServerFailure:
		return fmt.Errorf("%s answered %s for this name; its log says why, such as an update-policy that leaves out the name or type, or check-names",
			b.client.address, rcodeText(rcode))
	}
	if b.failures++; b.failures == maxFailures {
		b.closed = denial{fault.New(fault.WriteFailed,
			"%s fails every update of %s (SERVFAIL); see its log, and check that it can write the zone's journal and that max-records is not reached",
			b.client.address, b.area.zone.name)}
	}
	return fmt.Errorf("%s answered SERVFAIL for this name; its log says why, such as a journal that it cannot write, or max-records-per-type", b.client.address)
}

// update sends one message and returns its response code.
func (c *client) update(ctx context.Context, zone string, batch []*update) (int, error) {
	request := new(dns.Msg).SetUpdate(zone + ".")
	for _, u := range batch {
		request.Answer = append(request.Answer, u.prerequisites...)
		request.Ns = append(append(request.Ns, u.deletions...), u.additions...)
	}
	reply, err := c.exchange(ctx, request)
	if err != nil {
		return 0, err
	}
	return reply.Rcode, nil
}

// probe returns a denial unless marks may be written in an area. It deletes a value that no mark has, so it changes nothing.
func (c *client) probe(ctx context.Context, home area) error {
	name, err := txtmark.Name("", home.domain, home.zone.name)
	if err != nil {
		return denial{fault.New(fault.InvalidSpec, "%s: %w", home.domain, err)}
	}
	absent := &dns.TXT{Hdr: dns.RR_Header{Name: name + ".", Rrtype: dns.TypeTXT, Class: dns.ClassNONE}, Txt: []string{"probe"}}
	switch rcode, err := c.update(ctx, home.zone.name, []*update{{deletions: []dns.RR{absent}}}); {
	case err != nil || rcode == dns.RcodeSuccess:
		return err
	case rcode == dns.RcodeNotAuth || rcode == dns.RcodeNotZone:
		return denial{c.notAuthoritative(home.zone.name, rcode)}
	default:
		return denial{fault.New(fault.WriteFailed,
			"%s refuses updates to %s (%s); grant %s the right to update it and TXT records below %s, and check that the server is the primary and the zone not frozen",
			c.address, home.domain, rcodeText(rcode), c.identity(), dnsname.Parent(name))}
	}
}
