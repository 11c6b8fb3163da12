package workload

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// AdmissionRef names the policy that refuses an Ingress which asks for a guard that the engine does not read.
func AdmissionRef(controller *v1alpha1.IngressController) Ref {
	return Ref{AdmissionPolicy, "", controller.WorkloadName() + ".nginx-guards"}
}

func bindingRef(controller *v1alpha1.IngressController) Ref {
	return Ref{AdmissionBinding, "", AdmissionRef(controller).Name}
}

func admissionBindingOf(controller *v1alpha1.IngressController) *admissionv1.ValidatingAdmissionPolicyBinding {
	return &admissionv1.ValidatingAdmissionPolicyBinding{Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: AdmissionRef(controller).Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}}
}

// admissionPolicyOf is routing.LostAccessControls in CEL. Traefik's own provider serves a new path at once, so no sidecar can close it in time.
// A stored Ingress that has such a guard may still change in all but its spec.
func admissionPolicyOf(controller *v1alpha1.IngressController) *admissionv1.ValidatingAdmissionPolicy {
	spec, accepted := &controller.Spec, traffic.AcceptedBy(&controller.Spec)
	guards, keys := nginx.AccessControls(), []string{}
	maps.DeleteFunc(guards, func(key, _ string) bool { return slices.Contains(accepted.Causes, key) })
	for _, key := range accepted.Keys {
		keys = append(keys, strings.Replace(key, ":opens:", ":", 1))
	}
	// OBJECT stands for the new or the old Ingress. It comes before any of the user's text.
	of := func(object, format string, args ...any) string {
		return fmt.Sprintf(strings.ReplaceAll(format, "OBJECT", object), args...)
	}
	const (
		served = `OBJECT.spec.?ingressClassName.orValue(OBJECT.metadata.?annotations[?%s].orValue("")) == %s`
		lost   = `OBJECT.metadata.?annotations.orValue({}).filter(key, key in variables.guards && ` +
			`!(OBJECT.metadata.annotations[key].trim() in ["", variables.guards[key]]) && !(variables.owner + key.substring(%d) in variables.accepted))`
		// No router could be put above the highest priorities.
		outranks = `size(OBJECT.metadata.?annotations.orValue({}).filter(key, ` +
			`key.lowerAscii() == "traefik.ingress.kubernetes.io/router.priority" && size(OBJECT.metadata.annotations[key]) > 16))`
	)
	annotation, class := literal(routing.ClassAnnotation), literal(controller.ClassName())
	namespaces := spec.NamespaceSelector
	if spec.WatchNamespace != "" {
		namespaces = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: spec.WatchNamespace}}
	}
	return &admissionv1.ValidatingAdmissionPolicy{Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{NamespaceSelector: namespaces, ResourceRules: []admissionv1.NamedRuleWithOperations{{
			RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{networkingv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"ingresses"}},
			},
		}}},
		MatchConditions: []admissionv1.MatchCondition{{Name: "served", Expression: of("object", served, annotation, class)}},
		Variables: []admissionv1.Variable{
			{Name: "guards", Expression: literal(guards)},
			{Name: "accepted", Expression: literal(keys)},
			{Name: "owner", Expression: `request.namespace + "/" + object.metadata.name + ":"`},
			{Name: "lost", Expression: of("object", lost, len(nginx.Prefix))},
			{Name: "stored", Expression: `oldObject != null && object.spec == oldObject.spec && ` +
				of("oldObject", served+" && size("+lost+") > 0", annotation, class, len(nginx.Prefix))},
		},
		Validations: []admissionv1.Validation{{
			Expression: "size(variables.lost) == 0 || variables.stored", Reason: new(metav1.StatusReasonForbidden),
			MessageExpression: fmt.Sprintf(`%s + variables.lost[0] + %s + variables.owner + variables.lost[0].substring(%d) + " to its acceptDifferences"`,
				literal(fmt.Sprintf("the IngressController %s runs %s, which would serve this Ingress without ", controller.Name, spec.Engine)),
				literal(": restrict access in another way and remove that, set nginxCompatibility, or add "), len(nginx.Prefix)),
		}, {
			Expression: of("object", outranks) + ` == 0 || (oldObject != null && object.spec == oldObject.spec && ` + of("oldObject", outranks) + ` > 0)`,
			Reason:     new(metav1.StatusReasonForbidden),
			Message:    "router.priority may have 16 characters at most, so that the namespace which has a host and path can keep it: choose a lower one",
		}},
	}}
}

// literal writes strings, and lists and maps of them, in JSON, which CEL reads as data.
func literal[T string | []string | map[string]string](value T) string {
	text, _ := json.Marshal(value) // Strings always encode.
	return string(text)
}
