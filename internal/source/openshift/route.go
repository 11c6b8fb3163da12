// Package openshift is the source kind Route, as OpenShift's HAProxy router reads it.
package openshift

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

// +kubebuilder:rbac:groups=route.openshift.io,resources=routes,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=routes.route.openshift.io

const routeKind object.Kind = "Route"

// Kind is its line in the table. The resource is declared twice, so that the operator decodes only what names need.
var Kind = &source.Kind{
	Watch: watch(),
	Claim: source.ClaimFunc((*Route).claim),

	Inspect: source.InspectQuery(resource[routeSpec](), func(full *fullRoute) *Route {
		return reduce(&full.ObjectMeta, full.Spec.hostSpec, full.Status)
	}),
	Reads:        []*store.Kind{clusterVersions},
	Noun:         "route",
	Traffic:      source.HTTPPaths,
	Attaches:     true,
	Routes:       routes,
	Certificates: certificates,
}

// resource is served by OpenShift's own API server, and from a CRD on MicroShift.
func resource[Spec any]() *store.Kind {
	kind := store.ForeignKind[Spec, routeStatus](routeKind, "route.openshift.io", "routes", "v1")
	kind.MayLackCRD = true
	return kind
}

func watch() *store.Query[source.Object] {
	query := source.Query(resource[hostSpec](), func(full *store.Foreign[hostSpec, routeStatus]) *Route {
		return reduce(&full.ObjectMeta, full.Spec, full.Status)
	})
	query.Indirect = lostAdmission
	return query
}

type hostSpec struct {
	Host      string `json:"host"`
	Subdomain string `json:"subdomain"`
}

type routeStatus struct {
	Ingress []struct {
		Host                    string      `json:"host"`
		RouterName              string      `json:"routerName"`
		RouterCanonicalHostname string      `json:"routerCanonicalHostname"`
		Conditions              []condition `json:"conditions"`
	} `json:"ingress"`
}

type condition struct {
	Type    string                 `json:"type"`
	Status  metav1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason"`
	Message string                 `json:"message"`
}

// Route is a route.openshift.io Route.
type Route struct {
	source.Meta
	hostSpec
	// Answers has one for each router in its status. Without those it has one that names no router.
	Answers []Answer
}

// Answer is what one router says of a Route.
type Answer struct {
	Router string
	// Host is the one that it serves, and Target its own name. Either may be empty.
	Host, Target string
	Admitted     bool
	// Rejection is the reason of a router that has refused it.
	Rejection string
}

func reduce(meta *metav1.ObjectMeta, spec hostSpec, status routeStatus) *Route {
	route := &Route{Meta: source.MetaOf(routeKind, meta), hostSpec: spec}
	for _, ingress := range status.Ingress {
		answer := Answer{Router: source.Intern(ingress.RouterName), Host: ingress.Host, Target: source.Intern(ingress.RouterCanonicalHostname)}
		if i := slices.IndexFunc(ingress.Conditions, func(c condition) bool { return c.Type == "Admitted" }); i >= 0 {
			verdict := ingress.Conditions[i]
			if answer.Admitted = verdict.Status == metav1.ConditionTrue; verdict.Status == metav1.ConditionFalse {
				answer.Rejection = verdict.Reason + ": " + verdict.Message
			}
		}
		route.Answers = append(route.Answers, answer)
	}
	if len(route.Answers) == 0 {
		route.Answers = []Answer{{Host: spec.Host, Admitted: meta.UID == ""}} // A manifest that no router has seen counts as admitted.
	}
	return route
}

// claim points each host at the first router that has admitted it. Without a verdict nothing new is published, and nothing is lost.
func (r *Route) claim(c source.Claimer) {
	var hosts, anyTarget []string
	targets := map[string][]string{}
	for _, answer := range r.Answers {
		if answer.Rejection != "" {
			continue
		}
		hosts = source.AppendNonEmpty(hosts, answer.Host)
		if answer.Admitted && len(targets[answer.Host]) == 0 {
			targets[answer.Host] = c.Targets(r.Annotations, source.AppendNonEmpty(nil, answer.Target))
			if len(anyTarget) == 0 {
				anyTarget = targets[answer.Host]
			}
		}
	}
	if r.isRejected() {
		return
	}
	chosen, _ := source.ChooseHosts(c, &r.Meta, "gateway-hostname-source", hosts)
	for _, host := range c.WithTemplate(chosen) {
		if slices.Contains(hosts, host) {
			c.Point([]string{host}, targets[host])
		} else {
			c.Point([]string{host}, anyTarget)
		}
	}
}

func (r *Route) isRejected() bool {
	return !slices.ContainsFunc(r.Answers, func(answer Answer) bool { return answer.Rejection == "" })
}

// lostAdmission reports whether only the routers' answers have changed. A router may do that to all routes at once.
func lostAdmission(previous, current source.Object) bool {
	before, wasRoute := previous.(*Route)
	after, isRoute := current.(*Route)
	return wasRoute && isRoute && before.hostSpec == after.hostSpec && slices.ContainsFunc(before.Answers, func(lost Answer) bool {
		stillServes := func(answer Answer) bool { return answer.Host == lost.Host && answer.Rejection == "" }
		return lost.Rejection == "" && !slices.ContainsFunc(after.Answers, stillServes)
	})
}
