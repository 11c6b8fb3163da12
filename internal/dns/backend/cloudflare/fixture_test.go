package cloudflare

import (
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	standin "github.com/portico-k8s/portico/test/fixtures/cloudflare"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

const (
	home = dnsdriver.Zone
	app  = "app." + home
)

func open(t *testing.T, server *standin.Server, domains ...string) backend.Backend {
	t.Helper()
	opened, err := New(Config{URL: server.URL, Token: server.Token}, backend.Scope{Target: "lan", Domains: domains})
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

func start(t *testing.T, byHand ...standin.Record) (*standin.Server, *dnsdriver.Driver) {
	t.Helper()
	server := standin.Start(t, home)
	server.Add(byHand...)
	return server, dnsdriver.Drive(t, open(t, server, home))
}

func address(name, content string) standin.Record {
	return standin.Record{Name: name, Type: "A", Content: content, TTL: 60}
}
