package admission

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/internal/kube/object"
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

// Action is what a Change does.
type Action string

// The actions.
const (
	Create Action = "create"
	Update Action = "update"
	Remove Action = "remove"
)

// Change is one write.
type Change struct {
	Action Action
	Ref    object.Ref
	// Object is what to send.
	Object Object
}

// Changes returns the writes, in order, that bring what is stored for the policy into line. Other objects are left alone.
func (c Compiled) Changes(stored Objects) []Change {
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

func diff[T Object](policy string, kind object.Kind, wanted, stored []T, setSpec func(to, from T)) (changes []Change) {
	add := func(action Action, subject T) {
		changes = append(changes, Change{action, object.Ref{Kind: kind, Name: subject.GetName()}, subject})
	}
	find := func(among []T, name string) int {
		return slices.IndexFunc(among, func(candidate T) bool { return candidate.GetName() == name })
	}
	for _, want := range wanted {
		i := find(stored, want.GetName())
		if i < 0 {
			add(Create, want)
			continue
		}
		mended := stored[i].DeepCopyObject().(T)
		setSpec(mended, want)
		mended.SetLabels(labels.Merge(mended.GetLabels(), want.GetLabels()))
		mended.SetOwnerReferences(want.GetOwnerReferences())
		if !equality.Semantic.DeepEqual(mended, stored[i]) {
			add(Update, mended)
		}
	}
	for _, present := range stored {
		if owner, generated := Owner(present.GetName()); generated && owner == policy && find(wanted, present.GetName()) < 0 {
			add(Remove, present)
		}
	}
	return changes
}
