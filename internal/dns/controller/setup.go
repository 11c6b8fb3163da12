package controller

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/registry"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/source/keys"
)

// Setup is a DNSTarget with everything that it refers to looked up and compiled.
type Setup struct {
	target *v1alpha1.DNSTarget
	place  connect.Place
	// invalid, when set, is why the spec cannot be used. The fields below then mean nothing.
	invalid  error
	selector *claim.Selector
	// mirroring is what the selector was told of the Router in spec.mirrored.
	mirroring claim.Mirroring
	rules     plan.Rules
	// overlaps are the peers with the same backend and owner, and a domain in common.
	overlaps []plan.Peer
	access   connect.Access
	// inaccessible, when set, is why there is no access.
	inaccessible error
	// keyless, when set, is why external-dns's marks cannot be decrypted. The backend is then inaccessible too.
	keyless error
	// untransferable, when set, is what is wrong with builtin.transfer. Names are published all the same.
	untransferable error
	// readers is what the selector was told of all DNSTargets.
	readers keys.Readers
	// authorities are the specs of the DNSTargets that the selector defers to.
	authorities []v1alpha1.DNSTargetSpec
	// ineffective says which of the target's own fields and annotations change nothing.
	ineffective []string
	// allNames has a preview list the claims outside the domains too.
	allNames bool
}

// Prepare never fails: what is wrong with a target is reported by its worker or preview.
func Prepare(target *v1alpha1.DNSTarget, objects *config.Snapshot) *Setup {
	return prepare(target, objects, overviewOf(objects))
}

func prepare(target *v1alpha1.DNSTarget, objects *config.Snapshot, all *overview) *Setup {
	setup := &Setup{target: target, place: connect.PlaceOf(target, objects)}
	rules, err := plan.NewRules(target)
	if err == nil {
		setup.selector, err = claim.NewSelector(target)
	}
	if err != nil {
		setup.invalid = &fault.Error{Reason: fault.InvalidSpec, Err: err}
		return setup
	}
	if target.Spec.Mirrored != nil && !rules.Teardown {
		if setup.invalid = setup.mirror(objects); setup.invalid != nil {
			return setup
		}
	}
	setup.readers = all.readers
	setup.readers.Partial = objects.Partial
	setup.selector.ReportAnnotations(setup.readers)
	setup.ineffective = append(setup.selector.IdleFields(), setup.readers.ReviewOther(object.DNSTarget, target)...)
	setup.deferTo(all.targets)
	rules.Peers = slices.Grow(rules.Peers, max(0, len(all.identities)-1))
	for _, identity := range all.identities {
		if identity.Target == target.Name {
			continue
		}
		peer, other := plan.Peer{Identity: identity}, objects.Targets[identity.Target]
		if !other.Spec.DryRun && peer.Owner == rules.Owner &&
			(slices.ContainsFunc(peer.Domains, rules.Covers) || slices.ContainsFunc(rules.Domains, peer.Covers)) && connect.PlaceOf(other, objects) == setup.place {
			peer.Precedes = precedes(other, target)
			setup.overlaps = append(setup.overlaps, peer)
		}
		rules.Peers = append(rules.Peers, peer)
	}
	if target.Spec.Builtin != nil {
		rules.NameServers, rules.OperatorNamespace = all.nameServers, objects.Namespace
	}
	rules.Adoption.Registry.Key, setup.keyless = registryKey(target, objects)
	if setup.inaccessible = setup.keyless; setup.keyless == nil {
		setup.access, setup.inaccessible = connect.Resolve(target, objects)
	}
	_, setup.untransferable = builtin.TransferOf(&target.Spec, objects)
	setup.untransferable = cmp.Or(builtin.CheckWholeZones(target, all.targets), setup.untransferable)
	setup.rules = rules
	return setup
}

