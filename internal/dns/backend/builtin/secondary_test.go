//go:build integration

package builtin

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/dnsquery"
)

func startSecondary(t *testing.T, key Key, primary string, zones ...string) *bind.Server {
	t.Helper()
	return bind.StartSecondary(t, bind.Secondary{
		Zones: zones, Primaries: []string{primary}, KeyName: key.Name, Algorithm: key.Algorithm, Secret: key.Secret,
	})
}

func TestBINDCopiesAZoneAndFollowsNotify(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has all of 127.0.0.0/8 on loopback")
	}
	// As behind a Service, NOTIFY does not come from the primary's address, so BIND accepts it by its key alone.
	r := startUnloaded(t, state.Folder(t.TempDir()), "127.0.0.2:0")
	r.relist()
	lan := r.target("lan", zone)
	lan.Apply(
		lan.Change(zone, "MX 10 mail.example"),
		lan.Change(app, "A 192.0.2.1", "AAAA 2001:db8::1", `TXT say "é" \ now`),
		lan.Change("*.apps."+zone, "CNAME "+app),
		lan.Change("_sip._tcp."+zone, "SRV 0 5 5060 "+app),
	)
	r.offer()
	secondary := startSecondary(t, transferKey, r.address, zone)
	bind.AwaitAddress(t, secondary.Address, "x.apps."+zone, "192.0.2.1")
	// The name server has no address here, which BIND minds only in a primary zone.
	wantLines(t, secondary.Dump(zone),
		"*.apps.home.example. 60 IN CNAME app.home.example.",
		"_sip._tcp.home.example. 60 IN SRV 0 5 5060 app.home.example.",
		"app.home.example. 60 IN A 192.0.2.1",
		"app.home.example. 60 IN AAAA 2001:db8::1",
		`app.home.example. 60 IN TXT "say \"\195\169\" \\ now"`,
		"home.example. 300 IN NS ns.home.example.",
		"home.example. 60 IN MX 10 mail.example.",
	)

	r.offer(secondary.Address)
	secondary.AwaitLog("zone is up to date")
	lan.Apply(lan.Change(app, "A 192.0.2.2"), lan.Change("*.apps."+zone))
	bind.AwaitAddress(t, secondary.Address, app, "192.0.2.2")
	lan.Set("last."+zone, "A 192.0.2.3")
	bind.AwaitAddress(t, secondary.Address, "last."+zone, "192.0.2.3")
	dnsdriver.WantServed(t, secondary.Address, "x.apps."+zone, "A")
	ours, err := dnsquery.Values(r.address, zone, "SOA")
	must(t, err)
	dnsdriver.WantServed(t, secondary.Address, zone, "SOA", ours...)

	// BIND also loads its saved copy.
	secondary.AwaitSaved("192.0.2.3")
	r.SetTransfers(nil)
	secondary.Restart()
	bind.AwaitAddress(t, secondary.Address, app, "192.0.2.2")
}

func TestBINDIsRefused(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		key     Key
		offered string
		logged  string
	}{
		"off by default":       {transferKey, "", "tsig indicates error"},
		"off, and with no key": {Key{}, "", "failed while receiving responses: REFUSED"},
		"no key":               {Key{}, zone, "failed while receiving responses: REFUSED"},
		"wrong secret":         {Key{Name: transferKey.Name, Algorithm: dns.HmacSHA256, Secret: "d3Jvbmc="}, zone, "tsig indicates error"},
		"another zone's key":   {transferKey, "lab.example", "failed while receiving responses: REFUSED"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newReplica(t)
			r.target("lan", zone, "lab.example").Set(app, "A 192.0.2.1")
			if test.offered != "" {
				r.SetTransfers([]Transfer{{Key: transferKey, Zones: []string{test.offered}}})
			}
			secondary := startSecondary(t, test.key, r.address, zone)
			secondary.AwaitLog(test.logged)
			(&replica{t: t, address: secondary.Address}).wantRcode(app, dns.RcodeServerFailure)
		})
	}
}

