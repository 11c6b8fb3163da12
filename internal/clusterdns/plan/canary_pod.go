package plan

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

const (
	// CanaryLabel is a canary's only label, so that neither the DNS Service nor the replicas' owner selects it.
	CanaryLabel       = "portico.dev/canary"
	attemptAnnotation = "portico.dev/attempt"
	// textAnnotation holds the text to test. Mounted from the pod itself, it cannot be stale or outlive the pod.
	textAnnotation = "portico.dev/text"
	// canarySlack is how long after its timeout a canary ends by itself, should the operator be gone.
	canarySlack = 10 * time.Minute
)

// CanaryName names the canary of a Corefile's ConfigMap, in the same namespace.
func CanaryName(configMap string) string { return RecordName(configMap) + "-canary" }

func isCanary(pod *corev1.Pod) bool { return pod != nil && pod.Labels[CanaryLabel] != "" }

// canaryPod is a replica that has text in place of the live one, and that neither disturbs others nor waits for them.
func (d *decision) canaryPod(text string) *corev1.Pod {
	template := d.CoreDNS.Workload().Template.DeepCopy()
	pod := &corev1.Pod{Spec: template.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: d.Object.Spec.ConfigMap.Namespace, Name: CanaryName(d.Object.Spec.ConfigMap.Name),
		Labels: map[string]string{CanaryLabel: d.Object.Name}, Annotations: template.Annotations,
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: v1alpha1.GroupVersion.String(), Kind: "ClusterDNS", Name: d.Object.Name, UID: d.Object.UID, Controller: new(true),
		}},
	}}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, attemptAnnotation, d.attempt(text))
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, textAnnotation, text)

	spec := &pod.Spec
	spec.RestartPolicy, spec.ActiveDeadlineSeconds = corev1.RestartPolicyNever, new(int64((d.timeout() + canarySlack).Seconds()))
	spec.PriorityClassName, spec.Priority, spec.PreemptionPolicy = "", nil, nil
	spec.TopologySpreadConstraints, spec.ReadinessGates = nil, nil
	if spec.Affinity != nil {
		spec.Affinity.PodAntiAffinity = nil
	}
	if spec.HostNetwork {
		leaveHostNetwork(spec)
	}
	for i := range spec.Containers {
		spec.Containers[i].TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
		for p := range spec.Containers[i].Ports {
			spec.Containers[i].Ports[p].HostPort, spec.Containers[i].Ports[p].HostIP = 0, ""
		}
	}
	for i, volume := range spec.Volumes {
		if holdsConfigMap(volume, d.plan.Live.ConfigMap) {
			spec.Volumes[i].VolumeSource = corev1.VolumeSource{Projected: d.withCandidateText(volume)}
		}
	}
	return pod
}

// leaveHostNetwork gives a pod an address of its own. On the node's network it would share a replica's port, and so its queries.
func leaveHostNetwork(spec *corev1.PodSpec) {
	spec.HostNetwork = false
	if spec.DNSPolicy == corev1.DNSClusterFirst {
		spec.DNSPolicy = corev1.DNSDefault
	}
	for i := range spec.Containers {
		container := &spec.Containers[i]
		// To a replica, the node's address is its own.
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.FieldRef != nil {
				from.FieldRef.FieldPath = strings.Replace(from.FieldRef.FieldPath, "status.hostIP", "status.podIP", 1)
			}
		}
		// The kubelet would send a probe that names a host to the node's replica.
		for _, probe := range []**corev1.Probe{&container.LivenessProbe, &container.ReadinessProbe, &container.StartupProbe} {
			if p := *probe; p != nil && (p.HTTPGet != nil && p.HTTPGet.Host != "" || p.TCPSocket != nil && p.TCPSocket.Host != "") {
				*probe = nil
			}
		}
	}
}

// withCandidateText returns a volume with the same files, in which Portico's key comes from the annotation.
func (d *decision) withCandidateText(volume corev1.Volume) *corev1.ProjectedVolumeSource {
	projected := volume.Projected
	if source := volume.ConfigMap; source != nil {
		projected = &corev1.ProjectedVolumeSource{DefaultMode: source.DefaultMode, Sources: []corev1.VolumeProjection{{
			ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: source.LocalObjectReference, Items: source.Items, Optional: source.Optional},
		}}}
	}
	var sources []corev1.VolumeProjection
	for _, source := range projected.Sources {
		if source.ConfigMap == nil || source.ConfigMap.Name != d.plan.Live.ConfigMap {
			sources = append(sources, source)
			continue
		}
		var others []corev1.KeyToPath
		for _, item := range d.items(source.ConfigMap) {
			if item.Key != d.plan.Live.Key {
				others = append(others, item)
				continue
			}
			sources = append(sources, corev1.VolumeProjection{DownwardAPI: &corev1.DownwardAPIProjection{Items: []corev1.DownwardAPIVolumeFile{{
				Path: item.Path, Mode: item.Mode, FieldRef: &corev1.ObjectFieldSelector{FieldPath: "metadata.annotations['" + textAnnotation + "']"},
			}}}})
		}
		source.ConfigMap.Items = others
		if len(others) > 0 {
			sources = append(sources, source)
		}
	}
	projected.Sources = sources
	return projected
}

// items spells out the files of a source that lists none, and so has all keys.
func (d *decision) items(source *corev1.ConfigMapProjection) []corev1.KeyToPath {
	if len(source.Items) > 0 {
		return source.Items
	}
	configMap := d.with("").Named(source.Name)
	var items []corev1.KeyToPath
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(configMap.Data)), slices.Sorted(maps.Keys(configMap.BinaryData))) {
		items = append(items, corev1.KeyToPath{Key: key, Path: key})
	}
	return items
}
