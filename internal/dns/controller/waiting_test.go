package controller_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dns/controller"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

func TestChangesWaitForAnUnappliedEditAndGoOnByThemselves(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		firewall := r.firewalls["lan"]
		r.putTarget("lan", "")
		r.putIngresses("a")
		r.wantHosts(settled, "lan", "a")

		firewall.AddHost("nas.home.example", "192.0.2.5", "")
		parttest.Advance(20 * time.Minute)
		r.WantCondition(target("lan"), "Ready=True/Published")
		before := firewall.Counts()
		r.putIngresses("b")
		r.wantHosts(20*time.Minute, "lan", "a")
		r.WantCondition(target("lan"), "Ready=False/EditPending", "nas.home.example", "press Apply")
		r.WantCondition(target("lan"), "BackendReachable=True")
		if pending := parttest.Get(r.Cluster, target("lan")).Status.PendingChanges; pending != 1 || firewall.Counts() != before {
			t.Errorf("%d changes are pending, and the counts went from %v to %v", pending, before, firewall.Counts())
		}
		for _, name := range []string{"lan", "b"} {
			others := func(event string) bool { return !strings.HasPrefix(event, "Warning EditPending") }
			if got := slices.DeleteFunc(r.Events(name), others); len(got) != 1 {
				t.Errorf("%s has the Events %q, want one", name, got)
			}
		}

		shared, objects := &connect.Shared{Limiters: remote.NewLimiters(state.Folder(t.TempDir()))}, store.OfCluster(r.Env.Store.Cluster())
		shared.Limiters.Transport = r.firewalls
		plan := controller.Plans(t.Context(), config.Load(t.Context(), objects), shared, objects)[0]
		if len(plan.Changes) != 1 || len(plan.Problems) != 1 || plan.Problems[0].Reason != "EditPending" {
			t.Errorf("the plan is %+v", plan)
		}

		firewall.Apply()
		r.wantHosts(2*settled, "lan", "a b")
		r.WantCondition(target("lan"), "Ready=True/Published")
	})
}
