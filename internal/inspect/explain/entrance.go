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
)

// routerLink also reports whether something stands before the load balancer, which may change the port.
func (w *way) routerLink() (link *Link, forwarded bool) {
	link = newLink(Router)
	var fronted []string
	for _, claim := range w.chosen() {
		if claim.Object.Kind == object.Ingress {
			link.sees("Routers", cmp.Or(w.snapshot.Unseen(object.Router, ""), claim.FrontsUnseen))
		}
		for _, front := range claim.Fronts {
			w.judgeFront(link, claim, front)
			fronted = append(fronted, front.Addresses...)
		}
	}
	fronts := w.frontsOnTheWay()
	switch forwarded = len(fronts) > 0; {
	case !forwarded && len(fronted) > 0:
		link.say(None, "the name leads straight to the load balancer, not through the router")
	case forwarded && w.Port != 0 && link.State == Fine && !slices.ContainsFunc(fronts, func(front topology.Front) bool { return isBound(front, w.Port) }):
		link.say(Skipped, "no frontend that mirrors it has the port %d; whether another does is not known", w.Port)
	}
	for _, address := range w.addresses {
		if len(w.Addresses) > 0 && !w.has(address) && !slices.Contains(fronted, address) && w.model.EntranceAt(address) == nil && !w.isInside() {
			link.say(Skipped, "the name leads to %s; what passes requests on from there is not known", address)
			forwarded = true
		}
	}
	return link, forwarded
}

// frontsOnTheWay returns none if the name is known to lead past the router.
func (w *way) frontsOnTheWay() (fronts []topology.Front) {
	if len(w.addresses) > 0 && !slices.ContainsFunc(w.addresses, func(address string) bool { return !w.has(address) }) {
		return nil
	}
	for _, claim := range w.chosen() {
		fronts = append(fronts, claim.Fronts...)
	}
	return fronts
}

func isBound(front topology.Front, port int32) bool {
	return slices.ContainsFunc(front.Binds, func(bind string) bool { return strings.HasSuffix(bind, fmt.Sprint(":", port)) })
}

// isInside reports whether the name is that of a Service whose addresses are those of nodes or pods.
func (w *way) isInside() bool {
	return w.isDirect() && w.Balancers[0].Type != corev1.ServiceTypeLoadBalancer
}

func (w *way) judgeFront(link *Link, claim hostClaim, front topology.Front) {
	refusals := w.index.OnFront(claim.Object, claim.host, front)
	link.judge(refusals...)
	if front.Refusal != "" {
		return
	}
	subject := fmt.Sprintf("%s, frontend %s", front.Router, front.Name)
	if len(front.Binds) > 0 {
		subject += " at " + listed(front.Binds)
	}
	link.say(Fine, "%s, to the backend %s", subject, front.Backend)
	for _, finding := range w.index.OnObject(front.Router) {
		// A frontend that is in force outlives the trouble of the Router's other items, and of its login.
		link.weigh(finding, len(refusals) == 0 && front.Down && finding.Code == doctor.RouterNotReady)
	}
	switch {
	case link.State == Broken:
	case front.DryRun:
		link.say(Skipped, "%s is a dry run", front.Router)
	default:
		link.sees("whether the frontend "+front.Name+" is in force", front.Unseen)
	}
}

func (w *way) balancerLink(forwarded bool) *Link {
	link := newLink(LoadBalancer)
	if w.Managed != nil {
		link.judge(withCode(w.index.OnObject(w.managedRef()), doctor.LoadBalancerMissing)...)
	}
	for _, balancer := range w.Balancers {
		link.say(Fine, "%s", describe(balancer))
		if w.snapshot.FromFiles() && balancer.Type == corev1.ServiceTypeLoadBalancer && len(balancer.Addresses) == 0 {
			link.sees("its address", topology.ErrNotInFiles)
		}
		for _, finding := range w.index.OnObject(balancer.Service) {
			if finding.Code != doctor.PolicyViolated && finding.Code != doctor.ControllerWithoutPods {
				link.weigh(finding, finding.Severity == doctor.Error || finding.Code == doctor.LoadBalancerPending)
			}
		}
	}
	switch {
	case link.State == Broken:
	case len(w.Balancers) > 0:
		if w.Port != 0 && !forwarded && !slices.ContainsFunc(w.Balancers, w.opens) {
			link.judge(doctor.NewFinding(doctor.PortClosed, w.Balancers[0].Service, "the Service has no port %d", w.Port))
		} else if !forwarded && w.hasOtherSchemesPort() {
			link.judge(doctor.NewFinding(doctor.PortClosed, w.Balancers[0].Service, "the port %d is not for %s", w.Port, w.Scheme))
		}
	case !link.sees("the controller's Service", w.BalancersUnseen):
		if len(w.Addresses) > 0 {
			link.say(None, "at %s", listed(w.Addresses))
		}
	case len(w.Addresses) > 0:
		link.say(Skipped, "at %s, but by no Service: the controller has a load balancer of its own, or the nodes' network", listed(w.Addresses))
	default:
		link.sees("the controller's Service", errors.New("the controller has reported no address to find it by"))
	}
	return link
}

