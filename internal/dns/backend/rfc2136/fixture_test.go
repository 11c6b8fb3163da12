package rfc2136

import (
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	home = dnsdriver.Zone
	app  = "app." + home
)

func configFor(server *bind.Server) Config {
	return Config{Server: server.Address, KeyName: server.KeyName, Secret: server.Secret}
}

func open(t testing.TB, config Config, domains ...string) *primary {
	t.Helper()
	made, err := New(config, backend.Scope{Target: "lan", Domains: domains})
	opened, ok := made.(*primary)
	if !ok {
		t.Fatal(err)
	}
	t.Cleanup(opened.client.hangUp)
	return opened
}

func drive(t testing.TB, server *bind.Server, domains ...string) *dnsdriver.Driver {
	t.Helper()
	return dnsdriver.Drive(t, open(t, configFor(server), domains...))
}

func startZone(t testing.TB, zone bind.Zone) *bind.Server {
	t.Helper()
	zone.Name = home
	return bind.StartWith(t, bind.Config{Zones: []bind.Zone{zone}})
}

var must = program.Must
