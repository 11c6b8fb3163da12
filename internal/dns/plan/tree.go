package plan

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
)

// MaxDepth is how many labels a name may have before its domain. Each costs a node, and perhaps a copy of a wildcard.
const MaxDepth = 10

// node is a name's place in the tree of its domain.
type node struct {
	parent   *name
	children []*name
	// wildcard is the child whose label is *.
	wildcard *name
	// position is the index in the parent's children.
	position int32
	// existing counts the children that exist. A name exists if Portico gives it, or one below it, records.
	existing int32
	exists   bool
}

func (p *Planner) isApex(n *name) bool { return slices.Contains(p.rules.Domains, n.stored.Name) }

func (p *Planner) isTooDeep(n *name) bool {
	domain, _ := dnsname.Enclosing(n.stored.Name, p.rules.Domains)
	return strings.Count(strings.TrimSuffix(n.stored.Name, domain), ".") > MaxDepth
}

// attach puts a name under its parent, which is made if need be.
func (p *Planner) attach(n *name) {
	above := dnsname.Parent(n.stored.Name)
	if n.parent != nil || !p.rules.Covers(above) || p.isTooDeep(n) {
		return
	}
	parent := p.name(above)
	p.attach(parent)
	n.parent, n.position, n.exists = parent, int32(len(parent.children)), false
	parent.children = append(parent.children, n)
	if dnsname.IsWildcard(n.stored.Name) {
		parent.wildcard = n
	}
}

// forget drops a name of which nothing is left.
func (p *Planner) forget(n *name) {
	if len(n.claims) > 0 || len(n.children) > 0 || !n.actual().IsEmpty() || p.names[n.stored.Name] != n {
		return
	}
	delete(p.names, n.stored.Name)
	parent := n.parent
	if parent == nil {
		return
	}
	last := len(parent.children) - 1
	parent.children[n.position] = parent.children[last]
	parent.children[n.position].position = n.position
	parent.children = slices.Delete(parent.children, last, last+1)
	if parent.wildcard == n {
		parent.wildcard = nil
	}
	if n.parent = nil; last == 0 {
		p.touch(parent)
	}
}

// setExists tells the parent when its first child comes to exist, or its last one ceases to.
func (p *Planner) setExists(n *name, exists bool) {
	if n.exists == exists || n.parent == nil {
		return
	}
	had := n.parent.existing > 0
	if n.exists = exists; exists {
		n.parent.existing++
	} else {
		n.parent.existing--
	}
	if had != (n.parent.existing > 0) {
		p.touch(n.parent)
	}
}

// below yields the names below n, through those of its children that pass the test.
func (n *name) below(through func(*name) bool) iter.Seq[*name] {
	return func(yield func(*name) bool) {
		for _, child := range n.children {
			if through(child) && !child.walk(yield) {
				return
			}
		}
	}
}

func (n *name) walk(yield func(*name) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.children, func(child *name) bool { return !child.walk(yield) })
}

func (n *name) hasUnderscore() bool { return strings.HasPrefix(n.stored.Name, "_") }

// host returns the name that one with an underscore label speaks for, and nil for any other.
func (n *name) host() (host *name) {
	for ; n.parent != nil; n = n.parent {
		if n.hasUnderscore() {
			host = n.parent
		}
	}
	return host
}

// wildcardAbove returns the nearest wildcard that covers n and will have records. The search ends at an ancestor that passes the test.
func (n *name) wildcardAbove(ends func(*name) bool) *name {
	for above := n.parent; above != nil; above = above.parent {
		if wildcard := above.wildcard; wildcard != nil && wildcard != n && len(wildcard.outlook().All()) > 0 {
			return wildcard
		}
		if ends(above) {
			break
		}
	}
	return nil
}

// dependants yields the names below n, or below a wildcard's parent, whose decisions depend on it.
func (n *name) dependants() iter.Seq[*name] {
	switch {
	case n.parent != nil && n.parent.wildcard == n:
		return n.parent.below(func(sibling *name) bool { return sibling != n })
	case len(n.children) > 0 && n.parent.underWildcard():
		return n.below(func(*name) bool { return true })
	}
	return n.below((*name).hasUnderscore)
}

// touchRelatives marks the names whose decisions depend on this one by their place in the tree.
func (p *Planner) touchRelatives(n *name) {
	for dependant := range n.dependants() {
		p.touch(dependant)
	}
	if host := n.host(); host != nil && !p.isApex(host) {
		p.touch(host)
	}
}

// underWildcard reports whether a wildcard may cover the children of n, which may be nil.
func (n *name) underWildcard() bool {
	return n != nil && (n.wildcard != nil || n.parent.underWildcard())
}

// takeTouched returns the names to decide. Each comes after its ancestors and the wildcards above it.
func (p *Planner) takeTouched() []*name {
	for i := 0; i < len(p.touched); i++ {
		p.attach(p.touched[i])
		p.touchRelatives(p.touched[i])
	}
	touched := p.touched
	p.touched = nil
	for _, n := range touched {
		n.touched = false
	}
	slices.SortStableFunc(touched, func(a, b *name) int {
		first, second := a.stored.Name, b.stored.Name
		return cmp.Or(strings.Count(first, ".")-strings.Count(second, "."), compareBool(dnsname.IsWildcard(second), dnsname.IsWildcard(first)))
	})
	return touched
}
