package plan

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// AddressAnnotations are those by which a Service asks its load balancer for addresses.
var AddressAnnotations = []string{
	"metallb.io/loadBalancerIPs",
	"metallb.universe.tf/loadBalancerIPs",
	"kube-vip.io/loadbalancerIPs",
	"lbipam.cilium.io/ips",
	"io.cilium/lb-ipam-ips",
	"projectcalico.org/loadBalancerIPs",
	"purelb.io/addresses",
	"service.beta.kubernetes.io/aws-load-balancer-private-ipv4-addresses",
	"service.beta.kubernetes.io/aws-load-balancer-ipv6-addresses",
	"service.beta.kubernetes.io/azure-load-balancer-ipv4",
	"service.beta.kubernetes.io/azure-load-balancer-ipv6",
	"service.beta.kubernetes.io/azure-additional-public-ips",
	"service.beta.kubernetes.io/alibaba-cloud-loadbalancer-ip",
}

// AddressSeparators part the addresses in an annotation. Most are lists with commas, and Calico's is JSON.
const AddressSeparators = `,[]"`

func splitAddresses(text string) (addresses []string) {
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(AddressSeparators, r) }) {
		addresses = append(addresses, strings.TrimSpace(part))
	}
	return addresses
}

// numericName matches text that is no host name, and that some resolver would take for an address,
// such as 010.244.0.5, 10.244.5 or 0xa.0xf40005.
var numericName = regexp.MustCompile(`:|(^|[.])(0x[0-9a-f]*|[0-9]+)[.]?$`)

// parseAddress takes what CEL's isIP takes. Programs disagree on what the other spellings mean, so no policy permits them.
func parseAddress(text string) (netip.Addr, bool) {
	address, err := netip.ParseAddr(text)
	return address, err == nil && address.Zone() == "" && !address.Is4In6()
}

const oddSpelling = "is not an IP address in standard form"

// objection returns what is wrong with an address, or nothing.
func (r Ranges) objection(text string) string {
	switch address, ok := parseAddress(text); {
	case slices.ContainsFunc(r.Domains, func(domain string) bool { return dnsname.Within(text, domain) }):
		return ""
	case !ok && r.takesNames && !numericName.MatchString(text):
		return "is a host name that is not in allowDomains"
	case !ok:
		return oddSpelling
	case traffic.Within(address, r.Deny):
		return "is in a denied network"
	case !traffic.Within(address, r.Allow):
		return "is in no allowed network"
	default:
		return ""
	}
}

func (p *Policy) endpointObjection(text string) string {
	switch address, ok := parseAddress(text); {
	case ok && traffic.Within(address, p.Restricted):
		return "is in a restricted network"
	case !ok && numericName.MatchString(text):
		return oddSpelling
	case !ok:
		return "is a host name, which may lead into a restricted network"
	default:
		return ""
	}
}
