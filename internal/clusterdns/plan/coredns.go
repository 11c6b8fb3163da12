package plan

import (
	"net/netip"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
)

// CorefileKey is the main file's key in its ConfigMap.
const CorefileKey = "Corefile"

// Installation is a cluster's CoreDNS. What is nil or empty is known not to exist.
type Installation struct {
	// ConfigMap holds the Corefile, and Custom is coredns-custom.
	ConfigMap, Custom *corev1.ConfigMap
	// Deployment or DaemonSet mounts ConfigMap. At most one is set.
	Deployment *appsv1.Deployment
	DaemonSet  *appsv1.DaemonSet
	// Services select its pods.
	Services []corev1.Service
	// Replicas are its pods, less those that have ended or are being deleted.
	Replicas []corev1.Pod
}

// Corefile returns the main file, or nothing if there is none.
func (i *Installation) Corefile() string {
	if i.ConfigMap == nil {
		return ""
	}
	return i.ConfigMap.Data[CorefileKey]
}

// Pod returns the settings of the replicas, or nil without a workload.
func (i *Installation) Pod() *corev1.PodSpec {
	if workload := i.Workload(); workload != nil {
		return &workload.Template.Spec
	}
	return nil
}

// Named returns ConfigMap or Custom by its name.
func (i *Installation) Named(configMap string) *corev1.ConfigMap {
	if configMap == corefile.CustomConfigMap && (i.ConfigMap == nil || i.ConfigMap.Name != configMap) {
		return i.Custom
	}
	return i.ConfigMap
}

// With returns the installation as it would be with one key of ConfigMap or Custom set.
func (i *Installation) With(configMap, key, value string) *Installation {
	edited := &corev1.ConfigMap{}
	if present := i.Named(configMap); present != nil {
		edited = present.DeepCopy()
	}
	edited.Name = configMap
	if edited.Data == nil {
		edited.Data = map[string]string{}
	}
	edited.Data[key] = value
	changed := *i
	if key == CorefileKey {
		changed.ConfigMap = edited
	} else {
		changed.Custom = edited
	}
	return &changed
}

// Context returns what the checks need to know of the installation as it is, all but the previous file.
func (i *Installation) Context() corefile.Context {
	var addresses []netip.Addr
	for _, pod := range i.Replicas {
		for _, ip := range pod.Status.PodIPs {
			if address, err := netip.ParseAddr(ip.IP); err == nil {
				addresses = append(addresses, address)
			}
		}
	}
	var configMaps []corev1.ConfigMap
	for _, configMap := range []*corev1.ConfigMap{i.ConfigMap, i.Custom} {
		if configMap != nil {
			configMaps = append(configMaps, *configMap)
		}
	}
	return corefile.ContextOf(i.Pod(), i.Services, addresses, configMaps)
}

// ConfigMapsOf names the ConfigMaps whose keys a volume holds.
func ConfigMapsOf(volume corev1.Volume) (names []string) {
	if volume.ConfigMap != nil {
		names = append(names, volume.ConfigMap.Name)
	}
	if volume.Projected != nil {
		for _, source := range volume.Projected.Sources {
			if source.ConfigMap != nil {
				names = append(names, source.ConfigMap.Name)
			}
		}
	}
	return names
}

func holdsConfigMap(volume corev1.Volume, configMap string) bool {
	return slices.Contains(ConfigMapsOf(volume), configMap)
}

// Mount finds the first container that mounts a ConfigMap, and where. Both are nil if there is none.
func Mount(pod *corev1.PodSpec, configMap string) (*corev1.Container, *corev1.VolumeMount) {
	for c := range pod.Containers {
		container := &pod.Containers[c]
		for m, mount := range container.VolumeMounts {
			if slices.ContainsFunc(pod.Volumes, func(volume corev1.Volume) bool { return volume.Name == mount.Name && holdsConfigMap(volume, configMap) }) {
				return container, &container.VolumeMounts[m]
			}
		}
	}
	return nil, nil
}
