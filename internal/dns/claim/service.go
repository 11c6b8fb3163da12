package claim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

func (r *reading) service(service *source.Service) {
	if !admits(r.selector.serviceTypes, string(service.Type)) {
		return
	}
	hosts, internal := list(service.Annotations, "hostname"), list(service.Annotations, "internal-hostname")
	if len(internal) == 0 || r.selector.templateAlways {
		hosts = r.withTemplate(hosts)
	}
	all := slices.Concat(hosts, internal)
	if len(all) == 0 {
		return // Nodes and EndpointSlices are read only for a Service that has names.
	}
	if annotated := r.targets(service.Annotations, nil); len(annotated) > 0 {
		r.point(all, annotated)
		return
	}
	outside := service.ExternalIPs
	if len(outside) == 0 {
		outside = service.Addresses
	}
	switch {
	case service.Type == corev1.ServiceTypeLoadBalancer:
		r.point(internal, service.ClusterIPs)
		r.point(hosts, outside)
	case service.Type == corev1.ServiceTypeExternalName:
		r.point(all, outside)
	case service.Type == corev1.ServiceTypeNodePort:
		r.nodePort(service, all)
	case service.Headless:
		r.headless(service, all)
	case r.selector.internalOnly:
		r.point(internal, service.ClusterIPs)
	default:
		r.point(all, service.ClusterIPs)
	}
}

func (r *reading) nodePort(service *source.Service, hosts []string) {
	var internal, external []string
	for _, node := range r.servingNodes(service) {
		if !node.Cordoned {
			internal, external = append(internal, node.InternalIPs...), append(external, node.ExternalIPs...)
		}
	}
	if access := r.choice("access", "public", "private"); access == "private" || (access == "" && len(external) == 0) {
		r.point(hosts, internal)
	} else {
		r.point(hosts, external)
	}
	// Few want these records and routers cannot store them, so they must be asked for by name.
	if slices.Contains(r.selector.recordTypes, string(record.SRV)) {
		for _, name := range r.exactNames(hosts) {
			r.advertisePorts(service, name)
		}
	}
}

func (r *reading) advertisePorts(service *source.Service, name string) {
	for _, port := range service.NodePorts {
		if claim := r.claim(fmt.Sprintf("_%s._%s.%s", service.Ref.Name, strings.ToLower(string(port.Protocol)), name)); claim != nil {
			claim.Records = claim.Records.With(r.settings.set(record.SRV, []string{fmt.Sprintf("0 50 %d %s", port.Number, name)}))
		}
	}
}

// servingNodes returns the nodes on which a Service's node ports lead somewhere.
func (r *reading) servingNodes(service *source.Service) (nodes []*source.Node) {
	if !service.Local {
		r.dependOn(object.Ref{Kind: object.Node})
		for node := range r.objects.All(object.Node) {
			nodes = append(nodes, node.(*source.Node))
		}
		return nodes
	}
	endpoints := r.endpoints(service)
	for _, inTier := range []func(source.Endpoint) bool{
		func(endpoint source.Endpoint) bool { return endpoint.Ready },
		func(endpoint source.Endpoint) bool { return endpoint.Serving },
		func(source.Endpoint) bool { return true },
	} {
		for _, endpoint := range endpoints {
			if node := r.nodeOf(endpoint); node != nil && inTier(endpoint) {
				nodes = append(nodes, node)
			}
		}
		if len(nodes) > 0 {
			break
		}
	}
	return nodes
}

// headless points the hosts at all ready endpoints, and gives each endpoint that has a hostname a name below them.
func (r *reading) headless(service *source.Service, hosts []string) {
	addressType := r.choice("endpoints-type", "NodeExternalIP", "HostIP")
	var all []string
	members := map[string][]string{}
	for _, endpoint := range r.endpoints(service) {
		var addresses []string
		if endpoint.Ready || service.PublishNotReady {
			addresses = r.addressesOf(endpoint, addressType)
		}
		all = append(all, addresses...)
		if endpoint.Hostname != "" {
			members[endpoint.Hostname] = append(members[endpoint.Hostname], addresses...)
		}
	}
	r.point(hosts, all)
	for _, name := range r.exactNames(hosts) {
		for _, member := range slices.Sorted(maps.Keys(members)) {
			r.point([]string{member + "." + name}, members[member])
		}
	}
}

func (r *reading) addressesOf(endpoint source.Endpoint, addressType string) []string {
	if addressType == "" {
		return []string{endpoint.Address}
	}
	switch node := r.nodeOf(endpoint); {
	case node == nil:
		return nil
	case addressType == "NodeExternalIP" || len(node.InternalIPs) == 0:
		return node.ExternalIPs
	default:
		return node.InternalIPs[:1] // What the kubelet reports as a pod's hostIP.
	}
}

func (r *reading) endpoints(service *source.Service) (endpoints []source.Endpoint) {
	r.dependOn(source.SlicesOf(service.Ref.Namespace, service.Ref.Name))
	for _, slice := range r.objects.Slices(service.Ref) {
		endpoints = append(endpoints, slice.Endpoints...)
	}
	return endpoints
}

func (r *reading) nodeOf(endpoint source.Endpoint) *source.Node {
	if endpoint.Node == "" {
		return nil
	}
	node, _ := r.get(object.Ref{Kind: object.Node, Name: endpoint.Node}).(*source.Node)
	return node
}

// exactNames returns the selected hosts below which further names can stand.
func (r *reading) exactNames(hosts []string) (names []string) {
	for _, host := range hosts {
		if name, ok := r.parse(host); ok && !dnsname.IsWildcard(name) && r.selector.admitsHost(name) {
			names = append(names, name)
		}
	}
	return names
}

func (r *reading) node(node *source.Node) {
	if node.Cordoned {
		return
	}
	hosts := r.withTemplate(list(node.Annotations, "hostname"))
	if len(hosts) == 0 && r.selector.template == nil {
		hosts = []string{node.Ref.Name}
	}
	addresses := node.ExternalIPs
	if len(addresses) == 0 {
		addresses = node.InternalIPs
	}
	r.point(hosts, r.targets(node.Annotations, addresses))
}
