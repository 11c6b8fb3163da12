package traefik

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/engine"
	traefikengine "github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/source"
)

const (
	plain, secure = "http", "https"
	// internalEntryPoint is the one that Traefik makes for itself.
	internalEntryPoint = "traefik"
)

// entryPoint is one of Traefik's ports.
type entryPoint struct {
	engine.Listener

	// guessed says that only its name is known.
	guessed bool
	// tls says that it gives TLS to each HTTP router.
	tls bool
	// ports lead to it from outside, by a Service or on the nodes. On the offloaded ones, the load balancer ends TLS.
	ports, offloaded []int32
	services         []*corev1.Service
}

func (in *installation) entryOption(e entryPoint, name string) string {
	return in.flags["entrypoints."+e.Name+"."+strings.ToLower(name)]
}

// middlewaresOn leaves out those that Portico gives a Traefik which it runs. The engine's model follows them.
func (in *installation) middlewaresOn(e entryPoint) []string {
	return slices.DeleteFunc(object.SplitList(in.entryOption(e, "http.middlewares")), func(name string) bool {
		return in.workload.Managed != nil && strings.HasPrefix(name, "portico-") && strings.HasSuffix(name, "@file")
	})
}

func (in *installation) entryPointOf(listener engine.Listener) entryPoint {
	e := entryPoint{Listener: listener, tls: traefikengine.IsEnabled(in.flags, "entrypoints."+listener.Name+".http.tls")}
	for _, service := range in.workload.Services {
		for _, port := range service.Spec.Ports {
			if !source.IsExposed(service) || in.workload.Target(port) != e.Port || port.Protocol == corev1.ProtocolUDP {
				continue
			}
			e.services, e.ports = append(e.services, service), append(e.ports, port.Port)
			if service.Spec.Type == corev1.ServiceTypeNodePort && port.NodePort != 0 {
				e.ports = append(e.ports, port.NodePort)
			}
			if platform.Deliver("", service, port).EndsTLS.On {
				e.offloaded = append(e.offloaded, port.Port)
			}
		}
	}
	for _, port := range in.workload.HostPorts() {
		if port.ContainerPort == e.Port && port.Protocol == corev1.ProtocolTCP {
			e.ports = append(e.ports, port.HostPort)
		}
	}
	e.ports = slices.Compact(slices.Sorted(slices.Values(e.ports)))
	return e
}

// chosen returns the entry points that a router with this list is on.
func (in *installation) chosen(names []string) (all []entryPoint) {
	if in.unseen != nil {
		return guessEntryPoints(names)
	}
	for _, e := range in.entryPoints {
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, e.Name) }) || (len(names) == 0 && e.Default) {
			all = append(all, e)
		}
	}
	for _, name := range names {
		_, onLoopback := in.flags["entrypoints."+strings.ToLower(name)+".address"]
		if len(all) == 0 && (onLoopback || name == internalEntryPoint) {
			all = append(all, entryPoint{Listener: engine.Listener{Name: name}})
		}
	}
	return all
}

// guessEntryPoints goes by the defaults of Traefik's chart.
func guessEntryPoints(names []string) (all []entryPoint) {
	if len(names) == 0 {
		names = []string{"web", "websecure"}
	}
	for _, name := range names {
		e := entryPoint{Listener: engine.Listener{Name: name}, guessed: true, tls: name == "websecure"}
		if scheme := cmp.Or(usualPorts[name], name); source.DefaultPorts[scheme] != 0 {
			e.ports = []int32{source.DefaultPorts[scheme]}
		}
		all = append(all, e)
	}
	return all
}

// redirection returns where an entry point sends every plain request, and the priority with which it does.
func (in *installation) redirection(e entryPoint) (to source.Redirection, priority int, redirects bool) {
	option := func(name string) string { return in.entryOption(e, "http.redirections.entryPoint."+name) }
	port, _ := strconv.ParseInt(strings.TrimPrefix(option("to"), ":"), 10, 32) // It may be a name.
	to = source.Redirection{Scheme: cmp.Or(option("scheme"), secure), Port: int32(port)}
	if named := in.chosen([]string{option("to")}); option("to") != "" && len(named) > 0 {
		to.Port = named[0].Port
	}
	priority, _ = strconv.Atoi(option("priority")) // Traefik does not start with another text.
	return to, cmp.Or(priority, math.MaxInt-1), to.Port != 0
}

