package explain

import (
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/source"
)

// judgePorts makes a note of the fault of a port that the request does not use.
func (b *branch) judgePorts(link *Link, balancer *source.Balancer) {
	for _, port := range balancer.Ports {
		for _, finding := range b.index.OnPort(balancer.Service, port.Port) {
			link.weigh(finding, finding.Severity == reconcile.SeverityError && (b.Port == 0 || b.Port == port.Port))
		}
	}
}

// judgeSettings weighs what holds for every rule of the controller.
func (b *branch) judgeSettings(link *Link) {
	for _, workload := range b.Workloads {
		link.judge(bearingOn(link, b.index.OnObject(doctor.SettingsOf(workload)))...)
	}
}

// judgeUnusedCertificate reports whether a certificate is listed for the host in vain.
func (b *branch) judgeUnusedCertificate(link *Link) (unused bool) {
	for _, claim := range b.claims {
		for _, certificate := range claim.Certificates {
			for _, finding := range withCode(b.index.OnCertificate(certificate), doctor.TLSHostWithoutRule) {
				link.weigh(finding, true)
				unused = true
			}
		}
	}
	return unused
}

// judgeLastHop weighs what keeps the controller from pods, ready or not.
func (b *branch) judgeLastHop(link *Link, backend source.Backend, findings []doctor.Finding) {
	link.judge(withCode(findings, doctor.TargetPortMissing, doctor.TargetPortUndeclared, doctor.NetworkPolicyBlocks)...)
	if unseen := b.snapshot.NetworkPoliciesUnseen(backend.Service.Namespace); unseen != nil && !b.IsDirect() {
		link.say(Skipped, "NetworkPolicies are not checked: %s", briefly(unseen))
	}
}
