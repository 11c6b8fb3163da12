package istio

import (
	"cmp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

type gatewaySpec struct {
	Selector map[string]string `json:"selector"`
	Servers  []struct {
		Hosts []string `json:"hosts"`
		Port  struct {
			Number   int32  `json:"number"`
			Protocol string `json:"protocol"`
		} `json:"port"`
		TLS *serverTLS `json:"tls"`
	} `json:"servers"`
}

type serverTLS struct {
	HTTPSRedirect   bool     `json:"httpsRedirect"`
	Mode            string   `json:"mode"`
	CredentialName  string   `json:"credentialName"`
	CredentialNames []string `json:"credentialNames"`
}

// Gateway is Istio's: ports and hosts on the pods that it selects, in any namespace.
type Gateway struct {
	source.Meta
	Selector source.Pairs
	Servers  []Server
}

// Server is one port of a Gateway.
type Server struct {
	Hosts []Host
	Port  int32
	// Protocol is that of a source.Listener.
	Protocol string
	// Section is the list of a VirtualService that it reads.
	Section        section
	RedirectsToTLS bool
	// Secrets are in the namespace of the Gateway's pods.
	Secrets []string
}

// Host is a canonical host of a Server, with the namespace whose VirtualServices may use it. That is empty for all.
type Host struct{ Namespace, Name string }

type section string

const (
	httpSection section = "http"
	tlsSection  section = "tls"
	tcpSection  section = "tcp"
)

func reduceGateway(full *store.Foreign[gatewaySpec, struct{}]) *Gateway {
	gateway := &Gateway{Meta: source.MetaOf(object.IstioGateway, &full.ObjectMeta), Selector: source.PairsOf(full.Spec.Selector)}
	for _, written := range full.Spec.Servers {
		tls := cmp.Or(written.TLS, &serverTLS{})
		server := Server{Port: written.Port.Number}
		server.Protocol, server.Section = protocolOf(strings.ToUpper(written.Port.Protocol), tls.Mode)
		server.RedirectsToTLS = tls.HTTPSRedirect && server.Protocol == "HTTP"
		if server.Protocol == "HTTPS" || (server.Protocol == "TLS" && server.Section == tcpSection) {
			// One with a scheme comes from elsewhere than a Secret.
			server.Secrets = slices.DeleteFunc(source.AppendNonEmpty(slices.Clone(tls.CredentialNames), tls.CredentialName),
				func(name string) bool { return strings.Contains(name, "/") })
		}
		for _, host := range written.Hosts {
			server.Hosts = append(server.Hosts, parseHost(host, full.Namespace))
		}
		gateway.Servers = append(gateway.Servers, server)
	}
	return gateway
}

// protocolOf takes a mode that is left out for PASSTHROUGH, as Istio does. AUTO_PASSTHROUGH reads no VirtualService.
func protocolOf(protocol, mode string) (string, section) {
	passes := mode == "" || mode == "PASSTHROUGH"
	switch isHTTP := slices.Contains([]string{"HTTP", "HTTP2", "GRPC", "GRPC-WEB"}, protocol); {
	case mode == "AUTO_PASSTHROUGH":
		return "TLS", ""
	case isHTTP && passes:
		return "HTTP", httpSection
	case isHTTP || (protocol == "HTTPS" && !passes):
		return "HTTPS", httpSection
	case (protocol == "HTTPS" || protocol == "TLS") && passes:
		return "TLS", tlsSection
	case !passes:
		return "TLS", tcpSection
	}
	return "TCP", tcpSection
}

// parseHost reads [NAMESPACE/]HOST, where the namespace . is the Gateway's.
func parseHost(written, home string) Host {
	namespace, name, limited := strings.Cut(written, "/")
	switch {
	case !limited:
		namespace, name = "", written
	case namespace == ".":
		namespace = home
	case namespace == "*":
		namespace = ""
	}
	return Host{namespace, canonical(name)}
}

func canonical(host string) string {
	if host == "*" {
		return dnsname.AnyHost
	}
	return dnsname.Canonical(host)
}

// meeting is a name that a Server shares with a VirtualService, and the Server's host that it falls under.
type meeting struct{ name, under string }

// common returns the narrower of each pair of the Server's hosts for a namespace and these canonical hosts.
func (s *Server) common(namespace string, hosts []string) (found []meeting) {
	for _, own := range s.Hosts {
		for _, host := range hosts {
			if name, overlap := dnsname.Intersect(host, own.Name); overlap && s.Section != "" && (own.Namespace == "" || own.Namespace == namespace) {
				found = append(found, meeting{name, own.Name})
			}
		}
	}
	return found
}

func (g *Gateway) claim(c source.Claimer) {
	hosts := g.Annotations.List("hostname")
	for _, server := range g.Servers {
		for _, host := range server.Hosts {
			if server.Section != "" {
				hosts = source.AppendNonEmpty(hosts, host.Name)
			}
		}
	}
	if hosts = c.WithTemplate(hosts); len(hosts) > 0 {
		c.Point(hosts, g.targets(c, nil))
	}
}
