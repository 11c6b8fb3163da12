package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/plan"
)

const platform = ".:53 {\n    kubernetes cluster.local\n    forward . 192.0.2.53\n    reload\n}\n"

// A comment in a text tells the model's pods what to make of it.
const (
	refused       = "# refused\n"
	crashes       = "# crashes\n"
	loopsWhenLive = "# loops when live\n"
)

var zones = []v1alpha1.ClusterDNSZone{{Name: "corp.example", Forward: []string{"192.0.2.54"}}}

// model is a model of a cluster with a clock, for what would take real pods minutes. One step takes a second.
type model struct {
	*testing.T
	plan.Observed

	state    plan.State
	released bool
	// pods holds the processes by pod name.
	pods map[string]*process
	// texts holds every value that Portico gave the Corefile.
	texts []string
	// writes counts all writes, and the operator dies in place of the one numbered crashAt.
	writes, crashAt, canaries int
	// crashesAlways has it die after each write.
	crashesAlways bool
	// These are faults of the cluster.
	unschedulable, unreachable, offline, canaryOffline bool
}

type process struct {
	loaded, log, crashLog string
	// frozen is set while the kubelet does not update the pod's file.
	frozen bool
}

func newModel(t *testing.T, spec v1alpha1.ClusterDNSSpec) *model {
	spec.ConfigMap = v1alpha1.CorefileConfigMap{Namespace: "kube-system", Name: "coredns"}
	spec.Mode, spec.Timeout = v1alpha1.ClusterDNSModeAuto, &metav1.Duration{Duration: time.Minute}
	named := metav1.ObjectMeta{Namespace: "kube-system", Name: "coredns"}
	w := &model{T: t, pods: map[string]*process{}, Observed: plan.Observed{
		Object: &v1alpha1.ClusterDNS{ObjectMeta: metav1.ObjectMeta{Name: "default", UID: "first"}, Spec: spec},
		Now:    time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC),
		CoreDNS: &plan.Installation{
			ConfigMap:  &corev1.ConfigMap{ObjectMeta: named, Data: map[string]string{"Corefile": platform, "NodeHosts": ""}},
			Deployment: &appsv1.Deployment{ObjectMeta: named},
		},
	}}
	w.CoreDNS.Deployment.Spec.Template.Spec = corev1.PodSpec{
		DNSPolicy:  corev1.DNSDefault,
		Containers: []corev1.Container{{Name: "coredns", VolumeMounts: []corev1.VolumeMount{{Name: "config", MountPath: "/etc/coredns"}}}},
		Volumes: []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
			ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "coredns"}},
		}}},
	}
	w.startReplicas("a", "b")
	return w
}

func (w *model) startReplicas(names ...string) {
	w.CoreDNS.Replicas = nil
	for _, name := range names {
		pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}}
		w.start(&pod, w.CoreDNS.Corefile())
		w.CoreDNS.Replicas = append(w.CoreDNS.Replicas, pod)
	}
}

func (w *model) start(pod *corev1.Pod, text string) {
	now := metav1.NewTime(w.Now)
	w.pods[pod.Name] = &process{loaded: text}
	pod.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, PodIP: "10.244.0.1",
		Conditions:        []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: now}},
		ContainerStatuses: []corev1.ContainerStatus{{Name: "coredns", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}}},
	}
	if strings.Contains(text, refused) || strings.Contains(text, crashes) {
		pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			Reason: "Error", Message: "[INFO] starting\nplugin/cache: bad option\n",
		}}
	}
}

func (w *model) runPods() {
	w.Now = w.Now.Add(time.Second)
	if canary := w.Canary; canary != nil && canary.Status.Phase == "" && !w.unschedulable {
		w.start(canary, canary.Annotations["portico.dev/text"])
	}
	text := w.CoreDNS.Corefile()
	for _, pod := range w.CoreDNS.Replicas {
		switch process := w.pods[pod.Name]; {
		case process.frozen || (process.loaded != "" && !strings.Contains(process.loaded, "reload\n")):
		case strings.Contains(text, refused):
			// As with an error that names the pod's address, no two pods log the same line.
			process.log = fmt.Sprintf("[ERROR] plugin/reload: Corefile changed but reload failed: plugin/cache: bad option, in %s with %.12q\n"+
				"[INFO] a query\n", pod.Name, text)
		case strings.Contains(text, crashes):
			process.loaded, process.crashLog = "", "[FATAL] plugin/loop: Loop detected\n"
			pod.Status.ContainerStatuses[0].RestartCount++
		default:
			process.loaded, process.log = text, ""
		}
	}
}

