//go:build integration

package rfc2136

import (
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/test/fixtures/bind"
)

// relay stands between a backend and the test's BIND. It counts messages, and can spoil replies as a bad network would.
type relay struct {
	config                Config
	connections, requests atomic.Int32
}

// corrupter returns what to pass on of a reply: nil ends the connection, and an empty slice drops the reply.
type corrupter func(reply []byte) []byte

func startRelay(t *testing.T, server *bind.Server, spoil corrupter) *relay {
	t.Helper()
	r := &relay{config: configFor(server)}
	r.config.Server = listen(t, func(client *dns.Conn) {
		r.connections.Add(1)
		upstream, err := dns.Dial("tcp", server.Address)
		if err != nil {
			return
		}
		go pump(client, upstream, func(request []byte) []byte {
			r.requests.Add(1)
			return request
		})
		pump(upstream, client, spoil)
	})
	return r
}

func pump(from, to *dns.Conn, alter corrupter) {
	defer func() { _ = to.Close() }()
	for {
		message, err := from.ReadMsgHeader(nil)
		if err == nil && alter != nil {
			message = alter(message)
		}
		if err == nil && len(message) > 0 {
			_, err = to.Write(message)
		}
		if err != nil || message == nil {
			return
		}
	}
}
