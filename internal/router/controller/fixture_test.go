package controller

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/state/configmaps"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
)

// settled is long enough for a save and its status, and shorter than deleteAfter.
const settled = 10 * time.Second

// rig is the router part with one firewall. A call to any host but "fw" hangs until the end of the test.
type rig struct {
	*parttest.Cluster

	t        testing.TB
	firewall *pfsense.Model
	options  Options
}

func newRig(t testing.TB) *rig {
	r := &rig{Cluster: parttest.New(t), t: t, firewall: &pfsense.Model{}}
	r.firewall.Edit(item.Key{Kind: item.Neighbor, Name: "metallb"}, item.Row{})
	r.options.Limiters = remote.NewLimiters(configmaps.Logins(r.Env.Store))
	r.options.Limiters.Transport = appliance.InProcess{Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Hostname() == "fw" {
			r.firewall.ServeHTTP(w, request)
		} else {
			<-t.Context().Done()
		}
	})}
	r.Apply(`{apiVersion: v1, kind: Secret, metadata: {name: fw, namespace: portico-system}, data: {password: c2VjcmV0}}`)
	return r
}

func (r *rig) run() {
	r.Go(func(ctx context.Context) { Run(ctx, r.Env, r.options) })
}

// putRouter applies a Router whose host is its name. spec holds further fields.
func (r *rig) putRouter(name, spec string) {
	r.Apply(fmt.Sprintf(`{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: %s},
  spec: {pfsense: {url: "https://%[1]s", secretRef: {name: fw}}, %s}}`, name, spec))
}

// wantItems lets time pass, and then demands the names of the firewall's items, but for its peer group.
func (r *rig) wantItems(after time.Duration, want string) {
	r.t.Helper()
	parttest.Advance(after)
	var names []string
	for _, stored := range r.firewall.Items() {
		if stored.Name != "metallb" {
			names = append(names, stored.Name)
		}
	}
	slices.Sort(names)
	if got := strings.Join(names, " "); got != want {
		r.t.Fatalf("the firewall has %q, want %q", got, want)
	}
}

func routerNamed(name string) *v1alpha1.Router {
	return &v1alpha1.Router{ObjectMeta: metav1.ObjectMeta{Name: name}}
}
