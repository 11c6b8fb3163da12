package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/announce"
)

var (
	statefulSets    = store.NewKind[appsv1.StatefulSet, appsv1.StatefulSetList]("StatefulSet", appsv1.SchemeGroupVersion, "statefulsets")
	networkPolicies = store.NewKind[networkingv1.NetworkPolicy, networkingv1.NetworkPolicyList](
		"NetworkPolicy", networkingv1.SchemeGroupVersion, "networkpolicies")

	addressPools      = store.ForeignKind[announce.Pool, struct{}]("IPAddressPool", "metallb.io", "ipaddresspools", "v1beta1")
	l2Advertisements  = store.ForeignKind[announce.Advertisement, struct{}]("L2Advertisement", "metallb.io", "l2advertisements", "v1beta1")
	bgpAdvertisements = store.ForeignKind[announce.Advertisement, struct{}]("BGPAdvertisement", "metallb.io", "bgpadvertisements", "v1beta1")
	bgpPeers          = opaqueKind("BGPPeer", "metallb.io", "bgppeers", "v1beta2", "v1beta1")
	ciliumL2Policies  = store.ForeignKind[announce.L2Policy, struct{}](
		"CiliumL2AnnouncementPolicy", "cilium.io", "ciliuml2announcementpolicies", "v2", "v2alpha1")

	// otherPolicies can allow what NetworkPolicies do not.
	otherPolicies = []*store.Kind{
		opaqueKind("CiliumNetworkPolicy", "cilium.io", "ciliumnetworkpolicies", "v2"),
		opaqueKind("CiliumClusterwideNetworkPolicy", "cilium.io", "ciliumclusterwidenetworkpolicies", "v2"),
		opaqueKind("NetworkPolicy", "crd.projectcalico.org", "networkpolicies", "v1"),
		opaqueKind("GlobalNetworkPolicy", "crd.projectcalico.org", "globalnetworkpolicies", "v1"),
		opaqueKind("NetworkPolicy", "projectcalico.org", "networkpolicies", "v3"),
		opaqueKind("GlobalNetworkPolicy", "projectcalico.org", "globalnetworkpolicies", "v3"),
		opaqueKind("AdminNetworkPolicy", "policy.networking.k8s.io", "adminnetworkpolicies", "v1alpha1"),
		opaqueKind("ClusterNetworkPolicy", "policy.networking.k8s.io", "clusternetworkpolicies", "v1alpha2"),
	}
)

func opaqueKind(name object.Kind, group, plural string, versions ...string) *store.Kind {
	return store.ForeignKind[struct{}, struct{}](name, group, plural, versions...)
}

// network is what lies between a load balancer's address and the pods, beside the topology. Each part is read only where it can matter.
type network struct {
	announcers                 announce.Cluster
	nodesUnseen, configsUnseen error

	policies listing[*networkingv1.NetworkPolicy]
	// overruled has a kind of otherPolicies for each namespace with such an object. The empty namespace stands for all.
	overruled       map[string]object.Kind
	overruledUnseen error

	// pods are running ones or their manifests, and sets the StatefulSets.
	pods, sets listing[*routing.Workload]
}

func listAs[Full client.Object, T any](ctx context.Context, from Source, kind *store.Kind, reduce func(Full) T) listing[T] {
	return list(ctx, from.Store, store.Reducing(store.Selection{Kind: kind}, reduce), from.Fallback)
}

func (s *Snapshot) readNetwork(ctx context.Context, from Source) {
	services := listed[*corev1.Service](s, object.Service)
	if slices.ContainsFunc(services, func(service *corev1.Service) bool { return service.Spec.Type == corev1.ServiceTypeLoadBalancer }) {
		s.network.readAnnouncers(ctx, from)
	}
	if slices.ContainsFunc(services, func(service *corev1.Service) bool { return len(service.Spec.Selector) > 0 }) {
		s.network.readPolicies(ctx, from)
		s.network.readPods(ctx, from)
	}
}

func (n *network) readAnnouncers(ctx context.Context, from Source) {
	nodes := listAs(ctx, from, store.Nodes, announce.NodeOf)
	if n.nodesUnseen = nodes.err; nodes.err == nil {
		n.announcers.Nodes = nodes.items
	}
	pools := listAs(ctx, from, addressPools, func(full *store.Foreign[announce.Pool, struct{}]) announce.Pool {
		return announce.Pool{Name: full.Name, Labels: full.Labels, Addresses: full.Spec.Addresses}
	})
	advertisements := func(kind *store.Kind) listing[announce.Advertisement] {
		return listAs(ctx, from, kind, func(full *store.Foreign[announce.Advertisement, struct{}]) announce.Advertisement {
			full.Spec.BGP = kind == bgpAdvertisements
			return full.Spec
		})
	}
	if n.configsUnseen = pools.err; len(pools.items) > 0 {
		l2, bgp, peers := advertisements(l2Advertisements), advertisements(bgpAdvertisements), listAs(ctx, from, bgpPeers, client.Object.GetName)
		if n.configsUnseen = cmp.Or(pools.err, l2.err, bgp.err, peers.err); n.configsUnseen == nil {
			n.announcers.MetalLB = announce.MetalLB{Pools: pools.items, Advertisements: append(l2.items, bgp.items...), Peers: len(peers.items)}
		}
	}
	cilium := listAs(ctx, from, ciliumL2Policies, func(full *store.Foreign[announce.L2Policy, struct{}]) announce.L2Policy { return full.Spec })
	n.announcers.L2Policies, n.announcers.L2PoliciesKnown = cilium.items, cilium.err == nil && (len(cilium.items) > 0 || !from.FromFiles)
	n.configsUnseen = cmp.Or(n.configsUnseen, cilium.err)
}

func (n *network) readPolicies(ctx context.Context, from Source) {
	n.policies = list(ctx, from.Store, store.Whole[*networkingv1.NetworkPolicy](store.Selection{Kind: networkPolicies}), from.Fallback)
	if len(n.policies.items) == 0 {
		return
	}
	n.overruled = map[string]object.Kind{}
	for _, kind := range otherPolicies {
		namespaces := listAs(ctx, from, kind, client.Object.GetNamespace)
		n.overruledUnseen = cmp.Or(n.overruledUnseen, namespaces.err)
		for _, namespace := range namespaces.items {
			if !strings.HasPrefix(string(kind.Name), "CiliumNetwork") && kind.Name != networkPolicies.Name {
				namespace = "" // A manifest may have been given one.
			}
			n.overruled[namespace] = kind.Name
		}
	}
}

// readPods lists a cluster's pods only to judge NetworkPolicies by their real labels.
func (n *network) readPods(ctx context.Context, from Source) {
	n.sets = listAs(ctx, from, statefulSets, func(full *appsv1.StatefulSet) *routing.Workload {
		return &routing.Workload{Ref: object.RefOf(statefulSets.Name, full), Pod: topology.Slim(full.Spec.Template)}
	})
	if from.FromFiles || len(n.policies.items) > 0 {
		n.pods = listAs(ctx, from, store.Pods, func(full *corev1.Pod) *routing.Workload {
			pod := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: full.Labels}, Spec: full.Spec}
			return &routing.Workload{Ref: object.RefOf(object.Pod, full), Pod: topology.Slim(pod), Stopped: podinfo.HasEnded(full)}
		})
	}
}

// NetworkPoliciesUnseen says why the NetworkPolicies of a namespace are not all known.
func (s *Snapshot) NetworkPoliciesUnseen(namespace string) error {
	return s.network.policies.errIn(namespace)
}
