package plan_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/removal"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/router/plan"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestAnEventLeavesOtherIngressesSettled(t *testing.T) {
	w := installed(t, "first")
	w.apps(0, 20)
	w.settle()
	w.ingress("shop", "more", "app7.example")
	if due := w.decide().Due(item.HAProxy); len(due) != 1 || w.planner.Settled() != 19 {
		t.Errorf("%d Ingresses are settled, want all but the two of one host; it plans %+v", w.planner.Settled(), due)
	}
}

func TestAWildcardThatComesToBeSelectedLeavesOutSettledHosts(t *testing.T) {
	w := installed(t, "first")
	w.Router.Spec.HAProxy.Ingresses.Select = &v1alpha1.IngressSelection{NamespaceSelector: &metav1.LabelSelector{MatchLabels: labels.Set{"edge": "yes"}}}
	w.Objects.Namespaces = map[string]labels.Labels{"shop": labels.Set{"edge": "yes"}}
	w.apps(0, 5)
	w.ingress("guest", "all", "*.example")
	w.settle()
	w.Objects.Namespaces["guest"] = labels.Set{"edge": "yes"}
	if due := w.decide().Due(item.HAProxy); len(due) != 1 || strings.Count(fmt.Sprint(due[0].Fields), "^app") != 5 {
		t.Errorf("it plans %+v", due)
	}
}

func TestAFrontendThatKeepsAHostFromARivalIsNotSettled(t *testing.T) {
	w := installed(t, "first")
	edited := w.apps(0, 20)[0]
	w.settle()
	w.ingress("guest", "rival", "app0.example", mirroring.BackendAnnotation, "green")
	w.settle()
	w.delete(edited)
	w.ingress(edited.Namespace, edited.Name, "new.example")
	w.wait(time.Hour)
	w.wantHeld("host/app0.example")
	if settled := w.planner.Settled(); settled != 19 {
		t.Errorf("%d Ingresses are settled, want all but the holder and its rival", settled)
	}
}

// The names are few, so that they collide. The frontends of a/b-c and a-b/c come to the same one.
var (
	someNamespaces = []string{"a", "a-b", "infra"}
	someIngresses  = []string{"c", "b-c", "d", "e"}
	someHosts      = []string{"p.example", "q.example", "r.example", "s.other", "t.other", "u.other", "v.other", "w.other", "P.example", "*.example", ""}
	someFrontends  = []string{"lan", "tls", "own", "lan-a-d-lab"}
	someBackends   = []string{"blue", "green", "red"}
	someResources  = []string{
		`{type: backend, definition: {name: red}}`,
		`{type: backend, definition: {name: red}, ha_servers: [{type: node-service, serviceName: web, servicePort: 80}]}`,
		`{type: frontend, definition: {name: own, type: http, status: active}}`,
		`{type: frontend, definition: {name: own, type: https, status: active}}`,
		`{type: frontend, definition: {name: lan-a-d-lab, type: http, status: active}}`,
		`{type: frontend, definition: {name: below, secondary: "yes", primary_frontend: lan-a-d-lab}}`,
	}
)

// twoPlanners shows each event to a planner that settles Ingresses, and to one that decides them all.
type twoPlanners struct {
	*world

	rapid  *rapid.T
	random *rand.Rand
	all    *plan.Planner
}

func pick[T any](w *twoPlanners, from ...T) T { return from[w.random.IntN(len(from))] }

func (w *twoPlanners) rarely() bool { return w.random.IntN(5) == 0 }

func TestSettlingChangesNoPlan(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		w := &twoPlanners{world: installed(t, "first"), rapid: r, random: rand.New(rand.NewPCG(rapid.Uint64().Draw(r, "seed"), 0))}
		w.all = plan.New(w.Router)
		w.store(item.Frontend, map[string]string{"name": "tls", "status": "active", "type": "https"})
		w.Router.Spec.DeleteAfter.Duration, w.Router.Spec.DeletionLimit = pick(w, 0, time.Minute), new(pick[int32](w, 5, 1))
		w.Router.Spec.HAProxy.Ingresses.AllowedFrontends = []v1alpha1.HAProxyName{"tls", "own"}
		w.Router.Spec.HAProxy.Ingresses.AllowedBackends = []v1alpha1.HAProxyName{"green", "red"}
		w.Router.Spec.HAProxy.Ingresses.Select = &v1alpha1.IngressSelection{NamespaceSelector: &metav1.LabelSelector{MatchLabels: labels.Set{"edge": "yes"}}}
		w.Objects.Namespaces = map[string]labels.Labels{}
		for _, name := range someNamespaces {
			w.Objects.Namespaces[name] = labels.Set{"edge": "yes"}
		}
		for range 6 {
			w.putIngress()
		}
		for range 20 {
			for range pick(w, 2, 2, 2, 1, 3) {
				if due := w.compare().Due(item.HAProxy); !w.rarely() {
					w.apply(due)
				}
			}
			w.Rejected, w.Objects.Unknown = nil, nil
			pick(w, w.putIngress, w.putIngress, w.putIngress, w.deleteIngress, w.editByHand, w.editByHand, w.declare, w.changeSurroundings)()
			w.now = w.now.Add(pick(w, 0, time.Minute))
		}
	})
}

