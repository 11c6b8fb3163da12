package plan

import (
	"maps"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/ownership"
)

// contestReported is how long a twin is reported after it lost the last of its names here.
const contestReported = time.Hour

// twins is what a planner knows of other installations with its owner.
type twins struct {
	running ownership.Twins
	// local are the installations of the DNSTargets beside this one, present or past.
	local map[string]bool
	// names holds the installation of each name that another one wrote.
	names map[*name]string
	// told holds the twin that each own name's mark names, or is about to.
	told map[*name]string
	// contested is when each twin last had a name taken back from it.
	contested map[string]time.Time
	// read is true once the present connection has read the backend, so that a new mark was written since.
	read bool
	// namesBefore is how many names the target had before a restart.
	namesBefore int
}

func newTwins() twins {
	return twins{local: map[string]bool{}, names: map[*name]string{}, told: map[*name]string{}, contested: map[string]time.Time{}}
}

// Reconnected says that the next read may show another backend, or more of it. What is new in it was then not just written.
func (p *Planner) Reconnected() { p.twins.read = false }

// isFromOther reports whether another installation wrote a mark with this target's owner.
func (p *Planner) isFromOther(mark ownership.Mark) bool {
	return mark.Owner == p.rules.Owner && mark.IsFromOther(p.rules.Installation) && !p.twins.local[mark.By]
}

// succeedsAll reports whether the user has said that every other installation with this owner is gone.
func (p *Planner) succeedsAll() bool { return slices.Contains(p.rules.Adoption.Owners, p.rules.Owner) }

func (p *Planner) isTwin(installation string) bool {
	return p.twins.running[installation] && !p.succeedsAll()
}

// noteWriters learns from a complete read who else writes with this owner. Call it before the read is stored.
func (p *Planner) noteWriters(entries []record.Entry) {
	var unsigned []*name
	for i := range entries {
		mark := entries[i].Mark
		if mark.Owner != p.rules.Owner || p.rules.Installation == "" || p.twins.local[mark.By] || !p.rules.Covers(entries[i].Name) {
			continue
		}
		n := p.name(entries[i].Name)
		before := n.actual().Mark
		if p.twins.running.Note(p.rules.Installation, mark, p.twins.read && !mark.Equal(before)) {
			p.touchAll()
		}
		if p.rules.wrote(n.stored.Mark) && p.isFromOther(mark) && mark.Twin != p.rules.Installation && len(n.claims) > 0 {
			n.twin = mark.By // It took this one for its predecessor. The name is taken back, with a mark that says otherwise.
			p.twins.contested[mark.By] = p.stale.now
		} else if mark.Twin == p.rules.Installation {
			n.twin = ""
		}
		if mark.By == "" && before.IsZero() && mark.Holders[0] != p.rules.ref() {
			unsigned = append(unsigned, n)
		}
	}
	// A mark without an installation is this one's only if it had as many names.
	if len(unsigned) > p.twins.namesBefore {
		for _, n := range unsigned {
			n.doubted = true
		}
	}
	p.twins.read, p.twins.namesBefore = true, 0
}

// isTwins reports whether a name is, or may be, one that a twin holds.
func (p *Planner) isTwins(n *name) bool {
	mark := n.stored.Mark
	if mark.By == "" {
		return n.doubted && len(n.claims) == 0 && len(p.twins.running) > 0 && !p.succeedsAll()
	}
	return p.isFromOther(mark) && p.isTwin(mark.By) && n.twin != mark.By
}

// inherits reports whether a name from another installation is claimed by an object of its mark, as after a rebuild.
func (p *Planner) inherits(n *name) bool {
	return p.succeedsAll() || slices.ContainsFunc(n.stored.Mark.Holders, n.claimedBy)
}

// sign puts the installation into the mark that a name is to get.
func (p *Planner) sign(n *name, mark *ownership.Mark) {
	before := n.stored.Mark
	switch mark.By = p.rules.Installation; {
	case mark.By == "":
		mark.By, mark.Twin = before.By, before.Twin
	case p.isFromOther(before) && p.succeedsAll():
		mark.Twin = before.By
	case n.twin != "":
		mark.Twin = n.twin
	case p.rules.wrote(before):
		mark.Twin = before.Twin
	}
}

// indexWriter notes whose a name is, after a decision.
func (p *Planner) indexWriter(n *name) {
	delete(p.twins.names, n)
	delete(p.twins.told, n)
	if mark := n.outlook().Mark; p.isFromOther(mark) && p.rules.Covers(n.stored.Name) {
		p.twins.names[n] = mark.By
	} else if mark.Twin != "" && p.rules.wrote(mark) {
		p.twins.told[n] = mark.Twin
	}
}

// tellTwins has one own mark name each twin. The later of two installations cannot otherwise know that the earlier still runs.
func (p *Planner) tellTwins() {
	for twin := range p.twins.running {
		if !p.isTwin(twin) || slices.Contains(slices.Collect(maps.Values(p.twins.told)), twin) ||
			!slices.Contains(slices.Collect(maps.Values(p.twins.names)), twin) {
			continue
		}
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
func (p *Planner) otherInstallations() (others []ownership.Other) {
	marks := map[string]int{}
	for twin, at := range p.twins.contested {
		if p.isTwin(twin) && p.stale.now.Sub(at) < contestReported {
			marks[twin] = 0
		}
	}
	for n, installation := range p.twins.names {
		if p.isTwin(installation) || n.stored.Mark.Target == p.rules.Target { // Any other is from a DNSTarget that was renamed.
			marks[installation]++
		}
	}
	for _, id := range slices.Sorted(maps.Keys(marks)) {
		others = append(others, ownership.Other{ID: id, Marks: marks[id], Twin: p.isTwin(id)})
	}
	return others
}
