package doctor

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/ingresscontroller"
)

// The codes of this check.
const (
	ExternalIPsUsed         Code = "ExternalIPsUsed"
	InternalAddressIsPublic Code = "InternalAddressIsPublic"
	SourceRangesDiffer      Code = "SourceRangesDiffer"
	AccessNotEnforced       Code = "AccessNotEnforced"
	LoadBalancerUnusable    Code = "LoadBalancerUnusable"
	LoadBalancerPending     Code = "LoadBalancerPending"
	LoadBalancerMissing     Code = "LoadBalancerMissing"
	ControllerWithoutPods   Code = "ControllerWithoutPods"
)

var servicesCheck = check{
	name:  "services",
	reads: []*store.Kind{store.Services, store.IngressControllers},
	run:   (*checker).checkServices,
	codes: []Entry{
		{
			Code: ExternalIPsUsed, Severity: reconcile.SeverityWarning, Step: topology.StepLoadBalancer,
			Cause: "A Service has the deprecated `spec.externalIPs`, which can take over any address's traffic",
			Fix:   "Use a Service of type LoadBalancer, and refuse the field with an ExposurePolicy",
		},
		{
			Code: InternalAddressIsPublic, Severity: reconcile.SeverityError, Step: topology.StepLoadBalancer,
			Cause: "A load balancer that should be internal has a public IPv4 address",
			Fix:   "Recreate the Service, since most platforms read the scope only once",
		},
		{
			Code: SourceRangesDiffer, Severity: reconcile.SeverityError, Step: topology.StepLoadBalancer,
			Cause: "The source ranges in force are not those that were asked for",
			Fix:   "Make the lists agree. For an IngressController, `portico plan` shows what holds the change up",
		},
		{
			Code: AccessNotEnforced, Severity: reconcile.SeverityError, Step: topology.StepLoadBalancer,
			Cause: "A load balancer's platform ignores, inverts or overrides its scope or its source ranges",
			Fix:   "Write them in a form that the platform enforces, or limit access in another way",
		},
		{
			Code: LoadBalancerUnusable, Severity: reconcile.SeverityError, Step: topology.StepLoadBalancer,
			Cause: "A Service has settings with which its platform refuses it, or passes no traffic",
			Fix:   "Change the Service as the cause says",
		},
		{
			Code: LoadBalancerPending, Severity: reconcile.SeverityWarning, Step: topology.StepLoadBalancer,
			Cause: "A Service of type LoadBalancer has no address",
			Fix:   "Read the Service's Events, and check that a provider of load balancers runs and has a free address",
		},
		{
			Code: LoadBalancerMissing, Severity: reconcile.SeverityError, Step: topology.StepLoadBalancer,
			Cause: "An IngressController's Service does not exist",
			Fix:   "Check that the operator runs, and read the IngressController's conditions",
		},
		{
			Code: ControllerWithoutPods, Severity: reconcile.SeverityError, Step: topology.StepController,
			Cause: "The Service of an ingress controller or a Gateway has no ready endpoint",
			Fix:   "Check the controller's replicas, and its pods' Events and logs",
		},
	},
}

func (c *checker) checkServices() {
	owners := map[object.Ref]*v1alpha1.IngressController{}
	for _, controller := range c.model.Classes.Controllers {
		owners[ingresscontroller.ServiceOf(controller)] = controller
	}
	for _, service := range listed[*corev1.Service](c.Snapshot, object.Service) {
		if addresses := service.Spec.ExternalIPs; len(addresses) > 0 {
			c.find(ExternalIPsUsed, object.RefOf(object.Service, service), "spec.externalIPs is deprecated, and holds %s", join(addresses))
		}
		if service.Spec.Type == corev1.ServiceTypeLoadBalancer {
			owner := owners[object.RefOf(object.Service, service)]
			c.checkScope(service, owner)
			c.checkRanges(service, owner)
		}
	}
	for _, balancer := range c.model.Balancers {
		if balancer.Type != corev1.ServiceTypeLoadBalancer {
			continue
		}
		c.checkEnforcement(balancer)
		for _, fault := range platform.SureFaults(balancer.Full, balancer.Access) {
			c.find(LoadBalancerUnusable, balancer.Service, "%s", fault)
		}
		if len(balancer.Addresses) == 0 && !c.fromFiles {
			c.find(LoadBalancerPending, balancer.Service, "the load balancer has no address")
		}
	}
	for _, entry := range c.model.EntryPoints {
		if !entry.IsDirect() {
			c.checkBalancers(entry)
		}
	}
}

