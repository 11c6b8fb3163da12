package platform

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// Detect recognizes a platform by a Service's class, or else its annotations, or else a node's provider ID, which may be "".
// It returns "" if nothing names one.
func Detect(service *corev1.Service, providerID string) v1alpha1.Platform {
	for _, recognizes := range []func(Platform) bool{
		func(row Platform) bool { return row.hasClassOf(service) },
		func(row Platform) bool { return hasKey(service, row.KeyPrefixes) && row.isSelectedBy(service) },
		func(row Platform) bool {
			return classOf(service) == "" && row.NodePrefix != "" && strings.HasPrefix(providerID, row.NodePrefix)
		},
	} {
		for _, row := range slices.Backward(All) {
			if recognizes(row) {
				return row.Name
			}
		}
	}
	return ""
}

// For returns the row of the provider that acts on a Service which is said to be on a platform.
// That is another if the class is another's, or if name is Generic or "" and the Service tells more.
func For(name v1alpha1.Platform, service *corev1.Service) Platform {
	named, found := Of(name), Of(Detect(service, ""))
	// AWS has two controllers, and the annotation for the type says which of them takes a Service without a class.
	otherInCloud := classOf(service) == "" && named.Claim.Key != found.Claim.Key && slices.Equal(named.KeyPrefixes, found.KeyPrefixes)
	if named.Name == v1alpha1.PlatformGeneric || found.hasClassOf(service) || otherInCloud {
		return found
	}
	return named
}

// NeedsNodePorts is false only where that is certain. An annotation that a user wrote may be left from another cluster.
func NeedsNodePorts(name v1alpha1.Platform, service *corev1.Service) bool {
	row := For(name, service)
	shown := row.hasClassOf(service) || (classOf(service) == "" && row.Name == name) || hasKey(service, row.Transient)
	return !row.Announces || !shown
}

// WrittenByProvider reports whether a label or an annotation is some provider's note about one load balancer.
func WrittenByProvider(key string) bool {
	return slices.ContainsFunc(All, func(row Platform) bool { return hasAnyPrefix(key, row.Transient) })
}

func (p Platform) hasClassOf(service *corev1.Service) bool {
	return hasAnyPrefix(classOf(service), p.ClassPrefixes)
}

func (p Platform) isSelectedBy(service *corev1.Service) bool {
	for key, value := range p.Selects {
		if value != "" && service.Annotations[key] != value {
			return false
		}
	}
	return p.Claim.Covers(service)
}

func classOf(service *corev1.Service) string { return ptr.Deref(service.Spec.LoadBalancerClass, "") }

func hasKey(service *corev1.Service, prefixes []string) bool {
	for key := range service.Annotations {
		if hasAnyPrefix(key, prefixes) {
			return true
		}
	}
	return false
}

func hasAnyPrefix(text string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}
