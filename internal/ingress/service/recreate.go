package service

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/routing/platform"
)

// recreateCauses lists the differences between two Services that no load balancer of the platform takes in place.
func (r *request) recreateCauses(live, wanted *corev1.Service) (causes []string) {
	if live.Spec.Type != corev1.ServiceTypeLoadBalancer || wanted.Spec.Type != corev1.ServiceTypeLoadBalancer {
		return nil
	}
	if from, to := r.scopeOf(live), r.row.ScopeOf(wanted); from != to && !r.row.ScopeInPlace {
		causes = append(causes, fmt.Sprintf("the scope from %s to %s", cmp.Or(from, "unknown"), to))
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

// statesScope reports whether the spec's scope can be written onto a Service that names none. The provider then replaces the
// load balancer only if that has the other scope. Ranges that let everyone in must never meet the old one.
func (r *request) statesScope(live *corev1.Service) bool {
	return r.row.NoDefaultScope && r.scopeOf(live) == "" && !platform.OpensToAll(r.publish.AllowedSourceRanges)
}

func (r *request) whyRecreate(live *corev1.Service, causes []string) string {
	message := fmt.Sprintf("%s cannot change %s in place. The Service must be deleted and made again, which stops all traffic "+
		"until the new load balancer is up, and is likely to change the address. Set publish.recreate to WhenNeeded, or undo the change",
		r.row.Name, strings.Join(causes, " or "))
	if len(r.row.Scopes) > 0 && r.scopeOf(live) == "" {
		message += ". If the load balancer has that scope already, say so in the Service's annotation " + r.row.Scopes[0].Key
	}
	return message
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
