package pihole

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/rows"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	standin "github.com/portico-k8s/portico/test/fixtures/pihole"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	home = dnsdriver.Zone
	app  = "app." + home
)

func start(t *testing.T, edit func(*standin.State)) (*standin.Server, Config) {
	server := standin.Start(t, home)
	server.Edit(edit)
	return server, Config{Device: rows.Device{URL: server.URL, TLS: remote.TLS{CA: server.CA}}, Password: server.Password}
}

func TestLinesMadeByHandStayAsTheyAre(t *testing.T) {
	hosts := []string{"192.0.2.9 nas.home.example NAS2.home.example", "192.0.2.8 tv.home.example # lounge/1", "192.0.2.7 elsewhere.example"}
	aliases := []string{"a.home.example,b.home.example,nas.home.example,300", "old.home.example,nas.home.example,60"}
	server, config := start(t, func(state *standin.State) { state.Hosts, state.Aliases = slices.Clone(hosts), slices.Clone(aliases) })
	d := dnsdriver.Drive(t, dnsdriver.Open(t, config))
	d.WantRefused(d.Adopt("nas2."+home, record.A, "A 192.0.2.9"), "a line of its own")
	d.WantRefused(d.Adopt("tv."+home, record.A, "A 192.0.2.8"), "a line of its own")
	d.WantRefused(d.Adopt("b."+home, record.CNAME, "CNAME nas."+home), "a line of its own")
	d.Apply(d.Adopt("old."+home, record.CNAME, "CNAME nas."+home))
	if server.Writes() > 0 {
		t.Error("an adoption wrote to Pi-hole")
	}
	d.Apply(d.Change(app, "A 192.0.2.9"), d.Change("www."+home, "CNAME "+app))
	d.Apply(d.Change(app), d.Change("www."+home))
	d.WantSettled()
	if state := server.State(); !slices.Equal(state.Hosts, hosts) || !slices.Equal(state.Aliases, aliases) {
		t.Errorf("got %q and %q", state.Hosts, state.Aliases)
	}
}

func TestAliasesCostOneRestartAndAddressesNone(t *testing.T) {
	server, config := start(t, func(state *standin.State) { state.AwayAfterRestart = 1 })
	d := dnsdriver.Drive(t, dnsdriver.Open(t, config))
	d.Apply(d.Many(3)...)
	d.Apply(d.Change("a."+home, "CNAME host0."+home), d.Change("host1."+home, "CNAME host0."+home))
	d.WantSettled()
	if restarts := server.State().Restarts; restarts != 1 {
		t.Errorf("%d restarts", restarts)
	}
}

func TestARefusedAliasHoldsUpNoOther(t *testing.T) {
	_, config := start(t, func(state *standin.State) { state.Aliases = []string{"loop.example," + app} })
	d := dnsdriver.Drive(t, dnsdriver.Open(t, config))
	if refusals := d.Try(d.Change(app, "CNAME loop.example"), d.Change("www."+home, "CNAME lb.example")); len(refusals) != 1 || refusals[app] == nil {
		t.Errorf("got %v", refusals)
	}
	d.WantRefused(d.Change(app, "CNAME lb.example,other.example"), "lb.example,other.example")
	d.WantRefused(d.Change(app, "CNAME nas.example, lb.example"), "nas.example, lb.example")
	d.WantSettled()
}

func TestOneSeatIsTakenAndGivenBack(t *testing.T) {
	server, config := start(t, func(state *standin.State) { state.Seats = 1 })
	d := dnsdriver.Drive(t, dnsdriver.Open(t, config))
	d.Set(app, "A 192.0.2.1")
	server.Edit(func(state *standin.State) { state.Sessions = nil })
	d.Set(app, "A 192.0.2.2")
	if logins := server.State().Logins; logins != 2 {
		t.Errorf("%d logins", logins)
	}
	second := dnsdriver.Open(t, config)
	_, err := second.Read(t.Context())
	program.WantFault(t, err, fault.RateLimited, "max_sessions")
	program.Must(t, d.Backend.(io.Closer).Close())
	dnsdriver.Drive(t, second)
}

