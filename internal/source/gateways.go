package source

import (
	"fmt"
	"maps"
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// ByGateway is the Kind.ImpliedBy of the kinds that attach to a Gateway.
func ByGateway(selection *v1alpha1.Selection) bool {
	return len(selection.Gateways) > 0 || selection.GatewaySelector != nil || len(selection.GatewayClasses) > 0
}

// SelectedGateway returns a Gateway of any API, or nil if it does not exist or the DNSTarget does not select it.
func SelectedGateway(c Claimer, ref object.Ref) Object {
	selection := c.Selection()
	namesIt := func(pick v1alpha1.GatewayRef) bool {
		return (pick.Namespace == "" || pick.Namespace == ref.Namespace) && (pick.Name == "" || pick.Name == ref.Name)
	}
	if len(selection.Gateways) > 0 && !slices.ContainsFunc(selection.Gateways, namesIt) {
		return nil
	}
	gateway, class := c.Get(ref), ""
	if classed, ok := gateway.(interface{ GatewayClass() string }); ok {
		class = classed.GatewayClass()
	}
	if gateway != nil && selection.GatewayLabels.Matches(gateway.Metadata().Labels) && Admits(selection.GatewayClasses, class) {
		return gateway
	}
	return nil
}

// RouteHosts returns the canonical hosts that a route asks its Gateways for. With anyHost it also takes theirs.
func RouteHosts(c Claimer, meta *Meta, defined []string, anyHost bool) (names []string) {
	hosts, restricted := ChooseHosts(c, meta, "gateway-hostname-source", defined)
	for _, host := range c.WithTemplate(hosts) {
		if name, ok := c.Parse(host); ok {
			names = append(names, name)
		}
	}
	if anyHost && !restricted && !c.Selection().K8sGateway {
		names = append(names, dnsname.AnyHost)
	}
	return names
}

// ServedNames holds which of a route's parents serve each name.
type ServedNames struct {
	// Targets has those of each parent.
	Targets [][]string
	// parents are rising indexes into Targets.
	parents map[string][]int
}

// NewServedNames takes the number of parents.
func NewServedNames(parents int) ServedNames {
	return ServedNames{Targets: make([][]string, parents), parents: map[string][]int{}}
}

// Add notes that a parent serves a name. Parents must come in order.
func (s ServedNames) Add(name string, parent int) {
	if before := s.parents[name]; name != dnsname.AnyHost && (len(before) == 0 || before[len(before)-1] != parent) {
		s.parents[name] = append(before, parent)
	}
}

// Point claims the names that have the same parents together, so that they share one list of targets.
func (s ServedNames) Point(c Claimer) {
	groups := map[string][]string{}
	for _, name := range slices.Sorted(maps.Keys(s.parents)) {
		key := fmt.Sprint(s.parents[name])
		groups[key] = append(groups[key], name)
	}
	for _, key := range slices.Sorted(maps.Keys(groups)) {
		var targets []string
		for _, parent := range s.parents[groups[key][0]] {
			targets = append(targets, s.Targets[parent]...)
		}
		c.Point(groups[key], targets)
	}
}
