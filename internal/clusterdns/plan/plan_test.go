package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
)

func TestACrashAtAnyWriteEndsTheSame(t *testing.T) {
	life := func(crashAt int, crashesAlways bool) *model {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1)})
		w.crashAt, w.crashesAlways = crashAt, crashesAlways
		w.reach(plan.ReasonServing)
		w.Object.Spec.Corefile = version(2) + refused
		w.reach(plan.ReasonCanaryFailed, "plugin/cache: bad option")
		w.Object.Spec.Corefile, w.Object.Spec.Rollout = version(3)+crashes, v1alpha1.RolloutDirect
		w.reach(plan.ReasonRolledBack, "plugin/loop")
		w.Object.Spec.Corefile, w.Object.Spec.Zones, w.Object.Spec.Rollout = "", zones, v1alpha1.RolloutCanary
		w.reach(plan.ReasonServing)
		if text, _ := corefile.WithZones(w.CoreDNS.Corefile(), ""); text != platform {
			t.Fatalf("without corefile, the zones were added to\n%s", text)
		}
		w.delete()
		w.reach(plan.ReasonRestored)
		w.wantCorefile(platform)
		if w.Record != nil || w.Canary != nil || !w.released {
			t.Fatalf("crash at %d: record %v, canary %v, released %t", crashAt, w.Record, w.Canary, w.released)
		}
		return w
	}
	calm := life(0, false)
	if len(calm.texts) != 6 {
		t.Fatalf("the Corefile was written %d times: %q", len(calm.texts), calm.texts)
	}
	if crashesAlways := life(0, true); !slices.Equal(crashesAlways.texts, calm.texts) {
		t.Errorf("with a crash after every write the texts were %q", crashesAlways.texts)
	}
	for crashAt := 1; crashAt <= calm.writes; crashAt++ {
		if crashed := life(crashAt, false); !slices.Equal(crashed.texts, calm.texts) {
			t.Errorf("with a crash at write %d the texts were %q", crashAt, crashed.texts)
		}
	}
}

func TestGoingBack(t *testing.T) {
	for name, test := range map[string]struct {
		comment, substring string
		rollout            v1alpha1.ClusterDNSRollout
		frozen             bool
	}{
		"refused":           {comment: refused, rollout: v1alpha1.RolloutDirect, substring: "reload failed: plugin/cache: bad option"},
		"crashes":           {comment: crashes, rollout: v1alpha1.RolloutDirect, substring: "exited in pod a: [FATAL] plugin/loop"},
		"loops when live":   {comment: loopsWhenLive, substring: `no answer for a name in the zone "."`},
		"one replica stays": {frozen: true, substring: "after spec.timeout (1m0s), pod b does not serve"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1), Rollout: test.rollout})
			w.reach(plan.ReasonServing)
			good := w.CoreDNS.Corefile()
			w.Object.Spec.Corefile, w.pods["b"].frozen = version(2)+test.comment, test.frozen
			w.reach(plan.ReasonRolledBack, test.substring)
			w.wantCorefile(good)
			if w.rest(); w.state.Serving != 2 {
				t.Errorf("the state is %+v, though both replicas serve the good text", w.state)
			}

			w.Object.Annotations = map[string]string{v1alpha1.RetryAnnotation: "1"}
			w.reach(plan.ReasonRollingOut)
			w.reach(plan.ReasonRolledBack)
			w.Object.Spec.Corefile = version(1)
			w.reach(plan.ReasonServing)
			if len(w.texts) != 5 {
				t.Errorf("the texts were %q", w.texts)
			}
		})
	}
}

