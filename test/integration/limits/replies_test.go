// Package limits shows that a backend which sends too much is refused. docs/limits.md lists the limits.
package limits

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/cloudflare"
	"github.com/portico-k8s/portico/internal/dns/backend/rfc2136"
	"github.com/portico-k8s/portico/internal/dns/backend/webhook"
	"github.com/portico-k8s/portico/internal/dns/nametemplate"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/remote/opnsense"
	"github.com/portico-k8s/portico/internal/remote/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	zone   = "home.example"
	secret = "s3cret-credential"
)

var scope = backend.Scope{Target: "lan", Domains: []string{zone}}

// client makes the first call that Portico would.
type client func(t *testing.T, url string) error

func read(t *testing.T, opened backend.Backend, err error) error {
	t.Helper()
	must(t, err)
	_, err = opened.Read(t.Context())
	return err
}

func readCloudflare(t *testing.T, url string) error {
	opened, err := cloudflare.New(cloudflare.Config{URL: url, Token: secret}, scope)
	return read(t, opened, err)
}

func readWebhook(t *testing.T, url string) error {
	opened, err := webhook.Config{URL: url, Timeout: time.Minute}.Open(backend.Env{Ledgers: state.Folder(t.TempDir())}, scope)
	return read(t, opened, err)
}

func firewall(t *testing.T, url string) (remote.Endpoint, *remote.Limiters) {
	return remote.Endpoint{URL: url, Username: "admin", Password: secret}, remote.NewLimiters(state.Folder(t.TempDir()))
}

func readPfSense(t *testing.T, url string) error {
	opened, err := pfsense.NewClient(firewall(t, url))
	must(t, err)
	_, err = opened.Version(t.Context())
	return err
}

func readOPNsense(t *testing.T, url string) error {
	opened, err := opnsense.NewClient(firewall(t, url))
	must(t, err)
	_, err = opened.Rows(t.Context(), opnsense.HostOverrides)
	return err
}

func endless(w http.ResponseWriter, _ *http.Request) {
	for chunk, err := strings.Repeat(" ", 1<<20), error(nil); err == nil; {
		_, err = io.WriteString(w, chunk)
	}
}

// answer replaces each N in the text with the number of the call.
func answer(text string) http.HandlerFunc {
	var calls atomic.Int32
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/external.dns.webhook+json;version=1")
		fmt.Fprint(w, strings.ReplaceAll(text, "N", fmt.Sprint(calls.Add(1))))
	}
}

func raw(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // Closing with some of it unread would reset the connection.
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprint(conn, text)
			_ = conn.Close()
		}
	}
}

func TestHTTPReplies(t *testing.T) {
	const (
		cloudflarePage = `{"success": true, "result": [{"id": "N"}], "result_info": {"total_count": 1000000000}}`
		xmlFault       = "<fault><value><struct><member><name>faultString</name><value><string>%s</string></value></member></struct></value></fault>"
	)
	deepJSON := answer(strings.Repeat(`{"a":`, 1<<20))
	for name, test := range map[string]struct {
		call  client
		serve http.HandlerFunc
		want  string
	}{
		"Cloudflare/no end":     {readCloudflare, endless, "over 64 MiB"},
		"webhook/no end":        {readWebhook, endless, "over 64 MiB"},
		"pfSense/no end":        {readPfSense, endless, "over 32 MiB"},
		"OPNsense/no end":       {readOPNsense, endless, "over 32 MiB"},
		"Cloudflare/nested":     {readCloudflare, deepJSON, "does not answer as Cloudflare's API does"},
		"webhook/nested":        {readWebhook, deepJSON, "max depth"},
		"pfSense/nested":        {readPfSense, answer("<value><struct><member><name>a</name>" + strings.Repeat("<a>", 1<<20)), "over 10000 XML tags"},
		"OPNsense/nested":       {readOPNsense, deepJSON, "as OPNsense does"},
		"Cloudflare/pages":      {readCloudflare, answer(cloudflarePage), "over 1000 pages"},
		"OPNsense/pages":        {readOPNsense, answer(`{"rows": [{"uuid": "N"}], "total": 1000000000}`), "over 100 pages"},
		"Cloudflare/not HTTP":   {readCloudflare, raw(secret + "\r\n\r\n"), "not valid HTTP"},
		"pfSense/not HTTP":      {readPfSense, raw("HTTP/1.1 200 OK\r\n" + secret + "\r\n\r\n"), "not valid HTTP"},
		"pfSense/long message":  {readPfSense, answer(fmt.Sprintf(xmlFault, strings.Repeat(secret, 1000))), "<password>"},
		"OPNsense/long message": {readOPNsense, answer(`{"errorMessage": "` + strings.Repeat(secret, 1000) + `"}`), "<password>"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(test.serve)
			defer server.Close()
			err := test.call(t, server.URL)
			if text := fmt.Sprint(err); !strings.Contains(text, test.want) || strings.Contains(text, secret[:6]) || len(text) > 500 {
				t.Errorf("got %.600s, want %q in a short message without the credential", text, test.want)
			}
		})
	}
}

func TestZoneTransferWithNoEnd(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	soa := &dns.SOA{Hdr: dns.RR_Header{Name: zone + ".", Rrtype: dns.TypeSOA, Class: dns.ClassINET}, Ns: ".", Mbox: "."}
	// Signatures count towards the limit, and are not kept, which spares the test the memory.
	large := &dns.RRSIG{
		Hdr: dns.RR_Header{Name: zone + ".", Rrtype: dns.TypeRRSIG, Class: dns.ClassINET}, SignerName: ".", Signature: strings.Repeat("A", 80_000),
	}
	server := &dns.Server{Listener: listener, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, request *dns.Msg) {
		reply := new(dns.Msg).SetReply(request)
		reply.Authoritative, reply.Answer = true, []dns.RR{soa}
		err := w.WriteMsg(reply)
		reply.Answer = []dns.RR{large}
		for packed, _ := reply.Pack(); err == nil && request.Question[0].Qtype == dns.TypeAXFR; {
			_, err = w.Write(packed)
		}
	})}
	go func() { _ = server.ActivateAndServe() }() // It returns when the listener closes.
	t.Cleanup(func() { must(t, listener.Close()) })

	opened, err := rfc2136.New(rfc2136.Config{Server: listener.Addr().String()}, scope)
	if err := read(t, opened, err); fault.ReasonOf(err) != fault.BadReply || !strings.Contains(err.Error(), "over 256 MiB") {
		t.Errorf("got %v", err)
	}
}

func TestNameTemplateThatGrows(t *testing.T) {
	compiled, err := nametemplate.Compile("{{.Name" + strings.Repeat(` | replace "" "aaaaaaaaa"`, 40) + "}}." + zone)
	must(t, err)
	name := compiled(nametemplate.Object{Name: "app"})
	if _, err := dnsname.Parse(name); !strings.Contains(fmt.Sprint(err), "over-4096-characters") {
		t.Errorf("got a name of %d characters, and %.300v", len(name), err)
	}
}

var must = program.Must
