package builtin

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const silent = -1

// notified stands in for a secondary, and keeps the serial of each NOTIFY that is properly signed.
type notified struct {
	address string
	mu      sync.Mutex
	serials []uint32
}

func startNotified(t *testing.T, rcode int) *notified {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	n, started := &notified{address: conn.LocalAddr().String()}, make(chan struct{})
	server := &dns.Server{PacketConn: conn, TsigSecret: map[string]string{transferKey.Name: transferKey.Secret}, NotifyStartedFunc: func() { close(started) }}
	server.Handler = dns.HandlerFunc(func(w dns.ResponseWriter, message *dns.Msg) {
		if message.Opcode != dns.OpcodeNotify || message.IsTsig() == nil || w.TsigStatus() != nil {
			t.Errorf("%v in:\n%v", w.TsigStatus(), message)
			return
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		n.serials = append(n.serials, message.Answer[0].(*dns.SOA).Serial)
		if rcode != silent {
			_ = w.WriteMsg(new(dns.Msg).SetRcode(message, rcode)) // The sender tries again.
		}
	})
	go func() { _ = server.ActivateAndServe() }()
	<-started
	t.Cleanup(func() { must(t, server.Shutdown()) })
	return n
}

func (n *notified) heard() []uint32 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.serials)
}

func (n *notified) await(t *testing.T, serial uint32, times int) {
	t.Helper()
	program.Eventually(t, func() error {
		if heard := n.heard(); len(heard) < times || heard[len(heard)-times] != serial {
			return fmt.Errorf("heard of %v, not %d times of %d", heard, times, serial)
		}
		return nil
	})
}

// startNotifying returns a replica with one name, and what it logs.
func startNotifying(t *testing.T, pause time.Duration) (r *replica, logged <-chan string) {
	t.Helper()
	r = &replica{Server: NewServer(), t: t, store: &recordingStore{Folder: state.Folder(t.TempDir())}}
	r.storage, r.notifyPause = NewStorage(r.store, r.Server), pause
	lines, done := make(chan string, 100), make(chan struct{})
	go func() {
		defer close(done)
		r.notify(logr.NewContext(t.Context(), funcr.New(func(_, line string) { lines <- line }, funcr.Options{})))
	}()
	t.Cleanup(func() { <-done })
	r.relist()
	r.target("lan", zone).Set(app, "A 192.0.2.1")
	return r, lines
}

func (r *replica) soaSerial() uint32 { return r.table.Transferable(zone).Serial }

func TestNotifyIsCoalescedAndQuietWhenIdle(t *testing.T) {
	const pause = 500 * time.Millisecond
	r, _ := startNotifying(t, pause)
	live, dead, dropped := startNotified(t, dns.RcodeSuccess), startNotified(t, silent), startNotified(t, dns.RcodeSuccess)
	r.offer(dead.address, live.address, dropped.address)
	dropped.await(t, r.soaSerial(), 1)
	r.offer(dead.address, live.address)
	lan := r.target("lan", zone)
	r.store.puts = nil
	lan.Apply(lan.Many(500)...)
	live.await(t, r.soaSerial(), 2) // The second is the reminder.
	heard := live.heard()
	if len(heard) >= len(r.store.puts) {
		t.Errorf("%d writes caused %d NOTIFY", len(r.store.puts), len(heard))
	}

	r.relist()
	r.offer(dead.address, live.address)
	lan.WantSettled()
	time.Sleep((reminderPauses + 2) * pause)
	if !slices.Equal(live.heard(), heard) || slices.Contains(dropped.heard(), r.soaSerial()) {
		t.Errorf("after %v the secondary heard %v, and a dropped one %v", heard, live.heard(), dropped.heard())
	}
}

func TestNotifyGivesUp(t *testing.T) {
	const pause = 20 * time.Millisecond
	r, logged := startNotifying(t, pause)
	dead := startNotified(t, silent)
	r.offer(dead.address)
	if line := <-logged; !strings.Contains(line, "no reply") || !strings.Contains(line, dead.address) {
		t.Errorf("logged %s", line)
	}
	r.relist()
	time.Sleep(10 * pause)
	if heard := dead.heard(); len(heard) == 0 || len(heard) > notifyAttempts {
		t.Errorf("sent %d times", len(heard))
	}
	r.target("lan", zone).Set(app, "A 192.0.2.2")
	dead.await(t, r.soaSerial(), 1)
}

func TestRejectedNotifyIsLogged(t *testing.T) {
	r, logged := startNotifying(t, notifyPause)
	r.offer(startNotified(t, dns.RcodeRefused).address)
	if line := <-logged; !strings.Contains(line, "REFUSED") || !strings.Contains(line, "allow-notify") || strings.Contains(line, transferKey.Secret) {
		t.Errorf("logged %s", line)
	}
}
