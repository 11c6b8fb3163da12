package plan

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/podinfo"
)

// runCanary has the canary prove a text, and then begins the roll-out.
func (d *decision) runCanary(wanted desired) {
	canary := d.Canary
	switch {
	case canary == nil:
		d.plan.CreateCanary = d.canaryPod(wanted.text)
		d.progress(ReasonTrying, "starting a canary for revision %s", wanted.revision)
		return
	case !isCanary(canary):
		d.refuse(ReasonConflict, "pod %s has the canary's name but is not Portico's; remove it, or use rollout Direct", d.qualified(canary.Name))
		return
	case canary.Annotations[attemptAnnotation] != d.attempt(wanted.text), canary.DeletionTimestamp != nil, canary.Status.Reason == "DeadlineExceeded":
		d.progress(ReasonTrying, "removing an earlier canary")
		return
	}

	status := d.containerStatus(canary)
	switch ended := status.State.Terminated; {
	case canary.Status.Phase == corev1.PodFailed && (canary.Status.Reason != "" || ended == nil):
		d.reject(wanted, fmt.Sprintf("the pod failed: %s %s", canary.Status.Reason, canary.Status.Message))
	case ended != nil:
		d.reject(wanted, fmt.Sprintf("CoreDNS exited (%s): %s", ended.Reason, exitMessage(ended.Message)))
	case status.State.Running == nil || canary.Status.PodIP == "":
		// That says nothing about the text, so there is no giving up.
		d.keepCanary = true
		report := d.progress
		if d.Now.Sub(canary.CreationTimestamp.Time) >= d.timeout() {
			report = d.refuse
		}
		report(ReasonTrying, "waiting for pod %s to start: %s", d.qualified(canary.Name), whyPending(canary, status))
	default:
		d.judgeCanary(wanted, status.State.Running)
	}
}

// judgeCanary judges a running canary. A name that the replicas cannot resolve either is not held against it.
func (d *decision) judgeCanary(wanted desired, run *corev1.ContainerStateRunning) {
	canary, names := d.Canary, d.namesToResolve(wanted.text)
	if d.awaitsProbe(Probe{Pods: append(d.running(), *canary), Revision: wanted.revision, Names: names}) {
		return
	}
	result := d.ProbeResults[canary.Name]
	var resolved []string
	var fault string
	for _, name := range names {
		if failure, failed := result.Failures[name]; !failed {
			resolved = append(resolved, name)
		} else if d.replicasResolve(name) {
			fault = cmp.Or(fault, describeFailure(canary.Name, name, failure))
		}
	}

	readySince, ready := podinfo.Ready(canary)
	up, readyFor := result.Serves && ready, d.Now.Sub(readySince)
	if fault != "" && ready && result.Reached {
		d.record.FailingSince = cmp.Or(d.record.FailingSince, new(metav1.NewTime(d.Now)))
	} else {
		d.record.FailingSince = nil
	}
	switch {
	case up && fault == "" && readyFor >= minReadyTime:
		d.begin(wanted, resolved)
		d.keepCanary = d.record.Rollout == nil
	case d.record.FailingSince != nil && d.Now.Sub(d.record.FailingSince.Time) >= resolveTimeout:
		d.reject(wanted, fault)
	case !up && d.Now.Sub(run.StartedAt.Time) >= d.timeout():
		d.reject(wanted, fmt.Sprintf("after spec.timeout (%s), %s", d.timeout(), d.describeLag(canary, wanted.revision)))
	default:
		d.keepCanary = true
		d.progress(ReasonTrying, "pod %s is trying revision %s", d.qualified(canary.Name), wanted.revision)
	}
}

func (d *decision) replicasResolve(name string) bool {
	return slices.ContainsFunc(d.running(), func(pod corev1.Pod) bool {
		result := d.ProbeResults[pod.Name]
		return result.Reached && result.Failures[name] == ""
	})
}

func (d *decision) reject(wanted desired, cause string) {
	if d.CoreDNS.Pod().HostNetwork {
		cause += ". Unlike the replicas, a canary is not on the node's network: if the file needs an address there, use rollout Direct"
	}
	d.plan.Result = canaryFailed
	d.record.Rejection = &rejection{
		Attempt: d.attempt(wanted.text), Reason: ReasonCanaryFailed, At: metav1.NewTime(d.Now), Logged: d.recentlyLogged(),
		Message: fmt.Sprintf("nothing was written, since revision %s failed on the canary: %s", wanted.revision, cause),
	}
	d.showRejection()
}

func whyPending(pod *corev1.Pod, status corev1.ContainerStatus) string {
	if waiting := status.State.Waiting; waiting != nil {
		return cmp.Or(waiting.Message, waiting.Reason)
	}
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return condition.Message
		}
	}
	return "it is pending"
}
