//go:build integration

package pfsense_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	standin "github.com/portico-k8s/portico/test/fixtures/pfsense"
)

// Changes to the Forwarder must spare it too, though pfSense's own routine reloads unbound for them.
func TestTheResolverKeepsItsProcessAndItsCache(t *testing.T) {
	eachService(t, func(t *testing.T, f *fixture) {
		queriesAfterLookup := func() int {
			wantEqual(t, "upstream's answer", f.Lookup(standin.Resolver, standin.UpstreamName, dns.TypeA), []string{standin.UpstreamAddress})
			return f.UpstreamQueries()
		}
		pid, queries := f.PID(standin.Resolver), queriesAfterLookup()
		f.read()
		for _, addresses := range [][]string{{"192.0.2.10"}, {"192.0.2.11"}, nil} {
			f.apply(f.set(app, addresses...))
			f.wantServed(app, addresses...)
		}
		wantEqual(t, "queries to upstream", queriesAfterLookup(), queries)
		wantEqual(t, "process id", f.PID(standin.Resolver), pid)
		wantEqual(t, "reloads", f.Reloads(), map[standin.Service]int{standin.Resolver: 0, standin.Forwarder: 3}[f.service])

		f.Control("reload")
		f.Control("status")
		if queriesAfterLookup() == queries {
			t.Error("a reload caused no query, so this test cannot see a lost cache")
		}
	})
}

func TestALiveUpdateKeepsRecordsFromElsewhere(t *testing.T) {
	f := start(t, standin.Resolver, standin.Options{})
	f.SetOption(f.service, "custom_options", "server:\nlocal-data: 'www.home.example TXT \"a  b # c\"'\nlocal-data: \"www.home.example A 192.0.2.8\"")
	f.AddLease("laptop", "192.0.2.100")
	f.AddHost(f.service, standin.Row{Host: "old", Domain: "other.example", IP: "192.0.2.10"})
	f.read()
	pointers := func(last string) []string { return f.Lookup(f.service, last+".2.0.192.in-addr.arpa", dns.TypePTR) }

	f.apply(f.set(app, "192.0.2.10", "192.0.2.100"))
	wantEqual(t, "the PTR of a shared address", pointers("10"), []string{app + "."})
	f.AddAlias(f.service, "app", home, standin.Alias{Host: "www", Domain: home})
	f.read()
	f.apply(f.set(app, "192.0.2.11"))
	wantEqual(t, "the PTR that was handed back", pointers("10"), []string{"old.other.example."})
	wantEqual(t, "the lease's PTR", pointers("100"), []string{"laptop.home.example."})
	wantEqual(t, "the custom TXT", f.Lookup(f.service, "www."+home, dns.TypeTXT), []string{`"a  b # c"`})
	f.wantServed("www."+home, "192.0.2.11", "192.0.2.8")
	f.wantAsAfterRestart()
}

