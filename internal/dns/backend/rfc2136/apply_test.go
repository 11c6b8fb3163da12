//go:build integration

package rfc2136

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestLifecycleLeavesTheZoneAsItWas(t *testing.T) {
	t.Parallel()
	server := bind.Start(t, home)
	server.Add("nas.home.example. A 192.0.2.9", `home.example. CAA 0 issue "ca.example"`)
	before := server.Dump(home)
	drive(t, server, home).Lifecycle(server.Address)
	if after := server.Dump(home); !slices.Equal(before, after) {
		t.Errorf("the zone was %q and is %q", before, after)
	}
}

func TestOneChangeIsOneUpdateOnTheOpenConnection(t *testing.T) {
	t.Parallel()
	server := bind.Start(t, home)
	relay := startRelay(t, server, nil)
	lan := dnsdriver.Drive(t, open(t, relay.config, home))
	read := relay.requests.Load()
	lan.Apply(lan.Many(1000)...)
	if sent := relay.requests.Load() - read; sent > 12 {
		t.Errorf("1000 names took %d messages", sent)
	}
	lan.WantSettled()

	requests, serial := relay.requests.Load(), server.Serial(home)
	lan.Apply()
	lan.Apply(lan.Many(10)...)
	steps := [][]string{{"A 192.0.2.1"}, {"CNAME lb.example"}, {"A 192.0.2.2"}, {}}
	for _, records := range steps {
		lan.Set(app, records...)
	}
	const zoneQueries = 1 // For the name, when it is new.
	if sent, saved := int(relay.requests.Load()-requests), int(server.Serial(home)-serial); sent != len(steps)+zoneQueries || saved != len(steps) {
		t.Errorf("%d changes took %d messages and %d versions of the zone", len(steps), sent, saved)
	}
	if count := relay.connections.Load(); count != 1 {
		t.Errorf("got %d connections", count)
	}
}

func TestWhatChangedSinceTheReadIsLeftAlone(t *testing.T) {
	t.Parallel()
	server := bind.Start(t, home)
	const address, alias = "A 192.0.2.1", "CNAME lb.example"
	for i, test := range []struct {
		name          string
		before, after []string
		// meanwhile is added by hand. HOST and MARK stand for the names.
		meanwhile string
	}{
		{"address at a new name", nil, []string{address}, "HOST A 192.0.2.9"},
		{"other family at a new name", nil, []string{address}, "HOST AAAA 2001:db8::9"},
		{"alias at a new name", nil, []string{address}, "HOST CNAME nas.example."},
		{"alias at a new text", nil, []string{"TXT ours"}, "HOST CNAME nas.example."},
		{"text at a new text", nil, []string{"TXT ours"}, "HOST TXT theirs"},
		{"delegation at a new name", nil, []string{address}, "HOST NS ns.invalid."},
		{"anything at a new alias", nil, []string{alias}, `HOST TYPE65280 \# 1 00`},
		{"rare type at a future alias", []string{address}, []string{alias}, "HOST HINFO a b"},
		{"value added to an update", []string{address}, []string{"A 192.0.2.2"}, "HOST A 192.0.2.9"},
		{"value added to a removal", []string{address}, nil, "HOST A 192.0.2.9"},
		{"alias repointed", []string{alias}, []string{address}, "HOST CNAME nas.example."},
		{"mark at a new name", nil, []string{address}, "MARK TXT theirs"},
		{"alias at a new mark", nil, []string{address}, "MARK CNAME nas.example."},
		{"mark changed", []string{address}, nil, "MARK TXT theirs"},
	} {
		t.Run(test.name, func(t *testing.T) {
			host := fmt.Sprintf("h%d.%s", i, home)
			lan := drive(t, server, home)
			lan.Set(host, test.before...)
			server.Add(strings.NewReplacer("HOST", host+".", "MARK", markName(t, host, home)).Replace(test.meanwhile))
			before := server.Dump(home)

			lan.WantStale(lan.Change(host, test.after...), lan.Change(app, address))
			dnsdriver.WantServed(t, server.Address, app, "A", "192.0.2.1")
			lan.Set(app)
			if after := server.Dump(home); !slices.Equal(before, after) {
				t.Errorf("the zone was %q and is %q", before, after)
			}
		})
	}
}

func markName(t *testing.T, host, domain string) string {
	t.Helper()
	name, err := txtmark.Name(host, domain, home)
	must(t, err)
	return name + "."
}

