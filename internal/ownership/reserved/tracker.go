package reserved

import (
	"cmp"
	"errors"
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
)

var (
	// PolicyQuery keeps of each ExposurePolicy what refuses names.
	PolicyQuery = store.Reducing(store.Selection{Kind: store.ExposurePolicies, Retain: true}, hostsOf)
	// LabelQuery leaves out a Namespace that no file defines: its labels are unknown, not empty.
	LabelQuery = store.Reducing(store.Selection{Kind: store.Namespaces, SkipImplied: true}, LabelsOf)
)

// hostsOf keeps only what refuses names, so that no other edit of a policy is an event.
func hostsOf(full *v1alpha1.ExposurePolicy) *v1alpha1.ExposurePolicy {
	kept := &v1alpha1.ExposurePolicy{}
	if kept.Name = full.Name; full.Spec.Action != v1alpha1.ExposureWarn && full.DeletionTimestamp == nil {
		kept.Spec.Hosts, kept.Spec.AnyHostNamespaces = full.Spec.Hosts, full.Spec.AnyHostNamespaces
	}
	return kept
}

// InForce returns those of the policies that refuse names, as a Tracker has them.
func InForce(policies []*v1alpha1.ExposurePolicy) []Policy {
	written := make([]*v1alpha1.ExposurePolicy, len(policies))
	for i, policy := range policies {
		written[i] = hostsOf(policy)
	}
	var tracker Tracker
	tracker.parse(written)
	return tracker.latest
}

// Tracker keeps the ExposurePolicies' hosts in step with the store.
type Tracker struct {
	Policies

	// written are the policies that latest was parsed from. All lags behind it while Namespaces are first listed.
	written []*v1alpha1.ExposurePolicy
	latest  []Policy
	// listed is true once a cluster's policies have been known. If they become unknown, the last ones hold.
	listed bool
}

// Refresh reports whether every name must be judged again. Labels then reads the view, until the next call.
func (p *Tracker) Refresh(view store.View) (changed bool) {
	p.Labels = func(name string) map[string]string {
		found, _ := LabelQuery.Get(view, "", name)
		return found
	}
	p.parse(slices.Collect(PolicyQuery.All(view)))
	if p.listed && p.needLabels() && view.Status(LabelQuery).Knowledge == store.Unread {
		return false // For that moment each rightful owner would be told that its names are in doubt.
	}
	status := view.Status(PolicyQuery)
	p.listed = p.listed || status.Knowledge == store.Known
	unread := !p.listed
	if status.Knowledge == store.Incomplete {
		unread = hidesPolicy(view, status)
	}
	changed = unread != p.Unread || !slices.Equal(p.All, p.latest)
	p.All, p.Unread = p.latest, unread
	return changed
}

func (p *Tracker) parse(written []*v1alpha1.ExposurePolicy) {
	written = slices.DeleteFunc(written, func(one *v1alpha1.ExposurePolicy) bool { return len(one.Spec.Hosts) == 0 })
	slices.SortFunc(written, func(a, b *v1alpha1.ExposurePolicy) int { return cmp.Compare(a.Name, b.Name) })
	if slices.Equal(written, p.written) { // The store keeps an object's address while it stays the same.
		return
	}
	p.written, p.latest = written, nil
	for _, policy := range written {
		domains, _ := Parse(&policy.Spec) // An invalid selector holds the names in its domains.
		p.latest = append(p.latest, Policy{Name: policy.Name, Domains: domains})
	}
}

// hidesPolicy reports whether a file has an ExposurePolicy that cannot be read, and never could.
func hidesPolicy(view store.View, status store.Status) bool {
	return slices.ContainsFunc(manifest.Causes(status.Err), func(cause error) bool {
		broken, ok := errors.AsType[*manifest.Error](cause)
		if !ok || broken.Object.Kind != object.ExposurePolicy {
			return false
		}
		_, retained := PolicyQuery.Get(view, "", broken.Object.Name)
		return !retained
	})
}

func (p *Tracker) needLabels() bool {
	return slices.ContainsFunc(p.latest, func(policy Policy) bool { return policy.NeedLabels })
}

// Needs returns the queries that Refresh and Labels read.
func (p *Tracker) Needs() []store.Need {
	if p.needLabels() {
		return []store.Need{PolicyQuery, LabelQuery}
	}
	return []store.Need{PolicyQuery}
}

// Statuses returns the status of each of Needs.
func (p *Tracker) Statuses(view store.View) map[object.Kind]store.Status {
	statuses := map[object.Kind]store.Status{object.ExposurePolicy: view.Status(PolicyQuery)}
	if p.needLabels() {
		statuses[object.Namespace] = view.Status(LabelQuery)
	}
	return statuses
}
