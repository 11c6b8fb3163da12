package plan

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/service"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/routing"
)

// cause is a condition's reason and message. The zero value means none.
type cause struct{ reason, message string }

// Status returns what is in force. failure is why the plan's changes could not all be made, or nil.
func Status(o *Observed, p Plan, failure error) v1alpha1.IngressControllerStatus {
	controller := o.Controller
	status := *controller.Status.DeepCopy()
	status.ObservedGeneration = controller.Generation
	p.Service.Memory.Store(&status)
	status.Scope, status.Serving, status.LastSpec = p.Service.Access.Scope, o.serving(), p.lastSpec(o)
	status.Addresses, status.AvailableReplicas = o.addresses(p.Service.Own), o.availablePods()

	setEnforcement(&status, controller, &p.Service)

	// set gives a condition the status trueWithCause if there is a cause, and otherwise the opposite.
	set := func(conditionType string, trueWithCause bool, found, otherwise cause) {
		shown := cmp.Or(found, otherwise)
		condition.Set(&status.Conditions, controller.Generation, conditionType, trueWithCause == (found != cause{}), shown.reason, shown.message)
	}
	var noBalancer, recreate cause
	if controller.Spec.Publish.Type == v1alpha1.PublishLoadBalancer {
		noBalancer = o.loadBalancerFault(p.Service.Own)
		set(v1alpha1.ConditionLoadBalancerReady, false, noBalancer, cause{"LoadBalancerProvisioned", "the load balancer has an address"})
	}
	if p.RecreateRequired != "" {
		recreate = cause{v1alpha1.ConditionRecreateRequired, p.RecreateRequired}
	}
	degraded := cmp.Or(p.fault(failure), o.podFault(), o.current().fault)
	if noBalancer.reason == loadBalancerFailed {
		degraded = cmp.Or(degraded, noBalancer)
	}
	unavailable := unavailability(status, noBalancer)
	progressing := p.progress(o)

	set(v1alpha1.ConditionAvailable, false, unavailable, cause{"Serving", "a pod serves, and there is an address"})
	set(v1alpha1.ConditionProgressing, true, progressing, cause{"Settled", "nothing is being replaced"})
	set(v1alpha1.ConditionDegraded, true, degraded, cause{"AsAsked", "nothing is wrong"})
	set(v1alpha1.ConditionRecreateRequired, true, recreate, cause{"NotRequired", "no change waits for publish.recreate"})
	set(v1alpha1.ConditionReady, false, cmp.Or(degraded, recreate, unavailable, noBalancer, progressing),
		cause{"Serving", "serving at " + strings.Join(status.Addresses, ", ")})
	if engine := routing.TraitsOf(cmp.Or(status.Serving.Engine, controller.Spec.Engine)); engine.Successor != "" {
		condition.Set(&status.Conditions, controller.Generation, v1alpha1.ConditionEngineRetired, true, "NoMoreFixes",
			fmt.Sprintf("%s is retired and gets no more security fixes: change engine to %s, which keeps the address and the class", engine.Title,
				engine.Successor))
	} else {
		meta.RemoveStatusCondition(&status.Conditions, v1alpha1.ConditionEngineRetired)
	}
	return status
}

// Unread returns the status of an IngressController whose objects could not be read. What was in force is kept.
func Unread(controller *v1alpha1.IngressController, failure error) v1alpha1.IngressControllerStatus {
	status := *controller.Status.DeepCopy()
	status.ObservedGeneration = controller.Generation
	condition.Set(&status.Conditions, controller.Generation, v1alpha1.ConditionDegraded, true, "ReadFailed", failure.Error())
	condition.Set(&status.Conditions, controller.Generation, v1alpha1.ConditionReady, false, "ReadFailed", failure.Error())
	return status
}

func (p *Plan) fault(failure error) cause {
	if failure != nil {
		return cause{"WriteFailed", failure.Error()}
	}
	if len(p.Problems) == 0 {
		return cause{}
	}
	var messages []string
	for _, problem := range p.Problems {
		messages = append(messages, problem.Message)
	}
	return cause{p.Problems[0].Reason, strings.Join(messages, ". ")}
}

