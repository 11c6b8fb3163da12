package claim

import (
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// selectedKinds returns select.kinds, or what stands for it. Whoever picks one Gateway or class does not mean every other way in too.
func selectedKinds(selection *v1alpha1.Selection) (selected, unimplied []object.Kind) {
	for _, listed := range selection.Kinds {
		selected = append(selected, kinds.Where(func(kind *source.Kind) bool {
			return (kind.Name().Spelling() == string(listed) || kind.Name() == object.Kind(listed)) && !slices.Contains(selected, kind.Name())
		})...)
	}
	if len(selection.Kinds) > 0 {
		return selected, nil
	}
	defaults := kinds.Where(func(kind *source.Kind) bool { return kind.Default })
	implied := kinds.Where(func(kind *source.Kind) bool {
		return kind.Default && kind.ImpliedBy != nil && kind.ImpliedBy(selection)
	})
	if len(implied) == 0 {
		return defaults, nil
	}
	return implied, slices.DeleteFunc(defaults, func(kind object.Kind) bool { return slices.Contains(implied, kind) })
}

// rankOf is a kind's place in select.kinds where the first kind wins, and otherwise the same for all.
func (s *Selector) rankOf(kind object.Kind) uint8 {
	if !s.selection.K8sGateway {
		return 0
	}
	return uint8(max(0, slices.Index(s.kinds, kind)))
}

// Unimplied returns the kinds that are selected by default, and are left out only because the selection picks Gateways or classes.
func (s *Selector) Unimplied() []object.Kind { return s.unimplied }

// Kinds returns the kinds whose objects can claim names.
func (s *Selector) Kinds() []object.Kind {
	if s.mirror != nil && !s.Selects(object.Ingress) {
		return append(slices.Clip(s.kinds), object.Ingress)
	}
	return s.kinds
}

// Selects reports whether the objects of a kind claim names of their own, as opposed to mirrored ones.
func (s *Selector) Selects(kind object.Kind) bool { return slices.Contains(s.kinds, kind) }

// Prerequisites returns the other kinds without which no object can be judged.
func (s *Selector) Prerequisites() []object.Kind {
	if s.namespaces.Empty() && (s.mirror == nil || !s.mirror.router.NeedsNamespaces()) {
		return nil
	}
	return []object.Kind{object.Namespace}
}

// Parents returns the kinds whose annotations count for a selected kind, although they need not be selected themselves.
func (s *Selector) Parents() []object.Kind {
	if !slices.ContainsFunc(s.kinds, func(kind object.Kind) bool { return kinds.ByName[kind].Attaches }) {
		return nil
	}
	return parentKinds
}

var parentKinds = kinds.Where(func(kind *source.Kind) bool { return kind.Parent })

// IdleFields returns a message for each field of the selection that is about a kind that is Unimplied.
func (s *Selector) IdleFields() (messages []string) {
	for _, field := range []struct {
		name string
		kind object.Kind
		set  bool
	}{
		{"ingressHosts", object.Ingress, len(s.selection.IngressHosts) > 0},
		{"serviceTypes", object.Service, len(s.selection.ServiceTypes) > 0},
		{"clusterIPs", object.Service, s.selection.ClusterIPs != ""},
	} {
		if field.set && slices.Contains(s.unimplied, field.kind) {
			messages = append(messages, fmt.Sprintf("spec.select.%s has no effect: picking Gateways or ingress classes leaves out the kind %s; "+
				"list the kinds that you want in select.kinds", field.name, field.kind))
		}
	}
	return messages
}
