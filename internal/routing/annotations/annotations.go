// Package annotations knows what becomes of ingress-nginx's annotations under Traefik.
package annotations

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// Prefix starts each of ingress-nginx's annotations.
const Prefix = "nginx.ingress.kubernetes.io/"

// LegacyClass names the class of an Ingress that has no ingressClassName.
const LegacyClass = "kubernetes.io/ingress.class"

// Ignored is an annotation of one Ingress that would have no effect, or not its whole effect.
type Ignored struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	// Key is the annotation's full key.
	Key string `json:"key"`
	// AccessControl says that the annotation decides, or may decide, who gets in.
	AccessControl bool `json:"accessControl"`
}

// IgnoredOn returns what Traefik ignores on an Ingress, by key. Outside its
// compatibility mode it reads none of these annotations. An unknown one counts as ignored.
func IgnoredOn(ingress *networkingv1.Ingress, compatibility bool) []Ignored {
	var found []Ignored
	for key, value := range ingress.Annotations {
		name, isNginx := strings.CutPrefix(key, Prefix)
		if !isNginx || (compatibility && honoured.Has(name)) {
			continue
		}
		found = append(found, Ignored{
			Namespace: ingress.Namespace, Name: ingress.Name, Key: key,
			AccessControl: restricts(accessControls, name, value),
		})
	}
	slices.SortFunc(found, func(a, b Ignored) int { return cmp.Compare(a.Key, b.Key) })
	return found
}

// AccessSettings returns the keys of an ingress-nginx ConfigMap that decide who gets in, sorted.
func AccessSettings(config map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(config)), func(key string) bool { return !restricts(accessSettings, key, config[key]) })
}

// BehindProxy returns the keys of an ingress-nginx ConfigMap by which allow-lists judge a client rather than
// the proxy in front, and the served Ingresses that rely on them. Traefik does not read those keys.
func BehindProxy(serving v1alpha1.IngressServing, ingresses []networkingv1.Ingress, config map[string]string) (settings, allowListed []string) {
	for _, ingress := range ingresses {
		if Serves(serving, &ingress) && ingress.Annotations[Prefix+"whitelist-source-range"]+ingress.Annotations[Prefix+"allowlist-source-range"] != "" {
			allowListed = append(allowListed, ingress.Namespace+"/"+ingress.Name)
		}
	}
	for _, key := range []string{"use-forwarded-headers", "enable-real-ip"} {
		if on, _ := strconv.ParseBool(config[key]); on && len(allowListed) > 0 {
			settings = append(settings, key)
		}
	}
	return settings, allowListed
}

func restricts(table map[string]string, name, value string) bool {
	inert, listed := table[name]
	value = strings.TrimSpace(value)
	return listed && value != "" && value != inert
}

// Serves reports whether an Ingress is among those that a controller serves.
func Serves(serving v1alpha1.IngressServing, ingress *networkingv1.Ingress) bool {
	if serving.ClassName == "" || (serving.WatchNamespace != "" && serving.WatchNamespace != ingress.Namespace) {
		return false
	}
	if class := ingress.Spec.IngressClassName; class != nil {
		return *class == serving.ClassName
	}
	if class, named := ingress.Annotations[LegacyClass]; named {
		return class == serving.ClassName
	}
	return serving.WithoutClass
}

// LostAccessControls returns the access controls that would have no effect on the Ingresses
// that a controller serves, by Ingress and key. Keys in accepted are left out.
func LostAccessControls(serving v1alpha1.IngressServing, ingresses []networkingv1.Ingress, accepted []string) []Ignored {
	if serving.Engine != v1alpha1.EngineTraefik {
		return nil
	}
	var lost []Ignored
	for i := range ingresses {
		if !Serves(serving, &ingresses[i]) {
			continue
		}
		for _, ignored := range IgnoredOn(&ingresses[i], serving.NginxAnnotations) {
			if ignored.AccessControl && !slices.Contains(accepted, ignored.Key) {
				lost = append(lost, ignored)
			}
		}
	}
	slices.SortStableFunc(lost, func(a, b Ignored) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return lost
}

// LostTraefikControls returns Traefik's own access controls that end when a controller starts to read
// nginx's annotations in their place. Keys in accepted are left out.
func LostTraefikControls(before, after v1alpha1.IngressServing, ingresses []networkingv1.Ingress, accepted []string) (lost []Ignored) {
	if before.Engine != v1alpha1.EngineTraefik || before.NginxAnnotations || !after.NginxAnnotations {
		return nil
	}
	for _, ingress := range ingresses {
		for _, key := range traefikControls {
			if Serves(after, &ingress) && strings.TrimSpace(ingress.Annotations[key]) != "" && !slices.Contains(accepted, key) {
				lost = append(lost, Ignored{Namespace: ingress.Namespace, Name: ingress.Name, Key: key, AccessControl: true})
			}
		}
	}
	return lost
}

// String names the Ingress and the annotation, as in "shop/admin (satisfy)".
func (i Ignored) String() string {
	return fmt.Sprintf("%s/%s (%s)", i.Namespace, i.Name, strings.TrimPrefix(i.Key, Prefix))
}
