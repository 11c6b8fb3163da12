package opnsense_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	standin "github.com/portico-k8s/portico/test/fixtures/opnsense"
)

func TestLifecycleLeavesForeignRowsAsTheyAre(t *testing.T) {
	on(t, both, func(f *fixture) {
		f.AddAlias(f.AddHost(nas, "192.0.2.9", `by "hand" <&>`), "files.home.example")
		f.byHand("printer.other.example", "2001:db8::9")
		rows, aliases := f.Rows(), f.Aliases()
		f.equal("the alias", f.entries["files.home.example"].Unmarked.String(), "A 192.0.2.9")

		f.apply(f.set(app, "192.0.2.10", "192.0.2.11", "2001:db8::10"), f.set(standin.Domain, "192.0.2.12"))
		f.wantServed(app, "192.0.2.10", "192.0.2.11", "2001:db8::10")
		f.wantServed(standin.Domain, "192.0.2.12")
		f.equal("the description", f.Named(app)[0].Description(), "portico/v1 owner=homelab target=lan for=Ingress/default/app")

		f.apply(f.set(app, "192.0.2.11", "192.0.2.13"))
		f.wantServed(app, "192.0.2.11", "192.0.2.13")
		f.apply(f.set(app), f.set(standin.Domain))
		f.wantServed(app)
		f.wantServed("files.home.example", "192.0.2.9")
		f.equal("the rows", f.Rows(), rows)
		f.equal("the aliases", f.Aliases(), aliases)
	}, standin.Oldest, standin.Old, standin.Current)
}

func TestOneReconfigureForABatchAndNoneWithoutAChange(t *testing.T) {
	on(t, both, func(f *fixture) {
		var changes []record.Write
		for i := range 20 {
			changes = append(changes, f.set(fmt.Sprint("n", i, ".home.example"), "192.0.2.10"))
		}
		f.apply(changes...)
		f.wantServed("n19.home.example", "192.0.2.10")
		want := standin.Counts{Saves: 1 + 2, Reconfigures: 1} // The pending row comes and goes.
		f.equal("the counts", f.Counts(), want)

		f.connect(remote.Endpoint{})
		f.apply()
		f.apply(f.set("n0.home.example", "192.0.2.10"))
		f.equal("the counts", f.Counts(), want)

		moved := f.set("n0.home.example", "192.0.2.10")
		moved.After.Mark.Target = "renamed"
		f.apply(moved)
		want.Saves++
		f.equal("the counts after a new mark", f.Counts(), want)
	})
}

func TestAliasesAddedByHandStay(t *testing.T) {
	on(t, both, func(f *fixture) {
		f.apply(f.set(app, "192.0.2.10", "192.0.2.11"))
		removal := f.set(app)
		// Before 25.7 a search names the alias's row by its name, which two rows have here.
		f.AddAlias(f.Named(app)[1].ID(), web)
		f.Apply()
		f.wantRefused(removal, backend.ErrChanged.Error())
		f.wantRefused(f.set(app), "added aliases")
		f.wantRefused(f.adopt(web, "192.0.2.11"), "cannot be adopted")

		f.apply(f.set(app, "192.0.2.10"))
		f.wantServed(app, "192.0.2.10")
		f.wantServed(web, "192.0.2.10")
		f.equal("the number of rows", len(f.Rows()), 1)
	})
}

func TestEditsByHandDuringABatchStay(t *testing.T) {
	on(t, both, func(f *fixture) {
		f.apply(f.set(app, "192.0.2.10"), f.set(nas, "192.0.2.11"))
		f.Inject("settings/set_", standin.Meanwhile(func() {
			f.AddAlias(f.Named(app)[0].ID(), "alias.home.example")
			f.EditHost(f.Named(nas)[0].ID(), standin.Row{"description": "mine now", "descr": "mine now"})
			f.Apply()
		}))
		refusals := f.try(f.set(app), f.set(nas, "192.0.2.12"), f.set(web, "192.0.2.13"))
		if len(refusals) != 2 || !errors.Is(refusals[app], backend.ErrChanged) || !errors.Is(refusals[nas], backend.ErrChanged) {
			f.t.Errorf("the refusals are %v", refusals)
		}
		f.wantServed("alias.home.example", "192.0.2.10")
		f.wantServed(nas, "192.0.2.11")
		f.wantServed(web, "192.0.2.13")
	})
}

func TestReservedNames(t *testing.T) {
	on(t, both, func(f *fixture) {
		f.apply(f.set(app, "192.0.2.10"))
		f.AddHost(nas, "192.0.2.9", "portico/v9 from a later release")
		f.configure(standin.Settings{Leases: map[string]string{"laptop": "192.0.2.100", "app": "192.0.2.101"}})
		f.wantRefused(f.set("fw.home.example", "192.0.2.11"), "firewall's own name")
		f.wantRefused(f.set("laptop.home.example", "192.0.2.11"), "DHCP")
		f.wantRefused(f.set(nas, "192.0.2.11"), "later Portico")
		f.apply(f.set(app, "192.0.2.12")) // A client's choice of name does not freeze it.
	})
}

func TestDisabledRowIsLeftAlone(t *testing.T) {
	on(t, unbound, func(f *fixture) {
		f.apply(f.set(app, "192.0.2.10"))
		f.EditHost(f.Named(app)[0].ID(), standin.Row{"enabled": "0"})
		f.Apply()
		f.read()
		f.wantRefused(f.set(app, "192.0.2.10"), "disabled row")
	})
}

