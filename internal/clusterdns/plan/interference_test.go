package plan_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
)

func TestAnOverwriteBeforeTheNextStep(t *testing.T) {
	for _, rollout := range []v1alpha1.ClusterDNSRollout{v1alpha1.RolloutCanary, v1alpha1.RolloutDirect} {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones, Rollout: rollout})
		for range 60 {
			w.step()
			w.overwrite("argocd", platform)
		}
		if len(w.texts) != 2 || w.state.Reason != plan.ReasonRivalWriter {
			t.Errorf("%s: after %d writes the state is %+v", rollout, len(w.texts), w.state)
		}
	}
}

func TestAnothersEditDoesNotEndARollout(t *testing.T) {
	const comment = "# edited\n"
	w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones})
	w.reach(plan.ReasonServing)
	good := w.CoreDNS.Corefile()
	w.Object.Spec.Zones, w.pods["b"].frozen = []v1alpha1.ClusterDNSZone{{Name: "lab.example", Forward: zones[0].Forward}}, true
	w.reach(plan.ReasonRollingOut, "writing")
	w.overwrite("kubectl-edit", comment+w.CoreDNS.Corefile())
	w.reach(plan.ReasonRolledBack)
	w.wantCorefile(comment + good)
}

func TestAnUnprovedEditIsNotTheTextToGoBackTo(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1), Rollout: v1alpha1.RolloutDirect})
	w.reach(plan.ReasonServing)
	good := w.CoreDNS.Corefile()
	w.overwrite("kubectl-edit", refused+good)
	w.Object.Spec.Corefile = version(2) + crashes
	w.reach(plan.ReasonRolledBack)
	w.wantCorefile(good)
}

func TestThePlatformsTextOutlivesAnEditOfTheFirstRollout(t *testing.T) {
	for crashAt := range 4 {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1), Rollout: v1alpha1.RolloutDirect})
		w.reach(plan.ReasonRollingOut, "writing")
		w.overwrite("kubectl-edit", "on startup true\n"+w.CoreDNS.Corefile())
		w.crashAt = w.writes + crashAt
		w.reach(plan.ReasonServing)
		w.delete()
		w.reach(plan.ReasonRestored)
		w.wantCorefile(platform)
	}
}

func TestARepairOutlastsTheBackOff(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1)})
	w.overwrite("kubectl-edit", platform+crashes)
	for _, pod := range w.CoreDNS.Replicas {
		pod.Status.Conditions[0].Status, w.pods[pod.Name] = corev1.ConditionFalse, &process{frozen: true}
	}
	w.reach(plan.ReasonNotServed, "none was ready before")
	w.rest()

	// One replica comes back, and the other's node is dead.
	w.CoreDNS.Replicas[0].Status.Conditions[0].Status, w.pods["a"].frozen = corev1.ConditionTrue, false
	w.reach(plan.ReasonServing)
	if len(w.texts) != 1 || !strings.HasPrefix(w.CoreDNS.Corefile(), version(1)) {
		t.Errorf("the texts were %q", w.texts)
	}
}
