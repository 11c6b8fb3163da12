package k8sgateway

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/dnsendpoint"
	"github.com/portico-k8s/portico/internal/source/gatewayapi"
	"github.com/portico-k8s/portico/internal/source/ingress"
	"github.com/portico-k8s/portico/internal/source/node"
	"github.com/portico-k8s/portico/internal/source/service"
)

const (
	resolveEndpoints = "k8s-gateway.dns/resolve-endpoints"
	alphaHostname    = source.ExternalDNSAlphaPrefix + "hostname"
)

// answer is what a name is answered with.
type answer struct {
	// values are addresses, host names that stand for theirs, and quoted texts. They are sorted.
	values []string
	from   []object.Ref
}

// answers are by canonical name.
type answers map[string]answer

// at lets a wildcard stand for one label, as k8s_gateway does.
func (a answers) at(name string) answer {
	if exact, found := a[name]; found {
		return exact
	}
	return a[dnsname.WildcardFor(name)]
}

// answers is the model of k8s_gateway: the first kind that has anything for a name wins, and its objects are merged.
func (s *settings) answers(view source.View, domains []string) answers {
	all := answers{}
	for _, kind := range slices.Backward(s.resources) {
		ofKind := answers{}
		for one := range view.All(object.Kind(kind)) {
			meta := one.Metadata()
			if s.ignoreLabel && meta.Labels.Get(ignoreLabel) == "true" {
				continue
			}
			hosts, values := s.lookUp(one, view)
			for _, name := range s.namesOf(hosts, one, domains) {
				if before := ofKind[name]; len(values) > 0 {
					ofKind[name] = answer{source.Distinct(slices.Concat(before.values, values)), append(before.from, meta.Ref)}
				}
			}
		}
		maps.Copy(all, ofKind)
	}
	return all
}

// namesOf returns the names that find some hosts. k8s_gateway also looks a name up without its zone. That is left out
// for a full name in another domain, as in app.other.example.home.example, which nobody means.
func (s *settings) namesOf(hosts []string, of source.Object, domains []string) (names []string) {
	meta := of.Metadata()
	relative := meta.Ref.Kind == object.Service &&
		(meta.Annotations.Has(source.CoreDNSHostname) || slices.Contains(hosts, meta.Ref.Name+"."+meta.Ref.Namespace))
	for _, host := range hosts {
		switch {
		case host == "" || host != strings.ToLower(host) || strings.HasSuffix(host, ".") || strings.Contains(host, "${"):
		case dnsname.IsWildcard(host) && !s.wildcards:
		case encloses(domains, host) || (s.hasRootZone() && !encloses(s.domains, host)):
			names = append(names, host)
		case relative || !strings.Contains(host, "."):
			for _, domain := range s.ownZones(domains) {
				names = append(names, host+"."+domain)
			}
		}
	}
	return names
}

// lookUp returns the hosts that find an object, and what each is answered with.
func (s *settings) lookUp(one source.Object, view source.View) (hosts, values []string) {
	switch one := one.(type) {
	case *ingress.Ingress:
		if source.Admits(s.ingressClasses, one.Class) {
			return one.RuleHosts, one.Addresses
		}
	case *gatewayapi.Route:
		for _, parent := range one.Parents { // Whether the Gateway takes the route is not asked.
			if gateway, ok := view.Get(parent.Ref).(*gatewayapi.Gateway); ok && source.Admits(s.gatewayClasses, gateway.Class) {
				values = append(values, gateway.Addresses...)
			}
		}
		return one.Hostnames, values
	case *service.Service:
		switch {
		case !s.selects(one):
		case one.Annotations.Get(resolveEndpoints) == "true":
			return s.hostsOf(one), []string{"the endpoints of " + one.Ref.String()}
		case one.Type == corev1.ServiceTypeLoadBalancer:
			return s.hostsOf(one), one.Outside()
		}
	case *dnsendpoint.DNSEndpoint:
		for _, entry := range one.Entries { // Each of its names gets the records of all.
			if hosts = append(hosts, entry.Name); entry.Type == "A" || entry.Type == "AAAA" {
				values = append(values, entry.Targets...)
			} else if entry.Type == "TXT" {
				values = append(values, quoted(entry.Targets)...)
			}
		}
	case *node.Node:
		if hosts, values = []string{one.Ref.Name}, one.InternalIPs; s.externalNodes {
			values = one.ExternalIPs
		}
	}
	return hosts, values
}

func quoted(texts []string) (values []string) {
	for _, text := range texts {
		values = append(values, `TXT "`+text+`"`)
	}
	return values
}

func (s *settings) selects(one *service.Service) bool {
	return len(s.serviceSelectors) == 0 || slices.ContainsFunc(s.serviceSelectors, func(text string) bool {
		selector, err := labels.Parse(text)
		return err == nil && selector.Matches(one.Labels)
	})
}

func (s *settings) hostsOf(one *service.Service) []string {
	isInvalid := func(host string) bool { return len(validation.IsDNS1123Subdomain(strings.TrimPrefix(host, "*."))) > 0 }
	for _, key := range []string{source.CoreDNSHostname, alphaHostname} {
		switch text, found := one.Annotations.Lookup(key); {
		case found && s.hostLists:
			return slices.DeleteFunc(source.SplitValues(strings.ToLower(text)), isInvalid)
		case found && !isInvalid(text):
			return []string{text}
		}
	}
	return []string{one.Ref.Name + "." + one.Ref.Namespace}
}
