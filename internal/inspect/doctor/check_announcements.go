package doctor

import (
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// AddressNotAnnounced is the code of this check.
const AddressNotAnnounced Code = "AddressNotAnnounced"

var announcementsCheck = check{
	name:  "announcements",
	reads: []*store.Kind{store.Services},
	run:   (*checker).checkAnnouncements,
	codes: []Entry{{
		Code: AddressNotAnnounced, Severity: reconcile.SeverityError, Step: topology.StepLoadBalancer,
		Cause: "No node takes the packets for a load balancer's address: nothing advertises its pool, or no node that could serve it may",
		Fix:   "Correct the advertisement, the nodes' labels or the pods' places as the cause says",
	}},
}

func (c *checker) checkAnnouncements() {
	c.seesOptional(c.network.nodesUnseen, "list Nodes")
	c.seesOptional(c.network.configsUnseen, "list MetalLB's and Cilium's pools and advertisements")
	cluster := c.network.announcers
	cluster.MetalLB.ProgramsUnseen = c.model.WorkloadsUnseen != nil
	if len(cluster.MetalLB.Pools) > 0 {
		c.seesOptional(c.model.WorkloadsUnseen, "list Deployments and DaemonSets")
	}
	for _, workload := range c.model.Workloads {
		cluster.MetalLB.Note(&workload.Pod.Spec)
	}
	endpoints := c.slicesByService()
	for _, balancer := range c.model.Balancers {
		if balancer.Type != corev1.ServiceTypeLoadBalancer {
			continue
		}
		if silence := cluster.Judge(balancer.Full, endpoints[balancer.Service]); silence.Cause != "" && !c.isPlaceholder(silence.Cause) {
			c.findWithFix(Topic{}, AddressNotAnnounced, balancer.Service, silence.Fix, silence.Cause)
		}
	}
}

func (s *Snapshot) slicesByService() map[object.Ref][]*discoveryv1.EndpointSlice {
	found := map[object.Ref][]*discoveryv1.EndpointSlice{}
	for _, slice := range listed[*discoveryv1.EndpointSlice](s, object.EndpointSlice) {
		service := object.Ref{Kind: object.Service, Namespace: slice.Namespace, Name: slice.Labels[discoveryv1.LabelServiceName]}
		found[service] = append(found[service], slice)
	}
	return found
}
