package controller

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/ownership/removal"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/source"
)

func (s *syncer) needs() []object.Kind {
	if s.setup.teardown() {
		return nil
	}
	return kindsFor(&s.setup.router.Spec)
}

// drain returns the objects, or nil while a kind is yet to be listed for the first time.
func (s *syncer) drain() (objects *haproxy.Objects) {
	s.current = nil
	s.takeEvents(func(view store.View, _ store.Events) {
		objects = s.snapshot(view)
		for _, kind := range s.needs() {
			s.empty = view.Status(queries[kind]).EmptyFiles
		}
	})
	if objects != nil {
		s.wildcards = wildcardParents(objects.Ingresses)
	}
	return objects
}

// emptied reports whether a holder, or the Namespace that selects it, may have vanished with the content of a file.
func (s *syncer) emptied(holder object.Ref) bool {
	return s.empty.Took(holder) ||
		(holder.Kind == object.Ingress && slices.Contains(s.needs(), object.Namespace) && s.empty.Took(object.Ref{Kind: object.Namespace, Name: holder.Namespace}))
}

func wildcardParents(ingresses []*haproxy.Ingress) map[string]bool {
	parents := map[string]bool{}
	for _, ingress := range ingresses {
		for _, rule := range ingress.Rules {
			if dnsname.IsWildcard(rule.Host) {
				parents[dnsname.Parent(rule.Host)] = true
			}
		}
	}
	return parents
}

// outdated reports whether the new events call for another pass. It costs in proportion to them alone.
func (s *syncer) outdated() (outdated bool) {
	s.takeEvents(func(view store.View, events store.Events) {
		outdated = s.current == nil
		for _, status := range s.statuses(view) {
			outdated = outdated || status.Knowledge != store.Known || status.EmptyFiles != s.empty
		}
		for ref := range events {
			outdated = outdated || s.matters(queries.In(view), ref)
		}
	})
	return outdated
}

func (s *syncer) takeEvents(read func(store.View, store.Events)) {
	s.feed.Drain(func(view store.View, events store.Events) {
		for ref, event := range events {
			s.planner.Note(ref, removal.EvidenceOf(event.Observed))
		}
		s.policies.Refresh(view)
		read(view, events)
		s.feed.Need(s.queries()...)
	})
}

// matters is false for a Service that no backend follows, and for an Ingress that neither was nor is selected,
// unless a wildcard may have to leave its host out.
func (s *syncer) matters(view source.View, ref object.Ref) bool {
	if s.planner.Follows(ref) || (ref.Kind != object.Service && ref.Kind != object.Ingress) {
		return true
	}
	ingress, exists := view.Get(ref).(*haproxy.Ingress)
	if !exists {
		return false
	}
	if slices.ContainsFunc(ingress.Rules, func(rule haproxy.Rule) bool { return s.wildcards[dnsname.Parent(rule.Host)] }) {
		return true
	}
	var namespace labels.Labels
	if found := view.Get(object.Ref{Kind: object.Namespace, Name: ref.Namespace}); found != nil {
		namespace = found.Metadata().Labels
	}
	return ingress.MirroredBy(s.setup.selector, namespace).Asks()
}
