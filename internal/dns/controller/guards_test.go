package controller_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const eight = "a b c d e f g h"

// putIngress applies the Ingress a in a namespace. An empty address gives it none.
func (r *rig) putIngress(namespace, address string) {
	status := "{}"
	if address != "" {
		status = "{ingress: [{ip: " + address + "}]}"
	}
	r.Apply(fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, namespace: %s},
  spec: {rules: [{host: a.apps.example}]}, status: {loadBalancer: %s}}`, namespace, status))
}

func TestNamesOutlastAPruneThatTakesTheirDNSTargetToo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.putTarget("lan", "")
		r.putIngresses(strings.Fields(eight)...)
		r.wantHosts(settled, "lan", eight)
		r.putIngress("rival", "192.0.2.66")
		for _, name := range strings.Fields(eight) {
			program.Must(t, r.Client.Delete(t.Context(), ingress(name)))
		}
		r.wantHosts(settled, "lan", eight)
		program.Must(t, r.Client.Delete(t.Context(), target("lan")))
		r.wantHosts(time.Minute, "lan", eight)

		r.putTarget("lan", "")
		r.putIngresses("c", "d", "e", "f", "g", "h")
		r.wantHosts(time.Hour, "lan", eight)
		r.wantAddress("a", "192.0.2.1")
		r.putIngresses("a", "b")
		r.wantHosts(time.Minute, "lan", eight)
		r.wantAddress("a", "192.0.2.1")
		if status := parttest.Get(r.Cluster, target("lan")).Status; status.Names != 8 || status.HeldRemovals != nil || status.ProblemCount != 1 {
			t.Errorf("got %+v, want only the rival's problem", status)
		}
	})
}

func TestTheClockOfAStaleRecordRunsOnAfterARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.putTarget("lan", "staleAfter: 20m")
		r.putIngresses("a")
		r.wantHosts(settled, "lan", "a")
		r.putIngress("apps", "")
		r.wantHosts(15*time.Minute, "lan", "a")
		r.stop()
		r.run()
		r.wantHosts(5*time.Minute, "lan", "a")
		r.wantHosts(time.Minute, "lan", "")
	})
}
