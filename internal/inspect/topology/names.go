package topology

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingress"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// ErrOffline stands in an Unseen field for the records of a backend that the user chose not to ask.
var ErrOffline = errors.New("with --offline no backend is asked, so its login and its records are not checked")

func (b *builder) Requested(claimant source.Object) (routes []source.Route) {
	for _, requested := range claim.Requested(claimant) {
		routes = append(routes, source.Route{Host: requested.Name, Addresses: Destinations(requested.Records)})
	}
	return routes
}

func (b *builder) addRoutes(kind *source.Kind) {
	for _, one := range b.input.Objects[kind.Name()] {
		meta := one.Metadata()
		consent, _ := meta.Annotations.Consent() // The DNSTarget reports an invalid value.
		claims := map[string]*Claim{}
		for _, route := range kind.Routes(one, b) {
			route.NoRecord = route.NoRecord || consent == source.OptedOut
			claims[route.Host] = b.add(meta.Ref, meta.Created, route)
			claims[route.Host].doubt = b.unknownTarget(one)
		}
		if mirrored, ok := one.Object.(*ingress.Ingress); ok {
			b.addFrontends(mirrored, claims)
			b.addServers(one.Full.(*networkingv1.Ingress), claims)
		}
	}
}

// unknownTarget names a target annotation whose value the files do not give, or returns "".
func (b *builder) unknownTarget(one source.Inspected) string {
	if !b.isDoubted(one.Metadata().Ref) {
		return ""
	}
	annotations := one.Full.GetAnnotations()
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if strings.Contains(key, "/target") && strings.Contains(annotations[key], "${") {
			return "its annotation " + key + " has a variable that is not set"
		}
	}
	return ""
}

// addRecords adds the names of a kind that has no rules for them.
func (b *builder) addRecords(kind *source.Kind) {
	for _, one := range b.input.Objects[kind.Name()] {
		meta := one.Metadata()
		for _, route := range b.Requested(one.Object) {
			b.add(meta.Ref, meta.Created, b.toService(meta.Ref, route))
		}
	}
}

// toService leads a route to its object if that is a Service, or else to the Service at its addresses. That may be a controller's.
func (b *builder) toService(owner object.Ref, route source.Route) source.Route {
	balancer := b.Balancer(owner)
	if balancer == nil {
		balancer = cmp.Or(b.BalancersAt(route.Addresses)...)
	}
	route.EntryPoint = b.behind[balancer]
	if balancer != nil && route.EntryPoint == nil {
		route.EntryPoint, route.Rules = b.direct(balancer), []source.Rule{{Type: source.Connection, Backends: b.portsOf(balancer)}}
	}
	return route
}

func (b *builder) add(owner object.Ref, created int64, route source.Route) *Claim {
	name, added := b.name(route.Host), &Claim{Route: route, Object: owner, Created: created}
	name.Claims, b.claimed[claimKey{owner, route.Host}] = append(name.Claims, added), true
	return added
}

func (b *builder) name(host string) *Name {
	if b.names[host] == nil {
		b.names[host] = &Name{Host: host}
	}
	return b.names[host]
}

func (b *builder) addAnswers(target Target) {
	for _, line := range target.Lines {
		host := line.Stored.Name
		for _, claimant := range line.Claimants {
			if !b.claimed[claimKey{claimant, host}] { // Its name comes from a template, or it is a Node or a Gateway.
				b.add(claimant, 0, b.published(claimant, host))
			}
		}
		if line.State == "" || line.State == plan.Elsewhere {
			continue
		}
		answer := Answer{Target: target.Ref, Claimants: line.Claimants, DryRun: target.DryRun, Copy: line.Copy, Unseen: target.Failure}
		if target.Failure == nil {
			answer.State, answer.Does, answer.Holders = line.State, line.Stored.All(), line.Stored.Mark.Holders
		}
		switch {
		case line.After != nil:
			answer.plan(*line.After)
		case line.State == plan.Published:
			answer.plan(line.Stored)
		}
		b.name(host).Answers = append(b.name(host).Answers, answer)
	}
}

// published returns the route for a name that only a DNSTarget tells of.
func (b *builder) published(claimant object.Ref, host string) source.Route {
	if kind, one := kinds.ByName[claimant.Kind], b.objects[claimant]; kind != nil && kind.EntryPoint != nil && one.Object != nil {
		entry := kind.EntryPoint(one, b)
		addresses, _ := one.Metadata().Annotations.Targets(entry.Addresses) // The DNSTarget reports an invalid value.
		return source.Route{Host: host, EntryPoint: entry, Addresses: addresses}
	}
	return b.toService(claimant, source.Route{Host: host})
}

func (a *Answer) plan(entry record.Entry) {
	a.Should, a.Beside, a.Holders = entry.Records, entry.Unmarked, entry.Mark.Holders
	if len(Destinations(entry.Records)) == 0 { // As on a backend that stores no marks.
		a.Should, a.Beside = entry.All(), nil
	}
}
