package platform

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
)

// Delivery says how a Service hands the connections of one port to its pods.
type Delivery struct {
	// Proxy says whether a PROXY header comes first, and EndsTLS whether TLS from clients arrives as plain text.
	Proxy, EndsTLS Switch
	// Peer is the address from which the pods get a connection.
	Peer Peer
}

// Switch is a setting of a load balancer. If neither On nor Off is set, it is not known.
type Switch struct {
	On, Off bool
	// Key is the annotation that switches it on, or that would. It may be empty.
	Key string
}

// Peer says whose address a connection comes from.
type Peer struct {
	// Client and Hidden say that it is, or is not, the client's. If neither is set, it is not known.
	Client, Hidden bool
	// ByNode says that it is Hidden by kube-proxy, which DirectReturn may stand in for.
	ByNode bool
	// Reason is a clause that says why it is not known to be the client's. Fix says how to mend a Hidden one.
	Reason, Fix string
}

const (
	awsCertificate = aws + "ssl-cert"
	awsBackend     = aws + "backend-protocol"
)

// otherProxyKeys switch the PROXY protocol on at providers that have no row.
var otherProxyKeys = []string{"service.beta.kubernetes.io/do-loadbalancer-enable-proxy-protocol", "load-balancer.hetzner.cloud/uses-proxyprotocol"}

// Deliver is the one rule on what reaches the pods behind a port. name may be "".
func Deliver(name v1alpha1.Platform, service *corev1.Service, port corev1.ServicePort) Delivery {
	row := For(name, service)
	switch {
	case service.Spec.Type != corev1.ServiceTypeLoadBalancer: // Anything may stand before a node port.
		return Delivery{Peer: row.nodePeer(service)}
	case classOf(service) != "" && !row.hasClassOf(service):
		return Delivery{Peer: Peer{Reason: "Portico does not know the provider of the loadBalancerClass " + classOf(service)}}
	}
	return Delivery{Proxy: row.sendsProxy(service, port), EndsTLS: row.endsTLS(service, port), Peer: row.peer(service, port)}
}

// proxyingClouds start the provider IDs of clouds that have no row, and whose usual load balancer is a proxy.
var proxyingClouds = []string{"digitalocean:", "hcloud:", "linode:", "ocid1.", "scaleway:"}

// DeliverOn is Deliver in a cluster whose nodes have a provider ID, which may be "". That counts if the Service names no provider.
func DeliverOn(providerID string, name v1alpha1.Platform, service *corev1.Service, port corev1.ServicePort) Delivery {
	if providerID == "" || For(name, service).Name != v1alpha1.PlatformGeneric || service.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return Deliver(name, service, port)
	}
	delivery, cloud := Deliver(name, service, port), Of(Detect(service, providerID))
	switch {
	case cloud.isAWS() && hasOnlyNames(service):
		delivery.Peer = cloud.peer(service, port)
	case delivery.Peer.Client && (hasAnyPrefix(providerID, proxyingClouds) || (cloud.Name != v1alpha1.PlatformGeneric && !cloud.peer(service, port).Client)):
		delivery.Peer = Peer{Reason: "the load balancer of the nodes' cloud may connect from its own address"}
	}
	return delivery
}

func (p Platform) isAWS() bool { return slices.Equal(p.KeyPrefixes, awsKeys) }

// facesClients reports whether no proxy of the user's is to be expected before the load balancer, and no setting that Portico cannot read.
func (p Platform) facesClients(service *corev1.Service) bool {
	if p.Name != v1alpha1.PlatformGeneric && !p.Announces {
		return true
	}
	return !p.isForeign(service) &&
		slices.ContainsFunc(service.Status.LoadBalancer.Ingress, func(point corev1.LoadBalancerIngress) bool { return IsPublic(point.IP) })
}

// isForeign reports whether a Service has settings for the load balancer of a provider that has no row.
func (p Platform) isForeign(service *corev1.Service) bool {
	for key := range service.Annotations {
		if p.Name == v1alpha1.PlatformGeneric && strings.Contains(strings.ReplaceAll(key, "-", ""), "loadbalancer") {
			return true
		}
	}
	return false
}

func (p Platform) sendsProxy(service *corev1.Service, port corev1.ServicePort) Switch {
	const perPort = aws + "proxy-protocol-per-target-group"
	if list := service.Annotations[perPort]; list != "" && p.Name == v1alpha1.PlatformAWSLoadBalancerController && !awsProxy.IsOn(service.Annotations) {
		on := slices.Contains(object.SplitList(list), strconv.Itoa(int(port.Port)))
		return Switch{On: on, Off: !on, Key: perPort}
	}
	if key := p.Proxy.KeyThatIsOn(service.Annotations); key != "" {
		return Switch{On: true, Key: key}
	}
	if at := slices.IndexFunc(otherProxyKeys, func(key string) bool { return isTrue(service, key) }); at >= 0 {
		return Switch{On: true, Key: otherProxyKeys[at]}
	}
	for key := range service.Annotations {
		mayBeOn := strings.Contains(key, "proxy") || strings.HasPrefix(key, awsAttributes+".")
		if mayBeOn && key != p.Proxy.Key && key != awsProxy.Key {
			return Switch{}
		}
	}
	return Switch{Off: p.facesClients(service), Key: p.Proxy.Key}
}

