package controller

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestAfterAPauseTheNodesAndTheFirewallAreReadAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.run()
		r.putNode(1)
		r.putNode(2)
		r.putNode(3)
		r.putRouter("fw", withBGP+", deletionLimit: 0")
		r.wantItems(settled, "192.0.2.1 192.0.2.2 192.0.2.3")
		r.deleteNode(2)
		r.deleteNode(3)
		r.wantItems(30*time.Second-time.Millisecond, "192.0.2.1 192.0.2.2 192.0.2.3")
		r.Freeze("nodes")
		r.putNode(2)
		r.Suspend(22 * time.Second)
		r.wantItems(2*time.Second, "192.0.2.1 192.0.2.2")

		for _, stored := range r.firewall.Items()[1:] {
			r.firewall.Edit(stored.Key, nil)
		}
		r.Suspend(time.Hour)
		r.wantItems(settled, "192.0.2.1 192.0.2.2")
	})
}
