package service

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

type fact struct{ name, value string }

func (r *request) facts(service *corev1.Service) []fact {
	spec := service.Spec
	var ports, nodePorts []string
	for _, port := range spec.Ports {
		ports = append(ports, portID(port)+" to "+port.TargetPort.String())
		if port.NodePort != 0 {
			nodePorts = append(nodePorts, fmt.Sprint(port.NodePort))
		}
	}
	var allocates string
	if !ptr.Deref(spec.AllocateLoadBalancerNodePorts, true) {
		allocates = "false"
	}
	return []fact{
		{"type", string(spec.Type)},
		{"scope", string(r.row.ScopeOf(service))},
		{"source ranges", strings.Join(platform.SourceRanges(service, r.row), ", ")},
		{"ports", strings.Join(ports, ", ")},
		{"node ports", strings.Join(nodePorts, ", ")},
		{"allocateLoadBalancerNodePorts", allocates},
		{"loadBalancerIP", spec.LoadBalancerIP},
		{"loadBalancerClass", ptr.Deref(spec.LoadBalancerClass, "")},
		{"externalTrafficPolicy", string(spec.ExternalTrafficPolicy)},
		{"ipFamilyPolicy", string(ptr.Deref(spec.IPFamilyPolicy, ""))},
	}
}

func (r *request) summary(service *corev1.Service) (lines []string) {
	for _, f := range r.facts(service) {
		if f.value != "" {
			lines = append(lines, f.name+": "+f.value)
		}
	}
	return lines
}

func (r *request) differences(before, after *corev1.Service) (lines []string) {
	earlier := r.facts(before)
	for i, f := range r.facts(after) {
		if f.value != earlier[i].value {
			lines = append(lines, fmt.Sprintf("%s: %s -> %s", f.name, cmp.Or(earlier[i].value, "none"), cmp.Or(f.value, "none")))
		}
	}
	if !maps.Equal(before.Spec.Selector, after.Spec.Selector) {
		lines = append(lines, "selector: traffic moves to Portico's pods")
	}
	switch had, has := HasFinalizer(before), HasFinalizer(after); {
	case had && !has:
		lines = append(lines, "finalizer "+v1alpha1.ServiceFinalizer+" goes")
	case has && !had && before.UID != "":
		lines = append(lines, "finalizer "+v1alpha1.ServiceFinalizer+" is set")
	}
	return slices.Concat(lines, changedKeys("label", before.Labels, after.Labels), changedKeys("annotation", before.Annotations, after.Annotations))
}

func changedKeys(noun string, before, after map[string]string) (lines []string) {
	for _, key := range sets.List(sets.KeySet(before).Union(sets.KeySet(after))) {
		if _, stays := after[key]; !stays {
			lines = append(lines, noun+" "+key+" goes")
		} else if before[key] != after[key] && key != marksAnnotation {
			lines = append(lines, noun+" "+key+" is set")
		}
	}
	return lines
}

// exposure says who can reach a first Service from outside the cluster, unless an allow-list or the scope limits that.
func (r *request) exposure(service *corev1.Service, memory Memory) []string {
	access := platform.Judge(r.row.Name, service, nil)
	if added := platform.NewlyAllowed(memory.Ranges, access.Ranges); len(added) > 0 {
		return []string{"lets in " + strings.Join(added, ", ") + ", which an earlier IngressController of this name kept out"}
	}
	switch {
	case r.publish.Type == v1alpha1.PublishPrivate, access.Scope == v1alpha1.ScopeInternal:
		return nil
	case platform.Limits(access.Ranges):
		return unguarded(access.Bypasses, nil)
	case r.publish.Scope == v1alpha1.ScopeInternal:
		return []string{"a new way in that may be open to every source: " + access.ScopeVerdict.Reason}
	}
	if controls := slices.Sorted(maps.Keys(platform.Controls(service.Annotations))); len(controls) > 0 {
		return []string{"a new way in, open to whoever passes " + strings.Join(controls, " and ")}
	}
	return []string{"a new way in, open to every source"}
}

func unguarded(bypasses, earlier []string) (ways []string) {
	for _, way := range bypasses {
		if !slices.Contains(earlier, way) {
			ways = append(ways, "opens "+way+", which the source ranges do not guard")
		}
	}
	return ways
}

func (r *request) widening(before, after *corev1.Service) (widens []string) {
	if before.Spec.Type != after.Spec.Type && after.Spec.Type != corev1.ServiceTypeClusterIP {
		widens = append(widens, "the type becomes "+string(after.Spec.Type))
	}
	wasInternal := r.row.ScopeOf(before) != v1alpha1.ScopeExternal || (r.row.AsksInternal(before.Annotations) && !r.row.AsksInternal(after.Annotations))
	if wasInternal && r.scopeOf(after) == v1alpha1.ScopeExternal && !r.stillExternal {
		widens = append(widens, "the scope becomes External")
	}
	was, is := platform.Judge(r.row.Name, before, nil), platform.Judge(r.row.Name, after, nil)
	added := platform.NewlyAllowed(was.Ranges, is.Ranges)
	if len(was.Ranges) == 0 && platform.AddsToRanges(before) {
		added = is.Ranges
	}
	if len(added) > 0 {
		widens = append(widens, "lets in "+strings.Join(added, ", "))
	}
	widens = append(widens, platform.LoosenedControls(before, after)...)
	if platform.Limits(is.Ranges) {
		widens = append(widens, unguarded(is.Bypasses, was.Bypasses)...)
	}
	for _, port := range after.Spec.Ports {
		if !slices.ContainsFunc(before.Spec.Ports, func(earlier corev1.ServicePort) bool { return portID(earlier) == portID(port) }) {
			widens = append(widens, "opens the port "+portID(port))
		}
	}
	return widens
}
