// Package plan is the decide step of an ExposurePolicy: it says which objects break one.
// Package admission states the same rules in CEL, and a differential test holds the two together.
package plan

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// Section is a field of an ExposurePolicy's spec.
type Section string

// The sections.
const (
	ExternalIPs           Section = "externalIPs"
	LoadBalancerIPs       Section = "loadBalancerIPs"
	LoadBalancerStatus    Section = "loadBalancerStatus"
	RestrictedEndpoints   Section = "restrictedEndpoints"
	ProtectedNamespaces   Section = "protectedNamespaces"
	LimitSecretReferences Section = "limitSecretReferences"
)

// AllSections are in the order of the spec.
var AllSections = []Section{ExternalIPs, LoadBalancerIPs, LoadBalancerStatus, RestrictedEndpoints, ProtectedNamespaces, LimitSecretReferences}

// linkLocal holds the clouds' metadata services. The API server keeps it out of endpoints, except those of type FQDN.
var linkLocal = netip.MustParsePrefix("169.254.0.0/16")

// Policy is an ExposurePolicy, checked and parsed.
type Policy struct {
	Name string
	UID  types.UID
	Warn bool
	// Sections are those in use, in the order of the spec.
	Sections []Section
	// Ranges has an entry for each section in use that is about a Service's addresses.
	Ranges     map[Section]Ranges
	Restricted []netip.Prefix
	Protected  []string
	// SecretNamespaces picks the namespaces in which Pods are limited.
	SecretNamespaces *metav1.LabelSelector

	secretNamespaces labels.Selector
}

// Ranges permits an address that is in Allow and not in Deny.
type Ranges struct {
	Allow, Deny []netip.Prefix
}

// Parse reports every fault of a policy, each with its field.
func Parse(source *v1alpha1.ExposurePolicy) (*Policy, error) {
	spec := &source.Spec
	policy := &Policy{Name: source.Name, UID: source.UID, Warn: spec.Action == v1alpha1.ExposureWarn, Ranges: map[Section]Ranges{}}
	var faults []error
	networks := func(section Section, field string, texts []v1alpha1.PolicyNetwork) (parsed []netip.Prefix) {
		for _, text := range texts {
			network, err := netip.ParsePrefix(string(text))
			if err != nil || network != network.Masked() || network.Addr().Is4In6() {
				faults = append(faults, fmt.Errorf("spec.%s.%s: %q must be a network with no host bits set, such as 192.0.2.0/24", section, field, text))
			}
			parsed = append(parsed, network)
		}
		return parsed
	}
	addRanges := func(section Section, ranges *v1alpha1.AddressRanges) {
		if ranges != nil {
			policy.Sections = append(policy.Sections, section)
			policy.Ranges[section] = Ranges{Allow: networks(section, "allow", ranges.Allow), Deny: networks(section, "deny", ranges.Deny)}
		}
	}
	addRanges(ExternalIPs, spec.ExternalIPs)
	addRanges(LoadBalancerIPs, spec.LoadBalancerIPs)
	if status := spec.LoadBalancerStatus; status != nil {
		addRanges(LoadBalancerStatus, &status.AddressRanges)
	}
	if spec.RestrictedEndpoints != nil {
		policy.Sections = append(policy.Sections, RestrictedEndpoints)
		policy.Restricted = append(networks(RestrictedEndpoints, "networks", spec.RestrictedEndpoints.Networks), linkLocal)
	}
	if len(spec.ProtectedNamespaces) > 0 {
		policy.Sections = append(policy.Sections, ProtectedNamespaces)
		policy.Protected = spec.ProtectedNamespaces
	}
	if spec.LimitSecretReferences != nil {
		policy.Sections = append(policy.Sections, LimitSecretReferences)
		faults = append(faults, policy.limitSecretsIn(spec.LimitSecretReferences.NamespaceSelector))
	}
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	return policy, nil
}

func (p *Policy) limitSecretsIn(selector *metav1.LabelSelector) (err error) {
	p.SecretNamespaces = &metav1.LabelSelector{}
	if selector != nil {
		selector.DeepCopyInto(p.SecretNamespaces)
	}
	// The network plugin and other add-ons there would not come back after their next restart.
	p.SecretNamespaces.MatchExpressions = append(p.SecretNamespaces.MatchExpressions, metav1.LabelSelectorRequirement{
		Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{metav1.NamespaceSystem},
	})
	if p.secretNamespaces, err = metav1.LabelSelectorAsSelector(p.SecretNamespaces); err != nil {
		return fmt.Errorf("spec.%s.namespaceSelector: %w", LimitSecretReferences, err)
	}
	return nil
}

// Kinds returns the kinds that an audit of the policy reads.
func (p *Policy) Kinds() []object.Kind {
	var kinds []object.Kind
	for _, section := range p.Sections {
		judged, consulted := p.reads(section)
		kinds = slices.Concat(kinds, judged, consulted)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

// reads returns the kinds whose objects can break a section, and those that the verdict depends on.
func (p *Policy) reads(section Section) (judged, consulted []object.Kind) {
	switch section {
	case ProtectedNamespaces:
		return nil, nil // Only a request can break it.
	case RestrictedEndpoints:
		return []object.Kind{object.Endpoints, object.EndpointSlice}, []object.Kind{object.Service}
	case LimitSecretReferences:
		if p.needsNamespaceLabels() {
			return []object.Kind{object.Pod}, []object.Kind{object.ServiceAccount, object.Namespace}
		}
		return []object.Kind{object.Pod}, []object.Kind{object.ServiceAccount}
	default:
		return []object.Kind{object.Service}, nil
	}
}

func (p *Policy) needsNamespaceLabels() bool {
	requirements, _ := p.secretNamespaces.Requirements()
	return slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() != corev1.LabelMetadataName })
}
