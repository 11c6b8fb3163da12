package gatewayapi

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

var backendTLSPolicies = store.ForeignKind[tlsPolicySpec, tlsPolicyStatus]("BackendTLSPolicy", gatewayGroup, "backendtlspolicies", "v1", "v1alpha3")

type tlsPolicySpec struct {
	TargetRefs []reference `json:"targetRefs"`
}

type tlsPolicyStatus struct {
	Ancestors []struct {
		Conditions []condition `json:"conditions"`
	} `json:"ancestors"`
}

// backendTLS names a BackendTLSPolicy for a port of a Service, if there is one, and says why its controller cannot follow it.
func backendTLS(t source.Topology, service object.Ref, port int32) (policy object.Ref, refusal string) {
	full, exists := t.Get(service).Full.(*corev1.Service)
	isTarget := func(target reference) bool {
		ref, isService := target.core(object.Service, service.Namespace)
		return exists && isService && ref == service && slices.ContainsFunc(full.Spec.Ports, func(one corev1.ServicePort) bool {
			return one.Port == port && (target.SectionName == "" || target.SectionName == one.Name)
		})
	}
	for _, one := range source.FullObjects[*store.Foreign[tlsPolicySpec, tlsPolicyStatus]](t.All(backendTLSPolicies.Name)) {
		if one.Namespace != service.Namespace || !slices.ContainsFunc(one.Spec.TargetRefs, isTarget) {
			continue
		}
		policy = object.RefOf(backendTLSPolicies.Name, one)
		for _, ancestor := range one.Status.Ancestors {
			if answer := resolvedIn(ancestor.Conditions); answer.Status == metav1.ConditionFalse && verdictIn(ancestor.Conditions) == Rejected {
				return policy, fmt.Sprintf("%s reports %s: %s", policy, answer.Reason, answer.Message)
			}
		}
	}
	return policy, ""
}
