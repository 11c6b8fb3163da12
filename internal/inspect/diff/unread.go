package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// compareUnread covers the charts that were not rendered, by their values, and the overlays of other clusters, by their objects.
func compareUnread(from, to Tree) (changes []Change) {
	had, has := unreadIn(from), unreadIn(to)
	for _, what := range slices.Sorted(maps.Keys(has)) {
		change := Change{Effect: MayWiden, Type: NotJudged, Object: what, Message: "is new, and was not read"}
		if was, found := had[what]; found {
			changed := slices.DeleteFunc(was.differFrom(has[what]), harmlessValues.MatchString)
			if len(changed) == 0 {
				continue
			}
			change.Message = "changes " + listFields(changed) + notJudged
		}
		changes = append(changes, change)
	}
	return append(changes, compareInferred(from, to)...)
}

func unreadIn(tree Tree) map[string]fields {
	all := map[string]fields{}
	for _, one := range tree.Report.NotRead {
		what := cmp.Or(strings.TrimSuffix(tree.relative(one.What+"/"), "/"), ".")
		if all[what] == nil {
			all[what] = fields{}
		}
		all[what].add(".values", one.Namespace, one.Values)
		for _, written := range one.Objects {
			all[what].add("."+written.Ref().String(), "", written.Content())
		}
	}
	return all
}

// relative leaves the tree's own folder out of the paths in a text.
func (t Tree) relative(text string) string {
	return strings.ReplaceAll(text, strings.TrimSuffix(t.Root, "/")+"/", "")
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
