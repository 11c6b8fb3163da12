//go:build simulate

package simulate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/test/soak/model"
)

// Host names say whose they are, for the reader of a history.
const (
	// appPrefix begins those that come and go. A hand edits no other name of Portico's.
	appPrefix     = "app-"
	privatePrefix = "private-"
	// contestedHost is there before Portico, and is claimed in vain.
	contestedHost = "nas." + zone
	// rivalHost has another owner's mark, as an earlier release wrote it: without an installation's id.
	rivalHost = "rival." + zone
)

func (b *backend) rivalMark(kind string) string {
	return "portico/v1 owner=rival target=" + b.name + " for=" + kind + "/elsewhere/app"
}

func (b *backend) plant() {
	b.byHand(false, func() {
		if b.set != nil {
			b.set(contestedHost, b.handAddress())
			b.set(privatePrefix+"0."+zone, b.handAddress())
		}
	})
	if b.set != nil {
		b.inStorm(b.name+" hand", 7*time.Second, func(draw *rand.Rand) {
			if b.editByHand(draw) {
				b.recordFault(backendEdited, b.name)
			}
		})
	}
}

func (w *world) handAddress() string {
	n := w.next()
	return fmt.Sprintf("198.19.%d.%d", n/250, 1+n%250)
}

// byHand reports whether an edit changed anything. With drift, the edit is to a record of Portico's.
func (b *backend) byHand(drift bool, edit func()) bool {
	edit()
	write := b.observe("a hand")
	for _, t := range b.targets {
		if drift && !slices.ContainsFunc(write.Removed, t.isForeign) {
			t.model.Drift(write)
		} else {
			t.model.ForeignEdit(write)
		}
	}
	return !write.IsEmpty()
}

// editByHand changes or removes a record of Portico's, or adds, changes or removes a foreign one that nothing claims.
func (b *backend) editByHand(draw *rand.Rand) bool {
	single := slices.DeleteFunc(slices.Clone(b.state), func(r model.Record) bool {
		editable := strings.HasPrefix(r.Host, appPrefix) || strings.HasPrefix(r.Host, privatePrefix)
		return !editable || r.Type != "A" || len(model.Addresses(b.state, r.Host)) > 1
	})
	if len(single) == 0 || draw.IntN(6) == 0 {
		return b.byHand(false, func() { b.set(fmt.Sprint(privatePrefix, b.next(), ".", zone), b.handAddress()) })
	}
	chosen := pick(draw, single)
	ours := slices.ContainsFunc(b.targets, func(t *target) bool { return !t.isForeign(chosen) })
	if !ours && strings.HasPrefix(chosen.Host, appPrefix) {
		return false // It was taken from Portico, which would write it the moment that it is gone.
	}
	return b.byHand(ours, func() {
		if draw.IntN(2) == 0 || (ours && b.ledger) { // With the ledger, a changed record is no longer Portico's.
			b.remove(chosen.Host)
		} else {
			b.set(chosen.Host, b.handAddress())
		}
	})
}

// race edits the backend when a write is about to be served. Where a write has conditions, it takes the very name.
// Beside a write of aliases to Pi-hole, it adds another.
func (b *backend) race(c *call) bool {
	if b.set == nil {
		return false
	}
	text := b.spell(c.body)
	if b.addAlias != nil && strings.Contains(c.request.URL.Path+text, "cnameRecords") {
		return b.byHand(false, func() { b.addAlias(fmt.Sprint(privatePrefix, b.next(), ".", zone), b.newValue("CNAME")) })
	}
	for _, each := range c.process.claimants {
		if b.conditional && slices.Equal(each.types, []string{"A"}) && strings.Contains(text, each.claim.Host) && b.take(each.claim.Host) {
			return true
		}
	}
	return b.editByHand(c.draw)
}

// take makes a record by hand, at a name of which the backend has nothing.
func (b *backend) take(host string) bool {
	free := strings.HasPrefix(host, appPrefix) && !slices.ContainsFunc(b.state, func(r model.Record) bool { return r.Host == host })
	return free && b.set != nil && b.byHand(false, func() { b.set(host, b.handAddress()) })
}
