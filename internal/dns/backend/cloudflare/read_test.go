package cloudflare

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	standin "github.com/portico-k8s/portico/test/fixtures/cloudflare"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func startPaged(t *testing.T) *standin.Server {
	t.Helper()
	server := standin.StartWith(t, standin.Options{PageSize: 2, Zones: []standin.Zone{{Name: "a.example"}, {Name: "b.example"}, {Name: home}}})
	for i := range 5 {
		server.Add(address(fmt.Sprintf("host%d.%s", i, home), "192.0.2.1"))
	}
	return server
}

func TestReadsAllPages(t *testing.T) {
	if d := dnsdriver.Drive(t, open(t, startPaged(t), home)); len(d.Entries) != 5 {
		t.Errorf("got %v", d.Entries)
	}
}

func TestTheLimitOnAListingCountsAllPages(t *testing.T) {
	server := standin.StartWith(t, standin.Options{PageSize: 2, Zones: []standin.Zone{{Name: home}}})
	for i := range 100 {
		server.Add(address(fmt.Sprintf("host%d.%s", i, home), "192.0.2.1"))
	}
	opened := open(t, server, home)
	opened.(*account).client.listSize = 5000
	_, err := opened.Read(t.Context())
	program.WantFault(t, err, fault.BadReply, "MiB; check url, or split the zone")
}

func TestPartialReadIsAnError(t *testing.T) {
	for name, test := range map[string]struct {
		status int
		body   string
		reason fault.Reason
		words  string
	}{
		"outage":   {502, "<html>", fault.Unreachable, "HTTP 502"},
		"portal":   {200, "<html>", fault.BadReply, "check url"},
		"failure":  {200, `{"success":false,"errors":[{"code":1,"message":"no"}],"result":[]}`, fault.BadReply, "error 1: no"},
		"no total": {200, `{"success":true,"result":[]}`, fault.BadReply, "no list"},
		"short":    {200, `{"success":true,"result":[],"result_info":{"total_count":5}}`, fault.BadReply, "2 of 5"},
		"redirect": {301, "", fault.BadReply, "redirects"},
	} {
		t.Run(name, func(t *testing.T) {
			server := startPaged(t)
			server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
				if !strings.HasSuffix(r.URL.Path, "dns_records") || r.FormValue("page") != "2" {
					api.ServeHTTP(w, r)
					return
				}
				w.Header().Set("Location", server.URL)
				w.WriteHeader(test.status)
				fmt.Fprint(w, test.body)
			})
			_, err := open(t, server, home).Read(t.Context())
			program.WantFault(t, err, test.reason, test.words)
		})
	}
}

func TestEditBetweenPagesIsAnError(t *testing.T) {
	server := startPaged(t)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if strings.HasSuffix(r.URL.Path, "dns_records") && r.FormValue("page") == "2" {
			server.Remove(server.Records()[0])
		}
		api.ServeHTTP(w, r)
	})
	if _, err := open(t, server, home).Read(t.Context()); !errors.Is(err, backend.ErrChanged) {
		t.Errorf("got %v", err)
	}
}

func TestZones(t *testing.T) {
	server := standin.StartWith(t, standin.Options{Zones: []standin.Zone{
		{Name: home},
		{Name: home, Status: "pending"},
		{Name: "child." + home},
		{Name: "soon." + home, Status: "pending"},
		{Name: "hidden." + home, Unreadable: true},
		{Name: "fixed." + home, ReadOnly: true},
	}})
	d := dnsdriver.Drive(t, open(t, server, home))
	for _, name := range []string{app, "app.child." + home, "app.soon." + home} {
		d.Apply(withLongMark(d.Change(name, "A 192.0.2.1")))
		dnsdriver.WantServed(t, server.Address, name, "A", "192.0.2.1")
	}
	d.WantRefused(d.Change("app.hidden."+home, "A 192.0.2.1"), "list the records")
	d.WantRefused(d.Change("app.fixed."+home, "A 192.0.2.1"), "DNS:Edit")
	d.WantSettled()

	_, err := open(t, server, home, "other.example").Read(t.Context())
	program.WantFault(t, err, fault.ZoneNotFound, "other.example")
	_, err = open(t, server, "hidden."+home).Read(t.Context())
	program.WantFault(t, err, fault.AuthenticationFailed, "DNS:Edit")
}

