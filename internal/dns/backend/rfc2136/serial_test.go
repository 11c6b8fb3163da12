package rfc2136

import (
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

func wantUnchanged(t *testing.T, p *primary, want bool, when string) {
	t.Helper()
	if got, err := p.Unchanged(t.Context()); got != want || err != nil {
		t.Errorf("%s: unchanged is %t, %v", when, got, err)
	}
}

func TestASerialIsTrustedOnlyForAWhileAndUntilItLags(t *testing.T) {
	server := &scripted{transfer: []string{soa, "a.home.example. A 192.0.2.1", "b.home.example. A 192.0.2.2", soa}}
	p, now := server.open(t), time.Now()
	p.client.now = func() time.Time { return now }
	wantUnchanged(t, p, false, "before a read")
	lan := dnsdriver.Drive(t, p)
	wantUnchanged(t, p, true, "after a read")
	now = now.Add(trustSerialFor)
	wantUnchanged(t, p, false, "much later")

	server.serve(soa, "b.home.example. A 192.0.2.2", "a.home.example. A 192.0.2.1", soa)
	lan.Read()
	wantUnchanged(t, p, true, "with the records in another order")
	lan.Set(app, "A 192.0.2.3")
	wantUnchanged(t, p, false, "after a write")

	raised := strings.Replace(soa, "1 1", "2 1", 1)
	server.serve(raised, raised)
	lan.Read()
	wantUnchanged(t, p, false, "with another serial than the transfer's")
	server.serve(soa, soa)
	lan.Read()
	wantUnchanged(t, p, true, "with that serial")

	server.serve(soa, "a.home.example. A 192.0.2.9", soa)
	lan.Read()
	lan.Read()
	wantUnchanged(t, p, false, "after an edit that kept the serial")
}
