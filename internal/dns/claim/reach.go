package claim

import (
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/source"
)

// Reach returns all names that an object can claim under a selector that IsBounded, and whose annotations it would report only if it
// covers one of them. It returns dnsname.AnyHost for an object that depends on others, or has something to report to every DNSTarget.
func Reach(claimant source.Object) []string {
	selector := unrestrictedFor(claimant)
	selector.selection.StatusOnly = true // With a target annotation, an object may look up less.
	result := selector.Claims(claimant, noObjects{})
	if len(result.Read)+len(result.Problems) > 0 || (len(result.Claims) == 0 && len(claimant.Metadata().Annotations) > 0) {
		return []string{dnsname.AnyHost}
	}
	names := make([]string, len(result.Claims))
	for i := range result.Claims {
		names[i] = result.Claims[i].Name
	}
	return names
}

// IsBounded reports whether the selector makes no names of its own.
func (s *Selector) IsBounded() bool {
	return s.template == nil && s.mirror == nil && !s.selection.K8sGateway
}