// isClosed reports whether nothing leads to the entry point from outside, although something leads to another.
func (in *installation) isClosed(e entryPoint) bool {
	if e.guessed {
		return e.Name == internalEntryPoint
	}
	return len(e.ports) == 0 && (e.Name == internalEntryPoint || slices.ContainsFunc(in.entryPoints, func(other entryPoint) bool { return len(other.ports) > 0 }))
}

// arrival is how requests come to a router: on one entry point, and with TLS or without.
type arrival struct {
	entryPoint

	tls, closed bool
	// stream says that the router is for TCP, and so takes any bytes if it has no TLS.
	stream bool
}

var errInFront = errors.New("it depends on what stands before Traefik, which may end TLS or change the port")

func (a arrival) condition() source.Condition {
	words := map[bool]string{false: "no TLS", true: "TLS"}[a.tls] + " on the entry point " + a.Name
	switch ports := strings.Trim(strings.ReplaceAll(fmt.Sprint(a.ports), " ", ", "), "[]"); {
	case a.guessed:
	case a.closed:
		words += " (no port leads to it from outside)"
	case ports != "":
		words += " (port " + ports + ")"
	}
	return source.Condition{Words: words, Holds: a.takes}
}

func (a arrival) takes(r source.Request) (may bool, doubt error) {
	onPort := slices.Contains(a.ports, r.Port) || (r.Port == 0 && !a.closed && (a.tls || !a.stream))
	withTLS := r.Scheme == secure && !slices.Contains(a.offloaded, r.Port)
	fits := r.Scheme == "" || a.tls == withTLS || (a.stream && !a.tls)
	// Nothing in front adds TLS, and Traefik's own port is not meant for visitors.
	possible := (fits || withTLS) && (a.Name != internalEntryPoint || !a.closed) && (r.Port != 0 || !a.stream || a.tls)
	switch {
	case onPort && fits:
		return true, nil
	case possible && a.guessed && (onPort || len(a.ports) == 0 || r.Forwarded):
		return true, fmt.Errorf("which port leads to the entry point %s, and whether that has TLS, is not known", a.Name)
	case possible && r.Forwarded && (len(a.ports) == 0 || !fits || !a.hasUsualPort()) && !a.stream:
		return true, errInFront
	case possible && !a.closed && len(a.ports) == 0, possible && onPort && slices.Contains(a.ports, source.DefaultPorts[plain]):
		return true, errInFront // Where 80 and 443 lead to one entry point, the load balancer is likely to end TLS.
	}
	return false, nil
}

func (e entryPoint) hasUsualPort() bool {
	return slices.Contains(e.ports, source.DefaultPorts[plain]) || slices.Contains(e.ports, source.DefaultPorts[secure])
}

// enter returns the way to a Traefik, with the Services that lead to some of its entry points.
func (c *cluster) enter(in *installation, entryPoints []entryPoint, route *IngressRoute) *source.EntryPoint {
	var refs []object.Ref
	for _, e := range entryPoints {
		for _, service := range e.services {
			refs = append(refs, object.RefOf(object.Service, service))
		}
	}
	if in.workload == nil {
		services, _ := route.installation(c) // DNS reports why there are none.
		for _, service := range services {
			if route.isBehind(service) {
				refs = append(refs, service.Ref)
			}
		}
	}
	var balancers []*source.Balancer
	var addresses []string
	for _, ref := range refs {
		if balancer := c.Balancer(ref); balancer.IsExposed() && !slices.Contains(balancers, balancer) {
			balancers, addresses = append(balancers, balancer), append(addresses, balancer.Addresses...)
		}
	}
	fill := func(entry *source.EntryPoint) {
		entry.Engine = traefikengine.Engine{}.Traits()
		entry.Software, entry.Unseen = entry.Engine.Title, in.unseen
		entry.Locate(c, balancers, nil)
	}
	if in.workload == nil {
		return c.EntryPoint(object.Ref{Kind: object.IngressClass, Name: cmp.Or(route.Class, defaultClass)}, source.Distinct(addresses), fill)
	}
	return c.EntryPoint(in.workload.Ref, source.Distinct(addresses), fill, in.workload)
}
