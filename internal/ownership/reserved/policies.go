package reserved

import (
	"fmt"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// HostReserved is for a name that an ExposurePolicy keeps from the object's namespace, and PolicyUnknown for one that it may.
const (
	HostReserved  fault.Reason = "HostReserved"
	PolicyUnknown fault.Reason = "PolicyUnknown"
)

// Policy is the hosts section of an ExposurePolicy whose action is Deny.
type Policy struct {
	Name string
	*Domains
}

// Policies is what ExposurePolicies say about names.
type Policies struct {
	All []Policy
	// Unread says that there may be more, of which nothing is known.
	Unread bool
	// Labels returns a namespace's, or nil if they are not known.
	Labels func(namespace string) map[string]string
}

// JudgeIn is Judge for a host as an Ingress has it, in a namespace whose labels come from Labels. The empty host catches every name.
func (p Policies) JudgeIn(host, namespace string) (verdict Verdict, message string) {
	return p.Judge(dnsname.Fold(host), Namespace{Name: namespace, Labels: func() map[string]string { return p.Labels(namespace) }})
}

// Judge says whether a namespace may use a folded host. Unless it may, the message says why not, and how to mend that.
func (p Policies) Judge(host string, namespace Namespace) (verdict Verdict, message string) {
	if p.Unread {
		verdict, message = Unknown, "the ExposurePolicies cannot be read, and one may reserve the name; see the condition SourcesReadable"
	}
	for _, policy := range p.All {
		switch own, by := policy.Judge(host, namespace); own {
		case Refused:
			return own, fmt.Sprintf("the name %s; use another, or add this namespace to spec.hosts of the ExposurePolicy %s", by.Objection(host), policy.Name)
		case Unknown:
			verdict, message = own, fmt.Sprintf("the ExposurePolicy %s reserves %s for namespaces with %.200s, "+
				"and it is not known whether this is one; check the selector, and that the Namespace is defined and can be read", policy.Name, by.Domain, by.Owners)
		}
	}
	return verdict, message
}
