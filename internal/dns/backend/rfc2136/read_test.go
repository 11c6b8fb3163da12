//go:build integration

package rfc2136

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestDomainsInSeveralZones(t *testing.T) {
	t.Parallel()
	const lab, child = "lab.example", "child." + home
	server := bind.Start(t, home, lab, child)
	server.AddTo(home, "child.home.example. NS ns.invalid.", "stale.child.home.example. A 192.0.2.9")
	server.Add("outside.lab.example. A 192.0.2.9", "alias.lab.example. CNAME home.example.")
	lan := drive(t, server, home, "apps."+lab, "alias."+lab)
	for _, hidden := range []string{"stale." + child, "outside." + lab} {
		if _, found := lan.Entries[hidden]; found {
			t.Errorf("%s was read", hidden)
		}
	}
	for _, name := range []string{app, child, "stale." + child, "apps." + lab, "a.b.apps." + lab, "a.alias." + lab} {
		lan.Set(name, "A 192.0.2.1")
		dnsdriver.WantServed(t, server.Address, name, "A", "192.0.2.1")
	}
	lan.WantSettled()
}

func TestChildZoneWithoutADelegationIsFound(t *testing.T) {
	t.Parallel()
	const name, apex = "a.b.child." + home, "other." + home
	server := bind.Start(t, home, "child."+home, apex)
	lan := drive(t, server, home)
	lan.WantStale(lan.Change(name, "A 192.0.2.1"), lan.Change("a.plain."+home, "A 192.0.2.1"))
	lan.Read()
	lan.Set(name, "A 192.0.2.1")
	lan.WantStale(append([]record.Write{lan.Change(apex, "A 192.0.2.1")}, lan.Many(100)...)...) // Their queries are sent together.
	lan.Read()
	lan.Set(apex, "A 192.0.2.1")
	lan.WantSettled()
	dnsdriver.WantServed(t, server.Address, name, "A", "192.0.2.1")
	dnsdriver.WantServed(t, server.Address, apex, "A", "192.0.2.1")
}

func TestNamesThatTheServerWouldNotServeAreReserved(t *testing.T) {
	t.Parallel()
	server := bind.StartWith(t, bind.Config{Zones: []bind.Zone{{Name: home}, {Name: "secret." + home, Transfer: "allow-transfer { none; };"}}})
	server.AddTo(home,
		"away.home.example. NS ns.away.home.example.", "ns.away.home.example. A 192.0.2.9",
		"moved.home.example. DNAME other.example.", "secret.home.example. NS ns.invalid.",
	)
	lan := drive(t, server, home)
	for label, words := range map[string]string{"away.": "delegated", "ns.away.": "delegated", "moved.": "DNAME", "secret.": "allow-transfer"} {
		if reserved := lan.Entries[label+home].Reserved; !strings.Contains(reserved, words) {
			t.Errorf("%s is reserved with %q", label, reserved)
		}
		lan.WantCuts(map[string]string{"new." + label + home: words, app: ""})
		lan.WantRefused(lan.Change("new."+label+home, "A 192.0.2.1"), words)
	}
}

func TestDroppedDomainsAreReadIfPossible(t *testing.T) {
	t.Parallel()
	server := bind.Start(t, home, "new.example")
	drive(t, server, home).Set(app, "A 192.0.2.1")
	made := open(t, configFor(server), "new.example")
	made.scope = backend.Scope{Domains: []string{"new.example"}, Dropped: []string{"gone.example", home}}
	lan := dnsdriver.Drive(t, made)
	if !lan.Entries[app].Mark.Equal(dnsdriver.Mark) {
		t.Errorf("got %+v", lan.Entries[app])
	}
	lan.WantRefused(lan.Change(app), "outside")
}

func TestSignedZone(t *testing.T) {
	t.Parallel()
	server := startZone(t, bind.Zone{Update: "allow-update { key portico; key admin; }; dnssec-policy default;"})
	program.Eventually(t, func() error {
		if !slices.ContainsFunc(server.Dump(home), func(line string) bool { return strings.Contains(line, " IN NSEC ") }) {
			return errors.New("the zone is not signed yet")
		}
		return nil
	})
	lan := drive(t, server, home)
	var types []record.Type
	for _, set := range lan.Entries[home].Unmarked {
		types = append(types, set.Type)
	}
	if !slices.Equal(types, []record.Type{"NS", "SOA"}) {
		t.Errorf("the apex has %v", types)
	}
	lan.Lifecycle(server.Address)
}

func TestTTLOfZeroIsReadAsTheLeast(t *testing.T) {
	t.Parallel()
	server := bind.Start(t, home)
	server.Add("*.home.example. 0 A 192.0.2.9")
	if set, _ := drive(t, server, home).Entries["*."+home].Unmarked.Get(record.A); set.TTL != 1 {
		t.Errorf("got %+v", set)
	}
}
