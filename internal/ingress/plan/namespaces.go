package plan

import (
	"cmp"
	"encoding/json"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/routing"
)

// NeedsNamespaces reports whether the decision depends on the namespaces' labels.
func (o *Observed) NeedsNamespaces() bool {
	return o.Controller.Spec.NamespaceSelector != nil || o.serving().NamespaceSelector != ""
}

// narrowNamespaces returns the writes that only take namespaces away from the running pods.
// Like an allow-list, that must not wait for the rest of the spec.
func (o *Observed) narrowNamespaces() (writes []Write) {
	for _, running := range []rollout{o.current(), o.former()} {
		before, _ := servingOf(running.object)
		after, fewer := routing.Narrowed(before, o.Controller.Spec.NamespaceSelector, o.Namespaces)
		chosen, err := routing.EngineOf(before.Engine)
		if !fewer || err != nil || !o.NeedsNamespaces() {
			continue
		}
		var spec any
		var pod *corev1.PodTemplateSpec
		if running.object.GroupVersionKind() == workload.DaemonSet {
			set := typed[appsv1.DaemonSet](running.object)
			spec, pod = &set.Spec, &set.Spec.Template
		} else {
			deployment := typed[appsv1.Deployment](running.object)
			spec, pod = &deployment.Spec, &deployment.Spec.Template
		}
		workload.LimitNamespaces(chosen, pod, after.Namespaces)
		serving, _ := json.Marshal(after) // Strings and booleans always encode.
		detail := "serves only these namespaces: " + cmp.Or(strings.Join(after.Namespaces, ", "), "none")
		writes = append(writes, o.amend(running.object, spec, string(serving), detail)...)
	}
	return writes
}