func (w *model) answer(probe *plan.Probe) map[string]plan.ProbeResult {
	replies := map[string]plan.ProbeResult{}
	for _, pod := range probe.Pods {
		process := w.pods[pod.Name]
		reply := plan.ProbeResult{Reached: !w.unreachable && process.loaded != "", Failures: map[string]string{}, Log: process.log, CrashLog: process.crashLog}
		reply.Serves = reply.Reached && strings.Contains(process.loaded, " "+probe.Revision+".revision.")
		loops := strings.Contains(process.loaded, loopsWhenLive)
		if pod.Name == plan.CanaryName("coredns") {
			loops = w.canaryOffline
		}
		for _, name := range probe.Names {
			if !reply.Reached || (name == "*." && (loops || w.offline)) {
				reply.Failures[name] = "no answer"
			}
		}
		replies[pod.Name] = reply
	}
	return replies
}

func (w *model) step() {
	w.runPods()
	w.ProbeResults = nil
	decided := plan.Decide(&w.Observed)
	if decided.Probe != nil {
		w.ProbeResults = w.answer(decided.Probe)
		decided = plan.Decide(&w.Observed)
	}
	for _, write := range []struct {
		due  bool
		make func()
	}{
		{decided.Record != nil, func() { w.Record = &corev1.ConfigMap{Data: decided.Record} }},
		{decided.Write != nil, func() { decided.Write.Put(w.CoreDNS.ConfigMap); w.texts = append(w.texts, decided.Write.Value) }},
		{decided.RecordAfterWrite != nil, func() { w.Record = &corev1.ConfigMap{Data: decided.RecordAfterWrite} }},
		{decided.DeleteCanary, func() { w.Canary = nil }},
		{decided.CreateCanary != nil, func() { w.Canary = decided.CreateCanary; w.Canary.CreationTimestamp.Time = w.Now; w.canaries++ }},
		{decided.DeleteRecord, func() { w.Record = nil }},
		{decided.Release, func() { w.released = true }},
	} {
		if !write.due {
			continue
		}
		if w.writes++; w.writes == w.crashAt {
			return
		}
		if write.make(); w.crashesAlways && !w.released {
			return
		}
	}
	w.state = decided.State
	if w.state.Reason == plan.ReasonServing && slices.ContainsFunc(w.CoreDNS.Replicas, func(pod corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodRunning && pod.Status.Conditions[0].Status == corev1.ConditionTrue &&
			w.pods[pod.Name].loaded != w.CoreDNS.Corefile()
	}) {
		w.Fatalf("Ready while a replica lacks\n%s", w.CoreDNS.Corefile())
	}
}

// reach steps until the state has a reason, and demands the substrings in its message.
func (w *model) reach(reason string, substrings ...string) {
	w.Helper()
	w.state = plan.State{}
	for steps := 0; w.state.Reason != reason; steps++ {
		if w.step(); steps > 300 {
			w.Fatalf("want %s, and the state is %+v", reason, w.state)
		}
	}
	for _, substring := range substrings {
		if !strings.Contains(w.state.Message, substring) {
			w.Fatalf("%q lacks %q", w.state.Message, substring)
		}
	}
}

// rest demands that nothing more is written, now or hours later.
func (w *model) rest() {
	w.Helper()
	w.step()
	writes, reason := w.writes, w.state.Reason
	for range 5 {
		w.step()
		w.Now = w.Now.Add(time.Hour)
	}
	if w.writes != writes || w.state.Reason != reason {
		w.Fatalf("%d more writes, and the state went from %s to %+v", w.writes-writes, reason, w.state)
	}
}

func (w *model) delete() {
	w.Object.Spec.DeletionPolicy, w.Object.DeletionTimestamp = v1alpha1.ClusterDNSRestore, new(metav1.NewTime(w.Now))
}

func (w *model) overwrite(manager, text string) {
	w.CoreDNS.ConfigMap.Data["Corefile"] = text
	w.CoreDNS.ConfigMap.ManagedFields = []metav1.ManagedFieldsEntry{
		{Manager: "k3s", FieldsV1: metav1.NewFieldsV1(`{"f:data":{".":{},"f:NodeHosts":{}}}`)},
		{Manager: manager, FieldsV1: metav1.NewFieldsV1(`{"f:data":{"f:Corefile":{}}}`)},
	}
}

func (w *model) wantCorefile(want string) {
	w.Helper()
	if got := w.CoreDNS.Corefile(); got != want {
		w.Fatalf("the Corefile is\n%s\nwant\n%s", got, want)
	}
}

func version(n int) string { return fmt.Sprintf("# version %d\n%s", n, platform) }
