//go:build integration

package clusterdns

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// TestPlanForeseesTheRollout compares the preview with what the operator then writes.
func TestPlanForeseesTheRollout(t *testing.T) {
	t.Parallel()
	w := newShared(t)
	w.operator.Kill()
	s := newSandbox(t, w, "kube-system")
	s.startReplicas()
	s.Put(s.clusterDNS(v1alpha1.ClusterDNSSpec{Corefile: s.with("    log"), Zones: labZone, Rollout: v1alpha1.RolloutDirect}))
	s.Command("plan").Want(t, 2, "ClusterDNS kube-system (Corefile)", "ConfigMap kube-system/coredns, key Corefile", "\n      +    log\n",
		"192.0.2.9 nas.lab.example")
	var plan struct {
		ClusterDNSes []struct {
			Changes []struct{ Namespace, ConfigMap, Key, Before, After string }
		}
	}
	harness.Must(t, json.Unmarshal([]byte(s.Command("plan", "-o", "json").Stdout), &plan))
	s.wantCorefile(plan.ClusterDNSes[0].Changes[0].Before)

	w.operator.Start()
	s.wait("Ready=True")
	s.wantCorefile(plan.ClusterDNSes[0].Changes[0].After)
	behindNodeLocal(s)
	s.Command("plan").Want(t, 0, "No changes.")
	s.edit(func(spec *v1alpha1.ClusterDNSSpec) { spec.Corefile = s.with("on startup reboot") })
	s.Command("plan").Want(t, 2, "! CheckFailed", "line 4")

	_, stranger := s.User(t, "stranger")
	harness.Must(t, s.Grant(t.Context(), "stranger", []string{"dns", "clusterdns"}, "deployments"))
	program.Eventually(t, func() error {
		if result := harness.Command(t, "", "plan", "--kubeconfig", stranger, "--state-dir", t.TempDir()); result.Status != 1 ||
			!strings.Contains(result.Stdout, "listing Deployments") {
			return fmt.Errorf("without the right to list Deployments: %+v", result)
		}
		return nil
	})
}
