//go:build integration

package rfc2136

import (
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/primaries"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestANameThatKnotsACLDeniesHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	server := primaries.StartKnot(t, home, "action: transfer", "action: update\n    update-type: [A, AAAA, TXT]")
	lan := drive(t, server, home)
	lan.WantRefused(lan.Change("www."+home, "CNAME "+app), "REFUSED for this name")
	refusals := lan.Try(append(lan.Many(4), lan.Change("www."+home, "CNAME "+app))...)
	if len(refusals) != 1 {
		t.Errorf("the refusals are %v", refusals)
	}
	lan.WantSettled()
	dnsdriver.WantServed(t, server.Address, "host3."+home, "A", "192.0.2.1")
}

func TestARightThatKnotWithholdsIsNamed(t *testing.T) {
	t.Parallel()
	lan := drive(t, primaries.StartKnot(t, home, "action: transfer"), home)
	_, err := lan.Backend.Apply(t.Context(), lan.Many(2))
	program.WantFault(t, err, fault.WriteFailed, "refuses updates to "+home)

	_, err = open(t, configFor(primaries.StartKnot(t, home, "action: update")), home).Read(t.Context())
	program.WantFault(t, err, fault.AuthenticationFailed, "refused the transfer")
}

func TestKnotAndPowerDNSWithAWrongKeyOrZone(t *testing.T) {
	t.Parallel()
	for name, server := range map[string]*bind.Server{"Knot": primaries.StartKnot(t, home), "PowerDNS": primaries.StartPowerDNS(t, home)} {
		t.Run(name, func(t *testing.T) {
			wrongSecret, wrongName, named := configFor(server), configFor(server), configFor(server)
			wrongSecret.Secret, wrongName.KeyName, named.Zone = base64.StdEncoding.EncodeToString([]byte("wrong")), "wrong", home
			_, err := open(t, wrongSecret, home).Read(t.Context())
			program.WantFault(t, err, fault.AuthenticationFailed, "the secret")
			_, err = open(t, wrongName, home).Read(t.Context())
			program.WantFault(t, err, fault.AuthenticationFailed, "keyName")
			_, err = open(t, configFor(server), "other.example").Read(t.Context())
			program.WantFault(t, err, fault.ZoneNotFound, "not authoritative")

			lan := dnsdriver.Drive(t, open(t, named, "apps."+home))
			lan.Set("web.apps."+home, "A 192.0.2.1")
			dnsdriver.WantServed(t, server.Address, "web.apps."+home, "A", "192.0.2.1")
		})
	}
}

func TestAnotherWritersUpdateShowsInTheSerial(t *testing.T) {
	t.Parallel()
	for name, server := range map[string]*bind.Server{
		"BIND": bind.Start(t, home), "Knot": primaries.StartKnot(t, home), "PowerDNS": primaries.StartPowerDNS(t, home),
	} {
		t.Run(name, func(t *testing.T) {
			p, other := open(t, configFor(server), home), drive(t, server, home)
			lan := dnsdriver.Drive(t, p)
			for _, address := range []string{"A 192.0.2.1", "A 192.0.2.2"} {
				wantUnchanged(t, p, true, "after a read")
				other.Set(app, address)
				wantUnchanged(t, p, false, "after an update")
				lan.Read()
			}
		})
	}
}

func TestEachServerAnswersQueriesThatAreSentTogether(t *testing.T) {
	t.Parallel()
	for name, server := range map[string]*bind.Server{
		"BIND": bind.Start(t, home), "Knot": primaries.StartKnot(t, home), "PowerDNS": primaries.StartPowerDNS(t, home),
	} {
		var names []string
		for i := range maxApexChecks {
			names = append(names, fmt.Sprintf("n%d.%s", i, home))
		}
		zones, asking := map[string]string{}, open(t, configFor(server), home).client
		program.Eventually(t, func() error { // A busy machine can exceed the short timeout.
			asking.noPipelining = false
			if asking.findZones(t.Context(), names, zones); len(zones) != len(names) || zones[names[0]] != home {
				return fmt.Errorf("%s gave the zones %v", name, zones)
			}
			return nil
		})
	}
}
