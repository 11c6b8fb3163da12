// Package reserved is the rule of an ExposurePolicy's hosts: which namespaces may use a name.
// The audit, DNS publishing and HAProxy's mirror call it, and admission is compiled from its table.
package reserved

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// PlainHost matches a folded name or wildcard that all programs read alike. Any other text may stand for any name.
const PlainHost = `^([*][.])?[a-z0-9_-]+([.][a-z0-9_-]+)*$`

// IsPlain matches PlainHost.
var IsPlain = regexp.MustCompile(PlainHost).MatchString

// Everything is the key under which Domains.Table has what a host that is not plain would catch.
const Everything = "*"

// Reservation is a listed domain.
type Reservation struct {
	Domain string
	Owners Owners
}

// Domains is the hosts section of one policy.
type Domains struct {
	// Table holds the reservations that a host must satisfy, under the host itself or else the nearest name above it.
	// Its keys are the listed domains, the wildcards that catch one, and Everything. Of domains with the same owners it holds one.
	Table map[string][]Reservation
	// AnyHostNamespaces are permitted everything.
	AnyHostNamespaces []string
	// NeedLabels says that Judge may ask for a namespace's labels.
	NeedLabels bool
}

// Parse returns Domains even with an error. The verdict on a domain whose selector is invalid is then Unknown.
func Parse(spec *v1alpha1.ExposurePolicySpec) (*Domains, error) {
	d := &Domains{Table: map[string][]Reservation{}, AnyHostNamespaces: spec.AnyHostNamespaces}
	owners := map[string]Owners{}
	var faults []error
	for i, entry := range spec.Hosts {
		selector, err := metav1.LabelSelectorAsSelector(&entry.NamespaceSelector)
		if err != nil {
			faults = append(faults, fmt.Errorf("spec.hosts[%d].namespaceSelector: %w", i, err))
		}
		d.NeedLabels = d.NeedLabels || needsLabels(selector)
		for _, domain := range entry.Domains {
			owners[dnsname.Fold(domain)] = append(owners[dnsname.Fold(domain)], selector)
		}
	}
	for domain := range owners {
		d.Table[domain] = []Reservation{{domain, owners[domain]}}
	}
	d.addWildcards(owners)
	return d, errors.Join(faults...)
}

func (d *Domains) addWildcards(owners map[string]Owners) {
	seen := map[[2]string]bool{}
	for _, domain := range slices.Sorted(maps.Keys(owners)) {
		described := owners[domain].String()
		for catcher := range dnsname.Covering(domain) {
			if catcher == dnsname.AnyHost {
				catcher = Everything
			}
			if key := [2]string{catcher, described}; catcher != domain && !seen[key] {
				// A wildcard also lies in a domain of its own.
				seen[key], d.Table[catcher] = true, append(slices.Clip(d.Of(catcher)), Reservation{domain, owners[domain]})
			}
		}
	}
}

// Of returns the reservations that a folded host must satisfy.
func (d *Domains) Of(host string) []Reservation {
	if !IsPlain(host) {
		host = Everything
	}
	for ; host != ""; host = dnsname.Parent(host) {
		if found, listed := d.Table[host]; listed {
			return found
		}
	}
	return nil
}

// Judge says whether a namespace may use a folded host. Unless it may, the reservation is one that stands in the way.
func (d *Domains) Judge(host string, namespace Namespace) (verdict Verdict, by Reservation) {
	if slices.Contains(d.AnyHostNamespaces, namespace.Name) {
		return Permitted, by
	}
	for _, reservation := range d.Of(host) {
		switch reservation.Owners.Judge(namespace) {
		case Refused:
			return Refused, reservation
		case Unknown:
			verdict, by = Unknown, reservation
		}
	}
	return verdict, by
}

// Objection says what a refused host does, and reads on from it.
func (r Reservation) Objection(host string) string {
	verb := "would catch"
	if !IsPlain(host) {
		verb = "may catch any name, and so"
	} else if dnsname.Within(host, r.Domain) {
		verb = "is in"
	}
	return fmt.Sprintf("%s the domain %s, which is reserved for namespaces with %.200s", verb, r.Domain, r.Owners)
}