func TestTheLastTextsErrorIsNotHeldAgainstTheNext(t *testing.T) {
	// The kubelet of one pod goes on showing it the text that was taken back.
	rolledBack := func(t *testing.T, lagging string) *model {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1), Rollout: v1alpha1.RolloutDirect})
		w.reach(plan.ReasonServing)
		w.Object.Spec.Corefile = version(2) + refused
		w.reach(plan.ReasonRollingOut)
		w.runPods()
		w.pods[lagging].frozen = true
		w.reach(plan.ReasonRolledBack, "pod a refused it")
		return w
	}
	catchUp := func(w *model, lagging string) {
		for range 10 {
			w.step()
		}
		w.pods[lagging].frozen = false
	}
	for _, lagging := range []string{"a", "b"} {
		t.Run("a mended text, while "+lagging+" lags", func(t *testing.T) {
			w := rolledBack(t, lagging)
			w.Object.Spec.Corefile = version(3)
			catchUp(w, lagging)
			w.reach(plan.ReasonServing)
		})
		t.Run("the good text and then another, while "+lagging+" lags", func(t *testing.T) {
			w := rolledBack(t, lagging)
			w.Object.Spec.Corefile = version(1)
			w.reach(plan.ReasonServing)
			w.Object.Spec.Corefile = version(3)
			catchUp(w, lagging)
			w.reach(plan.ReasonServing)
		})
		t.Run("a canary that fails and then a mended text, while "+lagging+" lags", func(t *testing.T) {
			w := rolledBack(t, lagging)
			w.Object.Spec.Corefile, w.Object.Spec.Rollout = version(3)+refused, v1alpha1.RolloutCanary
			w.reach(plan.ReasonCanaryFailed)
			w.Object.Spec.Corefile = version(4)
			catchUp(w, lagging)
			w.reach(plan.ReasonServing)
		})
		t.Run("a restore, while "+lagging+" lags", func(t *testing.T) {
			w := rolledBack(t, lagging)
			w.delete()
			catchUp(w, lagging)
			w.reach(plan.ReasonRestored)
			w.wantCorefile(platform)
		})
		t.Run("another bad text, while "+lagging+" lags", func(t *testing.T) {
			w := rolledBack(t, lagging)
			w.Object.Spec.Corefile = version(3) + refused
			catchUp(w, lagging)
			w.reach(plan.ReasonRolledBack, "refused it", "# version 3")
		})
	}
	t.Run("another bad text, while b is broken anyway", func(t *testing.T) {
		w := rolledBack(t, "b")
		w.CoreDNS.Replicas[1].Status.Conditions[0].Status, w.pods["b"].log = corev1.ConditionFalse, ""
		w.Object.Spec.Corefile = version(3) + refused
		w.reach(plan.ReasonRolledBack, "pod a refused it", "# version 3")
	})
}

func TestMendingABrokenCluster(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1)})
	w.overwrite("kubectl-edit", platform+crashes)
	for _, pod := range w.CoreDNS.Replicas {
		pod.Status.Conditions[0].Status = corev1.ConditionFalse
	}
	w.reach(plan.ReasonRollingOut)
	// The pods crash once more on the old file.
	w.CoreDNS.Replicas[0].Status.ContainerStatuses[0].RestartCount++
	w.step()
	for _, pod := range w.CoreDNS.Replicas {
		pod.Status.Conditions[0].Status = corev1.ConditionTrue
	}
	w.reach(plan.ReasonServing)
}

func TestABrokenTextIsNeverTheOneToGoBackTo(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1), Rollout: v1alpha1.RolloutDirect})
	w.reach(plan.ReasonServing)
	good := w.CoreDNS.Corefile()
	w.overwrite("kubectl-edit", strings.Replace(good, "    reload\n", "    reload\n    on startup true\n", 1))
	w.Object.Spec.Corefile = version(2) + refused
	w.reach(plan.ReasonRolledBack)
	w.wantCorefile(good)
	w.delete()
	w.reach(plan.ReasonRestored)
	w.wantCorefile(platform)
}

