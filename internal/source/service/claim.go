package service

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/node"
)

func (s *Service) claim(c source.Claimer) {
	counted := c.Selection().Counted(s.Annotations)
	hosts, internal := counted.List("hostname"), counted.List("internal-hostname")
	if len(hosts) == 0 && c.Selection().K8sGateway {
		hosts = c.Selection().ServiceHosts(s.Annotations)
	}
	if len(internal) == 0 || c.Selection().TemplateAlways {
		hosts = c.WithTemplate(hosts)
	}
	all := slices.Concat(hosts, internal)
	if len(all) == 0 {
		return // Nodes and EndpointSlices are read only for a Service that has names.
	}
	if !c.Selection().StatusOnly && len(counted.List("target")) > 0 {
		s.point(c, all, nil)
		return
	}
	outside := s.Outside()
	switch {
	case s.Type == corev1.ServiceTypeLoadBalancer:
		s.point(c, internal, s.ClusterIPs)
		s.point(c, hosts, outside)
	case s.Type == corev1.ServiceTypeExternalName:
		s.point(c, all, outside)
	case s.Type == corev1.ServiceTypeNodePort:
		s.nodePort(c, all)
	case s.Headless:
		s.headless(c, all)
	default:
		s.clusterIP(c, hosts, internal)
	}
}

// Outside returns its external IPs, or else its Addresses.
func (s *Service) Outside() []string {
	if len(s.ExternalIPs) > 0 {
		return s.ExternalIPs
	}
	return s.Addresses
}

func (s *Service) point(c source.Claimer, hosts, addresses []string) {
	c.Point(hosts, c.Targets(s.Annotations, addresses))
}

// clusterIP gives cluster IPs only to the names that ask for them. Another program's hostname annotation does not:
// that program publishes none for it, so charts set it whatever the Service's type.
func (s *Service) clusterIP(c source.Claimer, hosts, internal []string) {
	var unasked []string
	mode := c.Selection().ClusterIPs
	hostname, annotated := s.Annotations.Find("hostname")
	switch {
	case mode == v1alpha1.ClusterIPsInternalHostname:
		hosts, unasked = nil, hosts
	case mode != v1alpha1.ClusterIPsAll && annotated && !hostname.IsOwn():
		unasked = source.SplitValues(hostname.Value)
		hosts = hosts[len(unasked):] // The template's names follow the annotation's.
	}
	family := c.Targets(s.Annotations, nil)
	if len(family) > 0 {
		c.Point(unasked, family)
	}
	s.point(c, slices.Concat(hosts, internal), s.ClusterIPs)
	if len(family) == 0 && mode == "" {
		c.SkipClusterIP(unasked, s.ClusterIPs, hostname)
	}
}

func (s *Service) nodePort(c source.Claimer, hosts []string) {
	var internal, external []string
	for _, machine := range s.servingNodes(c) {
		if !machine.Cordoned {
			internal, external = append(internal, machine.InternalIPs...), append(external, machine.ExternalIPs...)
		}
	}
	if access := c.Choice("access", "public", "private"); access == "private" || (access == "" && len(external) == 0) {
		s.point(c, hosts, internal)
	} else {
		s.point(c, hosts, external)
	}
	// Few want these records and routers cannot store them, so they must be asked for by name.
	if slices.Contains(c.Selection().RecordTypes, "SRV") {
		for name := range c.ExactNames(hosts) {
			s.advertisePorts(c, name)
		}
	}
}

func (s *Service) advertisePorts(c source.Claimer, name string) {
	values := map[string][]string{}
	for _, port := range s.NodePorts {
		srv := fmt.Sprintf("_%s._%s.%s", s.Ref.Name, strings.ToLower(string(port.Protocol)), name)
		values[srv] = append(values[srv], fmt.Sprintf("0 50 %d %s", port.Number, name))
	}
	for _, srv := range slices.Sorted(maps.Keys(values)) {
		c.AddSRV(srv, values[srv])
	}
}

// servingNodes returns the nodes on which a Service's node ports lead somewhere.
func (s *Service) servingNodes(c source.Claimer) (nodes []*node.Node) {
	if !s.Local {
		for one := range c.All(object.Node) {
			nodes = append(nodes, one.(*node.Node))
		}
		return nodes
	}
	endpoints := s.endpoints(c)
	for _, inTier := range []func(source.Endpoint) bool{
		func(endpoint source.Endpoint) bool { return endpoint.Ready },
		func(endpoint source.Endpoint) bool { return endpoint.Serving },
		func(source.Endpoint) bool { return true },
	} {
		for _, endpoint := range endpoints {
			if machine := nodeOf(c, endpoint); machine != nil && inTier(endpoint) {
				nodes = append(nodes, machine)
			}
		}
		if len(nodes) > 0 {
			break
		}
	}
	return nodes
}

// headless points the hosts at all ready endpoints, and gives each endpoint that has a hostname a name below them.
func (s *Service) headless(c source.Claimer, hosts []string) {
	addressType := c.Choice("endpoints-type", "NodeExternalIP", "HostIP")
	var all []string
	members := map[string][]string{}
	for _, endpoint := range s.endpoints(c) {
		var addresses []string
		if endpoint.Ready || s.PublishNotReady {
			addresses = addressesOf(c, endpoint, addressType)
		}
		all = append(all, addresses...)
		if endpoint.Hostname != "" {
			members[endpoint.Hostname] = append(members[endpoint.Hostname], addresses...)
		}
	}
	s.point(c, hosts, all)
	for member, addresses := range members {
		if len(addresses) > 0 { // An annotation does not make an endpoint ready.
			members[member] = c.Targets(s.Annotations, addresses)
		}
	}
	for name := range c.ExactNames(hosts) {
		for _, member := range slices.Sorted(maps.Keys(members)) {
			c.Point([]string{member + "." + name}, members[member])
		}
	}
}

func addressesOf(c source.Claimer, endpoint source.Endpoint, addressType string) []string {
	if addressType == "" {
		return []string{endpoint.Address}
	}
	switch machine := nodeOf(c, endpoint); {
	case machine == nil:
		return nil
	case addressType == "NodeExternalIP" || len(machine.InternalIPs) == 0:
		return machine.ExternalIPs
	default:
		return machine.InternalIPs[:1] // What the kubelet reports as a pod's hostIP.
	}
}

func (s *Service) endpoints(c source.Claimer) (endpoints []source.Endpoint) {
	for _, slice := range c.Slices(s.Ref) {
		endpoints = append(endpoints, slice.Endpoints...)
	}
	return endpoints
}

func nodeOf(c source.Claimer, endpoint source.Endpoint) *node.Node {
	if endpoint.Node == "" {
		return nil
	}
	found, _ := c.Get(object.Ref{Kind: object.Node, Name: endpoint.Node}).(*node.Node)
	return found
}
