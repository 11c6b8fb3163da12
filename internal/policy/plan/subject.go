package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
	"github.com/portico-k8s/portico/internal/source"
)

// Subject is the little that an audit needs of an object.
type Subject struct {
	Ref object.Ref

	fields []field
	// parent is a Pod's ServiceAccount, or the Service of endpoints.
	parent string
	// selects says that Kubernetes keeps this Service's endpoints up to date.
	selects bool
	// manager is the controller that wrote these endpoints, by their own label.
	manager string
	// labels are a Namespace's.
	labels map[string]string
}

// field holds values that a section judges.
type field struct {
	section Section
	name    string
	values  []string
}

// Reduce takes a pointer to an object of one of the built-in kinds that Policy.Kinds returns. For any other it returns nil.
func Reduce(whole runtime.Object) *Subject {
	switch whole := whole.(type) {
	case *corev1.Service:
		return reduceService(whole)
	case *networkingv1.Ingress:
		spec, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&whole.Spec) // A struct of the API always can be.
		return newSubject(object.Ingress, whole).withHosts(whole.Annotations, spec)
	case *corev1.Endpoints: //nolint:staticcheck // Deprecated, but still served and mirrored into slices.
		s := newSubject(object.Endpoints, whole)
		s.parent, s.manager = whole.Name, whole.Labels["endpoints.kubernetes.io/managed-by"]
		var addresses []string
		for _, subset := range whole.Subsets {
			for _, address := range slices.Concat(subset.Addresses, subset.NotReadyAddresses) {
				addresses = append(addresses, address.IP)
			}
		}
		return s.with(RestrictedEndpoints, "subsets", addresses...)
	case *discoveryv1.EndpointSlice:
		s := newSubject(object.EndpointSlice, whole)
		s.parent, s.manager = whole.Labels[discoveryv1.LabelServiceName], whole.Labels[discoveryv1.LabelManagedBy]
		var addresses []string
		for _, endpoint := range whole.Endpoints {
			addresses = append(addresses, endpoint.Addresses...)
		}
		return s.with(RestrictedEndpoints, "endpoints", addresses...)
	case *corev1.Pod:
		s := newSubject(object.Pod, whole)
		s.parent = cmp.Or(whole.Spec.ServiceAccountName, whole.Spec.DeprecatedServiceAccount, "default")
		return s.withSecrets(secretsOf(&whole.Spec), whole.Spec.ImagePullSecrets)
	case *corev1.ServiceAccount:
		var secrets []string
		for _, secret := range whole.Secrets {
			secrets = append(secrets, secret.Name)
		}
		return newSubject(object.ServiceAccount, whole).withSecrets(secrets, whole.ImagePullSecrets)
	case *corev1.Namespace:
		return &Subject{Ref: object.Ref{Kind: object.Namespace, Name: whole.Name}, labels: reserved.LabelsOf(whole)}
	default:
		return nil
	}
}

func newSubject(kind object.Kind, whole metav1.Object) *Subject {
	return &Subject{Ref: object.RefOf(kind, whole)}
}

func reduceService(service *corev1.Service) *Subject {
	s := newSubject(object.Service, service).withHosts(service.Annotations, nil).
		with(ServiceTypes, "spec.type", string(service.Spec.Type)).
		with(ExternalIPs, "spec.externalIPs", service.Spec.ExternalIPs...).
		with(LoadBalancerIPs, "spec.loadBalancerIP", service.Spec.LoadBalancerIP)
	s.selects = len(service.Spec.Selector) > 0 && service.Spec.Type != corev1.ServiceTypeExternalName
	for _, key := range AddressAnnotations {
		if text, ok := service.Annotations[key]; ok {
			s.with(LoadBalancerIPs, "the annotation "+key, splitAddresses(text)...)
		}
	}
	return s.with(LoadBalancerStatus, "status.loadBalancer.ingress", source.BalancerAddresses(service)...)
}

// with adds a field, each of whose values it keeps once. An empty value asks for nothing.
func (s *Subject) with(section Section, name string, values ...string) *Subject {
	if values = source.Distinct(values); len(values) > 0 {
		s.fields = append(s.fields, field{section, name, values})
	}
	return s
}

// withSecrets names the fields as a ServiceAccount does, for a Pod too.
func (s *Subject) withSecrets(secrets []string, pullSecrets []corev1.LocalObjectReference) *Subject {
	var pulled []string
	for _, secret := range pullSecrets {
		pulled = append(pulled, secret.Name)
	}
	return s.with(LimitSecretReferences, "secrets", secrets...).with(LimitSecretReferences, "imagePullSecrets", pulled...)
}

// has may be called on nil, which has nothing.
func (s *Subject) has(name, value string) bool {
	return s != nil && slices.ContainsFunc(s.fields, func(f field) bool { return f.name == name && slices.Contains(f.values, value) })
}
