package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/networkpolicy"
	"github.com/portico-k8s/portico/internal/source"
)

// The codes of this check.
const (
	BackendProtocolDiffers Code = "BackendProtocolDiffers"
	TargetPortMissing      Code = "TargetPortMissing"
	TargetPortUndeclared   Code = "TargetPortUndeclared"
	NetworkPolicyBlocks    Code = "NetworkPolicyBlocks"
)

var podsCheck = check{
	name:  "pods",
	reads: []*store.Kind{store.Services, store.Ingresses},
	run:   (*checker).checkPods,
	codes: []Entry{
		{
			Code: BackendProtocolDiffers, Severity: reconcile.SeverityError, Step: topology.StepService,
			Cause: "A controller calls a port in a protocol that the port does not speak, such as plain HTTP to HTTPS or gRPC",
			Fix:   "Tell the controller the port's protocol, or use another port",
		},
		{
			Code: TargetPortMissing, Severity: reconcile.SeverityError, Step: topology.StepEndpoints,
			Cause: "A Service's `targetPort` is a name that none of its pods' ports has",
			Fix:   "Use the name or the number of one of the containers' ports",
		},
		{
			Code: TargetPortUndeclared, Severity: reconcile.SeverityWarning, Step: topology.StepEndpoints,
			Cause: "A Service leads to none of the ports that its pods declare",
			Fix:   "Correct the Service's `targetPort`, or declare the port if the container does listen on it",
		},
		{
			Code: NetworkPolicyBlocks, Severity: reconcile.SeverityError, Step: topology.StepEndpoints,
			Cause: "NetworkPolicies keep the controller from a backend's pods, on the way in or on the controller's way out",
			Fix:   "Add a rule for the other end's namespace and pods, and for the pods' port rather than the Service's",
		},
	},
}

// lastHop judges the way from a controller to the pods.
type lastHop struct {
	*checker

	services   map[object.Ref]*corev1.Service
	namespaces map[string]*corev1.Namespace
	// running has Pods, and planned the templates of workloads.
	running, planned topology.PodIndex
	selected         map[*corev1.Service][]*routing.Workload
	policies         networkpolicy.Policies
}

// target is a port of a Service, with the pods that are known to be behind it.
type target struct {
	source.Backend

	service *corev1.Service
	port    corev1.ServicePort
	pods    []*routing.Workload
}

func (t target) topic() Topic { return Topic{Via: t.Service, Port: t.Port} }

func (c *checker) newLastHop() *lastHop {
	h := &lastHop{
		checker: c, services: map[object.Ref]*corev1.Service{}, namespaces: map[string]*corev1.Namespace{},
		running: topology.IndexPods(c.network.pods.items), planned: topology.IndexPods(slices.Concat(c.model.Workloads, c.network.sets.items)),
		selected: map[*corev1.Service][]*routing.Workload{}, policies: networkpolicy.Index(c.network.policies.items),
	}
	for _, service := range listed[*corev1.Service](c.Snapshot, object.Service) {
		h.services[object.RefOf(object.Service, service)] = service
	}
	for _, namespace := range listed[*corev1.Namespace](c.Snapshot, object.Namespace) {
		h.namespaces[namespace.Name] = namespace
	}
	return h
}

func (c *checker) checkPods() {
	h, controllers := c.newLastHop(), map[object.Ref]*served{}
	ingresses := map[object.Ref]*networkingv1.Ingress{}
	for _, controller := range c.byController() {
		for _, ingress := range controller.ingresses {
			controllers[object.RefOf(object.Ingress, ingress)], ingresses[object.RefOf(object.Ingress, ingress)] = controller, ingress
		}
	}
	for _, name := range c.model.Names {
		for _, claim := range name.Claims {
			controller := controllers[claim.Object]
			reviewed := controller != nil && !controller.Guessed && routing.ReviewerOf(controller.Engine) != nil
			if reviewed {
				h.checkExternalNames(controller.Controller, claim)
			}
			for _, to := range h.targetsOf(claim) {
				h.checkTargetPort(claim.Object, to)
				h.checkNetworkPolicies(claim, to)
				if reviewed {
					h.checkProtocol(controller.Controller, ingresses[claim.Object], to)
				}
			}
		}
	}
}

