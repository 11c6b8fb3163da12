package platform

import (
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// AllowList is the source ranges that are written in one place.
type AllowList struct {
	Place  string
	Ranges []string
}

// AllowLists returns every list that a Service has for these platforms, first the one that providers go by.
func AllowLists(service *corev1.Service, rows ...Platform) (lists []AllowList) {
	add := func(place, text string) {
		if ranges := object.SplitList(text); len(ranges) > 0 {
			lists = append(lists, AllowList{place, ranges})
		}
	}
	add("spec.loadBalancerSourceRanges", strings.Join(service.Spec.LoadBalancerSourceRanges, ","))
	keys := []string{corev1.AnnotationLoadBalancerSourceRangesKey}
	for _, row := range rows {
		keys = append(keys, row.RangesKey)
	}
	for _, key := range keys {
		add("the annotation "+key, service.Annotations[key])
	}
	return lists
}

// SourceRanges returns the allow-list that providers go by, or nil.
func SourceRanges(service *corev1.Service, rows ...Platform) []string {
	if lists := AllowLists(service, rows...); len(lists) > 0 {
		return lists[0].Ranges
	}
	return nil
}

// OpensToAll reports whether one of the ranges lets in a whole address family, so that the list cannot be called a limit.
func OpensToAll(ranges []string) bool {
	return slices.ContainsFunc(ranges, func(network string) bool { return strings.HasSuffix(network, "/0") })
}

// Limits reports whether there are ranges, and they keep someone out.
func Limits(ranges []string) bool { return len(ranges) > 0 && !OpensToAll(ranges) }

// NewlyAllowed returns the networks of an allow-list that the one before it kept out.
func NewlyAllowed(before, after []string) []string {
	return slices.DeleteFunc(slices.Clone(after), func(network string) bool { return len(before) == 0 || covered(before, network) })
}

// covered reports whether one of ranges holds a whole network.
func covered(ranges []string, network string) bool {
	inner, err := netip.ParsePrefix(network)
	return slices.ContainsFunc(ranges, func(text string) bool {
		outer, _ := netip.ParsePrefix(text) // An invalid prefix contains nothing.
		return text == network || (err == nil && outer.Bits() <= inner.Bits() && outer.Contains(inner.Addr()))
	})
}

// AccessField returns the field that stands for an annotation which holds a platform's scope or
// allow-list, and the names of the platforms that read it. For any other annotation it returns "".
func AccessField(key string) (field string, platforms []string) {
	for _, row := range All {
		switch {
		case key != "" && key == row.RangesKey:
			field, platforms = "publish.allowedSourceRanges", append(platforms, string(row.Name))
		case slices.ContainsFunc(row.Scopes, func(scope ScopeKey) bool { return scope.Key == key }):
			field, platforms = "publish.scope", append(platforms, string(row.Name))
		}
	}
	return field, platforms
}

// Claim tells a provider's Services from those of another in the same cloud: by a value of Key, or by their class.
type Claim struct {
	Key             string
	Values, Classes []string
}

// Covers reports whether a Service is the provider's. The zero Claim covers all.
func (c Claim) Covers(service *corev1.Service) bool {
	class := service.Spec.LoadBalancerClass
	return c.Key == "" || slices.Contains(c.Values, service.Annotations[c.Key]) || (class != nil && slices.Contains(c.Classes, *class))
}
