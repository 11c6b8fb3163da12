//go:build integration

package ingress

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

const (
	rangesAnnotation = corev1.AnnotationLoadBalancerSourceRangesKey
	theirFinalizer   = "service.kubernetes.io/load-balancer-cleanup"
)

// sourceRanges is the test for CVE-2020-27836. It runs random histories, and checks every version of
// the Service that ever existed. -rapid.checks asks for more histories.
func sourceRanges(s *sandbox) {
	defaults := map[string]string{"rapid.checks": "8", "rapid.steps": "20", "rapid.nofailfile": "true"}
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		harness.Must(s, flag.Set(name, value))
	}
	// A failure of the sandbox passes rapid by, which then prints no seed.
	seed := flag.Lookup("rapid.seed").Value
	if seed.String() == "0" {
		harness.Must(s, seed.Set(fmt.Sprint(rand.Uint64N(1e9)+1)))
	}
	s.Logf("RAPID_SEED=%s repeats these histories", seed)
	histories, taken := 0, map[string]int{}
	rapid.Check(s.TB, func(t *rapid.T) {
		histories++
		h := newHistory(s, t, fmt.Sprint("history-", histories))
		steps := map[string]func(*rapid.T){}
		for name, act := range map[string]func(){
			"set the spec's ranges": h.setSpec, "remove the spec's ranges": h.removeSpec,
			"set the field": h.setField, "set the annotation": h.setAnnotation, "clear by hand": h.clear,
			"change the scope": h.changeScope, "allow or forbid recreation": h.toggleRecreate, "change something else": h.changeOther,
			"add others' fields": h.decorate, "delete by hand": h.delete, "set and delete at once": h.setAndDelete,
			"set while down": h.setWhileDown, "delete while down": h.deleteWhileDown, "crash in a recreation": h.crashInRecreation,
			"set and delete while down": h.setAndDeleteWhileDown,
		} {
			steps[name] = func(*rapid.T) {
				h.acceptable = [][]string{h.inForce}
				act()
				taken[name]++
				h.check()
			}
		}
		t.Repeat(steps)
	})
	s.Logf("%d histories, with the steps %v", histories, taken)
}

// history is one IngressController, and a model of what its Service must be.
type history struct {
	*subject

	t        *rapid.T
	versions watch.Interface
	// seen is the last version that was checked, and cleared one whose ranges were removed by hand.
	seen, cleared string
	inPlace       bool
	publish       v1alpha1.IngressPublish

	inForce []string
	// acceptable are the ranges that the Service may have at any moment of this step.
	acceptable   [][]string
	scopeInForce v1alpha1.PublishScope
	allocations  string
	clusterIP    string
	decorated    bool
	// finalized is the Service that has another's finalizer, and uid the one that must still exist, if known.
	finalized, uid types.UID
}

func newHistory(s *sandbox, t *rapid.T, name string) *history {
	platform := rapid.SampledFrom([]v1alpha1.Platform{v1alpha1.PlatformAWS, v1alpha1.PlatformAzure, v1alpha1.PlatformIBM}).Draw(t, "platform")
	h := &history{t: t, inPlace: platform == v1alpha1.PlatformAzure, scopeInForce: v1alpha1.ScopeExternal}
	h.publish = v1alpha1.IngressPublish{Platform: platform, Scope: h.scopeInForce}
	if platform == v1alpha1.PlatformAzure { // Without it, an internal load balancer does not enforce ranges that are in an annotation.
		h.publish.Annotations = map[string]string{"service.beta.kubernetes.io/azure-deny-all-except-load-balancer-source-ranges": "true"}
	}
	h.subject = s.open(name, spec{Publish: h.publish})
	first := h.liveService()
	h.allocations, h.clusterIP, h.uid = allocations(first), first.Spec.ClusterIP, first.UID
	var err error
	h.versions, err = s.Client.Watch(s.Context(), &corev1.ServiceList{}, client.InNamespace(s.name), client.MatchingFields{"metadata.name": first.Name},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: first.ResourceVersion}})
	harness.Must(s, err)
	h.seen = first.ResourceVersion
	t.Cleanup(func() {
		h.versions.Stop()
		s.Delete(h.controller())
	})
	return h
}

