//go:build integration

package connect

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/primaries"
	"github.com/portico-k8s/portico/test/fixtures/route53"
)

// programRigs start real programs.
var programRigs = map[string]func(*testing.T) rig{
	"pfSense Resolver":  func(t *testing.T) rig { return pfsenseRig(t, pfsense.Resolver) },
	"pfSense Forwarder": func(t *testing.T) rig { return pfsenseRig(t, pfsense.Forwarder) },
	"OPNsense Unbound":  func(t *testing.T) rig { return opnsenseRig(t, opnsense.Start(t, opnsense.Current, opnsense.Unbound)) },
	"OPNsense Dnsmasq":  func(t *testing.T) rig { return opnsenseRig(t, opnsense.Start(t, opnsense.Current, opnsense.Dnsmasq)) },
	"RFC 2136":          func(t *testing.T) rig { return rfc2136Rig(bind.Start(t, dnsdriver.Zone)) },
	"Route 53": func(t *testing.T) rig {
		moto := route53Rig(route53.StartMoto(t, dnsdriver.Zone))
		moto.unconditional = true
		return moto
	},
}

func TestConformanceWithPrograms(t *testing.T) {
	runConformance(t, programRigs, slices.Collect(maps.Keys(goRigs)))
}

func pfsenseRig(t *testing.T, service pfsense.Service) rig {
	firewall := pfsense.Start(t, pfsense.Options{})
	return rig{
		spec: fmt.Sprintf("router: {name: fw, service: %s}", service),
		references: references{
			routers: map[string]v1alpha1.RouterSpec{"fw": {PfSense: &v1alpha1.RouterEndpoint{URL: firewall.URL}}},
			login:   remote.Endpoint{Password: firewall.Password, CA: firewall.CA},
		},
		shared: firewallShared(t, nil),
		lookup: func(name, recordType string) ([]string, error) {
			return firewall.Lookup(service, name, dns.StringToType[recordType]), nil
		},
		version: func() int { return firewall.Saves() + firewall.Reloads() + firewall.LiveUpdates() },
		addByHand: func(name, address string) {
			host, domain, _ := strings.Cut(name, ".")
			firewall.AddHost(service, pfsense.Row{Host: host, Domain: domain, IP: address})
			firewall.Restart(service)
		},
	}
}

func TestConformanceWithKnot(t *testing.T) {
	runOnPrimary(t, func(t *testing.T) rig { return rfc2136Rig(primaries.StartKnot(t, dnsdriver.Zone)) })
}

func TestConformanceWithPowerDNS(t *testing.T) {
	runOnPrimary(t, func(t *testing.T) rig { return rfc2136Rig(primaries.StartPowerDNS(t, dnsdriver.Zone)) })
}

func runOnPrimary(t *testing.T, start func(*testing.T) rig) {
	runConformance(t, map[string]func(*testing.T) rig{"RFC 2136": start}, slices.Collect(maps.Keys(goRigs)))
}

func rfc2136Rig(server *bind.Server) rig {
	return rig{
		spec:       fmt.Sprintf("rfc2136: {server: %q, tsig: {keyName: %q, secretRef: {name: key}}}", server.Address, server.KeyName),
		references: references{secrets: map[string]string{"key": server.Secret}},
		shared:     &Shared{},
		lookup:     lookupAt(server.Address),
		version:    func() int { return int(server.Serial(dnsdriver.Zone)) },
		addByHand:  func(name, address string) { server.Add(name + ". A " + address) },
	}
}
