package traefik

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

const (
	ownPrefix = "traefik.ingress.kubernetes.io/"
	unread    = "without nginxCompatibility Traefik does not read it, and closes the paths"
)

// ownRoutes yields the routers that Traefik's own provider makes for an Ingress, without their services. A router's priority is its rule's length.
func ownRoutes(ingress *networkingv1.Ingress) iter.Seq2[*route, traffic.Backend] {
	return func(yield func(*route, traffic.Backend) bool) {
		both := func(host, path string, priority int, to *networkingv1.IngressBackend) bool {
			plain := route{host: host, path: path, priority: priority, about: traffic.Outcome{Ingress: traffic.NameOf(ingress)}}
			secure, backend := plain, traffic.BackendOf(ingress.Namespace, to)
			secure.secure = true
			return priority == 0 || (yield(&plain, backend) && yield(&secure, backend))
		}
		if len(ingress.Spec.Rules) == 0 {
			both("", "", math.MinInt32, ingress.Spec.DefaultBackend)
		}
		chosen := chosenPriority(ingress)
		for host, path := range traffic.Paths(ingress) {
			if rule, pattern := ownRule(host, path); !both(host, pattern, cmp.Or(chosen, len(rule)), &path.Backend) {
				return
			}
		}
	}
}

func ownLookup(flags map[string]string) traffic.Lookup {
	return traffic.Lookup{ExternalNames: nginx.IsOn(flags[ingressProvider+".allowexternalnameservices"])}
}

// chosenPriority reads router.priority as Traefik does. It is 0 for none, and for one that is no number, which drops the Ingress.
func chosenPriority(ingress *networkingv1.Ingress) int {
	chosen, err := strconv.Atoi(OptionsOf(ingress.Annotations)["router.priority"])
	if err != nil {
		return 0
	}
	return chosen
}

// addOwn adds the provider's routers.
func (t *table) addOwn(flags map[string]string, objects traffic.Objects) {
	lookup := ownLookup(flags)
	for _, routes := range t.routes {
		for _, r := range routes {
			r.service.missing = r.own != nil && r.service != noService && !objects.Has(r.own.backend, lookup)
		}
	}
	for _, ingress := range objects.OldestFirst() {
		for r, backend := range ownRoutes(ingress) {
			if r.service.backend, r.about.Doubts = backend.String(), ownDoubts(ingress); objects.Has(backend, lookup) {
				t.routes[r.host] = append(t.routes[r.host], r)
			}
		}
	}
	for _, routes := range t.routes {
		slices.SortStableFunc(routes, func(a, b *route) int { return cmp.Compare(b.priority, a.priority) })
	}
}

// closingTable puts a router that answers 503 just above each of an Ingress that has one of nginx's access controls, and keeps each path with its holder.
func closingTable(settings *Settings, objects traffic.Objects) *table {
	t := &table{routes: map[string][]*route{}, closed: map[string]string{}, witnesses: []string{noService.name}}
	closed := map[string][]traffic.Doubt{}
	for _, ingress := range objects.OldestFirst() {
		var guards []traffic.Doubt
		for _, key := range slices.Sorted(maps.Keys(ingress.Annotations)) {
			guard := traffic.Doubt{Ingress: traffic.NameOf(ingress), Cause: key, Reason: unread}
			name, isNginx := strings.CutPrefix(key, nginx.Prefix)
			if isNginx && nginx.IsAccessControl(name, ingress.Annotations[key]) && !settings.Accepted.Covers(guard) {
				guards = append(guards, guard)
			}
		}
		if len(guards) == 0 {
			continue
		}
		t.closed[guards[0].Ingress], closed[guards[0].Ingress] = guards[0].Cause, guards
		for r := range ownRoutes(ingress) {
			if ingress.Annotations[ownPrefix+"router.pathmatcher"] != "" {
				r.path = ""
			}
			// A rule with Host would undo the host's TLS options.
			r.priority, r.withoutSNI, r.about.Doubts = cmp.Or(r.priority+1, 1), true, guards
			r.steps, r.service = []step{refuse(traffic.StatusServiceUnavailable, guards[0].Cause)}, noService
			t.routes[r.host] = append(t.routes[r.host], r)
		}
	}
	t.keepHolders(objects, closed)
	return t
}

// IngressPriority returns that of the provider's router for a path, or for the default backend if that is nil.
func IngressPriority(ingress *networkingv1.Ingress, host string, path *networkingv1.HTTPIngressPath, strict bool) int {
	if path == nil {
		return math.MinInt32
	}
	options := OptionsOf(ingress.Annotations)
	matcher := "PathPrefix"
	switch pathType := ptr.Deref(path.PathType, networkingv1.PathTypeImplementationSpecific); pathType {
	case networkingv1.PathTypeImplementationSpecific:
		matcher = cmp.Or(options["router.pathmatcher"], matcher)
	case networkingv1.PathTypeExact:
		matcher = "Path"
	}
	rule, _ := ownRule(host, path)
	if path.Path != "" && (!strict || matcher != "PathPrefix") {
		rule, _ = ownRule(host, &networkingv1.HTTPIngressPath{Path: "/"})
		rule = strings.Replace(rule, `PathPrefix("/")`, fmt.Sprintf("%s(%q)", matcher, path.Path), 1)
	}
	return cmp.Or(chosenPriority(ingress), len(rule))
}

// ownRule returns the text of the provider's rule, and a pattern for the same paths.
func ownRule(host string, path *networkingv1.HTTPIngressPath) (rule, pattern string) {
	var parts []string
	if host != "" {
		parts = append(parts, fmt.Sprintf("Host(%q)", host))
	}
	switch bare := strings.TrimSuffix(path.Path, "/"); {
	case path.Path == "":
	case ptr.Deref(path.PathType, "") == networkingv1.PathTypeExact:
		parts, pattern = append(parts, fmt.Sprintf("Path(%q)", path.Path)), "^"+regexp.QuoteMeta(path.Path)+"$"
	case bare == "":
		parts = append(parts, `PathPrefix("/")`)
	default:
		parts, pattern = append(parts, fmt.Sprintf("(Path(%q) || PathPrefix(%q))", bare, bare+"/")), "^"+regexp.QuoteMeta(bare)+"(/|$)"
	}
	return strings.Join(parts, " && "), pattern
}

func ownDoubts(ingress *networkingv1.Ingress) (doubts []traffic.Doubt) {
	for _, key := range slices.Concat(accessAnnotations, []string{ownPrefix + "router.pathmatcher", ownPrefix + "router.tls", ownPrefix + "router.priority"}) {
		value := strings.TrimSpace(ingress.Annotations[key])
		if _, err := strconv.Atoi(value); value != "" && (err != nil || key != ownPrefix+"router.priority") {
			doubts = append(doubts, traffic.Doubt{Ingress: traffic.NameOf(ingress), Cause: key, Reason: "Portico does not follow this annotation of Traefik's"})
		}
	}
	return doubts
}
