package gatewayapi

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

var referenceGrants = store.ForeignKind[grantSpec, struct{}]("ReferenceGrant", gatewayGroup, "referencegrants", "v1", "v1beta1", "v1alpha2")

type grant = store.Foreign[grantSpec, struct{}]

type grantSpec struct {
	From []reference `json:"from"`
	To   []reference `json:"to"`
}

func (g grantSpec) allows(from, to object.Ref) bool {
	return slices.ContainsFunc(g.From, func(r reference) bool { return r.kind() == from.Kind && r.Namespace == from.Namespace }) &&
		slices.ContainsFunc(g.To, func(r reference) bool {
			return ptr.Deref(r.Group, "") == "" && r.Kind == string(to.Kind) && (r.Name == "" || r.Name == to.Name)
		})
}

// permission says why an object may not refer to one of a core kind, or why that is not known. answer is its controller's ResolvedRefs.
// Files that have the object referred to, as seen says, are taken to have its grants too.
func permission(t source.Topology, from, to object.Ref, seen bool, answer condition) (refusal string, unseen error) {
	allows := func(one source.Inspected) bool {
		return one.Full.GetNamespace() == to.Namespace && one.Full.(*grant).Spec.allows(from, to)
	}
	if from.Namespace == to.Namespace || answer.Status == metav1.ConditionTrue || slices.ContainsFunc(t.All(referenceGrants.Name), allows) {
		return "", nil
	}
	unseen = t.Absent(referenceGrants.Name, to.Namespace)
	if seen {
		unseen = t.Unseen(referenceGrants.Name, to.Namespace)
	}
	if unseen != nil && answer.Reason != "RefNotPermitted" {
		return "", unseen
	}
	return fmt.Sprintf("no ReferenceGrant in the namespace %s lets the %ss of %s use the %s %s", to.Namespace, from.Kind, from.Namespace, to.Kind, to.Name), nil
}

// ungrantedSecret says why a listener may not use one of its certificates, if that is known.
func ungrantedSecret(t source.Topology, owner object.Ref, full *fullParent, listener string) string {
	for _, secret := range secretsOf(full, listener) {
		seen := t.Certificate(owner, secret).Unseen == nil
		if refusal, _ := permission(t, owner, secret, seen, resolvedIn(full.Status.conditionsOf(listener))); refusal != "" {
			return "RefNotPermitted: " + refusal
		}
	}
	return ""
}

func resolvedIn(conditions []condition) condition {
	if i := slices.IndexFunc(conditions, func(c condition) bool { return c.Type == "ResolvedRefs" }); i >= 0 {
		return conditions[i]
	}
	return condition{}
}

// resolved returns a controller's answer on the route's references, and a complaint before any other.
func (s routeStatus) resolved() (answer condition) {
	for _, parent := range s.Parents {
		if answer.Status != metav1.ConditionFalse {
			answer = cmp.Or(resolvedIn(parent.Conditions), answer)
		}
	}
	return answer
}
