package controller

import (
	"maps"
	"reflect"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// setups remembers the last Setup of each DNSTarget, and what they were prepared from.
type setups struct {
	from   *config.Snapshot
	byName map[string]*Setup
}

// desired prepares a target again only if it has changed, or something that it depends on: the others' specs, Routers and Secrets.
// Only targets that overlap depend on each other's status.
func (s *setups) desired(view store.View) map[string]*Setup {
	objects, last := config.From(view), s.byName
	if s.from == nil || !objects.SameReferences(s.from) || !maps.EqualFunc(objects.Targets, s.from.Targets, sameToPeers) {
		last = nil
	}
	s.from, s.byName = objects, make(map[string]*Setup, len(objects.Targets))
	for name, target := range objects.Targets {
		setup := last[name]
		switch {
		case setup == nil || len(setup.overlaps) > 0 || !sameMetadata(setup.target, target):
			setup = Prepare(target, objects)
		case setup.target != target: // Only the status is new.
			setup = new(*setup)
			setup.target = target
		}
		s.byName[name] = setup
	}
	return s.byName
}

func sameToPeers(a, b *v1alpha1.DNSTarget) bool {
	return a == b || (a.UID == b.UID && a.DeletionTimestamp.Equal(b.DeletionTimestamp) && reflect.DeepEqual(a.Spec, b.Spec))
}

func sameMetadata(a, b *v1alpha1.DNSTarget) bool {
	if a == b {
		return true
	}
	first, second := a.ObjectMeta, b.ObjectMeta
	first.ResourceVersion, first.ManagedFields = second.ResourceVersion, second.ManagedFields
	return reflect.DeepEqual(first, second)
}
