package sitemap

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
)

// marks puts doctor's findings on the ways.
type marks struct {
	doctor.Index

	findings  []Finding
	positions map[doctor.Finding]int
}

func newMarks(findings []doctor.Finding) *marks {
	m := &marks{Index: doctor.NewIndex(findings), findings: []Finding{}, positions: map[doctor.Finding]int{}}
	for i, finding := range findings {
		m.findings, m.positions[finding] = append(m.findings, Finding{Finding: finding}), i
	}
	return m
}

// at returns the positions of findings, and gives a step to those that have none yet.
func (m *marks) at(step Step, findings []doctor.Finding) []int {
	positions := []int{}
	for _, finding := range findings {
		i := m.positions[finding]
		m.findings[i].Step, positions = cmp.Or(m.findings[i].Step, step), append(positions, i)
	}
	return positions
}

// on returns the findings of a way, the worst first. Its Backends must have theirs.
func (m *marks) on(way Way, claim *topology.Claim, answers []topology.Answer) []int {
	all := []int{}
	if entrance := claim.Entrance; entrance != nil {
		// These come first, since a Service that is reached directly is also the controller and the object.
		for _, balancer := range entrance.Balancers {
			all = append(all, m.at(AtAddress, m.OnObject(balancer.Service))...)
		}
		if entrance.Controller.Kind != "" { // An Ingress without a class has none to mark.
			all = append(all, m.at(AtController, slices.Concat(m.OnObject(entrance.Controller), m.OnAttachment(claim)))...)
		}
	}
	for _, front := range claim.Fronts {
		all = append(all, m.at(AtAddress, slices.Concat(m.OnObject(front.Router), m.OnFront(claim.Object, way.Name, front)))...)
	}
	onName, concerned := slices.Clone(m.OnObject(claim.Object)), []string{way.Object}
	for _, answer := range answers {
		onName, concerned = append(onName, m.OnObject(answer.Target)...), append(concerned, answer.Target.String())
	}
	for _, finding := range m.OnHost(way.Name) {
		if slices.Contains(concerned, finding.Object) {
			onName = append(onName, finding)
		}
	}
	for _, certificate := range claim.Certificates {
		onName = append(onName, m.OnCertificate(certificate)...)
	}
	all = append(all, m.at(AtName, onName)...)
	for _, backend := range way.Backends {
		all = append(all, backend.Findings...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
