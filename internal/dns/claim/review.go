package claim

import (
	"slices"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/keys"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// ReportAnnotations has Claims also report the annotations that have no effect for any of these DNSTargets.
func (s *Selector) ReportAnnotations(readers keys.Readers) { s.readers = &readers }

// review adds those reports to a result. It disregards the tests that an annotation can fail, since a mistake in one may be the cause.
func (s *Selector) review(one source.Object, objects source.Objects, result *Result) {
	meta := one.Metadata()
	kind := kinds.ByName[meta.Ref.Kind]
	if s.readers == nil || len(meta.Annotations) == 0 {
		return
	}
	messages := s.readers.Review(one)
	if (len(messages) == 0 && kind.Unserved == nil) || s.isElsewhere(one) {
		return
	}
	c := claimer{selector: s, objects: objects, meta: meta}
	defer func() { result.Read = append(result.Read, c.result.Read...) }()
	if len(result.Claims) == 0 && !c.inScope(one, len(messages) > 0) { // A mirrored Ingress has claims without being selected.
		return
	}
	if consent, _ := meta.Annotations.Consent(); kind.Unserved != nil && consent != source.OptedOut {
		for message := range kind.Unserved(one, &c) {
			if len(messages) >= keys.MaxReports {
				break
			}
			messages = append(messages, message)
		}
	}
	for _, message := range messages {
		result.Problems = append(result.Problems, reconcile.Problem{Object: meta.Ref, Reason: NoEffect, Message: message})
	}
}

// isElsewhere reports whether an object has only names outside the DNSTarget's domains.
func (s *Selector) isElsewhere(one source.Object) bool {
	if kind := kinds.ByName[one.Metadata().Ref.Kind]; kind.Claim == nil || (kind.Parent && !s.Selects(kind.Name())) {
		return false
	}
	requested := Requested(one)
	return len(requested) > 0 && !slices.ContainsFunc(requested, func(c Claim) bool {
		_, covered := dnsname.Enclosing(c.Name, s.domains)
		return covered
	})
}

// inScope reports whether the DNSTarget selects an object, or for one that is misannotated, would but for its annotations.
func (c *claimer) inScope(one source.Object, misannotated bool) bool {
	switch s := c.selector; {
	case slices.Contains(s.Parents(), c.meta.Ref.Kind):
		return c.admits(one)
	case !s.Selects(c.meta.Ref.Kind):
		return false
	case misannotated:
		return s.labels.Matches(c.meta.Labels) && c.inSelectedNamespace() && c.admits(one)
	}
	return c.selects() && c.admits(one)
}
