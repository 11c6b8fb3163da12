package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/source"
)

func (b *branch) balancerLink(forwarded bool) *Link {
	link := newLink(topology.StepLoadBalancer)
	if b.Managed != nil {
		link.judge(bearingOn(link, b.index.OnObject(b.managedRef()))...)
	}
	for _, balancer := range b.balancers() {
		link.say(Fine, "%s", describe(balancer))
		if b.snapshot.FromFiles() && balancer.Type == corev1.ServiceTypeLoadBalancer && len(balancer.Addresses) == 0 {
			link.sees("its address", source.ErrNotInFiles)
		}
		for _, finding := range bearingOn(link, b.index.OnObject(balancer.Service)) {
			link.weigh(finding, finding.Severity == reconcile.SeverityError || finding.Code == doctor.LoadBalancerPending)
		}
		b.judgePorts(link, balancer)
	}
	if len(b.HostPorts) > 0 {
		link.say(Fine, "%s", b.describeHostPorts())
	}
	onNodes := slices.ContainsFunc(b.HostPorts, func(port corev1.ContainerPort) bool { return b.Port == 0 || forwarded || port.HostPort == b.Port })
	switch {
	case link.State == Broken || onNodes:
	case len(b.Balancers) == 0 && len(b.HostPorts) > 0:
		link.judge(doctor.NewFinding(doctor.PortClosed, b.Workloads[0].Ref, "its pods have no host port %d", b.Port))
	case len(b.Balancers) > 0:
		if b.Port != 0 && !forwarded && !slices.ContainsFunc(b.Balancers, b.opens) {
			link.judge(doctor.NewFinding(doctor.PortClosed, b.Balancers[0].Service, "the Service has no port %d", b.Port))
		} else if !forwarded && b.hasOtherSchemesPort() {
			link.judge(doctor.NewFinding(doctor.PortClosed, b.Balancers[0].Service, "the port %d is not for %s", b.Port, b.Scheme))
		}
	case !link.sees("the controller's Service", b.BalancersUnseen):
		if len(b.Addresses) > 0 {
			link.say(None, "at %s", listed(b.Addresses))
		}
	case len(b.Addresses) > 0:
		link.say(Skipped, "at %s, but by no Service: the controller has a load balancer of its own, or the nodes' network", listed(b.Addresses))
	default:
		link.sees("the controller's Service", errors.New("the controller has reported no address to find it by"))
	}
	return link
}

func (b *branch) describeHostPorts() string {
	var owners, ports []string
	for _, workload := range b.Workloads {
		for _, port := range workload.HostPorts() {
			owners, ports = source.AppendNew(owners, workload.Ref.String()), source.AppendNew(ports, fmt.Sprint(port.HostPort))
		}
	}
	return listed(owners) + " on its nodes' ports " + listed(ports)
}

// hasOtherSchemesPort is for objects that have no listeners to tell.
func (b *branch) hasOtherSchemesPort() bool {
	swapped := (b.Scheme == plain && b.Port == defaultPorts[secure]) || (b.Scheme == secure && b.Port == defaultPorts[plain])
	return swapped && len(b.matches) > 0 && routesWithoutListeners(b.matches[0].Object)
}

func (b *branch) opens(balancer *source.Balancer) bool {
	return (balancer.Type != corev1.ServiceTypeLoadBalancer && !b.IsDirect()) || balancer.Type == corev1.ServiceTypeExternalName ||
		slices.ContainsFunc(balancer.Ports, func(port corev1.ServicePort) bool { return port.Port == b.Port || port.NodePort == b.Port })
}

func describe(balancer *source.Balancer) string {
	text := balancer.Service.String()
	if len(balancer.Addresses) > 0 {
		text += " at " + listed(balancer.Addresses)
	}
	if balancer.Type != corev1.ServiceTypeLoadBalancer {
		return text + ", of the type " + string(balancer.Type)
	}
	if balancer.Scope != "" {
		text += ", " + strings.ToLower(string(balancer.Scope))
	}
	return text + ", " + describeSources(balancer.Access)
}

func describeSources(access platform.Access) string {
	ranges := strings.Join(access.Ranges, ", ")
	switch verdict := access.RangesVerdict; {
	case ranges == "":
		return "open to everyone"
	case verdict.Enforcement == platform.NotEnforced:
		return "not limited to its source ranges " + ranges
	case verdict.Enforcement == platform.Unknown:
		return "perhaps not limited to its source ranges " + ranges + ": " + verdict.Reason
	case len(access.Bypasses) > 0:
		return "open to " + ranges + ", and to whoever reaches " + strings.Join(access.Bypasses, " or ")
	}
	return "open to " + ranges
}

