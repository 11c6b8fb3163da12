package cloudflare

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	standin "github.com/portico-k8s/portico/test/fixtures/cloudflare"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

func withLongMark(change record.Write) record.Write {
	change.After.Mark.Holders = []object.Ref{{Kind: object.Ingress, Namespace: "default", Name: strings.Repeat("n", 60)}}
	return change
}

func proxied(change record.Write) record.Write {
	change.After.Records[0].Proxied, change.After.Records[0].TTL = true, automaticTTL
	return change
}

func TestEveryTypeAndName(t *testing.T) {
	server, d := start(t)
	for _, name := range []string{app, "*.apps." + home, dnsdriver.LongestName, home} {
		for _, records := range [][]string{
			{"A 192.0.2.1"},
			{"A 192.0.2.1", "A 192.0.2.2", "AAAA 2001:db8::1"},
			{"CNAME lb.elsewhere.example"},
			{"A 192.0.2.3", `TXT say "hi"; \065 <b> é` + "\n", "TXT " + strings.Repeat(`0123\"é`, 100)},
			{"MX 10 mail.elsewhere.example", "MX 0 .", "SRV 0 5 443 host.elsewhere.example", "SRV 1 0 0 ."},
			{"MX 20 mail.elsewhere.example", "SRV 0 5 8443 host.elsewhere.example"},
			{},
		} {
			d.Set(name, records...)
			for _, set := range dnsdriver.Sets(records...) {
				dnsdriver.WantServed(t, server.Address, strings.Replace(name, "*", "any", 1), string(set.Type), set.Values...)
			}
			d.WantSettled()
		}
	}
	d.WantRefused(d.Change("app.not"+home, "A 192.0.2.1"), "outside")
	if left := server.Records(); len(left) > 0 {
		t.Errorf("left behind: %+v", left)
	}
}

func TestUpdatesKeepTheRecord(t *testing.T) {
	server, d := start(t)
	d.Set(app, "A 192.0.2.1", "A 192.0.2.2")
	want := server.At(app)
	want[0].Tags = []string{"team:web"}
	server.Update(want[0])

	d.Set(app, "A 192.0.2.2", "A 192.0.2.3")
	want[0].Content = "192.0.2.3"
	if diff := cmp.Diff(want, server.Records()); diff != "" {
		t.Error(diff)
	}
	writes := server.Writes()
	d.Set(app, "A 192.0.2.2", "A 192.0.2.3")
	if server.Writes() != writes {
		t.Error("a change that changes nothing was written")
	}
}

func TestLongMarkMovesToTXTAndBack(t *testing.T) {
	server, d := start(t)
	d.Set(app, "A 192.0.2.1")
	short := server.Records()
	if len(short) != 1 || short[0].Comment != "portico/v1 owner=homelab target=lan for=Ingress/default/app" {
		t.Fatalf("got %+v", short)
	}
	d.Apply(withLongMark(d.Change(app, "A 192.0.2.1")))
	d.WantSettled()
	if long := server.Records(); len(long) != 2 || long[0].ID != short[0].ID || long[0].Comment != "" ||
		!strings.HasSuffix(long[1].Name, "._portico."+home) {
		t.Errorf("got %+v", long)
	}
	d.Apply(withLongMark(d.Change(app, "A 192.0.2.1", "AAAA 2001:db8::1")))
	d.WantSettled()
	d.Set(app, "A 192.0.2.1")
	if diff := cmp.Diff(short, server.Records()); diff != "" {
		t.Error(diff)
	}
}

func TestAHostDoesNotLeadToItsTXTMark(t *testing.T) {
	var names []string
	for range 2 {
		server, d := start(t)
		d.Apply(withLongMark(d.Change(app, "A 192.0.2.1")))
		d.Apply(withLongMark(d.Change(app, "A 192.0.2.2")))
		d.WantSettled()
		names = append(names, server.Records()[1].Name)
	}
	if names[0] == names[1] {
		t.Errorf("both marks are at %s", names[0])
	}
}

func TestAdoptionKeepsCommentTagsAndProxy(t *testing.T) {
	server, d := start(t, standin.Record{Name: app, Type: "CNAME", Content: "tunnel.example", Proxied: true, Comment: "ask  Ops", Tags: []string{"a:b"}})
	before := server.At(app)
	if set := d.Entries[app].Unmarked[0]; !set.Proxied || set.TTL != automaticTTL {
		t.Errorf("read %+v", set)
	}
	d.Apply(proxied(d.Adopt(app, record.CNAME, "CNAME tunnel.example")))
	d.WantSettled()
	if diff := cmp.Diff(before, server.At(app)); diff != "" {
		t.Error(diff)
	}
	dnsdriver.WantServed(t, server.Address, app, "A", standin.EdgeAddress)

	d.Set(app, "CNAME direct.example")
	d.WantSettled()
	if got := server.At(app)[0]; got.Proxied || got.TTL != 60 || got.Comment != "ask  Ops" {
		t.Errorf("got %+v", got)
	}
	d.Set(app)
	if len(server.Records()) > 0 {
		t.Errorf("left behind: %+v", server.Records())
	}
}

func TestNoteAfterAMarkSurvives(t *testing.T) {
	server, d := start(t)
	d.Set(app, "A 192.0.2.1")
	edited := server.At(app)[0]
	edited.Comment += " the web shop"
	server.Update(edited)
	d.Set(app, "A 192.0.2.2")
	d.WantSettled()
	if got := server.At(app)[0].Comment; got != "the web shop" {
		t.Errorf("the comment is %q", got)
	}
}

