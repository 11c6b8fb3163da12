//go:build integration

package pfsense_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	standin "github.com/portico-k8s/portico/test/fixtures/pfsense"
)

func TestOddNames(t *testing.T) {
	label := strings.Repeat("x", 63)
	legal := []string{
		home, "other.example", "lan", "0." + home, "0.0." + home, "1e3.other.example", "_acme._tcp." + home, "xn--zo-ija." + home,
		"in.a." + home, "server.other.example", strings.Repeat(label+".", 3) + label[:48] + "." + home,
	}
	illegal := []string{
		"", "*." + home, "a.." + home, "a b." + home, label + "x." + home, "é." + home, "UPPER." + home, "a\x01." + home,
		"a\" A 192.0.2.1\"\nserver: x." + home, "');exit;//." + home, "]]></host>." + home, "localhost.other.example",
		strings.Repeat(label+".", 4) + home,
	}
	eachService(t, func(t *testing.T, f *fixture) {
		f.SetOption(standin.Resolver, "always_add_short_names", "")
		f.Restart(standin.Resolver)
		f.read()
		var changes []record.Write
		for i, name := range append(legal, illegal...) {
			changes = append(changes, f.set(name, fmt.Sprintf("192.0.2.%d", 10+i)))
		}
		text, oddMark := f.set("text."+home, "192.0.2.9"), f.set("mark."+home, "192.0.2.9")
		text.After.Records = record.Sets{{Type: record.TXT, Values: []string{"hello"}}}
		oddMark.After.Mark.Holders = []object.Ref{{Kind: object.Ingress, Name: "a\x01"}}
		changes = append(changes, text, oddMark, f.set("zone."+home, "fe80::1%em0"), f.set("address."+home, "192.0.2.1\nx"))

		wantEqual(t, "refusals", len(f.try(changes...)), len(changes)-len(legal))
		wantEqual(t, "rows", len(f.Rows(f.service)), len(legal))
		wantEqual(t, "saves and restores", []int{f.Saves(), f.Restores()}, []int{1, 0})
		wantEqual(t, "the apex row's host", f.Rows(f.service)[0].Host, "")
		f.wantSettled()
		f.wantAsAfterRestart()
		changes = nil
		for i, name := range legal {
			f.wantServed(name, fmt.Sprintf("192.0.2.%d", 10+i))
			changes = append(changes, f.set(name))
		}
		f.apply(changes...)
		wantEqual(t, "rows", f.Rows(f.service), nil)
		f.wantAsAfterRestart()
	})
}

const wildcardZone = "server:\nlocal-zone: \"apps.home.example\" redirect\nlocal-data: \"apps.home.example A 192.0.2.80\""

// saveWildcardZone saves it as a script would, which shows no pending edit.
func (f *fixture) saveWildcardZone() {
	options := "<custom_options>" + base64.StdEncoding.EncodeToString([]byte(wildcardZone)) + "</custom_options>"
	f.EditConfigXML(func(text string) string { return strings.Replace(text, "</unbound>", options+"</unbound>", 1) })
}

func TestANameBeneathARedirectZoneIsRefusedAlone(t *testing.T) {
	t.Parallel()
	for _, applied := range []bool{true, false} {
		t.Run(fmt.Sprint("applied=", applied), func(t *testing.T) {
			f := start(t, standin.Resolver, standin.Options{})
			f.saveWildcardZone()
			if applied {
				f.Restart(f.service)
			}
			f.read()
			var changes []record.Write
			for _, host := range []string{"a", "b.apps", "c", "d", "e.apps"} {
				changes = append(changes, f.set(host+"."+home, "192.0.2.10"))
			}
			refusals := f.try(changes...)
			wantEqual(t, "refusals", len(refusals), 2)
			wantText(t, "the refusal", refusals["b.apps."+home], "redirect")
			wantText(t, "the refusal", refusals["e.apps."+home], "e.apps.home.example")
			wantEqual(t, "saves", f.Saves(), 1)
			f.wantServed("d."+home, "192.0.2.10")
			f.Restart(f.service)
			f.wantServed("b.apps."+home, "192.0.2.80")
		})
	}
}

func TestFaultySettingsAllowOnlyTheRemovalThatMendsThem(t *testing.T) {
	f := start(t, standin.Resolver, standin.Options{})
	f.read()
	f.apply(f.set("a.apps."+home, "192.0.2.10"))
	f.saveWildcardZone()
	f.wantFault(fault.WriteFailed, f.set(app, "192.0.2.11"))
	wantEqual(t, "saves", f.Saves(), 1)
	f.read()
	f.apply(f.set(app, "192.0.2.11"), f.set("a.apps."+home))
	f.Restart(f.service)
	f.wantServed(app, "192.0.2.11")
}

func TestAThousandNamesTakeOneSave(t *testing.T) {
	eachService(t, func(t *testing.T, f *fixture) {
		f.read()
		var changes []record.Write
		for i := range 1000 {
			changes = append(changes, f.set(fmt.Sprintf("app%d.%s", i, home), fmt.Sprintf("2001:db8::%d", i+1)))
		}
		f.apply(changes...)
		wantEqual(t, "saves", f.Saves(), 1)
		f.wantServed("app999."+home, "2001:db8::1000")
		f.wantSettled()
	})
}