func TestAdoption(t *testing.T) {
	t.Parallel()
	server := bind.Start(t, home)
	server.Add(
		"App.home.example. A 192.0.2.9", `app.home.example. TXT "v=spf1" " -all"`, `app.home.example. TXT "plain"`,
		"app.home.example. MX 10 Mail.Example.", "www.home.example. CNAME NAS.Example.",
	)
	lan := drive(t, server, home)
	lan.WantRefused(lan.Change(app, "A 192.0.2.1"), "not Portico's")
	lan.WantRefused(lan.Adopt(app, record.A, "CNAME lb.example"), "CNAME cannot")
	lan.WantRefused(lan.Change("www."+home, "A 192.0.2.1"), "CNAME cannot")

	lan.Apply(lan.Adopt(app, record.A, "A 192.0.2.9"), lan.Adopt("www."+home, record.CNAME, "A 192.0.2.1"))
	lan.WantSettled()
	lan.Apply(lan.Adopt(app, record.TXT, "A 192.0.2.9", "TXT plain", "TXT v=spf1 -all"))
	lan.Set(app, "TXT v=spf1 -all")
	lan.Set(app)
	lan.WantSettled()
	dnsdriver.WantServed(t, server.Address, app, "TXT")
	dnsdriver.WantServed(t, server.Address, app, "MX", "10 mail.example")
}

func TestMarksStayWhereTheyAreFound(t *testing.T) {
	t.Parallel()
	server := bind.Start(t, home)
	const domain, host = "apps." + home, "a.apps." + home
	drive(t, server, home).Set(host, "A 192.0.2.1")
	server.Add(`copy._portico.home.example. TXT "` + dnsdriver.Mark.String() + `" " later=word types=A name=` + host + `"`)

	lan := drive(t, server, domain)
	lan.Set(host, "AAAA 2001:db8::1")
	lan.Set(host, "A 192.0.2.2")
	lan.WantSettled()
	lan.Set(host)
	if left := server.Dump(home); len(left) != 1 {
		t.Errorf("left behind: %q", left)
	}
	lan.WantRefused(lan.Change("x._portico."+domain, "TXT text"), "kept for ownership marks")
}

func TestMarkWhoseRecordsWereRemovedByHand(t *testing.T) {
	t.Parallel()
	server := bind.Start(t, home)
	lan := drive(t, server, home)
	lan.Set(app, "A 192.0.2.1")
	server.Remove("app.home.example. A 192.0.2.1")
	lan.Read()
	lan.Set(app, "A 192.0.2.1")
	lan.WantSettled()
	dnsdriver.WantServed(t, server.Address, app, "A", "192.0.2.1")
}

func TestRefusedNamesDoNotHoldUpTheirBatch(t *testing.T) {
	t.Parallel()
	server := startZone(t, bind.Zone{Update: "update-policy { deny portico name host7.home.example ANY; grant * zonesub ANY; };"})
	lan := drive(t, server, home)
	var crowd []string
	for i := range 150 {
		crowd = append(crowd, fmt.Sprint("A 192.0.2.", i))
	}
	refusals := lan.Try(append(lan.Many(300),
		lan.Change("mx."+home, "MX 10 mail."+home), lan.Change("mail."+home, "A 192.0.2.1"),
		lan.Change("under_score."+home, "A 192.0.2.1"), lan.Change("huge."+home, "TXT "+strings.Repeat("x", 65000)),
		lan.Change("crowd."+home, crowd...), lan.Change("lost."+home, "MX 10 absent."+home),
	)...)
	// Only BIND from 9.18.28 on limits the size of a set.
	delete(refusals, "crowd."+home)
	for name, words := range map[string]string{"host7.": "REFUSED", "under_score.": "REFUSED", "lost.": "REFUSED", "huge.": "do not fit"} {
		if err := refusals[name+home]; err == nil || !strings.Contains(err.Error(), words) || len(refusals) != 4 {
			t.Errorf("want %s for %s among 4 refusals, got %v", words, name, refusals)
		}
	}
	lan.WantSettled()
}

func TestZoneThatTakesNoUpdateIsOneError(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		statement, words string
		messages         int32
	}{
		"no right":           {"allow-update { none; };", "grant the key portico", 2},
		"no right for marks": {"update-policy { grant portico zonesub A; };", "TXT records below _portico.home.example", 2},
		"no journal":         {`allow-update { key portico; }; journal "absent/journal";`, "journal", 60},
	} {
		t.Run(name, func(t *testing.T) {
			relay := startRelay(t, startZone(t, bind.Zone{Update: test.statement}), nil)
			lan := dnsdriver.Drive(t, open(t, relay.config, home))
			read := relay.requests.Load()
			_, err := lan.Backend.Apply(t.Context(), lan.Many(2000))
			program.WantFault(t, err, fault.WriteFailed, test.words)
			if sent := relay.requests.Load() - read; sent > test.messages {
				t.Errorf("it took %d messages", sent)
			}
		})
	}
}

func TestDomainWithoutTheRightDoesNotHoldUpAnother(t *testing.T) {
	t.Parallel()
	server := startZone(t, bind.Zone{Update: "update-policy { grant portico subdomain apps.home.example ANY; };"})
	lan := drive(t, server, "apps."+home, "closed."+home)
	closed := lan.Change("a.closed."+home, "A 192.0.2.1")
	lan.WantRefused(closed, "refuses updates to closed.home.example")
	if refusals := lan.Try(closed, lan.Change("a.apps."+home, "A 192.0.2.1")); len(refusals) != 1 {
		t.Errorf("got %v", refusals)
	}
	dnsdriver.WantServed(t, server.Address, "a.apps."+home, "A", "192.0.2.1")
}
