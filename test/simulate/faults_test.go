//go:build simulate

package simulate

import (
	"math/rand/v2"
	"time"
)

type kind string

const (
	killed          kind = "process killed"
	killedAfterSave kind = "process killed between a save and its reply"
	stopped         kind = "process stopped"
	frozen          kind = "process frozen"
	leaseCut        kind = "Lease out of reach"

	apiDown      kind = "API server down"
	apiFailed    kind = "API call refused"
	apiHung      kind = "API call hung"
	apiDropped   kind = "API reply dropped after a save"
	forbidden    kind = "permission withdrawn"
	watchExpired kind = "watch expired"
	watchStalled kind = "watch stalled"
	objectEdited kind = "object edited by hand"
	objectRaced  kind = "object edited between a read and a write"

	backendFailed  kind = "backend call refused"
	backendHung    kind = "backend hung"
	backendDropped kind = "backend's reply dropped after a save"
	garbled        kind = "garbage returned"
	backendEdited  kind = "backend edited by hand"
	backendRaced   kind = "backend edited between a read and a write"

	corefileRefused kind = "Corefile refused"
)

var kinds = []kind{
	killed, killedAfterSave, stopped, frozen, leaseCut, apiDown, apiFailed, apiHung, apiDropped, forbidden, watchExpired, watchStalled,
	objectEdited, objectRaced, backendFailed, backendHung, backendDropped, garbled, backendEdited, backendRaced, corefileRefused,
}

var resources = []string{
	"ingresses", "ingresses", "services", "dnsendpoints", "gateways", "configmaps", "secrets", "nodes", "namespaces", "events", "pods",
	"dnstargets", "routers", "ingresscontrollers", "exposurepolicies", "clusterdnses", "validatingadmissionpolicies",
}

// addFaults adds those that last, or that hit no single call.
func (in *installation) addFaults() {
	in.inStorm(in.name+" processes", 25*time.Second, in.hitProcess)
	in.inStorm(in.name+" server", 5*time.Second, in.hitServer)
}

func (in *installation) hitProcess(draw *rand.Rand) {
	p := in.victim(draw)
	if p == nil || p.stopping {
		return
	}
	switch draw.IntN(4) {
	case 0:
		in.recordFault(killed, p.name)
		p.kill()
	case 1:
		in.recordFault(stopped, p.name)
		p.stopping = true
		p.stop()
		in.after(30*time.Second, p.kill) // As the kubelet does.
	case 2:
		p.freeze(between(draw, time.Second, 20*time.Second))
	case 3:
		p.leaseCutUntil, p.leaseCutMet = time.Now().Add(between(draw, 5*time.Second, 15*time.Second)), false
	}
}

func (in *installation) hitServer(draw *rand.Rand) {
	resource, length := pick(draw, resources), between(draw, time.Second, 12*time.Second)
	switch action := draw.IntN(12); {
	case action == 0:
		in.outage("", apiDown, length, func() { in.server.SetDown(true) }, func() { in.server.SetDown(false) })
	case action < 6:
		in.outage(resource, forbidden, length, func() { in.server.Forbid(resource) }, func() { in.server.Allow(resource) })
	case action == 6 && in.server.Watches("ingresses") > 0:
		in.server.Freeze("ingresses")
		in.create(draw, ingress) // That is withheld.
		in.recordFault(watchStalled, in.name+" ingresses")
	case in.server.Watches(resource) > 0:
		in.server.Expire(resource)
		in.recordFault(watchExpired, in.name+" "+resource)
	}
}

func (in *installation) outage(resource string, fault kind, length time.Duration, begin, end func()) {
	if _, lasts := in.outages[resource]; lasts {
		return
	}
	in.outages[resource] = fault
	begin()
	in.after(length, func() {
		delete(in.outages, resource)
		end()
	})
}
