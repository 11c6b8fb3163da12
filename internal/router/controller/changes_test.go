package controller

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

func (r *rig) putIngress(name, class string) {
	r.Apply(fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, namespace: infra},
  spec: {ingressClassName: %s, rules: [{host: %[1]s.example}]}}`, name, class))
}

func (r *rig) deleteIngress(name string) {
	r.Delete(&networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "infra", Name: name}})
}

func (r *rig) putService(name string, port int) {
	r.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: infra}, spec: {type: LoadBalancer, ports: [{port: %d}]}}`, name, port))
}

// planned returns a syncer that has planned for so many Ingresses of the class public, and for a backend that follows the Service web.
func (r *rig) planned(ingresses int) *syncer {
	r.putRouter("fw", `owner: lab, haproxy: {trustedNamespaces: [infra], declared: {},
    ingresses: {frontends: [lan], backend: web, select: {ingressClasses: [public]}}}`)
	r.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: declared, namespace: infra, labels: {pfsense.org/type: declarative}},
  data: {data: "resources: [{type: frontend, definition: {name: lan, status: active, type: http}},
    {type: backend, definition: {name: web}, ha_servers: [{type: node-service, serviceName: web, servicePort: 80}]}]"}}`)
	for i := range ingresses {
		r.putIngress(fmt.Sprint("app", i), "public")
	}
	r.Env.Store.Subscribe(config.Routers).AwaitLists(r.t.Context(), time.Minute)
	s := &syncer{store: r.Env.Store, limiters: r.options.Limiters, feed: r.Env.Store.Subscribe(), resync: time.Hour}
	objects := config.Load(r.t.Context(), r.Env.Store)
	s.configure(newSetup(objects.Routers["fw"], objects))
	s.drain()
	s.feed.AwaitLists(r.t.Context(), time.Minute)
	s.pass(r.t.Context(), s.drain())
	return s
}

func TestOnlyEventsThatMatterLeadToAPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		s := r.planned(2)
		want := func(outdated bool, event string) {
			t.Helper()
			parttest.Advance(15 * time.Second)
			if s.outdated() != outdated {
				t.Errorf("%s: a pass is wanted: %t", event, outdated)
			}
			s.pass(t.Context(), s.drain())
		}
		r.putService("other", 80)
		want(false, "a Service that nothing follows")
		r.putService("web", 80)
		want(true, "the missing Service of a backend")
		r.putIngress("inner", "private")
		want(false, "an Ingress of another class")
		r.deleteIngress("inner")
		want(false, "its deletion")
		r.putIngress("new", "public")
		want(true, "a selected Ingress")
		r.putIngress("app0", "private")
		want(true, "an Ingress that leaves the selection")
		r.deleteIngress("app1")
		want(true, "a mirrored Ingress that is deleted")
		r.Apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: all, namespace: web},
  spec: {ingressClassName: public, rules: [{host: "*.example"}]}}`)
		want(true, "a wildcard")
		r.putIngress("inner", "private")
		want(true, "an Ingress of another class below that wildcard")
		r.deleteIngress("inner")
		want(true, "its deletion")
		r.Forbid("nodes")
		want(true, "a kind that becomes unknown")
		r.Allow("nodes")
		want(true, "a kind that becomes known")
	})
}

// BenchmarkUnrelatedEvent measures a change to a Service that no backend follows, from the API server to the decision.
func BenchmarkUnrelatedEvent(b *testing.B) {
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			r := newRig(b)
			s := r.planned(size)
			for port := 1; b.Loop(); port++ {
				r.putService("other", port)
				<-s.feed.Wake()
				if s.outdated() {
					b.Fatal("it leads to a pass")
				}
			}
		})
	}
}
