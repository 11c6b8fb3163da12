package connect

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"reflect"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/golden"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// references holds Routers by name, and Secrets with one value each, which serves for any key.
type references struct {
	routers map[string]v1alpha1.RouterSpec
	secrets map[string]string
	// keys are those of every other Secret.
	keys map[string]string
	// login is that of every Router.
	login remote.Endpoint
}

func (r references) Credential(ref v1alpha1.SecretRef, key string) (string, error) {
	if value, found := r.keys[key]; found {
		return value, nil
	}
	if r.secrets[ref.Name] == "" {
		return "", fault.New(fault.InvalidSecret, "Secret %s has no %s", ref.Name, key)
	}
	return r.secrets[ref.Name], nil
}

func (r references) Router(name string) (*v1alpha1.Router, error) {
	spec, found := r.routers[name]
	if !found {
		return nil, fault.New(fault.RouterNotFound, "there is no Router %s", name)
	}
	return &v1alpha1.Router{Spec: spec}, nil
}

func (r references) Endpoint(router *v1alpha1.Router) (remote.Endpoint, error) {
	endpoint := r.login
	endpoint.URL = router.Spec.Endpoint().URL
	return endpoint, nil
}

func targetWith(t *testing.T, spec string) *v1alpha1.DNSTarget {
	t.Helper()
	target := &v1alpha1.DNSTarget{}
	program.Must(t, yaml.UnmarshalStrict([]byte(spec), &target.Spec))
	return target
}

var known = references{
	routers: map[string]v1alpha1.RouterSpec{
		"pf":  {PfSense: &v1alpha1.RouterEndpoint{URL: "https://PF.example/"}},
		"opn": {OPNsense: &v1alpha1.RouterEndpoint{URL: "https://opn.example"}},
	},
	secrets: map[string]string{"key": "a2V5"},
	login:   remote.Endpoint{Username: "admin", Password: "password"},
}

// TestResolveAndPlace takes a spec from each line of its input.
func TestResolveAndPlace(t *testing.T) {
	golden.Each(t, "testdata/*.txt", func(t *testing.T, input string) string {
		text, err := os.ReadFile(input)
		program.Must(t, err)
		var got strings.Builder
		for spec := range strings.Lines(string(text)) {
			target := targetWith(t, spec)
			fmt.Fprintf(&got, "%s  place: %q\n", spec, PlaceOf(target, known))
			resolved, err := Resolve(target, known)
			if err != nil {
				fmt.Fprintf(&got, "  %s: %v\n", fault.ReasonOf(err), err)
				continue
			}
			fmt.Fprintf(&got, "  %T%+[1]v\n", resolved.(access).config)
			if again, _ := Resolve(target, known); !reflect.DeepEqual(resolved, again) {
				t.Errorf("%s resolves to a value that differs each time, so its backend would be opened again and again", spec)
			}
		}
		return got.String()
	})
}

func TestBuiltinCannotBeOpenedWhileTheServerIsDown(t *testing.T) {
	resolved, err := Resolve(targetWith(t, "builtin: {}"), known)
	program.Must(t, err)
	_, err = resolved.Open(&Shared{BuiltinDown: errors.New("the port is taken")}, backend.Scope{})
	program.WantFault(t, err, fault.NotServed, "the port is taken")
}

func TestSharedTransportCarriesTheCalls(t *testing.T) {
	busy := appliance.InProcess{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusTooManyRequests)
	})}
	shared := &Shared{Limiters: remote.NewLimiters(state.Folder(t.TempDir())), Transport: busy}
	shared.Limiters.Transport = busy
	local := references{secrets: known.secrets, login: known.login, routers: map[string]v1alpha1.RouterSpec{
		"pf":  {PfSense: &v1alpha1.RouterEndpoint{URL: "https://pf.invalid"}},
		"opn": {OPNsense: &v1alpha1.RouterEndpoint{URL: "https://opn.invalid"}},
	}}
	for _, spec := range []string{
		"router: {name: pf}", "router: {name: opn}",
		"webhook: {url: 'http://provider.invalid'}", "cloudflare: {url: 'https://api.invalid', secretRef: {name: key}}",
	} {
		resolved, err := Resolve(targetWith(t, spec), local)
		program.Must(t, err)
		opened, err := resolved.Open(shared, backend.Scope{})
		program.Must(t, err)
		_, err = opened.Read(t.Context())
		program.WantFault(t, err, fault.RateLimited, "too many calls")
	}
}
