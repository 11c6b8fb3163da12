//go:build simulate

package simulate

import (
	"fmt"
	"time"

	"github.com/portico-k8s/portico/test/soak/model"
)

const (
	// aftermath is long enough for the users' last steps.
	aftermath = 45 * time.Second
	// patience ends a world before the ten minutes of a burst do.
	patience = 7 * time.Minute
	// quiet spans a read of each backend.
	quiet = 70 * time.Second
)

func diverges(subject, format string, values ...any) *model.Violation {
	return &model.Violation{Rule: model.Converges, Subject: subject, Detail: fmt.Sprintf(format, values...)}
}

// settle waits until all that is stored and reported is what the objects ask for. Some worlds then wait for needless writes.
func (w *world) settle() {
	for _, in := range w.installations {
		for _, c := range in.claimants {
			if c.addressless {
				c.readdress()
			}
		}
	}
	w.pass(aftermath)
	if w.converge(); w.has(lateEdit) && w.Violation == nil {
		w.editLate()
		w.converge()
	}
	// A hold that has a twin's names counts as settled, but may yet end.
	if w.random("rest").IntN(4) > 0 || w.has(twins) {
		return
	}
	writes := w.Writes
	if w.pass(quiet); w.Writes > writes {
		w.violate(&model.Violation{Rule: model.AtRest, Subject: " on ", Detail: fmt.Sprint(w.Writes-writes, " writes followed")})
	}
}

func (w *world) converge() {
	deadline := time.Now().Add(patience)
	for w.Violation == nil && w.divergence() != nil && time.Now().Before(deadline) {
		w.pass(5 * time.Second)
	}
	w.violate(w.divergence())
}

// editLate removes a record of Portico's when no write or failure is left to bring a read about.
func (w *world) editLate() {
	w.pass(quiet) // The periodic read that follows a write is never left out.
	host := w.installations[0].anchor
	for _, b := range w.backends {
		if b.remove != nil && len(model.Addresses(b.state, host)) > 0 && b.byHand(true, func() { b.remove(host) }) {
			w.recordFault(backendEdited, b.name)
		}
	}
}

func (w *world) divergence() *model.Violation {
	for _, check := range w.checks {
		if violation := check(); violation != nil {
			return violation
		}
	}
	return nil
}