func rangesOf(service *corev1.Service) []string {
	if ranges := service.Spec.LoadBalancerSourceRanges; len(ranges) > 0 {
		return ranges
	}
	return strings.FieldsFunc(service.Annotations[rangesAnnotation], func(r rune) bool { return r == ',' })
}

func (h *history) check() {
	h.wait("Ready")
	live := h.waitService(func(service *corev1.Service) bool {
		// A new Service is judged at once, and an edited one once the operator has had its turn.
		return service.DeletionTimestamp == nil && (service.UID != h.uid || slices.Equal(rangesOf(service), h.inForce))
	})
	if h.uid != "" && live.UID != h.uid {
		h.t.Fatalf("the Service was recreated unasked")
	}
	h.uid, h.acceptable = live.UID, append(h.acceptable, h.inForce)
	for h.seen != live.ResourceVersion {
		event := <-h.versions.ResultChan()
		version := event.Object.(*corev1.Service)
		h.seen = version.ResourceVersion
		ranges := rangesOf(version)
		byHand := version.ResourceVersion == h.cleared
		if !byHand && !slices.ContainsFunc(h.acceptable, func(allowed []string) bool { return slices.Equal(allowed, ranges) }) ||
			event.Type == watch.Added && !slices.Equal(ranges, h.inForce) {
			h.t.Fatalf("the Service was %s with the ranges %q, want %q", event.Type, ranges, h.acceptable)
		}
	}
	if got := allocations(live); got != h.allocations {
		// The API server's repair loop can allocate a deleted Service's cluster IP again, which then is taken for a minute.
		var orphan networkingv1.IPAddress
		err := h.Client.Get(h.Context(), client.ObjectKey{Name: h.clusterIP}, &orphan)
		if err != nil || live.Spec.ClusterIP == h.clusterIP || orphan.Spec.ParentRef.Name != live.Name {
			h.t.Fatalf("the allocations are %s, want %s", got, h.allocations)
		}
		h.allocations, h.clusterIP = got, live.Spec.ClusterIP
	}
	if h.decorated && (live.Annotations["example.com/theirs"] != "kept" || !slices.Equal(live.Spec.ExternalIPs, []string{"192.0.2.7"})) {
		h.t.Fatalf("others' fields were lost: %v", live)
	}
	if live.UID == h.finalized && !slices.Contains(live.Finalizers, theirFinalizer) {
		h.t.Fatalf("another's finalizer was removed")
	}
	h.waitStatus(func(status *v1alpha1.IngressControllerStatus) bool {
		return slices.Equal(status.AllowedSourceRanges, h.inForce) && status.Scope == h.scopeInForce &&
			strings.Contains(string(status.LastService.Raw), string(live.UID)) && strings.Contains(string(status.LastService.Raw), "theirs") == h.decorated &&
			harness.HasCondition(status.Conditions, "RecreateRequired=True") == (h.scopeInForce != h.publish.Scope)
	})
}

func (h *history) draw() []string {
	networks := rapid.SampledFrom([]string{"198.51.100.0/24", "198.51.100.7/32", "203.0.113.0/25", "10.0.0.0/8", "2001:db8::/32"})
	return rapid.SliceOfNDistinct(networks, 1, 3, rapid.ID).Draw(h.t, "ranges")
}

// sendSpec also plays the provider, which lets a Service go once it is asked to.
func (h *history) sendSpec() {
	h.edit(func(spec *spec) {
		spec.Publish.Scope, spec.Publish.Recreate, spec.Publish.AllowedSourceRanges = h.publish.Scope, h.publish.Recreate, h.publish.AllowedSourceRanges
	})
	if h.scopeInForce != h.publish.Scope && h.inPlace {
		h.scopeInForce = h.publish.Scope
	} else if h.scopeInForce != h.publish.Scope && h.publish.Recreate == v1alpha1.RecreateWhenNeeded {
		h.letGo()
	}
}

func (h *history) letGo() {
	if h.finalized == h.uid {
		h.byHand(func(service *corev1.Service) { controllerutil.RemoveFinalizer(service, theirFinalizer) })
	}
	h.uid, h.scopeInForce = "", h.publish.Scope
}

