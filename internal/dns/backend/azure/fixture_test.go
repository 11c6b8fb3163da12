package azure

import (
	"net/http"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/azure"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// group is a stand-in that takes all calls in process, whatever their host.
type group struct {
	*azure.Server

	t      *testing.T
	config Config
	// intercept reports whether it has answered a call itself.
	intercept func(http.ResponseWriter, *http.Request) bool
	hosts     map[string]bool
}

func start(t *testing.T, options azure.Options) *group {
	options.Zones = append(options.Zones, dnsdriver.Zone)
	server := azure.Start(t, options)
	return &group{Server: server, t: t, hosts: map[string]bool{}, config: Config{
		Spec:      v1alpha1.AzureBackend{SubscriptionID: azure.SubscriptionID, ResourceGroup: azure.ResourceGroup, Private: options.Private},
		Principal: &Principal{TenantID: azure.TenantID, ClientID: azure.ClientID, Secret: server.ClientSecret},
	}}
}

func inBothAPIs(t *testing.T, test func(*testing.T, *group)) {
	for name, private := range map[string]bool{"public": false, "private": true} {
		t.Run(name, func(t *testing.T) { test(t, start(t, azure.Options{Private: private})) })
	}
}

func (g *group) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.hosts[r.URL.Scheme+"://"+r.URL.Host] = true
	if g.intercept == nil || !g.intercept(w, r) {
		g.Server.ServeHTTP(w, r)
	}
}

// answer makes the calls with a method, and a text in their path, get this reply.
func (g *group) answer(method, inPath string, status int, body string) {
	g.intercept = func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != method || !strings.Contains(r.URL.Path, inPath) {
			return false
		}
		w.WriteHeader(status)
		_, err := w.Write([]byte(body))
		return err == nil
	}
}

func (g *group) open() backend.Backend {
	opened, err := g.config.Open(backend.Env{Transport: appliance.InProcess{Handler: g}}, backend.Scope{Domains: []string{dnsdriver.Zone}})
	program.Must(g.t, err)
	return opened
}

func (g *group) drive() *dnsdriver.Driver { return dnsdriver.Drive(g.t, g.open()) }

func (g *group) wantReadFails(reason fault.Reason, words string) {
	g.t.Helper()
	_, err := g.open().Read(g.t.Context())
	if err == nil || fault.ReasonOf(err) != reason || !strings.Contains(err.Error(), words) ||
		strings.Contains(err.Error(), g.Token) || strings.Contains(err.Error(), g.config.Principal.Secret) {
		g.t.Errorf("got %s: %v; want %s with %q, and no credential", fault.ReasonOf(err), err, reason, words)
	}
}

func (g *group) stored(name, recordType string) azure.Set {
	for _, set := range g.Sets() {
		if set.Name == name && set.Type == recordType {
			return set
		}
	}
	return azure.Set{}
}

func host(label string) string { return label + "." + dnsdriver.Zone }
