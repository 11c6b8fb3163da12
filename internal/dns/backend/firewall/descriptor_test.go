package firewall

import (
	"errors"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/remote"
)

// routers has no Secrets.
type routers map[string]v1alpha1.RouterSpec

func (routers) Credential(v1alpha1.SecretRef, string) (string, error) {
	return "", errors.New("no Secret")
}

func (routers) Endpoint(*v1alpha1.Router) (remote.Endpoint, error) {
	return remote.Endpoint{}, errors.New("no Secret")
}

func (r routers) Router(name string) (*v1alpha1.Router, error) {
	return &v1alpha1.Router{Spec: r[name]}, nil
}

func TestTargetsShareAPlaceIfTheyNameOneServiceOfOneFirewall(t *testing.T) {
	known := routers{
		"fw":    {PfSense: &v1alpha1.RouterEndpoint{URL: "https://fw.example"}},
		"again": {PfSense: &v1alpha1.RouterEndpoint{URL: "https://FW.example/"}},
		"other": {OPNsense: &v1alpha1.RouterEndpoint{URL: "https://other.example"}},
	}
	first := &v1alpha1.DNSTargetSpec{Router: &v1alpha1.RouterBackend{Name: "fw", Service: v1alpha1.RouterServiceResolver}}
	for other, want := range map[v1alpha1.RouterBackend]bool{
		{Name: "again", Service: v1alpha1.RouterServiceResolver}: true,
		{Name: "fw", Service: v1alpha1.RouterServiceForwarder}:   false,
		{Name: "other", Service: v1alpha1.RouterServiceResolver}: false,
	} {
		if got := place(first, known) == place(&v1alpha1.DNSTargetSpec{Router: &other}, known); got != want {
			t.Errorf("%+v: the same place is %t", other, got)
		}
	}
	if _, err := resolve(first, known); err == nil {
		t.Error("a Router without its Secret was resolved")
	}
}
