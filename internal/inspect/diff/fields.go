package diff

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/source"
)

const notJudged = ", and what that does to access is not judged"

// fields has the values under each path of a manifest, such as spec.rules.filters.type. They may be tokens, and are never shown.
type fields map[string]sets.Set[string]

// itemKeys tell the items of a list apart, whatever their order.
var itemKeys = []string{"matches", "match", "name", "port"}

// add puts before each value the items that it is in, so that a value which moves to another item is a change.
func (f fields) add(path, items string, value any) {
	switch value := value.(type) {
	case nil:
	case map[string]any:
		if len(value) == 0 { // In a policy it can stand for everyone.
			f.add(path, items, "{}")
		}
		for key, inner := range value {
			f.add(path+"."+key, items, inner)
		}
	case []any:
		for i, inner := range value {
			item := ""
			if entry, isObject := inner.(map[string]any); isObject {
				item = fmt.Sprint(i)
				if at := slices.IndexFunc(itemKeys, func(key string) bool { return entry[key] != nil }); at >= 0 {
					item = fmt.Sprint(entry[itemKeys[at]])
				}
			}
			f.add(path, items+item+" ", inner)
		}
	default:
		text := fmt.Sprint(value)
		if flag, given, _ := strings.Cut(text, "="); flagName.MatchString(flag) {
			path, text = path+"."+flag, given
		}
		parts := []string{text}
		if strings.HasSuffix(path, "-range") || strings.HasSuffix(path, "cidrs") {
			parts = object.SplitList(text)
		}
		for _, part := range parts {
			if f[path[1:]] == nil {
				f[path[1:]] = sets.New[string]()
			}
			f[path[1:]].Insert(items + part)
		}
	}
}

var flagName = regexp.MustCompile(`^--[a-z][\w.-]*$`)

func (f fields) differFrom(other fields) []string {
	return slices.DeleteFunc(sets.List(sets.KeySet(f).Union(sets.KeySet(other))), func(path string) bool { return f[path].Equal(other[path]) })
}

func (f fields) or(other fields) fields {
	if len(f) > 0 {
		return f
	}
	return other
}

func lastKey(path string) string { return path[strings.LastIndex(path, ".")+1:] }

func listFields(paths []string) string {
	for i, path := range paths {
		paths[i] = strings.Replace(path, "metadata.annotations.", "the annotation ", 1)
	}
	return reconcile.Abbreviate(paths, 4)
}

// in returns the fields of an object that count.
func (w watch) in(one manifest.Object) fields {
	all := fields{}
	if w.counts != nil && one.JSON != nil {
		all.add("", "", one.Content())
	}
	for path := range all {
		if !w.counts.MatchString(path) || (w.except != nil && w.except.MatchString(path)) {
			delete(all, path)
		}
	}
	return all
}

// compareFields names what has changed in a rule's object, and no model follows. The object may have another name than before.
func (c *comparison) compareFields(before []opening, is opening, guardsDiffer bool) {
	fieldsOf := func(s *side, ref object.Ref) fields {
		if s.fields[ref] == nil {
			s.fields[ref] = routes.in(s.objects[ref])
		}
		return s.fields[ref]
	}
	if slices.ContainsFunc(before, func(was opening) bool {
		return bytes.Equal(c.from.objects[was.claim.Object].JSON, c.to.objects[is.claim.Object].JSON)
	}) {
		return
	}
	var fewest []string
	for i, was := range before {
		changed := slices.DeleteFunc(fieldsOf(c.from, was.claim.Object).differFrom(fieldsOf(c.to, is.claim.Object)), func(path string) bool {
			return guardsDiffer && guardFields.MatchString(path)
		})
		if i == 0 || len(changed) < len(fewest) {
			fewest = changed
		}
	}
	if len(fewest) > 0 && is.claim.Object.Kind != object.Service {
		c.say(MayWiden, NotJudged, is.claim, "", "changes %s%s", listFields(fewest), notJudged)
	}
}

// compareMakers takes two guards that read the same, and that come from two objects, such as Middlewares.
func (c *comparison) compareMakers(had, has source.Guard, is opening) {
	was, _ := object.ParseRef(had.By) // An annotation names no object.
	now, _ := object.ParseRef(has.By)
	if from, to := c.from.objects[was], c.to.objects[now]; from.JSON != nil && to.JSON != nil && len(middlewares.in(from).differFrom(middlewares.in(to))) > 0 {
		c.say(MayWiden, NotJudged, is.claim, "", "has %s in place of %s%s", has.By, had.By, notJudged)
	}
}
