package topology

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// albAction is the port name by which the AWS Load Balancer Controller is sent to an annotation, not a Service.
const albAction = "use-annotation"

func (b *builder) addIngress(ingress *networkingv1.Ingress) {
	reduced := source.Kinds[object.Ingress].Reduce(ingress).(*source.Ingress)
	entrance := b.entranceOf(ingress, reduced)
	nginx, claims := nginxAnnotationsOf(ingress, entrance), map[string]*Claim{}
	claimOn := func(host string) *Claim {
		if host = canonical(host); claims[host] == nil {
			claims[host] = &Claim{
				Object: reduced.Ref, Created: reduced.Created, Addresses: reduced.Addresses, Entrance: entrance, OptedOut: optedOut(reduced),
				PassesTLS: nginx.isOn("ssl-passthrough"), SourceRanges: cmp.Or(nginx.get("allowlist-source-range"), nginx.get("whitelist-source-range")),
			}
		}
		return claims[host]
	}
	for _, rule := range ingress.Spec.Rules {
		one := claimOn(rule.Host)
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			pathType := PathType(ptr.Deref(path.PathType, networkingv1.PathTypeImplementationSpecific))
			one.Rules = append(one.Rules, b.ingressRule(ingress, nginx, Rule{Type: pathType, Path: path.Path}, path.Backend))
		}
	}
	if fallback := ingress.Spec.DefaultBackend; fallback != nil {
		if len(claims) == 0 {
			claimOn(AnyHost)
		}
		for _, one := range claims {
			one.Rules = append(one.Rules, b.ingressRule(ingress, nginx, Rule{Type: Default}, *fallback))
		}
	}
	for _, host := range reduced.TLSHosts {
		claimOn(host)
	}
	for _, asked := range requests(reduced) {
		claimOn(asked.Name).Addresses = Pointees(asked.Records)
	}
	for _, alias := range nginx.aliases(ingress.Spec.Rules) {
		unasked := claims[alias.name] == nil
		if one := claimOn(alias.name); len(one.Rules) == 0 {
			one.AliasOf, one.Rules, one.OptedOut = alias.of, claims[alias.of].Rules, one.OptedOut || unasked
			if alias.redirects {
				one.Rules = []Rule{{Type: Prefix, Path: "/", Redirect: alias.of}}
			}
		}
	}
	b.addCertificates(ingress, claims)
	b.addFronts(reduced, claims)
	for _, host := range slices.Sorted(maps.Keys(claims)) {
		b.add(host, claims[host])
	}
}

func (b *builder) entranceOf(ingress *networkingv1.Ingress, reduced *source.Ingress) *Entrance {
	if controller := b.ControllerOf(ingress); controller != nil {
		return b.managed(controller)
	}
	return b.ofClass(reduced.Class, distinct(reduced.Addresses))
}

func (b *builder) ingressRule(ingress *networkingv1.Ingress, nginx nginxAnnotations, rule Rule, to networkingv1.IngressBackend) Rule {
	nginx.applyTo(&rule)
	if to.Service != nil && to.Service.Port.Name != albAction {
		service := object.Ref{Kind: object.Service, Namespace: ingress.Namespace, Name: to.Service.Name}
		rule.Backends = []Backend{b.backend(backendKey{service, to.Service.Port.Name, to.Service.Port.Number, corev1.ProtocolTCP})}
	}
	return rule
}

// addCertificates gives a host the entries that list it. One that none lists gets those whose certificate covers it, or that list no host.
func (b *builder) addCertificates(ingress *networkingv1.Ingress, claims map[string]*Claim) {
	byHost := map[string][]Certificate{}
	var all []Certificate
	for _, entry := range ingress.Spec.TLS {
		certificate := b.certificate(object.RefOf(object.Ingress, ingress), ingress.Namespace, entry.SecretName)
		if all = append(all, certificate); len(entry.Hosts) == 0 {
			byHost[AnyHost] = append(byHost[AnyHost], certificate)
		}
		for _, host := range entry.Hosts {
			certificate.Host = canonical(host)
			byHost[certificate.Host] = append(byHost[certificate.Host], certificate)
		}
	}
	for host, one := range claims {
		if one.Certificates = byHost[host]; one.Certificates == nil {
			one.Certificates = byHost["*."+dnsname.Parent(host)]
		}
		if one.Certificates != nil {
			continue
		}
		one.Certificates = byHost[AnyHost]
		if i := slices.IndexFunc(all, func(c Certificate) bool { return c.Leaf != nil && c.Leaf.VerifyHostname(host) == nil }); i >= 0 {
			one.Certificates = all[i : i+1]
		}
	}
}

func (b *builder) certificate(owner object.Ref, namespace, name string) Certificate {
	certificate := Certificate{Owner: owner}
	if name != "" {
		certificate.Secret = object.Ref{Kind: object.Secret, Namespace: namespace, Name: name}
		certificate.Leaf, certificate.Unseen = b.Leaf(certificate.Secret)
	}
	return certificate
}