func TestWhatCannotBeWrittenIsNotPromised(t *testing.T) {
	for words, test := range map[string]struct {
		edit   func(*standin.State, *Config)
		reason fault.Reason
	}{
		"FTLCONF_dns_hosts":    {func(s *standin.State, _ *Config) { s.FromEnvironment = "dns.hosts" }, fault.ServiceDisabled},
		"misc.readOnly":        {func(s *standin.State, _ *Config) { s.ReadOnly = true }, fault.ServiceDisabled},
		"app_sudo":             {func(s *standin.State, _ *Config) { s.AppPassword = true }, fault.AuthenticationFailed},
		"refuses the password": {func(_ *standin.State, c *Config) { c.Password = "wrong" }, fault.AuthenticationFailed},
		"asks for a password":  {func(_ *standin.State, c *Config) { c.Password = "" }, fault.AuthenticationFailed},
		"without /admin":       {func(_ *standin.State, c *Config) { c.URL += "/admin" }, fault.BadReply},
		"tls.fingerprint":      {func(_ *standin.State, c *Config) { c.TLS.CA = nil }, fault.CertificateRejected},
	} {
		server, config := start(t, func(*standin.State) {})
		server.Edit(func(state *standin.State) { test.edit(state, &config) })
		_, err := dnsdriver.Open(t, config).Read(t.Context())
		program.WantFault(t, err, test.reason, words)
	}
	_, config := start(t, func(s *standin.State) { s.FromEnvironment, s.AppPassword, s.AppSudo = "dns.cnameRecords", true, true })
	if types := dnsdriver.Drive(t, dnsdriver.Open(t, config)).Backend.Traits().Types; slices.Contains(types, record.CNAME) {
		t.Errorf("the types are %v", types)
	}
}

// proxy sees each request before Pi-hole does.
type proxy struct {
	next   http.RoundTripper
	before func(*http.Request)
}

func (p proxy) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	p.before(request)
	return p.next.RoundTrip(request)
}

func openBehind(t *testing.T, config Config, before func(*http.Request)) backend.Backend {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(config.TLS.CA)
	next := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, DisableKeepAlives: true}
	env := backend.Env{Transport: proxy{next, before}, Ledgers: state.Folder(t.TempDir()), Place: "test"}
	opened, err := config.Open(env, backend.Scope{Target: dnsdriver.Mark.Target, Domains: []string{home}})
	program.Must(t, err)
	return opened
}

func TestSessionsThatCannotBeUsedDoNotFillTheSeats(t *testing.T) {
	_, config := start(t, func(*standin.State) {})
	_, err := openBehind(t, config, func(request *http.Request) { request.Header.Del("X-Ftl-Sid") }).Read(t.Context())
	program.WantFault(t, err, fault.AuthenticationFailed, "refuses its session")
	if pause := time.Until(fault.NotBefore(err)); pause < lostSessionPause/2 {
		t.Errorf("the next login is in %v", pause)
	}
}

func TestAnAliasThatCameFirstStaysForeign(t *testing.T) {
	server, config := start(t, func(*standin.State) {})
	d := dnsdriver.Drive(t, openBehind(t, config, func(request *http.Request) {
		if request.Method == http.MethodPut {
			server.Edit(func(state *standin.State) { state.Aliases = []string{app + ",lb.example"} })
		}
	}))
	d.WantStale(d.Change(app, "CNAME lb.example"), d.Change("nas."+home, "A 192.0.2.1"))
	d.Read()
	if entry := d.Entries[app]; !entry.Mark.IsZero() || server.State().Restarts > 0 {
		t.Errorf("read %+v, after %d restarts", entry, server.State().Restarts)
	}
}

// inProcess opens a backend whose calls pass a function first. A call for which that is false gets no answer.
func inProcess(t *testing.T, network *appliance.Network, server *standin.Server, ledgers state.Store, before func(*http.Request) bool) *dnsdriver.Driver {
	env := backend.Env{Ledgers: ledgers, Place: "test", Transport: appliance.InProcess{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !before(r) {
			panic(http.ErrAbortHandler)
		}
		network.Handlers[r.URL.Host].ServeHTTP(w, r)
	})}}
	config := Config{Device: rows.Device{URL: server.URL}, Password: server.Password}
	opened, err := config.Open(env, backend.Scope{Target: dnsdriver.Mark.Target, Domains: []string{home}})
	program.Must(t, err)
	return dnsdriver.Drive(t, opened)
}