func (b *branch) managedRef() object.Ref {
	return object.Ref{Kind: object.IngressController, Name: b.Managed.Name}
}

func (b *branch) policyLink() *Link {
	link := newLink(topology.StepPolicy)
	if !link.sees("ExposurePolicies", b.snapshot.Unseen(object.ExposurePolicy, "")) {
		return link
	}
	var subjects []object.Ref
	for _, claim := range b.chosen() {
		subjects = append(subjects, claim.Object)
	}
	for _, balancer := range b.Balancers {
		subjects = source.AppendNew(subjects, balancer.Service)
	}
	for _, one := range b.matches {
		for _, backend := range one.Backends {
			endpoints := object.Ref{Kind: object.Endpoints, Namespace: backend.Service.Namespace, Name: backend.Service.Name}
			subjects = append(append(subjects, backend.Service, endpoints), backend.Slices...)
		}
	}
	for _, subject := range subjects {
		link.judge(bearingOn(link, b.index.OnObject(subject))...)
	}
	for _, gap := range b.report.NotChecked {
		if slices.Contains(gap.Checks, doctor.CheckPolicies) {
			link.sees("all that the policies cover", errors.New(gap.Cause))
		}
	}
	for _, policy := range b.snapshot.Policies() {
		if link.State == None || link.State == Fine {
			link.say(Fine, "%s has no objection", policy)
		}
		link.Notes = append(link.Notes, b.index.OnObject(policy)...)
	}
	return link
}

func (b *branch) controllerLink(balancerBroken bool) *Link {
	link := newLink(topology.StepController)
	if b.IsDirect() {
		return link
	}
	if b.Controller.Name != "" && (b.Software != "" || b.Unseen != nil) {
		link.say(Fine, "%s", b.describeController())
	}
	link.sees(cmp.Or(b.Controller.String(), "IngressClasses"), b.Unseen)
	for _, claim := range b.chosen() {
		if claim.Object == b.Controller {
			continue // Its findings are weighed below.
		}
		for _, finding := range bearingOn(link, b.index.OnObject(claim.Object)) {
			link.weigh(finding, finding.Severity == reconcile.SeverityError || len(b.Addresses) == 0)
		}
		link.judge(bearingOn(link, b.index.OnAttachment(claim))...)
	}
	for _, balancer := range b.Balancers {
		link.judge(bearingOn(link, b.index.OnObject(balancer.Service))...)
	}
	if b.Controller.Kind != object.IngressController {
		for _, finding := range b.index.OnObject(b.Controller) {
			link.weighAfter(finding, finding.Severity == reconcile.SeverityError, balancerBroken)
		}
	}
	if b.Managed != nil {
		// A controller that is not Ready may still serve, as during a roll-out.
		serves := meta.IsStatusConditionTrue(b.Managed.Status.Conditions, v1alpha1.ConditionAvailable)
		for _, finding := range bearingOn(link, b.index.OnObject(b.managedRef())) {
			link.weighAfter(finding, finding.Severity == reconcile.SeverityError && !serves, balancerBroken)
		}
	}
	if link.State != Broken && link.State != Blocked {
		b.seePods(link, balancerBroken)
	}
	return link
}

func (b *branch) judgeListeners(link *Link) {
	for _, one := range b.matches {
		if faulty, found := b.failingListener(one, func(l source.Listener) bool { return l.Fault == "" }); found {
			link.judge(doctor.NewFinding(doctor.GatewayNotReady, b.Controller, "the listener on the port %d reports %s", faulty.Port, faulty.Fault))
		}
	}
}

// weighAfter leaves out a controller's complaint that a broken load balancer accounts for.
func (l *Link) weighAfter(finding doctor.Finding, breaks, balancerBroken bool) {
	if breaks && balancerBroken {
		l.raise(Blocked)
	} else {
		l.weigh(finding, breaks)
	}
}

func (b *branch) describeController() string {
	text := b.Controller.String()
	if b.Software != "" {
		text += " (" + b.Software + ")"
	}
	if len(b.Balancers) > 0 && b.Balancers[0].Selects && b.Balancers[0].Unseen == nil {
		text += fmt.Sprintf(", ready pods: %d", b.Balancers[0].Ready)
	}
	return text
}

func (b *branch) seePods(link *Link, balancerBroken bool) {
	const what = "the controller's pods"
	switch {
	case len(b.Balancers) > 0 && b.Balancers[0].Selects:
		link.sees(what, b.Balancers[0].Unseen)
	case b.Managed != nil && b.Managed.Status.AvailableReplicas > 0:
	case balancerBroken:
		link.raise(Blocked)
	case link.sees(what, b.BalancersUnseen):
		link.say(Skipped, "no Service selects its pods, so they are not checked")
	}
}
