package podinfo

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestSplitImage(t *testing.T) {
	for image, want := range map[string]string{
		"app":                                    "app ",
		"registry.example:5000/team/app":         "app ",
		"registry.example:5000/app:v1@sha256:ab": "app v1",
		"app@sha256:ab":                          "app ",
	} {
		if repository, tag := SplitImage(image); repository+" "+tag != want {
			t.Errorf("%s gives %q and %q, want %q", image, repository, tag, want)
		}
	}
}

func TestFlagValues(t *testing.T) {
	got := FlagValues([]string{"run", "-n", "a", "--names=x", "--namespace=b", "-n"}, "-n", "--namespace")
	if !slices.Equal(got, []string{"a", "b"}) {
		t.Errorf("got %q", got)
	}
}

func TestPodState(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{CreationTimestamp: metav1.NewTime(time.Unix(100, 0))}}
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionFalse}}
	if _, ready := Ready(pod); ready || HasEnded(pod) {
		t.Error("a starting pod is ready, or has ended")
	}
	pod.Status.Conditions[0].Status = corev1.ConditionTrue
	if since, ready := Ready(pod); !ready || since.Unix() != 100 {
		t.Errorf("ready is %t since %s, want true since its creation", ready, since)
	}
	pod.Status.Phase = corev1.PodFailed
	if !HasEnded(pod) {
		t.Error("a failed pod has not ended")
	}
}

func TestSelectedBy(t *testing.T) {
	service, own := &corev1.Service{}, map[string]string{"app": "dns", "tier": "system"}
	if SelectedBy(service, own) {
		t.Error("a Service without a selector selects a pod")
	}
	service.Spec.Selector = map[string]string{"app": "dns"}
	if !SelectedBy(service, own) || SelectedBy(service, map[string]string{"app": "web"}) {
		t.Error("the selector is not followed")
	}
}
