package adguard

import (
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend/rows"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	standin "github.com/portico-k8s/portico/test/fixtures/adguard"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	home = dnsdriver.Zone
	app  = "app." + home
)

func start(t *testing.T, state standin.State) (*standin.Server, Config) {
	server := standin.Start(t, home)
	state.Rewrites = slices.Clone(state.Rewrites)
	server.Edit(func(stored *standin.State) { *stored = state })
	device := rows.Device{URL: server.URL, TLS: remote.TLS{Fingerprint: server.Fingerprint}}
	return server, Config{Device: device, Username: standin.Username, Password: server.Password}
}

func TestRewritesMadeByHandStayAsTheyAre(t *testing.T) {
	byHand := []standin.Rewrite{
		{Domain: "off." + home, Answer: "192.0.2.9"},
		{Domain: "public." + home, Answer: "A", Enabled: true},
		{Domain: "self." + home, Answer: "self." + home, Enabled: true},
		{Domain: "*." + home, Answer: "192.0.2.8", Enabled: true},
	}
	server, config := start(t, standin.State{Rewrites: byHand, Old: true})
	d := dnsdriver.Drive(t, dnsdriver.Open(t, config))
	for label, words := range map[string]string{"off": "switched off", "public": "upstream", "self": "upstream", "*": "not Portico's"} {
		d.WantRefused(d.Change(label+"."+home, "A 192.0.2.9"), words)
	}
	server.SetAddress("v6."+home, "2001:DB8:0::1")
	d.Read()
	d.Apply(d.Change(app, "A 192.0.2.8"), d.Adopt("v6."+home, record.AAAA, "AAAA 2001:db8::1"))
	d.Apply(d.Change(app), d.Change("v6."+home))
	if got := server.State().Rewrites; !slices.Equal(got, byHand) {
		t.Errorf("got %v", got)
	}
}

func TestAnAddressBelowAWildcardAliasIsRefused(t *testing.T) {
	_, config := start(t, standin.State{Rewrites: []standin.Rewrite{{Domain: "*.apps." + home, Answer: "lb.example", Enabled: true}}})
	d := dnsdriver.Drive(t, dnsdriver.Open(t, config))
	d.WantRefused(d.Change("a.b.apps."+home, "A 192.0.2.1"), "beats every address")
	d.Apply(d.Change("apps."+home, "A 192.0.2.1"), d.Change("a.apps."+home, "CNAME other.example"))
	if snapshot, err := d.Backend.Read(t.Context()); err != nil || !strings.Contains(snapshot.Unrepaired, "*.apps."+home) {
		t.Errorf("got %q, %v", snapshot.Unrepaired, err)
	}
}

func TestAWrongPasswordCausesNoLockout(t *testing.T) {
	server, config := start(t, standin.State{})
	wrong := config
	wrong.Password = "wrong"
	var reading sync.WaitGroup
	for range 8 {
		opened := dnsdriver.Open(t, wrong)
		reading.Go(func() {
			if _, err := opened.Read(t.Context()); fault.ReasonOf(err) != fault.AuthenticationFailed || !fault.NotBefore(err).After(time.Now()) {
				t.Errorf("got %v, with another try at %v", err, fault.NotBefore(err))
			}
		})
	}
	reading.Wait()
	if failed := server.State().FailedLogins; failed != 1 {
		t.Errorf("%d logins failed", failed)
	}
	dnsdriver.Drive(t, dnsdriver.Open(t, config))
}

func TestRewritesThatAreNotServedAreNotPromised(t *testing.T) {
	for words, state := range map[string]standin.State{"general settings": {FilteringOff: true}, "under Filters": {RewritesOff: true}} {
		_, config := start(t, state)
		_, err := dnsdriver.Open(t, config).Read(t.Context())
		program.WantFault(t, err, fault.ServiceDisabled, words)
	}
	_, config := start(t, standin.State{})
	config.URL += "/control"
	_, err := dnsdriver.Open(t, config).Read(t.Context())
	program.WantFault(t, err, fault.BadReply, "without /control")
}

func TestAnAddressStaysUntilTheNextIsListed(t *testing.T) {
	server, config := start(t, standin.State{})
	d := dnsdriver.Drive(t, dnsdriver.Open(t, config))
	d.Set(app, "A 192.0.2.1")
	server.Edit(func(state *standin.State) { state.DropsAdds = true })
	d.WantRefused(d.Change(app, "A 192.0.2.2"), "then listed A 192.0.2.1")
	d.WantSettled()
}

func TestRecordsInCustomRulesAreAdoptedAndChangedThere(t *testing.T) {
	others := []string{
		"! a comment", "||ads.example^", "|kids." + home + "^$dnsrewrite=NOERROR;A;192.0.2.7,client=tablet",
		"|a-" + app + `^$dnsrewrite=NOERROR;TXT;"heritage=external-dns,external-dns/owner=lab",important`,
		"|hidden." + home + "^$dnsrewrite=NOERROR;A;192.0.2.8",
	}
	server, config := start(t, standin.State{
		Rules:    append(slices.Clone(others), "|"+app+"^$dnsrewrite=NOERROR;A;192.0.2.1,important"),
		Rewrites: []standin.Rewrite{{Domain: "hidden." + home, Answer: "192.0.2.9", Enabled: true}},
	})
	d := dnsdriver.Drive(t, dnsdriver.Open(t, config))
	for name, want := range map[string]string{
		"a-" + app: "TXT heritage=external-dns,external-dns/owner=lab", "hidden." + home: "A 192.0.2.9", "kids." + home: "",
	} {
		if got := d.Entries[name].Unmarked.String(); got != want {
			t.Errorf("%s is read as %q, want %q", name, got, want)
		}
	}
	if d.Apply(d.Adopt(app, record.A, "A 192.0.2.1")); server.Writes() > 0 {
		t.Error("the adoption wrote to the device")
	}
	d.Set(app, "A 192.0.2.1", "A 192.0.2.2")
	dnsdriver.WantServed(t, server.Address, app, "A", "192.0.2.1", "192.0.2.2")
	d.Set(app)
	if got := server.State(); !slices.Equal(got.Rules, others) || len(got.Rewrites) != 1 {
		t.Errorf("got %v", got)
	}
}
