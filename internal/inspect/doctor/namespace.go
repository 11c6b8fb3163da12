package doctor

import (
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// confinement is what a user of one namespace is told once, in place of each list that was forbidden.
type confinement struct {
	summary  string
	refusals []store.Refusal
}

// confined goes by the two kinds that every role for doctor grants, so that one optional right does not make a user one of a namespace.
func (s *Snapshot) confined(from Source) bool {
	services, ingresses := s.lists[object.Service], s.lists[object.Ingress]
	return from.Fallback != "" && (services.within+ingresses.within != "" || (apierrors.IsForbidden(services.err) && apierrors.IsForbidden(ingresses.err)))
}

// readable returns the store for a read that takes its kinds whole or not at all.
func (s *Snapshot) readable(from Source) *store.Store {
	if s.confined(from) {
		return from.Store.Within(from.Fallback)
	}
	return from.Store
}

// noteConfinement comes after all reads. It asks the store what was forbidden, and so covers every kind that anything reads.
func (s *Snapshot) noteConfinement(from Source) {
	if !s.confined(from) {
		return
	}
	s.confinement = &confinement{refusals: from.Store.Refusals()}
	if s.lists[object.Service].within+s.lists[object.Ingress].within == "" {
		s.confinement.summary = fmt.Sprintf("you may list neither Services nor Ingresses, in the whole cluster or in the namespace %s; name yours with -n",
			from.Fallback)
		return
	}
	var unseen []string
	for _, refusal := range s.confinement.refusals {
		if !from.Store.HasListed(refusal.Kind, from.Fallback) && (refusal.Namespace == "" || refusal.Namespace == from.Fallback) {
			unseen = append(unseen, refusal.Kind.Resource.Resource)
		}
	}
	s.confinement.summary = "you may read only the namespace " + from.Fallback + ". Not seen: other namespaces"
	if len(unseen) > 0 {
		s.confinement.summary += ", and " + join(slices.Compact(slices.Sorted(slices.Values(unseen))))
	}
}

// brief returns the summary for a cause that quotes a forbidden list. It takes nil.
func (c *confinement) brief(cause string) string {
	if c != nil && slices.ContainsFunc(c.refusals, func(refusal store.Refusal) bool { return strings.Contains(cause, refusal.Err.Error()) }) {
		return c.summary
	}
	return cause
}

// Within leaves out the findings on other namespaces' objects, except those in keep, and notes how many they are.
func (r Report) Within(namespace string, keep map[Finding]bool) Report {
	elsewhere := func(finding Finding) bool {
		ref, _ := object.ParseRef(finding.Object)
		return ref.Namespace != "" && ref.Namespace != namespace && !keep[finding]
	}
	all := len(r.Findings)
	r.Findings, r.Ignored = slices.DeleteFunc(slices.Clone(r.Findings), elsewhere), slices.DeleteFunc(slices.Clone(r.Ignored), elsewhere)
	if left := all - len(r.Findings); left > 0 {
		r.Notes = append(slices.Clip(r.Notes), fmt.Sprintf("findings outside the namespace %s: %d; leave out -n to see them", namespace, left))
	}
	return r
}
