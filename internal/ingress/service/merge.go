package service

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// first returns what a Service starts from when there has never been one.
func (r *request) first() *corev1.Service {
	service := editable(&corev1.Service{ObjectMeta: metav1.ObjectMeta{
		Namespace: r.controller.Spec.Namespace, Name: r.controller.ServiceName(), Labels: workload.Labels(r.controller), Annotations: r.row.Initial,
	}})
	r.row.SetScope(service.Annotations, r.publish.Scope)
	return service
}

// merge returns a copy of base with what the spec asks for, apart from the ranges. All else stays as it is.
func (r *request) merge(base *corev1.Service) *corev1.Service {
	service, earlier := editable(base), marksOf(base)
	now := marks{
		Labels: slices.Sorted(maps.Keys(r.publish.Labels)), Annotations: slices.Sorted(maps.Keys(r.annotations)),
		LoadBalancerIP: r.loadBalancerIP != "", ProxyProtocol: r.publish.ProxyProtocol != nil,
	}
	replace(service.Labels, earlier.Labels, r.publish.Labels)
	service.Labels[v1alpha1.IngressControllerLabel] = r.controller.Name
	// What decides who gets in stays, even if publish.annotations once set it.
	removable := slices.DeleteFunc(earlier.Annotations, func(key string) bool {
		field, _ := platform.AccessField(key)
		return field != ""
	})
	replace(service.Annotations, removable, r.annotations)
	for key, value := range r.row.Selects {
		setOrDelete(service.Annotations, key, value)
	}
	asksInVain := r.publish.Scope == v1alpha1.ScopeExternal && r.row.AsksInternal(service.Annotations)
	if r.row.AnnotatedScope(service.Annotations) != r.publish.Scope || asksInVain {
		r.row.SetScope(service.Annotations, r.publish.Scope)
	}
	if r.row.ScopeInPlace && r.publish.Scope == v1alpha1.ScopeInternal {
		now.ExternalAddresses = remainingExternal(base)
		if r.row.ScopeOf(base) == v1alpha1.ScopeExternal {
			now.ExternalAddresses = LoadBalancerAddresses(base)
		}
	}
	if now.ProxyProtocol || earlier.ProxyProtocol {
		r.row.Proxy.Switch(service.Annotations, now.ProxyProtocol)
	}

	spec := &service.Spec
	spec.Type, spec.Selector = r.serviceType, workload.Selector(r.controller)
	spec.Ports, now.Ports = r.mergePorts(spec.Ports, earlier.Ports)
	// MetalLB refuses a Service that has the field beside its annotation.
	if earlier.LoadBalancerIP || (r.serviceType == corev1.ServiceTypeLoadBalancer && len(r.publish.Addresses) > 0) {
		spec.LoadBalancerIP = r.loadBalancerIP
	}
	if class := r.publish.LoadBalancerClass; class != "" {
		spec.LoadBalancerClass = &class
	}
	if policy := r.publish.IPFamilyPolicy; policy != "" {
		spec.IPFamilyPolicy = &policy
	}
	if r.serviceType != corev1.ServiceTypeClusterIP {
		spec.ExternalTrafficPolicy = cmp.Or(r.publish.ExternalTrafficPolicy, spec.ExternalTrafficPolicy, r.row.TrafficPolicy,
			corev1.ServiceExternalTrafficPolicyLocal)
	}
	dropWhatCannotApply(service)
	now.put(service)
	return service
}

// keepProxyProtocol undoes what merge did to the PROXY protocol.
func (r *request) keepProxyProtocol(base, merged *corev1.Service) {
	r.row.Proxy.Switch(merged.Annotations, r.row.Proxy.IsOn(base.Annotations))
	now := marksOf(merged)
	now.ProxyProtocol = marksOf(base).ProxyProtocol
	now.put(merged)
}

// mergePorts keeps others' ports, and the names and node ports of ours. It also returns the marks for ours.
func (r *request) mergePorts(ports []corev1.ServicePort, earlier []string) (merged []corev1.ServicePort, ours []string) {
	for _, wanted := range r.ports {
		ours = append(ours, portID(wanted))
	}
	for _, wanted := range r.ports {
		at := slices.IndexFunc(ports, func(port corev1.ServicePort) bool { return portID(port) == portID(wanted) })
		if at < 0 {
			at = slices.IndexFunc(ports, func(port corev1.ServicePort) bool {
				return port.Name == wanted.Name && !slices.Contains(ours, portID(port))
			})
		}
		if at < 0 {
			ports = append(ports, wanted)
			continue
		}
		port := &ports[at]
		port.Name, port.NodePort = cmp.Or(port.Name, wanted.Name), cmp.Or(wanted.NodePort, port.NodePort)
		port.Port, port.Protocol, port.TargetPort = wanted.Port, wanted.Protocol, wanted.TargetPort
	}
	return slices.DeleteFunc(ports, func(port corev1.ServicePort) bool {
		return slices.Contains(earlier, portID(port)) && !slices.Contains(ours, portID(port))
	}), ours
}