func TestCommentAndTagsSurviveAChangeOfType(t *testing.T) {
	server, d := start(t)
	d.Set(app, "A 192.0.2.1")
	edited := server.At(app)[0]
	edited.Comment, edited.Tags = edited.Comment+" the web shop", []string{"team:web"}
	server.Update(edited)
	for _, value := range []string{"CNAME lb.example", "AAAA 2001:db8::1"} {
		d.Set(app, value)
		d.WantSettled()
		if got := server.At(app); len(got) != 1 || got[0].Comment != "the web shop" || !slices.Equal(got[0].Tags, edited.Tags) {
			t.Errorf("after %s: got %+v", value, got)
		}
	}
}

func TestForeignRecordsStay(t *testing.T) {
	server, d := start(t, standin.Record{Name: app, Type: "TXT", Content: "v=spf1 -all", Comment: "mail"})
	d.Set(app, "CNAME lb.example")
	d.Set(app, "A 192.0.2.1")
	d.WantRefused(d.Change(app, "A 192.0.2.1", "TXT ours"), "not Portico's")

	server.Add(address(app, "192.0.2.9"))
	d.WantStale(d.Change(app), d.Change("other."+home, "A 192.0.2.1"))
	d.Read()
	foreign := slices.DeleteFunc(server.At(app), func(r standin.Record) bool { return r.Content == "192.0.2.1" })
	d.Set(app)
	d.WantSettled()
	if diff := cmp.Diff(foreign, server.At(app)); diff != "" {
		t.Error(diff)
	}
}

func TestTXTMarkCoversOnlyWhatWasWritten(t *testing.T) {
	for _, comment := range []string{"added by hand", ""} {
		server, d := start(t)
		d.Apply(withLongMark(d.Change(app, "A 192.0.2.1", `TXT say "hi" é`, "MX 10 mail.elsewhere.example")))
		d.WantSettled()
		d.Apply(withLongMark(d.Change(app, "A 192.0.2.2")))
		own := server.At(app)[0]
		own.Comment = "the web shop"
		server.Update(own)
		byHand := address(app, "192.0.2.9")
		byHand.Comment = comment
		server.Add(byHand)
		foreign := slices.DeleteFunc(server.At(app), func(r standin.Record) bool { return r.ID == own.ID })

		d.Read()
		if got := d.Entries[app]; got.Records.String() != "A 192.0.2.2" || got.Unmarked.String() != "A 192.0.2.9" {
			t.Fatalf("comment %q: read %+v", comment, got)
		}
		d.WantRefused(withLongMark(d.Change(app, "A 192.0.2.2")), "not Portico's")
		d.Set(app)
		d.WantSettled()
		if diff := cmp.Diff(foreign, server.Records()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestValueEditedUnderATXTMarkCanBeAdopted(t *testing.T) {
	server, d := start(t)
	d.Apply(withLongMark(d.Change(app, "A 192.0.2.1")))
	edited := server.At(app)[0]
	edited.Content = "192.0.2.9"
	server.Update(edited)
	d.Read()
	d.WantRefused(withLongMark(d.Change(app, "A 192.0.2.1")), "not Portico's")
	d.Apply(withLongMark(d.Adopt(app, record.A, "A 192.0.2.9")))
	d.WantSettled()
	if got := server.Records(); len(got) != 2 || got[0].ID != edited.ID {
		t.Errorf("got %+v", got)
	}
}

func TestNamesThatCannotBeWritten(t *testing.T) {
	commented := func(name, content, comment string) standin.Record {
		return standin.Record{Name: name + "." + home, Type: "A", Content: content, Comment: comment}
	}
	server, d := start(t,
		commented("later", "192.0.2.1", "portico/v2 whatever"),
		commented("two", "192.0.2.1", "portico/v1 owner=a target=lan for=Ingress/x/y"),
		commented("two", "192.0.2.2", "portico/v1 owner=b target=lan for=Ingress/x/y"),
		standin.Record{Name: "lab." + home, Type: "NS", Content: "ns.elsewhere.example"},
	)
	d.WantCuts(map[string]string{"x.lab." + home: "delegated", app: ""})
	for label, words := range map[string]string{"later": "later Portico", "two": "two owners", "x.lab": "delegated", "x._portico": "kept for ownership"} {
		d.WantRefused(d.Change(label+"."+home, "A 192.0.2.3"), words)
	}
	if server.Writes() > 0 {
		t.Error("something was written")
	}
}

func TestRefusedNameHoldsUpNoOther(t *testing.T) {
	server, d := start(t)
	bad := proxied(d.Change(app, "A 10.0.0.1"))
	refusals := d.Try(slices.Insert(d.Many(450), 123, bad)...)
	if len(refusals) != 1 || !strings.Contains(fmt.Sprint(refusals[app]), "9003") {
		t.Errorf("got %v", refusals)
	}
	d.WantSettled()

	writes := server.Writes()
	d.Try(d.Change("one."+home, "A 192.0.2.1"), bad, d.Change("two."+home, "A 192.0.2.1"))
	if got := server.Writes() - writes; got != 2 {
		t.Errorf("a name that was refused before spoiled a batch: %d writes", got)
	}
	d.WantSettled()
}

func TestFullZoneCostsFewCalls(t *testing.T) {
	server := standin.StartWith(t, standin.Options{Zones: []standin.Zone{{Name: home, Quota: 10}}})
	d := dnsdriver.Drive(t, open(t, server, home))
	if refusals := d.Try(d.Many(1000)...); len(refusals) != 990 || server.Calls() > 100 {
		t.Errorf("%d refusals after %d calls", len(refusals), server.Calls())
	}
	d.Apply(d.Change(app, "A 192.0.2.1"), d.Change("host0."+home))
	d.WantSettled()
}
