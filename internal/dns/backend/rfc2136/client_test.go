//go:build integration

package rfc2136

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestEveryAlgorithmAndNone(t *testing.T) {
	t.Parallel()
	const secret = "c2VjcmV0IGZvciB0ZXN0cw=="
	config := bind.Config{Zones: []bind.Zone{{Name: home, Transfer: "allow-transfer { 127.0.0.1; };", Update: "allow-update { 127.0.0.1; };"}}}
	names := []string{"hmac-sha1", "hmac-sha224", "hmac-sha256", "hmac-sha384", "hmac-sha512"}
	for _, name := range names {
		config.Statements += fmt.Sprintf("key %q { algorithm %s; secret %q; };\n", name, name, secret)
	}
	server := bind.StartWith(t, config)
	for _, name := range append(names, "") {
		lan := dnsdriver.Drive(t, open(t, Config{Server: server.Address, KeyName: strings.ToUpper(name), Algorithm: name, Secret: secret + "\n"}, home))
		lan.Set(app, "TXT "+name)
		lan.WantSettled()
	}
}

func TestFaultsAreToldApart(t *testing.T) {
	t.Parallel()
	server := bind.StartWith(t, bind.Config{Zones: []bind.Zone{{Name: home}, {Name: "secret.example", Transfer: "allow-transfer { none; };"}}})
	server.Add("away.home.example. NS ns.invalid.")
	for name, test := range map[string]struct {
		spoil  func(*primary)
		reason fault.Reason
		words  string
	}{
		"wrong secret":      {func(p *primary) { p.client.key.secret = []byte("wrong") }, fault.AuthenticationFailed, "copy the secret"},
		"wrong key name":    {func(p *primary) { p.client.key.name = "other." }, fault.AuthenticationFailed, "does not know the key other"},
		"wrong algorithm":   {func(p *primary) { p.client.key.algorithm = dns.HmacSHA512 }, fault.AuthenticationFailed, "hmac-sha512"},
		"clock skew":        {func(p *primary) { p.client.now = func() time.Time { return time.Now().Add(time.Hour) } }, fault.AuthenticationFailed, "NTP"},
		"no key":            {func(p *primary) { p.client.key = nil }, fault.AuthenticationFailed, "add Portico's address"},
		"transfer refused":  {func(p *primary) { p.scope.Domains = []string{home, "secret.example"} }, fault.AuthenticationFailed, "allow-transfer"},
		"not authoritative": {func(p *primary) { p.scope.Domains = []string{"other.example"} }, fault.ZoneNotFound, "not authoritative for other.example"},
		"delegated away":    {func(p *primary) { p.scope.Domains = []string{"a.away." + home} }, fault.ZoneNotFound, "primary server"},
		"nothing listens":   {func(p *primary) { p.client.address = program.FreeAddress(t) }, fault.Unreachable, "cannot connect"},
	} {
		t.Run(name, func(t *testing.T) {
			made := open(t, configFor(server), home)
			test.spoil(made)
			_, err := made.Read(t.Context())
			program.WantFault(t, err, test.reason, test.words)
		})
	}
}

func TestReconnectsAfterTheServerHungUp(t *testing.T) {
	t.Parallel()
	server := bind.Start(t, home)
	lan := drive(t, server, home)
	lan.Set(app, "A 192.0.2.1")
	server.Restart()
	lan.Set(app, "A 192.0.2.2")
	lan.WantSettled()

	server.Stop()
	_, err := lan.Backend.Apply(t.Context(), []record.Write{lan.Change(app)})
	program.WantFault(t, err, fault.Unreachable, "cannot connect")
}

func TestSpoiledTransferIsAnError(t *testing.T) {
	t.Parallel()
	server := bind.Start(t, home)
	lan := drive(t, server, home)
	lan.Apply(lan.Many(1000)...)
	for name, test := range map[string]struct {
		spoil  corrupter
		reason fault.Reason
		words  string
	}{
		"cut":          {func([]byte) []byte { return nil }, fault.Unreachable, "no complete reply"},
		"message lost": {func([]byte) []byte { return []byte{} }, fault.AuthenticationFailed, "bad signature"},
		"altered": {
			func(reply []byte) []byte { return bytes.Replace(reply, []byte("homelab"), []byte("homelax"), 1) },
			fault.AuthenticationFailed, "bad signature",
		},
		"garbled": {func(reply []byte) []byte { return reply[:len(reply)-3] }, fault.BadReply, "not DNS"},
	} {
		t.Run(name, func(t *testing.T) {
			var replies atomic.Int32
			made := open(t, startRelay(t, server, func(reply []byte) []byte {
				// The SOA, the first part of the transfer, and then this one.
				if replies.Add(1) == 3 {
					return test.spoil(reply)
				}
				return reply
			}).config, home)
			_, err := made.Read(t.Context())
			program.WantFault(t, err, test.reason, test.words)
			if got := len(dnsdriver.Drive(t, made).Entries); got != 1001 {
				t.Errorf("the next read has %d entries", got)
			}
		})
	}
}

func TestLostReplyToAnUpdate(t *testing.T) {
	t.Parallel()
	server := bind.Start(t, home)
	var next atomic.Pointer[corrupter]
	relay := startRelay(t, server, func(reply []byte) []byte {
		if opcode := reply[2] >> 3 & 0xf; opcode != dns.OpcodeUpdate {
			return reply
		}
		if spoil := next.Swap(nil); spoil != nil {
			return (*spoil)(reply)
		}
		return reply
	})
	made := open(t, relay.config, home)
	lan := dnsdriver.Drive(t, made)

	next.Store(new(corrupter(func([]byte) []byte { return nil })))
	lan.WantStale(lan.Change(app, "A 192.0.2.1"))
	lan.Read()

	ctx, cancel := context.WithCancel(t.Context())
	next.Store(new(corrupter(func([]byte) []byte {
		cancel()
		return []byte{}
	})))
	if _, err := made.Apply(ctx, []record.Write{lan.Change(app, "A 192.0.2.2")}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
	lan.Read()

	next.Store(new(corrupter(func([]byte) []byte { return []byte{} })))
	made.client.timeout = 200 * time.Millisecond
	connections := relay.connections.Load()
	_, err := made.Apply(t.Context(), []record.Write{lan.Change(app)})
	program.WantFault(t, err, fault.Unreachable, "timeout")
	if relay.connections.Load() != connections {
		t.Error("the update was repeated after a timeout")
	}
}
