package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/portico-k8s/portico/internal/kube/kustomize"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

var fluxKustomization = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}

type reference struct{ Kind, Name, Namespace string }

// fluxSpec has the fields of a Kustomization that bear on its objects.
type fluxSpec struct {
	Path                                    string
	SourceRef                               reference
	TargetNamespace, NamePrefix, NameSuffix string
	Patches                                 []types.Patch
	Images                                  []types.Image
	Components                              []string
	IgnoreMissingComponents                 bool
	CommonMetadata                          struct{ Labels, Annotations map[string]string }
	PostBuild                               *postBuild
	KubeConfig                              struct{ SecretRef, ConfigMapRef reference }
}

func (r *repository) fluxMentions(one manifest.Object) []mention {
	if one.GVK.GroupKind() != fluxKustomization {
		return nil
	}
	spec := decode[struct{ Spec fluxSpec }](one).Spec
	source, name := r.fluxSource(one.File, spec.SourceRef, spec.Path)
	return []mention{{one.File, source, name}}
}

// fluxSource returns the repository that a reference leads to, and where a path of its artifact is in it.
func (r *repository) fluxSource(file string, ref reference, name string) (source, inSource string) {
	if ref.Kind == "ExternalArtifact" {
		ref, name = r.throughGenerator(file, ref, name)
	}
	found := r.nearest(file, func(one manifest.Object) bool { return one.GVK.Kind == ref.Kind && one.Name == ref.Name })
	return cmp.Or(sourceKey(decode[struct{ Spec struct{ URL string } }](found).Spec.URL), ref.Kind+"/"+ref.Name), name
}

type artifactGenerator struct {
	Spec struct {
		Sources []struct {
			reference

			Alias string
		}
		Artifacts []struct {
			Name string
			Copy []struct{ From, To string }
		}
	}
}

// throughGenerator follows an ArtifactGenerator that copies whole folders.
func (r *repository) throughGenerator(file string, ref reference, name string) (reference, string) {
	found := r.nearest(file, func(one manifest.Object) bool {
		return one.GVK.Kind == "ArtifactGenerator" && strings.Contains(string(one.JSON), fmt.Sprintf(`"name":%q`, ref.Name))
	})
	spec := decode[artifactGenerator](found).Spec
	for _, artifact := range spec.Artifacts {
		for _, one := range artifact.Copy {
			from, whole := strings.CutSuffix(strings.TrimSuffix(one.From, "**"), "/")
			rest, within := strings.CutPrefix(path.Clean("/"+name)+"/", strings.TrimSuffix(path.Clean("/"+strings.TrimPrefix(one.To, "@artifact")), "/")+"/")
			alias, folder, _ := strings.Cut(strings.TrimPrefix(from, "@"), "/")
			for _, source := range spec.Sources {
				if artifact.Name == ref.Name && whole && within && source.Alias == alias {
					return source.reference, path.Join(folder, rest)
				}
			}
		}
	}
	return ref, name
}

func (r *renderer) fluxDeployment(owner manifest.Object) deployment {
	spec := decode[struct{ Spec fluxSpec }](owner).Spec
	one := deployment{
		owner: owner, recursive: true, bootstrap: spec.SourceRef.Name == "flux-system",
		cluster: spec.KubeConfig.SecretRef.Name + spec.KubeConfig.ConfigMapRef.Name,
		ready: func(objects []manifest.Object) bool {
			return spec.PostBuild == nil || !r.fluxVariables(owner, spec.PostBuild, objects).open
		},
		build: func(folder string, objects []manifest.Object) part { return r.buildFlux(owner, spec, folder, objects) },
	}
	one.source, one.path = r.repository.fluxSource(owner.File, spec.SourceRef, spec.Path)
	one.unread = newRelease(owner, spec.TargetNamespace, fmt.Sprintf("takes %s of %s, which is not in these files", cmp.Or(spec.Path, "./"), one.source),
		"flux build kustomization", owner.Name, "-n", owner.Namespace, "--path", path.Join("CHECKOUT", spec.Path))
	return one
}

func (r *renderer) buildFlux(owner manifest.Object, spec fluxSpec, folder string, objects []manifest.Object) (made part) {
	target := kustomize.Target{Folder: folder, Owner: &owner}
	var resources []string
	if _, err := r.Kustomization(folder, folder); errors.Is(err, kustomize.ErrExcluded) {
		return made
	} else if target.Generated = err != nil; target.Generated {
		resources = r.listResources(folder)
	}
	target.Edit = func(own *types.Kustomization) {
		own.Namespace = cmp.Or(spec.TargetNamespace, own.Namespace)
		own.NamePrefix, own.NameSuffix = cmp.Or(spec.NamePrefix, own.NamePrefix), cmp.Or(spec.NameSuffix, own.NameSuffix)
		own.Resources, own.Patches, own.Images = append(own.Resources, resources...), append(own.Patches, spec.Patches...), append(own.Images, spec.Images...)
		for _, component := range spec.Components {
			if !spec.IgnoreMissingComponents || exists(filepath.Join(folder, component)) {
				own.Components = append(own.Components, component)
			}
		}
	}
	made.addBuild(kustomize.Build(r.tree, target))
	made.set = r.substitute(made.set, r.fluxVariables(owner, spec.PostBuild, objects))
	for i, one := range made.set.Objects {
		made.set.Objects[i] = withMetadata(one, spec.CommonMetadata.Labels, spec.CommonMetadata.Annotations)
	}
	return made
}

// listResources stands in for a missing kustomization as Flux does: it lists each YAML file, and each folder that has a kustomization.
func (r *renderer) listResources(folder string) (entries []string) {
	files, kustomized := r.below(folder), map[string]bool{}
	for _, file := range files {
		if isKustomization(file) {
			kustomized[folderOf(file.Path)] = true
		}
	}
	for _, file := range files {
		entry := manifest.Absolute(file.Path)
		listed := len(file.Set.Passed) == 0 && !file.InChart && (file.Err != nil || slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(entry)))
		for above := range upwards(filepath.Dir(entry)) {
			if kustomized[above] {
				entry, listed = above, true
			}
		}
		if relative, err := filepath.Rel(folder, entry); listed && err == nil {
			entries = append(entries, "./"+relative)
		}
	}
	return slices.Compact(entries)
}
