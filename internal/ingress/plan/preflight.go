package plan

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// preflight keeps a serving pod from being stopped for one whose images may not start. It returns the writes to the DaemonSet
// that tries them, and whether the spec must wait for that. wanted is empty for a spec that is held back anyway.
func (p *Plan) preflight(o *Observed, wanted []*unstructured.Unstructured) (writes []Write, waits bool) {
	ref, next, nodes := workload.PreflightRef(o.Controller), rolloutIn(wanted), o.servingNodes()
	running, images := o.latest(), imagesOf(&next.template.Spec)
	// A change of workload may have to make room too.
	stopsFirst := next.object != nil && running.object != nil && (next.stopsFirst || running.object.GetKind() != next.object.GetKind())
	switch live := o.own(ref); {
	case !o.Applies: // A plan shows what follows the preflight.
		return nil, false
	case stopsFirst && len(nodes) > 0 && images != imagesOf(&running.template.Spec):
	case live != nil:
		return []Write{newWrite(reconcile.Delete, ref, live, nil)}, false
	default:
		return nil, false
	}
	started, failure := o.preflightResult(images)
	if set := rolloutOf(o.own(ref)); set.observed && set.desired > 0 && started >= set.desired && failure == "" &&
		set.template.Annotations[workload.PreflightAnnotation] == images {
		return nil, false
	}
	p.AwaitsImages = fmt.Sprintf("the pods are replaced once their new images have started in the %s: if that lasts, see its pods and its Events", ref)
	if failure != "" {
		p.report(ReasonImageFailed, "the pods stay as they are, because "+failure)
	}
	set, err := workload.Unstructured(workload.Preflight(o.Controller, next.template, images, nodes), ref, o.Controller)
	if err != nil {
		p.report(ReasonInvalidSpec, err.Error())
		return nil, true
	}
	addDigest(set)
	write := newWrite(reconcile.Create, ref, nil, set)
	if live := o.Objects[ref]; live == nil || p.compare(o, &write, live, set) {
		writes = append(writes, write)
	}
	return writes, true
}

// imagesOf returns a digest of what decides whether a pod's images can be had.
func imagesOf(pod *corev1.PodSpec) string {
	text := fmt.Sprint(pod.ImagePullSecrets)
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		text += " " + container.Image
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(text)))
}

// servingNodes returns those with a ready pod, sorted.
func (o *Observed) servingNodes() (nodes []string) {
	for _, pod := range o.Pods {
		if _, ready := podinfo.Ready(&pod); ready && pod.DeletionTimestamp == nil && pod.Spec.NodeName != "" {
			nodes = append(nodes, pod.Spec.NodeName)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(nodes)))
}

// preflightResult returns on how many nodes all of the images have started, and why one has not.
func (o *Observed) preflightResult(images string) (started int32, failure string) {
	for _, pod := range o.PreflightPods {
		if pod.Annotations[workload.PreflightAnnotation] != images || pod.DeletionTimestamp != nil {
			continue
		}
		failure = cmp.Or(failure, imageFailure(&pod))
		passed := 0
		for _, status := range pod.Status.ContainerStatuses {
			switch ended := cmp.Or(status.State.Terminated, status.LastTerminationState.Terminated); {
			case ended == nil:
			case ended.ExitCode == 0 || workload.OnlyPulls(status.Name):
				passed++
			default:
				failure = cmp.Or(failure, fmt.Sprintf("the image %s ends with the status %d on the node %s: correct the image, or see the log of the pod %s",
					status.Image, ended.ExitCode, pod.Spec.NodeName, pod.Name))
			}
		}
		if passed == len(pod.Spec.Containers) {
			started++
		}
	}
	return started, failure
}

// pullFailures are the kubelet's reasons for a container that waits for its image.
var pullFailures = []string{"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName"}

// imageFailure says which of a pod's images cannot be pulled, or returns "". It leaves out the kubelet's reason, which changes with each attempt.
func imageFailure(pod *corev1.Pod) string {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && slices.Contains(pullFailures, waiting.Reason) && pod.DeletionTimestamp == nil {
			return fmt.Sprintf("the image %s cannot be pulled for the pod %s/%s: correct its name, or put a pull secret into that namespace "+
				"and name it under imagePullSecrets in podTemplate", status.Image, pod.Namespace, pod.Name)
		}
	}
	return ""
}

// podFault is that of a new pod which was started beside the old ones.
func (o *Observed) podFault() cause {
	for _, pod := range o.Pods {
		if failure := imageFailure(&pod); failure != "" {
			return cause{ReasonImageFailed, failure}
		}
	}
	return cause{}
}
