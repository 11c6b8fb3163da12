package plan_test

import (
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
)

func (w *model) steps(n int) {
	for range n {
		w.step()
	}
}

func TestALateCrashIsNotHeldAgainstTheNextText(t *testing.T) {
	for comment, log := range map[string]string{
		crashes: "[FATAL] plugin/loop: Loop detected, in other words\n",
		refused: "plugin/cache: bad option\n",
	} {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1), Rollout: v1alpha1.RolloutDirect})
		w.reach(plan.ReasonServing)
		w.Object.Spec.Corefile, w.pods["b"].frozen = version(2)+comment, true
		w.reach(plan.ReasonRolledBack, "pod a")
		w.Object.Spec.Corefile = version(3)
		w.steps(20)
		// Only now does b meet the text that was taken back.
		w.CoreDNS.Replicas[1].Status.ContainerStatuses[0].RestartCount++
		w.pods["b"].crashLog = log
		w.steps(5)
		w.pods["b"].frozen = false
		if w.reach(plan.ReasonServing); len(w.texts) != 4 || !strings.HasPrefix(w.CoreDNS.Corefile(), version(3)) {
			t.Errorf("the texts were %q", w.texts)
		}
	}
}

func TestASecondTextThatCrashesIsTakenBackAtOnce(t *testing.T) {
	for _, first := range []string{crashes, refused} {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1), Rollout: v1alpha1.RolloutDirect})
		w.reach(plan.ReasonServing)
		w.Object.Spec.Corefile = version(2) + first
		w.reach(plan.ReasonRolledBack)
		w.Object.Spec.Corefile, w.pods["b"].frozen = version(3)+crashes, true
		w.reach(plan.ReasonRollingOut, "writing")
		w.step()
		w.wantCorefile(w.texts[0])
	}
}

func TestAnEditThatCoreDNSRefusesIsNotReady(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones})
	w.reach(plan.ReasonServing)
	good := w.CoreDNS.Corefile()
	w.overwrite("kubectl-edit", refused+good)
	w.reach(plan.ReasonNotServed, `"kubectl-edit"`, "bad option")
	for _, process := range w.pods {
		process.log, process.frozen = "[INFO] the log has moved on\n", true
	}
	w.rest()

	w.overwrite("kubectl-edit", good)
	for _, process := range w.pods {
		process.log = "[INFO] Reloading complete\n"
	}
	w.reach(plan.ReasonServing)
	w.rest()
}

func TestAnEditThatKeepsTheRevisionIsReplacedUnderAnother(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones})
	w.reach(plan.ReasonServing)
	w.overwrite("kubectl-edit", strings.Replace(w.CoreDNS.Corefile(), "192.0.2.54", "192.0.2.99", 1))
	w.step()
	w.pods["b"].frozen = true
	w.steps(30)
	if w.state.Reason != plan.ReasonRollingOut || w.state.Serving != 1 {
		t.Fatalf("b still has the edit, and the state is %+v", w.state)
	}
	w.pods["b"].frozen = false
	w.reach(plan.ReasonServing)
	w.rest()
}

func TestRetainWaitsForARolloutToEnd(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1) + loopsWhenLive})
	w.reach(plan.ReasonRollingOut, "writing")
	w.Object.DeletionTimestamp = new(metav1.NewTime(w.Now))
	for steps := 0; !w.released && steps < 100; steps++ {
		w.step()
	}
	if w.wantCorefile(platform); !w.released {
		t.Error("the object was not let go")
	}
}
