package istio

import (
	"slices"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/source"
)

// entryPoint has every Service and workload that a Gateway selects, since Istio configures those of all namespaces.
func entryPoint(t source.Topology, ref object.Ref) *source.EntryPoint {
	gateway, exists := t.Get(ref).Object.(*Gateway)
	if !exists {
		return t.EntryPoint(ref, nil, func(entry *source.EntryPoint) { entry.Lack(t) })
	}
	var balancers []*source.Balancer
	var addresses []string
	for _, one := range gateway.frontAmong(t.All(object.Service)) {
		if balancer := t.Balancer(one.Ref); balancer.IsExposed() {
			balancers, addresses = append(balancers, balancer), append(addresses, balancer.Addresses...)
		}
	}
	workloads := slices.DeleteFunc(slices.Clone(t.Workloads()), func(workload *routing.Workload) bool {
		for key, value := range gateway.Selector.All() {
			if workload.Pod.Labels[key] != value {
				return true
			}
		}
		return len(gateway.Selector) == 0
	})
	return t.EntryPoint(ref, source.Distinct(addresses), func(entry *source.EntryPoint) {
		entry.Software = "Istio"
		for _, server := range gateway.Servers {
			entry.Ports = append(entry.Ports, server.Port)
		}
		entry.Locate(t, balancers, nil)
	}, workloads...)
}

func certificates(one source.Inspected, services []source.Inspected) (refs []source.CertificateRef) {
	gateway := one.Object.(*Gateway)
	home, err := gateway.home(gateway.frontAmong(services))
	if err != nil {
		return nil
	}
	for _, server := range gateway.Servers {
		for _, name := range server.Secrets {
			refs = append(refs, source.CertificateRef{Secret: object.Ref{Kind: object.Secret, Namespace: home, Name: name}, ShortKeys: true})
		}
	}
	return refs
}
