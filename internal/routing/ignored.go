package routing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Ignored is an annotation of one Ingress that has no effect, or not its whole effect.
type Ignored struct {
	Namespace, Name string
	// Key is the annotation's full key.
	Key string
	// AccessControl says that the annotation decides, or may decide, who gets in.
	AccessControl bool
}

// String names the Ingress and the annotation, as in "shop/admin (server-snippet)".
func (i Ignored) String() string {
	return fmt.Sprintf("%s/%s (%s)", i.Namespace, i.Name, strings.TrimPrefix(i.Key, NginxPrefix))
}

// Doubt returns it in the form in which it is accepted.
func (i Ignored) Doubt() traffic.Doubt {
	return traffic.Doubt{Ingress: i.Namespace + "/" + i.Name, Cause: i.Key}
}

// IgnoredBy returns the annotations of ingress-nginx that an engine ignores on an Ingress, sorted by key.
// It does not ask whether the Ingress is served.
func IgnoredBy(serving v1alpha1.IngressServing, ingress *networkingv1.Ingress) (found []Ignored) {
	controller := Controller{Engine: TraitsOf(serving.Engine), Serving: serving}
	for key, value := range ingress.Annotations {
		if name, isNginx := strings.CutPrefix(key, NginxPrefix); isNginx && controller.Honours(name) == No {
			found = append(found, Ignored{Namespace: ingress.Namespace, Name: ingress.Name, Key: key, AccessControl: nginx.IsAccessControl(name, value)})
		}
	}
	slices.SortFunc(found, func(a, b Ignored) int { return cmp.Compare(a.Key, b.Key) })
	return found
}

// IgnoredAccessControls returns the access controls of an Ingress that its IngressController ignores, less those that
// its spec accepts. It returns none for a controller that Portico does not run.
func (c Controller) IgnoredAccessControls(ingress *networkingv1.Ingress) []Ignored {
	if c.Managed == nil {
		return nil
	}
	return unaccepted(IgnoredBy(c.Serving, ingress), traffic.AcceptedBy(&c.Managed.Spec))
}

// IgnoredBySuccessor returns the engine to move to if a retired one may serve an Ingress, and the annotations
// that it would ignore even with nginxCompatibility.
func (c Controller) IgnoredBySuccessor(ingress *networkingv1.Ingress) (successor engine.Traits, ignored []Ignored) {
	current := c.Engine
	if c.besideNginx {
		current = nginx.Engine{}.Traits()
	}
	if current.Successor == "" {
		return engine.Traits{}, nil
	}
	return TraitsOf(current.Successor), IgnoredBy(v1alpha1.IngressServing{Engine: current.Successor, NginxAnnotations: true}, ingress)
}

// LostAccessControls returns ingress-nginx's access controls that would have no effect on the Ingresses
// that an IngressController serves, by Ingress and key. Those that are accepted are left out.
func LostAccessControls(serving v1alpha1.IngressServing, ingresses []networkingv1.Ingress, accepted traffic.Accepted) (lost []Ignored) {
	for i := range ingresses {
		if Serves(serving, &ingresses[i]) {
			lost = append(lost, unaccepted(IgnoredBy(serving, &ingresses[i]), accepted)...)
		}
	}
	slices.SortStableFunc(lost, func(a, b Ignored) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return lost
}

// LostOwnControls returns the access controls in an engine's own annotations that end when an IngressController
// changes to another engine, or to ingress-nginx's annotations. Those that are accepted are left out.
func LostOwnControls(before, after v1alpha1.IngressServing, ingresses []networkingv1.Ingress, accepted traffic.Accepted) (lost []Ignored) {
	if before.NginxAnnotations || (after.Engine == before.Engine && !after.NginxAnnotations) {
		return nil
	}
	keys := TraitsOf(before.Engine).AccessAnnotations
	for _, ingress := range ingresses {
		for _, key := range keys {
			if Serves(after, &ingress) && strings.TrimSpace(ingress.Annotations[key]) != "" {
				lost = append(lost, Ignored{Namespace: ingress.Namespace, Name: ingress.Name, Key: key, AccessControl: true})
			}
		}
	}
	return unaccepted(lost, accepted)
}

func unaccepted(ignored []Ignored, accepted traffic.Accepted) []Ignored {
	return slices.DeleteFunc(ignored, func(one Ignored) bool { return !one.AccessControl || accepted.Covers(one.Doubt()) })
}
