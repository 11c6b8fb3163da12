//go:build soak

package soak

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"os/exec"
	"slices"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/soak/model"
)

const (
	targetName       = "lan"
	trustedNamespace = "platform"
)

// episode leads an operator with default limits to one guard. It has a DNSTarget and a backend of its own.
// Its steps only wait, so it is always the model that says which rule was broken.
type episode struct {
	*backend

	zone *model.Zone // Needs the history's lock.
	draw *rand.Rand
	// untapped says that Portico writes to files, which are read at each poll.
	untapped    bool
	lastAddress netip.Addr
}

func newEpisode(sandbox *harness.Sandbox) *episode {
	e := &episode{
		backend: newSoak(sandbox).newBackend(targetName), draw: random(sandbox.Name()),
		zone: &model.Zone{Apex: zone, Trusted: []string{trustedNamespace}}, lastAddress: netip.MustParseAddr("10.64.0.10"),
	}
	e.rules = e.zone.Judge
	return e
}

// start runs an operator until the episode ends.
func (e *episode) start(flags ...string) *program.Process {
	always := []string{"run", "--parts=dns", "--dns-listen", program.FreeAddress(e), "--resync=1s", "--router-save-interval=100ms", "--log-level=debug"}
	return program.Start(e, exec.Command(*portico, append(always, flags...)...))
}

func (e *episode) newAddress() string {
	e.lastAddress = e.lastAddress.Next()
	return e.lastAddress.String()
}

// newClaim makes one of an Ingress, for the host with this label. The apex has none.
func (e *episode) newClaim(namespace, label string) *model.Claim {
	host := zone
	if label != "" {
		host = label + "." + zone
	}
	return &model.Claim{Namespace: namespace, Kind: "Ingress", Object: fmt.Sprintf("object-%08x", e.draw.Uint32()), Host: host}
}

func (e *episode) newClaims(prefix string, count int) (claims []*model.Claim) {
	for i := range count {
		claims = append(claims, e.newClaim(appsNamespace, fmt.Sprint(prefix, i)))
	}
	return claims
}

// ask tells the model of a value, before an object asks for it.
func (e *episode) ask(claim *model.Claim, value string) string {
	e.history.add(fmt.Sprintf("%s/%s asks for %s with %.40s", claim.Namespace, claim.Object, claim.Host, value), func() { e.zone.Ask(claim, value) })
	return value
}

// until waits for something that Portico must bring about. check has the turn.
func (e *episode) until(subject, what string, check func() bool) {
	e.Helper()
	err := await(e.ctx, 50*time.Millisecond, func() error {
		defer e.enter()()
		if e.untapped {
			e.record("Portico", e.rules)
		}
		if !check() {
			return errors.New("is still not " + what)
		}
		return nil
	})
	if err != nil {
		e.violate(&model.Violation{Rule: model.Converges, Subject: subject, Detail: err.Error()})
	}
	e.stopIfFailed()
}

// has needs the turn.
func (e *episode) has(host, value string) bool {
	return slices.ContainsFunc(e.state, func(r model.Record) bool { return r.Host == host && r.Value() == value })
}

func (e *episode) untilPublished(host, value string) {
	e.Helper()
	e.until(host, "published with "+value, func() bool { return e.has(host, value) })
}

// isGone needs the turn.
func (e *episode) isGone(claim *model.Claim) bool {
	return len(model.Addresses(e.state, claim.Host)) == 0
}

func (e *episode) untilGone(claim *model.Claim) {
	e.Helper()
	e.until(claim.Host, "removed", func() bool { return e.isGone(claim) })
}

// untilRefused waits for a problem with a claim's object. An operator without the guard writes instead, which ends the wait.
func (e *episode) untilRefused(status func() v1alpha1.DNSTargetStatus, claim *model.Claim, reason string) {
	e.Helper()
	e.until(claim.Host, "reported as "+reason, func() bool {
		return slices.ContainsFunc(status().Problems, func(problem v1alpha1.Problem) bool {
			return problem.Reason == reason && problem.Object == claim.Kind+"/"+claim.Namespace+"/"+claim.Object
		})
	})
}

func heldNames(status v1alpha1.DNSTargetStatus) []string {
	if status.HeldRemovals == nil {
		return nil
	}
	return status.HeldRemovals.Names
}
