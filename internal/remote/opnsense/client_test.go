package opnsense_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/remote/opnsense"
	standin "github.com/portico-k8s/portico/test/fixtures/opnsense"
)

// connect spells the endpoint as it is pasted from the documentation and the downloaded key file.
func connect(t *testing.T, firewall *standin.Firewall) *opnsense.Client {
	t.Helper()
	limiters := remote.NewLimiters(state.Folder(t.TempDir()))
	limiters.Transport = firewall.Transport
	client, err := opnsense.NewClient(remote.Endpoint{
		URL: firewall.URL + "/api/", Username: "key=" + firewall.Key, Password: "secret=" + firewall.Secret,
	}, limiters)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestVersion(t *testing.T) {
	for release, version := range map[standin.Release]string{standin.Old: "25.1.12", standin.Current: "26.7.2"} {
		firewall := standin.StartInProcess(t, release, standin.Dnsmasq)
		client := connect(t, firewall)
		for denied, want := range map[string]string{"": version, "unbound": version, "diagnostics": ""} {
			firewall.Configure(standin.Settings{Denied: []string{denied}})
			if got, err := client.Version(t.Context()); err != nil || got != want {
				t.Errorf("without %q: got %q, %v, want %q", denied, got, err, want)
			}
		}
		firewall.Configure(standin.Settings{Denied: []string{"unbound", "dnsmasq"}})
		if _, err := client.Version(t.Context()); fault.ReasonOf(err) != fault.AuthenticationFailed || !strings.Contains(err.Error(), "neither") {
			t.Errorf("without any privilege: got %v", err)
		}
	}
}

func TestRejection(t *testing.T) {
	firewall := standin.StartInProcess(t, standin.Current, standin.Dnsmasq)
	err := connect(t, firewall).Put(t.Context(), opnsense.DnsmasqHosts, "00000000-0000-4000-8000-000000000000",
		opnsense.Fields{"host": "_app", "domain": "home.example", "ip": "192.0.2.10"})
	if _, rejected := errors.AsType[*opnsense.Rejection](err); !rejected || !strings.Contains(err.Error(), `host: "This value is not valid."`) {
		t.Errorf("got %v", err)
	}
}
