package istio

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// expand puts a delegate's rules in the place of the rule that names it.
func (b *routeBuilder) expand(root ruleSpec) (steps []step) {
	own := stepsOf(root, root.Match, b.full.Namespace)
	if root.Delegate == nil {
		return own
	}
	ref := object.Ref{Kind: virtualService, Namespace: cmp.Or(root.Delegate.Namespace, b.full.Namespace), Name: root.Delegate.Name}
	refuse := func(format string, args ...any) step {
		return step{match: own[0].match, namespace: b.full.Namespace, refused: &source.Backend{Service: ref, Refusal: fmt.Sprintf(format, args...)}}
	}
	found := b.topology.Get(ref)
	delegate, exists := found.Full.(*fullService)
	switch unseen := b.topology.Absent(virtualService, ref.Namespace); {
	case !exists && unseen != nil:
		for i := range own {
			own[i].unseen = unseen
		}
		return own
	case !exists:
		return []step{refuse("there is no delegate %s", ref)}
	case len(delegate.Spec.Hosts) > 0:
		return []step{refuse("%s has hosts, which a delegate may not have", ref)}
	case !source.Admits(found.Object.(*VirtualService).ExportTo, b.full.Namespace):
		return []step{refuse("the exportTo of the delegate %s leaves out the namespace %s", ref, b.full.Namespace)}
	}
	for i, written := range delegate.Spec.HTTP {
		if matches, fit := merge(root.Match, written.Match); fit {
			steps = append(steps, stepsOf(written, matches, ref.Namespace)...)
		} else {
			steps = append(steps, refuse("Istio drops rule %d of the delegate %s, whose match does not lie within that of the rule that names it", i+1, ref))
		}
	}
	return steps
}

// merge reports whether each of a delegate's matches lies within one of its root's, and returns what they make together.
func merge(roots, leaves []match) (merged []match, fit bool) {
	if len(roots) == 0 || len(leaves) == 0 {
		return slices.Concat(roots, leaves), true
	}
	for _, leaf := range leaves {
		before := len(merged)
		for _, root := range roots {
			if leaf.liesWithin(root) {
				merged = append(merged, leaf.filledFrom(root))
			}
		}
		if len(merged) == before {
			return nil, false
		}
	}
	return merged, true
}

func (m match) liesWithin(root match) bool {
	for _, pair := range [][2]map[string]stringMatch{
		{m.Headers, root.Headers}, {m.WithoutHeaders, root.WithoutHeaders}, {m.QueryParams, root.QueryParams}, {m.singles(), root.singles()},
	} {
		for name, own := range pair[0] {
			if outer, both := pair[1][name]; both && !own.liesWithin(outer) {
				return false
			}
		}
	}
	return m.IgnoreURICase == root.IgnoreURICase && (m.Port == 0 || root.Port == 0 || m.Port == root.Port) &&
		!slices.ContainsFunc(m.Gateways, func(gateway string) bool { return !source.Admits(root.Gateways, gateway) })
}

// liesWithin is false for any regular expression, which Istio does not compare.
func (s stringMatch) liesWithin(outer stringMatch) bool {
	if outer.Exact != "" {
		return s.Exact == outer.Exact
	}
	return outer.Prefix != "" && strings.HasPrefix(cmp.Or(s.Exact, s.Prefix), outer.Prefix)
}

func (m match) filledFrom(root match) match {
	m.URI, m.Scheme, m.Method = cmp.Or(m.URI, root.URI), cmp.Or(m.Scheme, root.Scheme), cmp.Or(m.Method, root.Method)
	m.Authority, m.Port, m.SourceNamespace = cmp.Or(m.Authority, root.Authority), cmp.Or(m.Port, root.Port), cmp.Or(m.SourceNamespace, root.SourceNamespace)
	m.Headers, m.WithoutHeaders = overlay(root.Headers, m.Headers), overlay(root.WithoutHeaders, m.WithoutHeaders)
	m.QueryParams, m.SourceLabels = overlay(root.QueryParams, m.QueryParams), overlay(root.SourceLabels, m.SourceLabels)
	if len(m.Gateways) == 0 {
		m.Gateways = root.Gateways
	}
	return m
}

func overlay[T any](below, above map[string]T) map[string]T {
	both := map[string]T{}
	maps.Copy(both, below)
	maps.Copy(both, above)
	return both
}
