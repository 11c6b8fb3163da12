package source

import (
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
)

// CoreDNSHostname is k8s_gateway's annotation for a Service's names.
const CoreDNSHostname = "coredns.io/hostname"

// Counted returns the annotations that have a say. Under k8s_gateway's conventions, external-dns's are meant for public DNS.
func (s *Selection) Counted(annotations Pairs) Pairs {
	if s.K8sGateway {
		return annotations.Own()
	}
	return annotations
}

// Qualify puts a host of one label into each domain, under k8s_gateway's conventions.
func (s *Selection) Qualify(hosts []string) []string {
	if !s.K8sGateway {
		return hosts
	}
	return s.qualified(hosts, func(host string) bool { return !strings.Contains(host, ".") })
}

// ServiceHosts returns the names that k8s_gateway finds in a Service's annotations. Any name in its own may be relative.
func (s *Selection) ServiceHosts(annotations Pairs) []string {
	if own, found := annotations.Lookup(CoreDNSHostname); found {
		return s.qualified(SplitValues(own), func(string) bool { return true })
	}
	return s.Qualify(SplitValues(annotations.Get(ExternalDNSAlphaPrefix + "hostname")))
}

func (s *Selection) qualified(hosts []string, mayBeRelative func(string) bool) (names []string) {
	for _, host := range hosts {
		within := slices.ContainsFunc(s.Domains, func(domain string) bool { return dnsname.Within(dnsname.Fold(host), domain) })
		if within || strings.HasSuffix(host, ".") || !mayBeRelative(host) {
			names = append(names, host)
			continue
		}
		for _, domain := range s.Domains {
			names = append(names, host+"."+domain)
		}
	}
	return names
}
