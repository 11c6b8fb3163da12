// Package platform holds, as data, how each provider of load balancers is told what to do.
package platform

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// Platform is one row of the table. Keys are those of a Service's annotations.
type Platform struct {
	Name v1alpha1.Platform

	// KeyPrefixes start the provider's annotations, ClassPrefixes its classes, and NodePrefix its nodes' provider IDs.
	KeyPrefixes, ClassPrefixes []string
	NodePrefix                 string

	// Scopes are the keys that hold the scope. The first is written, and the rest are older spellings.
	Scopes []ScopeKey
	// ScopeClasses start the classes that decide the scope, whatever the annotations say.
	ScopeClasses map[string]v1alpha1.PublishScope
	// NoDefaultScope says that without an annotation the scope is the existing load balancer's, or a flag of the provider's.
	NoDefaultScope bool
	ScopeInPlace   bool
	// ReuseKey names an existing load balancer, which keeps its scope.
	ReuseKey string

	// Address and InternalAddress are nil where that scope has no static addresses.
	Address, InternalAddress *Address
	Health                   Health
	Proxy                    Proxy

	// Selects holds the annotations that choose this kind of load balancer from the provider. An empty value means an absent key.
	Selects map[string]string
	// Claim must cover a Service that is adopted, or its scope would be misread.
	Claim Claim
	// Fixed are further keys that a load balancer reads only when it is made.
	Fixed []string
	// Initial is given to a new Service, and is the user's to change.
	Initial map[string]string
	// Transient starts the keys that the provider writes about one load balancer. They are not copied to a recreated Service.
	Transient []string
	// RangesKey is the provider's own allow-list.
	RangesKey string
	// RangesInFieldOnly says that Kubernetes' annotation for source ranges is not read.
	RangesInFieldOnly bool
	// RangesInOnePlace says that the provider refuses a Service that has them in both the field and an annotation.
	RangesInOnePlace bool
	// RangesNeedIP says that only those of the provider's load balancers which have an IP address can be filtered.
	RangesNeedIP bool
	// RangesIgnoredEvent is the reason of the Event in which the provider says that it ignores the source ranges.
	RangesIgnoredEvent string
	// GivesIP says that its load balancers have an IP address, and never only a name.
	GivesIP bool
	// Announces says that packets for the address reach the nodes as they are, so that node ports are not used.
	Announces bool
	// TrafficPolicy replaces Local for a new Service.
	TrafficPolicy corev1.ServiceExternalTrafficPolicy

	// judgeRanges is asked about a Service that has source ranges. It is nil where nothing is known.
	judgeRanges func(*corev1.Service) Verdict
	// findFaults may be nil.
	findFaults func(*corev1.Service) []string
}

// ScopeKey is an annotation that holds the scope. The first of Internal is written; an empty External means absent.
type ScopeKey struct {
	Key      string
	Internal []string
	External string
	// InternalUnless, when set, is the only value that does not mean Internal.
	InternalUnless string
}

// Address says how static addresses are asked for.
type Address struct {
	// Key takes a list. Where it is empty, spec.loadBalancerIP takes one address.
	Key string
	// KeyIPv6, when set, takes one IPv6 address and leaves one IPv4 address to Key.
	KeyIPv6 string
	// IDPrefix, when set, starts the names of the provider's resources that stand for addresses.
	IDPrefix string
	Single   bool
	InPlace  bool
}

// Health holds a key for each field of a HealthCheck that the platform has. Enable must be "true" for them to count.
type Health struct{ Enable, Interval, Timeout, Healthy, Unhealthy string }

// Of returns a platform's row. The API admits no name that lacks one.
func Of(name v1alpha1.Platform) Platform {
	return All[max(0, slices.IndexFunc(All, func(p Platform) bool { return p.Name == name }))]
}

// Names returns the values of publish.platform.
func Names() (names []string) {
	for _, row := range All {
		names = append(names, string(row.Name))
	}
	return names
}

// AddressFor returns how a load balancer of a scope gets static addresses, or nil.
func (p Platform) AddressFor(scope v1alpha1.PublishScope) *Address {
	if scope == v1alpha1.ScopeInternal {
		return p.InternalAddress
	}
	return p.Address
}

// AddressKeys returns the annotations that hold static addresses, in any scope.
func (p Platform) AddressKeys() []string {
	var keys []string
	for _, address := range []*Address{p.Address, p.InternalAddress} {
		if address != nil {
			keys = append(keys, address.Key, address.KeyIPv6)
		}
	}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}

// Request returns the annotations, or else the spec.loadBalancerIP, that ask for addresses.
func (a Address) Request(addresses []string) (annotations map[string]string, loadBalancerIP string, err error) {
	annotations = map[string]string{}
	for _, text := range addresses {
		key := a.Key
		switch ip, err := netip.ParseAddr(text); {
		case a.IDPrefix != "" && !strings.HasPrefix(text, a.IDPrefix):
			return nil, "", fmt.Errorf("%s must be an ID that starts with %s", text, a.IDPrefix)
		case a.IDPrefix == "" && err != nil:
			return nil, "", fmt.Errorf("%s must be an IP address", text)
		case ip.Is6():
			key = cmp.Or(a.KeyIPv6, key)
		}
		switch {
		case annotations[key] == "":
			annotations[key] = text
		case a.KeyIPv6 != "":
			return nil, "", errors.New("give at most one IPv4 and one IPv6 address")
		case a.Single || a.Key == "":
			return nil, "", errors.New("give only one address")
		default:
			annotations[key] += "," + text
		}
	}
	if a.Key == "" {
		return nil, annotations[""], nil
	}
	return annotations, "", nil
}

// Request returns the annotations for a health check, and the names of the fields that have none.
func (h Health) Request(check v1alpha1.HealthCheck) (annotations map[string]string, unsupported []string) {
	annotations = map[string]string{}
	for _, field := range []struct {
		name, key string
		value     int32
	}{
		{"intervalSeconds", h.Interval, check.IntervalSeconds},
		{"timeoutSeconds", h.Timeout, check.TimeoutSeconds},
		{"healthyThreshold", h.Healthy, check.HealthyThreshold},
		{"unhealthyThreshold", h.Unhealthy, check.UnhealthyThreshold},
	} {
		switch {
		case field.value == 0:
		case field.key == "":
			unsupported = append(unsupported, field.name)
		default:
			annotations[field.key] = strconv.Itoa(int(field.value))
		}
	}
	if len(annotations) > 0 && h.Enable != "" {
		annotations[h.Enable] = "true"
	}
	return annotations, unsupported
}
