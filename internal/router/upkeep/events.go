package upkeep

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/source"
)

func (k *keeper) needs() map[object.Kind]bool {
	if k.setup.teardown() {
		return nil
	}
	return source.Needs(&k.setup.router.Spec)
}

// drain returns the objects, or nil while a kind is yet to be listed for the first time.
func (k *keeper) drain(feed *inventory.Feed) (objects *haproxy.Objects) {
	k.current = nil
	k.take(feed, func(view inventory.View, _ map[object.Ref]inventory.Event) {
		objects = source.Snapshot(view, k.needs())
	})
	return objects
}

// outdated reports whether the new events call for another pass. It costs in proportion to them alone.
func (k *keeper) outdated(feed *inventory.Feed) (outdated bool) {
	k.take(feed, func(view inventory.View, events map[object.Ref]inventory.Event) {
		outdated = k.current == nil
		for kind := range k.needs() {
			outdated = outdated || view.Status(kind).Knowledge != inventory.Known
		}
		for ref := range events {
			outdated = outdated || k.matters(view, ref)
		}
	})
	return outdated
}

func (k *keeper) take(feed *inventory.Feed, read func(inventory.View, map[object.Ref]inventory.Event)) {
	feed.Drain(func(view inventory.View, events map[object.Ref]inventory.Event) map[object.Kind]bool {
		for ref, event := range events {
			k.planner.Note(ref, event.Witnessed)
		}
		read(view, events)
		return k.needs()
	})
}

// matters is false for a Service that no backend follows, and for an Ingress that neither was nor is selected.
func (k *keeper) matters(view inventory.View, ref object.Ref) bool {
	if k.current.Followed[ref] || (ref.Kind != object.Service && ref.Kind != object.Ingress) {
		return true
	}
	ingress, exists := view.Get(ref).(*haproxy.Ingress)
	if !exists {
		return false
	}
	var namespace labels.Labels
	if found := view.Get(object.Ref{Kind: object.Namespace, Name: ref.Namespace}); found != nil {
		namespace = found.Metadata().Labels
	}
	return k.setup.selector.Mirror(&ingress.Ingress, namespace).Asks()
}
