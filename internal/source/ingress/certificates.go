package ingress

import (
	"slices"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/source"
)

func certificates(one source.Inspected, host string) (refs []source.CertificateRef) {
	full := one.Full.(*networkingv1.Ingress)
	if host != dnsname.AnyHost && !mayServe(full, host) {
		return nil
	}
	for _, entry := range full.Spec.TLS {
		refs = append(refs, source.CertificateRef{Secret: secretOf(full, entry), Hosts: entry.Hosts})
	}
	return refs
}

func secretOf(full *networkingv1.Ingress, entry networkingv1.IngressTLS) object.Ref {
	return object.Ref{Kind: object.Secret, Namespace: full.Namespace, Name: entry.SecretName}
}

// mayServe errs towards yes, since it only saves the reading of Secrets.
func mayServe(full *networkingv1.Ingress, name string) bool {
	var hosts []string
	for _, rule := range full.Spec.Rules {
		hosts = append(hosts, rule.Host)
	}
	for _, entry := range full.Spec.TLS {
		hosts = append(hosts, entry.Hosts...)
	}
	for _, alias := range routing.NginxAliases(full) {
		hosts = append(hosts, alias.Name)
	}
	return len(full.Spec.Rules) == 0 ||
		slices.ContainsFunc(hosts, func(host string) bool { return dnsname.CoversDeeply(dnsname.Canonical(host), name) })
}

// addCertificates gives a host the entries that list it. One that none lists gets the first whose certificate covers it,
// or else those that list no host.
func (b *routeBuilder) addCertificates() {
	byHost := map[string][]source.Certificate{}
	var all []source.Certificate
	for _, entry := range b.full.Spec.TLS {
		certificate := b.topology.Certificate(object.RefOf(object.Ingress, b.full), secretOf(b.full, entry))
		all = append(all, certificate)
		if len(entry.Hosts) == 0 {
			byHost[dnsname.AnyHost] = append(byHost[dnsname.AnyHost], certificate)
		}
		for _, host := range entry.Hosts {
			certificate.Host = dnsname.Canonical(host)
			byHost[certificate.Host] = append(byHost[certificate.Host], certificate)
		}
	}
	for host, route := range b.routes {
		if listed, ok := byHost[host]; ok {
			route.Certificates = listed
		} else if listed, ok := byHost[dnsname.WildcardFor(host)]; ok {
			route.Certificates = listed
		} else if i := slices.IndexFunc(all, func(c source.Certificate) bool { return c.Covers(host) }); i >= 0 {
			route.Certificates = all[i : i+1]
		} else {
			route.Certificates = byHost[dnsname.AnyHost]
		}
	}
}
