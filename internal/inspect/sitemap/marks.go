package sitemap

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
)

// marks puts doctor's findings on the entries.
type marks struct {
	doctor.Index

	findings  []Marker
	positions map[doctor.Finding]int
}

func newMarks(findings []doctor.Finding) *marks {
	m := &marks{Index: doctor.NewIndex(findings), findings: []Marker{}, positions: map[doctor.Finding]int{}}
	for i, finding := range findings {
		m.findings, m.positions[finding] = append(m.findings, Marker{Finding: finding}), i
	}
	return m
}

// at returns the positions of findings, and gives a column to those that have none yet.
func (m *marks) at(column Column, findings []doctor.Finding) []int {
	positions := []int{}
	for _, finding := range findings {
		i := m.positions[finding]
		m.findings[i].Column, positions = cmp.Or(m.findings[i].Column, column), append(positions, i)
	}
	return positions
}

// on returns the findings of an entry, the worst first. Its Backends must have theirs.
func (m *marks) on(entry Entry, claim *topology.Claim, answers []topology.Answer) []int {
	all := []int{}
	if entryPoint := claim.EntryPoint; entryPoint != nil {
		// These come first, since a Service that is reached directly is also the controller and the object.
		for _, balancer := range entryPoint.Balancers {
			all = append(all, m.at(AtAddress, m.OnObject(balancer.Service))...)
		}
		if entryPoint.Controller.Kind != "" { // An Ingress without a class has none to mark.
			all = append(all, m.at(AtController, slices.Concat(m.OnObject(entryPoint.Controller), m.OnAttachment(claim), m.OnRules(claim)))...)
		}
	}
	for _, frontend := range claim.Frontends {
		all = append(all, m.at(AtAddress, slices.Concat(m.OnObject(frontend.Router), m.OnFrontend(claim.Object, entry.Name, frontend)))...)
	}
	onName, concerned := slices.Clone(m.OnObject(claim.Object)), []string{entry.Object}
	for _, answer := range answers {
		onName, concerned = append(onName, m.OnObject(answer.Target)...), append(concerned, answer.Target.String())
	}
	for _, finding := range m.OnHost(entry.Name) {
		if slices.Contains(concerned, finding.Object) {
			onName = append(onName, finding)
		}
	}
	for _, certificate := range claim.Certificates {
		onName = append(onName, m.OnCertificate(certificate)...)
	}
	all = append(all, m.at(AtName, onName)...)
	for _, backend := range entry.Backends {
		all = append(all, backend.Findings...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
