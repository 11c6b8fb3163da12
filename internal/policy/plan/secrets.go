package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// secretsOf returns the names of the Secrets that a Pod mounts or takes variables from.
func secretsOf(pod *corev1.PodSpec) (names []string) {
	for i := range pod.Volumes {
		names = append(names, volumeSecrets(&pod.Volumes[i].VolumeSource)...)
	}
	containers := slices.Concat(pod.InitContainers, pod.Containers)
	for _, ephemeral := range pod.EphemeralContainers {
		containers = append(containers, corev1.Container(ephemeral.EphemeralContainerCommon))
	}
	for _, container := range containers {
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
				names = append(names, from.SecretKeyRef.Name)
			}
		}
		for _, from := range container.EnvFrom {
			if from.SecretRef != nil {
				names = append(names, from.SecretRef.Name)
			}
		}
	}
	return names
}

func volumeSecrets(volume *corev1.VolumeSource) (names []string) {
	var reference *corev1.LocalObjectReference
	switch {
	case volume.Secret != nil:
		return []string{volume.Secret.SecretName}
	case volume.AzureFile != nil:
		return []string{volume.AzureFile.SecretName}
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.Secret != nil {
				names = append(names, source.Secret.Name)
			}
		}
	case volume.CSI != nil:
		reference = volume.CSI.NodePublishSecretRef
	case volume.CephFS != nil:
		reference = volume.CephFS.SecretRef
	case volume.Cinder != nil:
		reference = volume.Cinder.SecretRef
	case volume.FlexVolume != nil:
		reference = volume.FlexVolume.SecretRef
	case volume.ISCSI != nil:
		reference = volume.ISCSI.SecretRef
	case volume.RBD != nil:
		reference = volume.RBD.SecretRef
	case volume.ScaleIO != nil:
		reference = volume.ScaleIO.SecretRef
	case volume.StorageOS != nil:
		reference = volume.StorageOS.SecretRef
	}
	if reference != nil {
		names = append(names, reference.Name)
	}
	return names
}