func TestReadsTXTJustOutsideTheDomains(t *testing.T) {
	server := standin.Start(t, home)
	server.Add(standin.Record{Name: "a-" + app, Type: "TXT", Content: `"heritage=" "external-dns"`}, address("nas."+home, "192.0.2.1"))
	d := dnsdriver.Drive(t, open(t, server, app))
	if len(d.Entries) != 1 || d.Entries["a-"+app].Unmarked.String() != "TXT heritage=external-dns" {
		t.Errorf("got %v", d.Entries)
	}
}

func TestRateLimit(t *testing.T) {
	server, d := start(t)
	for header, pause := range map[string]time.Duration{
		"300": 5 * time.Minute, "": time.Minute, "999999": time.Hour,
		time.Now().Add(30 * time.Minute).UTC().Format(http.TimeFormat): 30 * time.Minute,
	} {
		server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
			if r.Method == http.MethodGet {
				api.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Retry-After", header)
			w.WriteHeader(http.StatusTooManyRequests)
		})
		calls := server.Calls()
		_, err := d.Backend.Apply(t.Context(), d.Many(10))
		program.WantFault(t, err, fault.RateLimited, "too many calls")
		if got := time.Until(fault.NotBefore(err)); got > pause || got < pause/2 || server.Calls() != calls+2 {
			t.Errorf("Retry-After %q: waits %s after %d calls", header, got, server.Calls()-calls)
		}
	}
}

func TestLostReplyIsNotSentAgain(t *testing.T) {
	server, d := start(t)
	server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		if r.Method == http.MethodPost {
			w.WriteHeader(http.StatusGatewayTimeout)
			w = httptest.NewRecorder()
		}
		api.ServeHTTP(w, r)
	})
	_, err := d.Backend.Apply(t.Context(), d.Many(4))
	program.WantFault(t, err, fault.Unreachable, "HTTP 504")
	d.Read()
	if len(d.Entries) != 4 || server.Writes() != 1 {
		t.Errorf("%d writes made %v", server.Writes(), d.Entries)
	}
}

func TestTokens(t *testing.T) {
	server := standin.StartWith(t, standin.Options{Zones: []standin.Zone{{Name: home, ReadOnly: true}}})
	d := dnsdriver.Drive(t, open(t, server, home))
	_, err := d.Backend.Apply(t.Context(), []record.Write{d.Change(app, "A 192.0.2.1")})
	program.WantFault(t, err, fault.AuthenticationFailed, "DNS:Edit")

	server.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprintf(w, `{"errors":[{"code":6003,"message":"bad header %s"}]}`, r.Header.Get("Authorization"))
	})
	_, err = d.Backend.Read(t.Context())
	program.WantFault(t, err, fault.AuthenticationFailed, "bad header Bearer <token>)")

	_, err = New(Config{URL: server.URL, Token: "Bearer " + server.Token}, backend.Scope{})
	program.WantFault(t, err, fault.InvalidSecret, "token alone")
	if strings.Contains(fmt.Sprint(err), server.Token) {
		t.Errorf("the token is in %q", err)
	}
}

func TestAZoneWithAUnicodeName(t *testing.T) {
	const zone = "xn--bcher-kva.example"
	server := standin.Start(t, zone)
	d := dnsdriver.Drive(t, open(t, server, zone))
	d.Set("www."+zone, "A 192.0.2.1")
	d.WantSettled()
	dnsdriver.WantServed(t, server.Address, "www."+zone, "A", "192.0.2.1")
}

func TestZonesAreListedWithoutDomains(t *testing.T) {
	zones, err := open(t, standin.Start(t, home, "other.example")).(backend.ZoneLister).Zones(t.Context())
	if err != nil || len(zones) != 2 || zones[0].Name != home || zones[0].ID == zones[1].ID {
		t.Errorf("got %v, %v", zones, err)
	}
}
