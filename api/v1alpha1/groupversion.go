// Package v1alpha1 holds the kinds of the portico.dev API group.
//
// +kubebuilder:object:generate=true
// +groupName=portico.dev
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of every Portico kind.
var GroupVersion = schema.GroupVersion{Group: "portico.dev", Version: "v1alpha1"}

// AddToScheme registers Portico's kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, &Router{}, &RouterList{}, &DNSTarget{}, &DNSTargetList{})
	scheme.AddKnownTypes(GroupVersion, &ExposurePolicy{}, &ExposurePolicyList{})
	scheme.AddKnownTypes(GroupVersion, &IngressController{}, &IngressControllerList{})
	scheme.AddKnownTypes(GroupVersion, &ClusterDNS{}, &ClusterDNSList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
