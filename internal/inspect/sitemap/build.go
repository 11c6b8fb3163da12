package sitemap

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	dnsclaim "github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/source"
)

type builder struct {
	model *topology.Model
	marks *marks
}

// Build leaves the Source, the Time and the Version to its caller.
func Build(model *topology.Model, report doctor.Report) *Map {
	b, entries := &builder{model: model, marks: newMarks(report.Findings)}, []Entry{}
	for _, way := range model.Ways() {
		entries = append(entries, b.entry(way))
	}
	entries = append(entries, b.inferred(report.NotRead)...)
	slices.SortStableFunc(entries, func(a, b Entry) int { return a.Exposure.Compare(b.Exposure) })
	return &Map{
		Entries: entries, Findings: b.marks.findings, NotChecked: append(slices.Clip(report.NotChecked), report.BrokenFiles()...),
		Skipped: report.Skipped, NotRead: report.NotRead, Notes: report.Notes,
	}
}

func (b *builder) entry(way topology.Way) Entry {
	claim, answers := way.Claim, way.Answers
	entry := Entry{
		Object: claim.Object.String(), Verdict: way.Verdict,
		DNS: []Record{}, Frontends: []Frontend{}, LoadBalancers: []string{}, Ports: []string{}, Certificates: []Certificate{}, Backends: []Backend{},
	}
	if way.Name != nil {
		entry.Name = cmp.Or(way.Name.Host, AnyName)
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
		enter(&entry, claim)
	}
	for _, certificate := range claim.Certificates {
		shown := Certificate{Secret: certificate.Secret.String()}
		if certificate.Leaf != nil {
			shown.Expires = certificate.Leaf.NotAfter
		}
		entry.Certificates = append(entry.Certificates, shown)
	}
	for i, rule := range claim.Rules {
		// A router of Traefik's has a rule for each of its entry points, and one that redirects does not lead to its backends.
		if rule.Lane != "" && (rule.Redirect != "" || (i > 0 && rule.Path == claim.Rules[i-1].Path && rule.ActsLike(&claim.Rules[i-1]))) {
			continue
		}
		entry.Backends = append(entry.Backends, b.backends(way, rule)...)
	}
	entry.Findings = b.marks.on(entry, claim, answers)
	return entry
}

func (b *builder) backends(way topology.Way, rule source.Rule) (all []Backend) {
	claim := way.Claim
	guards := b.model.Guards(claim, rule, "", "")
	for _, backend := range rule.Backends {
		shown := Backend{Path: rule.Path, Service: backend.Service.String(), Port: backend.Port, Guards: guards}
		shown.Findings = b.marks.at(AtService, b.marks.OnBackend(claim.Object, backend))
		if backend.Presence == source.Present && backend.Unseen == nil {
			shown.Ready = new(len(backend.Ready))
		} else if way.Name == nil && claim.EntryPoint.IsDirect() && claim.EntryPoint.Balancers[0].Unseen == nil {
			shown.Ready = &claim.EntryPoint.Balancers[0].Ready
		}
		all = append(all, shown)
	}
	return all
}

func enter(entry *Entry, claim *topology.Claim) {
	if !claim.EntryPoint.IsDirect() {
		entry.Controller = claim.EntryPoint.Controller.String()
	}
	for _, balancer := range claim.Balancers() {
		entry.LoadBalancers = append(entry.LoadBalancers, balancer.Service.String())
		entry.Ports = append(entry.Ports, portsOf(balancer)...)
		entry.OnNodes = entry.OnNodes || balancer.Type == corev1.ServiceTypeNodePort
	}
	for _, port := range claim.HostPorts() {
		entry.HostPorts = append(entry.HostPorts, fmt.Sprintf("%d/%s", port.HostPort, port.Protocol))
	}
	if len(entry.LoadBalancers) == 0 && len(entry.HostPorts) > 0 {
		entry.Ports, entry.OnNodes = entry.HostPorts, true
	}
}

// recordOf shortens the records of a name that so many objects share that they would fill the page.
func recordOf(answer topology.Answer) Record {
	shown := Record{Target: answer.Target.Name, State: answer.State, Records: answer.Does.String()}
	if len(answer.Claimants)*answer.Does.Count() > dnsclaim.MaxRecords {
		shown.Records = reconcile.Shorten(shown.Records)
	}
	return shown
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