// hasOtherSchemesPort is for Ingresses, which have no listeners to tell.
func (w *way) hasOtherSchemesPort() bool {
	swapped := (w.Scheme == plain && w.Port == defaultPorts[secure]) || (w.Scheme == secure && w.Port == defaultPorts[plain])
	return swapped && len(w.matches) > 0 && w.matches[0].Object.Kind == object.Ingress
}

func (w *way) opens(balancer *topology.Balancer) bool {
	return (balancer.Type != corev1.ServiceTypeLoadBalancer && !w.isDirect()) || balancer.Type == corev1.ServiceTypeExternalName ||
		slices.ContainsFunc(balancer.Ports, func(port corev1.ServicePort) bool { return port.Port == w.Port || port.NodePort == w.Port })
}

func describe(balancer *topology.Balancer) string {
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
	return text + ", open to " + cmp.Or(strings.Join(balancer.SourceRanges, ", "), "everyone")
}

func (w *way) managedRef() object.Ref {
	return object.Ref{Kind: object.IngressController, Name: w.Managed.Name}
}

func (w *way) policyLink() *Link {
	link := newLink(Policy)
	if !link.sees("ExposurePolicies", w.snapshot.Unseen(object.ExposurePolicy, "")) {
		return link
	}
	var subjects []object.Ref
	for _, balancer := range w.Balancers {
		subjects = append(subjects, balancer.Service)
	}
	for _, one := range w.matches {
		for _, backend := range one.Backends {
			endpoints := object.Ref{Kind: "Endpoints", Namespace: backend.Service.Namespace, Name: backend.Service.Name}
			subjects = append(append(subjects, backend.Service, endpoints), backend.Slices...)
		}
	}
	for _, subject := range subjects {
		link.judge(withCode(w.index.OnObject(subject), doctor.PolicyViolated)...)
	}
	for _, gap := range w.report.NotChecked {
		if slices.Contains(gap.Checks, doctor.CheckPolicies) {
			link.sees("all that the policies cover", errors.New(gap.Cause))
		}
	}
	for _, policy := range w.snapshot.Policies() {
		if link.State == None || link.State == Fine {
			link.say(Fine, "%s has no objection", policy)
		}
		link.Notes = append(link.Notes, w.index.OnObject(policy)...)
	}
	return link
}

func (w *way) controllerLink(balancerBroken bool) *Link {
	link := newLink(Controller)
	if w.isDirect() {
		return link
	}
	if w.Controller.Name != "" && (w.Software != "" || w.Unseen != nil) {
		link.say(Fine, "%s", w.describeController())
	}
	link.sees(cmp.Or(w.Controller.String(), "IngressClasses"), w.Unseen)
	for _, claim := range w.chosen() {
		for _, finding := range withCode(w.index.OnObject(claim.Object), doctor.IngressClassMissing, doctor.IngressNotWatched, doctor.IngressWithoutClass) {
			link.weigh(finding, finding.Severity == doctor.Error || len(w.Addresses) == 0)
		}
		link.judge(withCode(w.index.OnAttachment(claim.Claim), doctor.GatewayMissing)...)
	}
	for _, balancer := range w.Balancers {
		link.judge(withCode(w.index.OnObject(balancer.Service), doctor.ControllerWithoutPods)...)
	}
	if w.Controller.Kind != object.IngressController {
		for _, finding := range w.index.OnObject(w.Controller) {
			link.weighAfter(finding, finding.Severity == doctor.Error, balancerBroken)
		}
	}
	if w.Managed != nil {
		// A controller that is not Ready may still serve, as during a roll-out.
		serves := meta.IsStatusConditionTrue(w.Managed.Status.Conditions, v1alpha1.ConditionAvailable)
		for _, finding := range w.index.OnObject(w.managedRef()) {
			if finding.Code != doctor.LoadBalancerMissing {
				link.weighAfter(finding, finding.Severity == doctor.Error && !serves, balancerBroken)
			}
		}
	}
	if link.State != Broken && link.State != Blocked {
		w.seePods(link, balancerBroken)
	}
	return link
}

func (w *way) judgeListeners(link *Link) {
	for _, one := range w.matches {
		if faulty, found := w.failingListener(one, func(l topology.Listener) bool { return l.Fault == "" }); found {
			link.judge(doctor.NewFinding(doctor.GatewayNotReady, w.Controller, "the listener on the port %d reports %s", faulty.Port, faulty.Fault))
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

func (w *way) describeController() string {
	text := w.Controller.String()
	if w.Software != "" {
		text += " (" + w.Software + ")"
	}
	if len(w.Balancers) > 0 && w.Balancers[0].Selects && w.Balancers[0].Unseen == nil {
		text += fmt.Sprintf(", ready pods: %d", w.Balancers[0].Ready)
	}
	return text
}

func (w *way) seePods(link *Link, balancerBroken bool) {
	const what = "the controller's pods"
	switch {
	case len(w.Balancers) > 0 && w.Balancers[0].Selects:
		link.sees(what, w.Balancers[0].Unseen)
	case w.Managed != nil && w.Managed.Status.AvailableReplicas > 0:
	case balancerBroken:
		link.raise(Blocked)
	case link.sees(what, w.BalancersUnseen):
		link.say(Skipped, "no Service selects its pods, so they are not checked")
	}
}
