package sitemap

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

type builder struct {
	model    *topology.Model
	scopes   map[string]v1alpha1.PublishScope
	followed map[string][]evidence
	// lists holds the evidence of long lists of addresses, and given how much of such evidence has been handed out.
	lists map[listKey[string]][]evidence
	given map[listKey[evidence]]int
	marks *marks
	// drawn holds the controllers and the Services that are in an entry already.
	drawn   map[object.Ref]bool
	entries []Entry
}

// Build leaves the Source, the Time and the Version to its caller.
func Build(model *topology.Model, report doctor.Report) *Map {
	b := &builder{
		model: model, scopes: scopesOf(model), followed: map[string][]evidence{},
		lists: map[listKey[string]][]evidence{}, given: map[listKey[evidence]]int{},
		marks: newMarks(report.Findings), drawn: map[object.Ref]bool{}, entries: []Entry{},
	}
	for _, name := range model.Names {
		for _, claim := range claimsOf(name) {
			b.add(cmp.Or(name.Host, AnyName), claim, answersFor(claim, name))
		}
	}
	b.addNameless()
	slices.SortStableFunc(b.entries, func(a, b Entry) int { return a.Exposure.compare(b.Exposure) })
	return &Map{Entries: b.entries, Findings: b.marks.findings, NotChecked: report.NotChecked, Skipped: report.Skipped, Notes: report.Notes}
}

// claimsOf lets a DNSTarget stand in for the object of a record that has outlived it.
func claimsOf(name *topology.Name) []*topology.Claim {
	claims := slices.Clone(name.Claims)
	for _, answer := range name.Answers {
		if len(answer.Claimants) == 0 && !answer.Copy {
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
	for _, entryPoint := range b.model.EntryPoints {
		if streams := streamsOf(entryPoint); len(streams) > 0 || !b.drawn[entryPoint.Controller] {
			b.add("", &topology.Claim{Object: entryPoint.Controller, Route: source.Route{EntryPoint: entryPoint, Rules: streams}}, nil)
		}
	}
	for _, balancer := range b.model.Balancers {
		if b.drawn[balancer.Service] {
			continue
		}
		var rule source.Rule
		for _, port := range balancer.Ports {
			rule.Backends = append(rule.Backends, source.Backend{Service: balancer.Service, Port: strconv.Itoa(int(port.Port))})
		}
		direct := &source.EntryPoint{Controller: balancer.Service, Balancers: []*source.Balancer{balancer}}
		b.add("", &topology.Claim{Object: balancer.Service, Route: source.Route{EntryPoint: direct, Rules: []source.Rule{rule}}}, nil)
		if balancer.Unseen == nil {
			added := b.entries[len(b.entries)-1]
			for i := range added.Backends {
				added.Backends[i].Ready = &balancer.Ready
			}
		}
	}
}

// streamsOf gives each of a controller's TCP and UDP ports in place of a path. Its Gateways have the same ones.
func streamsOf(entryPoint *source.EntryPoint) (rules []source.Rule) {
	if entryPoint.Controller.Kind != object.IngressController {
		return nil
	}
	for _, stream := range entryPoint.Streams {
		rules = append(rules, source.Rule{Path: fmt.Sprintf("%d/%s", stream.Port, stream.Backend.Protocol), Backends: []source.Backend{stream.Backend}})
	}
	return rules
}

func (b *builder) add(name string, claim *topology.Claim, answers []topology.Answer) {
	grounds := b.evidenceOn(claim, answers)
	if len(grounds) == 0 && claim.EntryPoint == nil && len(claim.Rules) == 0 {
		return // Records such as TXT and MX lead to nothing.
	}
	entry := Entry{
		Name: name, Object: claim.Object.String(), Exposure: Unknown, Reason: "no address is known",
		Addresses: []string{}, DNS: []Record{}, Frontends: []Frontend{}, LoadBalancers: []string{}, Ports: []string{},
		SourceRanges: []string{}, Certificates: []Certificate{}, Backends: []Backend{},
	}
	if len(grounds) > 0 {
		entry.Exposure, entry.Reason = grounds[0].exposure, grounds[0].reason
	}
	if slices.ContainsFunc(grounds, func(ground evidence) bool { return ground.more }) {
		entry.Reason += "; it has more addresses than are listed"
	}
	listed := map[string]bool{"": true}
	for _, ground := range grounds {
		if !listed[ground.address] {
			listed[ground.address], entry.Addresses = true, append(entry.Addresses, ground.address)
		}
	}
	for _, answer := range answers {
		entry.DNS = append(entry.DNS, recordOf(answer))
	}
	for _, frontend := range claim.Frontends {
		if frontend.Refusal == "" {
			entry.Frontends = append(entry.Frontends, Frontend{Router: frontend.Router.Name, Name: frontend.Name, Binds: frontend.Binds})
		}
	}
	if claim.EntryPoint != nil {
		b.enter(&entry, claim.EntryPoint)
	}
	for _, certificate := range claim.Certificates {
		shown := Certificate{Secret: certificate.Secret.String()}
		if certificate.Leaf != nil {
			shown.Expires = certificate.Leaf.NotAfter
		}
		entry.Certificates = append(entry.Certificates, shown)
	}
	for _, rule := range claim.Rules {
		for _, backend := range rule.Backends {
			shown := Backend{Path: rule.Path, Service: backend.Service.String(), Port: backend.Port}
			shown.Findings = b.marks.at(AtService, b.marks.OnBackend(claim.Object, backend))
			if backend.Presence == source.Present && backend.Unseen == nil {
				shown.Ready = new(len(backend.Ready))
			}
			entry.Backends = append(entry.Backends, shown)
		}
	}
	entry.Findings = b.marks.on(entry, claim, answers)
	b.entries = append(b.entries, entry)
}

func (b *builder) enter(entry *Entry, entryPoint *source.EntryPoint) {
	b.drawn[entryPoint.Controller] = true
	if !entryPoint.IsDirect() {
		entry.Controller = entryPoint.Controller.String()
	}
	limited := len(entry.Frontends) == 0 // A proxy comes from its own address, whoever has asked it.
	for _, balancer := range entryPoint.Balancers {
		b.drawn[balancer.Service] = true
		entry.LoadBalancers = append(entry.LoadBalancers, balancer.Service.String())
		entry.SourceRanges = append(entry.SourceRanges, balancer.Access.Ranges...)
		entry.Ports = append(entry.Ports, portsOf(balancer)...)
		entry.OnNodes = entry.OnNodes || balancer.Type == corev1.ServiceTypeNodePort
		limited = limited && balancer.Access.Limited()
	}
	for _, port := range entryPoint.HostPorts {
		entry.HostPorts, limited = append(entry.HostPorts, fmt.Sprintf("%d/%s", port.HostPort, port.Protocol)), false
	}
	if len(entryPoint.Balancers) == 0 && len(entry.HostPorts) > 0 {
		entry.Ports, entry.OnNodes = entry.HostPorts, true
	}
	if !limited {
		entry.SourceRanges = []string{}
	}
}

func portsOf(balancer *source.Balancer) (ports []string) {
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