func TestDHCPReservationsStay(t *testing.T) {
	on(t, dnsmasq, func(f *fixture) {
		f.apply(f.set(app, "192.0.2.10"))
		f.EditHost(f.Named(app)[0].ID(), standin.Row{"hwaddr": "02:00:00:00:00:01", "comments": "a note"})
		f.EditHost(f.AddHost(nas, "192.0.2.9", ""), standin.Row{"hwaddr": "02:00:00:00:00:02"})
		f.read()
		f.wantRefused(f.adopt(nas, "192.0.2.9"), "DHCP reservation")
		f.wantRefused(f.set(app), "DHCP reservation")
		f.wantRefused(f.set(app, "192.0.2.11"), "DHCP reservation") // It would move the client.
		f.wantServed(app, "192.0.2.10")
	})
}

func TestAdoptionMarksRowsInPlace(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		ids := []string{f.byHand(app, "192.0.2.10"), f.byHand(app, "192.0.2.11")}
		// It is cut short after one row, and the name must then not be half ours.
		f.Inject("settings/set_", standin.Pass, standin.Drop)
		f.wantApplyFault(fault.Unreachable, "", f.adopt(app, "192.0.2.10", "192.0.2.11"))
		f.connect(remote.Endpoint{})
		f.read()
		f.equal("the records", f.entries[app].Records.String(), "A 192.0.2.10,192.0.2.11")
		f.equal("the unmarked records", f.entries[app].Unmarked, record.Sets{})

		f.apply(f.set(app, "192.0.2.10", "192.0.2.11"))
		for i, row := range f.Rows() {
			f.equal("the row", []string{row.ID(), row.Description()}, []string{ids[i], mark.String() + " by hand"})
		}
		f.equal("the reconfigures", f.Counts().Reconfigures, 0)
	})
}

func TestOddNames(t *testing.T) {
	on(t, both, func(f *fixture) {
		longest := strings.Repeat(strings.Repeat("x", 63)+".", 3) + strings.Repeat("y", 48) + ".home.example"
		for _, addresses := range [][]string{{"192.0.2.10"}, {"192.0.2.11", "2001:db8::11"}, nil} {
			names, changes := []string{"0.home.example", "a_b.home.example", longest}, []record.Write{}
			for _, name := range names {
				changes = append(changes, f.set(name, addresses...))
			}
			f.apply(changes...)
			for _, name := range names {
				f.wantServed(name, addresses...)
			}
		}
		f.equal("the rows", f.Rows(), []standin.Row{})
		f.wantRefused(f.set(`a"; b.home.example`, "192.0.2.10"), "not a host name")
		f.wantRefused(f.set(app, "192.0.2.0/24"), "not an address")
	})
}

func TestCapabilitiesFollowTheRelease(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		can, isUnbound := f.backend.Traits(), f.Service == standin.Unbound
		f.equal("TTL", can.TTL, isUnbound && f.Release != standin.Oldest)
		f.equal("TXT", slices.Contains(can.Types, record.TXT), isUnbound && f.Release == standin.Current)
		f.equal("wildcards", can.Wildcards, isUnbound || f.Release != standin.Oldest)
	}, standin.Oldest, standin.Old, standin.Current)
}

func TestTextMailAndTTL(t *testing.T) {
	on(t, unbound, func(f *fixture) {
		const text = `v=spf1 "quoted" it's a \ ; # -all`
		f.apply(f.change(app,
			record.Set{Type: record.A, Values: []string{"192.0.2.10"}, TTL: 90},
			record.Set{Type: record.MX, Values: []string{"10 mail.home.example"}},
			record.Set{Type: record.TXT, Values: []string{text}},
		), f.change("_acme-challenge.a._b.home.example", record.Set{Type: record.TXT, Values: []string{"token"}}))
		f.equal("MX", f.lookup(app, "MX"), []string{"10 mail.home.example"})
		f.equal("TXT", f.lookup(app, "TXT"), []string{text})
		f.equal("TXT", f.lookup("_acme-challenge.a._b.home.example", "TXT"), []string{"token"})
		f.equal("PTR", f.lookup("10.2.0.192.in-addr.arpa", "PTR"), []string{})
		answer, err := f.Query(app, dns.TypeA)
		f.check(err)
		f.equal("the TTL", answer[0].Header().Ttl, uint32(90))
		f.wantRefused(f.change(web, record.Set{Type: record.TXT, Values: []string{"two\nlines"}}), "printable")
	}, standin.Current)
}

func TestPublishedDescriptionsAreNotForeignRecords(t *testing.T) {
	on(t, unbound, func(f *fixture) {
		f.configure(standin.Settings{PublishDescriptions: true})
		f.apply(f.set(app, "192.0.2.10"))
		f.equal("TXT", f.lookup(app, "TXT"), []string{mark.String()})
		f.equal("reserved", f.entries[app].Reserved, "")
		f.apply(f.set(app))
	})
}

func TestARemarkStaysAsFarAsItFitsBesideALongerMark(t *testing.T) {
	onModel(t, both, func(f *fixture) {
		remark := " " + strings.Repeat("x", 254-len(mark.String()))
		f.AddHost(app, "192.0.2.10", mark.String()+remark)
		f.read()
		change := f.set(app, "192.0.2.11")
		change.After.Mark.By = "0000000a"
		f.apply(change)
		f.equal("the description", f.Named(app)[0].Description(), (change.After.Mark.String() + remark)[:255])
	})
}
