// Package plan is the decide step of an ExposurePolicy: it says which objects break one.
// Package admission states the same rules in CEL, and a differential test holds the two together.
package plan

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
)

// Section is a field of an ExposurePolicy's spec.
type Section string

// The sections.
const (
	Hosts                 Section = "hosts"
	ServiceTypes          Section = "serviceTypes"
	ExternalIPs           Section = "externalIPs"
	LoadBalancerIPs       Section = "loadBalancerIPs"
	LoadBalancerStatus    Section = "loadBalancerStatus"
	RestrictedEndpoints   Section = "restrictedEndpoints"
	ProtectedNamespaces   Section = "protectedNamespaces"
	LimitSecretReferences Section = "limitSecretReferences"
)

// AllSections are in the order of the spec.
var AllSections = []Section{
	Hosts, ServiceTypes, ExternalIPs, LoadBalancerIPs, LoadBalancerStatus, RestrictedEndpoints, ProtectedNamespaces, LimitSecretReferences,
}

// linkLocal holds the clouds' metadata services. The API server keeps it out of endpoints, except those of type FQDN.
var linkLocal = netip.MustParsePrefix("169.254.0.0/16")

// Policy is an ExposurePolicy, checked and parsed.
type Policy struct {
	Name string
	UID  types.UID
	Warn bool
	// Sections are those in use, in the order of the spec.
	Sections []Section
	Domains  *reserved.Domains
	// Types has the owners of each type of Service that is listed.
	Types map[string]reserved.Owners
	// Ranges has an entry for each section in use that is about a Service's addresses.
	Ranges     map[Section]Ranges
	Restricted []netip.Prefix
	Protected  []string
	// SecretNamespaces picks the namespaces in which Pods are limited.
	SecretNamespaces *metav1.LabelSelector

	secretNamespaces reserved.Owners
}

// Ranges permits an address that is in Allow and not in Deny.
type Ranges struct {
	Allow, Deny []netip.Prefix
	// Domains hold the host names that are permitted too, in a section that takesNames.
	Domains []string

	takesNames bool
}

// Parse reports every fault of a policy, each with its field.
func Parse(source *v1alpha1.ExposurePolicy) (*Policy, error) {
	spec := &source.Spec
	policy := &Policy{Name: source.Name, UID: source.UID, Warn: spec.Action == v1alpha1.ExposureWarn, Ranges: map[Section]Ranges{}}
	faults := []error{policy.reserveHosts(spec), policy.reserveTypes(spec.ServiceTypes)}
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
		policy.Ranges[LoadBalancerStatus] = policy.Ranges[LoadBalancerStatus].withDomains(status.AllowDomains)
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

func (r Ranges) withDomains(domains []string) Ranges {
	r.takesNames = true
	for _, domain := range domains {
		r.Domains = append(r.Domains, dnsname.Fold(domain))
	}
	return r
}

func (p *Policy) reserveHosts(spec *v1alpha1.ExposurePolicySpec) (err error) {
	if p.Domains, err = reserved.Parse(spec); len(p.Domains.Table) > 0 {
		p.Sections = append(p.Sections, Hosts)
	}
	return err
}

func (p *Policy) reserveTypes(entries []v1alpha1.ServiceTypeRule) error {
	p.Types = map[string]reserved.Owners{}
	var faults []error
	for i, entry := range entries {
		selector, err := metav1.LabelSelectorAsSelector(&entry.NamespaceSelector)
		if err != nil {
			faults = append(faults, fmt.Errorf("spec.%s[%d].namespaceSelector: %w", ServiceTypes, i, err))
		}
		for _, name := range entry.Types {
			p.Types[name] = append(p.Types[name], selector)
		}
	}
	if len(p.Types) > 0 {
		p.Sections = append(p.Sections, ServiceTypes)
	}
	return errors.Join(faults...)
}

func (p *Policy) limitSecretsIn(selector *metav1.LabelSelector) error {
	p.SecretNamespaces = &metav1.LabelSelector{}
	if selector != nil {
		selector.DeepCopyInto(p.SecretNamespaces)
	}
	// The network plugin and other add-ons there would not come back after their next restart.
	p.SecretNamespaces.MatchExpressions = append(p.SecretNamespaces.MatchExpressions, metav1.LabelSelectorRequirement{
		Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: []string{metav1.NamespaceSystem},
	})
	compiled, err := metav1.LabelSelectorAsSelector(p.SecretNamespaces)
	if err != nil {
		return fmt.Errorf("spec.%s.namespaceSelector: %w", LimitSecretReferences, err)
	}
	p.secretNamespaces = reserved.Owners{compiled}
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
	if p.needsNamespaceLabels(section) {
		consulted = []object.Kind{object.Namespace}
	}
	switch section {
	case Hosts:
		return KindsWithHosts(), consulted
	case ProtectedNamespaces:
		return nil, nil // Only a request can break it.
	case RestrictedEndpoints:
		return []object.Kind{object.Endpoints, object.EndpointSlice}, []object.Kind{object.Service}
	case LimitSecretReferences:
		return []object.Kind{object.Pod}, append([]object.Kind{object.ServiceAccount}, consulted...)
	default:
		return []object.Kind{object.Service}, consulted
	}
}

func (p *Policy) needsNamespaceLabels(section Section) bool {
	switch section {
	case Hosts:
		return p.Domains.NeedLabels
	case ServiceTypes:
		return slices.ContainsFunc(slices.Collect(maps.Values(p.Types)), reserved.Owners.NeedLabels)
	default:
		return section == LimitSecretReferences && p.secretNamespaces.NeedLabels()
	}
}
