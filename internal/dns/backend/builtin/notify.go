package builtin

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend/builtin/authority"
	"github.com/portico-k8s/portico/internal/kube/store"
)

const (
	// notifyPause is the least time between two rounds of NOTIFY to one secondary. Changes are batched meanwhile.
	// It is also the first wait for a reply, which doubles with each attempt.
	notifyPause    = time.Second
	notifyAttempts = 5
	// repeatPauses is how many pauses after the last change its NOTIFY is repeated, once. BIND acknowledges
	// and then forgets one that arrives during a refresh that fails, such as from a replica that is just starting.
	repeatPauses = 2
)

type notifyFunc func(ctx context.Context, address string, key Key, soa *dns.SOA, timeout time.Duration) error

// secondary notifies one address of one DNSTarget's zones. Each has its own goroutine, so a dead one holds up no other.
type secondary struct {
	table   *authority.Table
	address string
	key     Key
	zones   []string
	send    notifyFunc
	changed store.Signal
	stop    context.CancelFunc
	// notified holds, for each zone, the last serial whose NOTIFY was answered or given up on.
	notified map[string]uint32
	// accepted holds the zones whose NOTIFY is yet to be repeated.
	accepted map[string]bool
}

// notify keeps a secondary running for each address that is offered a transfer, and wakes each after a change.
func (s *Server) notify(ctx context.Context) {
	var (
		running sync.WaitGroup
		current []*secondary
	)
	defer running.Wait()
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.changed:
		}
		earlier := current
		current = nil
		for _, transfer := range s.offered() {
			for _, address := range transfer.Notify {
				if i := slices.IndexFunc(earlier, func(known *secondary) bool { return known.serves(address, transfer) }); i >= 0 {
					current = append(current, earlier[i])
					earlier = slices.Delete(earlier, i, i+1)
					continue
				}
				own, stop := context.WithCancel(ctx)
				added := &secondary{
					table: &s.table, address: address, key: transfer.Key, zones: transfer.Zones,
					send: s.sendNotify, changed: store.NewSignal(), stop: stop, notified: map[string]uint32{}, accepted: map[string]bool{},
				}
				running.Go(func() { added.run(own) })
				current = append(current, added)
			}
		}
		for _, dropped := range earlier {
			dropped.stop()
		}
		for _, kept := range current {
			kept.changed.Notify()
		}
	}
}

func (s *secondary) serves(address string, transfer Transfer) bool {
	return s.address == address && s.key == transfer.Key && slices.Equal(s.zones, transfer.Zones)
}

func (s *secondary) run(ctx context.Context) {
	var repeat <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.changed:
			if s.sendWithRetries(ctx) {
				repeat = time.After(repeatPauses * notifyPause)
			}
		case <-repeat:
			for zone := range s.accepted {
				delete(s.notified, zone)
			}
			s.sendWithRetries(ctx)
			clear(s.accepted)
		}
	}
}

// sendWithRetries sends each NOTIFY that is due until it is answered or given up on, and reports whether any was due.
func (s *secondary) sendWithRetries(ctx context.Context) (due bool) {
	for attempt := 0; attempt < notifyAttempts && ctx.Err() == nil; attempt++ {
		timeout := time.After(notifyPause << attempt)
		sent, noReply := s.round(ctx, attempt)
		if !sent {
			break
		}
		due = true
		select {
		case <-ctx.Done():
		case <-timeout: // Wait even if the attempt failed at once, as it does on a closed port.
		}
		if noReply == nil {
			break
		}
	}
	return due
}

// round sends NOTIFY for each zone that has changed, up to the first that gets no reply.
func (s *secondary) round(ctx context.Context, attempt int) (sent bool, noReply error) {
	log, isLast := logr.FromContextOrDiscard(ctx).WithValues("secondary", s.address), attempt == notifyAttempts-1
	for _, zone := range s.zones {
		soa := s.table.Transferable(zone)
		if soa == nil {
			delete(s.notified, zone) // A transfer may fail now, so the secondary is told again afterwards.
			continue
		}
		if serial, ok := s.notified[zone]; ok && serial == soa.Serial {
			continue
		}
		delete(s.accepted, zone)
		if noReply == nil {
			sent = true
			switch err := s.send(ctx, s.address, s.key, soa, notifyPause<<attempt); {
			case err == nil:
				s.accepted[zone] = true
			case errors.Is(err, authority.ErrNotifyRejected):
				log.Error(err, "Give the secondary this zone, and the key in its allow-notify", "zone", zone, "key", s.key.Name)
			default:
				noReply = err
			}
		}
		if noReply == nil || isLast {
			s.notified[zone] = soa.Serial
		}
	}
	if noReply != nil && isLast && ctx.Err() == nil {
		log.Error(noReply, "NOTIFY got no reply; the secondary learns of the change at its next refresh")
	}
	return sent, noReply
}
