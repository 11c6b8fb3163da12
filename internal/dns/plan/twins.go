package plan

import (
	"maps"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership"
)

// twins is what a planner knows of other installations with its owner.
type twins struct {
	known *ownership.Twins
	// names holds the mark of each name that another installation wrote.
	names map[*name]ownership.Mark
	// told holds the twin that each own name's mark names, or is about to.
	told map[*name]string
	// doubted are the names whose marks read as this target's, although nothing shows that they are.
	doubted map[*name]struct{}
	// read is true once the present connection has read the backend, so that a new mark was written since.
	read bool
	// namesBefore is how many names the target had before a restart.
	namesBefore int
}

func newTwins() twins {
	return twins{known: ownership.NewTwins(), names: map[*name]ownership.Mark{}, told: map[*name]string{}, doubted: map[*name]struct{}{}}
}

// Reconnected says that the next read may show another backend, or more of it. What is new in it was then not just written.
func (p *Planner) Reconnected() { p.twins.read = false }

func (p *Planner) self() ownership.Self {
	return ownership.Self{
		Owner: p.rules.Owner, Target: p.rules.Target, ID: p.rules.Installation, Twins: p.twins.known,
		SucceedsAll: slices.Contains(p.rules.Adoption.Owners, p.rules.Owner),
	}
}

// isFromOther reports whether another installation wrote a mark with this target's owner.
func (p *Planner) isFromOther(mark ownership.Mark) bool { return p.self().IsFromOther(mark) }

// noteWriters learns from a complete read who else writes with this owner. Call it before the read is stored.
func (p *Planner) noteWriters(entries []record.Entry) {
	var unsigned []*name
	self, marked := p.self(), 0
	for i := range entries {
		mark := entries[i].Mark
		if !self.Watches(mark) || !p.rules.Covers(entries[i].Name) {
			continue
		}
		n := p.name(entries[i].Name)
		before := n.actual().Mark
		if self.Note(mark, p.twins.read && !mark.Equal(before)) {
			p.touchAll()
		}
		n.twin = self.Contest(n.twin, n.stored.Mark, mark, len(n.claims) > 0, p.stale.now)
		if mark.Holders[0] == p.rules.ref() {
			continue // A copy of a wildcard is nobody's name.
		}
		if self.Wrote(mark) {
			marked++
		}
		if mark.By == "" && before.IsZero() {
			unsigned = append(unsigned, n)
		}
	}
	// A mark without an installation is this one's only if it had as many names before a restart, and has no twin.
	if marked > p.twins.namesBefore || p.twins.namesBefore == 0 || self.HasTwin() {
		for _, n := range unsigned {
			n.doubted = true
		}
	}
	p.twins.read, p.twins.namesBefore = true, 0
}

// isTwins reports whether a name is, or may be, one that a twin holds.
func (p *Planner) isTwins(n *name) bool {
	return p.self().IsTwins(n.stored.Mark, n.twin, n.doubted && len(n.claims) == 0)
}

// inherits reports whether a name from another installation is claimed as after a rebuild: by an object of the kind
// and namespace that its mark names. The object's own name may be generated anew, as Pulumi's are.
func (p *Planner) inherits(n *name) bool {
	return p.self().SucceedsAll || slices.ContainsFunc(n.stored.Mark.Holders, func(holder object.Ref) bool {
		return slices.ContainsFunc(n.claims, func(c *claim.Claim) bool {
			return c.Object.Kind == holder.Kind && c.Object.Namespace == holder.Namespace
		})
	})
}

// sign puts the installation into the mark that a name is to get, as far as the backend has room.
func (p *Planner) sign(n *name, mark *ownership.Mark) {
	p.self().Sign(mark, n.stored.Mark, n.twin)
	for _, word := range []*string{&mark.Twin, &mark.By} {
		if limit := p.rules.Capabilities.MaxMark; limit > 0 && len(mark.String()) > limit {
			*word = ""
		}
	}
}

// indexWriter notes whose a name is, after a decision.
func (p *Planner) indexWriter(n *name) {
	delete(p.twins.names, n)
	delete(p.twins.told, n)
	setMember(p.twins.doubted, n, n.doubted && p.rules.wrote(n.stored.Mark))
	if mark := n.outlook().Mark; p.isFromOther(mark) && p.rules.Covers(n.stored.Name) {
		p.twins.names[n] = mark
	} else if mark.Twin != "" && p.rules.wrote(mark) {
		p.twins.told[n] = mark.Twin
	}
}

// tellTwins has one own mark name each twin.
func (p *Planner) tellTwins() {
	for _, twin := range p.self().Untold(maps.Values(p.twins.names), maps.Values(p.twins.told)) {
		var first *name
		for _, n := range p.names {
			if n.decision.state == Published && p.rules.wrote(n.stored.Mark) && n.twin == "" && n.stored.Mark.Twin == "" &&
				(first == nil || n.stored.Name < first.stored.Name) {
				first = n
			}
		}
		if first != nil {
			first.twin, p.twins.told[first] = twin, twin
			p.touch(first)
		}
	}
}

// otherInstallations lists those that a user should know of.
func (p *Planner) otherInstallations() []ownership.Other {
	return p.self().Others(maps.Values(p.twins.names), p.stale.now)
}