func (c *checker) checkBalancers(entry *source.EntryPoint) {
	serving := entry.Controller.Kind == object.IngressController && entry.Managed.Status.Serving.ClassName != ""
	if serving && len(entry.Balancers) == 0 && entry.BalancersUnseen == nil {
		c.find(LoadBalancerMissing, entry.Controller, "there is no Service %s", pathOf(ingresscontroller.ServiceOf(entry.Managed)))
	}
	for _, balancer := range entry.Balancers {
		if balancer.Selects && balancer.Ready == 0 && balancer.Unseen == nil {
			c.find(ControllerWithoutPods, balancer.Service, "no ready pod of the controller is behind this Service")
		}
	}
}

func (c *checker) checkEnforcement(balancer *source.Balancer) {
	access := balancer.Access
	if verdict := access.ScopeVerdict; verdict.Enforcement == platform.NotEnforced {
		c.find(AccessNotEnforced, balancer.Service, "it is not internal: %s", verdict.Reason)
	}
	if verdict := access.RangesVerdict; verdict.Enforcement == platform.NotEnforced && platform.Limits(access.Ranges) {
		c.find(AccessNotEnforced, balancer.Service, "its source ranges are not enforced: %s", verdict.Reason)
	}
}

func (c *checker) checkScope(service *corev1.Service, owner *v1alpha1.IngressController) {
	var asker string
	switch {
	case owner != nil && owner.Spec.Publish.Scope == v1alpha1.ScopeInternal:
		asker = "the IngressController " + owner.Name
	case slices.ContainsFunc(platform.All, func(row platform.Platform) bool { return row.AsksInternal(service.Annotations) }):
		asker = "an annotation"
	default:
		return
	}
	for _, point := range service.Status.LoadBalancer.Ingress {
		if platform.IsPublic(point.IP) {
			c.find(InternalAddressIsPublic, object.RefOf(object.Service, service),
				"%s asks for an internal load balancer, but it has the address %s", asker, point.IP)
		}
	}
}

func (c *checker) checkRanges(service *corev1.Service, owner *v1alpha1.IngressController) {
	ref, lists := object.RefOf(object.Service, service), platform.AllowLists(service, platform.All...)
	var inForce platform.AllowList
	if len(lists) > 0 {
		inForce = lists[0]
	}
	for _, other := range lists {
		if admits(other.Ranges) != admits(inForce.Ranges) {
			c.find(SourceRangesDiffer, ref, "%s asks for %s, but %s lets in %s", other.Place, admits(other.Ranges), inForce.Place, admits(inForce.Ranges))
		}
	}
	if owner == nil || len(owner.Spec.Publish.AllowedSourceRanges) == 0 {
		return
	}
	if asked := owner.Spec.Publish.AllowedSourceRanges; admits(asked) != admits(inForce.Ranges) {
		c.find(SourceRangesDiffer, ref, "the IngressController %s asks for %s, but the Service lets in %s", owner.Name, admits(asked), admits(inForce.Ranges))
	}
}

// admits gives the same words for all spellings of a list.
func admits(ranges []string) string {
	var networks []string
	for _, text := range ranges {
		if network, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil {
			text = network.Masked().String()
		}
		networks = append(networks, text)
	}
	if !slices.ContainsFunc(networks, func(network string) bool { return !strings.HasSuffix(network, "/0") }) {
		networks = nil
	}
	slices.Sort(networks)
	return cmp.Or(join(slices.Compact(networks)), "everyone")
}
