package plan_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/removal"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/router/bgp"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/router/plan"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingress/mirroring"
)

// world is a Router that trusts the namespace infra, and a firewall with the primary lan and the backends blue and green.
type world struct {
	testing.TB
	plan.Input

	planner *plan.Planner
	now     time.Time
}

func newWorld(t testing.TB) *world {
	w := &world{TB: t, now: time.Unix(1_700_000_000, 0)}
	w.Router = &v1alpha1.Router{ObjectMeta: metav1.ObjectMeta{Name: "firewall"}, Spec: v1alpha1.RouterSpec{
		Owner: "lab", DeleteAfter: &metav1.Duration{}, DeletionLimit: new(int32(5)),
		HAProxy: &v1alpha1.RouterHAProxy{
			TrustedNamespaces: []string{"infra"}, Declared: &v1alpha1.HAProxyDeclared{},
			Ingresses: &v1alpha1.HAProxyIngresses{Frontends: []v1alpha1.HAProxyName{"lan"}, Backend: "blue", AllowedBackends: []v1alpha1.HAProxyName{"green"}},
		},
	}}
	w.Objects, w.Stored, w.planner = &haproxy.Objects{}, map[item.Package][]item.Stored{}, plan.New(w.Router)
	w.store(item.Frontend, map[string]string{"name": "lan", "status": "active", "type": "http"})
	w.store(item.Backend, map[string]string{"name": "blue"})
	w.store(item.Backend, map[string]string{"name": "green"})
	return w
}

func (w *world) store(kind item.Kind, texts map[string]string) {
	w.Stored[item.HAProxy] = append(w.Stored[item.HAProxy], item.Stored{Key: item.Key{Kind: kind, Name: texts["name"]}, Row: item.RowOf(texts)})
}

// ingress adds one with a Prefix path. Annotations are keys and values in turn.
func (w *world) ingress(namespace, name, host string, annotations ...string) *haproxy.Ingress {
	full := &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	for pair := range slices.Chunk(annotations, 2) {
		metav1.SetMetaDataAnnotation(&full.ObjectMeta, pair[0], pair[1])
	}
	full.Spec.Rules = []networkingv1.IngressRule{{Host: host, IngressRuleValue: networkingv1.IngressRuleValue{HTTP: &networkingv1.HTTPIngressRuleValue{
		Paths: []networkingv1.HTTPIngressPath{{Path: "/app", PathType: new(networkingv1.PathTypePrefix)}},
	}}}}
	reduced := haproxy.ReduceIngress(full)
	w.Objects.Ingresses = append(w.Objects.Ingresses, reduced)
	return reduced
}

func (w *world) configMap(name, text string) *haproxy.ConfigMap {
	added := &haproxy.ConfigMap{Meta: source.Meta{Ref: object.Ref{Kind: object.ConfigMap, Namespace: "infra", Name: name}}, Text: text}
	w.Objects.ConfigMaps = append(w.Objects.ConfigMaps, added)
	return added
}

func (w *world) decide() *plan.Plan {
	w.Helper()
	var err error
	if w.Selector, err = mirroring.NewSelector(w.Router); err != nil {
		w.Fatal(err)
	}
	return w.planner.Decide(w.Input, w.now)
}

func (w *world) apply(changes []plan.Write) {
	for _, change := range changes {
		w.Stored[item.HAProxy] = slices.DeleteFunc(w.Stored[item.HAProxy], func(one item.Stored) bool { return one.Key == change.Key })
		if change.Action != reconcile.Remove {
			w.Stored[item.HAProxy] = append(w.Stored[item.HAProxy], item.Stored{Key: change.Key, Row: change.After()})
		}
	}
}

// want demands these due changes and then these problems, applies the changes, and demands that no more follow.
func (w *world) want(lines ...string) *plan.Plan {
	w.Helper()
	decided := w.decide()
	var got []string
	for _, change := range decided.Due(item.HAProxy) {
		got = append(got, fmt.Sprint(change.Action, " ", change.Key))
	}
	for _, problem := range decided.Problems {
		got = append(got, fmt.Sprint(problem.Reason, " ", problem.Object.Name))
	}
	if diff := cmp.Diff(lines, got); diff != "" {
		w.Fatalf("%s%+v", diff, decided.Problems)
	}
	w.apply(decided.Due(item.HAProxy))
	if again := w.decide().Due(item.HAProxy); len(again) > 0 {
		w.Fatalf("the plan is not done after one step: %+v", again)
	}
	return decided
}

// settle applies what is due until nothing more is, and returns the last plan.
func (w *world) settle() *plan.Plan {
	w.Helper()
	for range 5 {
		decided := w.decide()
		due := decided.Due(item.HAProxy)
		if len(due) == 0 {
			return decided
		}
		w.apply(due)
	}
	w.Fatal("the plan is never done")
	return nil
}

func (w *world) wait(duration time.Duration) *plan.Plan {
	w.Helper()
	w.settle()
	w.now = w.now.Add(duration)
	return w.settle()
}

func (w *world) restart() {
	last := w.decide()
	w.Router.Status.RemovalStatus, w.Router.Status.Items = last.RemovalStatus, int32(last.Own)
	w.planner = plan.New(w.Router)
}

// apps adds an Ingress with a host of its own for each number in a range.
func (w *world) apps(from, to int) (added []object.Ref) {
	for i := from; i < to; i++ {
		added = append(added, w.ingress("shop", fmt.Sprint("app", i), fmt.Sprintf("app%d.example", i)).Ref)
	}
	return added
}

// delete removes objects under a watch.
func (w *world) delete(refs ...object.Ref) {
	for _, ref := range refs {
		w.Objects.Ingresses = slices.DeleteFunc(w.Objects.Ingresses, func(one *haproxy.Ingress) bool { return one.Ref == ref })
		w.Objects.ConfigMaps = slices.DeleteFunc(w.Objects.ConfigMaps, func(one *haproxy.ConfigMap) bool { return one.Ref == ref })
		w.planner.Note(ref, removal.Observed)
	}
}

// wantItems lets the plan settle, and demands how many items are the Router's own, and how many removals are held.
func (w *world) wantItems(own, held int) {
	w.Helper()
	decided := w.settle()
	if got := ptr.Deref(decided.HeldRemovals, v1alpha1.HeldRemovals{}); decided.Own != own || int(got.Count) != held {
		w.Fatalf("it has %d items and holds %q, want %d and %d", decided.Own, got.Names, own, held)
	}
}

// wantHeld demands exactly these held removals, and returns what approves them.
func (w *world) wantHeld(names ...string) (approve func()) {
	w.Helper()
	hold := ptr.Deref(w.decide().HeldRemovals, v1alpha1.HeldRemovals{})
	if !slices.Equal(hold.Names, names) {
		w.Fatalf("it holds %q, want %q", hold.Names, names)
	}
	return func() { w.Router.Annotations = map[string]string{v1alpha1.ApproveAnnotation: hold.ID} }
}

func (w *world) peer() {
	w.Router.Spec.BGP = &v1alpha1.RouterBGP{Template: map[string]string{"asnum": "64512"}}
	var err error
	if w.Peering, err = bgp.Compile(w.Router.Spec.BGP, ""); err != nil {
		w.Fatal(err)
	}
	w.Stored[item.FRR] = nil
}