func wantAliases(t *testing.T, server *standin.Server, want ...string) {
	t.Helper()
	slices.Sort(want)
	now := server.State()
	if !slices.Equal(slices.Sorted(slices.Values(now.Aliases)), want) || !slices.Equal(slices.Sorted(slices.Values(now.ServedAliases)), want) {
		t.Errorf("it has saved %q and serves %q, want %q", now.Aliases, now.ServedAliases, want)
	}
}

func TestAnAliasThatIsMadeDuringAWriteStays(t *testing.T) {
	for _, before63 := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			network := &appliance.Network{TB: t}
			server, want := standin.Start(network, home), []string{app + ",two.example"}
			server.Edit(func(state *standin.State) { state.AlwaysRestarts, state.AwayAfterRestart = before63, 2 })
			d := inProcess(t, network, server, state.Folder(t.TempDir()), func(r *http.Request) bool {
				if r.Method != http.MethodGet {
					want = append(want, fmt.Sprint("hand", len(want), ".", home, ",nas.example"))
					server.Edit(func(state *standin.State) { state.Aliases = append(state.Aliases, want[len(want)-1]) })
				}
				return true
			})
			d.Apply(d.Change(app, "CNAME one.example"), d.Change("www."+home, "CNAME one.example"))
			d.Set(app, "CNAME two.example")
			d.Set("www." + home)
			wantAliases(t, server, want...)
		})
	}
}

func TestAnAliasIsServedUntilItHasItsNewTarget(t *testing.T) {
	server, config := start(t, func(state *standin.State) { state.Aliases = []string{"loop.example," + app} })
	d := dnsdriver.Drive(t, dnsdriver.Open(t, config))
	d.Set(app, "CNAME one.example")
	d.Set(app, "CNAME two.example")
	d.WantRefused(d.Change(app, "CNAME loop.example"), "Invalid configuration")
	d.WantSettled()
	if wantAliases(t, server, "loop.example,"+app, app+",two.example"); server.State().Restarts != 2 {
		t.Errorf("%d restarts", server.State().Restarts)
	}
}

func TestARestartThatWasCutOffIsMadeLater(t *testing.T) {
	for _, killed := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			network, ledgers, cut := &appliance.Network{TB: t}, state.Folder(t.TempDir()), true
			server := standin.Start(network, home)
			passes := func(r *http.Request) bool { return !cut || r.Method != http.MethodDelete }
			d := inProcess(t, network, server, ledgers, passes)
			if _, err := d.Backend.Apply(t.Context(), []record.Write{d.Change(app, "CNAME lb.example"), d.Change("www."+home, "CNAME lb.example")}); err == nil {
				t.Fatal("no error")
			}
			if cut = false; killed {
				d = inProcess(t, network, server, ledgers, passes)
				d.Apply()
				if snapshot, err := d.Backend.Read(t.Context()); err != nil || snapshot.Unrepaired == "" || server.State().Restarts > 0 {
					t.Errorf("while the writer might still be at work, it read %+v, %v, after %d restarts", snapshot, err, server.State().Restarts)
				}
				time.Sleep(3 * time.Minute)
			}
			if d.Read(); d.Repair == "" {
				t.Error("it asks for no repair")
			}
			d.Apply()
			wantAliases(t, server, app+",lb.example", "www."+home+",lb.example")
		})
	}
}

// FTL goes on answering for a quarter of a second, and before 6.3 each line restarts it.
func TestAWriteOutlastsARestartThatBeginsLate(t *testing.T) {
	for _, saved := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			network, restarts := &appliance.Network{TB: t}, 0
			server := standin.Start(network, home)
			server.Edit(func(state *standin.State) { state.AlwaysRestarts = true })
			d := inProcess(t, network, server, state.Folder(t.TempDir()), func(r *http.Request) bool {
				if r.Method == http.MethodGet || restarts == server.State().Restarts {
					return true
				}
				if saved {
					network.Handlers[r.URL.Host].ServeHTTP(httptest.NewRecorder(), r)
				} else {
					restarts = server.State().Restarts
				}
				server.Edit(func(state *standin.State) { state.Away = 2 })
				return false
			})
			d.Apply(d.Change(app, "CNAME one.example"), d.Change("www."+home, "CNAME one.example"))
			d.Set(app, "CNAME two.example")
			wantAliases(t, server, app+",two.example", "www."+home+",one.example")
		})
	}
}
