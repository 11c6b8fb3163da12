package plan

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/source/node"
)

// background is the part of an Input that can bear on any Ingress. A change to it has all of them decided again.
type background struct {
	name     string
	uid      types.UID
	spec     *v1alpha1.RouterSpec
	local    []string
	kpc      map[item.Key]object.Ref
	policies reserved.Policies
	// These make the declared items.
	configMaps []*haproxy.ConfigMap
	nodes      []*node.Node
	services   map[object.Ref]*haproxy.Service
	rejected   map[object.Ref]string
	// items are all of HAProxy's but the mirrored frontends, and those of them that a ConfigMap or another item has the name of.
	items []item.Stored
}

// isWhole reports whether every Ingress can be decided.
func (in Input) isWhole() bool {
	_, readable := in.Stored[item.HAProxy]
	return readable && in.Selector != nil && !in.Teardown && len(in.Objects.Unknown) == 0
}

// isMirrored reports whether an item is a frontend that this installation made for an Ingress, with a mark that tells of no twin.
func (in Input) isMirrored(stored item.Stored) bool {
	mark, marked := stored.Mark()
	self := ownership.Self{Owner: string(in.Router.Spec.Owner), Target: in.Router.Name, ID: ownership.Installation(in.Router.UID)}
	return marked && stored.Kind == item.Frontend && self.Wrote(mark) && mark.Twin == "" && mark.Holders[0].Kind == object.Ingress
}

func (p *Planner) backgroundOf(in Input, items []item.Stored) *background {
	declared, copies := p.parser.Mentions(), map[item.Key]int{}
	for _, stored := range items {
		copies[stored.Key]++
	}
	b := &background{
		name: in.Router.Name, uid: in.Router.UID, spec: &in.Router.Spec, local: in.Local, kpc: in.KPC, policies: in.Objects.Policies,
		configMaps: in.Objects.ConfigMaps, nodes: in.Objects.Nodes, services: map[object.Ref]*haproxy.Service{}, rejected: map[object.Ref]string{},
		items: filter(items, func(stored item.Stored) bool {
			return !in.isMirrored(stored) || declared[stored.Key] || copies[stored.Key] > 1
		}),
	}
	b.policies.Labels = nil // They count for one namespace each.
	for ref := range p.followed {
		if ref.Kind == object.Service {
			b.services[ref] = in.Objects.Services[ref]
		}
	}
	for ref, cause := range in.Rejected {
		if ref.Kind == object.ConfigMap {
			b.rejected[ref] = cause
		}
	}
	for i := range b.items {
		b.items[i].Index = 0
	}
	return b
}

// clone shares nothing that the caller of Decide may reuse.
func (b background) clone() *background {
	b.spec, b.local, b.kpc, b.policies.All = b.spec.DeepCopy(), slices.Clone(b.local), maps.Clone(b.kpc), slices.Clone(b.policies.All)
	b.configMaps, b.nodes = slices.Clone(b.configMaps), slices.Clone(b.nodes)
	return &b
}

// namespaceLabels are those by which the Router selects a namespace, and those by which an ExposurePolicy does.
type namespaceLabels struct {
	selected labels.Labels
	reserved map[string]string
}

func (in Input) labelsOf(namespace string) namespaceLabels {
	found := namespaceLabels{selected: in.Objects.Namespaces[namespace]}
	if policies := in.Objects.Policies; len(policies.All) > 0 {
		found.reserved = policies.Labels(namespace)
	}
	return found
}

func (l namespaceLabels) equal(other namespaceLabels) bool {
	return reflect.DeepEqual(l.selected, other.selected) && reflect.DeepEqual(l.reserved, other.reserved)
}
