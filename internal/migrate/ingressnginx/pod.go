package ingressnginx

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/version"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
)

// oldestImage is the first minor release that has all the flags which Portico gives.
var oldestImage = version.MajorMinor(1, 11)

// podPatch is the part of a pod template that is carried. The API's own types would print null, which a patch takes for "remove".
type podPatch struct {
	Metadata metav1.ObjectMeta `json:"metadata,omitzero"`
	Spec     struct {
		Affinity         *corev1.Affinity                  `json:"affinity,omitempty"`
		Spread           []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`
		ImagePullSecrets []corev1.LocalObjectReference     `json:"imagePullSecrets,omitempty"`
		DNSConfig        *corev1.PodDNSConfig              `json:"dnsConfig,omitempty"`
		HostAliases      []corev1.HostAlias                `json:"hostAliases,omitempty"`
		RuntimeClassName *string                           `json:"runtimeClassName,omitempty"`
		Volumes          []corev1.Volume                   `json:"volumes,omitempty"`
		Containers       []containerPatch                  `json:"containers,omitempty"`
	} `json:"spec,omitzero"`
}

type containerPatch struct {
	Name         string                 `json:"name"`
	Env          []corev1.EnvVar        `json:"env,omitempty"`
	EnvFrom      []corev1.EnvFromSource `json:"envFrom,omitempty"`
	VolumeMounts []corev1.VolumeMount   `json:"volumeMounts,omitempty"`
}

func (t *translation) readPod() {
	pod := t.pod.Spec.DeepCopy()
	maps.DeleteFunc(pod.NodeSelector, func(key, value string) bool { return key == corev1.LabelOSStable && value == "linux" })
	if len(pod.NodeSelector) > 0 {
		t.spec.Placement.NodeSelector = pod.NodeSelector
	}
	t.spec.Placement.Tolerations, t.spec.Placement.PriorityClassName = pod.Tolerations, pod.PriorityClassName
	if resources := t.container.Resources; len(resources.Requests)+len(resources.Limits) > 0 {
		t.spec.Resources = &resources
	}
	t.readImage()
	t.retarget(pod)

	var patch podPatch
	if own := t.podLabels(); len(own) > 0 {
		patch.Metadata.Labels = own
	}
	if own := userSet(t.pod.Annotations); len(own) > 0 {
		patch.Metadata.Annotations = own
	}
	patch.Spec.Affinity, patch.Spec.Spread, patch.Spec.ImagePullSecrets = pod.Affinity, pod.TopologySpreadConstraints, pod.ImagePullSecrets
	patch.Spec.DNSConfig, patch.Spec.HostAliases, patch.Spec.RuntimeClassName = pod.DNSConfig, pod.HostAliases, pod.RuntimeClassName
	t.readContainer(&patch)
	if raw, _ := json.Marshal(patch); string(raw) != "{}" { // Its parts were decoded from JSON.
		t.spec.PodTemplate = &runtime.RawExtension{Raw: raw}
	}

	for _, other := range slices.Concat(pod.InitContainers, pod.Containers) {
		if other.Name != t.container.Name {
			t.guard("containers", "The container %s is not copied, and may be an access control. Add it with podTemplate if it is needed.", other.Name)
		}
	}
	if pod.SecurityContext != nil && !equality.Semantic.DeepEqual(pod.SecurityContext, &corev1.PodSecurityContext{}) {
		t.lose("The pod's securityContext and sysctls: Portico sets its own. Add what is needed with podTemplate.")
	}
	if !slices.Contains([]corev1.DNSPolicy{"", corev1.DNSClusterFirst, corev1.DNSClusterFirstWithHostNet}, pod.DNSPolicy) {
		t.lose("dnsPolicy %s: the new pods use the cluster's DNS.", pod.DNSPolicy)
	}
}

// podLabels leaves out those by which the old workload would take the new pods for its own.
func (t *translation) podLabels() map[string]string {
	own := userSet(t.pod.Labels)
	if t.selector != nil {
		maps.DeleteFunc(own, func(key, _ string) bool { return t.selector.MatchLabels[key] != "" })
	}
	return own
}

func (t *translation) readImage() {
	image := t.container.Image
	named, _, _ := strings.Cut(image, "@")
	defaultNamed, _, _ := strings.Cut(nginx.Image, "@")
	repository, tag := podinfo.SplitImage(image)
	release, err := version.ParseGeneric(tag)
	switch {
	case !t.engine.NativeNginx || named == defaultNamed:
	case strings.HasSuffix(repository, "-chroot"):
		t.lose("The image %s needs capabilities that Portico's pods lack, so they run its default, without chroot.", image)
	case err == nil && release.LessThan(oldestImage):
		t.lose("The image %s is too old for Portico's flags, so the new pods run its default. That refuses snippets and odd paths unless config allows them.",
			image)
	default:
		t.spec.Image = image
	}
}

// retarget has the rules that kept the old pods apart do so for the new ones.
func (t *translation) retarget(pod *corev1.PodSpec) {
	replace := func(selector *metav1.LabelSelector) {
		if selects(selector, t.pod.Labels) && !selects(selector, t.newLabels()) {
			*selector = metav1.LabelSelector{MatchLabels: workload.Selector(t.controller())}
		}
	}
	for _, constraint := range pod.TopologySpreadConstraints {
		replace(constraint.LabelSelector)
	}
	if pod.Affinity == nil || pod.Affinity.PodAntiAffinity == nil {
		return
	}
	for _, term := range pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		replace(term.LabelSelector)
	}
	for _, term := range pod.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		replace(term.PodAffinityTerm.LabelSelector)
	}
}

// newLabels are those that the new pods have under any engine.
func (t *translation) newLabels() map[string]string {
	return labels.Merge(t.podLabels(), workload.Labels(t.controller()))
}

// readContainer carries the variables and files that ingress-nginx was given beyond the chart's own.
func (t *translation) readContainer(patch *podPatch) {
	extra := containerPatch{Name: "controller", EnvFrom: t.container.EnvFrom}
	for _, variable := range t.container.Env {
		switch {
		case slices.Contains([]string{"POD_NAME", "POD_NAMESPACE", "LD_PRELOAD"}, variable.Name):
		case !t.engine.NativeNginx:
			t.lose("The variable %s was ingress-nginx's.", variable.Name)
		case variable.ValueFrom == nil && variable.Name != "TZ":
			t.lose("The variable %s may hold a credential. Add it with podTemplate.", variable.Name)
		default:
			extra.Env = append(extra.Env, variable)
		}
	}
	for _, mount := range t.container.VolumeMounts {
		switch {
		case mount.Name == "webhook-cert":
		case t.engine.NativeNginx:
			extra.VolumeMounts = append(extra.VolumeMounts, mount)
		case strings.HasPrefix(mount.MountPath, "/etc/nginx/template"):
			t.guard("custom-template", "%s would ignore the template for nginx.conf, which may hold access controls.", t.engine.Title)
		default:
			t.lose("The files at %s were ingress-nginx's.", mount.MountPath)
		}
	}
	for _, volume := range t.pod.Spec.Volumes {
		if slices.ContainsFunc(extra.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name }) {
			patch.Spec.Volumes = append(patch.Spec.Volumes, volume)
		}
	}
	if !t.engine.NativeNginx && len(extra.EnvFrom) > 0 {
		t.lose("The variables of envFrom were ingress-nginx's.")
	} else if len(extra.Env)+len(extra.EnvFrom)+len(extra.VolumeMounts) > 0 {
		patch.Spec.Containers = []containerPatch{extra}
	}
}

// readNetworkPolicies reports those that hold for the old pods and would not for the new.
func (t *translation) readNetworkPolicies(ctx context.Context) {
	const key = "network-policies"
	var policies networkingv1.NetworkPolicyList
	if err := t.reader.List(ctx, &policies, client.InNamespace(t.namespace)); err != nil {
		t.guard(key, "Could not list NetworkPolicies, which may restrict the old pods and not the new: %v.", err)
		return
	}
	for _, policy := range policies.Items {
		if selects(&policy.Spec.PodSelector, t.pod.Labels) && !selects(&policy.Spec.PodSelector, t.newLabels()) {
			t.guard(key, "NetworkPolicy %s would not hold for the new pods. Make a copy that selects %s=%s.", policy.Name, v1alpha1.IngressControllerLabel,
				t.name)
		}
	}
}
