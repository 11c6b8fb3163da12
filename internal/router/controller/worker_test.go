package controller

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

const withBGP = "owner: lab, bgp: {peerGroup: metallb}"

func (r *rig) putNode(number int) {
	r.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: n%d}, status: {addresses: [{type: InternalIP, address: 192.0.2.%[1]d}]}}`, number))
}

func (r *rig) deleteNode(number int) {
	r.Delete(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("n", number)}})
}

func TestAPlainRouterGetsAStatusFromThisPartAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.run()
		r.putRouter("hung", "")
		r.putRouter("fw", "")
		synctest.Wait()
		r.WantCondition(routerNamed("fw"), "Ready=True/LoggedIn")
		if version := parttest.Get(r.Cluster, routerNamed("fw")).Status.Version; version != "2.7.2" {
			t.Errorf("the version is %q", version)
		}

		r.Delete(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "portico-system", Name: "fw"}})
		synctest.Wait()
		r.WantCondition(routerNamed("fw"), "Ready=False/InvalidSecret")
	})
}

func TestWithoutThePartOnlyTheLoginIsChecked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.options.LoginOnly = true
		r.run()
		r.putNode(1)
		r.putRouter("fw", withBGP+", deletionPolicy: Delete")
		r.wantItems(time.Minute, "")
		r.WantCondition(routerNamed("fw"), "Ready=False/PartDisabled")
	})
}

func TestTheLifeOfAnItem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.run()
		r.putNode(1)
		r.putNode(2)
		r.putRouter("hung", withBGP)
		r.putRouter("fw", withBGP+", deletionPolicy: Delete")
		r.wantItems(settled, "192.0.2.1 192.0.2.2")
		r.WantCondition(routerNamed("fw"), "Ready=True/Applied")
		r.Delete(routerNamed("hung"))

		writes := len(r.Writes())
		parttest.Advance(20 * time.Minute)
		if len(r.Writes()) != writes || r.firewall.Saves() != 1 {
			t.Errorf("at rest it wrote %v, and made %d saves in all", r.Writes()[writes:], r.firewall.Saves())
		}

		r.deleteNode(2)
		r.wantItems(settled, "192.0.2.1 192.0.2.2")
		r.wantItems(time.Minute, "192.0.2.1")

		r.Forbid("nodes")
		synctest.Wait()
		r.deleteNode(1)
		r.wantItems(10*time.Minute, "192.0.2.1")
		r.WantCondition(routerNamed("fw"), "Ready=False/SourcesUnknown")

		r.Delete(routerNamed("fw"))
		r.wantItems(settled, "")
		if r.Exists(routerNamed("fw")) {
			t.Error("the Router is still there")
		}
	})
}

func TestDryRunStopsASaveThatWaitsItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.run()
		r.putNode(1)
		r.putRouter("fw", withBGP)
		r.wantItems(time.Second, "192.0.2.1")
		r.putNode(2)
		r.wantItems(time.Second, "192.0.2.1")
		r.putRouter("fw", withBGP+", dryRun: true")
		r.wantItems(10*time.Minute, "192.0.2.1")
		r.WantCondition(routerNamed("fw"), "Ready=True/DryRun")
	})
}

func TestARouterWhoseDeletionIsBlockedFollowsNoSource(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.run()
		r.putNode(1)
		r.putRouter("fw", withBGP+", deletionPolicy: Delete")
		r.wantItems(settled, "192.0.2.1")

		r.Forbid("customresourcedefinitions")
		r.Delete(routerNamed("fw"))
		r.wantItems(time.Minute, "192.0.2.1")
		r.WantCondition(routerNamed("fw"), "Ready=False/Deleting")
		requests := len(r.Requests())
		r.putNode(2)
		synctest.Wait()
		if caused := r.Requests()[requests:]; len(caused) > 0 {
			t.Errorf("a Node caused %v", caused)
		}

		r.Allow("customresourcedefinitions")
		r.wantItems(time.Minute, "")
	})
}

func TestChangesWaitForAnUnappliedEditAndGoOnByThemselves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t)
		r.firewall.SetWaiting("press Apply Changes")
		r.run()
		r.putRouter("fw", withBGP)
		r.wantItems(time.Minute, "")
		r.WantCondition(routerNamed("fw"), "Ready=True/Applied")
		r.putNode(1)
		r.wantItems(20*time.Minute, "")
		r.WantCondition(routerNamed("fw"), "Ready=False/EditPending", "press Apply Changes")
		if events := r.Events("n1"); len(events) != 1 {
			t.Errorf("the Node has the Events %q, want one", events)
		}
		r.firewall.SetWaiting("")
		r.wantItems(2*settled, "192.0.2.1")
		r.WantCondition(routerNamed("fw"), "Ready=True/Applied")
	})
}
