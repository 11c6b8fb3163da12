package traffic

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// Accepted are the differences that an IngressController's owner has accepted.
type Accepted struct {
	// Causes are annotations and settings that may lose their effect on every Ingress.
	Causes []string `json:"causes,omitempty"`
	// Keys each name one difference on one Ingress.
	Keys []string `json:"keys,omitempty"`
}

// AcceptedBy returns those of a spec.
func AcceptedBy(spec *v1alpha1.IngressControllerSpec) Accepted {
	return Accepted{Causes: spec.AcceptIgnoredAnnotations, Keys: spec.AcceptDifferences}
}

// Key names the doubt in acceptDifferences, as in shop/admin:server-snippet.
func (d Doubt) Key() string { return cmp.Or(d.Ingress, "config") + ":" + ShortCause(d.Cause) }

// Covers reports whether requests may be served as if the doubt's cause were not there.
func (a Accepted) Covers(doubt Doubt) bool {
	return slices.Contains(a.Causes, doubt.Cause) || slices.Contains(a.Keys, doubt.Key()) ||
		slices.Contains(a.Keys, doubt.Ingress+":opens:"+ShortCause(doubt.Cause))
}
