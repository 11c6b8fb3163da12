//go:build soak

package soak

import (
	"fmt"
	"slices"
	"testing"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/soak/model"
)

// TestEpisodesOnCluster has those that need a watch or a Lease. They take turns on an API server that no fault hits.
func TestEpisodesOnCluster(t *testing.T) {
	begin(t)
	running := cluster.Start(t)
	for name, play := range map[string]func(*onCluster){
		"prune": prune, "slow-prune": slowPrune, "rival": rival, "stale": stale, "freeze": freeze, "lost-lease": lostLease,
	} {
		t.Run(name, func(t *testing.T) { play(newOnCluster(t, running)) })
	}
}

// onCluster is an episode whose objects are Ingresses in a cluster, and whose backend is BIND.
type onCluster struct{ *episode }

func newOnCluster(t *testing.T, running *cluster.Cluster) *onCluster {
	e := &onCluster{newEpisode(harness.NewSandbox(t, running))}
	e.proxy = cluster.NewProxy(t, running.Config)
	t.Cleanup(func() {
		for _, namespace := range []string{appsNamespace, rivalNamespace} {
			harness.Must(t, e.Client.DeleteAllOf(e.Lasting(), &networkingv1.Ingress{}, client.InNamespace(namespace)))
		}
	})
	return e
}

func (e *onCluster) operate(delay time.Duration, flags ...string) *program.Process {
	target := harness.Target(targetName, zone, startBIND(e.backend))
	target.Spec.DeleteAfter = harness.Duration(delay)
	e.Put(target)
	e.byHand(e.zone.ForeignEdit, func() {}) // The zone's own records.
	return e.start(append([]string{"--kubeconfig", e.proxy.Kubeconfig, "--leader-elect=false"}, flags...)...)
}

func (e *onCluster) status() v1alpha1.DNSTargetStatus { return e.Target(targetName).Status }

// create makes a claim's Ingress with a new address.
func (e *onCluster) create(claim *model.Claim) (address string) {
	address = e.ask(claim, e.newAddress())
	e.Put(harness.Ingress(claim.Namespace, claim.Object, claim.Host, address))
	return address
}

func (e *onCluster) publish(claims ...*model.Claim) {
	addresses := map[string]string{}
	for _, claim := range claims {
		addresses[claim.Host] = e.create(claim)
	}
	for host, address := range addresses {
		e.untilPublished(host, address)
	}
}

// catchUp returns once Portico has acted on the earlier changes to Ingresses, which one watch delivers in order.
func (e *onCluster) catchUp() *model.Claim {
	claim := e.newClaim(appsNamespace, fmt.Sprint("marker-", e.draw.Uint32()))
	e.publish(claim)
	return claim
}

func (e *onCluster) withdraw(claims ...*model.Claim) {
	for _, claim := range claims {
		e.history.add(claim.Object+" withdraws "+claim.Host, func() { claim.Withdrawn = true })
		e.Delete(harness.Ingress(claim.Namespace, claim.Object, ""))
	}
}

func (e *onCluster) untilGoneOrHeld(claims ...*model.Claim) {
	e.until(zone, "rid of the withdrawn names, or holding them", func() bool {
		held := heldNames(e.status())
		return !slices.ContainsFunc(claims, func(claim *model.Claim) bool { return !e.isGone(claim) && !slices.Contains(held, claim.Host) })
	})
}

func (e *onCluster) approve() {
	held := heldNames(e.status())
	e.history.add(fmt.Sprint("A user approves ", held), func() { e.zone.Approve(held...) })
	if output, status := e.command("approve", targetName, "--yes"); status != 0 {
		e.Fatalf("approve ended with the status %d:\n%s", status, output)
	}
}