func TestBINDCopiesNestedZonesWithEveryAlgorithm(t *testing.T) {
	t.Parallel()
	const inner, innermost = "lab." + zone, "deep.lab." + zone
	r := newReplica(t)
	lan := r.target("lan", zone)
	lan.Apply(lan.Change(app, "A 192.0.2.1"), lan.Change(inner, "CNAME "+app), lan.Change("x.old."+zone, "A 192.0.2.4"))
	r.target("old", "old."+zone).Apply()
	must(t, r.storage.Forget(t.Context(), "old"))
	lab := r.target("lab", inner, innermost)
	lab.Apply(lab.Change("ns."+inner, "A 192.0.2.53", "TXT private"), lab.Change("pc."+inner, "A 192.0.2.2"), lab.Change("pc."+innermost, "A 192.0.2.3"))

	for _, algorithm := range []string{dns.HmacSHA1, dns.HmacSHA224, dns.HmacSHA256, dns.HmacSHA384, dns.HmacSHA512} {
		key := Key{Name: transferKey.Name, Algorithm: algorithm, Secret: transferKey.Secret}
		r.SetTransfers([]Transfer{{Key: key, Zones: []string{zone}}, {Key: key, Zones: []string{inner}}})
		secondary := startSecondary(t, key, r.address, zone, inner)
		bind.AwaitAddress(t, secondary.Address, app, "192.0.2.1")
		bind.AwaitAddress(t, secondary.Address, "pc."+inner, "192.0.2.2")
		wantLines(t, secondary.Dump(zone),
			"app.home.example. 60 IN A 192.0.2.1",
			"home.example. 300 IN NS ns.home.example.",
			"lab.home.example. 300 IN NS ns.lab.home.example.",
			"ns.lab.home.example. 60 IN A 192.0.2.53",
			"x.old.home.example. 60 IN A 192.0.2.4",
		)
		wantLines(t, secondary.Dump(inner),
			"deep.lab.home.example. 300 IN NS ns.deep.lab.home.example.",
			"lab.home.example. 300 IN NS ns.lab.home.example.",
			"ns.lab.home.example. 60 IN A 192.0.2.53",
			`ns.lab.home.example. 60 IN TXT "private"`,
			"pc.lab.home.example. 60 IN A 192.0.2.2",
		)
		secondary.Stop()
	}
}

func TestBINDCopiesTenThousandNamesFromEitherReplica(t *testing.T) {
	t.Parallel()
	leader := newReplica(t)
	follower := startReplica(t, leader.store.Folder)
	lan := leader.target("lan", zone)
	lan.Apply(append(lan.Many(10000), lan.Change(dnsdriver.LongestName, "TXT "+strings.Repeat("x", 64000)))...)
	for _, doc := range leader.store.puts {
		follower.Update(doc)
	}
	var copies [][]string
	for _, r := range []*replica{leader, follower} {
		r.offer()
		secondary := startSecondary(t, transferKey, r.address, zone)
		bind.AwaitAddress(t, secondary.Address, "host9999."+zone, "192.0.2.1")
		copies = append(copies, secondary.Dump(zone))
		if got, want := secondary.Serial(zone), leader.serial(); got != want {
			t.Errorf("the secondary has the serial %d, and the leader %d", got, want)
		}
	}
	wantLines(t, copies[1], copies[0]...)
	if len(copies[0]) != 10002 {
		t.Errorf("got %d records, want 10,000, the TXT and the NS", len(copies[0]))
	}
}

func TestBINDCatchesUpWhenItsReplicaDoes(t *testing.T) {
	t.Parallel()
	leader := newReplica(t)
	lan := leader.target("lan", zone)
	lan.Set(app, "A 192.0.2.1")
	late := startReplica(t, leader.store.Folder)
	late.offer()
	secondary := startSecondary(t, transferKey, late.address, zone)
	bind.AwaitAddress(t, secondary.Address, app, "192.0.2.1")
	late.offer(secondary.Address)
	secondary.AwaitLog("zone is up to date")

	// The leader's NOTIFY sends BIND to a replica that has not heard of the change.
	lan.Set(app, "A 192.0.2.2")
	leader.offer(secondary.Address)
	secondary.AwaitLog(fmt.Sprintf(": serial %d", leader.serial()))
	dnsdriver.WantServed(t, secondary.Address, app, "A", "192.0.2.1")
	late.relist()
	bind.AwaitAddress(t, secondary.Address, app, "192.0.2.2")
}
