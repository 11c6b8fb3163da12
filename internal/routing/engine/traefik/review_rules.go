package traefik

import (
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// rank is a rule with its router's priority, which lies between least and most while strictprefixmatching is not known.
type rank struct {
	slot
	ingress     *networkingv1.Ingress
	backend     traffic.Backend
	least, most int
}

// slot holds what two routers must share to compete for the same requests.
type slot struct {
	entryPoints, host, path string
	secure, exact           bool
}

func ranksOf(setup engine.Setup, ingress *networkingv1.Ingress) (ranks []rank) {
	options := OptionsOf(ingress.Annotations)
	if options["router.pathmatcher"] != "" {
		return nil
	}
	at := slot{entryPoints: strings.Join(slices.Sorted(slices.Values(object.SplitList(options["router.entrypoints"]))), ",")}
	at.secure = IsEnabled(options, "router.tls")
	strict := nginx.IsOn(setup.Flags[ingressProvider+".strictprefixmatching"])
	for host, path := range traffic.Paths(ingress) {
		at.host, at.path, at.exact = host, path.Path, ptr.Deref(path.PathType, "") == networkingv1.PathTypeExact
		least, most := IngressPriority(ingress, host, path, strict), IngressPriority(ingress, host, path, true)
		if backend := traffic.BackendOf(ingress.Namespace, &path.Backend); backend.Service != "" && strings.HasPrefix(path.Path, "/") {
			ranks = append(ranks, rank{at, ingress, backend, min(least, most), most})
		}
	}
	return ranks
}

// reviewRules looks for a rule's rivals at its own path and at each prefix above it.
func reviewRules(setup engine.Setup, ingresses []*networkingv1.Ingress) []engine.Fault {
	var all []rank
	best := map[slot]rank{}
	holders, _ := nginx.Holders(traffic.Objects{Ingresses: ingresses}, nginx.PathClaims, setup.Holders)
	yields := func(r rank) bool {
		return setup.Holders != nil && holders[nginx.Claim(r.host, r.path)] != r.ingress.Namespace
	}
	for _, ingress := range ingresses {
		for _, one := range ranksOf(setup, ingress) {
			if first, found := best[one.slot]; !yields(one) && (!found || one.least > first.least) {
				best[one.slot] = one
			}
			all = append(all, one)
		}
	}
	var faults engine.Faults
	for _, one := range all {
		faults.Ingress = one.ingress
		if twin, found := best[one.slot]; found && twin.differsFrom(one) && (twin.least == one.least || yields(one)) {
			faults.Add(engine.Shadowed, "", "", "%s%s is also a rule of the Ingress %s, and only one of the two gets its requests",
				one.host, one.path, traffic.NameOf(twin.ingress))
		} else if above, found := one.outrankedIn(best); found {
			faults.Add(engine.Shadowed, "", fmt.Sprintf("Put it into an Ingress with a `router.priority` over %d", above.most),
				"%s%s gets no request: %s of the Ingress %s has the higher priority, which by default is the length of Traefik's rule",
				one.host, one.path, above.path, traffic.NameOf(above.ingress))
		}
	}
	return faults.Found
}

func (r rank) differsFrom(other rank) bool {
	const key = ownPrefix + "router.middlewares"
	return r.backend != other.backend || r.ingress.Annotations[key] != other.ingress.Annotations[key]
}

func (r rank) outrankedIn(best map[slot]rank) (rank, bool) {
	at := r.slot
	at.exact = false
	for end := range len(r.path) + 1 {
		if end == len(r.path) || r.path[end] == '/' || r.path[end-1] == '/' {
			at.path = r.path[:end]
			if above, found := best[at]; found && above.least > r.most && above.differsFrom(r) {
				return above, true
			}
		}
	}
	return rank{}, false
}
