package claim

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// Policy is the hosts section of an ExposurePolicy whose action is Deny.
type Policy struct {
	Name string
	*reserved.Domains
}

// Policies is what ExposurePolicies say about names.
type Policies struct {
	All []Policy
	// Unread says that there may be more, of which nothing is known.
	Unread bool
	// Labels returns a namespace's, or nil if they are not known.
	Labels func(namespace string) map[string]string
}

// Permitted takes out of a result the names that a policy keeps from the object's namespace. It judges the final names, so
// those from a template, a listener or a Router count too. A name that cannot be judged is held: neither written nor removed.
func (s *Selector) Permitted(result Result, policies Policies) Result {
	if len(result.Claims) == 0 || result.Claims[0].Object.Namespace == "" || (len(policies.All) == 0 && !policies.Unread) {
		return result
	}
	read := object.Ref{Kind: object.Namespace, Name: result.Claims[0].Object.Namespace}
	namespace := reserved.Namespace{Name: read.Name, Labels: func() map[string]string {
		if !slices.Contains(result.Read, read) {
			result.Read = append(result.Read, read)
		}
		return policies.Labels(read.Name)
	}}
	var kept []Claim
	for _, claim := range result.Claims {
		verdict, problem := policies.judge(&claim, namespace)
		if verdict == reserved.Unknown {
			claim.Records, claim.Addressless, claim.Problems = nil, false, append(slices.Clip(claim.Problems), problem)
		}
		if verdict != reserved.Refused {
			kept = append(kept, claim)
		} else if _, covered := dnsname.Enclosing(claim.Name, s.domains); covered {
			result.Problems = append(result.Problems, problem)
		}
	}
	result.Claims = kept
	return result
}

func (p Policies) judge(claim *Claim, namespace reserved.Namespace) (verdict reserved.Verdict, problem reconcile.Problem) {
	if p.Unread {
		verdict = reserved.Unknown
		problem = claim.Problem(PolicyUnknown, "the ExposurePolicies cannot be read, and one may reserve the name; see the condition SourcesReadable")
	}
	for _, policy := range p.All {
		switch own, by := policy.Judge(claim.Name, namespace); own {
		case reserved.Refused:
			return own, claim.Problem(HostReserved, "the name %s; use another, or add this namespace to spec.hosts of the ExposurePolicy %s",
				by.Objection(claim.Name), policy.Name)
		case reserved.Unknown:
			verdict, problem = own, claim.Problem(PolicyUnknown, "the ExposurePolicy %s reserves %s for namespaces with %.200s, "+
				"and it is not known whether this is one; check the selector, and that the Namespace is defined and can be read", policy.Name, by.Domain, by.Owners)
		}
	}
	return verdict, problem
}
