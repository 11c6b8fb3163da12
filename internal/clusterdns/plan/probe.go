package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
)

// maxZones bounds the queries that a pod is asked.
const maxZones = 100

// Probe is what pods are to be asked.
type Probe struct {
	Pods     []corev1.Pod
	Port     uint16
	Revision string
	// Names must resolve. "*." stands for a label that no cache holds, and such a name need not exist.
	Names []string
	// LogsSince, when set, asks for the log of Container in the pods that fail. AllLogs asks for it in any pod.
	LogsSince time.Time
	AllLogs   bool
	Container string
}

// ProbeResult is what one pod said.
type ProbeResult struct {
	// Reached says that its DNS port is open to the operator, and Serves that it has the revision.
	Reached, Serves bool
	// Failures says for each of the names that did not resolve what happened.
	Failures map[string]string
	// Log is the container's, and CrashLog that of its last run.
	Log, CrashLog string
}

// awaitsProbe reports whether the decision has to wait for the results.
func (d *decision) awaitsProbe(probe Probe) bool {
	d.probed = true
	if d.ProbeResults != nil {
		return false
	}
	if !d.FromFiles {
		probe.Port, probe.Container = d.CoreDNS.Context().DNSPort(), d.container()
	}
	d.plan.Probe = &probe
	return true
}

// countServing keeps the status true while a change is refused and the text in force goes on being served.
func (d *decision) countServing() {
	state := d.plan.State
	if state.Condition == v1alpha1.ConditionDegraded && state.Revision != "" && state.Replicas > 0 && !d.probed &&
		!d.awaitsProbe(Probe{Pods: d.running(), Revision: state.Revision}) {
		d.notServing()
	}
}

// namesToResolve returns a Service's name, and one in each forwarded zone. A loop leaves the latter unanswered.
func (d *decision) namesToResolve(text string) []string {
	changed := d.with(text)
	file, context := changed.Corefile(), changed.Context()
	var names []string
	if domain := corefile.ClusterDomain(file, context); domain != "" {
		names = append(names, "kubernetes.default.svc."+domain+".")
	}
	zones := corefile.ForwardedZones(file, context)
	for _, zone := range zones[:min(len(zones), maxZones)] {
		names = append(names, "*."+strings.TrimPrefix(zone, "."))
	}
	return names
}

// running leaves out the pods that have yet to start. They serve nothing, and will read the ConfigMap as it is then.
func (d *decision) running() []corev1.Pod {
	return slices.DeleteFunc(slices.Clone(d.CoreDNS.Replicas), func(pod corev1.Pod) bool { return pod.Status.Phase != corev1.PodRunning })
}

// notServing also counts the others for the status.
func (d *decision) notServing() []corev1.Pod {
	behind := slices.DeleteFunc(d.running(), func(pod corev1.Pod) bool { return d.ProbeResults[pod.Name].Serves && isReady(&pod) })
	d.plan.State.Serving = d.plan.State.Replicas - len(behind)
	return behind
}

func (d *decision) describeLag(pod *corev1.Pod, revision string) string {
	switch result := d.ProbeResults[pod.Name]; {
	case !result.Reached:
		return fmt.Sprintf("pod %s does not answer the operator at %s", pod.Name, pod.Status.PodIP)
	case !result.Serves:
		return fmt.Sprintf("pod %s does not serve revision %s", pod.Name, revision)
	}
	return fmt.Sprintf("pod %s is not ready", pod.Name)
}

func describeFailure(pod, name, failure string) string {
	if zone, fresh := strings.CutPrefix(name, "*."); fresh {
		return fmt.Sprintf("pod %s gave %s for a name in the zone %q, so forwarding loops or its servers do not answer", pod, failure, cmp.Or(zone, "."))
	}
	return fmt.Sprintf("pod %s gave %s for %s", pod, failure, name)
}

func isReady(pod *corev1.Pod) bool {
	_, ready := podinfo.Ready(pod)
	return ready
}

// lastLine returns the last line of a log that has one of the substrings.
func lastLine(log string, substrings ...string) string {
	for _, line := range slices.Backward(strings.Split(log, "\n")) {
		line = strings.TrimSpace(line)
		if line != "" && slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(line, substring) }) {
			return line
		}
	}
	return ""
}

const reloadFailed = "plugin/reload: Corefile changed but reload failed"

// reloadError returns why the reload plugin refused a file.
func reloadError(log string) string {
	return lastLine(log, "plugin/reload: Corefile parse failed", reloadFailed)
}

// exitMessage returns why CoreDNS exited. It prints a fault of its file last, and with no level.
// That goes to stderr, so a container's log may have earlier lines of stdout after it.
func exitMessage(log string) string {
	causes := notACause.ReplaceAllString(log, "")
	return cmp.Or(lastLine(log, "[FATAL]", "panic:"), lastLine(causes, ""), lastLine(log, ""), "its log is empty or cannot be read")
}

// notACause matches the lines with a level, and the indented ones in which an error goes on to quote its input.
var notACause = regexp.MustCompile(`(?m)^(\[(DEBUG|INFO|WARNING)\]|[ \t]).*$`)
