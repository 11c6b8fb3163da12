package gatewayapi

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// Route is a Gateway API route of any kind.
type Route struct {
	source.Meta
	Hostnames []string
	// Parents are the Gateways and ListenerSets in its spec.
	Parents []Parent
}

// Parent is a route's request to attach, and the answer.
type Parent struct {
	Attachment
	Verdict Verdict
}

// Verdict is a controller's answer to a route.
type Verdict uint8

// Of several answers, the last in this order counts.
const (
	// Undecided is also the absence of an answer, as while a controller restarts.
	Undecided Verdict = iota
	Rejected
	Accepted
)

// Attachment picks listeners. Section and Port narrow them where they are set.
type Attachment struct {
	Ref     object.Ref
	Section string
	Port    int32
}

// lostAcceptance reports whether a route was rejected by a parent that it still asks for.
// A Gateway or its controller causes that, and may do it to all routes at once.
func lostAcceptance(previous, current source.Object) bool {
	before, wasRoute := previous.(*Route)
	after, isRoute := current.(*Route)
	return wasRoute && isRoute && slices.ContainsFunc(before.Parents, func(parent Parent) bool {
		return parent.Verdict != Rejected && slices.Contains(after.Parents, Parent{parent.Attachment, Rejected})
	})
}

type routeSpec struct {
	ParentRefs []reference `json:"parentRefs"`
	Hostnames  []string    `json:"hostnames"`
}

type routeStatus struct {
	Parents []struct {
		ParentRef  reference   `json:"parentRef"`
		Conditions []condition `json:"conditions"`
	} `json:"parents"`
}

// verdictOn goes by the verdicts on exactly this attachment. Where there are none, as when a controller
// leaves the section or port out of its answer, it goes by those on the same parent.
func (s routeStatus) verdictOn(wanted Attachment, namespace string) Verdict {
	var exactly, loosely Verdict
	for _, verdict := range s.Parents {
		switch answered := verdict.ParentRef.from(namespace); {
		case answered == wanted:
			exactly = max(exactly, verdictIn(verdict.Conditions))
		case answered.Ref == wanted.Ref:
			loosely = max(loosely, verdictIn(verdict.Conditions))
		}
	}
	return cmp.Or(exactly, loosely)
}

func reduceRoute(kind object.Kind, meta *metav1.ObjectMeta, spec routeSpec, status routeStatus) *Route {
	route := &Route{Meta: source.MetaOf(kind, meta), Hostnames: spec.Hostnames}
	for _, parent := range spec.ParentRefs {
		if wanted := parent.from(meta.Namespace); wanted.Ref.Kind == object.Gateway || wanted.Ref.Kind == object.ListenerSet {
			verdict := status.verdictOn(wanted, meta.Namespace)
			if unjudged(meta, len(status.Parents)) {
				verdict = Accepted
			}
			route.Parents = append(route.Parents, Parent{wanted, verdict})
		}
	}
	return route
}