func unavailability(status v1alpha1.IngressControllerStatus, noBalancer cause) cause {
	switch {
	case status.AvailableReplicas == 0:
		return cause{"NoPodAvailable", "none of the engine's pods is available"}
	case len(status.Addresses) == 0:
		return cmp.Or(noBalancer, cause{"NoAddress", "there is no address yet"})
	}
	return cause{}
}

func (p *Plan) progress(o *Observed) cause {
	switch own := p.Service.Own; {
	case own != nil && own.DeletionTimestamp != nil:
		return cause{"ServiceTerminating", "the Service is made again once these finalizers have let it go: " + strings.Join(own.Finalizers, ", ")}
	case p.AwaitsImages != "":
		return cause{"AwaitingImages", p.AwaitsImages}
	case own != nil && p.Service.AwaitsPods:
		return cause{"AwaitingPods", "the adopted Service leads to its earlier pods until one of the new ones is available"}
	case own != nil && p.Service.AwaitsAddress:
		return cause{"AwaitingInternalAddress", "the load balancer has yet to give up its external address; ranges that let everyone in wait for that"}
	case o.former().object != nil:
		return cause{"ChangingWorkload", fmt.Sprintf("the %s goes once all pods of the %s are available", workload.RefOf(o.former().object),
			workload.KindOf(&o.Controller.Spec).Kind)}
	case o.current().hasOldPods:
		return cause{"RollingOut", "the pods are being replaced"}
	}
	return cause{}
}

const loadBalancerFailed = "LoadBalancerFailed"

func (o *Observed) loadBalancerFault(own *corev1.Service) cause {
	if own == nil {
		return cause{"ServiceNotFound", "there is no Service"}
	}
	given := service.LoadBalancerAddresses(own)
	switch {
	case len(given) == 0 && o.LoadBalancerWarning != "":
		return cause{loadBalancerFailed, o.LoadBalancerWarning}
	case len(given) == 0:
		return cause{"LoadBalancerPending", "the Service has no address yet; a cluster with no provider of load balancers needs another publish.type"}
	}
	for _, wanted := range o.Controller.Spec.Publish.Addresses {
		// A host name or an ID cannot be compared.
		ip, err := netip.ParseAddr(wanted)
		if err == nil && own.Status.LoadBalancer.Ingress[0].IP != "" && !slices.Contains(given, ip.String()) {
			return cause{"AddressNotAssigned", fmt.Sprintf("the load balancer has %s and not %s: see the Service's Events", strings.Join(given, ", "), wanted)}
		}
	}
	return cause{}
}

func (o *Observed) addresses(own *corev1.Service) []string {
	var found []string
	switch publish := o.Controller.Spec.Publish; {
	case own == nil:
	case publish.Type == v1alpha1.PublishLoadBalancer:
		found = append(service.LoadBalancerAddresses(own), own.Spec.ExternalIPs...)
	case publish.Type == v1alpha1.PublishPrivate:
		found = own.Spec.ClusterIPs
	case len(publish.Addresses) > 0:
		found = publish.Addresses
	case len(own.Spec.ExternalIPs) > 0:
		found = own.Spec.ExternalIPs
	default:
		found = o.nodeAddresses()
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}

// nodeAddresses returns those of the nodes with a ready pod: external ones, or else internal.
func (o *Observed) nodeAddresses() (found []string) {
	for _, pod := range o.Pods {
		node := o.Nodes[pod.Spec.NodeName]
		_, ready := podinfo.Ready(&pod)
		if node == nil || !ready || pod.DeletionTimestamp != nil {
			continue
		}
		byType := map[corev1.NodeAddressType][]string{}
		for _, address := range node.Status.Addresses {
			byType[address.Type] = append(byType[address.Type], address.Address)
		}
		if external := byType[corev1.NodeExternalIP]; len(external) > 0 {
			found = append(found, external...)
		} else {
			found = append(found, byType[corev1.NodeInternalIP]...)
		}
	}
	return found
}
