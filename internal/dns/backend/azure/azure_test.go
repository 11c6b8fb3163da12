package azure

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dns/registry"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/azure"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

func TestOddNamesAndValuesReadBack(t *testing.T) {
	inBothAPIs(t, func(t *testing.T, g *group) {
		d := g.drive()
		d.Set(dnsdriver.Zone, "A 192.0.2.1", "MX 0 .", `TXT "in quotes"`, "TXT ")
		d.Set(host("*"), "CNAME lb.example")
		d.Set(host("_sip._tcp"), "SRV 0 0 0 .")
		d.Set(host("long"), "TXT "+strings.Repeat("é", 400))
		d.WantSettled()
		dnsdriver.WantServed(t, g.Address, dnsdriver.Zone, "A", "192.0.2.1")
	})
}

func TestExternalDNSsRecordsAreAdoptedInPlace(t *testing.T) {
	inBothAPIs(t, func(t *testing.T, g *group) {
		metadata := map[string]string{"team": "shop"}
		g.Put(azure.Set{Name: host("Shop"), Type: "CNAME", TTL: 60, Records: []azure.Record{{CNAME: "LB.example."}}, Metadata: metadata})
		g.SetText(host("cname-shop"), `"heritage=external-dns,external-dns/owner=old"`) // It stores the quotes.
		d := g.drive()
		if owner, _ := (registry.Registry{}).Owner(host("shop"), record.CNAME, func(name string) record.Sets { return d.Entries[name].All() }); owner != "old" {
			t.Errorf("the owner is %q", owner)
		}
		d.Apply(d.Adopt(host("shop"), record.CNAME, "CNAME lb.example"))
		if g.Writes() != 1 {
			t.Errorf("made %d writes, want only the mark", g.Writes())
		}
		d.Set(host("shop"), "CNAME new.example")
		d.Set(host("shop"), "CNAME newer.example")
		d.WantRefused(d.Change(host("shop"), "TXT "+strings.Repeat("x", 4097)), "4096 characters")
		d.Set(host("shop"), "A 192.0.2.1")
		if got := g.stored(host("shop"), "A").Metadata; !maps.Equal(got, metadata) {
			t.Errorf("the metadata is %v", got)
		}
		d.WantSettled()
	})
}

func TestAzuresOwnSetsAreLeftAlone(t *testing.T) {
	address := []azure.Record{{IPv4Address: "192.0.2.9"}}
	for words, set := range map[string]azure.Set{
		"alias of the Azure resource front": {TargetResource: "/subscriptions/1/publicIPAddresses/front"},
		"virtual machine":                   {AutoRegistered: true, Records: address},
	} {
		g := start(t, azure.Options{Private: set.AutoRegistered})
		set.Name, set.Type = host("app"), "A"
		g.Put(set)
		d := g.drive()
		if d.WantRefused(d.Adopt(host("app"), record.A, "A 192.0.2.9"), words); g.Writes() > 0 || d.Entries[host("app")].Reserved == "" {
			t.Errorf("made %d writes, and read %+v", g.Writes(), d.Entries[host("app")])
		}
	}
}

func TestWritesAreConditional(t *testing.T) {
	for name, race := range map[string]struct{ before, after []string }{
		"creation": {nil, []string{"A 192.0.2.1"}},
		"update":   {[]string{"A 192.0.2.1"}, []string{"A 192.0.2.2"}},
		"removal":  {[]string{"A 192.0.2.1"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			g := start(t, azure.Options{})
			d := g.drive()
			d.Set(host("app"), race.before...)
			g.intercept = func(_ http.ResponseWriter, r *http.Request) bool {
				if r.Method != http.MethodGet && strings.HasSuffix(r.URL.Path, "/A/app") {
					g.SetAddress(host("app"), "192.0.2.9")
				}
				return false
			}
			d.WantStale(d.Change(host("app"), race.after...))
			if d.Read(); d.Entries[host("app")].All().String() != "A 192.0.2.9" || d.Entries[host("app")].Mark.IsZero() != (race.before == nil) {
				t.Errorf("read %+v", d.Entries[host("app")])
			}
		})
	}
}

func TestRefusedSetLeavesTheNameAsItWas(t *testing.T) {
	inBothAPIs(t, func(_ *testing.T, g *group) {
		d := g.drive()
		d.Set(host("app"), "CNAME lb.example")
		d.WantRefused(d.Change(host("app"), "TXT "+strings.Repeat("x", 4097)), "4096 characters")
		d.WantSettled()
	})
}

func TestMarkOutlastsADeletionThatWasNotMade(t *testing.T) {
	g := start(t, azure.Options{})
	d := g.drive()
	d.Set(host("app"), "A 192.0.2.1")
	g.answer(http.MethodDelete, "/A/", http.StatusOK, "")
	if _, err := d.Backend.Apply(t.Context(), []record.Write{d.Change(host("app"))}); fault.ReasonOf(err) != fault.WriteFailed {
		t.Errorf("got %v", err)
	}
	d.WantSettled()
}

