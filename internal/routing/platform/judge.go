package platform

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// Enforcement says whether what a Service asks for is in force.
type Enforcement int

// The values of Enforcement.
const (
	Unknown Enforcement = iota
	Enforced
	NotEnforced
)

// Verdict is an Enforcement with its reason, which is a clause for users. That of NotEnforced says how to mend it, where one can.
type Verdict struct {
	Enforcement Enforcement
	Reason      string
}

func unknown(format string, args ...any) Verdict {
	return Verdict{Unknown, fmt.Sprintf(format, args...)}
}

func notEnforced(format string, args ...any) Verdict {
	return Verdict{NotEnforced, fmt.Sprintf(format, args...)}
}

// Access says who can reach a Service from outside the cluster.
type Access struct {
	// Scope is the one in force, or "" if that is unknown. ScopeVerdict is NotEnforced if the Service asks for Internal in vain.
	Scope        v1alpha1.PublishScope
	ScopeVerdict Verdict

	// Ranges are the source ranges as written. RangesVerdict says whether the load balancer lets in only them.
	Ranges        []string
	RangesVerdict Verdict
	// Bypasses name the ways to the same pods that the ranges do not guard, such as "the node port 30080".
	Bypasses []string

	// Faults say why the load balancer can pass no traffic, or why its provider will not set it up, and how to mend that.
	Faults []string
}

// Limited reports whether it is shown that only the source ranges get in, and that those keep someone out.
func (a Access) Limited() bool {
	return Limits(a.Ranges) && a.RangesVerdict.Enforcement == Enforced && len(a.Bypasses) == 0
}

// Judge is the one rule on what a Service's load balancer enforces. name may be "", and events may be about any objects.
func Judge(name v1alpha1.Platform, service *corev1.Service, events []corev1.Event) Access {
	row := For(name, service)
	access := Access{Ranges: SourceRanges(service, row)}
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer {
		access.ScopeVerdict = notEnforced("the Service has no load balancer")
		access.RangesVerdict = access.ScopeVerdict
		return access
	}
	if class := classOf(service); class != "" && !row.hasClassOf(service) {
		access.ScopeVerdict = unknown("Portico does not know the provider of the loadBalancerClass %s", class)
		access.RangesVerdict = access.ScopeVerdict
	} else {
		access.Scope, access.ScopeVerdict = row.judgeScope(service)
		access.RangesVerdict = row.rangesVerdict(service, events)
		if row.findFaults != nil {
			access.Faults = row.findFaults(service)
		}
	}
	switch {
	case len(access.Ranges) == 0:
		access.RangesVerdict = notEnforced("the Service has no source ranges")
	case InvertsRanges(service):
		access.RangesVerdict = notEnforced("the annotation %s has Cilium keep these ranges out and let everyone else in: remove it", ciliumPolicy)
	}
	access.Bypasses = bypasses(name, service)
	return access
}

// SureFaults returns the Faults that hold whatever lies outside the cluster: the default target type of AWS's controller,
// and listeners that were made by hand.
func SureFaults(service *corev1.Service, access Access) []string {
	if len(access.Faults) == 0 {
		return nil
	}
	hopeful := *service
	hopeful.Annotations = maps.Clone(service.Annotations)
	for key, value := range map[string]string{aws + "nlb-target-type": "ip", alibaba + "force-override-listeners": "false"} {
		if hopeful.Annotations != nil && hopeful.Annotations[key] == "" {
			hopeful.Annotations[key] = value
		}
	}
	if row := For("", service); row.findFaults != nil {
		return row.findFaults(&hopeful)
	}
	return access.Faults
}

const ciliumPolicy = "service.cilium.io/src-ranges-policy"

// InvertsRanges reports whether the source ranges are a deny-list. Cilium can stand in for kube-proxy on any platform.
func InvertsRanges(service *corev1.Service) bool {
	return strings.EqualFold(service.Annotations[ciliumPolicy], "deny")
}

// SaysRangesIgnored reports whether the provider has said of this Service that it ignores source ranges.
func (p Platform) SaysRangesIgnored(service *corev1.Service, events []corev1.Event) bool {
	return p.RangesIgnoredEvent != "" && slices.ContainsFunc(events, func(event corev1.Event) bool {
		about := event.InvolvedObject
		named := about.Kind == "Service" && about.Namespace == service.Namespace && about.Name == service.Name
		return event.Reason == p.RangesIgnoredEvent && about.UID == service.UID && (service.UID != "" || named)
	})
}

func (p Platform) rangesVerdict(service *corev1.Service, events []corev1.Event) Verdict {
	switch {
	case p.SaysRangesIgnored(service, events):
		return notEnforced("%s ignores them, by its Event %s: limit access in another way", p.Name, p.RangesIgnoredEvent)
	case p.RangesInFieldOnly && len(service.Spec.LoadBalancerSourceRanges) == 0:
		return notEnforced("%s does not read the annotation %s: use spec.loadBalancerSourceRanges", p.Name, corev1.AnnotationLoadBalancerSourceRangesKey)
	case p.judgeRanges == nil:
		return unknown("Portico does not know the load balancer's provider. The ranges do not guard the Service's node ports")
	}
	return p.judgeRanges(service)
}

// bypasses leaves out the node ports that a cloud's load balancer uses, since the cloud's firewall stands before those.
func bypasses(name v1alpha1.Platform, service *corev1.Service) (ways []string) {
	for _, port := range service.Spec.Ports {
		if port.NodePort != 0 && For(name, service).Announces {
			ways = append(ways, fmt.Sprint("the node port ", port.NodePort))
		}
	}
	for _, address := range service.Spec.ExternalIPs {
		ways = append(ways, "the external IP "+address)
	}
	return ways
}
