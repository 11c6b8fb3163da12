package plan

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// appliedAnnotation holds a digest of what was last applied, which is how a field that is no longer wanted is noticed.
const appliedAnnotation = "portico.dev/applied"

// converge returns the changes that lead to the wanted objects, and reports those that are someone else's.
func (p *Plan) converge(o *Observed, objects []*unstructured.Unstructured, widens []string) (changes []Write) {
	spec := &o.Controller.Spec
	wantedRefs := map[workload.Ref]bool{}
	for _, wanted := range objects {
		ref := workload.RefOf(wanted)
		wantedRefs[ref] = true
		addDigest(wanted)
		change := newWrite(reconcile.Create, ref, nil, wanted)
		if ref.RunsPods() {
			change.Widens = widens
			if spec.Autoscaling != nil {
				// Leaving the field out would reset it to 1.
				_ = unstructured.SetNestedField(wanted.Object, int64(cmp.Or(o.current().desired, spec.Autoscaling.MinReplicas)), "spec", "replicas") // spec is a map.
			}
		}
		if live := o.Objects[ref]; live == nil || p.compare(o, &change, live, wanted) {
			changes = append(changes, change)
		}
	}
	if len(changes) == 0 {
		changes = o.handOver()
	}
	// Pods that are being replaced still need their class, their files and their rights. A Deployment does not count those that drain.
	draining := slices.ContainsFunc(o.Pods, func(pod corev1.Pod) bool { return pod.DeletionTimestamp != nil || o.isFormer(&pod) })
	settled := len(changes) == 0 && !o.current().hasOldPods && o.former().object == nil && !draining
	for _, ref := range o.ownRefs() {
		if !wantedRefs[ref] && ref != workload.PreflightRef(o.Controller) && (settled || ref.Kind == workload.Autoscaler) {
			changes = append(changes, newWrite(reconcile.Delete, ref, o.Objects[ref], nil))
		}
	}
	return changes
}

// compare completes the change to an object that exists, and reports whether there is any to make.
func (p *Plan) compare(o *Observed, change *Write, live, wanted *unstructured.Unstructured) bool {
	spec, ref := &o.Controller.Spec, change.Ref
	adoptField := ""
	if ref.Kind == workload.IngressClass {
		adoptField = "adoptClass"
	}
	if notOwned := workload.NotOwned(o.Controller, ref, live, adoptField, adoptField != "" && spec.AdoptClass); notOwned != "" {
		p.report(ReasonNotOurs, notOwned)
		return false
	}
	change.Action, change.Live = reconcile.Update, live
	if o.own(ref) == nil {
		change.Action = reconcile.Adopt
	}
	if from, to := classController(live), classController(wanted); from != to {
		change.Action, change.Recreates = reconcile.Recreate, true
		if spec.Publish.Recreate != v1alpha1.RecreateWhenNeeded {
			p.RecreateRequired = fmt.Sprintf("%s cannot change its controller from %s to %s in place. It must be deleted and made again, which can stop "+
				"its Ingresses until new pods serve. Set publish.recreate to WhenNeeded, or undo the change", ref, from, to)
		}
	}
	if settings, configMap := o.settings(spec.Engine); ref == configMap {
		change.Widens = settings.Loosened(dataOf(live), appliedData(live, wanted))
	}
	paths := drift("", wanted.Object, live.Object)
	change.Details = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return strings.HasSuffix(path, appliedAnnotation) })
	if len(change.Details) == 0 {
		change.Details = []string{"loses fields that the spec no longer sets"}
	}
	return len(paths) > 0
}

func addDigest(object *unstructured.Unstructured) {
	text, _ := json.Marshal(object) // It holds nothing but JSON's own types.
	digest := fmt.Sprintf("%.8x", sha256.Sum256(text))
	_ = unstructured.SetNestedField(object.Object, digest, "metadata", "annotations", appliedAnnotation) // metadata is a map.
}

// drift returns the paths at which live lacks what wanted has. What the server or others have added is no drift.
func drift(path string, wanted, live any) (paths []string) {
	switch wanted := wanted.(type) {
	case nil:
	case map[string]any:
		fields, _ := live.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			paths = append(paths, drift(strings.TrimPrefix(path+"."+key, "."), wanted[key], fields[key])...)
		}
	case []any:
		items, _ := live.([]any)
		for _, item := range wanted {
			fields, isObject := item.(map[string]any)
			if !isObject && len(items) != len(wanted) {
				return []string{path}
			}
			if name, named := fields["name"].(string); named {
				paths = append(paths, drift(path+"["+name+"]", item, itemNamed(items, name))...)
			} else if !slices.ContainsFunc(items, func(present any) bool { return len(drift("", item, present)) == 0 }) {
				return []string{path}
			}
		}
	default:
		if wanted != live {
			return []string{path}
		}
	}
	return paths
}

func itemNamed(items []any, name string) any {
	for _, item := range items {
		if fields, _ := item.(map[string]any); fields["name"] == name {
			return item
		}
	}
	return nil
}

// ownRefs returns the IngressController's objects in the order in which to delete them.
func (o *Observed) ownRefs() []workload.Ref {
	fixed := workload.Refs(o.Controller)
	classes := slices.DeleteFunc(slices.Collect(maps.Keys(o.Objects)), func(ref workload.Ref) bool { return slices.Contains(fixed, ref) })
	slices.SortFunc(classes, func(a, b workload.Ref) int { return cmp.Compare(a.String(), b.String()) })
	return slices.DeleteFunc(append(fixed, classes...), func(ref workload.Ref) bool { return o.own(ref) == nil })
}
