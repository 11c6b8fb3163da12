package k8sgateway

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin/upstream"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
)

const (
	pluginName = "k8s_gateway"
	resolvConf = "/etc/resolv.conf"
	rootZone   = ""
)

var (
	routeKinds       = []string{"HTTPRoute", "TLSRoute", "GRPCRoute"}
	defaultResources = []string{"Ingress", "Service"}
	// firstResources is the default before release 1.0, less NGINX's VirtualServer.
	firstResources = slices.Concat(routeKinds, defaultResources)
	allResources   = append([]string{"DNSEndpoint", "Node"}, firstResources...)

	// inert plugins change no answer.
	inert = []string{
		"bind", "bufsize", "cache", "cancel", "debug", "dnstap", "errors", "health", "loadbalance", "log", "loop", "metadata", "minimal",
		"multisocket", "nsid", "pprof", "prometheus", "ready", "reload", "root", "timeouts", "trace",
	}
	// guards decide who is answered.
	guards = []string{"acl", "view", "tsig", "tls"}

	placeholder = regexp.MustCompile(`\$\{(\w+)`)
)

// settings are those of one use of the plugin.
type settings struct {
	// zones are the plugin's. domains has those of --domain in place of the root zone.
	zones, domains []string
	// upstreams holds, for each domain that falls through, where to.
	upstreams map[string][]string
	ttl       int

	resources, ingressClasses, gatewayClasses, serviceSelectors []string
	externalNodes                                               bool
	// What the release can do.
	wildcards, ignoreLabel, hostLists bool
}

func (s *settings) hasRootZone() bool { return slices.Contains(s.zones, rootZone) }

// ownZones returns those of some domains that a short name is put into.
func (s *settings) ownZones(domains []string) []string {
	return slices.DeleteFunc(slices.Clone(domains), func(domain string) bool { return !slices.Contains(s.zones, domain) })
}

// known fails the import if a text has one of Flux's variables.
func (t *translation) known(texts ...string) bool {
	unset := placeholder.FindAllStringSubmatch(strings.Join(texts, " "), -1)
	for _, match := range unset {
		t.fail("${%s} is not set; give it with --var %[1]s=VALUE", match[1])
	}
	return len(unset) == 0
}

func (t *translation) readCorefile() (plugins []*settings) {
	blocks, err := corefile.Blocks(t.corefile, t.context)
	if err != nil {
		if t.known(t.corefile) {
			t.fail("its Corefile cannot be read: %v", err)
		}
		return nil
	}
	for _, block := range blocks {
		uses := slices.DeleteFunc(slices.Clone(block.Plugins), func(plugin corefile.Plugin) bool { return plugin.Name != pluginName })
		if len(uses) > 1 {
			t.fail("a server block has %s twice; join the two", pluginName)
		}
		var read *settings
		if len(uses) > 0 {
			read = t.readPlugin(uses[0], block)
			plugins = append(plugins, read)
		}
		t.reviewOthers(block, read)
	}
	if len(plugins) == 0 {
		t.fail("its Corefile does not use %s", pluginName)
	}
	return plugins
}

func encloses(zones []string, name string) bool {
	return slices.ContainsFunc(zones, func(zone string) bool { return zone == rootZone || dnsname.Within(name, zone) })
}

func (t *translation) readPlugin(plugin corefile.Plugin, block corefile.Block) *settings {
	s := &settings{
		ttl: 60, resources: defaultResources, upstreams: map[string][]string{},
		hostLists: !podinfo.Before(t.version, 1, 1), wildcards: !podinfo.Before(t.version, 1, 2), ignoreLabel: !podinfo.Before(t.version, 1, 5),
	}
	if podinfo.Before(t.version, 1, 0) {
		s.resources = firstResources
	}
	zones := plugin.Args
	if len(zones) == 0 {
		zones = block.Keys
	}
	if !t.known(slices.Concat(append(plugin.Options, zones)...)...) {
		return s
	}
	s.zones = corefile.ZonesOf(zones)
	s.domains = t.domainsOf(s, block)
	for _, option := range plugin.Options {
		if name, args := option[0], option[1:]; name == "fallthrough" {
			t.fallThrough(s, corefile.ZonesOf(args), block)
		} else if len(args) == 0 || !t.readOption(s, name, args) {
			t.fail("%s's option %.40q is not known, or has a value that is not", pluginName, name)
		}
	}
	return s
}

func (t *translation) domainsOf(s *settings, block corefile.Block) []string {
	domains := slices.DeleteFunc(slices.Clone(s.zones), func(zone string) bool { return zone == rootZone })
	if s.hasRootZone() {
		if domains = append(domains, t.options.Domains...); len(t.options.Domains) == 0 {
			t.fail("it answers for the root zone, and a DNSTarget needs domains; name them with --domain")
		}
	}
	for _, domain := range domains {
		if !encloses(corefile.ZonesOf(block.Keys), domain) {
			t.fail("its server block gets only some of the queries for %s, or none; give the plugin the block's zones", domain)
		}
	}
	return domains
}

