package service

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// request is a spec in the platform's terms.
type request struct {
	controller *v1alpha1.IngressController
	publish    *v1alpha1.IngressPublish
	// row is the platform's entry in the table. It is zero where there is no load balancer.
	row platform.Platform

	serviceType    corev1.ServiceType
	ports          []corev1.ServicePort
	annotations    map[string]string
	loadBalancerIP string
	refusals       []string

	// stillExternal says that the live load balancer has an address that it had while External, and cannot change its scope in place.
	stillExternal bool
}

func requestOf(controller *v1alpha1.IngressController) *request {
	publish := &controller.Spec.Publish
	r := &request{controller: controller, publish: publish, serviceType: corev1.ServiceTypeClusterIP, annotations: map[string]string{}}
	switch publish.Type {
	case v1alpha1.PublishLoadBalancer:
		r.serviceType, r.row = corev1.ServiceTypeLoadBalancer, platform.Of(publish.Platform)
		r.readLoadBalancer()
	case v1alpha1.PublishNodePort:
		r.serviceType = corev1.ServiceTypeNodePort
		fallthrough
	default:
		r.refuseWithoutLoadBalancer()
	}
	r.readPorts()
	r.readMetadata()
	return r
}

func (r *request) refuse(format string, args ...any) {
	r.refusals = append(r.refusals, fmt.Sprintf(format, args...))
}

func (r *request) readLoadBalancer() {
	publish, row := r.publish, r.row
	if len(row.Scopes) == 0 && publish.Scope != "" {
		r.refuse("publish.scope: %s has no scopes; remove it, and choose the network with addresses, labels or annotations", row.Name)
	}
	if rule := row.AddressFor(publish.Scope); len(publish.Addresses) > 0 && rule == nil {
		r.refuse("publish.addresses: %s has no static addresses in the scope %s; remove them", row.Name, publish.Scope)
	} else if len(publish.Addresses) > 0 {
		annotations, ip, err := rule.Request(publish.Addresses)
		if err != nil {
			r.refuse("publish.addresses: on %s, %v", row.Name, err)
		}
		r.loadBalancerIP = ip
		maps.Copy(r.annotations, annotations)
	}
	health, unsupported := row.Health.Request(publish.HealthCheck)
	if len(unsupported) > 0 {
		r.refuse("publish.healthCheck: %s has no setting for %s; remove it", row.Name, strings.Join(unsupported, " or "))
	}
	maps.Copy(r.annotations, health)
	if publish.ProxyProtocol != nil && !row.Proxy.Supported() {
		r.refuse("publish.proxyProtocol: the load balancers of %s do not speak it; remove it", row.Name)
	}
}

func (r *request) refuseWithoutLoadBalancer() {
	publish := r.publish
	noNodePorts := r.serviceType == corev1.ServiceTypeClusterIP
	for _, use := range []struct {
		field string
		unmet bool
	}{
		{"scope", publish.Scope != ""},
		{"allowedSourceRanges", len(publish.AllowedSourceRanges) > 0},
		{"healthCheck", publish.HealthCheck != v1alpha1.HealthCheck{}},
		{"loadBalancerClass", publish.LoadBalancerClass != ""},
		{"addresses", publish.Type == v1alpha1.PublishPrivate && len(publish.Addresses) > 0},
		{"nodePorts", noNodePorts && publish.NodePorts != v1alpha1.IngressNodePorts{}},
		{"externalTrafficPolicy", noNodePorts && publish.ExternalTrafficPolicy != ""},
		{"tlsAtLoadBalancer", publish.Type == v1alpha1.PublishHostNetwork && publish.TLSAtLoadBalancer},
	} {
		if use.unmet {
			r.refuse("publish.%s would have no effect with the type %s: remove it, or use a LoadBalancer", use.field, publish.Type)
		}
	}
	for _, address := range publish.Addresses {
		if _, err := netip.ParseAddr(address); err != nil && len(validation.IsDNS1123Subdomain(address)) > 0 {
			r.refuse("publish.addresses: %s is neither an IP address nor a host name in lower case", address)
		}
	}
}

func (r *request) readPorts() {
	nodePorts := map[string]int32{engine.HTTP: r.publish.NodePorts.HTTP, engine.HTTPS: r.publish.NodePorts.HTTPS}
	for _, port := range engine.PortsOf(&r.controller.Spec) {
		target := port.Name
		if target == engine.HTTPS && r.publish.TLSAtLoadBalancer {
			target = engine.HTTP
		} else if target == engine.HTTP && engine.RedirectsOnOwnPort(&r.controller.Spec) {
			target = engine.Redirect
		}
		if port.Published {
			// No appProtocol: with one, Azure probes / and takes the engine's 404 for a dead node.
			r.ports = append(r.ports, corev1.ServicePort{
				Name: port.Name, Port: port.Number, Protocol: port.Protocol, TargetPort: intstr.FromString(target), NodePort: nodePorts[port.Name],
			})
		}
	}
	if len(r.ports) == 0 {
		r.refuse("publish.ports leaves the Service no port: give http or https a number")
	}
}

func (r *request) readMetadata() {
	// An annotation of these kinds, once dropped from the spec, would change who gets in without saying so.
	owners := map[string]string{
		corev1.AnnotationLoadBalancerSourceRangesKey: "publish.allowedSourceRanges",
		r.row.RangesKey: "publish.allowedSourceRanges",
		marksAnnotation: "Portico",
	}
	for _, scope := range r.row.Scopes {
		owners[scope.Key] = "publish.scope"
	}
	for key := range r.row.Selects {
		owners[key] = "publish.platform"
	}
	if !r.row.Proxy.InList {
		owners[r.row.Proxy.Key] = "publish.proxyProtocol"
	}
	for key := range r.annotations {
		owners[key] = "publish.addresses or publish.healthCheck"
	}
	for _, key := range slices.Sorted(maps.Keys(r.publish.Annotations)) {
		if owner := owners[key]; owner != "" && key != "" {
			r.refuse("publish.annotations: %s is set by %s; remove it here", key, owner)
		} else if instead, platforms := platform.AccessField(key); instead != "" {
			r.refuse("publish.annotations: %s decides who gets in; remove it here, and use %s with the publish.platform %s, or annotate the Service itself",
				key, instead, strings.Join(platforms, " or "))
		}
	}
	maps.Copy(r.annotations, r.publish.Annotations)
	if _, set := r.publish.Labels[v1alpha1.IngressControllerLabel]; set {
		r.refuse("publish.labels: %s is set by Portico; remove it", v1alpha1.IngressControllerLabel)
	}
	var invalid []string
	for _, err := range append(
		metavalidation.ValidateLabels(r.publish.Labels, field.NewPath("publish", "labels")),
		apivalidation.ValidateAnnotations(r.publish.Annotations, field.NewPath("publish", "annotations"))...,
	) {
		invalid = append(invalid, err.Error())
	}
	r.refusals = append(r.refusals, slices.Sorted(slices.Values(invalid))...)
}
