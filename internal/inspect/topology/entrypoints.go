package topology

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/source"
)

// entryPointKey has the addresses, since some controllers make a load balancer for each Ingress,
// and the workloads, since the releases that share a class may watch different namespaces.
type entryPointKey struct {
	controller           object.Ref
	addresses, workloads string
}

func (b *builder) EntryPoint(controller object.Ref, addresses []string, fill func(*source.EntryPoint), workloads ...*routing.Workload) *source.EntryPoint {
	key := entryPointKey{controller: controller, addresses: strings.Join(addresses, " ")}
	for _, workload := range workloads {
		key.workloads += workload.Ref.String() + " "
	}
	if known := b.entryPoints[key]; known != nil {
		return known
	}
	entry := &source.EntryPoint{Controller: controller, Addresses: addresses, Workloads: workloads}
	fill(entry)
	b.entryPoints[key], b.model.EntryPoints = entry, append(b.model.EntryPoints, entry)
	b.addPods(entry)
	if entry.IsDirect() {
		return entry
	}
	b.addOtherBalancers(entry)
	for _, balancer := range entry.Balancers {
		b.behind[balancer] = cmp.Or(b.behind[balancer], entry)
	}
	for _, address := range addresses {
		b.model.byAddress[address] = cmp.Or(b.model.byAddress[address], entry)
	}
	return entry
}

func (b *builder) direct(balancer *source.Balancer) *source.EntryPoint {
	return b.EntryPoint(balancer.Service, balancer.Addresses, func(entry *source.EntryPoint) { entry.Balancers = []*source.Balancer{balancer} })
}

// addDirect finds the pods of each Balancer, for where no name leads to it.
func (b *builder) addDirect() {
	b.sharing = newSharing(b.model.Balancers, b.slices)
	for _, balancer := range b.model.Balancers {
		entry := &source.EntryPoint{Controller: balancer.Service, Balancers: []*source.Balancer{balancer}}
		b.addPods(entry)
		b.model.direct[balancer] = entry
	}
}

// addPods finds the workloads behind an entry point that has named none, and every Service of its pods.
func (b *builder) addPods(entry *source.EntryPoint) {
	named := len(entry.Workloads) > 0
	var services []*corev1.Service
	for _, balancer := range entry.Balancers {
		selected := b.selectedBy(balancer.Full)
		if len(selected) == 0 {
			services = append(services, b.sharing.with(balancer)...)
		} else if !named {
			entry.Workloads = source.AppendNew(entry.Workloads, selected...)
		}
	}
	for _, workload := range entry.Workloads {
		services = append(services, workload.Services...)
	}
	listed := map[*corev1.Service]bool{}
	for _, service := range services {
		if !listed[service] {
			listed[service], entry.Services = true, append(entry.Services, b.Balancer(object.RefOf(object.Service, service)))
		}
	}
	entry.WorkloadsUnseen = cmp.Or(b.model.WorkloadsUnseen, b.mayHaveMore(entry))
}

// mayHaveMore says why a controller that Portico does not run may have more Services or releases than were found.
func (b *builder) mayHaveMore(entry *source.EntryPoint) error {
	if entry.Managed != nil {
		return nil
	}
	for _, balancer := range entry.Balancers {
		if namespace := balancer.Service.Namespace; b.isPartial(namespace) {
			return fmt.Errorf("a chart in the namespace %s was not rendered, so %w", namespace, source.ErrNotInFiles)
		} else if service, found := b.doubted[namespace]; found {
			return errDoubted(service)
		}
	}
	if entry.Engine.Name == "" {
		return nil
	}
	for _, workload := range b.model.Classes.Workloads {
		if workload.Engine.Name == entry.Engine.Name && b.isDoubted(workload.Ref) {
			return errDoubted(workload.Ref)
		}
	}
	return b.input.Unfollowed[entry.Engine.Name]
}

func errDoubted(ref object.Ref) error {
	return fmt.Errorf("%s has a value that is not known, so %w", ref, source.ErrNotInFiles)
}

// addOtherBalancers adds the further Services by which requests reach the controller, and its host ports.
func (b *builder) addOtherBalancers(entry *source.EntryPoint) {
	first := *entry
	for _, other := range entry.Services {
		if other.IsExposed() && (takesRequests(entry, other) || sharesPort(&first, other)) {
			entry.Balancers = source.AppendNew(entry.Balancers, other)
		}
	}
	for _, workload := range entry.Workloads {
		entry.HostPorts = source.AppendNew(entry.HostPorts, workload.HostPorts()...)
	}
	if len(entry.Balancers)+len(entry.HostPorts) > 0 && len(entry.Workloads) > 0 && entry.Managed == nil {
		entry.BalancersUnseen = b.Unseen(object.Service, entry.Workloads[0].Ref.Namespace)
	}
}

// takesRequests reports whether a Service leads to a port on which the controller routes, and not only to its metrics or a stream.
func takesRequests(entry *source.EntryPoint, balancer *source.Balancer) bool {
	known := false
	for _, workload := range entry.Workloads {
		if len(workload.Listeners) == 0 || !slices.Contains(workload.Services, balancer.Full) {
			continue
		}
		known = true
		for _, port := range balancer.Ports {
			if slices.ContainsFunc(workload.Listeners, func(listener engine.Listener) bool { return listener.Port == workload.Target(port) }) {
				return true
			}
		}
	}
	return !known && balancer.HasHTTP()
}

// addHostPorts gives an entry point to each controller on host ports that no route has led to.
func (b *builder) addHostPorts() {
	reached := map[*routing.Workload]bool{}
	for _, entry := range b.model.EntryPoints {
		for _, workload := range entry.Workloads {
			reached[workload] = reached[workload] || !entry.IsDirect()
		}
	}
	for _, workload := range b.model.Workloads {
		if !reached[workload] && !workload.Stopped && source.ServesOnNodes(workload) {
			b.EntryPoint(workload.Ref, nil, func(entry *source.EntryPoint) { entry.Software, entry.Engine = workload.Program(), workload.Engine }, workload)
		}
	}
}
