package admission

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
)

// The kinds that are generated.
const (
	PolicyKind  object.Kind = "ValidatingAdmissionPolicy"
	BindingKind object.Kind = "ValidatingAdmissionPolicyBinding"
)

// Objects are ValidatingAdmissionPolicies and their bindings.
type Objects struct {
	Policies []*admissionv1.ValidatingAdmissionPolicy
	Bindings []*admissionv1.ValidatingAdmissionPolicyBinding
}

// Object is one of Objects.
type Object interface {
	metav1.Object
	runtime.Object
}

// Write is a change to one admission policy or binding, with the object to send.
type Write struct {
	reconcile.Change

	Body Object
}

// Changes returns the writes, in order, that bring what is stored for the policy into line. Other objects are left alone.
func (c Compiled) Changes(stored Objects) []Write {
	policies := diff(c.policy, PolicyKind, c.Policies, stored.Policies, func(to, from *admissionv1.ValidatingAdmissionPolicy) { to.Spec = from.Spec })
	bindings := diff(c.policy, BindingKind, c.Bindings, stored.Bindings, func(to, from *admissionv1.ValidatingAdmissionPolicyBinding) { to.Spec = from.Spec })
	// Rules that were written to warn must not meet a binding that denies, even for a moment.
	if c.warn {
		return slices.Concat(bindings, policies)
	}
	return slices.Concat(policies, bindings)
}

// Nothing is what a policy that is gone compiles to.
func Nothing(policy string) Compiled { return Compiled{policy: policy} }

func diff[T Object](policy string, kind object.Kind, wanted, stored []T, setSpec func(to, from T)) (changes []Write) {
	add := func(action reconcile.Action, subject T) {
		changes = append(changes, Write{reconcile.Change{Action: action, Subject: object.RefOf(kind, subject)}, subject})
	}
	find := func(among []T, name string) int {
		return slices.IndexFunc(among, func(candidate T) bool { return candidate.GetName() == name })
	}
	for _, want := range wanted {
		i := find(stored, want.GetName())
		if i < 0 {
			add(reconcile.Create, want)
			continue
		}
		mended := stored[i].DeepCopyObject().(T)
		setSpec(mended, want)
		mended.SetLabels(labels.Merge(mended.GetLabels(), want.GetLabels()))
		mended.SetOwnerReferences(want.GetOwnerReferences())
		if !equality.Semantic.DeepEqual(mended, stored[i]) {
			add(reconcile.Update, mended)
		}
	}
	for _, present := range stored {
		if owner, generated := Owner(present.GetName()); generated && owner == policy && find(wanted, present.GetName()) < 0 {
			add(reconcile.Remove, present)
		}
	}
	return changes
}