// dropWhatCannotApply clears the fields that the API refuses beside the others, as after a change of type by hand.
func dropWhatCannotApply(service *corev1.Service) {
	spec := &service.Spec
	if spec.Type != corev1.ServiceTypeLoadBalancer {
		spec.LoadBalancerSourceRanges, spec.LoadBalancerClass, spec.AllocateLoadBalancerNodePorts = nil, nil, nil
		delete(service.Annotations, corev1.AnnotationLoadBalancerSourceRangesKey)
	}
	if spec.Type != corev1.ServiceTypeLoadBalancer || spec.ExternalTrafficPolicy != corev1.ServiceExternalTrafficPolicyLocal {
		spec.HealthCheckNodePort = 0
	}
	if spec.Type == corev1.ServiceTypeClusterIP {
		for i := range spec.Ports {
			spec.Ports[i].NodePort = 0
		}
		if len(spec.ExternalIPs) == 0 {
			spec.ExternalTrafficPolicy = ""
		}
	}
	if spec.IPFamilyPolicy != nil && *spec.IPFamilyPolicy == corev1.IPFamilyPolicySingleStack && len(spec.IPFamilies) > 1 {
		spec.IPFamilies, spec.ClusterIPs = spec.IPFamilies[:1], spec.ClusterIPs[:min(1, len(spec.ClusterIPs))]
	}
}

// conflicts returns what on a Service, as it was and as it would be, keeps the spec from working.
func (r *request) conflicts(base, merged *corev1.Service, handedOver bool) (found []string) {
	if key := r.row.Proxy.KeyThatIsOn(merged.Annotations); r.publish.ProxyProtocol == nil && key != "" {
		found = append(found, fmt.Sprintf("the annotation %s has the load balancer speak the PROXY protocol, which the engine would not: "+
			"set publish.proxyProtocol, or remove the annotation", key))
	}
	if len(r.publish.AllowedSourceRanges) > 0 && merged.Annotations[r.row.RangesKey] != "" {
		found = append(found, fmt.Sprintf("the Service has an allow-list of its own in %s: remove either that or publish.allowedSourceRanges", r.row.RangesKey))
	}
	if handedOver {
		return found
	}
	if cmp.Or(base.Spec.Type, corev1.ServiceTypeClusterIP) != r.serviceType {
		found = append(found, fmt.Sprintf("the Service is of the type %s, which publish.type %s would change: make an IngressController of the matching type",
			base.Spec.Type, r.publish.Type))
	}
	if claim := r.row.Claim; !claim.Covers(base) {
		found = append(found, fmt.Sprintf("the Service's load balancer is not one of %s, which would have %s set to %s, or the loadBalancerClass %s: "+
			"make an IngressController with the publish.platform that made it", r.row.Name, claim.Key, strings.Join(claim.Values, " or "),
			strings.Join(claim.Classes, " or ")))
	}
	for _, port := range base.Spec.Ports {
		at := slices.IndexFunc(r.ports, func(wanted corev1.ServicePort) bool { return portID(wanted) == portID(port) })
		switch {
		case at < 0:
			found = append(found, fmt.Sprintf("the Service's port %s would lead nowhere: add it to tcp, udp or publish.ports", portID(port)))
		case port.TargetPort.StrVal == engine.HTTP && r.ports[at].TargetPort.StrVal == engine.HTTPS:
			found = append(found, fmt.Sprintf("the Service's port %s leads to plain HTTP: set publish.tlsAtLoadBalancer", portID(port)))
		}
	}
	return found
}

func portID(port corev1.ServicePort) string {
	return fmt.Sprintf("%d/%s", port.Port, cmp.Or(port.Protocol, corev1.ProtocolTCP))
}

// editable returns a copy whose maps can be written to.
func editable(service *corev1.Service) *corev1.Service {
	service = service.DeepCopy()
	if service.Labels == nil {
		service.Labels = map[string]string{}
	}
	if service.Annotations == nil {
		service.Annotations = map[string]string{}
	}
	return service
}

func replace(entries map[string]string, earlier []string, wanted map[string]string) {
	for _, key := range earlier {
		delete(entries, key)
	}
	maps.Copy(entries, wanted)
}

func setOrDelete(entries map[string]string, key, value string) {
	entries[key] = value
	if value == "" {
		delete(entries, key)
	}
}

func same(a, b *corev1.Service) bool { return equality.Semantic.DeepEqual(a, b) }
