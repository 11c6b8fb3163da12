package controller

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

func TestAWatchedPruneOfNodesIsHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const all = "192.0.2.1 192.0.2.2 192.0.2.3 192.0.2.4 192.0.2.5 192.0.2.6"
		r := newRig(t)
		r.run()
		eachNode := func(do func(int)) {
			for number := range 6 {
				do(number + 1)
			}
		}
		eachNode(r.putNode)
		r.putRouter("fw", withBGP)
		r.wantItems(settled, all)
		eachNode(r.deleteNode)
		r.wantItems(time.Hour, all)
		r.WantCondition(routerNamed("fw"), "DeletionsHeld=True")
		eachNode(r.putNode)
		r.wantItems(settled, all)
		r.WantCondition(routerNamed("fw"), "DeletionsHeld=False")
	})
}

func TestTwinsBothSaySo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, b := newRig(t), newRig(t)
		b.firewall = a.firewall
		for number, r := range []*rig{a, b} {
			r.run()
			r.putNode(number + 1)
			r.putRouter("fw", withBGP)
			parttest.Advance(settled)
		}
		a.wantItems(time.Hour, "192.0.2.1 192.0.2.2")
		for _, r := range []*rig{a, b} {
			r.WantCondition(routerNamed("fw"), "Ready=False/SharedOwner", `the same owner "lab"`)
			if problems := parttest.Get(r.Cluster, routerNamed("fw")).Status.Problems; len(problems) != 1 || problems[0].Reason != "SharedOwner" {
				t.Errorf("the problems are %+v", problems)
			}
		}
	})
}
