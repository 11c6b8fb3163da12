package nginx

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/routing/engine"
)

// prepareFiles has nginx start from the image's nginx.conf. The controller makes its other folders itself, but not telemetry.
const prepareFiles = "cd /writable && mkdir -p ingress-controller/telemetry tmp && cat /etc/nginx/nginx.conf >nginx.conf && touch cfg.json"

// mountWritablePaths puts a volume over each path that the controller writes. In the image those belong to user 101 alone.
func mountWritablePaths(pod *engine.Pod) {
	const volume = "writable"
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: volume, VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}})
	pod.Init = corev1.Container{
		Name: "files", Image: pod.Container.Image, Command: []string{"/bin/sh", "-c", prepareFiles},
		VolumeMounts: []corev1.VolumeMount{{Name: volume, MountPath: "/writable"}}, SecurityContext: engine.Restricted(101, 82),
	}
	pod.Container.VolumeMounts = append(pod.Container.VolumeMounts,
		corev1.VolumeMount{Name: volume, SubPath: "nginx.conf", MountPath: "/etc/nginx/nginx.conf"},
		corev1.VolumeMount{Name: volume, SubPath: "cfg.json", MountPath: "/etc/nginx/lua/cfg.json"},
		corev1.VolumeMount{Name: volume, SubPath: "ingress-controller", MountPath: "/etc/ingress-controller"},
		corev1.VolumeMount{Name: volume, SubPath: "tmp", MountPath: "/tmp/nginx"})
}
