package controller

import (
	"maps"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/policy/admission"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
)

var (
	admissionPolicies = versions(store.NewKind[admissionv1.ValidatingAdmissionPolicy, admissionv1.ValidatingAdmissionPolicyList](
		admission.PolicyKind, admissionv1.SchemeGroupVersion, "validatingadmissionpolicies"))
	admissionBindings = versions(store.NewKind[admissionv1.ValidatingAdmissionPolicyBinding, admissionv1.ValidatingAdmissionPolicyBindingList](
		admission.BindingKind, admissionv1.SchemeGroupVersion, "validatingadmissionpolicybindings"))
)

type objectVersion struct {
	ref             object.Ref
	resourceVersion string
}

func versions(kind *store.Kind) *store.Query[objectVersion] {
	return store.Reducing(store.Selection{Kind: kind}, func(full client.Object) objectVersion {
		return objectVersion{object.RefOf(kind.Name, full), full.GetResourceVersion()}
	})
}

// desired is what the store holds of one policy.
type desired struct {
	// policy is nil if it is gone or being deleted, and has left admission objects behind.
	policy *v1alpha1.ExposurePolicy
	// generated holds the versions of its admission objects, which are current only if watched is true.
	generated map[objectVersion]bool
	watched   bool
}

// desiredStates also finds the objects of a policy that was deleted while Portico was down.
func desiredStates(view store.View) map[string]*desired {
	watched := view.Status(admissionPolicies).Knowledge == store.Known && view.Status(admissionBindings).Knowledge == store.Known
	states := map[string]*desired{}
	ensure := func(name string) *desired {
		if states[name] == nil {
			states[name] = &desired{generated: map[objectVersion]bool{}, watched: watched}
		}
		return states[name]
	}
	for policy := range Objects.All(view) {
		if policy.DeletionTimestamp == nil {
			ensure(policy.Name).policy = policy
		}
	}
	policies := view.Status(Objects)
	allPoliciesKnown := policies.Knowledge == store.Known && !policies.Uninstalled
	for _, query := range []*store.Query[objectVersion]{admissionPolicies, admissionBindings} {
		for version := range query.All(view) {
			if name, generated := admission.Owner(version.ref.Name); generated && (allPoliciesKnown || states[name] != nil) {
				ensure(name).generated[version] = true
			}
		}
	}
	return states
}

func compare(before, after *desired) runner.Difference {
	switch {
	case (before.policy == nil) != (after.policy == nil), before.policy != nil && before.policy.UID != after.policy.UID:
		return runner.Replaced
	case before.policy != after.policy || before.watched != after.watched || !maps.Equal(before.generated, after.generated):
		return runner.Changed
	}
	return runner.Same
}

// sameAdmission reports whether neither the spec nor an admission object has changed since an earlier state, which may be nil.
func (d *desired) sameAdmission(earlier *desired) bool {
	return earlier != nil && earlier.watched && earlier.policy.Generation == d.policy.Generation && maps.Equal(earlier.generated, d.generated)
}
