package gatewayapi

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// reference is any of the API's references to another object. Each sets only some of the fields.
type reference struct {
	Group       *string `json:"group"`
	Kind        string  `json:"kind"`
	Namespace   string  `json:"namespace"`
	Name        string  `json:"name"`
	SectionName string  `json:"sectionName"`
	Port        int32   `json:"port"`
	Weight      *int32  `json:"weight"`
}

// kind returns one that Portico does not know if the reference is to another API group.
func (r reference) kind() object.Kind {
	if group := ptr.Deref(r.Group, gatewayGroup); group != gatewayGroup {
		return object.Kind(r.Kind + "." + group)
	}
	return object.Kind(source.Intern(cmp.Or(r.Kind, string(object.Gateway))))
}

func (r reference) from(namespace string) Attachment {
	ref := object.Ref{Kind: r.kind(), Namespace: source.Intern(cmp.Or(r.Namespace, namespace)), Name: source.Intern(r.Name)}
	return Attachment{Ref: ref, Section: source.Intern(r.SectionName), Port: r.Port}
}

// core resolves a reference whose default is this core kind, and reports whether it is to that kind.
func (r reference) core(kind object.Kind, namespace string) (object.Ref, bool) {
	ref := object.Ref{Kind: kind, Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
	return ref, ptr.Deref(r.Group, "") == "" && (r.Kind == "" || r.Kind == string(kind))
}

type condition struct {
	Type    string                 `json:"type"`
	Status  metav1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason"`
	Message string                 `json:"message"`
}

func verdictIn(conditions []condition) (verdict Verdict) {
	for _, c := range conditions {
		switch {
		case c.Type != "Accepted":
		case c.Status == metav1.ConditionTrue:
			return Accepted
		case c.Status == metav1.ConditionFalse:
			verdict = Rejected
		}
	}
	return verdict
}

// faultIn reads the conditions of a Gateway or a listener.
func faultIn(conditions []condition) string {
	for _, c := range conditions {
		if c.Status == metav1.ConditionFalse && (c.Type == "Accepted" || c.Type == "Programmed" || c.Reason == "RefNotPermitted") {
			return c.Reason + ": " + c.Message
		}
	}
	return ""
}

// unjudged reports whether an object comes from a manifest that no controller has seen. It then counts as accepted.
func unjudged(meta *metav1.ObjectMeta, verdicts int) bool {
	return meta.UID == "" && verdicts == 0
}
