package plan_test

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
)

func (w *model) asDaemonSet() *appsv1.DaemonSetSpec {
	was := w.CoreDNS.Deployment
	w.CoreDNS.Deployment, w.CoreDNS.DaemonSet = nil, &appsv1.DaemonSet{ObjectMeta: was.ObjectMeta, Spec: appsv1.DaemonSetSpec{Template: was.Spec.Template}}
	w.CoreDNS.DaemonSet.Spec.Template.Labels = map[string]string{"app": "dns"}
	return &w.CoreDNS.DaemonSet.Spec
}

func TestRestartingADaemonSet(t *testing.T) {
	for strategy, advice := range map[appsv1.DaemonSetUpdateStrategyType]string{
		appsv1.RollingUpdateDaemonSetStrategyType: "rollout restart daemonset/coredns",
		appsv1.OnDeleteDaemonSetStrategyType:      "delete them one at a time",
	} {
		w := newModel(t, v1alpha1.ClusterDNSSpec{Zones: zones})
		w.asDaemonSet().UpdateStrategy.Type = strategy
		w.overwrite("helm", strings.Replace(platform, "    reload\n", "", 1))
		w.startReplicas("a", "b")
		w.reach(plan.ReasonRestartNeeded, advice)
		w.startReplicas("c", "d")
		w.reach(plan.ReasonServing)
	}
}

func TestTheCanaryOfPodsOnTheNodesNetwork(t *testing.T) {
	w := newModel(t, v1alpha1.ClusterDNSSpec{Corefile: version(1) + crashes})
	pod := &w.asDaemonSet().Template.Spec
	pod.HostNetwork = true
	pod.Containers[0].Env = []corev1.EnvVar{{Name: "IP", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.hostIP"}}}}
	pod.Containers[0].LivenessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Host: "127.0.0.1"}}}
	pod.Containers[0].ReadinessProbe = &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{}}}
	w.step()
	if c := w.Canary.Spec.Containers[0]; w.Canary.Spec.HostNetwork || c.Env[0].ValueFrom.FieldRef.FieldPath != "status.podIP" ||
		c.LivenessProbe != nil || c.ReadinessProbe == nil {
		t.Errorf("the canary is %+v", w.Canary.Spec)
	}
	w.reach(plan.ReasonCanaryFailed, "not on the node's network")
}
