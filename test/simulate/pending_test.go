//go:build simulate

package simulate

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/soak/model"
)

// administrator saves a row on OPNsense, and applies it later. They see each call to the firewall.
type administrator struct {
	*backend

	firewall *opnsense.Firewall
	api      http.Handler
	// pending is the row's host. Portico cannot wait for it unless the rows were listed since, since a reconfigure has no condition.
	pending string
	listed  bool
}

// addAdministrator needs a world in which whoever reconfigures is also the one that has listed the rows.
func (b *backend) addAdministrator(firewall *opnsense.Firewall) {
	if !b.has(alone) || firewall.Service != opnsense.Unbound {
		return
	}
	a := &administrator{backend: b, firewall: firewall, api: b.handler}
	b.handler = a
	b.inStorm(b.name+" administrator", 15*time.Second, func(draw *rand.Rand) {
		if a.isPending() {
			return
		}
		a.pending, a.listed = fmt.Sprint("pending-", b.next(), ".", zone), false
		b.byHand(false, func() { firewall.AddHost(a.pending, b.handAddress(), "") })
		b.recordFault(backendEdited, b.name+", and not applied")
		b.after(between(draw, time.Second, 15*time.Second), firewall.Apply)
	})
}

func (a *administrator) isPending() bool {
	if a.pending == "" {
		return false
	}
	served, err := a.firewall.Lookup(a.pending, "A")
	program.Must(a, err)
	return len(served) == 0
}

func (a *administrator) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	known := a.listed && a.isPending()
	if a.api.ServeHTTP(w, r); known && !a.isPending() {
		a.violate(&model.Violation{Rule: model.PendingEdits, Subject: a.pending, Detail: "is served after " + r.URL.Path})
	}
	a.listed = a.listed || strings.HasSuffix(r.URL.Path, "/search_host_override")
}
