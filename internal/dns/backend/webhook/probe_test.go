package webhook

import (
	"cmp"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
	standin "github.com/portico-k8s/portico/test/fixtures/webhook"
)

// install opens a backend with no socket. afterWrite follows each of its writes.
func install(t *testing.T, network *appliance.Network, url string, afterWrite func()) *dnsdriver.Driver {
	transport := appliance.InProcess{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.URL.Path = cmp.Or(r.URL.Path, "/") // As on the wire.
		if network.Handlers[r.URL.Host].ServeHTTP(w, r); r.Method == http.MethodPost && r.URL.Path == "/records" {
			afterWrite()
		}
	})}
	env := backend.Env{Transport: transport, Ledgers: state.Folder(t.TempDir()), Place: "webhook " + url}
	opened, err := Config{URL: url}.Open(env, backend.Scope{Target: "lan", Domains: []string{home}})
	program.Must(t, err)
	return dnsdriver.Drive(t, opened)
}

func TestAnotherInstallationLeavesAProbeToItsWriter(t *testing.T) {
	network := &appliance.Network{TB: t}
	provider := standin.Start(network, home, standin.Quirks{})
	other := install(t, network, provider.URL, func() {})
	d := install(t, network, provider.URL, func() { other.Set(app, "A 192.0.2.1") })
	d.Set("mail."+home, "MX 10 mail.example")
	wantEndpoints(t, provider, 4)
}

func TestAProbeThatIsLeftBehindGoesAfterAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		network := &appliance.Network{TB: t}
		provider := standin.Start(network, home, standin.Quirks{})
		provider.Put(byHand(hostProbeLabel+app, "MX "+mailProbeValue))
		d := install(t, network, provider.URL, func() {})
		time.Sleep(3 * time.Minute)
		if d.Read(); d.Repair == "" {
			t.Error("it asks for no repair")
		}
		d.Apply()
		wantEndpoints(t, provider, 0)
	})
}