func (h *history) setSpec() {
	h.inForce = h.draw()
	h.publish.AllowedSourceRanges = h.inForce
	h.sendSpec()
}

func (h *history) removeSpec() {
	h.publish.AllowedSourceRanges = nil
	h.sendSpec()
}

// setByHand returns ranges that stay, unless the spec has its own.
func (h *history) setByHand() []string {
	ranges := h.draw()
	h.acceptable = append(h.acceptable, ranges)
	if h.publish.AllowedSourceRanges == nil {
		h.inForce = ranges
	}
	return ranges
}

func (h *history) setField() {
	ranges := h.setByHand()
	h.byHand(func(service *corev1.Service) {
		service.Spec.LoadBalancerSourceRanges = ranges
		if h.publish.Platform == v1alpha1.PlatformAzure { // It refuses a Service that has both.
			delete(service.Annotations, rangesAnnotation)
		}
	})
}

func (h *history) setAnnotation() {
	ranges := h.setByHand()
	h.byHand(func(service *corev1.Service) {
		service.Spec.LoadBalancerSourceRanges, service.Annotations[rangesAnnotation] = nil, strings.Join(ranges, ",")
	})
}

func (h *history) clear() {
	h.cleared = h.byHand(func(service *corev1.Service) {
		service.Spec.LoadBalancerSourceRanges = nil
		delete(service.Annotations, rangesAnnotation)
	}).ResourceVersion
}

func (h *history) flipScope() {
	h.publish.Scope = map[v1alpha1.PublishScope]v1alpha1.PublishScope{
		v1alpha1.ScopeExternal: v1alpha1.ScopeInternal, v1alpha1.ScopeInternal: v1alpha1.ScopeExternal,
	}[h.scopeInForce]
}

func (h *history) changeScope() {
	h.flipScope()
	h.sendSpec()
}

func (h *history) toggleRecreate() {
	h.publish.Recreate = rapid.SampledFrom([]v1alpha1.RecreatePolicy{v1alpha1.RecreateNever, v1alpha1.RecreateWhenNeeded}).Draw(h.t, "recreate")
	h.sendSpec()
}

func (h *history) changeOther() {
	value := rapid.StringMatching(`[a-z]{1,3}`).Draw(h.t, "label")
	h.edit(func(spec *spec) { spec.Publish.Labels = map[string]string{value: value} })
}

func (h *history) addFinalizer() {
	h.finalized = h.byHand(func(service *corev1.Service) { controllerutil.AddFinalizer(service, theirFinalizer) }).UID
}

func (h *history) decorate() {
	h.decorated = true
	h.addFinalizer()
	h.byHand(func(service *corev1.Service) {
		service.Annotations["example.com/theirs"], service.Spec.ExternalIPs = "kept", []string{"192.0.2.7"}
	})
}

func (h *history) delete() {
	h.Delete(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: h.service.Namespace, Name: h.service.Name}})
	h.letGo()
}

func (h *history) setAndDelete() {
	h.setField()
	h.delete()
}

// restart returns once the operator has answered an edit, and so is watching again.
func (h *history) restart() {
	h.operator.Start()
	h.edit(func(spec *spec) { *spec.DrainSeconds++ })
}

func (h *history) setWhileDown() {
	h.operator.Kill()
	h.setField()
	h.restart()
}

func (h *history) deleteWhileDown() {
	h.operator.Kill()
	h.delete()
	h.restart()
}

func (h *history) setAndDeleteWhileDown() {
	h.operator.Kill()
	h.setAndDelete()
	h.restart()
}

func (h *history) crashInRecreation() {
	if h.inPlace {
		h.t.Skip("this platform never recreates")
	}
	h.addFinalizer()
	h.flipScope()
	h.publish.Recreate = v1alpha1.RecreateWhenNeeded
	h.editOnly(func(spec *spec) { spec.Publish.Scope, spec.Publish.Recreate = h.publish.Scope, h.publish.Recreate })
	h.waitService(func(service *corev1.Service) bool { return service.DeletionTimestamp != nil })
	h.operator.Kill()
	h.letGo()
	h.restart()
}
