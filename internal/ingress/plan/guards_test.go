package plan_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// apply stores what the plan writes.
func apply(o *plan.Observed) {
	for _, change := range plan.Decide(o).Changes {
		switch wanted := change.Wanted.(type) {
		case *unstructured.Unstructured:
			o.Objects[change.Ref] = wanted
		case *corev1.Service:
			o.Service = wanted
		}
	}
}

// edited is a cluster in which one spec was in force, and another has just been written.
func edited(t *testing.T, before, after string) *plan.Observed {
	t.Helper()
	o := observed(t, before)
	apply(o)
	o.Controller = observed(t, after).Controller
	return o
}

func widenings(o *plan.Observed) string {
	var widens []string
	for _, change := range plan.Decide(o).Changes {
		widens = append(widens, change.Widens...)
	}
	return strings.Join(widens, "; ")
}

// wantProblem demands one problem that contains want, or none if that is empty.
func wantProblem(t *testing.T, o *plan.Observed, want string) {
	t.Helper()
	got := plan.Decide(o).Problems
	if len(got) != min(1, len(want)) || !strings.Contains(fmt.Sprint(got), want) {
		t.Errorf("got the problems %v, want %q", got, want)
	}
}

func TestOldClassOutlastsDrainingPods(t *testing.T) {
	o := edited(t, "className: old", "className: new")
	apply(o)
	o.Pods = []corev1.Pod{{}, {ObjectMeta: metav1.ObjectMeta{DeletionTimestamp: new(metav1.Now())}}}
	if changes := plan.Decide(o).Changes; len(changes) > 0 {
		t.Errorf("while a pod drains: got %v, want nothing", changes)
	}
	o.Pods = o.Pods[:1]
	if changes := plan.Decide(o).Changes; len(changes) != 1 || changes[0].Action != reconcile.Delete || changes[0].Ref.Name != "old" {
		t.Errorf("got %v, want the old class deleted", changes)
	}
}

func TestLoosenedSettingsWiden(t *testing.T) {
	const nginx, limited = "engine: IngressNGINX\nconfig: ", "{whitelist-source-range: 10.0.0.0/16}"
	for config, want := range map[string]string{
		"{}":                                    "nginx no longer applies whitelist-source-range",
		"{whitelist-source-range: 10.0.0.0/8}":  "whitelist-source-range lets in more",
		"{whitelist-source-range: 10.0.0.0/24}": "",
	} {
		if got := widenings(edited(t, nginx+limited, nginx+config)); got != want {
			t.Errorf("%s: got %q, want %q", config, got, want)
		}
	}
	byHand := edited(t, nginx+limited, nginx+"{}")
	byHand.Objects[workload.Ref{Kind: workload.ConfigMap, Namespace: "ingress", Name: "portico-public"}].SetManagedFields([]metav1.ManagedFieldsEntry{
		{Manager: "kubectl-edit", FieldsV1: metav1.NewFieldsV1(`{"f:data":{"f:whitelist-source-range":{}}}`)},
	})
	if got := widenings(byHand); got != "" {
		t.Errorf("a key that was set by hand stays, but got %q", got)
	}
}

func TestCompatibilityStopsForTraefiksControls(t *testing.T) {
	const compatible = "nginxCompatibility: true\n"
	for _, key := range []string{"traefik.ingress.kubernetes.io/router.middlewares", "traefik.ingress.kubernetes.io/router.entrypoints"} {
		with := func(o *plan.Observed) *plan.Observed {
			o.Ingresses = []networkingv1.Ingress{{
				ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "admin", Annotations: map[string]string{key: "office"}},
				Spec:       networkingv1.IngressSpec{IngressClassName: new("public")},
			}}
			return o
		}
		wantProblem(t, with(edited(t, "{}", compatible)), "shop/admin ("+key)
		wantProblem(t, with(edited(t, "engine: IngressNGINX", compatible)), "")
		if got := widenings(with(edited(t, "{}", compatible+"acceptIgnoredAnnotations: ["+key+"]"))); !strings.Contains(got, key) {
			t.Errorf("once accepted: got %q, want it flagged", got)
		}
	}
}

func TestTheOlderControllerWins(t *testing.T) {
	for spec, want := range map[string]string{
		"className: shared":  "rival asks for the class shared",
		"defaultClass: true": "rival asks for the default class",
		"{nginxCompatibility: true, serveWithoutClass: true}": "rival asks for the Ingresses that name no class",
	} {
		withPeer := func(o *plan.Observed, older time.Duration) *plan.Observed {
			o.Controller.CreationTimestamp = metav1.Now()
			peer := o.Controller.DeepCopy()
			peer.Name, peer.CreationTimestamp.Time = "rival", peer.CreationTimestamp.Add(-older)
			o.Peers = []v1alpha1.IngressController{*o.Controller, *peer}
			return o
		}
		wantProblem(t, withPeer(observed(t, spec), time.Hour), want)
		wantProblem(t, withPeer(observed(t, spec), 0), "")
		wantProblem(t, withPeer(edited(t, spec, spec), time.Hour), "") // Whoever has it keeps it.
	}
}

func TestSecondDefaultClass(t *testing.T) {
	o, theirs := observed(t, "defaultClass: true"), &unstructured.Unstructured{}
	theirs.SetAnnotations(map[string]string{networkingv1.AnnotationIsDefaultIngressClass: "true"})
	o.Objects[workload.Ref{Kind: workload.IngressClass, Name: "theirs"}] = theirs
	wantProblem(t, o, "theirs is already the default")
}
