package google

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dns/registry"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/google"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// project is a stand-in that takes all calls in process, whatever their host.
type project struct {
	*google.Server

	t      *testing.T
	config Config
	// canned, when set, returns the reply to a call, or the status 0.
	canned func(*http.Request) (status int, body string)
	hosts  map[string]bool
}

func start(t *testing.T, more ...google.Zone) *project {
	server := google.Start(t, google.Options{PageSize: 50, Zones: append([]google.Zone{{Name: "home", Domain: dnsdriver.Zone}}, more...)})
	return &project{Server: server, t: t, hosts: map[string]bool{}, config: Config{Key: google.Login("http://127.0.0.1:1")["credentials.json"]}}
}

func (p *project) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if p.hosts[r.URL.Host] = true; p.canned != nil {
		if status, body := p.canned(r); status != 0 {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
			return
		}
	}
	p.Server.ServeHTTP(w, r)
}

func (p *project) answer(endOfPath string, status int, body string) {
	p.canned = func(r *http.Request) (int, string) {
		if strings.HasSuffix(r.URL.Path, endOfPath) {
			return status, body
		}
		return 0, ""
	}
}

func (p *project) tryOpen() (backend.Backend, error) {
	return p.config.Open(backend.Env{Transport: appliance.InProcess{Handler: p}}, backend.Scope{Domains: []string{dnsdriver.Zone}})
}

func (p *project) open() backend.Backend {
	opened, err := p.tryOpen()
	program.Must(p.t, err)
	return opened
}

func (p *project) drive() *dnsdriver.Driver { return dnsdriver.Drive(p.t, p.open()) }

func (p *project) wantReadFails(reason fault.Reason, words string) {
	p.t.Helper()
	_, err := p.open().Read(p.t.Context())
	if err == nil || fault.ReasonOf(err) != reason || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), p.Token) {
		p.t.Errorf("got %s: %v; want %s with %q, and no credential", fault.ReasonOf(err), err, reason, words)
	}
}

func complaint(reason, message string) string {
	return fmt.Sprintf(`{"error": {"message": %q, "errors": [{"reason": %q}]}}`, message, reason)
}

func host(label string) string { return label + "." + dnsdriver.Zone }

func TestOddNamesAndValuesReadBack(t *testing.T) {
	d := start(t).drive()
	d.Set(dnsdriver.Zone, "A 192.0.2.1", "MX 0 .", `TXT "in quotes"`, "TXT ")
	d.Set(host("*"), "CNAME lb.example")
	d.Set(host("long"), "TXT "+strings.Repeat("é", 400))
	d.WantSettled()
}

func TestExternalDNSsRecordsAreAdoptedInPlace(t *testing.T) {
	p := start(t)
	written := google.Set{Name: host("shop") + ".", Type: "A", TTL: 60, RRDatas: []string{"192.0.2.9", "192.0.2.1"}}
	p.Put(written)
	p.SetText(host("a-shop"), "heritage=external-dns,external-dns/owner=old")
	d := p.drive()
	if owner, _ := (registry.Registry{}).Owner(host("shop"), record.A, func(name string) record.Sets { return d.Entries[name].All() }); owner != "old" {
		t.Errorf("the owner is %q", owner)
	}
	d.Apply(d.Adopt(host("shop"), record.A, "A 192.0.2.1", "A 192.0.2.9"))
	if !slices.ContainsFunc(p.Sets("home"), func(set google.Set) bool { return slices.Equal(set.RRDatas, written.RRDatas) }) {
		t.Errorf("stored %v", p.Sets("home"))
	}
	d.Set(host("shop"), "A 192.0.2.2")
	d.WantSettled()
}

func TestChangesStayWithinTheQuotas(t *testing.T) {
	p := start(t)
	d := p.drive()
	changes := d.Many(600)
	for i := range 40 {
		changes = append(changes, d.Change(host(fmt.Sprint("text", i)), "TXT "+strings.Repeat("x", 3000)))
	}
	if d.Apply(changes...); p.Writes() != 3 {
		t.Errorf("made %d calls for 270,000 bytes", p.Writes())
	}
	d.WantSettled()

	var many []string
	for i := range maxRecordsPerSet + 1 {
		many = append(many, fmt.Sprint("TXT ", i))
	}
	d.WantRefused(d.Change(host("many"), many...), "quotaExceeded")
}

