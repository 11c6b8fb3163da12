package controller

import (
	"maps"
	"reflect"
	"sync"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source/keys"
)

// overview is what each DNSTarget must know of all. It is the same for each, and never changed.
type overview struct {
	// targets are in order of name, and identities are those of the valid ones.
	targets     []*v1alpha1.DNSTarget
	identities  []plan.Identity
	readers     keys.Readers
	nameServers []string
}

func overviewOf(objects *config.Snapshot) *overview {
	targets := objects.SortedTargets()
	all := &overview{targets: targets, readers: keys.ReadersOf(targets), nameServers: builtin.NameServers(targets)}
	for _, target := range targets {
		if identity, err := plan.IdentityOf(target); err == nil {
			all.identities = append(all.identities, identity)
		}
	}
	return all
}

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
	all := sync.OnceValue(func() *overview { return overviewOf(objects) })
	for name, target := range objects.Targets {
		setup := last[name]
		switch {
		case setup == nil || len(setup.overlaps) > 0 || !sameMetadata(setup.target, target):
			setup = prepare(target, objects, all())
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
