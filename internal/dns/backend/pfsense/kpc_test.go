//go:build integration

package pfsense_test

import (
	"errors"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	standin "github.com/portico-k8s/portico/test/fixtures/pfsense"
)

const byKPC = "created by kpc - do not edit"

func (f *fixture) adoptFromKPC(name string, addresses ...string) record.Write {
	change := f.adopt(name, addresses...)
	change.After.KPC = nil
	return change
}

func TestKPCsAliasesBecomeRowsInOneSave(t *testing.T) {
	eachService(t, func(t *testing.T, f *fixture) {
		alias := func(host, description string) standin.Alias {
			return standin.Alias{Host: host, Domain: home, Description: description}
		}
		parent := standin.Row{Host: "http", Domain: "k8s", IP: "192.0.2.1", Descr: "HAProxy", Aliases: []standin.Alias{
			alias("shop", byKPC), alias("nas", "mine"), alias("both", byKPC), alias("shop", byKPC), alias("theirs", byKPC),
		}}
		f.AddHost(f.service, parent)
		f.AddHost(f.service, standin.Row{Host: "both", Domain: home, IP: "192.0.2.2", Descr: byKPC})
		f.read()
		wantEqual(t, "kpc's part of both", f.entries["both."+home].KPC,
			&record.KPCRows{Types: []record.Type{record.A}, Names: []string{"http.k8s", "both." + home}})
		wantEqual(t, "kpc's part of nas", f.entries["nas."+home].KPC, nil)

		saves := f.Saves()
		refusals := f.try(f.adoptFromKPC("shop."+home, "192.0.2.1"), f.adoptFromKPC("both."+home, "192.0.2.1"),
			f.adoptFromKPC("nas."+home, "192.0.2.1"), f.adopt("theirs."+home, "192.0.2.1"))
		wantEqual(t, "the number of refusals", len(refusals), 2)
		wantEqual(t, "the saves", f.Saves()-saves, 1)
		parent.Aliases = []standin.Alias{alias("nas", "mine"), alias("theirs", byKPC)}
		wantEqual(t, "the rows", f.Rows(f.service), []standin.Row{
			parent,
			{Host: "both", Domain: home, IP: "192.0.2.1", Descr: mark.String()},
			{Host: "shop", Domain: home, IP: "192.0.2.1", Descr: mark.String()},
		})
		for _, host := range []string{"shop", "both", "nas", "theirs"} {
			f.wantServed(host+"."+home, "192.0.2.1")
		}
		f.wantSettled()

		change := f.adoptFromKPC("theirs."+home, "192.0.2.1")
		f.AddAlias(f.service, "http", "k8s", alias("theirs", "mine now"))
		if refusal := f.try(change)["theirs."+home]; !errors.Is(refusal, backend.ErrChanged) {
			t.Errorf("an alias that was added by hand since the read: got %v", refusal)
		}
	})
}

func TestKPCsRowAndItsAliasAreAdoptedTogether(t *testing.T) {
	eachService(t, func(t *testing.T, f *fixture) {
		f.AddHost(f.service, standin.Row{Host: "lb", Domain: home, IP: "192.0.2.1", Descr: byKPC, Aliases: []standin.Alias{
			{Host: "shop", Domain: home, Description: byKPC},
		}})
		f.read()
		wantEqual(t, "the number of refusals", len(f.try(f.adoptFromKPC("lb."+home, "192.0.2.1"), f.adoptFromKPC("shop."+home, "192.0.2.1"))), 0)
		wantEqual(t, "the rows", f.Rows(f.service), []standin.Row{
			{Host: "lb", Domain: home, IP: "192.0.2.1", Descr: mark.String()},
			{Host: "shop", Domain: home, IP: "192.0.2.1", Descr: mark.String()},
		})
		f.wantSettled()
	})
}
