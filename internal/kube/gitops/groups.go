package gitops

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/internal/kube/kustomize"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// part is some objects before Admit, and what was not rendered with them.
type part struct {
	set      manifest.Set
	releases []release
	charts   []kustomize.Chart
}

func (p *part) add(other part) {
	p.set.Add(other.set)
	p.releases, p.charts = append(p.releases, other.releases...), append(p.charts, other.charts...)
}

// doubt is for objects that something would change which Portico has not seen.
func (p *part) doubt() {
	for i := range p.set.Objects {
		p.set.Objects[i].Doubt = kustomize.NotBuilt
	}
}

func (p *part) addBuild(built kustomize.Result) { p.add(part{set: built.Set, charts: built.Charts}) }

// group is what goes to one cluster together: an overlay, or all that a cluster's entries deploy.
type group struct {
	part

	// folder is the one to name with -f for this group alone.
	folder string
	// root is set for a kustomization.
	root *File
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func identityOf(one manifest.Object) identity {
	return identity{one.GVK.GroupKind(), one.Namespace, one.Name}
}

// decode fills in what it can. A field of another type is left empty, since a variable may stand there.
func decode[T any](one manifest.Object) (value T) {
	_ = json.Unmarshal(one.JSON, &value)
	return value
}

// isCommon reports a kind that the groups of one cluster often both define, as a bootstrap folder does.
func isCommon(kind schema.GroupKind) bool {
	return slices.Contains([]string{"Namespace", "Secret", "ConfigMap", "ServiceAccount", "CustomResourceDefinition"}, kind.Kind) ||
		kind.Group == "rbac.authorization.k8s.io" || strings.HasSuffix(kind.Kind, "Repository")
}

// choose joins the groups that fit into one cluster. One that defines an object otherwise than an earlier one is another
// overlay or cluster, and is listed as unread.
func choose(groups []*group) (chosen part) {
	defined, owners := map[identity]int{}, map[identity]*group{}
	for _, one := range groups {
		var rival *manifest.Unread
		for _, object := range one.set.Objects {
			id := identityOf(object)
			if i, is := defined[id]; is && object.Name != "" && !isCommon(id.kind) && !chosen.set.Objects[i].SameAs(object) {
				if first := &chosen.set.Objects[i]; first.Doubt == "" {
					first.Doubt = manifest.Contested
				}
				rival = &manifest.Unread{
					What: one.folder, Elsewhere: true, Objects: one.set.Objects, Supply: "-f " + manifest.Quote(one.folder) + ", in a run of its own",
					Cause: fmt.Sprintf("is another overlay or cluster than %s, since both define %s", owners[id].folder, object.Ref()),
				}
			}
		}
		if rival != nil {
			chosen.set.Add(manifest.Set{Errors: one.set.Errors, Unread: []*manifest.Unread{rival}})
			continue
		}
		for i, object := range one.set.Objects {
			if id := identityOf(object); owners[id] == nil {
				defined[id], owners[id] = len(chosen.set.Objects)+i, one
			}
		}
		chosen.add(one.part)
	}
	chosen.set.Objects = mergeNamespaces(chosen.set.Objects)
	return chosen
}

// mergeNamespaces gives a Namespace the labels and annotations of all who apply it, unless they contradict each other.
func mergeNamespaces(objects []manifest.Object) (merged []manifest.Object) {
	positions := map[string]int{}
	for _, one := range objects {
		if one.GVK.GroupKind() == (schema.GroupKind{Kind: "Namespace"}) {
			if i, repeated := positions[one.Name]; !repeated {
				positions[one.Name] = len(merged)
			} else if mergeMetadata(&merged[i], one) {
				continue
			}
		}
		merged = append(merged, one)
	}
	return merged
}

func mergeMetadata(into *manifest.Object, other manifest.Object) bool {
	first, second := unstructured.Unstructured{Object: into.Content()}, unstructured.Unstructured{Object: other.Content()}
	if labels.Conflicts(first.GetLabels(), second.GetLabels()) {
		return false
	}
	into.JSON = withMetadata(*into, second.GetLabels(), second.GetAnnotations()).JSON
	return true
}

// withMetadata adds labels and annotations to an object.
func withMetadata(one manifest.Object, moreLabels, moreAnnotations map[string]string) manifest.Object {
	if len(moreLabels)+len(moreAnnotations) == 0 {
		return one
	}
	content := one.Content()
	for field, values := range map[string]map[string]string{"labels": moreLabels, "annotations": moreAnnotations} {
		if before, _, _ := unstructured.NestedFieldNoCopy(content, "metadata", field); before == nil {
			unstructured.RemoveNestedField(content, "metadata", field)
		}
		for key, value := range values {
			_ = unstructured.SetNestedField(content, value, "metadata", field, key) // Decode reports metadata of another type.
		}
	}
	one.JSON, _ = json.Marshal(content) // It has JSON's types.
	return one
}