func TestReadOnlyZoneHoldsUpNoOther(t *testing.T) {
	d := start(t, azure.Options{Zones: []string{host("lab")}, ReadOnly: []string{host("lab")}}).drive()
	d.WantRefused(d.Change(host("app.lab"), "A 192.0.2.1"), "DNS Zone Contributor")
	d.Set(host("app"), "A 192.0.2.1")
	d.WantSettled()
}

func TestReaderAloneIsNoTroubleOfSingleNames(t *testing.T) {
	d := start(t, azure.Options{ReadOnly: []string{dnsdriver.Zone}}).drive()
	d.WantDenied(d.Change(host("app"), "A 192.0.2.1"))
}

func TestDeniedTypeHoldsUpNoOtherName(t *testing.T) {
	g := start(t, azure.Options{})
	d := g.drive()
	g.answer(http.MethodPut, "/MX/", http.StatusForbidden, `{"error": {"code": "AuthorizationFailed"}}`)
	refusals := d.Try(d.Change(host("mail"), "MX 1 mx.example"), d.Change(host("web"), "A 192.0.2.1"))
	if len(refusals) != 1 || fault.ReasonOf(refusals[host("mail")]) != fault.AuthenticationFailed {
		t.Errorf("got %v", refusals)
	}
	d.WantSettled()
}

func TestPagesAreFetchedOnlyFromTheEndpoint(t *testing.T) {
	g := start(t, azure.Options{Zones: []string{"a.example", "b.example"}, PageSize: 2})
	g.config.Spec.Endpoint = "http://127.0.0.1:1"
	for i := range 5 {
		g.SetAddress(host(fmt.Sprint("host", i)), "192.0.2.9")
	}
	g.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		r.Host = "127.0.0.2:2" // The links and the address of the login then name this.
		if strings.HasSuffix(r.URL.Path, "openid-configuration") {
			_, _ = fmt.Fprintf(w, `{"issuer": "https://127.0.0.1:1", "authorization_endpoint": "-", "token_endpoint": "https://%s/%s/oauth2/v2.0/token"}`,
				r.Host, azure.TenantID)
			return true
		}
		return false
	}
	if d := g.drive(); len(d.Entries) != 6 || len(g.hosts) != 1 {
		t.Errorf("read %d names from %v", len(d.Entries), g.hosts)
	}
}

func TestFailedReadsSayWhy(t *testing.T) {
	g := start(t, azure.Options{})
	for _, body := range []string{"", "{}", `{"value": []}`, `{"value": [{}]}`, "<html>"} {
		g.answer(http.MethodGet, "/all", http.StatusOK, body)
		g.wantReadFails(fault.BadReply, "does not answer as Azure")
	}
	echo := `{"error": {"code": "Oops", "message": "` + g.Token + g.ClientSecret + `"}}`
	reasons := map[int]fault.Reason{400: fault.BadReply, 401: fault.AuthenticationFailed, 403: fault.AuthenticationFailed, 503: fault.Unreachable}
	for status, reason := range reasons {
		g.answer(http.MethodGet, "/all", status, echo)
		g.wantReadFails(reason, "Oops <token><clientSecret>")
	}
	g.config.Spec.ResourceGroup = "other"
	g.wantReadFails(fault.ZoneNotFound, "ResourceGroupNotFound")
}

func TestThrottledWriteWaits(t *testing.T) {
	g := start(t, azure.Options{})
	synctest.Test(t, func(t *testing.T) {
		d, until, throttled := dnsdriver.Drive(t, g.open()), time.Now().Add(17*time.Second), 0
		g.intercept = func(w http.ResponseWriter, r *http.Request) bool {
			if r.Method != http.MethodPut || !time.Now().Before(until) {
				return false
			}
			throttled++
			w.Header().Set("Retry-After", "17")
			w.WriteHeader(http.StatusTooManyRequests)
			return true
		}
		d.Set(host("app"), "A 192.0.2.1")
		if d.WantSettled(); throttled != 1 {
			t.Errorf("%d calls were throttled", throttled)
		}
	})
}

func TestAnotherWriteIsWaitedOut(t *testing.T) {
	g := start(t, azure.Options{})
	synctest.Test(t, func(t *testing.T) {
		d, until := dnsdriver.Drive(t, g.open()), time.Now().Add(3*time.Second)
		g.answer(http.MethodPut, "/A/", http.StatusConflict, `{"code": "Conflict", "message": "Another operation is pending for requested object."}`)
		pending := g.intercept
		g.intercept = func(w http.ResponseWriter, r *http.Request) bool { return time.Now().Before(until) && pending(w, r) }
		d.Set(host("app"), "A 192.0.2.1")
		d.WantSettled()
	})
}