func (w *twoPlanners) compare() *plan.Plan {
	var err error
	w.Selector, err = mirroring.NewSelector(w.Router)
	program.Must(w, err)
	got, want := w.planner.Decide(w.Input, w.now), w.all.DecideAll(w.Input, w.now)
	if !reflect.DeepEqual(want, got) {
		w.rapid.Fatalf("the plans differ (-all +settling):\n%s", cmp.Diff(want, got))
	}
	for _, ingress := range w.Objects.Ingresses {
		if got := w.planner.Follows(ingress.Ref); got != w.all.Follows(ingress.Ref) {
			w.rapid.Fatalf("it follows %s: %t", ingress.Ref, got)
		}
	}
	if want.HeldRemovals != nil && w.rarely() {
		w.Router.Annotations = map[string]string{v1alpha1.ApproveAnnotation: want.HeldRemovals.ID}
	}
	return got
}

func (w *twoPlanners) remove(ref object.Ref) object.Ref {
	w.delete(ref)
	w.all.Note(ref, removal.Observed)
	return ref
}

func (w *twoPlanners) anyIngress() object.Ref {
	return object.Ref{Kind: object.Ingress, Namespace: pick(w, someNamespaces...), Name: pick(w, someIngresses...)}
}

func (w *twoPlanners) deleteIngress() { w.remove(w.anyIngress()) }

func (w *twoPlanners) putIngress() {
	var annotations []string
	for _, pair := range [][]string{
		{mirroring.FrontendAnnotation, pick(w, someFrontends...) + pick(w, "", ",lan")},
		{mirroring.BackendAnnotation, pick(w, someBackends...)},
		{mirroring.EnabledAnnotation, "false"},
		{mirroring.TemplateAnnotation, pick(w, `{"backend_serverpool": "green"}`, `{"backend_serverpool": "red"}`, "broken")},
	} {
		if w.rarely() {
			annotations = append(annotations, pair...)
		}
	}
	ref := w.remove(w.anyIngress())
	added := w.ingress(ref.Namespace, ref.Name, pick(w, someHosts...), annotations...)
	if w.rarely() {
		added.Rules = append(added.Rules, haproxy.Rule{Host: pick(w, someHosts...), Fallback: true})
	}
	if w.rarely() {
		added.Rules[0].Paths = []haproxy.Path{{Type: "Prefix", Text: pick(w, "/a", "/a/b")}}
	}
	if w.rarely() { // It is the oldest.
		w.Objects.Ingresses = slices.Insert(w.Objects.Ingresses[:len(w.Objects.Ingresses)-1], 0, added)
	}
}

func (w *twoPlanners) declare() {
	name := pick(w, "one", "two")
	w.remove(object.Ref{Kind: object.ConfigMap, Namespace: "infra", Name: name})
	if !w.rarely() {
		w.configMap(name, fmt.Sprintf("resources: [%s, %s]", pick(w, someResources...), pick(w, someResources...)))
	}
}

// editByHand changes, copies or removes an item, or gives it a mark that another installation would write.
func (w *twoPlanners) editByHand() {
	items := w.Stored[item.HAProxy]
	at := w.random.IntN(len(items))
	row := maps.Clone(items[at].Row)
	remark := func(old, next string) func() {
		return func() { row.Set("descr", strings.Replace(row.Text("descr"), old, next, 1)) }
	}
	items[at].Row = row
	pick(w,
		func() {},
		func() { row.Set("status", pick(w, "active", "disabled")) },
		func() { row.SetHosts([]string{pick(w, someHosts...)}) },
		func() { w.Stored[item.HAProxy] = append(items, items[at]) },
		func() { w.Stored[item.HAProxy] = slices.Delete(items, max(at, 4), max(at+1, 4)) },
		func() {
			row.Append("ha_acls", item.RowOf(map[string]string{"name": "hand", "expression": "host_matches", "value": pick(w, someHosts...)}))
			row.Append("a_actionitems", item.RowOf(map[string]string{"action": "use_backend", "acl": "hand", "use_backendbackend": "green"}))
		},
		remark("portico/", "once/"), remark(" id="+first, ""), remark("id="+first, "id="+second), remark("/c ", "/d "), remark("/d ", "/e "),
	)()
}

func (w *twoPlanners) changeSurroundings() {
	pick(w,
		func() { w.Objects.Namespaces[pick(w, someNamespaces...)] = labels.Set{"edge": pick(w, "yes", "no")} },
		func() { w.Objects.Unknown = map[object.Kind]string{haproxy.UnsettledFiles: "changing"} },
		func() { w.Router.Spec.HAProxy.Ingresses.Backend = pick[v1alpha1.HAProxyName](w, "blue", "green") },
		func() { w.Rejected = map[object.Ref]string{w.anyIngress(): "no"} },
		func() {
			w.Rejected = map[object.Ref]string{{Kind: object.ConfigMap, Namespace: "infra", Name: "one"}: "no"}
		},
		func() { w.Objects.Unknown = map[object.Kind]string{object.Service: "forbidden"} },
		w.peer, w.reserve,
	)()
}

func (w *twoPlanners) reserve() {
	if len(w.Objects.Policies.All) == 0 {
		domains, err := reserved.Parse(&v1alpha1.ExposurePolicySpec{Hosts: []v1alpha1.HostRule{
			{Domains: []string{"other"}, NamespaceSelector: metav1.LabelSelector{MatchLabels: labels.Set{"team": "yes"}}},
		}})
		program.Must(w, err)
		w.Objects.Policies.All = []reserved.Policy{{Name: "hosts", Domains: domains}}
	}
	refused := pick(w, "none", "a", "a-b")
	w.Objects.Policies.Labels = func(namespace string) map[string]string {
		if namespace == refused {
			return labels.Set{"team": "no"}
		}
		return labels.Set{"team": "yes"}
	}
}