func TestWhatSaysNothingAboutTheText(t *testing.T) {
	t.Run("the canary cannot start", func(t *testing.T) {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones})
		w.unschedulable = true
		w.step()
		w.Now = w.Now.Add(time.Hour)
		if w.rest(); w.state.Condition != v1alpha1.ConditionDegraded || len(w.texts) > 0 {
			t.Fatalf("the state is %+v, after writing %q", w.state, w.texts)
		}
		w.unschedulable = false
		w.reach(plan.ReasonServing)
	})
	t.Run("no replica can be reached", func(t *testing.T) {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones, Rollout: v1alpha1.RolloutDirect})
		w.unreachable = true
		w.reach(plan.ReasonUnreachable)
		w.rest()
		w.wantCorefile(platform)
	})
	t.Run("the upstream is down already", func(t *testing.T) {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones})
		w.offline = true
		w.reach(plan.ReasonServing)
	})
	t.Run("one query is lost after the operator was away", func(t *testing.T) {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones})
		w.step()
		w.step()
		w.Now, w.canaryOffline = w.Now.Add(time.Minute), true
		w.step()
		w.canaryOffline = false
		w.reach(plan.ReasonServing)

		w.Object.Spec.Corefile, w.canaryOffline = version(1), true
		w.reach(plan.ReasonCanaryFailed, "forwarding loops")
	})
	t.Run("a replica is pending", func(t *testing.T) {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones})
		w.CoreDNS.Replicas[1].Status.Phase, w.pods["b"].frozen = corev1.PodPending, true
		w.reach(plan.ReasonServing)
	})
}

func TestAChangeDuringTheTrialGetsItsOwnCanary(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1)})
	w.step()
	w.step()
	w.Object.Spec.Corefile = version(2) + refused
	w.reach(plan.ReasonCanaryFailed)
	if w.rest(); w.canaries != 2 || len(w.texts) > 0 {
		t.Errorf("%d canaries, and the texts %q", w.canaries, w.texts)
	}
}

func TestPodsThatDoNotReload(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones})
	w.overwrite("helm", strings.Replace(platform, "    reload\n", "", 1))
	w.startReplicas("a", "b")
	w.reach(plan.ReasonRestartNeeded, "kubectl -n kube-system rollout restart deployment/coredns")
	w.rest()
	w.Object.Spec.Corefile = version(1)
	w.reach(plan.ReasonTrying)
	w.reach(plan.ReasonRestartNeeded)
	w.startReplicas("c", "d")
	w.reach(plan.ReasonServing)
}

func TestGoingBackFromATextWithoutReload(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: strings.Replace(platform, "    reload\n", loopsWhenLive, 1), AcceptWarnings: []string{"MissingReload"}})
	w.reach(plan.ReasonRolledBack, "rollout restart deployment/coredns")
}

func TestOtherWriters(t *testing.T) {
	for name, spec := range map[string]v1alpha1.ClusterDNSSpec{"corefile": {Corefile: version(1)}, "zones": {Zones: zones}} {
		t.Run(name, func(t *testing.T) {
			w := newModel(t, spec)
			for upgrade := range 3 {
				w.reach(plan.ReasonServing)
				w.rest()
				w.overwrite("kubeadm", version(10+upgrade))
			}
			w.reach(plan.ReasonRollingOut, "writing")
			w.overwrite("eks", version(20))
			w.reach(plan.ReasonRivalWriter, `the field manager "eks" keeps overwriting`)
			w.rest()
			w.wantCorefile(version(20))

			w.Object.Annotations = map[string]string{v1alpha1.RetryAnnotation: "1"}
			w.reach(plan.ReasonServing)
			w.delete()
			w.reach(plan.ReasonRestored)
			w.wantCorefile(version(20))
		})
	}
}

func TestAFaultThatAnotherAddsIsReported(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones})
	w.reach(plan.ReasonServing)
	w.overwrite("kubectl-edit", "corp.example {\n    whoami\n}\n"+w.CoreDNS.Corefile())
	w.reach(plan.ReasonCheckFailed, `"kubectl-edit"`, "DuplicateZone")
	w.rest()
}

func TestWhatASuccessorRestores(t *testing.T) {
	for successor, want := range map[string]string{version(1): platform, version(2): version(1)} {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1)})
		w.reach(plan.ReasonServing)
		w.Object.UID, w.Object.Spec.Corefile = "second", successor
		w.reach(plan.ReasonServing)
		w.delete()
		w.reach(plan.ReasonRestored)
		w.wantCorefile(want)
	}
}

func TestARestoreThatFailsSaysHowToLetGo(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1)})
	w.overwrite("kubeadm", platform+refused)
	w.reach(plan.ReasonServing)
	good := w.CoreDNS.Corefile()
	w.delete()
	w.reach(plan.ReasonCanaryFailed, "deletionPolicy Retain", "bad option")
	w.wantCorefile(good)
	if w.rest(); w.released {
		t.Error("the object was let go")
	}
}
