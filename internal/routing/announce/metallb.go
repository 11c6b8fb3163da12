package announce

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// MetalLB is its configuration. Without Pools, nothing is known of its Advertisements and Peers.
type MetalLB struct {
	Pools          []Pool
	Advertisements []Advertisement
	// Peers counts the BGPPeers.
	Peers int
	// ProgramsUnseen says that the workloads could not be read.
	ProgramsUnseen bool

	controller bool
	speakers   []speaker
}

// Pool is an IPAddressPool.
type Pool struct {
	Name      string     `json:"-"`
	Labels    labels.Set `json:"-"`
	Addresses []string   `json:"addresses"`
}

// Advertisement is an L2Advertisement or a BGPAdvertisement.
type Advertisement struct {
	BGP              bool                   `json:"-"`
	Pools            []string               `json:"ipAddressPools"`
	PoolSelectors    []metav1.LabelSelector `json:"ipAddressPoolSelectors"`
	NodeSelectors    []metav1.LabelSelector `json:"nodeSelectors"`
	ServiceSelectors []metav1.LabelSelector `json:"serviceSelectors"`
}

type speaker struct {
	nodes        labels.Selector
	ignoresLabel bool
}

// Note takes in a pod, if it is one of MetalLB's.
func (m *MetalLB) Note(pod *corev1.PodSpec) {
	for _, container := range pod.Containers {
		if !strings.Contains(container.Image, "metallb") {
			continue
		}
		switch repository, tag := podinfo.SplitImage(container.Image); {
		case strings.HasSuffix(repository, "controller"):
			m.controller = true
		case strings.HasSuffix(repository, "speaker"):
			flagged := slices.ContainsFunc(slices.Concat(container.Command, container.Args), func(word string) bool {
				return strings.Contains(word, "-ignore-exclude-lb") && !strings.HasSuffix(word, "=false")
			})
			m.speakers = append(m.speakers, speaker{labels.SelectorFromSet(pod.NodeSelector), flagged || podinfo.Before(tag, 0, 14)})
		}
	}
}

func annotation(service *corev1.Service, name string) string {
	return cmp.Or(service.Annotations["metallb.io/"+name], service.Annotations["metallb.universe.tf/"+name])
}

func requested(service *corev1.Service) []string {
	return object.SplitList(cmp.Or(annotation(service, "loadBalancerIPs"), service.Spec.LoadBalancerIP))
}

// serves leaves out an installation without speakers, whose addresses another program announces, as Calico does.
func (m *MetalLB) serves(service *corev1.Service, detected v1alpha1.Platform) bool {
	switch {
	case (m.controller || m.ProgramsUnseen) && len(m.speakers) == 0:
		return false
	case detected == v1alpha1.PlatformMetalLB:
		return true
	}
	unclaimed := service.Spec.LoadBalancerClass == nil && !platform.Of(detected).Announces
	return unclaimed && len(m.poolsOf(service)) > 0
}

// poolsOf returns the pools that the Service's address is or may be from.
func (m *MetalLB) poolsOf(service *corev1.Service) (pools []Pool) {
	name, addresses := cmp.Or(annotation(service, "ip-allocated-from-pool"), annotation(service, "address-pool")), requested(service)
	if points := service.Status.LoadBalancer.Ingress; len(points) > 0 {
		addresses = []string{points[0].IP}
	}
	for _, pool := range m.Pools {
		if (name == "" || name == pool.Name) && (len(addresses) == 0 || pool.mayHold(addresses[0])) {
			pools = append(pools, pool)
		}
	}
	return pools
}

// mayHold is true if an entry or the address is a variable.
func (p Pool) mayHold(text string) bool {
	address, err := netip.ParseAddr(text)
	if err != nil {
		return text != ""
	}
	return slices.ContainsFunc(p.Addresses, func(entry string) bool {
		if network, err := netip.ParsePrefix(entry); err == nil {
			return network.Contains(address)
		}
		from, to, _ := strings.Cut(entry, "-")
		first, errFirst := netip.ParseAddr(strings.TrimSpace(from))
		last, errLast := netip.ParseAddr(strings.TrimSpace(to))
		return errFirst != nil || errLast != nil || (first.Compare(address) <= 0 && address.Compare(last) <= 0)
	})
}

