//go:build simulate

package simulate

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/soak/model"
)

const (
	edge        = "edge"
	edgeService = "portico-public"
)

// allowList is an IngressController whose Service has an allow-list.
type allowList struct {
	*installation

	// declared says that the list is in the spec. Otherwise it is only ever set on the Service, by hand.
	declared bool
	model    model.Service
	// deleted says that a hand has deleted the Service, which a finalizer may still hold.
	deleted bool
}

func (in *installation) addAllowList() {
	a := &allowList{installation: in, declared: in.random("allow-list").IntN(2) == 0, model: model.Service{Name: edgeService}}
	in.record("%s: the allow-list of %s is in the spec: %t", setUpMark, edgeService, a.declared)
	a.putSpec(a.nextList())
	if !a.declared {
		in.after(warmUp/2, func() { a.putSpec(nil) })
	}
	in.observers, in.checks = append(in.observers, a.judge), append(in.checks, a.converged)
	in.racers = append(in.racers, func(r *http.Request) bool {
		return strings.HasSuffix(r.URL.Path, "/services/"+edgeService) && a.editService(in.random("race", in.moment()))
	})
	in.inStorm("IngressController", 15*time.Second, func(*rand.Rand) {
		if a.declared {
			a.putSpec(a.nextList())
		} else {
			a.putSpec(nil)
		}
	})
	in.inStorm("Service", 10*time.Second, func(draw *rand.Rand) {
		if a.editService(draw) {
			in.recordFault(objectEdited, edgeService)
		}
	})
}

func (a *allowList) nextList() []string {
	n := a.next()
	ranges := []string{fmt.Sprintf("10.%d.%d.0/24", 128+n/256, n%256)}
	a.record("%s is to allow %s", edgeService, ranges)
	a.model.Allow(ranges)
	return ranges
}

// putSpec also changes a label, which makes Portico write the Service.
func (a *allowList) putSpec(ranges []string) {
	publish := fmt.Sprintf(`labels: {edit: "%d"}`, a.next())
	if ranges != nil {
		publish += fmt.Sprintf(", allowedSourceRanges: %q", ranges)
	}
	a.apply(`{apiVersion: portico.dev/v1alpha1, kind: IngressController, metadata: {name: public}, spec: {namespace: %s, publish: {%s}}}`, edge, publish)
}

func (a *allowList) judge(c change) {
	if c.resource != "services" || c.object().GetName() != edgeService {
		return
	}
	version := model.Version{Created: c.before == nil, Deleted: c.after == nil}
	version.Ranges, _, _ = unstructured.NestedStringSlice(c.object().Object, "spec", "loadBalancerSourceRanges")
	version.ByHand = c.by == nil || (version.Deleted && a.deleted)
	a.deleted = a.deleted && !version.Deleted
	a.record("%s is now %+v", edgeService, version)
	a.violate(a.model.Judge(version))
}

// editService deletes the Service, or clears, widens or replaces its ranges. It reports whether there was one.
func (a *allowList) editService(draw *rand.Rand) bool {
	var (
		controller v1alpha1.IngressController
		edited     corev1.Service
	)
	if !a.get(edge, edgeService, &edited) || edited.DeletionTimestamp != nil {
		return false
	}
	a.get("", "public", &controller)
	// A list that was set and cleared again before Portico looked is lost. One that is deleted with the Service is not.
	remembered := a.declared || slices.Equal(controller.Status.AllowedSourceRanges, a.model.Wanted())
	switch action, ranges := draw.IntN(4), &edited.Spec.LoadBalancerSourceRanges; {
	case action == 0:
		a.deleted = true
		return a.remove("v1", "Service", edge, edgeService)
	case action == 1 && remembered && len(*ranges) > 0:
		*ranges = nil
	case a.declared:
		*ranges = append(*ranges, "10.0.0.0/8")
	default:
		*ranges = a.nextList()
	}
	program.Must(a, a.server.Client.Update(a.Context(), &edited))
	return true
}

func (a *allowList) converged() *model.Violation {
	var got corev1.Service
	a.get(edge, edgeService, &got)
	if ranges := got.Spec.LoadBalancerSourceRanges; got.DeletionTimestamp != nil || !slices.Equal(ranges, a.model.Wanted()) {
		return diverges(edgeService, "has the ranges %q and the finalizers %q, want %q", ranges, got.Finalizers, a.model.Wanted())
	}
	return nil
}
