package traefik

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/traefik/rule"
)

type fullRoute = store.Foreign[fullSpec, struct{}]

type fullSpec struct {
	routeSpec[routerSpec]

	TLS *struct {
		SecretName  string    `json:"secretName"`
		Passthrough bool      `json:"passthrough"`
		Options     reference `json:"options"`
	} `json:"tls"`
	ParentRefs []reference `json:"parentRefs"`
}

type routerSpec struct {
	match

	Priority    int          `json:"priority"`
	Middlewares []reference  `json:"middlewares"`
	Services    []serviceRef `json:"services"`
}

func certificates(one source.Inspected, _ string) []source.CertificateRef {
	full := one.Full.(*fullRoute)
	if tls := full.Spec.TLS; tls != nil && tls.SecretName != "" && !tls.Passthrough {
		return []source.CertificateRef{{Secret: object.Ref{Kind: object.Secret, Namespace: full.Namespace, Name: tls.SecretName}}}
	}
	return nil
}

// routeBuilder builds the routes of one object on one Traefik.
type routeBuilder struct {
	*cluster

	in   *installation
	full *fullRoute
	kept *IngressRoute
	// common holds the fields that are the same for every host.
	common source.Route
	routes source.Routes
}

func routes(one source.Inspected, t source.Topology) (all []source.Route) {
	c, full, kept := clusterOf(t), one.Full.(*fullRoute), one.Object.(*IngressRoute)
	serving, refusal := c.serving(full, kept)
	for _, in := range serving {
		b := routeBuilder{cluster: c, in: in, full: full, kept: kept, routes: source.Routes{}}
		entryPoints := in.chosen(kept.EntryPoints)
		entry := c.enter(in, entryPoints, kept)
		b.common = source.Route{
			OneLabelWildcard: true, HostOrder: source.RankOnly, EntryPoint: entry, TargetPorts: targetPorts(entryPoints), Addresses: b.targets(entry),
			PassesTLS: b.isStream() && full.Spec.TLS != nil && full.Spec.TLS.Passthrough,
		}
		b.common.EndsTLS = full.Spec.TLS != nil && !b.common.PassesTLS
		for _, ref := range certificates(one, dnsname.AnyHost) {
			b.common.Certificates = append(b.common.Certificates, t.Certificate(kept.Ref, ref.Secret))
		}
		for _, written := range full.Spec.Routes {
			b.addRouter(written, refusal)
		}
		b.addRedirections()
		for _, requested := range t.Requested(kept) {
			b.routes.For(requested.Host, b.common)
		}
		all = append(all, b.routes.Sorted()...)
	}
	return all
}

func (b *routeBuilder) isStream() bool { return b.kept.Ref.Kind == ingressRouteTCP }

// targets are those that DNS would give the names, which it finds without the workloads.
func (b *routeBuilder) targets(entry *source.EntryPoint) []string {
	addresses, err := b.kept.addresses(b.cluster)
	if err != nil {
		addresses = entry.Addresses
	}
	return b.Targets(b.kept.Annotations, addresses)
}

// Class implements directory.
func (c *cluster) Class(name string) source.Object {
	if class := c.Classes().Class(name); class != nil {
		return IngressClasses.Watch.Reduce(class)
	}
	return nil
}

// Members implements directory.
func (c *cluster) Members(group object.Ref) []source.Object { return c.applications[group] }

// Targets implements directory.
func (c *cluster) Targets(annotations source.Pairs, addresses []string) []string {
	targets, _ := annotations.Targets(addresses) // A DNSTarget reports an invalid one.
	return targets
}

