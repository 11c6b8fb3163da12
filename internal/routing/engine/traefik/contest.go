package traefik

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// priorityBound leaves room for routers above a rival's. The admission policy refuses a priority that comes near it.
const priorityBound = 1 << 60

// ownRouter is what a router takes over from the provider's, beside its rule.
type ownRouter struct {
	entryPoints []string
	tls         *routerTLS
	// backend is zero for a router that refuses.
	backend traffic.Backend
}

// contender is a router for one of an Ingress's paths, as the sidecar would write it.
type contender struct {
	route
	namespace, claim string
	// prefix starts every path that it matches.
	prefix string
}

// Claims returns the hosts and paths that an Ingress asks for.
func (s *Settings) Claims(ingress *networkingv1.Ingress) []string {
	if s.OnlyCloses {
		return nginx.PathClaims(ingress)
	}
	return nginx.Claims(ingress)
}

// incumbents returns, for each claim of several namespaces, the one to which the provider alone gives its requests, or else the oldest among equals.
func incumbents(objects traffic.Objects, works func(traffic.Backend) bool) map[string]string {
	byClaim, incumbents := map[string][]contender{}, map[string]string{}
	for _, ingress := range objects.OldestFirst() {
		for _, one := range contendersOf(ingress) {
			byClaim[one.claim] = append(byClaim[one.claim], one)
		}
	}
	for claim, all := range byClaim {
		if !slices.ContainsFunc(all, func(one contender) bool { return one.namespace != all[0].namespace }) {
			continue
		}
		slices.SortStableFunc(all, func(a, b contender) int { return cmp.Compare(b.priority, a.priority) })
		if at := slices.IndexFunc(all, func(one contender) bool { return one.service != noService && works(one.own.backend) }); at >= 0 {
			incumbents[claim] = all[at].namespace
		}
	}
	return incumbents
}

// contendersOf returns routers that do what the provider's do. Where the provider drops its own, they refuse.
func contendersOf(ingress *networkingv1.Ingress) (all []contender) {
	options := OptionsOf(ingress.Annotations)
	for host, path := range traffic.Paths(ingress) {
		backend := traffic.BackendOf(ingress.Namespace, &path.Backend)
		if backend.Service == "" {
			continue
		}
		one := contender{namespace: ingress.Namespace, claim: nginx.Claim(host, path.Path), route: route{
			host: host, priority: max(-priorityBound, min(priorityBound, IngressPriority(ingress, host, path, true))),
			service: service{name: Normalize(backend.String()) + ownSuffix, backend: backend.String()},
			own:     &ownRouter{object.SplitList(options["router.entrypoints"]), ownTLS(options), backend},
			about:   traffic.Outcome{Ingress: traffic.NameOf(ingress), Doubts: ownDoubts(ingress)},
		}}
		for _, name := range object.SplitList(options["router.middlewares"]) {
			one.steps = append(one.steps, step{provided: qualified(name)})
		}
		if !one.match(path, options["router.pathmatcher"]) || !areSound(options) {
			one.route = one.refusing("")
		}
		all = append(all, one)
	}
	return all
}

// match sets the paths, and reports whether Traefik has such a matcher.
func (c *contender) match(path *networkingv1.HTTPIngressPath, matcher string) bool {
	_, c.path = ownRule(c.host, path)
	c.prefix = strings.TrimSuffix(path.Path, "/")
	switch specific := ptr.Deref(path.PathType, networkingv1.PathTypeImplementationSpecific) == networkingv1.PathTypeImplementationSpecific; {
	case !specific || path.Path == "" || matcher == "" || matcher == "PathPrefix":
	case matcher == "Path":
		c.path = "^" + regexp.QuoteMeta(path.Path) + "$"
	case matcher == "PathRegexp":
		c.path, c.prefix = path.Path, ""
	default:
		return false
	}
	return true
}

const ownSuffix = "@kubernetes"

// qualified keeps a name from meaning something else in a file than in an annotation.
func qualified(name string) string {
	if strings.Contains(name, "@") {
		return name
	}
	return name + ownSuffix
}

func ownTLS(options map[string]string) *routerTLS {
	switch name, on := options["router.tls.options"], options["router.tls"]; {
	case !IsEnabled(options, "router.tls") || (on != "" && !strings.EqualFold(on, "true")):
		return nil
	case name == "" || name == "default":
		return &routerTLS{}
	default:
		return &routerTLS{Options: qualified(name)}
	}
}

