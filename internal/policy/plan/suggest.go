package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/reserved"
)

// The CRD's limits: on hosts, the domains of one entry and anyHostNamespaces, and on all domains of a policy.
const (
	maxItems   = 256
	maxDomains = 1024
)

// Use is one object's use of a folded host.
type Use struct {
	Host   string
	Object object.Ref
}

// Uses returns the hosts of all KindsWithHosts, or why some are unknown.
func (s Snapshot) Uses() (uses []Use, err error) {
	for _, kind := range KindsWithHosts() {
		if err := s[kind].Err; err != nil {
			return nil, err
		}
		for ref, subject := range s[kind].Subjects {
			for _, field := range subject.fields {
				for _, host := range field.values {
					if field.section == Hosts {
						uses = append(uses, Use{host, ref})
					}
				}
			}
		}
	}
	return uses, nil
}

// Suggestion reserves each host for the namespaces that use it.
type Suggestion struct {
	// Policies are several only where one cannot hold all domains.
	Policies []*v1alpha1.ExposurePolicy
	// CatchAlls are the uses for which a namespace is in anyHostNamespaces.
	CatchAlls []Use
}

// Suggest returns policies that permit every one of the uses.
func Suggest(uses []Use) (Suggestion, error) {
	var suggestion Suggestion
	users, anyHost := map[string]sets.Set[string]{}, sets.New[string]()
	for _, use := range uses {
		switch namespace := use.Object.Namespace; {
		case namespace == "":
		case reserved.IsPlain(use.Host):
			users[use.Host] = sets.New(namespace).Union(users[use.Host])
		default:
			anyHost.Insert(namespace)
			suggestion.CatchAlls = append(suggestion.CatchAlls, use)
		}
	}
	slices.SortFunc(suggestion.CatchAlls, func(a, b Use) int { return cmp.Or(a.Object.Compare(b.Object), cmp.Compare(a.Host, b.Host)) })
	domains := domainsOf(users)
	switch {
	case len(domains) == 0:
		return suggestion, errors.New("no object names a host, so there is nothing to reserve")
	case len(anyHost) > maxItems:
		return suggestion, fmt.Errorf("%d namespaces have a rule that catches every host, such as %s, and a policy can list %d; give those rules hosts",
			len(anyHost), suggestion.CatchAlls[0].Object, maxItems)
	}
	for i, entries := range pack(domains, users) {
		policy := &v1alpha1.ExposurePolicy{Spec: v1alpha1.ExposurePolicySpec{Action: v1alpha1.ExposureWarn, Hosts: entries, AnyHostNamespaces: sets.List(anyHost)}}
		policy.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind(string(object.ExposurePolicy)))
		if policy.Name = "hosts"; i > 0 {
			policy.Name = fmt.Sprint("hosts-", i+1)
		}
		suggestion.Policies = append(suggestion.Policies, policy)
	}
	return suggestion, nil
}

// domainsOf leaves out what is no domain, such as a mesh's short name, and a domain that has the users of the one above it.
func domainsOf(users map[string]sets.Set[string]) []string {
	all := map[string]sets.Set[string]{}
	for host, namespaces := range users {
		if domain := strings.TrimPrefix(host, "*."); strings.Contains(domain, ".") && dnsname.CheckCanonical(domain) == nil {
			all[domain] = namespaces.Union(all[domain])
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(domain string) bool {
		above := dnsname.Parent(domain)
		for above != "" && all[above] == nil {
			above = dnsname.Parent(above)
		}
		return all[above].Equal(all[domain])
	})
}

// pack returns the entries of as many policies as the domains need.
func pack(domains []string, users map[string]sets.Set[string]) [][]v1alpha1.HostRule {
	if len(domains) <= maxDomains {
		if entries := entriesFor(domains, users); len(entries) <= maxItems {
			return [][]v1alpha1.HostRule{entries}
		}
	}
	return append(pack(domains[:len(domains)/2], users), pack(domains[len(domains)/2:], users)...)
}

// entriesFor asks the rule itself which domains each host needs, and gives them to its users.
func entriesFor(domains []string, users map[string]sets.Set[string]) (entries []v1alpha1.HostRule) {
	var draft v1alpha1.ExposurePolicySpec
	for i, domain := range domains { // Each has other owners, so that the table leaves none out.
		draft.Hosts = append(draft.Hosts, entryFor([]string{domain}, []string{fmt.Sprint(i)}))
	}
	table, _ := reserved.Parse(&draft) // A number is a valid label.
	owners := map[string]sets.Set[string]{}
	for host, namespaces := range users {
		for _, reservation := range table.Of(host) {
			owners[reservation.Domain] = namespaces.Union(owners[reservation.Domain])
		}
	}
	byOwners := map[string][]string{}
	for _, domain := range domains {
		key := strings.Join(sets.List(owners[domain]), ",")
		byOwners[key] = append(byOwners[key], domain)
	}
	for _, key := range slices.Sorted(maps.Keys(byOwners)) {
		for some := range slices.Chunk(byOwners[key], maxItems) {
			entries = append(entries, entryFor(some, strings.Split(key, ",")))
		}
	}
	return entries
}

// entryFor selects by name, which nobody can give to another namespace.
func entryFor(domains, namespaces []string) v1alpha1.HostRule {
	return v1alpha1.HostRule{Domains: domains, NamespaceSelector: metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpIn, Values: namespaces},
	}}}
}
