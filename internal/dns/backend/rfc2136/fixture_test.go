package rfc2136

import (
	"net"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	home = dnsdriver.Zone
	app  = "app." + home
)

func open(t testing.TB, config Config, domains ...string) *primary {
	t.Helper()
	made, err := New(config, backend.Scope{Target: "lan", Domains: domains})
	opened, ok := made.(*primary)
	if !ok {
		t.Fatal(err)
	}
	t.Cleanup(opened.client.disconnect)
	return opened
}

var must = program.Must

// listen serves each connection to a new loopback address in a goroutine of its own.
func listen(t *testing.T, handle func(*dns.Conn)) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				handle(&dns.Conn{Conn: conn})
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().String()
}
