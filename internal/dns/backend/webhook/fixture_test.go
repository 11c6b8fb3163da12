package webhook

import (
	"net/http"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	standin "github.com/portico-k8s/portico/test/fixtures/webhook"
)

const (
	home = dnsdriver.Zone
	app  = "app." + home
)

func open(t *testing.T, url string) backend.Backend {
	t.Helper()
	return openWith(t, url, state.Folder(t.TempDir()))
}

func openWith(t *testing.T, url string, ledgers state.Store) backend.Backend {
	t.Helper()
	// Closing any httptest.Server also closes connections of the default transport.
	env := backend.Env{Transport: &http.Transport{}, Ledgers: ledgers, Place: "webhook " + url}
	opened, err := Config{URL: url}.Open(env, backend.Scope{Target: "lan", Domains: []string{home}})
	if err != nil {
		t.Fatal(err)
	}
	return opened
}

func start(t *testing.T, quirks standin.Quirks, byHand ...standin.Endpoint) (*standin.Provider, *dnsdriver.Driver) {
	t.Helper()
	provider := standin.Start(t, home, quirks)
	provider.Put(byHand...)
	return provider, dnsdriver.Drive(t, open(t, provider.URL))
}

// byHand takes text such as "A 192.0.2.1".
func byHand(name, text string) standin.Endpoint {
	kind, target, _ := strings.Cut(text, " ")
	return standin.Endpoint{Name: name, Type: kind, Targets: []string{target}}
}

func dropping(kind string) func(*standin.Endpoint) {
	return func(endpoint *standin.Endpoint) {
		if endpoint.Type == kind {
			endpoint.Targets = nil
		}
	}
}

func refusing(kind string) func(standin.Endpoint) bool {
	return func(endpoint standin.Endpoint) bool { return endpoint.Type == kind }
}

func wantEndpoints(t *testing.T, provider *standin.Provider, count int) {
	t.Helper()
	if got := provider.Endpoints(); len(got) != count {
		t.Errorf("got %+v, want %d endpoints", got, count)
	}
}
