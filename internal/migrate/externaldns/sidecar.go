package externaldns

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/internal/migrate"
)

// ChartValues are the values of Portico's chart that run webhook providers in its pod, and give it a cloud's identity.
type ChartValues struct {
	Sidecars     []corev1.Container `json:"sidecars,omitempty"`
	ExtraVolumes []corev1.Volume    `json:"extraVolumes,omitempty"`

	ServiceAccount ServiceAccountValues `json:"serviceAccount,omitzero"`
	PodLabels      map[string]string    `json:"podLabels,omitempty"`
	PodAnnotations map[string]string    `json:"podAnnotations,omitempty"`
}

func (v *ChartValues) identity() []*map[string]string {
	return []*map[string]string{&v.ServiceAccount.Annotations, &v.PodLabels, &v.PodAnnotations}
}

// IsEmpty reports whether the chart needs no values.
func (v *ChartValues) IsEmpty() bool {
	return len(v.Sidecars)+len(v.ServiceAccount.Annotations)+len(v.PodLabels)+len(v.PodAnnotations) == 0
}

// Add joins the values of another installation, as Helm does not merge lists.
func (v *ChartValues) Add(other ChartValues) {
	v.Sidecars = append(v.Sidecars, other.Sidecars...)
	v.ExtraVolumes = append(v.ExtraVolumes, other.ExtraVolumes...)
	for i, pairs := range v.identity() {
		if more := *other.identity()[i]; len(more) > 0 {
			*pairs = labels.Merge(*pairs, more)
		}
	}
}

// sidecars copies the containers beside external-dns, if the backend listens in its pod.
func (t *translation) sidecars() {
	if t.sidecar == "" {
		return
	}
	pod := t.Deployment.Spec.Template.Spec.DeepCopy()
	for at, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		switch {
		case at >= len(pod.Containers) && container.RestartPolicy == nil:
			t.toDo("The init container %s is not in the chart's values. Check that the sidecar runs without it.", container.Name)
		case !isController(container):
			t.values.Sidecars = append(t.values.Sidecars, container)
		}
	}
	if len(t.values.Sidecars) == 0 {
		t.toDo("No other container of the Deployment can be what listens on %s. Make it reachable from Portico's pod.", t.sidecar)
		return
	}
	t.toDo("Give Portico's chart the values that --values prints. They run what listens on %s.", t.sidecar)
	if len(pod.ImagePullSecrets) > 0 || len(pod.HostAliases) > 0 || pod.DNSConfig != nil || pod.HostNetwork {
		t.toDo("The pod's imagePullSecrets, hostAliases, dnsConfig and hostNetwork are not in those values. Check whether the sidecar needs them.")
	}
	t.values.ExtraVolumes = slices.DeleteFunc(pod.Volumes, func(volume corev1.Volume) bool {
		return !slices.ContainsFunc(t.values.Sidecars, func(c corev1.Container) bool {
			return slices.ContainsFunc(c.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume.Name })
		})
	})
	for i := range t.values.Sidecars {
		t.moveContainer(&t.values.Sidecars[i])
	}
	for i := range t.values.ExtraVolumes {
		t.moveVolume(&t.values.ExtraVolumes[i])
	}
}

// uniqueName prefixes a container's or volume's name, since several installations' sidecars may share Portico's pod.
func (t *translation) uniqueName(name string) string {
	whole := t.name + "-" + name
	if len(whole) > maxNameLength || strings.Contains(whole, ".") {
		return withHash(strings.ReplaceAll(whole, ".", "-"), whole)
	}
	return whole
}

func (t *translation) moveContainer(c *corev1.Container) {
	for _, from := range c.EnvFrom {
		if from.SecretRef != nil {
			t.useStore(migrate.Secret, &from.SecretRef.Name)
		} else if from.ConfigMapRef != nil {
			t.useStore(migrate.ConfigMap, &from.ConfigMapRef.Name)
		}
	}
	for _, variable := range c.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.SecretKeyRef != nil:
			t.useStore(migrate.Secret, &from.SecretKeyRef.Name)
		case from.ConfigMapKeyRef != nil:
			t.useStore(migrate.ConfigMap, &from.ConfigMapKeyRef.Name)
		}
	}
	for i := range c.VolumeMounts {
		c.VolumeMounts[i].Name = t.uniqueName(c.VolumeMounts[i].Name)
	}
	t.redact(c)
	c.Name, c.RestartPolicy = t.uniqueName(c.Name), nil
}

func (t *translation) moveVolume(volume *corev1.Volume) {
	switch {
	case volume.Secret != nil:
		t.useStore(migrate.Secret, &volume.Secret.SecretName)
	case volume.ConfigMap != nil:
		t.useStore(migrate.ConfigMap, &volume.ConfigMap.Name)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil {
				t.useStore(migrate.Secret, &source.Secret.Name)
			} else if source.ConfigMap != nil {
				t.useStore(migrate.ConfigMap, &source.ConfigMap.Name)
			}
		}
	case volume.EmptyDir == nil && volume.DownwardAPI == nil:
		t.toDo("Check that the sidecar's volume %s can be mounted in %s.", volume.Name, t.options.Namespace)
	}
	volume.Name = t.uniqueName(volume.Name)
}

func (t *translation) checkSidecarPort(all []*translation) {
	for _, other := range all {
		if other != t && t.sidecar != "" && other.sidecar == t.sidecar {
			t.toDo("The sidecar of %s listens on %s too. Give one of them other ports, and change its DNSTarget to match.", other, t.sidecar)
		}
	}
}
