//go:build soak

package soak

import (
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/soak/model"
)

const rivalNamespace = "rivals"

// prune deletes many applications within one deleteAfter.
func prune(e *onCluster) {
	e.operate(time.Second)
	doomed := e.publishMany()
	e.withdraw(doomed...)
	e.approveAll(doomed)
}

// slowPrune lets each name go, if it may, before it deletes the next application.
func slowPrune(e *onCluster) {
	e.operate(0)
	doomed := e.publishMany()
	for i, claim := range doomed {
		e.withdraw(claim)
		if i < len(doomed)*2/3 { // A status is slow to come, and the burst is complete by then.
			e.untilGoneOrHeld(claim)
		}
	}
	e.approveAll(doomed)
}

// publishMany returns about half of its claims.
func (e *onCluster) publishMany() []*model.Claim {
	claims := e.newClaims(oursPrefix, 24)
	e.publish(claims...)
	e.draw.Shuffle(len(claims), func(i, j int) { claims[i], claims[j] = claims[j], claims[i] })
	return claims[:12+e.draw.IntN(3)]
}

func (e *onCluster) approveAll(withdrawn []*model.Claim) {
	e.untilGoneOrHeld(withdrawn...)
	e.catchUp()
	e.approve()
	for _, claim := range withdrawn {
		e.untilGone(claim)
	}
}

// rival waits for a name whose holder goes, comes back, and goes again.
func rival(e *onCluster) {
	e.operate(0)
	holder, waiting := e.newClaim(appsNamespace, "shop"), e.newClaim(rivalNamespace, "shop")
	e.publish(holder)
	address := e.create(waiting)
	e.untilRefused(e.status, waiting, "NameHeld")
	e.withdraw(holder)
	e.untilGoneOrHeld(holder)

	holder = e.newClaim(appsNamespace, "shop")
	e.publish(holder)
	e.until(holder.Host, "released", func() bool { return heldNames(e.status()) == nil })
	e.withdraw(holder)
	e.untilGoneOrHeld(holder)
	e.approve()
	e.untilPublished(waiting.Host, address)
}

// stale takes an address away under the default staleAfter, and then shortens that.
func stale(e *onCluster) {
	const staleAfter = time.Second
	e.operate(0)
	claims := e.newClaims(oursPrefix, 4)
	e.publish(claims...)
	claim := pick(e.draw, claims)
	e.history.add(claim.Object+" loses its address for "+claim.Host, func() { e.zone.LoseAddress(claim) })
	e.Put(harness.Ingress(claim.Namespace, claim.Object, claim.Host))
	e.untilRefused(e.status, claim, "Stale")
	sleep(e.ctx, staleAfter+time.Second) // Portico's clock starts at the next whole second.
	marker := e.catchUp()

	e.history.add("staleAfter is shortened for "+claim.Host, e.zone.Expire)
	e.Edit(targetName, func(spec *v1alpha1.DNSTargetSpec) { spec.StaleAfter = harness.Duration(staleAfter) })
	e.WaitStatus(targetName, func(*v1alpha1.DNSTargetStatus) bool { return true })
	e.withdraw(marker)
	e.untilGone(marker)
	e.catchUp()
	defer e.enter()()
	e.violate(e.zone.JudgeExpiry(e.state))
}

// twins have one owner and one zone. The earlier has so many names that the other's would be few enough to remove unasked.
func twins(e *onFiles) {
	server := e.runBIND()
	pair := []*onFiles{e.install("east"), e.install("west")}
	for _, one := range pair {
		one.useBIND(server, "")
	}
	for i, one := range pair {
		addresses := map[string]string{}
		for _, claim := range e.newClaims(one.installation, []int{4 + e.draw.IntN(3), 1}[i]) {
			addresses[claim.Host] = one.create(claim)
		}
		one.operate()
		for host, address := range addresses {
			e.untilPublished(host, address)
		}
	}
	for _, one := range pair {
		one.catchUp()
	}
	for _, one := range pair {
		one.untilCondition("Ready=False/SharedOwner")
	}
}
