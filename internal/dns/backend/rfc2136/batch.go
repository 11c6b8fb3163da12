package rfc2136

import (
	"context"
	"fmt"
	"iter"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// maxFailures is how many single names in a row may get SERVFAIL before the zone as a whole is blamed.
const maxFailures = 16

// areaWriter writes the changes of one area in as few messages as the server accepts.
type areaWriter struct {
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
func (w *areaWriter) write(ctx context.Context, changes []*record.Write) error {
	send := func(batch []*update) (bool, error) { return w.send(ctx, batch) }
	// Each message costs the server a write to its journal, so they are as long as can be.
	for batch := range batcher.Split(w.updates(changes), maxBatchSize, func(u *update) int { return u.size }) {
		if err := batcher.Bisect(batch, send); err != nil {
			return err
		}
	}
	return w.closed
}

// updates encodes the changes one by one. It refuses those that cannot be encoded, and skips those that change nothing.
func (w *areaWriter) updates(changes []*record.Write) iter.Seq[*update] {
	return func(yield func(*update) bool) {
		for _, change := range changes {
			next, err := newUpdate(w.area.zone, change)
			if err != nil {
				w.refusals[change.Name()] = err
			} else if len(next.deletions)+len(next.additions) > 0 && !yield(next) {
				return
			}
		}
	}
}

// send writes one message. A name that is rejected alone is refused.
func (w *areaWriter) send(ctx context.Context, batch []*update) (rejected bool, err error) {
	if w.closed != nil {
		for _, u := range batch {
			w.refusals[u.change.Name()] = w.closed
		}
		return false, nil
	}
	rcode, err := w.client.update(ctx, w.area.zone.name, batch)
	if err != nil {
		return false, err
	}
	if rcode == dns.RcodeSuccess {
		w.mayUpdate, w.failures = true, 0
		for _, u := range batch {
			u.commit()
		}
		return false, nil
	}
	// Halving is pointless if the server takes no update at all.
	if !isStale(rcode) && !w.mayUpdate {
		if err := w.client.probe(ctx, w.area); isDenial(err) {
			w.closed = err
			return w.send(ctx, batch)
		} else if err != nil {
			return false, err
		}
		w.mayUpdate = true
	}
	if len(batch) == 1 {
		w.refusals[batch[0].change.Name()] = w.refusal(rcode)
	}
	return true, nil
}

// isStale reports whether a response code is that of a failed prerequisite.
func isStale(rcode int) bool {
	return rcode == dns.RcodeYXDomain || rcode == dns.RcodeYXRrset || rcode == dns.RcodeNameError || rcode == dns.RcodeNXRrset
}

// refusal explains why one name alone was not written.
func (w *areaWriter) refusal(rcode int) error {
	switch {
	case isStale(rcode):
		return backend.ErrChanged
	case rcode != dns.RcodeServerFailure:
		return fmt.Errorf(
			"%s answered %s for this name; its log says why, such as an update-policy that leaves out the name or type, or check-names",
			w.client.address, rcodeText(rcode))
	}
	w.failures++
	if w.failures == maxFailures {
		w.closed = denial{fault.New(fault.WriteFailed,
			"%s fails every update of %s (SERVFAIL); see its log, "+
				"and check that it can write the zone's journal and that max-records is not reached",
			w.client.address, w.area.zone.name)}
	}
	return fmt.Errorf(
		"%s answered SERVFAIL for this name; its log says why, such as a journal that it cannot write, or max-records-per-type",
		w.client.address)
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
			"%s refuses updates to %s (%s); grant %s the right to update it and TXT records below %s, "+
				"and check that the server is the primary and the zone not frozen",
			c.address, home.domain, rcodeText(rcode), c.identity(), dnsname.Parent(name))}
	}
}