func (h *lastHop) targetsOf(claim *topology.Claim) (targets []target) {
	for _, rule := range claim.Rules {
		for _, backend := range rule.Backends {
			service := h.services[backend.Service]
			if backend.Presence != source.Present || service == nil || claim.EntryPoint == nil || rule.Redirect != "" {
				continue
			}
			if at := slices.IndexFunc(service.Spec.Ports, func(port corev1.ServicePort) bool {
				return (port.Name == backend.Port || strconv.Itoa(int(port.Port)) == backend.Port) && cmp.Or(port.Protocol, corev1.ProtocolTCP) == backend.Protocol
			}); at >= 0 {
				targets = append(targets, target{backend, service, service.Spec.Ports[at], h.podsOf(service)})
			}
		}
	}
	return targets
}

// podsOf prefers Pods to templates.
func (h *lastHop) podsOf(service *corev1.Service) []*routing.Workload {
	pods, known := h.selected[service]
	if !known {
		isStopped := func(one *routing.Workload) bool { return one.Stopped }
		if pods = slices.DeleteFunc(h.running.SelectedBy(service), isStopped); len(pods) == 0 || h.fromFiles {
			pods = append(pods, slices.DeleteFunc(h.planned.SelectedBy(service), isStopped)...)
		}
		h.selected[service] = pods
	}
	return pods
}

func (h *lastHop) checkExternalNames(controller routing.Controller, claim *topology.Claim) {
	obstacle := routing.ReviewerOf(controller.Engine).ExternalNames(controller.Setup())
	for _, rule := range claim.Rules {
		for _, backend := range rule.Backends {
			if backend.Presence == source.External && obstacle != "" {
				h.findWithFix(target{Backend: backend}.topic(), BackendRefused, claim.Object, "Change that option, or use a Service with an EndpointSlice of your own",
					fmt.Sprintf("%s does not follow the ExternalName Service %s %s", controller.Engine.Title, pathOf(backend.Service), obstacle))
			}
		}
	}
}

func (h *lastHop) checkProtocol(controller routing.Controller, ingress *networkingv1.Ingress, to target) {
	called, fix := routing.ReviewerOf(controller.Engine).Speaks(controller.Setup(), ingress, to.service, to.port)
	if spoken, sign := routing.Spoken(to.service, to.port, to.pods); !routing.Understands(spoken, called) {
		h.findWithFix(to.topic(), BackendProtocolDiffers, object.RefOf(object.Ingress, ingress), fix(spoken),
			fmt.Sprintf("%s speaks %s to the port %s of the Service %s, which by %s takes %s",
				controller.Engine.Title, called, to.Port, pathOf(to.Service), sign, spoken))
	}
}

func (h *lastHop) checkTargetPort(owner object.Ref, to target) {
	namespace := to.Service.Namespace
	unseen := cmp.Or(h.Unseen(object.Deployment, namespace), h.Unseen(object.DaemonSet, namespace), h.network.sets.errIn(namespace))
	if len(to.service.Spec.Selector) == 0 || !h.seesOptional(unseen, "list the workloads behind Services") || len(to.pods) == 0 {
		return
	}
	all := func(holds func(*routing.Workload) bool) bool {
		return !slices.ContainsFunc(to.pods, func(pod *routing.Workload) bool { return !holds(pod) })
	}
	switch named := to.port.TargetPort.Type == intstr.String; {
	case named && len(to.Ready) == 0 && !h.isPlaceholder(to.port.TargetPort.StrVal) && all(func(pod *routing.Workload) bool { return pod.Target(to.port) == 0 }):
		h.findOn(to.topic(), TargetPortMissing, owner, "the Service %s leads to the port %q, and %s has none of that name",
			pathOf(to.Service), to.port.TargetPort.StrVal, to.pods[0].Ref)
	case !named && to.Protocol == corev1.ProtocolTCP && all(func(pod *routing.Workload) bool { return pod.Misses(to.service, to.port) }):
		var declared []string
		for _, port := range to.pods[0].Ports() {
			declared = append(declared, fmt.Sprint(port.ContainerPort))
		}
		h.findOn(to.topic(), TargetPortUndeclared, owner, "the Service %s leads to the port %d, and %s declares only %s",
			pathOf(to.Service), to.pods[0].Target(to.port), to.pods[0].Ref, join(declared))
	}
}
