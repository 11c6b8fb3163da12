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

	// Scopes are the keys that hold the scope. The first is written, and the rest are older spellings.
	Scopes            []ScopeKey
	InternalByDefault bool
	ScopeInPlace      bool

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
	// Transient keys are written by the provider about one load balancer, and are not copied to a recreated Service.
	Transient []string
	// RangesKey is the provider's own allow-list.
	RangesKey string
	// TrafficPolicy replaces Local for a new Service.
	TrafficPolicy corev1.ServiceExternalTrafficPolicy
}

// ScopeKey is an annotation that holds the scope. The first of Internal is written; an empty External means absent.
type ScopeKey struct {
	Key      string
	Internal []string
	External string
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

// ScopeOf returns the scope that a Service's annotations ask for, or "" where the platform has none.
func (p Platform) ScopeOf(annotations map[string]string) v1alpha1.PublishScope {
	for _, scope := range p.Scopes {
		says := func(value string) bool { return value != "" && strings.EqualFold(value, annotations[scope.Key]) }
		if slices.ContainsFunc(scope.Internal, says) {
			return v1alpha1.ScopeInternal
		}
		if says(scope.External) {
			return v1alpha1.ScopeExternal
		}
	}
	switch {
	case len(p.Scopes) == 0:
		return ""
	case p.InternalByDefault:
		return v1alpha1.ScopeInternal
	}
	return v1alpha1.ScopeExternal
}

// SetScope edits annotations so that they ask for a scope.
func (p Platform) SetScope(annotations map[string]string, scope v1alpha1.PublishScope) {
	for i, key := range p.Scopes {
		delete(annotations, key.Key)
		switch {
		case i > 0:
		case scope == v1alpha1.ScopeInternal:
			annotations[key.Key] = key.Internal[0]
		case key.External != "":
			annotations[key.Key] = key.External
		}
	}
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
