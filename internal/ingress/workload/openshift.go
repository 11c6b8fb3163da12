package workload

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

// assignedAnnotation is on pods that were made for a user whom OpenShift assigns.
const assignedAnnotation = "portico.dev/assigned-user"

// unconstrained are the namespaces in which OpenShift assigns no user, although they have a range. Others say so by a label.
var unconstrained = []string{"default", "kube-system", "kube-public", "openshift", "openshift-infra", "openshift-node"}

// AssignedUser returns the user that OpenShift gives the pods of a namespace, or 0 where it gives none.
func AssignedUser(namespace *corev1.Namespace) int64 {
	if level := namespace.Labels["openshift.io/run-level"]; level == "0" || level == "1" || slices.Contains(unconstrained, namespace.Name) {
		return 0
	}
	// A range is FIRST/SIZE or FIRST-LAST.
	first, _, _ := strings.Cut(strings.Replace(namespace.Annotations["openshift.io/sa.scc.uid-range"], "-", "/", 1), "/")
	user, err := strconv.ParseInt(first, 10, 32)
	if err != nil {
		return 0
	}
	return user
}

// HasAssignedUser reports whether a pod was made with Choices.AssignedUser.
func HasAssignedUser(pod metav1.ObjectMeta) bool {
	return metav1.HasAnnotation(pod, assignedAnnotation)
}

// dropIDs leaves the user and the group to OpenShift. The host network takes a constraint that an administrator grants,
// and privileged assigns no user. So there the pod names the namespace's own, which every such constraint admits.
func dropIDs(pod *engine.Pod, spec *v1alpha1.IngressControllerSpec, assigned int64) {
	for _, security := range []*corev1.SecurityContext{pod.Init.SecurityContext, pod.Container.SecurityContext, pod.Sidecar.SecurityContext} {
		if security == nil {
			continue
		}
		security.RunAsGroup = nil
		switch {
		case !*security.RunAsNonRoot: // It needs root for its ports.
		case spec.Publish.Type == v1alpha1.PublishHostNetwork:
			security.RunAsUser = &assigned
		default:
			security.RunAsUser = nil
		}
	}
}
