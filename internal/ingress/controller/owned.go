package controller

import (
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/routing/engine/traefik"
)

var (
	roles    = store.NewKind[rbacv1.ClusterRole, rbacv1.ClusterRoleList]("ClusterRole", rbacv1.SchemeGroupVersion, "clusterroles")
	bindings = store.NewKind[rbacv1.ClusterRoleBinding, rbacv1.ClusterRoleBindingList](
		"ClusterRoleBinding", rbacv1.SchemeGroupVersion, "clusterrolebindings")
	budgets = store.NewKind[policyv1.PodDisruptionBudget, policyv1.PodDisruptionBudgetList](
		"PodDisruptionBudget", policyv1.SchemeGroupVersion, "poddisruptionbudgets")
	autoscalers = store.NewKind[autoscalingv2.HorizontalPodAutoscaler, autoscalingv2.HorizontalPodAutoscalerList](
		"HorizontalPodAutoscaler", autoscalingv2.SchemeGroupVersion, "horizontalpodautoscalers")
	admissionPolicies = store.NewKind[admissionv1.ValidatingAdmissionPolicy, admissionv1.ValidatingAdmissionPolicyList](
		"ValidatingAdmissionPolicy", admissionv1.SchemeGroupVersion, "validatingadmissionpolicies")
	admissionBindings = store.NewKind[admissionv1.ValidatingAdmissionPolicyBinding, admissionv1.ValidatingAdmissionPolicyBindingList](
		"ValidatingAdmissionPolicyBinding", admissionv1.SchemeGroupVersion, "validatingadmissionpolicybindings")
)

// ownedQueries follow all of the IngressControllers' objects but their Services. Each event names the IngressController.
var ownedQueries = []store.Need{
	owned(store.Deployments), owned(store.Pods), owned(store.ConfigMaps), owned(store.ServiceAccounts), owned(store.IngressClasses),
	owned(store.DaemonSets), owned(roles), owned(bindings), owned(budgets), owned(autoscalers), owned(admissionPolicies), owned(admissionBindings),
}

// namespaceLabels is followed only by the worker of an IngressController that has a namespaceSelector.
var namespaceLabels = &store.Query[map[string]string]{Selection: store.Selection{Kind: store.Namespaces}, Reduce: client.Object.GetLabels}

// ownedVersion is enough to tell that an object has changed.
type ownedVersion struct{ controller, version string }

func owned(kind *store.Kind) *store.Query[ownedVersion] {
	return &store.Query[ownedVersion]{
		Selection: labelled(kind),
		Parent:    func(kept ownedVersion) string { return kept.controller },
		Reduce: func(full client.Object) ownedVersion {
			// An autoscaler's status changes with every measurement.
			if autoscaler, ok := full.(*autoscalingv2.HorizontalPodAutoscaler); ok {
				return ownedVersion{controllerOf(full), autoscaler.Spec.String()}
			}
			// The pods write this one at each new path.
			if strings.HasSuffix(full.GetName(), traefik.HoldersSuffix) {
				return ownedVersion{controller: controllerOf(full)}
			}
			return ownedVersion{controllerOf(full), full.GetResourceVersion()}
		},
	}
}

func labelled(kind *store.Kind) store.Selection {
	return store.Selection{Kind: kind, LabelSelector: v1alpha1.IngressControllerLabel}
}

func controllerOf(owned metav1.Object) string {
	return owned.GetLabels()[v1alpha1.IngressControllerLabel]
}
