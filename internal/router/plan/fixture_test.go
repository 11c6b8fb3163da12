package plan_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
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
