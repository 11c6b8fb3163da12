package ingressnginx

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

// listeners are the ports on which the old pods take traffic.
type listeners struct {
	http, https int32
	// streams holds the entries of the ConfigMaps for TCP and UDP.
	streams map[corev1.Protocol]map[string]string
}

func (t *translation) readListeners(ctx context.Context) listeners {
	const defaultMetrics = 10254
	if port := t.takeNumber("healthz-port", defaultMetrics); port != defaultMetrics {
		t.spec.Publish.Ports.Metrics = port
	}
	return listeners{t.takeNumber("http-port", 80), t.takeNumber("https-port", 443), map[corev1.Protocol]map[string]string{
		corev1.ProtocolTCP: t.configMap(ctx, "tcp-services-configmap"),
		corev1.ProtocolUDP: t.configMap(ctx, "udp-services-configmap"),
	}}
}

// target returns the pods' port that a Service's port leads to, or 0.
func (t *translation) target(port corev1.ServicePort) int32 {
	return podinfo.PortNumber(podinfo.Target(port), t.pod.Spec.Containers...)
}

// nodeSidePorts describes the ports that the pods hold on their nodes, as if they were a Service's.
func (t *translation) nodeSidePorts(on listeners) (ports []corev1.ServicePort) {
	if !t.pod.Spec.HostNetwork {
		for _, own := range t.container.Ports {
			if own.HostPort != 0 {
				ports = append(ports, corev1.ServicePort{
					Name: own.Name, Protocol: own.Protocol, Port: own.HostPort,
					TargetPort: intstr.FromInt32(own.ContainerPort),
				})
			}
		}
		return ports
	}
	ports = []corev1.ServicePort{{Port: on.http}, {Port: on.https}}
	for protocol, entries := range on.streams {
		for key := range entries {
			if number, err := strconv.ParseInt(key, 10, 32); err == nil {
				ports = append(ports, corev1.ServicePort{Protocol: protocol, Port: int32(number)})
			}
		}
	}
	slices.SortFunc(ports, func(a, b corev1.ServicePort) int { return cmp.Compare(a.Port, b.Port) })
	return ports
}

// readPorts publishes exactly the ports that clients reach now.
func (t *translation) readPorts(ctx context.Context, on listeners, ports []corev1.ServicePort, config map[string]string) {
	publish := &t.spec.Publish
	var http, https corev1.ServicePort
	unused := map[corev1.Protocol]map[string]string{}
	for protocol, entries := range on.streams {
		unused[protocol] = maps.Clone(entries)
	}
	for _, port := range ports {
		protocol, target := cmp.Or(port.Protocol, corev1.ProtocolTCP), t.target(port)
		key, isTCP := strconv.Itoa(int(target)), protocol == corev1.ProtocolTCP
		switch entry := on.streams[protocol][key]; {
		case isTCP && target == on.https:
			https = port
		case isTCP && target == on.http && (port.Name == engine.HTTPS || port.Port == 443):
			https, publish.TLSAtLoadBalancer = port, true
		case isTCP && (target == on.http || t.takeRedirectServer(config, target)):
			http = port
		case entry != "":
			t.readStream(ctx, protocol, port.Port, entry)
			delete(unused[protocol], key)
		default:
			t.fail("The port %d/%s leads to %s, which is not HTTP, HTTPS or an entry of tcp or udp. Remove it, or lead it to one of those.",
				port.Port, protocol, port.TargetPort.String())
		}
	}
	if http.Port != 80 {
		publish.Ports.HTTP = &http.Port
	}
	if https.Port != 443 {
		publish.Ports.HTTPS = &https.Port
	}
	if publish.Type == v1alpha1.PublishNodePort {
		publish.NodePorts = v1alpha1.IngressNodePorts{HTTP: http.NodePort, HTTPS: https.NodePort}
	}
	for _, protocol := range slices.Sorted(maps.Keys(unused)) {
		for _, key := range slices.Sorted(maps.Keys(unused[protocol])) {
			t.lose("The port %s/%s is in the ConfigMap and is not published, so it stays closed.", key, protocol)
		}
	}
}

// readStream reads NAMESPACE/NAME:PORT[:PROXY[:PROXY]]. The first PROXY is for what comes in, the second for what goes on.
func (t *translation) readStream(ctx context.Context, protocol corev1.Protocol, port int32, entry string) {
	parts := strings.Split(entry+":::", ":") // Parts that are left out are empty.
	namespace, name, found := strings.Cut(parts[0], "/")
	if !found || parts[1] == "" {
		t.fail("The port %d/%s leads to %q. Write that as NAMESPACE/NAME:PORT.", port, protocol, entry)
		return
	}
	stream := v1alpha1.StreamPort{Port: port, Service: v1alpha1.StreamBackend{Namespace: namespace, Name: name}}
	if number, err := strconv.ParseInt(parts[1], 10, 32); err == nil {
		stream.Service.Port = int32(number)
	} else {
		stream.Service.Port = t.portNamed(ctx, client.ObjectKey{Namespace: namespace, Name: name}, parts[1])
	}
	if protocol == corev1.ProtocolUDP {
		t.spec.UDP = append(t.spec.UDP, stream)
		return
	}
	if strings.EqualFold(parts[2], "PROXY") != (t.spec.Publish.ProxyProtocol != nil) {
		t.fail("The port %d/TCP and use-proxy-protocol disagree on whether the PROXY protocol comes in. "+
			"Portico has one switch for all ports: make them agree.", port)
	}
	stream.SendProxyProtocol = strings.EqualFold(parts[3], "PROXY")
	t.spec.TCP = append(t.spec.TCP, stream)
}

func (t *translation) portNamed(ctx context.Context, key client.ObjectKey, name string) int32 {
	var backend corev1.Service
	if err := t.reader.Get(ctx, key, &backend); err != nil {
		t.fail("Could not read Service %s for the number of its port %s: %v. Give the number in its place.", key, name, err)
		return 0
	}
	for _, port := range backend.Spec.Ports {
		if port.Name == name {
			return port.Port
		}
	}
	t.fail("Service %s has no port %s. Correct the entry of tcp or udp.", key, name)
	return 0
}

func (l listeners) has(port int32) bool {
	key := strconv.Itoa(int(port))
	return port == l.http || port == l.https || l.streams[corev1.ProtocolTCP][key] != "" || l.streams[corev1.ProtocolUDP][key] != ""
}
