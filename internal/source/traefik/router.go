package traefik

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/source"
)

// router builds the rule for one of Traefik's routers, on one entry point.
type router struct {
	*cluster
	source.Rule

	in       *installation
	provider string
	at       arrival
	// unproved is why none of its guards is shown to be in force.
	unproved string
	// visited holds the chains and TraefikServices that it has passed, and whether it is still inside each.
	visited map[internalName]bool
}

func (r *router) drop(format string, args ...any) {
	r.Dropped = cmp.Or(r.Dropped, fmt.Sprintf(format, args...))
}

// doubt notes that it is not known whether Traefik keeps the router.
func (r *router) doubt(unseen error) { r.Unseen = cmp.Or(r.Unseen, unseen) }

func (r *router) leave(format string, args ...any) {
	r.Unchecked = source.AppendNew(r.Unchecked, fmt.Sprintf(format, args...))
}

// demand drops the router unless an option of the provider for Traefik's kinds is on.
func (r *router) demand(option, because string) (may bool) {
	on, _ := strconv.ParseBool(r.in.option(crdProvider, option)) // It is off by default.
	if r.in.unseen != nil {
		r.doubt(fmt.Errorf("%s, which needs Traefik's %s: %w", because, option, r.in.unseen))
	} else if !on {
		r.drop("%s, and %s lacks --providers.%s.%s", because, r.in.workload.Ref, crdProvider, option)
	}
	return on || r.in.unseen != nil
}

// reference names a Middleware or a service.
type reference struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// qualify returns the name within Traefik of what an object in a namespace refers to. It is empty if that is not allowed.
func (r *router) qualify(kind object.Kind, ref reference, from string) string {
	if strings.Contains(ref.Name, "@") {
		if !r.mayCrossProviders(crdProvider, from, ref.Name) ||
			(kind != traefikService && strings.HasSuffix(ref.Name, "@"+crdProvider) && !r.demand("allowCrossNamespace", "it names "+ref.Name)) {
			return ""
		}
		return ref.Name
	}
	namespace := cmp.Or(ref.Namespace, from)
	if namespace != from && !r.demand("allowCrossNamespace", fmt.Sprintf("the %s %s/%s is in another namespace", kind, namespace, ref.Name)) {
		return ""
	}
	return namespace + "-" + ref.Name + "@" + crdProvider
}

func (r *router) mayCrossProviders(provider, from, name string) bool {
	allowed := source.Admits(object.SplitList(r.in.option(provider, "crossProviderNamespaces")), from)
	if !allowed {
		r.drop("it names %s, and the namespace %s is not in Traefik's crossProviderNamespaces", name, from)
	}
	return allowed
}

// within runs visit for a chain or a TraefikService, unless the router has been there.
func (r *router) within(name internalName, visit func()) {
	inside, seen := r.visited[name]
	if inside {
		r.drop("the %s %s refers to itself", name.kind, name.name)
	}
	if !seen {
		r.visited[name] = true
		visit()
		r.visited[name] = false
	}
}

// finish ranks the rule. A request is offered only to the routers with TLS or to those without, so that part of the rank
// matters only for a bare host. A TCP router comes before all HTTP routers, unless its Conditions say otherwise.
func (r *router) finish(priority int) source.Rule {
	r.Rank = []int{source.RankIf(r.at.tls), source.RankIf(r.at.stream), priority, source.RankIf(r.provider == crdProvider && !r.in.isBefore(3, 7))}
	if r.at.Name != "" {
		r.Conditions = append(slices.Clip(r.Conditions), r.at.condition())
		r.Lane = fmt.Sprintf("%p %s %t", r.in, r.at.Name, r.at.tls)
	}
	for i := range r.Guards {
		switch guard := &r.Guards[i]; {
		case guard.InForce != routing.Yes:
		case r.in.unseen != nil:
			guard.InForce, guard.Reason, guard.Unseen = routing.Unknown, "Traefik's options are not known", r.in.unseen
		case r.unproved != "":
			guard.InForce, guard.Reason = routing.Unknown, r.unproved
		}
	}
	if r.Dropped != "" && r.provider == ingressProvider && r.in.workload == nil { // Another provider may serve the class.
		r.Dropped, r.Unseen = "", fmt.Errorf("%s, if Traefik reads the annotation: %w", r.Dropped, r.in.unseen)
	}
	if r.Dropped != "" {
		r.Guards, r.Redirect, r.Location, r.LocksOut, r.Unseen = nil, "", nil, "", nil
	}
	return r.Rule
}

// placement is what decides on which entry points a router is, and what it is there.
type placement struct {
	provider    string
	entryPoints []string
	tls, stream bool
	priority    int
}

// place returns a rule for each entry point on which a router can be reached. build is called after the entry point's own middlewares.
func (c *cluster) place(in *installation, p placement, rule source.Rule, build func(*router)) (rules []source.Rule) {
	add := func(at arrival, dropped string) {
		r := &router{cluster: c, Rule: rule, in: in, provider: p.provider, at: at, visited: map[internalName]bool{}}
		r.Guards, r.Dropped = slices.Clone(r.Guards), cmp.Or(r.Dropped, dropped)
		if !p.stream {
			r.addNamed(in.middlewaresOn(at.entryPoint))
		}
		build(r)
		rules = append(rules, r.finish(p.priority))
	}
	chosen := in.chosen(p.entryPoints)
	for _, e := range chosen {
		at := arrival{entryPoint: e, tls: p.tls || (e.tls && !p.stream), closed: in.isClosed(e), stream: p.stream}
		if _, priority, redirects := in.redirection(e); !redirects || priority < p.priority || at.tls || at.stream {
			add(at, "")
		}
	}
	if len(chosen) == 0 {
		var names []string
		for _, e := range in.entryPoints {
			names = append(names, e.Name)
		}
		add(arrival{}, fmt.Sprintf("%s has none of the entry points %q, but %q", in.workload.Ref, p.entryPoints, names))
	}
	return rules
}

// redirections returns the rules by which entry points send every plain request elsewhere.
func (c *cluster) redirections(in *installation) (rules []source.Rule) {
	for _, e := range in.entryPoints {
		if to, priority, redirects := in.redirection(e); redirects {
			r := router{cluster: c, in: in, at: arrival{entryPoint: e, closed: in.isClosed(e)}}
			r.Rule = source.Rule{Type: source.Prefix, Path: "/", Conditions: []source.Condition{{Holds: notHTTPS}}}.Redirecting(to)
			rules = append(rules, r.finish(priority))
		}
	}
	return rules
}

// notHTTPS keeps an entry point's redirection from a request that has HTTPS already, and from a bare host, which is asked about for what it serves.
func notHTTPS(r source.Request) (bool, error) { return r.Scheme == plain, nil }

// targetPorts returns the pods' ports of entry points, if all are known.
func targetPorts(entryPoints []entryPoint) (ports []int32) {
	for _, e := range entryPoints {
		if e.Port == 0 {
			return nil
		}
		ports = append(ports, e.Port)
	}
	return ports
}

// isUnset reports whether a text has a variable that the files did not supply.
func isUnset(text string) bool { return strings.Contains(text, "${") }
