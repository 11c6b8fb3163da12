package doctor

import (
	"slices"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// The codes of this check.
const (
	ServiceMissing      Code = "ServiceMissing"
	ServicePortMissing  Code = "ServicePortMissing"
	BackendRefused      Code = "BackendRefused"
	NoReadyEndpoints    Code = "NoReadyEndpoints"
	GatewayMissing      Code = "GatewayMissing"
	GatewayNotReady     Code = "GatewayNotReady"
	RouteNotAccepted    Code = "RouteNotAccepted"
	NamePointsElsewhere Code = "NamePointsElsewhere"
)

var routesCheck = check{
	name: "routes",
	run:  (*checker).checkRoutes,
	codes: []Entry{
		{
			Code: ServiceMissing, Severity: reconcile.SeverityError, Step: topology.StepService,
			Cause: "An Ingress, a route or a controller's port leads to a Service that does not exist",
			Fix:   "Create the Service in that namespace, or correct the name",
		},
		{
			Code: ServicePortMissing, Severity: reconcile.SeverityError, Step: topology.StepService,
			Cause: "An Ingress, a route or a controller's port leads to a port that the Service lacks",
			Fix:   "Use the name or number of one of the Service's ports, not its `targetPort`",
		},
		{
			Code: BackendRefused, Severity: reconcile.SeverityError, Step: topology.StepService,
			Cause: "A route leads to something that its controller may not or cannot use",
			Fix:   "Correct the reference, or allow it in the other namespace, as by a ReferenceGrant",
		},
		{
			Code: NoReadyEndpoints, Severity: reconcile.SeverityError, Step: topology.StepEndpoints,
			Cause: "A name leads to a port with no ready endpoint",
			Fix:   "Check the Service's selector and `targetPort`, and its pods' readiness",
		},
		{
			Code: GatewayMissing, Severity: reconcile.SeverityError, Step: topology.StepController,
			Cause: "A route names a Gateway that does not exist",
			Fix:   "Correct the name or the namespace in `spec.parentRefs`, or a VirtualService's `spec.gateways`",
		},
		{
			Code: GatewayNotReady, Severity: reconcile.SeverityError, Step: topology.StepController,
			Cause: "A Gateway's controller has not accepted it, or cannot put it in force",
			Fix:   "Follow the message of the Gateway's condition",
		},
		{
			Code: RouteNotAccepted, Severity: reconcile.SeverityError, Step: topology.StepRule,
			Cause: "A Gateway or an OpenShift router does not take a route, or one of its hosts",
			Fix:   "Compare the route with the listeners' hosts and the namespaces that they allow, and check that the controller runs",
		},
		{
			Code: NamePointsElsewhere, Severity: reconcile.SeverityError, Step: topology.StepDNS,
			Cause: "A name points at another controller than the one that has its rules",
			Fix:   "Correct or remove the object's target annotation, or change its class",
		},
	},
}

func (c *checker) checkRoutes() {
	for _, kind := range kinds.All {
		switch err := c.Unseen(kind.Name(), ""); {
		case kind.Traffic == source.NoTraffic:
		case kind.Watch.Kind.Custom:
			c.needsOptional(err, "list "+string(kind.Name())+"s")
		default:
			c.needs(err)
		}
	}
	for _, entry := range c.model.EntryPoints {
		if entry.Fault != "" {
			c.find(GatewayNotReady, entry.Controller, "%s", entry.Fault)
		}
		for _, stream := range entry.Streams {
			c.checkBackendPort(object.RefOf(object.IngressController, entry.Managed), stream.Backend)
		}
	}
	for _, name := range c.model.Names {
		for _, claim := range name.Claims {
			if claim.EntryPoint != nil {
				c.checkAttachment(claim)
				c.checkDestination(name, claim)
				c.checkRules(claim)
			}
		}
	}
}

func (c *checker) checkAttachment(claim *topology.Claim) {
	switch gateway := claim.EntryPoint.Controller; {
	case claim.EntryPoint.Missing:
		c.findOn(Topic{Via: gateway}, GatewayMissing, claim.Object, "there is no %s %s", gateway.Kind, pathOf(gateway))
	case claim.Refusal != "":
		c.findOn(Topic{Via: gateway}, RouteNotAccepted, claim.Object, "%s", claim.Refusal)
	}
	for _, listener := range claim.Listeners {
		if !c.excuses(listener.Unseen, "list the Namespaces that a listener selects") {
			c.sees(claim.Object, listener.Unseen)
		}
	}
}

func (c *checker) checkRules(claim *topology.Claim) {
	if entry := claim.EntryPoint; entry.IsDirect() && !entry.Balancers[0].Selects {
		return
	}
	for _, rule := range claim.Rules {
		for _, backend := range rule.Backends {
			c.checkBackendPort(claim.Object, backend)
		}
		for _, guard := range rule.Guards {
			if guard.Fix != "" && !c.isPlaceholder(guard.String()) {
				c.findWithFix(Topic{}, GuardIgnored, claim.Object, guard.Fix, guard.By+" keeps nobody out: "+guard.Reason)
			}
		}
	}
}

// checkDestination finds a name that is sent to another controller, which has no rule for it.
func (c *checker) checkDestination(name *topology.Name, claim *topology.Claim) {
	if len(claim.Rules) == 0 || len(claim.EntryPoint.Addresses) == 0 {
		return
	}
	for _, address := range claim.Addresses {
		other := c.model.EntryPointAt(address)
		if other == nil || slices.Contains(claim.EntryPoint.Addresses, address) {
			continue
		}
		if !slices.ContainsFunc(c.model.Covering(name.Host), func(wide *topology.Name) bool {
			return slices.ContainsFunc(wide.Claims, func(wider *topology.Claim) bool {
				return len(wider.Rules) > 0 && slices.Contains(wider.EntryPoint.Addresses, address)
			})
		}) {
			c.record(claim.Object, PointsElsewhere(claim, name.Host, address, other))
		}
	}
}

// PointsElsewhere is the finding for a host that leads to another entry point than its claim's.
func PointsElsewhere(claim *topology.Claim, host, address string, other *source.EntryPoint) Finding {
	finding := NewFinding(NamePointsElsewhere, claim.Object, "%s points at %s, where %s has no rule for it; its own controller is at %s",
		host, address, other.Controller, join(claim.EntryPoint.Addresses))
	finding.Topic.Host = host
	return finding
}

func (c *checker) checkBackendPort(owner object.Ref, backend source.Backend) {
	switch topic, key := (Topic{Via: backend.Service, Port: backend.Port}), pathOf(backend.Service); {
	case backend.Refusal != "":
		c.findOn(topic, BackendRefused, owner, "%s", backend.Refusal)
	case !c.sees(owner, backend.Unseen):
	case backend.Presence == source.NoService:
		c.findOn(topic, ServiceMissing, owner, "there is no Service %s", key)
	case backend.Presence == source.NoPort:
		c.findOn(topic, ServicePortMissing, owner, "the Service %s has no %s port %s", key, backend.Protocol, backend.Port)
	case backend.Presence == source.Present && len(backend.Ready) == 0:
		c.findOn(topic, NoReadyEndpoints, owner, "the Service %s has no ready endpoint for the port %s", key, backend.Port)
	}
}
