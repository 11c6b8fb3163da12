package sitemap

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
)

type builder struct {
	model    *topology.Model
	scopes   map[string]v1alpha1.PublishScope
	followed map[string][]evidence
	marks    *marks
	// drawn holds the controllers and the Services that are on a way already.
	drawn map[object.Ref]bool
	ways  []Way
}

// Build leaves the Source, the Time and the Version to its caller.
func Build(model *topology.Model, report doctor.Report) *Map {
	b := &builder{
		model: model, scopes: scopesOf(model), followed: map[string][]evidence{},
		marks: newMarks(report.Findings), drawn: map[object.Ref]bool{}, ways: []Way{},
	}
	for _, name := range model.Names {
		for _, claim := range claimsOf(name) {
			b.add(cmp.Or(name.Host, AnyName), claim, answersFor(claim, name))
		}
	}
	b.addNameless()
	slices.SortStableFunc(b.ways, func(a, b Way) int { return a.Exposure.compare(b.Exposure) })
	return &Map{Ways: b.ways, Findings: b.marks.findings, NotChecked: report.NotChecked, Skipped: report.Skipped}
}

// claimsOf lets a DNSTarget stand in for the object of a record that has outlived it.
func claimsOf(name *topology.Name) []*topology.Claim {
	claims := slices.Clone(name.Claims)
	for _, answer := range name.Answers {
		if len(answer.Claimants) == 0 {
			claims = append(claims, &topology.Claim{Object: answer.Target})
		}
	}
	return claims
}

func answersFor(claim *topology.Claim, name *topology.Name) []topology.Answer {
	return slices.DeleteFunc(slices.Clone(name.Answers), func(answer topology.Answer) bool {
		return claim.Object != answer.Target && !slices.Contains(answer.Claimants, claim.Object)
	})
}

// addNameless adds what is open although no name leads to it.
func (b *builder) addNameless() {
	for _, entrance := range b.model.Entrances {
		if streams := streamsOf(entrance); len(streams) > 0 || !b.drawn[entrance.Controller] {
			b.add("", &topology.Claim{Object: entrance.Controller, Entrance: entrance, Rules: streams}, nil)
		}
	}
	for _, balancer := range b.model.Balancers {
		if b.drawn[balancer.Service] {
			continue
		}
		var rule topology.Rule
		for _, port := range balancer.Ports {
			rule.Backends = append(rule.Backends, topology.Backend{Service: balancer.Service, Port: strconv.Itoa(int(port.Port))})
		}
		direct := &topology.Entrance{Controller: balancer.Service, Balancers: []*topology.Balancer{balancer}}
		b.add("", &topology.Claim{Object: balancer.Service, Entrance: direct, Rules: []topology.Rule{rule}}, nil)
		if added := b.ways[len(b.ways)-1]; balancer.Unseen == nil {
			for i := range added.Backends {
				added.Backends[i].Ready = &balancer.Ready
			}
		}
	}
}

// streamsOf gives each of a controller's TCP and UDP ports in place of a path. Its Gateways have the same ones.
func streamsOf(entrance *topology.Entrance) (rules []topology.Rule) {
	if entrance.Controller.Kind != object.IngressController {
		return nil
	}
	for _, stream := range entrance.Streams {
		rules = append(rules, topology.Rule{Path: fmt.Sprintf("%d/%s", stream.Port, stream.Backend.Protocol), Backends: []topology.Backend{stream.Backend}})
	}
	return rules
}

func (b *builder) add(name string, claim *topology.Claim, answers []topology.Answer) {
	grounds := b.evidenceOn(claim, answers)
	if len(grounds) == 0 && claim.Entrance == nil && len(claim.Rules) == 0 {
		return // Records such as TXT and MX are no way in.
	}
	way := Way{
		Name: name, Object: claim.Object.String(), Exposure: Unknown, Reason: "no address is known",
		Addresses: []string{}, DNS: []Record{}, Frontends: []Frontend{}, LoadBalancers: []string{}, Ports: []string{},
		SourceRanges: []string{}, Certificates: []Certificate{}, Backends: []Backend{},
	}
	if len(grounds) > 0 {
		way.Exposure, way.Reason = grounds[0].exposure, grounds[0].reason
	}
	for _, ground := range grounds {
		if ground.address != "" && !slices.Contains(way.Addresses, ground.address) {
			way.Addresses = append(way.Addresses, ground.address)
		}
	}
	for _, answer := range answers {
		way.DNS = append(way.DNS, Record{Target: answer.Target.Name, State: answer.State, Records: answer.Does.String()})
	}
	for _, front := range claim.Fronts {
		if front.Refusal == "" {
			way.Frontends = append(way.Frontends, Frontend{Router: front.Router.Name, Name: front.Name, Binds: front.Binds})
		}
	}
	if claim.Entrance != nil {
		b.enter(&way, claim.Entrance)
	}
	for _, certificate := range claim.Certificates {
		shown := Certificate{Secret: certificate.Secret.String()}
		if certificate.Leaf != nil {
			shown.Expires = certificate.Leaf.NotAfter
		}
		way.Certificates = append(way.Certificates, shown)
	}
	for _, rule := range claim.Rules {
		for _, backend := range rule.Backends {
			shown := Backend{Path: rule.Path, Service: backend.Service.String(), Port: backend.Port}
			shown.Findings = b.marks.at(AtService, b.marks.OnBackend(claim.Object, backend))
			if backend.Presence == topology.Present && backend.Unseen == nil {
				shown.Ready = new(len(backend.Ready))
			}
			way.Backends = append(way.Backends, shown)
		}
	}
	way.Findings = b.marks.on(way, claim, answers)
	b.ways = append(b.ways, way)
}

func (b *builder) enter(way *Way, entrance *topology.Entrance) {
	b.drawn[entrance.Controller] = true
	if entrance.Controller.Kind != object.Service {
		way.Controller = entrance.Controller.String()
	}
	limited := len(way.Frontends) == 0 // A proxy comes from its own address, whoever has asked it.
	for _, balancer := range entrance.Balancers {
		b.drawn[balancer.Service] = true
		way.LoadBalancers = append(way.LoadBalancers, balancer.Service.String())
		way.SourceRanges = append(way.SourceRanges, balancer.SourceRanges...)
		way.Ports = append(way.Ports, portsOf(balancer)...)
		way.OnNodes = way.OnNodes || balancer.Type == corev1.ServiceTypeNodePort
		// Only a load balancer enforces its ranges.
		limited = limited && balancer.Type == corev1.ServiceTypeLoadBalancer &&
			slices.ContainsFunc(balancer.SourceRanges, func(network string) bool { return !strings.HasSuffix(network, "/0") })
	}
	if !limited {
		way.SourceRanges = []string{}
	}
}

func portsOf(balancer *topology.Balancer) (ports []string) {
	for _, port := range balancer.Ports {
		if balancer.Type == corev1.ServiceTypeNodePort {
			port.Port = port.NodePort // In a file, it may be left to the API server.
		}
		if port.Port != 0 {
			ports = append(ports, fmt.Sprintf("%d/%s", port.Port, cmp.Or(port.Protocol, corev1.ProtocolTCP)))
		}
	}
	return ports
}
