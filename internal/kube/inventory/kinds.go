package inventory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// KindInfo says where a kind is served and how to reduce its objects.
type KindInfo struct {
	// Resource has the first of Versions.
	Resource schema.GroupVersionResource
	// Versions are those that Portico can read, best first.
	Versions   []string
	Namespaced bool
	// Custom is true if the kind comes with a CRD, which may be missing.
	Custom bool
	// LabelSelector, if set, leaves all other objects unread.
	LabelSelector string
	// New returns an empty value of the type that Reduce takes, and NewList an empty list of those.
	New, NewList func() runtime.Object
	Reduce       func(runtime.Object) Object
}

// Kinds are all that an Inventory can hold.
var Kinds = map[object.Kind]KindInfo{
	object.Ingress:       namespaced(kindOf[networkingv1.IngressList](networkingv1.SchemeGroupVersion.WithResource("ingresses"), reduceIngress)),
	object.Service:       namespaced(kindOf[corev1.ServiceList](corev1.SchemeGroupVersion.WithResource("services"), reduceService)),
	object.EndpointSlice: namespaced(kindOf[discoveryv1.EndpointSliceList](discoveryv1.SchemeGroupVersion.WithResource("endpointslices"), reduceEndpointSlice)),
	object.Namespace:     kindOf[corev1.NamespaceList](corev1.SchemeGroupVersion.WithResource("namespaces"), reduceNamespace),
	object.Node:          kindOf[corev1.NodeList](corev1.SchemeGroupVersion.WithResource("nodes"), reduceNode),

	object.Gateway:     foreignKind(gatewayGroup, "gateways", reduceGateway, "v1", "v1beta1", "v1alpha2"),
	object.ListenerSet: foreignKind(gatewayGroup, "listenersets", reduceListenerSet, "v1"),
	object.HTTPRoute:   foreignKind(gatewayGroup, "httproutes", routeReducer(object.HTTPRoute), "v1", "v1beta1", "v1alpha2"),
	object.GRPCRoute:   foreignKind(gatewayGroup, "grpcroutes", routeReducer(object.GRPCRoute), "v1", "v1alpha2"),
	object.TLSRoute:    foreignKind(gatewayGroup, "tlsroutes", routeReducer(object.TLSRoute), "v1", "v1alpha3", "v1alpha2"),
	object.TCPRoute:    foreignKind(gatewayGroup, "tcproutes", routeReducer(object.TCPRoute), "v1", "v1alpha2"),
	object.UDPRoute:    foreignKind(gatewayGroup, "udproutes", routeReducer(object.UDPRoute), "v1", "v1alpha2"),
	object.DNSEndpoint: foreignKind("externaldns.k8s.io", "dnsendpoints", reduceDNSEndpoint, "v1alpha1"),

	object.IngressController: custom(kindOf[v1alpha1.IngressControllerList](v1alpha1.GroupVersion.WithResource("ingresscontrollers"), reduceIngressController)),
}

type pointerTo[T any] interface {
	*T
	runtime.Object
}

func kindOf[List, T any, ListPointer pointerTo[List], P pointerTo[T]](resource schema.GroupVersionResource, reduce func(P) Object) KindInfo {
	return KindInfo{
		Resource: resource,
		Versions: []string{resource.Version},
		New:      func() runtime.Object { return P(new(T)) },
		NewList:  func() runtime.Object { return ListPointer(new(List)) },
		Reduce:   func(full runtime.Object) Object { return reduce(full.(P)) },
	}
}

func namespaced(info KindInfo) KindInfo {
	info.Namespaced = true
	return info
}

func custom(info KindInfo) KindInfo {
	info.Custom = true
	return info
}

func foreignKind[Spec, Status any](group, resource string, reduce func(*foreign[Spec, Status]) Object, versions ...string) KindInfo {
	info := kindOf[foreignList[Spec, Status]](schema.GroupVersionResource{Group: group, Version: versions[0], Resource: resource}, reduce)
	info.Versions = versions
	return namespaced(custom(info))
}

// foreign is an object of another project's CRD. Spec and Status declare only the fields that Portico reads,
// which are the same in all of the kind's Versions, so the rest is never held in memory.
type foreign[Spec, Status any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status"`
}

// DeepCopyObject shares Spec and Status, which nothing changes once they are decoded.
func (f *foreign[Spec, Status]) DeepCopyObject() runtime.Object {
	return &foreign[Spec, Status]{TypeMeta: f.TypeMeta, ObjectMeta: *f.DeepCopy(), Spec: f.Spec, Status: f.Status}
}

type foreignList[Spec, Status any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []foreign[Spec, Status] `json:"items"`
}

func (l *foreignList[Spec, Status]) DeepCopyObject() runtime.Object {
	return &foreignList[Spec, Status]{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: slices.Clone(l.Items)}
}