func (a Advertisement) covers(pool Pool) bool {
	return len(a.Pools)+len(a.PoolSelectors) == 0 || slices.Contains(a.Pools, pool.Name) ||
		(len(a.PoolSelectors) > 0 && anyMatches(pool.Labels, a.PoolSelectors...))
}

func (c *Cluster) judgeMetalLB(service *corev1.Service, endpoints []*discoveryv1.EndpointSlice) Silence {
	m, obstacles := &c.MetalLB, c.MetalLB.obstacles()
	if annotation(service, "loadBalancerIPs") != "" && service.Spec.LoadBalancerIP != "" {
		return Silence{"MetalLB refuses a Service that has both spec.loadBalancerIP and the annotation loadBalancerIPs", "Remove `spec.loadBalancerIP`"}
	}
	if len(m.Pools) > 0 {
		advertisements, silence := m.advertisementsOf(service)
		if silence.Cause != "" {
			return silence
		}
		obstacles = append(obstacles, obstacle{
			words: "is outside the nodeSelectors of every advertisement for its pool", fix: "Correct the advertisement's `nodeSelectors`",
			holds: func(node Node) bool {
				return !slices.ContainsFunc(advertisements, func(one Advertisement) bool { return anyMatches(node.Labels, one.NodeSelectors...) })
			},
		})
	}
	return c.judgeNodes(service, endpoints, "MetalLB announces the address from no node", obstacles...)
}

func (m *MetalLB) advertisementsOf(service *corev1.Service) (found []Advertisement, silence Silence) {
	pools := m.poolsOf(service)
	if len(pools) == 0 && len(service.Status.LoadBalancer.Ingress) > 0 {
		return []Advertisement{{}}, Silence{} // Something else has given it the address.
	} else if len(pools) == 0 {
		asked := strings.Join(object.SplitList(annotation(service, "address-pool")+" "+strings.Join(requested(service), " ")), " with ")
		return nil, Silence{"no IPAddressPool is or holds what the Service asks MetalLB for: " + asked, "Correct the Service, or add the pool or the address"}
	}
	subject := "any IPAddressPool that it may use"
	if len(pools) == 1 {
		subject = "its IPAddressPool " + pools[0].Name
	}
	found = slices.DeleteFunc(slices.Clone(m.Advertisements), func(one Advertisement) bool {
		return !slices.ContainsFunc(pools, one.covers) || !anyMatches(service.Labels, one.ServiceSelectors...)
	})
	switch {
	case len(found) == 0:
		return nil, Silence{
			fmt.Sprintf("no L2Advertisement or BGPAdvertisement is for the Service and %s", subject),
			"Add an L2Advertisement or a BGPAdvertisement, or correct its `ipAddressPools` and selectors",
		}
	case m.Peers == 0 && !slices.ContainsFunc(found, func(one Advertisement) bool { return !one.BGP }):
		return nil, Silence{fmt.Sprintf("only BGP advertises %s, and there is no BGPPeer", subject), "Add a BGPPeer for the router, or an L2Advertisement"}
	}
	return found, Silence{}
}

func (m *MetalLB) obstacles() []obstacle {
	all := []obstacle{{
		words: "has the condition NetworkUnavailable", fix: "Mend the nodes' network", holds: func(node Node) bool { return node.NetworkUnavailable },
	}, {
		words: "is outside the speakers' nodeSelector", fix: "Run a speaker on that node",
		holds: func(node Node) bool {
			return len(m.speakers) > 0 && !slices.ContainsFunc(m.speakers, func(one speaker) bool { return one.nodes.Matches(node.Labels) })
		},
	}}
	if !m.ProgramsUnseen && !slices.ContainsFunc(m.speakers, func(one speaker) bool { return one.ignoresLabel }) {
		all = append(all, obstacle{excluded.words, "Give MetalLB's speakers `--ignore-exclude-lb`, or remove the label", excluded.holds})
	}
	return all
}
