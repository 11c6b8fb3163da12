package controller_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dns/controller"
	"github.com/portico-k8s/portico/internal/kube/state/configmaps"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// settled is long enough for a write and its status, and shorter than deleteAfter.
const settled = 10 * time.Second

// rig is the DNS part, with a Router and a firewall for each name given to start.
type rig struct {
	*parttest.Cluster

	t         *testing.T
	firewalls firewalls
	stop      func()
}

// firewalls carries each call to the firewall that is its host.
type firewalls map[string]*opnsense.Firewall

func (f firewalls) RoundTrip(request *http.Request) (*http.Response, error) {
	return f[request.URL.Hostname()].Transport.RoundTrip(request)
}

func start(t *testing.T, names ...string) *rig {
	r := &rig{Cluster: parttest.New(t), t: t, firewalls: firewalls{}}
	for _, name := range names {
		firewall := opnsense.StartInProcess(t, opnsense.Current, opnsense.Unbound)
		r.firewalls[name] = firewall
		r.Apply(fmt.Sprintf(`---
{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: %s}, spec: {opnsense: {url: "https://%[1]s", secretRef: {name: %[1]s}}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: %[1]s, namespace: portico-system}, data: {apiKey: %s, apiSecret: %s}}`,
			name, base64.StdEncoding.EncodeToString([]byte(firewall.Key)), base64.StdEncoding.EncodeToString([]byte(firewall.Secret))))
	}
	r.run()
	return r
}

func (r *rig) run() {
	shared := &connect.Shared{
		Limiters: remote.NewLimiters(configmaps.Logins(r.Env.Store)), Builtin: builtin.NewStorage(configmaps.Records(r.Env.Store), nil),
	}
	shared.Limiters.Transport = r.firewalls
	r.stop = r.Go(func(ctx context.Context) { controller.Run(ctx, r.Env, controller.Options{Shared: shared}) })
}

// putTarget applies a DNSTarget on the firewall of the same name. spec holds further fields.
func (r *rig) putTarget(name, spec string) {
	r.Apply(fmt.Sprintf(`{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: %s},
  spec: {owner: home, domains: [apps.example], router: {name: %[1]s}, %s}}`, name, spec))
}

func (r *rig) putIngresses(names ...string) {
	for _, name := range names {
		r.Apply(fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, namespace: apps},
  spec: {rules: [{host: %[1]s.apps.example}]}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}`, name))
	}
}

func (r *rig) approve(name string) {
	before := parttest.Get(r.Cluster, target(name))
	after := before.DeepCopy()
	metav1.SetMetaDataAnnotation(&after.ObjectMeta, v1alpha1.ApproveAnnotation, before.Status.HeldRemovals.ID)
	program.Must(r.t, r.Client.Patch(r.t.Context(), after, client.MergeFrom(before)))
}

// wantHosts lets time pass, and then demands the first labels of the names that a firewall has saved.
func (r *rig) wantHosts(after time.Duration, firewall, want string) {
	r.t.Helper()
	parttest.Advance(after)
	var hosts []string
	for _, row := range r.firewalls[firewall].Rows() {
		if row["domain"] == "apps.example" {
			hosts = append(hosts, row["hostname"])
		}
	}
	slices.Sort(hosts)
	if got := strings.Join(hosts, " "); got != want {
		r.t.Fatalf("%s has %q, want %q", firewall, got, want)
	}
}

// wantAddress asks the firewall lan.
func (r *rig) wantAddress(name, want string) {
	r.t.Helper()
	if got, err := r.firewalls["lan"].Lookup(name+".apps.example", "A"); err != nil || strings.Join(got, " ") != want {
		r.t.Errorf("%s is %v, %v; want %s", name, got, err, want)
	}
}

func target(name string) *v1alpha1.DNSTarget {
	return &v1alpha1.DNSTarget{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func ingress(name string) *networkingv1.Ingress {
	return &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: name}}
}
