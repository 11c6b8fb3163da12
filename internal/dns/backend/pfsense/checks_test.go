//go:build integration

package pfsense_test

import (
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	standin "github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestTheCheckDoesNotRunThePythonModule(t *testing.T) {
	f := start(t, standin.Resolver, standin.Options{})
	script := filepath.Join(t.TempDir(), "blocker.py")
	program.Must(t, os.WriteFile(script, []byte("raise SystemExit('the module ran')\n"), 0o600))
	// The options reach only the check, since the running unbound may lack Python's bindings.
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	options := fmt.Sprintf("server:\nmodule-config: \"python iterator\"\npython:\npython-script: %s", script)
	f.SetOption(f.service, "custom_options", "# none yet")
	f.ApplyChanges(f.service)
	f.EditConfigXML(func(text string) string { return strings.Replace(text, encoded("# none yet"), encoded(options), 1) })
	f.read()
	f.apply(f.set(app, "192.0.2.10"))
	f.wantServed(app, "192.0.2.10")
}

func TestOneLostQueryToDnsmasqIsNoFault(t *testing.T) {
	f := start(t, standin.Forwarder, standin.Options{})
	f.read()
	f.apply(f.set(app, "192.0.2.10"))

	var queries atomic.Int32
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	program.Must(t, err)
	t.Cleanup(func() { program.Must(t, socket.Close()) })
	relay := &dns.Server{PacketConn: socket, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, query *dns.Msg) {
		if query.Question[0].Name == app+"." && queries.Add(1) == 1 {
			return
		}
		if reply, err := dns.Exchange(query, f.ForwarderAddress); err == nil {
			reply.Compress = true
			_ = w.WriteMsg(reply) // The client asks again.
		}
	})}
	go func() { _ = relay.ActivateAndServe() }() // It ends with its socket.
	_, port, _ := net.SplitHostPort(socket.LocalAddr().String())
	f.SetOption(f.service, "port", port)
	wantEqual(t, "the repair", f.read(), "")
}