func (t *translation) readOption(s *settings, name string, args []string) bool {
	switch name {
	case "ttl":
		var err error
		if s.ttl, err = strconv.Atoi(args[0]); err == nil && s.ttl == 0 {
			t.lose("ttl 0: Portico's least is 1 second")
		}
		return err == nil
	case "resources":
		s.resources = nil
		for _, kind := range args {
			if kind == "VirtualServer" && podinfo.Before(t.version, 1, 0) {
				t.lose("resources VirtualServer: Portico does not read NGINX's kind; give its names an Ingress or a DNSEndpoint")
			} else if slices.Contains(allResources, kind) && !slices.Contains(s.resources, kind) { // k8s_gateway passes over any other.
				s.resources = append(s.resources, kind)
			}
		}
		return len(s.resources) > 0
	case "ingressClasses":
		s.ingressClasses = args
	case "gatewayClasses":
		s.gatewayClasses = args
	case "serviceLabelSelectors":
		s.serviceSelectors = append(s.serviceSelectors, args...)
	case "nodeAddressType":
		s.externalNodes = args[0] == string(corev1.NodeExternalIP)
	case "apex": // It only names the NS record's host.
	case "secondary":
		t.lose("secondary: Portico's zone has one NS record; a resolver that forwards the domain can list both servers")
	case "kubeconfig":
		t.fail("kubeconfig: it reads another cluster, and Portico reads the one that it runs in")
	default:
		return false
	}
	return true
}

// fallThrough takes no zones for all.
func (t *translation) fallThrough(s *settings, zones []string, block corefile.Block) {
	for _, domain := range s.domains {
		if len(zones) == 0 || encloses(zones, domain) {
			s.upstreams[domain] = t.upstreamsOf(domain, block)
		} else if inner := slices.IndexFunc(zones, func(zone string) bool { return dnsname.Within(zone, domain) }); inner >= 0 {
			t.lose("fallthrough %s: upstreams are for a whole domain; give that zone a DNSTarget of its own, with builtin.upstreams", zones[inner])
		}
	}
}

func (t *translation) upstreamsOf(domain string, block corefile.Block) (upstreams []string) {
	if len(t.options.Upstreams) > 0 {
		return t.options.Upstreams
	}
	at := slices.IndexFunc(block.Plugins, func(plugin corefile.Plugin) bool {
		return plugin.Name == "forward" && len(plugin.Args) > 1 && encloses(corefile.ZonesOf(plugin.Args[:1]), domain)
	})
	if at < 0 {
		t.lose("fallthrough: no forward follows for %s, so the names that it lacks become NXDOMAIN; give servers with --upstream", domain)
		return nil
	}
	forward := block.Plugins[at]
	if slices.ContainsFunc(forward.Options, func(option []string) bool { return option[0] == "except" }) {
		t.fail("its forward has exceptions, which upstreams cannot have; to do without them, give the servers with --upstream")
	}
	for _, to := range forward.Args[1:] {
		if to == resolvConf {
			to = t.clusterDNS()
		}
		to = strings.TrimPrefix(to, "dns://")
		if _, err := upstream.ParseAddress(to); err != nil && t.known(to) {
			t.fail("it falls through to a server whose address is not known, or over TLS; " +
				"give public resolvers, which Portico asks in plain DNS, with --upstream")
		}
		upstreams = append(upstreams, to)
	}
	return upstreams
}

// clusterDNS returns the address in the pod's /etc/resolv.conf, if that is known.
func (t *translation) clusterDNS() string {
	for _, service := range t.services {
		if t.usesClusterDNS && service.Namespace == "kube-system" && service.Labels["k8s-app"] == "kube-dns" && slices.ContainsFunc(service.Spec.Ports, isUDP) {
			t.todo("%s is the cluster's DNS Service, which becomes the upstream; if that leads back to Portico, give public resolvers with --upstream", resolvConf)
			return service.Spec.ClusterIP
		}
	}
	return ""
}

// reviewOthers never quotes a plugin's arguments, which may be secret. read is nil for a block without k8s_gateway.
func (t *translation) reviewOthers(block corefile.Block, read *settings) {
	for _, plugin := range block.Plugins {
		switch name := plugin.Name; {
		case name == pluginName || slices.Contains(inert, name) || slices.Contains(t.options.Accept, name):
		case slices.Contains(guards, name):
			t.fail("the plugin %s limits who is answered, and Portico answers all who reach its Service; "+
				"set dnsService.loadBalancerSourceRanges, and give --accept %[1]s", name)
		case name != "forward":
			t.lose("the plugin %.40q gives or changes answers; write those as DNSEndpoints, or give --accept %.40[1]s", name)
		case read == nil || forwardsBeyond(plugin, block, read.domains):
			t.lose("forward: it also resolves names outside its domains, which Portico refuses; " +
				"if clients reach it only through a resolver that forwards the domains, give --accept forward")
		}
	}
}

func forwardsBeyond(forward corefile.Plugin, block corefile.Block, domains []string) bool {
	isBeyond := func(zone string) bool { return !encloses(domains, zone) }
	return slices.ContainsFunc(corefile.ZonesOf(block.Keys), isBeyond) && slices.ContainsFunc(corefile.ZonesOf(forward.Args[:min(1, len(forward.Args))]), isBeyond)
}
