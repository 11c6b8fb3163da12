package doctor

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
)

func (e *exam) checkWays() {
	for _, kind := range foreignKinds {
		if err := e.foreign[kind].err; kind != object.DNSEndpoint && !e.excuses(routes, err, "list "+string(kind)+"s") {
			e.needs(routes, err)
		}
	}
	for _, balancer := range e.model.Balancers {
		if balancer.Type == corev1.ServiceTypeLoadBalancer && len(balancer.Addresses) == 0 && !e.fromFiles {
			e.find(LoadBalancerPending, balancer.Service, "the load balancer has no address")
		}
	}
	for _, entrance := range e.model.Entrances {
		e.checkEntrance(entrance)
	}
	for _, name := range e.model.Names {
		for _, claim := range name.Claims {
			e.checkClaim(name, claim)
		}
	}
}

// sees records what a doubt in the model means for a check, and reports whether there is none.
func (e *exam) sees(check Check, ref object.Ref, unseen error) bool {
	if errors.Is(unseen, topology.ErrNotInFiles) {
		e.skip(check, elsewhere)
	} else if unseen != nil {
		e.miss(check, ref, unseen.Error())
	}
	return unseen == nil
}

func (e *exam) checkEntrance(entrance *topology.Entrance) {
	ref := entrance.Controller
	switch {
	case ref.Kind == object.Service:
		return
	case entrance.Fault != "":
		e.find(GatewayNotReady, ref, "%s", entrance.Fault)
	case ref.Kind == object.IngressController && len(entrance.Balancers) == 0 && entrance.BalancersUnseen == nil && entrance.Managed.Status.Serving.ClassName != "":
		e.find(LoadBalancerMissing, ref, "there is no Service %s", pathOf(topology.ServiceOf(entrance.Managed)))
	}
	for _, stream := range entrance.Streams {
		e.checkRoute(object.RefOf(object.IngressController, entrance.Managed), stream.Backend)
	}
	for _, balancer := range entrance.Balancers {
		if balancer.Selects && balancer.Ready == 0 && balancer.Unseen == nil {
			e.find(ControllerWithoutPods, balancer.Service, "no ready pod of the controller is behind this Service")
		}
	}
}

func (e *exam) checkClaim(name *topology.Name, claim *topology.Claim) {
	switch entrance := claim.Entrance; {
	case entrance == nil:
		return
	case entrance.Controller.Kind != object.Gateway && entrance.Controller.Kind != object.ListenerSet:
	case entrance.Software == "" && entrance.Unseen == nil:
		e.findOn(Topic{Via: entrance.Controller}, GatewayMissing, claim.Object, "there is no %s %s", entrance.Controller.Kind, pathOf(entrance.Controller))
	case claim.Refusal != "":
		e.findOn(Topic{Via: entrance.Controller}, RouteNotAccepted, claim.Object, "%s", claim.Refusal)
	}
	e.checkDestination(name, claim)
	for _, front := range claim.Fronts {
		if front.Refusal != "" {
			e.findOn(Topic{Via: front.Router}, FrontendRefused, claim.Object, "%s: %s", front.Router, front.Refusal)
		}
	}
	if direct := claim.Entrance; direct.Controller.Kind == object.Service && !direct.Balancers[0].Selects {
		return
	}
	for _, rule := range claim.Rules {
		for _, backend := range rule.Backends {
			e.checkRoute(claim.Object, backend)
		}
	}
}

// checkDestination finds a name that is sent to another controller, which has no rule for it.
func (e *exam) checkDestination(name *topology.Name, claim *topology.Claim) {
	if len(claim.Rules) == 0 || len(claim.Entrance.Addresses) == 0 {
		return
	}
	for _, address := range claim.Addresses {
		other := e.model.EntranceAt(address)
		if other == nil || slices.Contains(claim.Entrance.Addresses, address) {
			continue
		}
		if !slices.ContainsFunc(e.model.Covering(name.Host), func(wide *topology.Name) bool {
			return slices.ContainsFunc(wide.Claims, func(c *topology.Claim) bool {
				return len(c.Rules) > 0 && slices.Contains(c.Entrance.Addresses, address)
			})
		}) {
			e.record(claim.Object, PointsElsewhere(claim, name.Host, address, other))
		}
	}
}

// PointsElsewhere is the finding for a host that leads to another entrance than its claim's.
func PointsElsewhere(claim *topology.Claim, host, address string, other *topology.Entrance) Finding {
	finding := NewFinding(NamePointsElsewhere, claim.Object, "%s points at %s, where %s has no rule for it; its own controller is at %s",
		host, address, other.Controller, join(claim.Entrance.Addresses))
	finding.Topic.Host = host
	return finding
}

func (e *exam) checkRoute(owner object.Ref, backend topology.Backend) {
	switch topic, key := (Topic{Via: backend.Service, Port: backend.Port}), pathOf(backend.Service); {
	case !e.sees(routes, owner, backend.Unseen):
	case backend.Presence == topology.NoService:
		e.findOn(topic, ServiceMissing, owner, "there is no Service %s", key)
	case backend.Presence == topology.NoPort:
		e.findOn(topic, ServicePortMissing, owner, "the Service %s has no %s port %s", key, backend.Protocol, backend.Port)
	case backend.Presence == topology.Present && len(backend.Ready) == 0:
		e.findOn(topic, NoReadyEndpoints, owner, "the Service %s has no ready endpoint for the port %s", key, backend.Port)
	}
}
