package topology

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/source"
)

// servicePort is a port of a Balancer, with the listener that it leads to. That is zero if it is not known.
type servicePort struct {
	corev1.ServicePort

	listener engine.Listener
}

// portsOf returns the ports of a Balancer by which requests may reach the claim.
func (c *Claim) portsOf(balancer *source.Balancer) (ports []servicePort) {
	for _, port := range balancer.Ports {
		known := false
		for _, workload := range c.EntryPoint.Workloads {
			if target := workload.Target(port); slices.Contains(workload.Services, balancer.Full) && len(workload.Listeners) > 0 && target != 0 {
				known = true
				if listener, serves := c.listenerAt(workload, target); serves {
					ports = append(ports, servicePort{port, listener})
				}
			}
		}
		if !known {
			ports = append(ports, servicePort{ServicePort: port})
		}
	}
	return ports
}

func (c *Claim) listenerAt(workload *routing.Workload, port int32) (_ engine.Listener, serves bool) {
	at := slices.IndexFunc(workload.Listeners, func(listener engine.Listener) bool { return listener.Port == port })
	if at < 0 {
		return engine.Listener{}, len(c.TargetPorts) == 0
	}
	return workload.Listeners[at], len(c.TargetPorts) == 0 || slices.Contains(c.TargetPorts, port)
}

// HostPorts returns those of its EntryPoint on which it is served.
func (c *Claim) HostPorts() []corev1.ContainerPort {
	if c.EntryPoint == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(c.EntryPoint.HostPorts), func(port corev1.ContainerPort) bool {
		return len(c.TargetPorts) > 0 && !slices.Contains(c.TargetPorts, port.ContainerPort)
	})
}

// besides returns the further Services that take traffic from outside to an entry point's pods, and may reach the same port.
func besides(entry *source.EntryPoint) []*source.Balancer {
	portsKnown := len(entry.Workloads) > 0 && !slices.ContainsFunc(entry.Workloads, func(one *routing.Workload) bool { return len(one.Listeners) == 0 })
	return slices.DeleteFunc(slices.Clone(entry.Services), func(other *source.Balancer) bool {
		switch {
		case !other.IsExposed() || slices.Contains(entry.Balancers, other):
			return true
		case entry.IsDirect():
			return !sharesPort(entry, other)
		}
		return portsKnown
	})
}

// sharesPort reports whether a Service leads to a port of the pods that one of an entry point's Balancers does.
func sharesPort(entry *source.EntryPoint, other *source.Balancer) bool {
	for _, own := range entry.Balancers {
		for _, workload := range entry.Workloads {
			for _, port := range own.Ports {
				if slices.ContainsFunc(other.Ports, func(theirs corev1.ServicePort) bool {
					return protocolOf(theirs) == protocolOf(port) && workload.Target(theirs) == workload.Target(port) && workload.Target(port) != 0
				}) {
					return true
				}
			}
		}
	}
	return slices.ContainsFunc(entry.Balancers, other.SharesTarget)
}

// unseenWays says why a controller's pods may be reached in ways that are not known.
func unseenWays(entry *source.EntryPoint) error {
	// The spec of an IngressController says what its Service will be.
	services := entry.BalancersUnseen
	if entry.Managed != nil && errors.Is(services, source.ErrNotInFiles) {
		services = nil
	}
	switch {
	case entry.IsDirect():
		return nil
	case services != nil:
		return fmt.Errorf("the controller's Services are not known: %w", services)
	case entry.WorkloadsUnseen != nil:
		return fmt.Errorf("the controller may have host ports, more Services or a second release: %w", entry.WorkloadsUnseen)
	}
	return nil
}