func (p Platform) endsTLS(service *corev1.Service, port corev1.ServicePort) Switch {
	if !p.isAWS() {
		passes := p.Announces || slices.Contains([]v1alpha1.Platform{v1alpha1.PlatformGeneric, v1alpha1.PlatformAzure, v1alpha1.PlatformGCP}, p.Name)
		return Switch{Off: passes && p.facesClients(service)}
	}
	ports := object.SplitList(service.Annotations[aws+"ssl-ports"])
	listed := len(ports) == 0 || ports[0] == "*" || slices.Contains(ports, port.Name) || slices.Contains(ports, strconv.Itoa(int(port.Port)))
	switch backend := service.Annotations[awsBackend]; {
	case service.Annotations[awsCertificate] == "" || !listed:
		return Switch{Off: true, Key: awsCertificate}
	case backend == "ssl" || (backend == "https" && p.Name == v1alpha1.PlatformAWS):
		return Switch{Key: awsCertificate} // It opens a new TLS connection.
	}
	return Switch{On: true, Key: awsCertificate}
}

func (p Platform) peer(service *corev1.Service, port corev1.ServicePort) Peer {
	const useProxy = "Switch the PROXY protocol on at the load balancer and at the controller"
	preserved := hasItem(service, awsAttributes, "preserve_client_ip.enabled=true")
	toPods := p.Name == v1alpha1.PlatformAWSLoadBalancerController && awsTargetsPods(service)
	switch {
	case p.Name == v1alpha1.PlatformAWS && service.Annotations[aws+"scheme"]+service.Annotations[aws+"nlb-target-type"] != "":
		return Peer{Reason: "either of AWS's controllers may take the Service"}
	case p.Name == v1alpha1.PlatformAWS:
		return Peer{Hidden: true, Reason: "a classic load balancer of AWS connects from its own address", Fix: useProxy}
	case p.isAWS() && (hasItem(service, awsAttributes, "preserve_client_ip.enabled=false") || (toPods && !preserved)):
		return Peer{Hidden: true, Reason: "the NLB connects from its own address", Fix: "Put preserve_client_ip.enabled=true into " + awsAttributes}
	case toPods:
		return Peer{Client: true}
	case p.sendsProxy(service, port).On && !p.isAWS(), slices.ContainsFunc(service.Status.LoadBalancer.Ingress, isProxy):
		return Peer{Hidden: true, Reason: "the load balancer is a proxy, and connects from its own address", Fix: useProxy}
	}
	peer := p.nodePeer(service)
	if peer.Client && slices.Contains([]v1alpha1.Platform{v1alpha1.PlatformIBM, v1alpha1.PlatformOpenStack}, p.Name) {
		return Peer{Reason: "some of " + string(p.Name) + "'s load balancers connect from their own address"}
	}
	if peer.Client && (p.isForeign(service) || (p.Name == v1alpha1.PlatformGeneric && hasOnlyNames(service))) {
		return Peer{Reason: "Portico does not know the load balancer's provider, which may connect from its own address"}
	}
	return peer
}

func isProxy(point corev1.LoadBalancerIngress) bool {
	return point.IPMode != nil && *point.IPMode == corev1.LoadBalancerIPModeProxy
}

// nodePeer says what a node makes of a connection from outside.
func (p Platform) nodePeer(service *corev1.Service) Peer {
	switch {
	case service.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal:
		return Peer{Client: true}
	case p.Name == v1alpha1.PlatformCilium || hasKey(service, []string{"service.cilium.io/"}):
		return Peer{Reason: "under externalTrafficPolicy Cluster, Cilium keeps the client's address only with direct server return"}
	case p.Name == v1alpha1.PlatformAlibaba:
		return Peer{Reason: "under externalTrafficPolicy Cluster, Alibaba keeps the client's address only if it sends straight to pods"}
	}
	return Peer{
		Hidden: true, ByNode: true, Reason: "under externalTrafficPolicy Cluster, connections come from a node's address",
		Fix: "Set the Service's `externalTrafficPolicy` to Local",
	}
}

// DirectReturn names the program in a pod that can pass connections between nodes with the client's address, or returns "".
func DirectReturn(pod *corev1.PodSpec) string {
	for _, container := range pod.Containers {
		if repository, _ := podinfo.SplitImage(container.Image); repository == "cilium" || repository == "kube-router" {
			return repository
		}
	}
	return ""
}

// TargetsNodes reports whether the load balancer is known to send to the nodes that Kubernetes lists for it, and not straight to pods.
func (p Platform) TargetsNodes(service *corev1.Service) bool {
	if classOf(service) != "" && !p.hasClassOf(service) {
		return false
	}
	listing := []v1alpha1.Platform{v1alpha1.PlatformAzure, v1alpha1.PlatformOpenStack}
	return slices.Contains(listing, p.Name) || (p.isAWS() && !awsTargetsPods(service))
}
