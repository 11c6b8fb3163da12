package webhook

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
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
	d.Set(app, "A 192.0.2.1") // The filter leaves out its mark, which goes into the ledger.
	d.WantSettled()
}

func TestTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silent := appliance.InProcess{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })}
		opened, err := newProvider(Config{URL: "http://provider.invalid", Timeout: 5 * time.Second, Transport: silent}, backend.Scope{})
		program.Must(t, err)
		_, err = opened.Read(t.Context())
		program.WantFault(t, err, fault.Unreachable, "did not answer within 5s")
	})
}
