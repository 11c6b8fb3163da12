package diff

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

var (
	// guardingKind matches the kinds with which controllers guard routes, such as SecurityPolicy, AuthorizationPolicy or BackendConfig.
	guardingKind = regexp.MustCompile(`(Security|Auth|Authorization|Authentication|Traffic|Network|Exposure|Backend)Policy$|Authentication$|` +
		`^(EnvoyFilter|BackendConfig|KongPlugin|KongClusterPlugin|HTTPProxy|TLSOption|TunnelBinding)$`)
	// guardingKey matches the annotations with which controllers guard or publish routes.
	guardingKey = regexp.MustCompile(`(?i)auth|(allow|white|deny|black|block)-?list|cidr|source-range|security-group|waf|scheme$|funnel|snippet|plugins$`)
)

// pair is an object in both trees. One that a tree lacks has no JSON there.
type pair struct{ was, is manifest.Object }

// compareObjects covers what is said once for an object, and not for each name behind it.
func compareObjects(from, to Tree) (changes []Change) {
	pairs := map[string]pair{}
	for _, one := range from.Objects {
		pairs[one.GVK.Group+" "+one.Ref().String()] = pair{was: one}
	}
	for _, one := range to.Objects {
		key := one.GVK.Group + " " + one.Ref().String()
		pairs[key] = pair{was: pairs[key].was, is: one}
	}
	unread := sets.New[string]()
	for _, one := range slices.Concat(from.Report.NotRead, to.Report.NotRead) {
		unread.Insert(one.What)
	}
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		p := pairs[key]
		if !slices.Equal(p.was.JSON, p.is.JSON) && !p.was.SameAs(p.is) {
			changes = append(changes, p.compare(unread)...)
		}
	}
	return append(changes, compareInferred(from, to)...)
}

func (p pair) compare(unread sets.Set[string]) (changes []Change) {
	one, verb := p.is, "changes"
	switch {
	case p.is.JSON == nil:
		one, verb = p.was, "is gone"
	case p.was.JSON == nil:
		verb = "is new"
	}
	ref := one.Ref()
	say := func(effect Effect, kind Type, messages ...string) {
		for _, message := range messages {
			changes = append(changes, Change{Effect: effect, Type: kind, Object: ref.String(), Message: message})
		}
	}
	switch kind := kinds.ByName[ref.Kind]; {
	case guardingKind.MatchString(string(ref.Kind)):
		say(MayWiden, NotJudged, verb+", and what that does to access is not judged")
	case kind == nil && ref.Kind != "Secret" && unread.Has(ref.String()) && p.is.JSON != nil:
		say(MayWiden, NotJudged, verb+", and what it makes was not read")
	case p.was.JSON == nil || p.is.JSON == nil || kind == nil:
	case ref.Kind == object.Service:
		was, is := decode[corev1.Service](p.was), decode[corev1.Service](p.is)
		if source.IsExposed(was) && source.IsExposed(is) {
			say(Widens, GuardLost, opened(platform.SourceRanges(was, platform.All...), platform.SourceRanges(is, platform.All...))...)
			say(Widens, GuardLost, platform.LoosenedControls(was, is)...)
		}
	case ref.Kind == object.IngressController:
		was, is := decode[v1alpha1.IngressController](p.was).Spec.Publish, decode[v1alpha1.IngressController](p.is).Spec.Publish
		if len(is.AllowedSourceRanges) > 0 { // When the field is left out, the ranges stay.
			say(Widens, GuardLost, opened(was.AllowedSourceRanges, is.AllowedSourceRanges)...)
		}
		say(Widens, GuardLost, platform.LoosenedControls(annotated(was.Annotations), annotated(is.Annotations))...)
	case kind.Traffic != source.NoTraffic:
		say(MayWiden, NotJudged, p.foreignGuards()...)
	}
	return changes
}

// decode keeps placeholders as they are written. What does not fit the type is a finding of doctor's, and is left empty.
func decode[T corev1.Service | v1alpha1.IngressController](from manifest.Object) *T {
	var into T
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(from.Content(), &into)
	return &into
}

func annotated(annotations map[string]string) *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}}
}

func opened(had, has []string) []string {
	switch more := platform.NewlyAllowed(had, has); {
	case !platform.Limits(had):
	case len(has) == 0:
		return []string{"loses the source ranges " + strings.Join(had, ", ")}
	case len(more) > 0:
		return []string{"lets in " + strings.Join(more, ", ") + " beyond the source ranges " + strings.Join(had, ", ")}
	}
	return nil
}

// foreignGuards names the changed annotations that no engine's model follows. It quotes no value, which may be a token.
func (p pair) foreignGuards() (messages []string) {
	had, has := (&unstructured.Unstructured{Object: p.was.Content()}).GetAnnotations(), (&unstructured.Unstructured{Object: p.is.Content()}).GetAnnotations()
	for _, key := range sets.List(sets.KeySet(had).Union(sets.KeySet(has))) {
		modelled := strings.HasPrefix(key, routing.NginxPrefix) && !strings.HasSuffix(key, "snippet")
		if had[key] != has[key] && guardingKey.MatchString(key) && !modelled {
			messages = append(messages, fmt.Sprintf("changes the annotation %s, and what that does to access is not judged", key))
		}
	}
	return messages
}

// compareInferred covers the hosts that only the values of unrendered charts give.
func compareInferred(from, to Tree) (changes []Change) {
	only := func(tree, other Tree, change Change) {
		known := sets.New[string]()
		for _, one := range other.Report.NotRead {
			known.Insert(one.Hosts...)
		}
		for _, one := range tree.Report.NotRead {
			for _, host := range one.Hosts {
				if change.Name, change.Object = host, one.What; !known.Has(host) && other.Model.Name(host) == nil {
					changes = append(changes, change)
				}
			}
		}
	}
	only(to, from, Change{Effect: MayWiden, Type: Added, Message: "is new, as inferred from the values of a chart that was not rendered"})
	only(from, to, Change{Effect: Narrows, Type: Removed, Message: "is gone, as inferred from the values of a chart that was not rendered"})
	return changes
}
