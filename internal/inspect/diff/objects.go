package diff

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/platform"
	"github.com/portico-k8s/portico/internal/source"
)

// pair is an object in both trees. One that a tree lacks has no JSON there.
type pair struct{ was, is manifest.Object }

// compareObjects covers what is said once for an object, and not for each name behind it.
func compareObjects(from, to *side, judged sets.Set[string]) (changes []Change) {
	bearing := newBearing(to)
	// lone has the position in changes of each policy that is gone or new, by what it says.
	lone := map[string][]int{}
	for _, ref := range slices.SortedFunc(maps.Keys(sets.KeySet(from.objects).Union(sets.KeySet(to.objects))), object.Ref.Compare) {
		p := pair{from.objects[ref], to.objects[ref]}
		if slices.Equal(p.was.JSON, p.is.JSON) {
			continue
		}
		for _, message := range p.loosened() {
			changes = append(changes, Change{Effect: Widens, Type: GuardLost, Object: ref.String(), Message: message})
		}
		watch := bearing.of(ref)
		had, has := watch.in(p.was), watch.in(p.is)
		changed := slices.DeleteFunc(had.differFrom(has), func(field string) bool {
			return judged.Has(lastKey(field)) || (judged.Has(ref.String()) && lastKey(field) == "sourceRange")
		})
		message := "changes " + listFields(changed)
		switch {
		case len(changed) == 0, p.was.JSON == nil && !watch.whenNew, p.is.JSON == nil && !watch.whenGone:
			continue
		case p.was.JSON == nil:
			message = "is new"
		case p.is.JSON == nil:
			message = "is gone"
		}
		if watch.nameless && (p.was.JSON == nil || p.is.JSON == nil) {
			content := fmt.Sprint(ref.Kind, ref.Namespace, had.or(has))
			lone[content] = append(lone[content], len(changes))
		}
		changes = append(changes, Change{Effect: MayWiden, Type: NotJudged, Object: ref.String(), Message: message + notJudged})
	}
	for _, at := range lone {
		if len(at) == 2 && changes[at[0]].Message != changes[at[1]].Message { // It was renamed.
			changes[at[0]], changes[at[1]] = Change{}, Change{}
		}
	}
	return slices.DeleteFunc(changes, func(change Change) bool { return change == Change{} })
}

// loosened says how a load balancer lets in more.
func (p pair) loosened() (messages []string) {
	switch kind := p.is.Ref().Kind; {
	case p.was.JSON == nil:
	case kind == object.Service:
		if was, is := decode[corev1.Service](p.was), decode[corev1.Service](p.is); source.IsExposed(was) && source.IsExposed(is) {
			messages = opened(platform.SourceRanges(was, platform.All...), platform.SourceRanges(is, platform.All...))
			return append(messages, platform.LoosenedControls(was, is)...)
		}
	case kind == object.IngressController:
		was, is := decode[v1alpha1.IngressController](p.was).Spec.Publish, decode[v1alpha1.IngressController](p.is).Spec.Publish
		if len(is.AllowedSourceRanges) > 0 { // When the field is left out, the ranges stay.
			messages = opened(was.AllowedSourceRanges, is.AllowedSourceRanges)
		}
		return append(messages, platform.LoosenedControls(annotated(was.Annotations), annotated(is.Annotations))...)
	}
	return nil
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
