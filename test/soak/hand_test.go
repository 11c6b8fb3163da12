//go:build soak

package soak

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/test/soak/model"
)

// Host names say whose they are, for the reader of a history.
const (
	oursPrefix = "app-"
	// Objects claim the contested names and the rival's, in vain. Nothing claims the private ones.
	contestedHost = "nas." + zone
	rivalHost     = "rival." + zone
	privatePrefix = "private-"
)

func rivalMark(target string) string {
	return "portico/v1 owner=rival target=" + target + " for=Ingress/elsewhere/app"
}

// txtMark follows the format in docs/reference/dns-formats.md.
func txtMark(host, mark string) (name, text string) {
	sum := sha256.Sum256([]byte(host))
	return fmt.Sprintf("%x._portico.%s", sum[:12], zone), mark + " name=" + host + " types=A"
}

func handAddress(draw *rand.Rand) string {
	return fmt.Sprintf("198.19.%d.%d", draw.IntN(256), 1+draw.IntN(254))
}

// byHand reports whether the edit changed anything. It needs the turn.
func (b *backend) byHand(take func(model.Write), edit func()) bool {
	edit()
	return b.record("A hand", func(write model.Write) *model.Violation {
		take(write)
		return nil
	})
}

// plant makes the records that were there before Portico.
func (b *backend) plant() {
	defer b.enter()()
	draw := random("plant")
	b.byHand(b.model.ForeignEdit, func() {
		b.add(contestedHost, handAddress(draw), "")
		b.add(rivalHost, handAddress(draw), rivalMark(b.name))
		b.add("old-"+rivalHost, handAddress(draw), rivalMark(b.name))
		b.add(privatePrefix+"0."+zone, handAddress(draw), "")
	})
}

// editByHand makes one edit by hand. It never takes a name that Portico may be about to write:
// some backends have no conditional write, and their pages say that such an edit can be lost.
func (b *backend) editByHand(draw *rand.Rand) {
	defer b.enter()()
	single := slices.DeleteFunc(slices.Clone(b.state), func(r model.Record) bool {
		return r.Address == "" || len(model.Addresses(b.state, r.Host)) > 1
	})
	slices.SortFunc(single, func(x, y model.Record) int { return strings.Compare(x.Host, y.Host) })
	for changed := false; !changed && b.ctx.Err() == nil; {
		chosen, address, take := pick(draw, single), handAddress(draw), b.model.ForeignEdit
		ours, private := strings.HasPrefix(chosen.Host, oursPrefix), strings.HasPrefix(chosen.Host, privatePrefix)
		if ours {
			take = b.model.Drift
		}
		changed = b.byHand(take, func() {
			switch action := draw.IntN(3); {
			case action == 0 && (ours || private), ours && b.ledger:
				b.remove(chosen.Host, chosen.Address, "")
			case action == 1 && !ours:
				b.add(fmt.Sprint(privatePrefix, draw.Uint32(), ".", zone), address, "")
			default:
				b.change(chosen.Host, chosen.Address, address)
			}
		})
	}
	b.history.recordFault(backendEdited, b.name)
}
