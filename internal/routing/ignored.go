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
)

// Ignored is an annotation of one Ingress that has no effect, or not its whole effect.
type Ignored struct {
	Namespace, Name string
	// Key is the annotation's full key.
	Key string
	// AccessControl says that the annotation decides, or may decide, who gets in.
	AccessControl bool
}

// String names the Ingress and the annotation, as in "shop/admin (satisfy)".
func (i Ignored) String() string {
	return fmt.Sprintf("%s/%s (%s)", i.Namespace, i.Name, strings.TrimPrefix(i.Key, NginxPrefix))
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

// IgnoredAccessControls returns the access controls of an Ingress that its IngressController ignores, less those of
// acceptIgnoredAnnotations. It returns none for a controller that Portico does not run.
func (c Controller) IgnoredAccessControls(ingress *networkingv1.Ingress) []Ignored {
	if c.Managed == nil {
		return nil
	}
	return unaccepted(IgnoredBy(c.Serving, ingress), c.Managed.Spec.AcceptIgnoredAnnotations)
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
// that an IngressController serves, by Ingress and key. Keys in accepted are left out.
func LostAccessControls(serving v1alpha1.IngressServing, ingresses []networkingv1.Ingress, accepted []string) (lost []Ignored) {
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
// changes to another engine, or to ingress-nginx's annotations. Keys in accepted are left out.
func LostOwnControls(before, after v1alpha1.IngressServing, ingresses []networkingv1.Ingress, accepted []string) (lost []Ignored) {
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

// AllowListed returns the served Ingresses that have ingress-nginx's allow-list, each as NAMESPACE/NAME.
func AllowListed(serving v1alpha1.IngressServing, ingresses []networkingv1.Ingress) (names []string) {
	for _, ingress := range ingresses {
		if _, allowed := allowList(&ingress); allowed != "" && Serves(serving, &ingress) {
			names = append(names, ingress.Namespace+"/"+ingress.Name)
		}
	}
	return names
}

func unaccepted(ignored []Ignored, accepted []string) []Ignored {
	return slices.DeleteFunc(ignored, func(one Ignored) bool { return !one.AccessControl || slices.Contains(accepted, one.Key) })
}
