package plan_test

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
)

func having(lines string) string {
	return strings.Replace(platform, "    reload\n", "    reload\n"+lines+"\n", 1)
}

func TestOnlyNewFaultsStopAChange(t *testing.T) {
	const loop, unreached = "old.example {\n    forward . 127.0.0.1\n}\n", "forward . 192.0.2.99"
	tooMany := strings.Repeat("a {\n", 17)
	for name, test := range map[string]struct{ inForce, corefile, stoppedBy string }{
		"zones beside a loop":       {inForce: platform + loop},
		"zones beside a command":    {inForce: having("on startup true")},
		"an error that moves":       {inForce: platform + loop, corefile: version(1) + loop},
		"a warning that moves":      {inForce: having(unreached), corefile: "# moved\n" + having(unreached)},
		"a loop in another zone":    {platform + loop, platform + loop + strings.Replace(loop, "old", "new", 1), "ForwardLoop"},
		"a loop that widens":        {platform + strings.Replace(loop, " . ", " a.old.example ", 1), platform + loop, "ForwardLoop"},
		"a loop that never loaded":  {having("cache 0") + loop, platform + loop, "ForwardLoop"},
		"a command from the spec":   {having("on startup true"), "# mine\n" + having("on startup true"), "RunsCommand"},
		"a fault that hides others": {having(tooMany), having(tooMany + "\non startup true"), "TooLarge"},
		"an error beside a warning": {having(unreached), having(unreached) + loop, "ForwardLoop"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: test.corefile, Zones: zones})
			w.overwrite("kubectl-edit", test.inForce)
			if test.stoppedBy != "" {
				w.reach(plan.ReasonCheckFailed, "nothing was written", test.stoppedBy)
				return
			}
			w.reach(plan.ReasonRollingOut)
			for range 20 {
				w.step()
			}
			if w.rest(); !strings.Contains(w.pods["b"].loaded, "corp.example") {
				t.Errorf("the zone is not served, and the state is %+v", w.state)
			}
		})
	}
}

func TestGoingBackKeepsAnEditWithAnError(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones})
	w.reach(plan.ReasonServing)
	edited := "old.example {\n    forward . 127.0.0.1\n}\n" + w.CoreDNS.Corefile()
	w.overwrite("kubectl-edit", edited)
	w.reach(plan.ReasonCheckFailed, "ForwardLoop")
	w.Object.Spec.Zones, w.pods["b"].frozen = []v1alpha1.ClusterDNSZone{{Name: "lab.example", Forward: []string{"192.0.2.54"}}}, true
	w.reach(plan.ReasonRolledBack)
	w.wantCorefile(edited)
}

func TestALaterReleaseIsLeftToTheCanary(t *testing.T) {
	for rollout, reason := range map[v1alpha1.ClusterDNSRollout]string{
		v1alpha1.RolloutCanary: plan.ReasonServing, v1alpha1.RolloutDirect: plan.ReasonCheckFailed,
	} {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: having("novel\ncache {\nnovel\n}\ncache"), Rollout: rollout})
		w.CoreDNS.Deployment.Spec.Template.Spec.Containers[0].Image = "coredns:1.99.0"
		w.reach(reason)
	}
}