// areSound reports whether the provider can read an Ingress's options.
func areSound(options map[string]string) bool {
	for name, value := range options {
		_, notNumber := strconv.Atoi(value)
		known := slices.Contains(routerOptions, name) || strings.HasPrefix(name, "router.tls.domains") || name == "router.observability.traceverbosity"
		if strings.HasPrefix(name, "router.") && (!known || (name == "router.priority" && notNumber != nil)) {
			return false
		}
	}
	return true
}

// refusing returns a router that answers 503 to the same requests.
func (r *route) refusing(cause string) route {
	closed, own := *r, *r.own
	own.backend = traffic.Backend{}
	closed.steps, closed.service, closed.own = []step{refuse(traffic.StatusServiceUnavailable, cause)}, noService, &own
	return closed
}

// keepHolders lifts a holder's router above those of other namespaces for its host and path. Below it goes one that answers 503,
// since Traefik drops a router whose Service has no pods. closed holds the guards for which an Ingress is closed.
func (t *table) keepHolders(objects traffic.Objects, closed map[string][]traffic.Doubt) {
	holders, _ := nginx.Holders(objects, nginx.PathClaims, objects.Holders)
	var kept []contender
	rivals := map[string]int{}
	for _, ingress := range objects.OldestFirst() {
		for _, one := range contendersOf(ingress) {
			if guards := closed[one.about.Ingress]; guards != nil {
				one.route = one.refusing(guards[0].Cause)
				one.priority, one.about.Doubts = cmp.Or(one.priority+1, 1), guards
			}
			if highest, found := rivals[one.claim]; holders[one.claim] == one.namespace {
				kept = append(kept, one)
			} else if !found || one.priority > highest {
				rivals[one.claim] = one.priority
			}
		}
	}
	slices.SortStableFunc(kept, func(a, b contender) int { return cmp.Compare(a.priority, b.priority) })
	lifts := liftsOf(kept, rivals)
	for _, held := range kept {
		if _, contested := rivals[held.claim]; contested {
			t.lift(held, kept, lifts[held.host])
		}
	}
}

// liftsOf returns by how much each host's routers rise. All that may match one request rise alike, and so keep their order.
func liftsOf(kept []contender, rivals map[string]int) map[string]int {
	lifts, spansHosts := map[string]int{}, false
	for _, held := range kept {
		if highest, contested := rivals[held.claim]; contested {
			lifts[held.host] = max(lifts[held.host], max(0, highest-held.priority)+2)
			spansHosts = spansHosts || held.host == "" || dnsname.IsWildcard(held.host)
		}
	}
	if spansHosts {
		most := slices.Max(slices.Collect(maps.Values(lifts)))
		for host := range lifts {
			lifts[host] = most
		}
	}
	return lifts
}

// lift also raises, for the holder's requests, each router that it would pass, since that may guard a part of them. kept is sorted by priority.
func (t *table) lift(held contender, kept []contender, by int) {
	// Traefik takes the priority 0 for the length of the rule.
	floor := held.refusing("")
	t.addOnBoth(floor, cmp.Or(held.priority+by-1, 1))
	reached := held.priority + by
	for _, other := range kept {
		if other.priority > reached {
			return
		}
		if other.priority >= held.priority && other.overlaps(held) {
			if other.host != held.host || other.path != held.path {
				other.when = held.matches()
			}
			reached = other.priority + by
			t.addOnBoth(other.route, cmp.Or(reached, 1))
		}
	}
}

func (t *table) addOnBoth(plain route, priority int) {
	plain.priority = priority
	secure := plain
	secure.secure = true
	t.routes[plain.host] = append(t.routes[plain.host], &plain, &secure)
}

func (c *contender) overlaps(other contender) bool {
	return (dnsname.CoversOneLabel(c.host, other.host) || dnsname.CoversOneLabel(other.host, c.host)) &&
		(strings.HasPrefix(c.prefix, other.prefix) || strings.HasPrefix(other.prefix, c.prefix))
}

// matches returns the router's rule as a part of another's.
func (c *contender) matches() condition {
	host, rule := c.host, (&route{host: c.host, path: c.path, withoutSNI: true}).rule()
	pattern, err := regexp.Compile(c.path)
	return condition{rule, func(x *exchange) bool {
		_, path := sanitize(x.Path)
		return err == nil && dnsname.CoversOneLabel(host, x.Host) && pattern.MatchString(path)
	}}
}
