//go:build simulate

package simulate

import (
	"fmt"
	"slices"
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
	deadline := time.Now().Add(patience)
	for w.Violation == nil && w.divergence() != nil && time.Now().Before(deadline) {
		w.pass(5 * time.Second)
	}
	// A hold that has a twin's names counts as settled, but may yet end.
	if w.violate(w.divergence()); w.random("rest").IntN(4) > 0 || slices.ContainsFunc(w.installations[0].targets, (*target).hasTwin) {
		return
	}
	writes := w.Writes
	if w.pass(quiet); w.Writes > writes {
		w.violate(&model.Violation{Rule: model.AtRest, Subject: " on ", Detail: fmt.Sprint(w.Writes-writes, " writes followed")})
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
