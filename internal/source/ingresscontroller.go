package source

import (
	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// IngressController is what DNS needs of Portico's own kind.
type IngressController struct {
	Meta
	Class, Domain string
	// Addresses are the IPs and host names in its status.
	Addresses []string
}

func reduceIngressController(full *v1alpha1.IngressController) Object {
	return &IngressController{
		Meta:  metaOf(object.IngressController, &full.ObjectMeta),
		Class: full.ClassName(), Domain: full.Spec.Domain, Addresses: full.Status.Addresses,
	}
}
