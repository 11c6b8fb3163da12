package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// The names of the engines' own ports. Services use them, so they reach old and new pods alike while the engine changes.
const (
	HTTP    = "http"
	HTTPS   = "https"
	Metrics = "metrics"
	// Redirect has the name and the number that ingress-nginx's manifest for TLS at an NLB gives it.
	Redirect     = "tohttps"
	redirectPort = 2443
)

// RedirectsOnOwnPort reports whether the Service's HTTP port leads to Redirect. With TLS at the load balancer its HTTPS port
// leads to the engine's HTTP, and a load balancer that passes TCP on adds no header by which to tell the two apart.
func RedirectsOnOwnPort(spec *v1alpha1.IngressControllerSpec) bool {
	return spec.HTTP.RedirectToHTTPS && spec.Publish.TLSAtLoadBalancer && spec.Publish.Type != v1alpha1.PublishHostNetwork
}

// Port is one on which an engine listens. A published one has the same number on the Service.
type Port struct {
	Name      string
	Number    int32
	Protocol  corev1.Protocol
	Published bool
}

// Ports lists every port of an engine.
type Ports []Port

// PortsOf returns the ports that a spec asks for.
func PortsOf(spec *v1alpha1.IngressControllerSpec) Ports {
	own := func(name string, wanted *int32, standard int32) Port {
		if wanted == nil {
			wanted = &standard
		}
		return Port{name, cmp.Or(*wanted, standard), corev1.ProtocolTCP, *wanted != 0}
	}
	ports := Ports{
		own(HTTP, spec.Publish.Ports.HTTP, 80),
		own(HTTPS, spec.Publish.Ports.HTTPS, 443),
		{Metrics, cmp.Or(spec.Publish.Ports.Metrics, 10254), corev1.ProtocolTCP, false},
	}
	if RedirectsOnOwnPort(spec) {
		ports = append(ports, Port{Redirect, redirectPort, corev1.ProtocolTCP, false})
	}
	for _, stream := range spec.TCP {
		ports = append(ports, Port{StreamName(stream, corev1.ProtocolTCP), stream.Port, corev1.ProtocolTCP, true})
	}
	for _, stream := range spec.UDP {
		ports = append(ports, Port{StreamName(stream, corev1.ProtocolUDP), stream.Port, corev1.ProtocolUDP, true})
	}
	return ports
}

// Number returns the number of the port with a name.
func (p Ports) Number(name string) int32 {
	return p[slices.IndexFunc(p, func(port Port) bool { return port.Name == name })].Number
}

// StreamName names a port as ingress-nginx's Helm chart does.
func StreamName(stream v1alpha1.StreamPort, protocol corev1.Protocol) string {
	return fmt.Sprintf("%d-%s", stream.Port, strings.ToLower(string(protocol)))
}
