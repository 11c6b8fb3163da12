//go:build integration

package rfc2136

import (
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

func configFor(server *bind.Server) Config {
	return Config{Server: server.Address, KeyName: server.KeyName, Secret: server.Secret}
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
