package openshift

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

// fullRoute is a Route as the inspecting commands read it. Its TLS key is never decoded.
type fullRoute = store.Foreign[routeSpec, routeStatus]

type routeSpec struct {
	hostSpec

	Path              string   `json:"path"`
	WildcardPolicy    string   `json:"wildcardPolicy"`
	To                target   `json:"to"`
	AlternateBackends []target `json:"alternateBackends"`
	Port              *struct {
		TargetPort intstr.IntOrString `json:"targetPort"`
	} `json:"port"`
	TLS struct {
		Termination         string `json:"termination"`
		InsecurePolicy      string `json:"insecureEdgeTerminationPolicy"`
		Certificate         string `json:"certificate"`
		ExternalCertificate struct {
			Name string `json:"name"`
		} `json:"externalCertificate"`
	} `json:"tls"`
}

type target struct {
	Name   string `json:"name"`
	Weight *int32 `json:"weight"`
}

func routes(one source.Inspected, t source.Topology) (all []source.Route) {
	kept, full := one.Object.(*Route), one.Full.(*fullRoute)
	for _, answer := range kept.Answers {
		// With several shards, one router's refusal is no fault while another serves the host.
		servesIt := func(other Answer) bool { return other.Admitted && other.Host == answer.Host }
		if answer.Host == "" || (!answer.Admitted && slices.ContainsFunc(kept.Answers, servesIt)) {
			continue
		}
		route := source.Route{Host: dnsname.Canonical(answer.Host), OneLabelWildcard: true, EntryPoint: entryPoint(t, answer), Refusal: answer.refusal()}
		route.Addresses, _ = kept.Annotations.Targets(source.AppendNonEmpty(nil, answer.Target)) // The DNSTarget reports an invalid value.
		route.Listeners, route.Rules = serve(t, full, guards(t, full, route.EntryPoint))
		for _, ref := range certificates(one, dnsname.AnyHost) {
			route.Certificates = append(route.Certificates, t.Certificate(kept.Ref, ref.Secret))
		}
		all = append(all, route)
		if full.Spec.WildcardPolicy == "Subdomain" {
			route.Host, route.NoRecord = dnsname.WildcardFor(route.Host), true
			all = append(all, route)
		}
	}
	return all
}

func (a Answer) refusal() string {
	switch {
	case a.Rejection != "":
		return fmt.Sprintf("the router %s reports %s", a.Router, a.Rejection)
	case !a.Admitted:
		return "no router has said whether it admits it"
	}
	return ""
}

// serve returns the ports and the rules of a Route. Of a host's Routes, the one with the longest path wins.
func serve(t source.Topology, full *fullRoute, guards []source.Guard) (listeners []source.Listener, rules []source.Rule) {
	tls, plain := full.Spec.TLS, source.Listener{Protocol: "HTTP", Port: source.DefaultPorts["http"]}
	own := pathRule(full.Spec.Path)
	secure := source.Listener{Protocol: "HTTPS", Port: source.DefaultPorts["https"]}
	if tls.Termination == "passthrough" {
		secure.Protocol, own.Type = "TLS", source.Connection
	}
	own.Guards = guards
	addBackends(t, full, &own)
	switch {
	case tls.Termination == "":
		return []source.Listener{plain}, []source.Rule{own}
	case tls.InsecurePolicy == "Allow" && tls.Termination != "passthrough":
		return []source.Listener{plain, secure}, []source.Rule{own}
	case tls.InsecurePolicy == "Redirect":
		redirect := pathRule(full.Spec.Path).Redirecting(source.Redirection{Scheme: "https"})
		own.Ports, redirect.Ports = []int32{secure.Port}, []int32{plain.Port}
		return []source.Listener{plain, secure}, []source.Rule{own, redirect}
	}
	return []source.Listener{secure}, []source.Rule{own}
}

// pathRule differs from an Ingress's prefix in that a final slash must be in the request too.
func pathRule(path string) source.Rule {
	rule := source.Rule{Type: source.Prefix, Path: cmp.Or(path, "/")}
	if rule.Rank = []int{len(rule.Path)}; strings.HasSuffix(path, "/") && strings.Trim(path, "/") != "" {
		rule.Conditions = []source.Condition{{Holds: func(r source.Request) (bool, error) { return strings.HasPrefix(r.Path, path), nil }}}
	}
	return rule
}

func addBackends(t source.Topology, full *fullRoute, rule *source.Rule) {
	for _, to := range append([]target{full.Spec.To}, full.Spec.AlternateBackends...) {
		if ptr.Deref(to.Weight, 1) > 0 {
			rule.Backends = append(rule.Backends, backends(t, object.Ref{Kind: object.Service, Namespace: full.Namespace, Name: to.Name}, full.Spec)...)
		}
	}
	if len(rule.Backends) == 0 {
		rule.Fault = "has no backend with a weight above 0"
	}
}

var errNamedTarget = errors.New("the Service names its pods' ports, and the Route gives a number")

// backends goes by the pods' port, or by the name of the Service's. A Route that has neither uses all ports.
func backends(t source.Topology, ref object.Ref, spec routeSpec) (found []source.Backend) {
	wanted := source.BackendRef{Service: ref, Protocol: corev1.ProtocolTCP}
	if spec.Port != nil {
		wanted.PortName, wanted.PortNumber = spec.Port.TargetPort.StrVal, spec.Port.TargetPort.IntVal
	}
	service, exists := t.Get(ref).Full.(*corev1.Service)
	if !exists || wanted.PortName != "" {
		return []source.Backend{t.Backend(wanted)}
	}
	missing := source.Backend{Service: ref, Port: fmt.Sprint(wanted.PortNumber), Protocol: corev1.ProtocolTCP}
	for _, port := range service.Spec.Ports {
		backend := t.Backend(source.BackendRef{Service: ref, PortNumber: port.Port, Protocol: corev1.ProtocolTCP})
		reaches := func(endpoint string) bool { return strings.HasSuffix(endpoint, ":"+missing.Port) }
		switch named := port.TargetPort.StrVal != ""; {
		case cmp.Or(port.Protocol, corev1.ProtocolTCP) != corev1.ProtocolTCP:
		case spec.Port == nil, slices.ContainsFunc(backend.Ready, reaches), !named && cmp.Or(port.TargetPort.IntVal, port.Port) == wanted.PortNumber:
			found = append(found, backend)
		case named && len(backend.Ready) == 0:
			missing.Unseen = cmp.Or(backend.Unseen, errNamedTarget)
		}
	}
	if len(found) > 0 {
		return found
	}
	if missing.Unseen == nil {
		missing.Refusal = fmt.Sprintf("no port of %s leads to the port %s of its pods; a Route's targetPort is not the Service's own number", ref, missing.Port)
	}
	return []source.Backend{missing}
}

func certificates(one source.Inspected, _ string) []source.CertificateRef {
	full := one.Full.(*fullRoute)
	switch tls := full.Spec.TLS; {
	case tls.Termination == "passthrough":
	case tls.ExternalCertificate.Name != "":
		return []source.CertificateRef{{Secret: object.Ref{Kind: object.Secret, Namespace: full.Namespace, Name: tls.ExternalCertificate.Name}}}
	case tls.Certificate != "":
		return []source.CertificateRef{{Secret: one.Metadata().Ref, Inline: tls.Certificate}}
	}
	return nil
}