func TestABlockListIsHeededButNotReported(t *testing.T) {
	f := start(t, standin.Resolver, standin.Options{})
	list := filepath.Join(t.TempDir(), "blocked.conf")
	text := strings.Repeat("# padding\n", 120_000) + "local-data: \"ads.home.example 60 IN A 192.0.2.254\"\n"
	if err := os.WriteFile(list, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	f.SetOption(f.service, "custom_options", "server:include: "+list)
	f.Restart(f.service)
	f.read()
	wantEqual(t, "names", len(f.entries), 3)
	wantText(t, "the refusal", f.try(f.set("ads."+home, "192.0.2.10"))["ads."+home], "blocked.conf")
}

func TestSystemDomainZoneTypes(t *testing.T) {
	t.Parallel()
	for _, zoneType := range []string{"static", "redirect"} {
		t.Run(zoneType, func(t *testing.T) {
			f := start(t, standin.Resolver, standin.Options{})
			f.SetOption(f.service, "system_domain_local_zone_type", zoneType)
			f.Restart(f.service)
			f.read()
			f.apply(f.set(app, "192.0.2.10", "2001:db8::10"), f.set("gone."+home, "192.0.2.12"), f.set(home, "192.0.2.13"))
			f.wantServed(app, "192.0.2.10", "2001:db8::10")
			f.apply(f.set(app, "192.0.2.11"), f.set("gone."+home))
			f.wantServed(app, "192.0.2.11")
			wantEqual(t, "reloads", f.Reloads(), 0)
			zones := f.Control("list_local_zones")
			f.wantAsAfterRestart()
			wantEqual(t, "the zone of a removed host", strings.Contains(zones, "gone."), false)
		})
	}
}

func TestStrictOutgoingStaysInForce(t *testing.T) {
	f := start(t, standin.Resolver, standin.Options{})
	f.SetOption(f.service, "strictout", "")
	f.Restart(f.service)
	f.read()
	f.apply(f.set(app, "192.0.2.10"))
	f.Control("reload")
	f.wantServed(app, "192.0.2.10")
	f.wantServed(standin.UpstreamName)
}

func TestTheFirewallsOwnHostsFileFollowsTheResolver(t *testing.T) {
	f := start(t, standin.Resolver, standin.Options{})
	f.SetEnabled(standin.Forwarder, false)
	f.read()
	f.apply(f.set(app, "192.0.2.10"))
	wantText(t, "/etc/hosts", f.File("etc/hosts"), "192.0.2.10\tapp.home.example app\n")
}

func TestAServiceThatIsOffIsLeftAlone(t *testing.T) {
	eachService(t, func(t *testing.T, f *fixture) {
		f.read()
		wantRefused := func(reason fault.Reason) {
			config := f.ConfigXML()
			_, err := f.backend.Read(t.Context())
			wantEqual(t, "the reason of Read", fault.ReasonOf(err), reason)
			f.wantFault(reason, f.set(app, "192.0.2.10"))
			wantEqual(t, "config.xml", f.ConfigXML(), config)
			wantEqual(t, "process id", f.PID(f.service), 0)
		}
		f.Stop(f.service)
		wantRefused(fault.NotServed)
		f.SetEnabled(f.service, false)
		wantRefused(fault.ServiceDisabled)
		whole := f.ConfigXML()
		head, _, _ := strings.Cut(whole, "<unbound>")
		for _, sections := range []string{"", "<unbound></unbound><dnsmasq/>"} {
			f.EditConfigXML(func(string) string { return head + sections + "</pfsense>" })
			wantRefused(fault.ServiceDisabled)
		}
		f.EditConfigXML(func(string) string { return whole })
		f.SetEnabled(f.service, true)
		f.apply(f.set(app, "192.0.2.10"))
		f.wantServed(app, "192.0.2.10")
	})
}

func TestAFailedApplyStepIsMendedWithoutASave(t *testing.T) {
	eachService(t, func(t *testing.T, f *fixture) {
		f.read()
		var served []string
		for i, addresses := range [][]string{{"192.0.2.10"}, {"192.0.2.11"}, nil} {
			f.InjectFault(standin.FailApply)
			f.wantFault(fault.NotServed, f.set(app, addresses...))
			f.connect(0)
			if f.read() == "" {
				t.Fatalf("no repair is asked for after saving %v", addresses)
			}
			f.wantServed(app, served...)
			f.apply()
			f.wantServed(app, addresses...)
			f.wantSettled()
			wantEqual(t, "saves", f.Saves(), i+1)
			served = addresses
		}
		f.wantAsAfterRestart()
	})
}

func TestOnlyDriftOfMarkedNamesIsRepaired(t *testing.T) {
	f := start(t, standin.Resolver, standin.Options{})
	f.AddHost(f.service, standin.Row{Host: "nas", Domain: home, IP: "192.0.2.5"})
	f.read()
	f.apply(f.set(app, "192.0.2.10"))
	f.Control("local_data_remove", "nas."+home)
	f.Control("local_data", app+" TXT hello")
	f.wantSettled()

	for _, drift := range [][]string{{"local_data", app + " A 192.0.2.66"}, {"local_data_remove", app}} {
		f.Control(drift...)
		wantText(t, "the repair", f.read(), app)
		f.apply()
		f.wantServed(app, "192.0.2.10")
		f.wantSettled()
	}
	wantEqual(t, "saves and reloads", []int{f.Saves(), f.Reloads()}, []int{1, 0})
}

func TestARepairThatCannotWorkIsNotRepeated(t *testing.T) {
	f := start(t, standin.Forwarder, standin.Options{})
	extra := filepath.Join(t.TempDir(), "hosts")
	if err := os.WriteFile(extra, []byte("192.0.2.66 "+app+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	f.SetOption(f.service, "custom_options", "addn-hosts="+extra)
	f.Restart(f.service)
	f.read()
	f.wantFault(fault.NotServed, f.set(app, "192.0.2.10"))
	f.wantSettled()
	f.apply(f.set("other."+home, "192.0.2.11"))
	f.wantSettled()
}

func TestFailedSaves(t *testing.T) {
	t.Parallel()
	for _, flavour := range standin.Flavours {
		t.Run(string(flavour), func(t *testing.T) {
			f := start(t, standin.Resolver, standin.Options{Flavour: flavour})
			f.read()
			for injected, reason := range map[standin.Fault]fault.Reason{
				standin.FailSave: fault.WriteFailed, standin.LoseSave: fault.WriteFailed, standin.Garbage: fault.BadReply,
			} {
				f.InjectFault(injected)
				f.wantFault(reason, f.set(app, "192.0.2.10"))
				f.wantSettled()
				f.wantServed(app)
			}
		})
	}
}

func TestALateReplyIsFoundByTheNextRead(t *testing.T) {
	f := start(t, standin.Resolver, standin.Options{})
	f.read()
	change := f.set(app, "192.0.2.10")
	f.connect(3 * time.Second)
	f.InjectFault(standin.LateReply)
	f.wantFault(fault.Unreachable, change)
	f.connect(0)
	f.wantSettled()
	wantEqual(t, "entry", f.entries[app], change.After)
	wantEqual(t, "saves", f.Saves(), 1)
}