func TestWritesAreConditional(t *testing.T) {
	p := start(t)
	d := p.drive()
	d.Apply(d.Many(2)...)
	p.SetAddress(host("host0"), "192.0.2.9")
	p.Remove(host("host1"), "A")
	p.SetAddress(host("new"), "192.0.2.9")
	for _, label := range []string{"host0", "host1", "new"} {
		d.WantStale(d.Change(host(label), "A 192.0.2.2"), d.Change(host("beside-"+label), "A 192.0.2.3"))
	}
}

func TestRoutingPolicyIsLeftAlone(t *testing.T) {
	p := start(t)
	p.Put(google.Set{Name: host("geo") + ".", Type: "A", TTL: 60, RoutingPolicy: []byte(`{"wrr": {"items": [{"weight": 1, "rrdatas": ["192.0.2.9"]}]}}`)})
	d := p.drive()
	if d.WantRefused(d.Adopt(host("geo"), record.A, "A 192.0.2.9"), "routing policy"); p.Writes() > 0 {
		t.Errorf("made %d writes", p.Writes())
	}
}

func TestOnlyZonesWithRecordsOfTheirOwnAreAdmitted(t *testing.T) {
	zones := []google.Zone{{Name: "inside", Domain: dnsdriver.Zone, Private: true}, {Name: "twin", Domain: dnsdriver.Zone, Private: true}}
	for _, config := range []string{"peeringConfig", "forwardingConfig", "serviceDirectoryConfig", "reverseLookupConfig"} {
		zones = append(zones, google.Zone{Name: strings.ToLower(config), Domain: dnsdriver.Zone, Private: true, Config: config})
	}
	p := start(t, zones...)
	p.config.Spec.ZoneType = v1alpha1.ZonePrivate
	p.wantReadFails(fault.InvalidSpec, "(inside, twin); name one of them in spec.google.zoneIDs")
	for id, name := range map[string]string{"inside": "inside", "1002": "twin"} {
		p.config.Spec.ZoneIDs = []string{id}
		if p.drive().Set(host("app"), "A 192.0.2.1"); len(p.Sets(name)) != 4 {
			t.Errorf("%s holds %v", name, p.Sets(name))
		}
	}
}

func TestZonesThatHideAPrivateOne(t *testing.T) {
	private := func(name, domain, config string, networks ...string) google.Zone {
		return google.Zone{Name: name, Domain: domain, Private: true, Config: config, Networks: networks}
	}
	p := start(t, private("inside", dnsdriver.Zone, "", "a", "b"), private("above", "example", "forwardingConfig", "a", "b"),
		private("office", host("office"), "forwardingConfig", "a", "b", "c"), private("back", host("back.office"), "", "a"),
		private("half", host("half"), "peeringConfig", "a"), private("rest", host("rest.half"), "peeringConfig", "b"),
		private("apart", host("apart"), "forwardingConfig", "c"))
	p.drive().WantCuts(map[string]string{host("app.office"): ""})
	p.config.Spec.ZoneType = v1alpha1.ZonePrivate
	d := p.drive()
	d.WantCuts(map[string]string{
		host("app"): "", host("app.office"): "from the zone office", host("app.back.office"): "",
		host("app.half"): "", host("app.rest.half"): "from the zone rest", host("app.apart"): "",
	})
	d.WantRefused(d.Change(host("app.office"), "A 192.0.2.1"), "from the zone office")
}

func TestReadOnlyZoneHoldsUpNoOther(t *testing.T) {
	d := start(t, google.Zone{Name: "lab", Domain: host("lab"), ReadOnly: true}).drive()
	d.WantRefused(d.Change(host("app.lab"), "A 192.0.2.1"), "dns.admin")
	d.Set(host("app"), "A 192.0.2.1")
	d.WantSettled()
}

