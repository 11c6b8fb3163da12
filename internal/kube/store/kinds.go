package store

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// Kind says where a kind is served. Declare each kind once: the store shares a watch by this value's address.
type Kind struct {
	Name object.Kind
	// Resource has the first of Versions.
	Resource schema.GroupVersionResource
	// Versions are those that Portico can read, best first.
	Versions []string
	// Custom is true if the kind comes with a CRD, which may be missing.
	Custom bool
	// MayLackCRD is true if an aggregated API server may serve it instead.
	MayLackCRD bool
	New        func() client.Object
	NewList    func() client.ObjectList
}

// The kinds that several parts read.
var (
	ConfigMaps     = NewKind[corev1.ConfigMap, corev1.ConfigMapList](object.ConfigMap, corev1.SchemeGroupVersion, "configmaps")
	DaemonSets     = NewKind[appsv1.DaemonSet, appsv1.DaemonSetList](object.DaemonSet, appsv1.SchemeGroupVersion, "daemonsets")
	Deployments    = NewKind[appsv1.Deployment, appsv1.DeploymentList](object.Deployment, appsv1.SchemeGroupVersion, "deployments")
	EndpointSlices = NewKind[discoveryv1.EndpointSlice, discoveryv1.EndpointSliceList](object.EndpointSlice, discoveryv1.SchemeGroupVersion, "endpointslices")
	Ingresses      = NewKind[networkingv1.Ingress, networkingv1.IngressList](object.Ingress, networkingv1.SchemeGroupVersion, "ingresses")
	IngressClasses = NewKind[networkingv1.IngressClass, networkingv1.IngressClassList](object.IngressClass, networkingv1.SchemeGroupVersion, "ingressclasses")
	Namespaces     = NewKind[corev1.Namespace, corev1.NamespaceList](object.Namespace, corev1.SchemeGroupVersion, "namespaces")
	Nodes          = NewKind[corev1.Node, corev1.NodeList](object.Node, corev1.SchemeGroupVersion, "nodes")
	Pods           = NewKind[corev1.Pod, corev1.PodList](object.Pod, corev1.SchemeGroupVersion, "pods")
	Secrets        = NewKind[corev1.Secret, corev1.SecretList](object.Secret, corev1.SchemeGroupVersion, "secrets")
	Services       = NewKind[corev1.Service, corev1.ServiceList](object.Service, corev1.SchemeGroupVersion, "services")

	ServiceAccounts = NewKind[corev1.ServiceAccount, corev1.ServiceAccountList](object.ServiceAccount, corev1.SchemeGroupVersion, "serviceaccounts")
)

// Portico's own kinds.
var (
	ClusterDNSes       = ownKind[v1alpha1.ClusterDNS, v1alpha1.ClusterDNSList](object.ClusterDNS, "clusterdnses")
	DNSTargets         = ownKind[v1alpha1.DNSTarget, v1alpha1.DNSTargetList](object.DNSTarget, "dnstargets")
	ExposurePolicies   = ownKind[v1alpha1.ExposurePolicy, v1alpha1.ExposurePolicyList](object.ExposurePolicy, "exposurepolicies")
	IngressControllers = ownKind[v1alpha1.IngressController, v1alpha1.IngressControllerList](object.IngressController, "ingresscontrollers")
	Routers            = ownKind[v1alpha1.Router, v1alpha1.RouterList](object.Router, "routers")
)

type objectPointer[T any] interface {
	*T
	client.Object
}

type listPointer[T any] interface {
	*T
	client.ObjectList
}

// NewKind declares a kind that every API server has.
func NewKind[T, List any, P objectPointer[T], L listPointer[List]](name object.Kind, version schema.GroupVersion, plural string) *Kind {
	return &Kind{
		Name: name, Resource: version.WithResource(plural), Versions: []string{version.Version},
		New:     func() client.Object { return P(new(T)) },
		NewList: func() client.ObjectList { return L(new(List)) },
	}
}

func ownKind[T, List any, P objectPointer[T], L listPointer[List]](name object.Kind, plural string) *Kind {
	kind := NewKind[T, List, P, L](name, v1alpha1.GroupVersion, plural)
	kind.Custom = true
	return kind
}
