package k8sgateway

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/migrate"
	"github.com/portico-k8s/portico/internal/source"
)

// Values are for Portico's chart.
type Values struct {
	DNSService DNSService `json:"dnsService"`
}

// DNSService is the chart's dnsService. k8s_gateway's chart has the same names below service.
type DNSService struct {
	Enabled                  bool                                `json:"enabled"`
	Type                     corev1.ServiceType                  `json:"type,omitempty"`
	ClusterIP                string                              `json:"clusterIP,omitempty"`
	LoadBalancerIP           string                              `json:"loadBalancerIP,omitempty"`
	LoadBalancerClass        *string                             `json:"loadBalancerClass,omitempty"`
	LoadBalancerSourceRanges []string                            `json:"loadBalancerSourceRanges,omitempty"`
	ExternalTrafficPolicy    corev1.ServiceExternalTrafficPolicy `json:"externalTrafficPolicy,omitempty"`
	ExternalIPs              []string                            `json:"externalIPs,omitempty"`
	IPFamilyPolicy           *corev1.IPFamilyPolicy              `json:"ipFamilyPolicy,omitempty"`
	IPFamilies               []corev1.IPFamily                   `json:"ipFamilies,omitempty"`
	Annotations              map[string]string                   `json:"annotations,omitempty"`
	Labels                   map[string]string                   `json:"labels,omitempty"`
}

var (
	// addressKeys ask a load balancer for an address.
	addressKeys = []string{
		"lbipam.cilium.io/ips", "io.cilium/lb-ipam-ips", "metallb.io/loadBalancerIPs", "metallb.universe.tf/loadBalancerIPs",
		"kube-vip.io/loadbalancerIPs", "projectcalico.org/loadBalancerIPs", "purelb.io/addresses",
	}
	// bookkeeping matches the labels and annotations that tools put on the old Service for their own use.
	// All others are kept: any might choose the pool, or keep the load balancer private.
	bookkeeping = regexp.MustCompile(`^(app|release|chart|heritage)$|^((app|kubectl)\.kubernetes\.io|(meta\.)?helm\.sh|.*\.fluxcd\.io|argocd\.argoproj\.io|` +
		`prometheus\.io|field\.cattle\.io|objectset\.rio\.cattle\.io)/|/(ip-allocated-from-pool|vipHost|allocated-.*|announcing-.*)$`)
	credential = regexp.MustCompile(`(?i)secret|token|password`)
)

func (t *translation) carryService() {
	for _, other := range t.otherServices {
		t.lose("Service %s leads to it too, and Portico has one, for UDP and TCP; delete it in step 3, and ask for any other address in dnsService",
			migrate.Qualified(other.Namespace, other.Name))
	}
	old := t.service
	if old == nil {
		t.lose("no Service brings it UDP queries, so there is no address to keep; set dnsService in Portico's chart")
		return
	}
	next := DNSService{
		Enabled: true, Type: cmp.Or(old.Spec.Type, corev1.ServiceTypeClusterIP), ExternalIPs: old.Spec.ExternalIPs,
		Annotations: t.kept(old.Annotations), Labels: t.kept(old.Labels),
	}
	if len(old.Spec.IPFamilies) > 1 || slices.Contains(old.Spec.IPFamilies, corev1.IPv6Protocol) || old.Spec.IPFamilies == nil {
		next.IPFamilyPolicy, next.IPFamilies = old.Spec.IPFamilyPolicy, old.Spec.IPFamilies
	}
	switch next.Type {
	case corev1.ServiceTypeLoadBalancer:
		t.keepLoadBalancer(&next)
	case corev1.ServiceTypeClusterIP:
		if next.ClusterIP = old.Spec.ClusterIP; next.ClusterIP == "" && len(next.ExternalIPs) == 0 {
			t.lose("its Service's cluster IP is not in the files; set dnsService.clusterIP, or import from the cluster")
		}
	default:
		t.lose("its Service's node port is not kept; point the resolver at that of portico-dns")
	}
	if port := old.Spec.Ports[slices.IndexFunc(old.Spec.Ports, isUDP)].Port; port != 53 {
		t.lose("its Service has port %d, and Portico's has 53; point the resolver at that", port)
	}
	if !hasAny(old.Annotations, source.CoreDNSHostname, alphaHostname) && old.Namespace != "" &&
		next.Type == corev1.ServiceTypeLoadBalancer {
		next.Annotations[source.CoreDNSHostname] = old.Name + "." + old.Namespace // The name that it gave itself.
	}
	t.known(slices.Concat(slices.Collect(maps.Values(next.Annotations)), slices.Collect(maps.Values(next.Labels)),
		next.ExternalIPs, next.LoadBalancerSourceRanges, []string{next.LoadBalancerIP, next.ClusterIP})...)
	t.Values, t.HandOver = &Values{next}, handOver(migrate.Qualified(old.Namespace, old.Name), next)
}

func hasAny(pairs map[string]string, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool { return pairs[key] != "" })
}

func (t *translation) kept(pairs map[string]string) map[string]string {
	kept := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		switch {
		case bookkeeping.MatchString(key):
		case credential.MatchString(key):
			t.lose("its Service's %q may be a credential, and is not printed; copy it to dnsService if it is needed", key)
		default:
			kept[key] = pairs[key]
		}
	}
	return kept
}

func (t *translation) keepLoadBalancer(next *DNSService) {
	old := t.service
	next.LoadBalancerIP, next.LoadBalancerClass = old.Spec.LoadBalancerIP, old.Spec.LoadBalancerClass
	next.LoadBalancerSourceRanges, next.ExternalTrafficPolicy = old.Spec.LoadBalancerSourceRanges, old.Spec.ExternalTrafficPolicy
	t.todo("see that any address pool, announcement or network policy that picks the old Service by its namespace, name or app labels admits portico-dns")
	if next.LoadBalancerIP != "" || len(next.ExternalIPs) > 0 || hasAny(old.Annotations, addressKeys...) {
		return
	}
	if assigned := old.Status.LoadBalancer.Ingress; len(assigned) == 1 && assigned[0].IP != "" {
		next.LoadBalancerIP = assigned[0].IP
		t.todo("its address %s was assigned, and is now asked for with loadBalancerIP; a cloud must be told to reserve it first", next.LoadBalancerIP)
		return
	}
	t.lose("its Service asks for no address, and its status shows no single one; ask for it in dnsService, or point the resolver at the new one")
}

func handOver(service string, next DNSService) []string {
	upgrade, undo := "upgrade Portico with the values", "undo 4 and then 3"
	if next.ClusterIP != "" || len(next.IPFamilies) > 0 {
		upgrade = "delete Service portico-dns, whose cluster IP and first IP family cannot be changed, and " + upgrade
		undo = "delete portico-dns again, and " + undo
	}
	return []string{
		"1. Install Portico with dnsService.enabled=true and dnsService.type=ClusterIP. k8s_gateway keeps its address and goes on answering.",
		"2. Apply the DNSTargets, read `portico plan`, remove dryRun, and wait until they are Ready.",
		fmt.Sprintf("3. Suspend whatever would make it again, such as Flux, and delete Service %s. Keep its Deployment.", service),
		"4. At once, " + upgrade + ". Queries go unanswered until the load balancer has moved the address.",
		"5. Ask that address for a name, and then uninstall k8s_gateway. To go back, " + undo + ".",
	}
}
