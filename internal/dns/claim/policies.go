package claim

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
)

// Permitted takes out of a result the names that a policy keeps from the object's namespace. It judges the final names, so
// those from a template, a listener or a Router count too. A name that cannot be judged is held: neither written nor removed.
func (s *Selector) Permitted(result Result, policies reserved.Policies) Result {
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
		verdict, why := policies.Judge(claim.Name, namespace)
		if verdict == reserved.Unknown {
			claim.Records, claim.Addressless = nil, false
			claim.Problems = append(slices.Clip(claim.Problems), claim.Problem(reserved.PolicyUnknown, "%s", why))
		}
		if verdict != reserved.Refused {
			kept = append(kept, claim)
		} else if _, covered := dnsname.Enclosing(claim.Name, s.domains); covered {
			result.Problems = append(result.Problems, claim.Problem(reserved.HostReserved, "%s", why))
		}
	}
	result.Claims = kept
	return result
}
