package webhook

import (
	"cmp"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
	standin "github.com/portico-k8s/portico/test/fixtures/webhook"
)

func TestBadRepliesAreNotAnEmptyList(t *testing.T) {
	for name, test := range map[string]struct {
		contentType, filter, records string
		status                       int
		reason                       fault.Reason
		words                        string
	}{
		"health port":   {contentType: "text/plain", reason: fault.BadReply, words: "health port"},
		"later version": {contentType: mediaFamily + ";version=2", reason: fault.BadReply, words: "version=2"},
		"bad filter":    {filter: `{"regexInclude":"("}`, reason: fault.BadReply, words: "domain filter"},
		"no body":       {reason: fault.BadReply, words: "no whole list"},
		"cut short":     {records: `[{"dnsName":"a"},`, reason: fault.BadReply, words: "no whole list"},
		"an object":     {records: `{"error":"no"}`, reason: fault.BadReply, words: "no whole list"},
		"failure":       {records: "key=hunter2", status: 500, reason: fault.Unreachable, words: "HTTP 500"},
		"rate limit":    {records: "[]", status: 429, reason: fault.RateLimited, words: "too many"},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("Content-Type", cmp.Or(test.contentType, mediaFamily+"; version=1; charset=utf-8"))
				if r.URL.Path == "/" {
					fmt.Fprint(w, cmp.Or(test.filter, "{}"))
					return
				}
				w.WriteHeader(cmp.Or(test.status, http.StatusOK))
				fmt.Fprint(w, test.records)
			}))
			defer server.Close()
			_, err := open(t, server.URL).Read(t.Context())
			if text := fmt.Sprint(err); fault.ReasonOf(err) != test.reason || !strings.Contains(text, test.words) || strings.Contains(text, "hunter2") {
				t.Errorf("got %v (%s), want %s with %q", err, fault.ReasonOf(err), test.reason, test.words)
			}
		})
	}
}

func TestTimeout(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer server.Close()
	opened, err := New(Config{URL: server.URL, Timeout: 100 * time.Millisecond}, backend.Scope{})
	if err == nil {
		_, err = opened.Read(t.Context())
	}
	if !strings.Contains(fmt.Sprint(err), "did not answer within 100ms") {
		t.Errorf("got %v", err)
	}
}

func TestDomainFilter(t *testing.T) {
	for _, test := range []struct {
		filter        standin.Filter
		served, other string
	}{
		{standin.Filter{Include: []string{"Lab." + home + "."}}, "lab", "xlab"},
		{standin.Filter{Include: []string{".lab." + home}}, "x.lab", "lab"},
		{standin.Filter{Include: []string{"bücher." + home}}, "xn--bcher-kva", "app"},
		{standin.Filter{Exclude: []string{"lab." + home}}, "app", "x.lab"},
		{standin.Filter{RegexInclude: `\.example$`, RegexExclude: "^x"}, "app", "x"},
	} {
		_, d := start(t, standin.Quirks{Filter: test.filter})
		d.Set(test.served+"."+home, "A 192.0.2.1")
		d.WantRefused(d.Change(test.other+"."+home, "A 192.0.2.1"), "domain filter")
		d.WantSettled()
	}
	_, d := start(t, standin.Quirks{Filter: standin.Filter{RegexInclude: "^app"}})
	d.WantRefused(d.Change(app, "A 192.0.2.1"), "where its ownership mark belongs")
}

func TestExternalDNSServer(t *testing.T) {
	binary := os.Getenv("EXTERNAL_DNS")
	if binary == "" {
		t.Skip("set EXTERNAL_DNS to the path of an external-dns binary")
	}
	// Its address is fixed, and a provider that is already there must not be written to.
	const address = "127.0.0.1:8888"
	free, err := net.Listen("tcp", address)
	if err != nil {
		t.Fatalf("external-dns needs %s: %v", address, err)
	}
	if err := free.Close(); err != nil {
		t.Fatal(err)
	}
	program.Start(t, exec.Command(binary, "--webhook-server", "--provider=inmemory", "--inmemory-zone="+home, "--domain-filter="+home,
		"--source=empty", "--policy=sync", "--metrics-address="+program.FreeAddress(t)))
	opened := open(t, "http://"+address)
	program.Eventually(t, func() error {
		_, err := opened.Read(t.Context())
		return err
	})

	d := dnsdriver.Drive(t, opened)
	for _, name := range []string{app, "*." + home, dnsdriver.LongestName} {
		for _, records := range [][]string{
			{"A 192.0.2.1"},
			{"A 192.0.2.2", "A 192.0.2.3", "AAAA 2001:db8::1"},
			{"CNAME lb.example"},
			{"MX 10 mail.example", "SRV 0 5 443 host.example", `TXT say "hi" é` + strings.Repeat("x", 300)},
			{},
		} {
			d.Set(name, records...)
			d.WantSettled()
		}
	}
	d.Apply(d.Many(1200)...)
	if d.WantSettled(); len(d.Entries) != 1200 {
		t.Errorf("read %d names", len(d.Entries))
	}
}
