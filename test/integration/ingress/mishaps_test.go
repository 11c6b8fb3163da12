//go:build integration

package ingress

import (
	"errors"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func refusedWrite(s *sandbox) {
	const narrow = "198.51.100.7/32"
	other := s.open("port-holder", spec{})
	w := s.open(s.name, spec{Publish: v1alpha1.IngressPublish{AllowedSourceRanges: []string{"198.51.100.0/24"}}})
	w.edit(func(spec *spec) {
		spec.Publish.NodePorts.HTTP, spec.Publish.AllowedSourceRanges = other.liveService().Spec.Ports[0].NodePort, []string{narrow}
	})
	w.wait("Degraded=True/WriteFailed", "already allocated")
	s.want("ranges", w.liveService().Spec.LoadBalancerSourceRanges, []string{narrow})
	w.byHand(func(service *corev1.Service) { service.Spec.LoadBalancerSourceRanges = nil })
	w.waitService(func(service *corev1.Service) bool { return slices.Equal(rangesOf(service), []string{narrow}) })
}

func retainedService(s *sandbox) {
	first := s.open(s.name, spec{DeletionPolicy: v1alpha1.DeletionPolicyRetain})
	controller := first.controller()
	s.Delete(controller)
	s.WaitGone(controller)
	w := s.open(s.name, spec{Publish: v1alpha1.IngressPublish{ServiceName: "inside"}})
	w.wait("Ready=False/NotOurs", "Service retained-service/portico-retained-service", "second way")
	s.wantAbsent(&corev1.Service{}, s.name, "inside")
	s.Delete(first.liveService())
	w.edit(func(spec *spec) { spec.Domain = "apps.example.com" })
	w.wait("Degraded=False")
}

func unfinishedAdoption(s *sandbox) {
	theirs := harness.LoadBalancer(s.name, "production", "edge.example.com", "192.0.2.80")
	theirs.Spec.Selector, theirs.Spec.Ports = map[string]string{"app": "earlier"}, []corev1.ServicePort{{Name: "http", Port: 80}}
	s.Put(theirs, &networkingv1.IngressClass{
		ObjectMeta: metav1.ObjectMeta{Name: s.name}, Spec: networkingv1.IngressClassSpec{Controller: "k8s.io/ingress-nginx"},
	})
	s.putIngress("shop", s.name, nil)
	w := s.open(s.name, spec{AdoptClass: true, Publish: v1alpha1.IngressPublish{ServiceName: theirs.Name, AdoptService: true}})
	w.wait("Progressing=True/AwaitingPods")
	s.waitIngress("shop", "192.0.2.80")
	controller := w.controller()
	s.Delete(controller)
	s.WaitGone(controller)
	s.wantAbsent(&appsv1.Deployment{}, s.name, "portico-"+s.name)
	s.want("the Service's owner", w.liveService().Labels[v1alpha1.IngressControllerLabel], "")
	s.want("the selector", w.liveService().Spec.Selector, theirs.Spec.Selector)
	s.want("the class's labels", read[networkingv1.IngressClass](s, "", s.name).Labels, "map[]")
	s.waitIngress("shop", "192.0.2.80")
}

func forbiddenExternalIP(s *sandbox) {
	w := s.open(s.name, spec{Publish: v1alpha1.IngressPublish{AllowedSourceRanges: []string{"198.51.100.0/24"}}})
	before := w.byHand(func(service *corev1.Service) { service.Spec.ExternalIPs = []string{"192.0.2.7"} })
	w.waitStatus(func(status *v1alpha1.IngressControllerStatus) bool { return len(status.Addresses) > 0 })

	inNamespace := &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: s.name}}
	name := metav1.ObjectMeta{Name: s.name}
	s.Put(&admissionv1.ValidatingAdmissionPolicy{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{NamespaceSelector: inNamespace, ResourceRules: []admissionv1.NamedRuleWithOperations{{
			RuleWithOperations: admissionv1.RuleWithOperations{
				Operations: []admissionv1.OperationType{admissionv1.Create},
				Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"services"}},
			},
		}}},
		Validations: []admissionv1.Validation{{Expression: "!has(object.spec.externalIPs)", Reason: new(metav1.StatusReasonForbidden)}},
	}}, &admissionv1.ValidatingAdmissionPolicyBinding{ObjectMeta: name, Spec: admissionv1.ValidatingAdmissionPolicyBindingSpec{
		PolicyName: s.name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny},
	}})
	program.Eventually(s, func() error {
		probe := harness.LoadBalancer(s.name, "probe", "probe.example.com")
		probe.Spec.ExternalIPs = before.Spec.ExternalIPs
		if err := s.Client.Create(s.Context(), probe, client.DryRunAll); !apierrors.IsForbidden(err) {
			return errors.Join(errors.New("the policy is not in force"), err)
		}
		return nil
	})

	s.Delete(before)
	s.WaitEvent(w.controller(), "ExternalIPsDropped", "192.0.2.7")
	after := w.liveService()
	s.want("the new Service", []any{after.Spec.ExternalIPs, rangesOf(after), allocations(after)}, []any{"[]", rangesOf(before), allocations(before)})
}