func (b *routeBuilder) addRouter(written routerSpec, refusal string) {
	parsed, base := b.parse(written)
	base.Dropped = cmp.Or(refusal, base.Dropped)
	p := placement{provider: crdProvider, entryPoints: b.kept.EntryPoints, tls: b.full.Spec.TLS != nil, stream: b.isStream(), priority: written.Priority}
	if p.priority == 0 {
		p.priority = parsed.Priority()
	}
	if len(b.full.Spec.ParentRefs) > 0 {
		p.priority = childPriority
	}
	hosts := parsed.Hosts()
	// A route that is for no name, and that nothing leads to, is no way in. Traefik's chart has one for its dashboard.
	isOpen := func(e entryPoint) bool { return !b.in.isClosed(e) }
	if chosen := b.in.chosen(p.entryPoints); parsed.TakesOtherHosts() && (len(chosen) == 0 || slices.ContainsFunc(chosen, isOpen)) {
		hosts = append(hosts, dnsname.AnyHost)
	}
	for _, host := range hosts {
		route := b.routes.For(dnsname.Canonical(host), b.common)
		route.NoRecord = host == dnsname.AnyHost || source.FamilyOf(host) != ""
		route.Rules = append(route.Rules, b.place(b.in, p, base, func(r *router) {
			r.addMatch(parsed, host)
			b.build(r, written)
		})...)
	}
}

var firstHost = regexp.MustCompile("Host(?:SNI)?\\(\\s*[`\"']?([\\w.*-]+)")

// parse finds what a rule that Traefik rejects is meant for, so that the fault shows at that host.
func (b *routeBuilder) parse(written routerSpec) (parsed *rule.Rule, base source.Rule) {
	kind := b.kept.Ref.Kind
	parsed, err := written.parse(kind, b.in.syntax())
	switch {
	case err == nil && b.isStream() && b.full.Spec.TLS == nil && cmp.Or(append(parsed.Names(), "*")...) != "*":
		return parsed, source.Rule{Dropped: "HostSNI needs spec.tls, unless it is HostSNI(`*`)"}
	case err == nil:
		return parsed, base
	case isUnset(written.Match):
		base.Unseen = fmt.Errorf("a rule has a variable that is not set: %w", source.ErrNotInFiles)
	case errors.Is(err, rule.ErrTooLarge):
		base.Unseen = err
	default:
		base.Dropped = fmt.Sprintf("Traefik rejects the rule: %v", err)
	}
	if parsed, err = (match{Match: written.Match}).parse(kind, ""); err == nil {
		return parsed, base
	}
	host := "*"
	if found := firstHost.FindStringSubmatch(written.Match); found != nil {
		host = found[1]
	}
	parsed, _ = rule.Parse("Host(`"+host+"`)", rule.Syntax{}) // Any such text is valid.
	base.Conditions = []source.Condition{{Words: "a rule that cannot be read", Holds: func(source.Request) (bool, error) { return host != "*", base.Unseen }}}
	return parsed, base
}

var errChild = errors.New("it gets only what a route in its parentRefs passes on, which is not followed")

func (b *routeBuilder) build(r *router, written routerSpec) {
	spec, namespace := &b.full.Spec, b.full.Namespace
	if len(spec.ParentRefs) > 0 {
		r.unproved, r.TakesAll = errChild.Error(), false
		r.Conditions = append(r.Conditions, source.Condition{Holds: func(source.Request) (bool, error) { return true, errChild }})
	}
	r.addServices(written.Services, namespace)
	r.addReferenced(written.Middlewares, namespace)
	if spec.TLS != nil && spec.TLS.Options.Name != "" && !b.common.PassesTLS && r.qualify("TLSOption", spec.TLS.Options, namespace) != "" {
		r.addTLSOptions(spec.TLS.Options.Name)
	}
	switch isParent := func(other source.Inspected) bool { return b.isParentOf(other.Full.(*fullRoute)) }; {
	case len(written.Services) > 0:
	case !b.isStream() && slices.ContainsFunc(b.All(ingressRoute), isParent):
		r.leave("passes requests on to the routes that name it in parentRefs")
	default:
		r.drop("it has no service")
	}
}

func (b *routeBuilder) isParentOf(child *fullRoute) bool {
	return slices.ContainsFunc(child.Spec.ParentRefs, func(ref reference) bool {
		return ref.Name == b.full.Name && cmp.Or(ref.Namespace, child.Namespace) == b.full.Namespace
	})
}

func (b *routeBuilder) addRedirections() {
	if b.isStream() {
		return
	}
	for _, route := range b.routes {
		route.Rules = append(route.Rules, b.redirections(b.in)...)
	}
}
