package plan

import (
	"maps"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/router/item"
)

// writers is what a planner knows of who writes with its owner.
type writers struct {
	twins *ownership.Twins
	// marks are those with the owner, as last read.
	marks map[item.Key]ownership.Mark
	// read has the packages that were read before, so that a new mark in one was written since.
	read map[item.Package]bool
	// claimed are the items that an object asked for in the last decision on their package.
	claimed map[item.Key]bool
	// contested holds, for an item that is to be taken back, the twin that took it.
	contested map[item.Key]string
	// doubted are the items without an installation that nothing shows to be this one's, until an object asks for them.
	doubted map[item.Key]bool
	// itemsBefore is how many items the Router had before a restart.
	itemsBefore int
}

func newWriters(itemsBefore int) writers {
	return writers{
		twins: ownership.NewTwins(), marks: map[item.Key]ownership.Mark{}, read: map[item.Package]bool{},
		claimed: map[item.Key]bool{}, contested: map[item.Key]string{}, doubted: map[item.Key]bool{}, itemsBefore: itemsBefore,
	}
}

// noteWriters learns who else writes with the Router's owner, and disowns the items that are not this installation's.
func (d *decision) noteWriters(now time.Time) {
	spec := &d.Router.Spec
	d.self = ownership.Self{
		Owner: string(spec.Owner), Target: d.Router.Name, ID: ownership.Installation(d.Router.UID), Twins: d.writers.twins,
		SucceedsAll: spec.Adopt != nil && slices.Contains(spec.Adopt.Owners, spec.Owner),
	}
	for _, id := range d.Local {
		d.self.AddLocal(id)
	}
	d.readMarks(now)
	for key, mark := range d.writers.marks {
		stored := d.firewall.Items[key]
		switch {
		case stored == nil:
		case mark.By != "" && d.self.IsTwins(mark, d.writers.contested[key], false):
			*stored = item.Stored{Key: key, Index: stored.Index, Row: stored.Row, Binds: stored.Binds, Twins: true}
		case stored.Ownership == item.Own && (!d.self.Wrote(mark) || d.writers.doubted[key]):
			stored.Ownership, stored.Doubted = item.Adoptable, !d.self.SucceedsAll
		}
	}
}

func (d *decision) readMarks(now time.Time) {
	w, marks, own := &d.writers, map[item.Key]ownership.Mark{}, len(d.settled.byFrontend)
	for key, mark := range w.marks {
		if _, readable := d.Stored[key.Kind.Package()]; !readable {
			marks[key] = mark
		}
	}
	for key, stored := range d.firewall.Items {
		if mark, marked := stored.Mark(); marked && mark.Owner == d.self.Owner {
			if marks[key] = mark; d.self.Wrote(mark) {
				own++
			}
		}
	}
	for key, mark := range marks {
		before, reread := w.marks[key], w.read[key.Kind.Package()]
		if !d.self.Watches(mark) || mark.Equal(before) {
			continue
		}
		d.self.Note(mark, reread)
		if w.contested[key] = d.self.Contest(w.contested[key], before, mark, w.claimed[key], now); d.self.Wrote(mark) {
			delete(w.contested, key)
		}
		// A mark without an installation is this one's only if it had as many items.
		w.doubted[key] = mark.By == "" && (w.doubted[key] || (before.IsZero() && (reread || own > w.itemsBefore)))
	}
	maps.DeleteFunc(w.contested, func(key item.Key, twin string) bool { return twin == "" || marks[key].IsZero() })
	maps.DeleteFunc(w.doubted, func(key item.Key, doubted bool) bool { return !doubted || marks[key].IsZero() })
	for name := range d.Stored {
		w.read[name] = true
	}
	w.marks = marks
}

// mayBeTwins reports whether an item that no object asks for must be left to a twin, though its mark names no installation.
func (d *decision) mayBeTwins(key item.Key) bool {
	return d.writers.doubted[key] && d.self.IsTwins(d.writers.marks[key], "", true)
}

// sign returns the mark of each desired item, without its holder. One of them names each twin.
func (d *decision) sign() map[item.Key]ownership.Mark {
	marks, told := map[item.Key]ownership.Mark{}, map[string]bool{}
	for _, wanted := range d.desired.Items {
		mark := ownership.Mark{Owner: d.self.Owner, Target: d.self.Target}
		d.self.Sign(&mark, d.writers.marks[wanted.Key], d.writers.contested[wanted.Key])
		marks[wanted.Key], told[mark.Twin] = mark, true
	}
	for _, twin := range d.self.Untold(slices.Values(d.othersMarks(nil)), maps.Keys(told)) {
		// In this order HAProxy's items come first, whose marks cost no reload.
		keys := slices.SortedFunc(maps.Keys(marks), item.Key.Compare)
		if i := slices.IndexFunc(keys, func(key item.Key) bool { return marks[key].Twin == "" }); i >= 0 {
			mark := marks[keys[i]]
			mark.Twin = twin
			marks[keys[i]] = mark
		}
	}
	return marks
}

// othersMarks returns the marks that other installations wrote, but for those of some items.
func (d *decision) othersMarks(except map[item.Key]bool) (marks []ownership.Mark) {
	for key, mark := range d.writers.marks {
		if d.self.IsFromOther(mark) && !except[key] {
			marks = append(marks, mark)
		}
	}
	return marks
}

// settleWriters notes what the objects ask for, counts the Router's own items, and lists the other installations.
func (d *decision) settleWriters(now time.Time) {
	w := &d.writers
	maps.DeleteFunc(w.claimed, func(key item.Key, _ bool) bool { return !d.isUndecided(key) })
	for _, wanted := range d.desired.Items {
		w.claimed[wanted.Key] = true
		delete(w.doubted, wanted.Key)
	}
	d.Own, d.Installations = d.own(), d.self.Others(slices.Values(d.othersMarks(w.claimed)), now)
}

func (d *decision) own() int {
	count := len(d.settled.byFrontend)
	for _, stored := range d.firewall.Sorted {
		if stored.Ownership == item.Own || (d.self.Wrote(d.writers.marks[stored.Key]) && !d.writers.doubted[stored.Key]) {
			count++
		}
	}
	return count
}