// deferTo finds the DNSTargets whose zones answer for the names that this one's backend has no record of.
func (s *Setup) deferTo(targets []*v1alpha1.DNSTarget) {
	if connect.ZoneOf(&s.target.Spec) != backend.NoZone {
		return
	}
	var selectors []*claim.Selector
	for _, other := range targets {
		if connect.ZoneOf(&other.Spec) == backend.NoZone || other.DeletionTimestamp != nil || (other.Spec.DryRun && !s.target.Spec.DryRun) {
			continue
		}
		if selector, err := claim.NewSelector(other); err == nil {
			selectors, s.authorities = append(selectors, selector), append(s.authorities, other.Spec)
		}
	}
	s.selector.DeferTo(selectors)
}

// mirror fails without the Router, since any Ingress's host might then point at the wrong place.
func (s *Setup) mirror(objects *config.Snapshot) error {
	spec := s.target.Spec.Mirrored
	firewall, err := objects.RouterAt("spec.mirrored.router", spec.Router)
	if err != nil {
		return err
	}
	s.mirroring = claim.MirroringOf(spec, firewall)
	if err := s.selector.Mirror(s.mirroring); err != nil {
		return fault.New(fault.InvalidSpec, "Router %s: %w", spec.Router, err)
	}
	return nil
}

func registryKey(target *v1alpha1.DNSTarget, objects *config.Snapshot) ([]byte, error) {
	adopt := target.Spec.Adopt
	if adopt == nil || adopt.ExternalDNS == nil || adopt.ExternalDNS.SecretRef == nil {
		return nil, nil
	}
	text, err := objects.Credential(*adopt.ExternalDNS.SecretRef, "key")
	if err != nil {
		return nil, err
	}
	key, err := registry.ParseKey(text)
	if err != nil {
		return nil, fault.New(fault.InvalidSecret, "Secret %s: %w", adopt.ExternalDNS.SecretRef.Name, err)
	}
	return key, nil
}

// rulesFor returns the rules with what the backend can store.
func (s *Setup) rulesFor(conn *connection) plan.Rules {
	rules := s.rules
	rules.Capabilities, rules.Cuts = conn.traits.Capabilities, conn.cuts
	return rules
}

// precedes prefers the older target. Creation times are whole seconds, and files have none, so a tie goes to the one at work.
func precedes(a, b *v1alpha1.DNSTarget) bool {
	return cmp.Or(
		a.CreationTimestamp.Compare(b.CreationTimestamp.Time),
		cmp.Compare(min(b.Status.Names, 1), min(a.Status.Names, 1)),
		cmp.Compare(a.Name, b.Name),
	) < 0
}

// sameBackend reports whether a backend that was opened and read for one setup is good for the other.
func (s *Setup) sameBackend(other *Setup) bool {
	return other != nil && reflect.DeepEqual(s.target.Spec, other.target.Spec) && reflect.DeepEqual(s.access, other.access) &&
		reflect.DeepEqual(s.inaccessible, other.inaccessible) && reflect.DeepEqual(s.invalid, other.invalid) && s.rules.Teardown == other.rules.Teardown
}

func (s *Setup) same(other *Setup) bool {
	return s.sameBackend(other) && s.target.Generation == other.target.Generation && reflect.DeepEqual(s.rules, other.rules) &&
		reflect.DeepEqual(s.untransferable, other.untransferable) && reflect.DeepEqual(s.mirroring, other.mirroring) &&
		reflect.DeepEqual(s.readers, other.readers) && slices.Equal(s.ineffective, other.ineffective) &&
		slices.Equal(s.target.Finalizers, other.target.Finalizers) && reflect.DeepEqual(s.authorities, other.authorities)
}

func (s *Setup) open(shared *connect.Shared) (backend.Backend, error) {
	if err := cmp.Or(s.invalid, s.inaccessible); err != nil {
		return nil, err
	}
	dropped := slices.DeleteFunc(slices.Clone(s.target.Status.Domains), s.rules.Covers)
	return s.access.Open(shared, backend.Scope{Target: s.target.Name, Domains: s.rules.Domains, Dropped: dropped})
}
