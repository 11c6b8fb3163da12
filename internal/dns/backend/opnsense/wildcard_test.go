package opnsense_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	standin "github.com/portico-k8s/portico/test/fixtures/opnsense"
)

const (
	apps    = "apps.home.example"
	wild    = "*." + apps
	beneath = "one." + apps
)

func TestWildcards(t *testing.T) {
	on(t, both, func(f *fixture) {
		f.apply(f.set(wild, "192.0.2.10", "2001:db8::10"))
		f.wantServed("any.deep."+apps, "192.0.2.10", "2001:db8::10")
		f.apply(f.set(wild, "192.0.2.11"))
		f.wantServed(beneath, "192.0.2.11")
		f.apply(f.set(wild))
		f.wantServed(beneath)

		f.configure(standin.Settings{Forwarded: []string{apps}})
		f.wantRefused(f.set(wild, "192.0.2.10"), "forwards")
	})
}

func TestNoWildcardThatWouldStopUnbound(t *testing.T) {
	on(t, unbound, func(f *fixture) {
		f.wantRefused(f.set("*.home.example", "192.0.2.10"), "system domain")
		snapshot, err := f.backend.Read(f.t.Context())
		f.check(err)
		f.contains("the cut", snapshot.Cuts.Cause("*.home.example"), "system domain")
		f.wantRefused(f.change(wild, record.Set{Type: record.MX, Values: []string{"10 mail.example"}}), "only addresses")

		f.AddAlias(f.AddHost(nas, "192.0.2.9", ""), "files.aliased.example")
		f.AddHost("*.theirs.example", "192.0.2.9", "")
		f.AddHost("shared.example", "192.0.2.9", "")
		f.AddHost(beneath, "192.0.2.9", "")
		f.configure(standin.Settings{
			Leases: map[string]string{}, LeaseDomain: "dhcp.lan.example",
			Custom: []string{`local-data: "x.custom.example A 192.0.2.8"`, `local-zone: "ads.example" redirect`},
		})
		f.wantRefused(f.set(wild, "192.0.2.10"), beneath+" lies beneath it")
		f.wantRefused(f.set("*.aliased.example", "192.0.2.10"), "files.aliased.example lies beneath it")
		f.wantRefused(f.set("*.custom.example", "192.0.2.10"), "x.custom.example lies beneath it")
		f.wantRefused(f.set("*.lan.example", "192.0.2.10"), "DHCP leases")
		f.wantRefused(f.set("*.shared.example", "192.0.2.10"), "shares its records")
		f.wantRefused(f.set("theirs.example", "192.0.2.10"), "shares its records")
		f.wantRefused(f.set("app.theirs.example", "192.0.2.10"), "beneath the wildcard")
		f.wantRefused(f.set("app.ads.example", "192.0.2.10"), "beneath the wildcard")
	})
}

func TestWildcardAndNamesInOneBatch(t *testing.T) {
	on(t, unbound, func(f *fixture) {
		refusals := f.try(f.set(wild, "192.0.2.10"), f.set(beneath, "192.0.2.11"))
		f.contains("the refusal", refusals[wild], "lies beneath it")
		f.wantServed(beneath, "192.0.2.11")

		f.apply(f.set(wild, "192.0.2.10"), f.set(beneath), f.set(apps, "192.0.2.10"))
		f.wantServed(beneath, "192.0.2.10")
		f.apply(f.set(wild, "192.0.2.12"), f.set(apps, "192.0.2.12"))
		f.wantServed(apps, "192.0.2.12")

		f.apply(f.set(beneath, "192.0.2.11"), f.set(wild))
		f.wantServed(beneath, "192.0.2.11")
		f.wantServed("two." + apps)
	})
}

func TestDescriptionBeneathAWildcard(t *testing.T) {
	on(t, unbound, func(f *fixture) {
		f.configure(standin.Settings{PublishDescriptions: true})
		if f.Release == standin.Oldest {
			f.wantRefused(f.set(wild, "192.0.2.10"), "TXT Comment Support")
			return
		}
		f.apply(f.set(wild, "192.0.2.10"))
		f.wantServed(beneath, "192.0.2.10")
	}, standin.Oldest, standin.Current)
}

func TestFatalRowsOfOthersAreNotApplied(t *testing.T) {
	on(t, unbound, func(f *fixture) {
		f.byHand(beneath, "192.0.2.9")
		id := f.AddHost(wild, "192.0.2.9", "saved and not applied")
		f.wantApplyFault(fault.WriteFailed, "would not survive a restart", f.set(app, "192.0.2.10"))
		f.equal("the counts", f.Counts(), standin.Counts{})

		f.RemoveHost(id)
		f.Inject("settings/set_", standin.Meanwhile(func() { f.AddHost(wild, "192.0.2.9", "saved during the batch") }))
		f.wantApplyFault(fault.WriteFailed, "would not survive a restart", f.set(app, "192.0.2.10"))
		f.equal("the reconfigures", f.Counts().Reconfigures, 0)
		f.equal("the rows", f.Named(app), []standin.Row{})
		f.wantServed(beneath, "192.0.2.9")
	})
}

func TestDnsmasqWildcardChangesNoForeignAnswer(t *testing.T) {
	on(t, dnsmasq, func(f *fixture) {
		f.byHand(beneath, "192.0.2.9")
		f.wantRefused(f.set(wild, "2001:db8::10"), "someone else's")
		f.wantRefused(f.set("*.home.example", "2001:db8::10"), "firewall's own name")
		f.apply(f.set(wild, "192.0.2.10"), f.set("two."+apps, "192.0.2.11"))
		f.wantServed(beneath, "192.0.2.9")
		f.wantServed("two."+apps, "192.0.2.11")
		f.wantServed("three."+apps, "192.0.2.10")
	})
}
