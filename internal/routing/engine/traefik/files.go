package traefik

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

const (
	filesPath = "/etc/portico"
	// The file holds JSON, which Traefik reads as YAML.
	routesFile     = "routes.yaml"
	proxyTransport = "proxy-protocol"
)

// These types are the part of Traefik's dynamic configuration that no Kubernetes object can express.
type (
	routes struct {
		TCP *streams `json:"tcp,omitempty"`
		UDP *streams `json:"udp,omitempty"`
		TLS struct {
			Stores map[string]store `json:"stores"`
		} `json:"tls,omitzero"`
	}
	streams struct {
		Routers    map[string]router    `json:"routers"`
		Services   map[string]backend   `json:"services"`
		Transports map[string]transport `json:"serversTransports,omitempty"`
	}
	router struct {
		EntryPoints []string `json:"entryPoints"`
		Rule        string   `json:"rule,omitempty"`
		Service     string   `json:"service"`
	}
	backend struct {
		LoadBalancer balancer `json:"loadBalancer"`
	}
	balancer struct {
		Servers   []server `json:"servers"`
		Transport string   `json:"serversTransport,omitempty"`
	}
	server struct {
		Address string `json:"address"`
	}
	transport struct {
		ProxyProtocol proxyProtocol `json:"proxyProtocol"`
	}
	proxyProtocol struct {
		Version int `json:"version"`
	}
	store struct {
		DefaultCertificate keyPair `json:"defaultCertificate"`
	}
	keyPair struct {
		CertFile string `json:"certFile"`
		KeyFile  string `json:"keyFile"`
	}
)

// filesConfigMap names the ConfigMap with the TCP and UDP routes and the path of the default certificate.
func filesConfigMap(controller *v1alpha1.IngressController) string {
	return controller.WorkloadName() + ".traefik"
}

// mountFiles adds the dynamic configuration to the pod, and reports whether the spec needs any. The certificate shares the routes' volume,
// because a change in that folder is what makes Traefik load a renewed one.
func mountFiles(pod *engine.Pod, controller *v1alpha1.IngressController) bool {
	spec := &controller.Spec
	content := routes{TCP: streamsOf(spec.TCP, corev1.ProtocolTCP), UDP: streamsOf(spec.UDP, corev1.ProtocolUDP)}
	sources := []corev1.VolumeProjection{{ConfigMap: &corev1.ConfigMapProjection{
		LocalObjectReference: corev1.LocalObjectReference{Name: filesConfigMap(controller)},
	}}}
	if certificate := spec.DefaultCertificate; certificate != nil {
		if spec.CertificateNamespace() != spec.Namespace {
			pod.Refuse("defaultCertificate: Traefik mounts the Secret, so it must be in the namespace %s; have it issued there", spec.Namespace)
		}
		content.TLS.Stores = map[string]store{"default": {keyPair{filesPath + "/" + corev1.TLSCertKey, filesPath + "/" + corev1.TLSPrivateKeyKey}}}
		sources = append(sources, corev1.VolumeProjection{Secret: &corev1.SecretProjection{
			LocalObjectReference: corev1.LocalObjectReference{Name: certificate.Name},
			Items: []corev1.KeyToPath{
				{Key: corev1.TLSCertKey, Path: corev1.TLSCertKey},
				{Key: corev1.TLSPrivateKeyKey, Path: corev1.TLSPrivateKeyKey},
			},
		}})
	} else if content.TCP == nil && content.UDP == nil {
		return false
	}
	text, _ := json.MarshalIndent(content, "", "  ") // Strings and numbers always encode.
	pod.ConfigMaps = map[string]map[string]string{filesConfigMap(controller): {routesFile: string(text) + "\n"}}
	project(pod, sources...)
	return true
}

// project adds files to the folder that Traefik reads.
func project(pod *engine.Pod, sources ...corev1.VolumeProjection) {
	for _, volume := range pod.Volumes {
		if volume.Projected != nil {
			volume.Projected.Sources = append(volume.Projected.Sources, sources...)
			return
		}
	}
	projected := corev1.VolumeSource{Projected: &corev1.ProjectedVolumeSource{Sources: sources}}
	pod.Volumes = append(pod.Volumes, corev1.Volume{Name: "portico", VolumeSource: projected})
	pod.Container.VolumeMounts = append(pod.Container.VolumeMounts, corev1.VolumeMount{Name: "portico", MountPath: filesPath, ReadOnly: true})
}

func streamsOf(ports []v1alpha1.StreamPort, protocol corev1.Protocol) *streams {
	if len(ports) == 0 {
		return nil
	}
	all := &streams{Routers: map[string]router{}, Services: map[string]backend{}}
	for _, port := range ports {
		name := engine.StreamName(port, protocol)
		route := router{EntryPoints: []string{name}, Service: name}
		if protocol == corev1.ProtocolTCP {
			route.Rule = "HostSNI(`*`)"
		}
		target := balancer{Servers: []server{{fmt.Sprintf("%s.%s.svc:%d", port.Service.Name, port.Service.Namespace, port.Service.Port)}}}
		if port.SendProxyProtocol {
			target.Transport = proxyTransport
			all.Transports = map[string]transport{proxyTransport: {proxyProtocol{Version: 1}}}
		}
		all.Routers[name], all.Services[name] = route, backend{target}
	}
	return all
}
