package builtin

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend/builtin/authority"
	"github.com/portico-k8s/portico/internal/kube/state"
)

// Addresses of secondaries. Any other one accepts NOTIFY.
const (
	dead     = "dead:53"
	refusing = "refusing:53"
)

// notifying is a replica with one name, in a synctest bubble, whose secondaries are stand-ins.
type notifying struct {
	*replica

	mu      sync.Mutex
	serials map[string][]uint32
	logged  []string
}

func startNotifying(t *testing.T) *notifying {
	t.Helper()
	n := &notifying{serials: map[string][]uint32{}}
	n.replica = &replica{Server: NewServer(), t: t, store: &recordingStore{Folder: state.Folder(t.TempDir())}}
	n.storage, n.sendNotify = NewStorage(n.store, n.Server), n.receive
	go n.notify(logr.NewContext(t.Context(), funcr.New(func(_, line string) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.logged = append(n.logged, line)
	}, funcr.Options{})))
	n.relist()
	n.target("lan", zone).Set(app, "A 192.0.2.1")
	return n
}

func (n *notifying) receive(ctx context.Context, address string, key Key, soa *dns.SOA, timeout time.Duration) error {
	if key != transferKey {
		n.t.Errorf("NOTIFY is signed with %v", key)
	}
	n.mu.Lock()
	n.serials[address] = append(n.serials[address], soa.Serial)
	n.mu.Unlock()
	switch address {
	case dead:
		select {
		case <-ctx.Done():
		case <-time.After(timeout):
		}
		return os.ErrDeadlineExceeded
	case refusing:
		return fmt.Errorf("%w with REFUSED", authority.ErrNotifyRejected)
	default:
		return nil
	}
}

// want checks the serials that a secondary has been sent so far.
func (n *notifying) want(address string, serials ...uint32) {
	n.t.Helper()
	synctest.Wait()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Equal(n.serials[address], serials) {
		n.t.Errorf("%s was sent %v, want %v", address, n.serials[address], serials)
	}
}

func (n *notifying) wantOneLogLine(words ...string) {
	n.t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, word := range words {
		if len(n.logged) != 1 || !strings.Contains(n.logged[0], word) || strings.Contains(n.logged[0], transferKey.Secret) {
			n.t.Errorf("want %q and no secret; logged %q", word, n.logged)
		}
	}
}

func (n *notifying) soaSerial() uint32 { return n.table.Transferable(zone).Serial }

func TestNotifyIsBatchedAndQuietWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const live, dropped = "live:53", "dropped:53"
		n := startNotifying(t)
		first := n.soaSerial()
		n.offer(dead, live, dropped)
		n.want(dropped, first)
		n.offer(dead, live)
		lan := n.target("lan", zone)
		lan.Apply(lan.Many(20)...)
		n.want(live, first)
		time.Sleep(notifyPause)
		last := n.soaSerial()
		n.want(live, first, last)
		time.Sleep(time.Hour)
		n.want(live, first, last, last) // The last one is repeated once.

		n.relist()
		n.offer(dead, live)
		lan.WantSettled()
		time.Sleep(time.Hour)
		n.want(live, first, last, last)
		n.want(dropped, first)
	})
}

func TestNotifyGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := startNotifying(t)
		n.offer(dead)
		time.Sleep(time.Hour)
		n.relist()
		time.Sleep(time.Hour)
		attempts := slices.Repeat([]uint32{n.soaSerial()}, notifyAttempts)
		n.want(dead, attempts...)
		n.wantOneLogLine("no reply", dead)

		n.target("lan", zone).Set(app, "A 192.0.2.2")
		n.want(dead, append(attempts, n.soaSerial())...)
	})
}

func TestRejectedNotifyIsLoggedAndNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := startNotifying(t)
		n.offer(refusing)
		time.Sleep(time.Hour)
		n.want(refusing, n.soaSerial())
		n.wantOneLogLine("REFUSED", "allow-notify")
	})
}