func TestDeniedNameHoldsUpNoOther(t *testing.T) {
	p := start(t)
	d := p.drive()
	p.canned = func(r *http.Request) (int, string) {
		body, _ := io.ReadAll(r.Body)
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(host("host2"))) {
			return http.StatusForbidden, complaint("forbidden", "Forbidden")
		}
		return 0, ""
	}
	if refusals := d.Try(d.Many(5)...); len(refusals) != 1 || fault.ReasonOf(refusals[host("host2")]) != fault.AuthenticationFailed {
		t.Errorf("got %v", refusals)
	}
	d.WantSettled()
	p.answer("/changes", http.StatusForbidden, complaint("forbidden", "Forbidden"))
	d.WantDenied(d.Change(host("app"), "A 192.0.2.1"))
}

func TestFailedReadsSayWhy(t *testing.T) {
	p := start(t)
	for _, path := range []string{"/managedZones", "/rrsets"} {
		for _, body := range []string{"", "{}", `{"rrsets": []}`, "<html>"} {
			p.answer(path, http.StatusOK, body)
			p.wantReadFails(fault.BadReply, "does not answer as Cloud DNS")
		}
	}
	reasons := map[int]fault.Reason{400: fault.BadReply, 401: fault.AuthenticationFailed, 403: fault.AuthenticationFailed, 503: fault.Unreachable}
	for status, reason := range reasons {
		p.answer("/rrsets", status, complaint("oops", p.Token))
		p.wantReadFails(reason, "oops <token>")
	}
	p.answer("/managedZones", http.StatusForbidden, complaint("accessNotConfigured", "It is disabled."))
	p.wantReadFails(fault.ServiceDisabled, "enable dns.googleapis.com")
	p.answer("/token", http.StatusBadRequest, `{"error": "invalid_grant", "error_description": "`+p.Token+`"}`)
	p.wantReadFails(fault.AuthenticationFailed, "refuses the login (HTTP 400 invalid_grant)")
}

func TestThrottledWriteBacksOff(t *testing.T) {
	p := start(t)
	synctest.Test(t, func(t *testing.T) {
		d, until, throttled := dnsdriver.Drive(t, p.open()), time.Now().Add(5*time.Second), 0
		p.canned = func(*http.Request) (int, string) {
			if !time.Now().Before(until) {
				return 0, ""
			}
			throttled++
			return http.StatusForbidden, complaint("rateLimitExceeded", "Rate Limit Exceeded")
		}
		d.Apply(d.Many(10)...)
		if d.WantSettled(); throttled > 6 || p.Writes() != 1 {
			t.Errorf("%d calls were throttled, and %d made", throttled, p.Writes())
		}
	})
}

func TestSecretHoldsOnlyAServiceAccountsKey(t *testing.T) {
	p := start(t)
	key := p.config.Key
	for _, text := range []string{
		"s3cret", `{"type": "service_account", "private_key": "s3cret"}`, `{"type": "authorized_user", "refresh_token": "s3cret"}`,
		strings.Replace(key, "service_account", "external_account", 1), strings.Replace(key, "service_account", "impersonated_service_account", 1),
	} {
		p.config.Key = text
		if _, err := p.tryOpen(); fault.ReasonOf(err) != fault.InvalidSecret || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.40s: got %v", text, err)
		}
	}
	p.config.Key = key
	if p.drive(); !slices.Equal(slices.Sorted(maps.Keys(p.hosts)), []string{"dns.googleapis.com", "oauth2.googleapis.com"}) {
		t.Errorf("called %v, though only endpoint may lead elsewhere", p.hosts)
	}
	p.config.Key = strings.Replace(key, "project_id", "other", 1)
	p.wantReadFails(fault.InvalidSpec, "set google.project")

	p.config = Config{Spec: v1alpha1.GoogleBackend{Endpoint: "http://127.0.0.1:1"}}
	if _, err := p.tryOpen(); fault.ReasonOf(err) != fault.InvalidSpec {
		t.Errorf("an endpoint without a Secret: %v", err)
	}
}

func TestFenceStopsWritesAndNoLogin(t *testing.T) {
	p := start(t)
	opened, ctx := p.open(), fence.With(t.Context(), func(context.Context) error { return errors.New("the Lease is lost") })
	_, err := opened.Read(ctx)
	program.Must(t, err)
	if _, err := opened.Apply(ctx, (&dnsdriver.Driver{Backend: opened}).Many(1)); !errors.Is(err, fence.ErrRefused) || p.Writes() > 0 {
		t.Errorf("got %v, and %d writes", err, p.Writes())
	}
}
