package service

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// recreateCauses lists the differences between two Services that no load balancer of the platform takes in place.
func (r *request) recreateCauses(live, wanted *corev1.Service) (causes []string) {
	if live.Spec.Type != corev1.ServiceTypeLoadBalancer || wanted.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return nil
	}
	if from, to := r.row.ScopeOf(live.Annotations), r.row.ScopeOf(wanted.Annotations); from != to && !r.row.ScopeInPlace {
		causes = append(causes, fmt.Sprintf("the scope from %s to %s", from, to))
	}
	if ptr.Deref(live.Spec.LoadBalancerClass, "") != ptr.Deref(wanted.Spec.LoadBalancerClass, "") {
		causes = append(causes, "the loadBalancerClass")
	}
	differs := func(key string) bool { return live.Annotations[key] != wanted.Annotations[key] }
	for _, key := range r.fixedKeys() {
		if differs(key) {
			causes = append(causes, "the annotation "+key)
		}
	}
	rule := cmp.Or(r.row.AddressFor(r.publish.Scope), r.row.Address)
	moves := live.Spec.LoadBalancerIP != wanted.Spec.LoadBalancerIP || slices.ContainsFunc(r.row.AddressKeys(), differs)
	pinsCurrent := len(r.publish.Addresses) > 0 && slices.Equal(r.publish.Addresses, LoadBalancerAddresses(live))
	if moves && rule != nil && !rule.InPlace && !pinsCurrent {
		causes = append(causes, "the static addresses")
	}
	return causes
}

func (r *request) fixedKeys() []string {
	return slices.Concat(slices.Sorted(maps.Keys(r.row.Selects)), r.row.Fixed)
}

// keepLoadBalancer copies the scope, the class and the addresses from live to wanted. They are valid only together.
func (r *request) keepLoadBalancer(live, wanted *corev1.Service) {
	keys := slices.Concat(r.fixedKeys(), r.row.AddressKeys())
	for _, scope := range r.row.Scopes {
		keys = append(keys, scope.Key)
	}
	earlier, now := marksOf(live), marksOf(wanted)
	now.Annotations = slices.DeleteFunc(now.Annotations, func(key string) bool { return slices.Contains(keys, key) })
	for _, key := range keys {
		setOrDelete(wanted.Annotations, key, live.Annotations[key])
		if slices.Contains(earlier.Annotations, key) {
			now.Annotations = append(now.Annotations, key)
		}
	}
	now.Annotations, now.LoadBalancerIP = slices.Compact(slices.Sorted(slices.Values(now.Annotations))), earlier.LoadBalancerIP
	now.put(wanted)
	wanted.Spec.LoadBalancerIP, wanted.Spec.LoadBalancerClass = live.Spec.LoadBalancerIP, live.Spec.LoadBalancerClass
}

// LoadBalancerAddresses returns those that the platform has given a Service.
func LoadBalancerAddresses(service *corev1.Service) (addresses []string) {
	for _, point := range service.Status.LoadBalancer.Ingress {
		if address := cmp.Or(point.IP, point.Hostname); address != "" {
			addresses = append(addresses, address)
		}
	}
	return addresses
}
