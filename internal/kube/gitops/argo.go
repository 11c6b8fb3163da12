package gitops

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/portico-k8s/portico/internal/kube/kustomize"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

var (
	argoApplication    = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
	argoApplicationSet = schema.GroupKind{Group: "argoproj.io", Kind: "ApplicationSet"}
)

type argoSpec struct {
	Source      *argoSource
	Sources     []argoSource
	Destination struct{ Server, Name, Namespace string }
}

type argoSource struct {
	RepoURL, Path, Chart, TargetRevision, Ref string
	Plugin                                    *struct{}
	Directory                                 struct {
		Recurse          bool
		Include, Exclude string
	}
	Kustomize struct {
		Namespace, NamePrefix, NameSuffix string
		CommonLabels, CommonAnnotations   map[string]string
		LabelWithoutSelector              bool
		Patches                           []types.Patch
		Components                        []string
	}
	Helm struct {
		ReleaseName, Values string
		ValuesObject        map[string]any
		ValueFiles          []string
		Parameters          []struct{ Name string }
	}
}

// sources leaves out one that only lends its files to a chart.
func (s argoSpec) sources() []argoSource {
	if len(s.Sources) == 0 && s.Source != nil {
		return []argoSource{*s.Source}
	}
	return slices.DeleteFunc(s.Sources, func(one argoSource) bool { return one.Ref != "" && one.Path == "" && one.Chart == "" })
}

func (s argoSpec) cluster() string {
	if cluster := cmp.Or(s.Destination.Name, s.Destination.Server); cluster != "in-cluster" && !strings.Contains(cluster, "//kubernetes.default.svc") {
		return cluster
	}
	return ""
}

func argoMentions(one manifest.Object) (mentions []mention) {
	if one.GVK.GroupKind() == argoApplicationSet {
		return argoSetMentions(one)
	}
	for _, source := range decode[struct{ Spec argoSpec }](one).Spec.sources() {
		mentions = append(mentions, mention{one.File, sourceKey(source.RepoURL), source.Path})
	}
	return mentions
}

func (r *renderer) argoDeployments(owner manifest.Object) (all []deployment) {
	spec := decode[struct{ Spec argoSpec }](owner).Spec
	namespace := spec.Destination.Namespace
	for _, source := range spec.sources() {
		one := deployment{owner: owner, source: sourceKey(source.RepoURL), path: source.Path, recursive: source.Directory.Recurse, cluster: spec.cluster()}
		unread := func(cause string) release {
			return newRelease(owner, namespace, cause, "argocd app manifests", owner.Name)
		}
		switch {
		case source.Chart != "":
			one.unread = r.argoChart(owner, source, namespace, "")
		case source.Plugin != nil:
			one.unread = unread("takes a plugin, and Portico runs nothing")
			one.build = func(folder string, _ []manifest.Object) part { // Most plugins wrap kustomize, so its objects are worth showing.
				made := r.buildArgo(owner, source, namespace, folder)
				made.doubt()
				return part{set: manifest.Set{Objects: made.set.Objects}, releases: append(made.releases, one.unread), charts: made.charts}
			}
		default:
			one.unread = unread(fmt.Sprintf("takes %s of %s, which is not in these files", cmp.Or(source.Path, "."), one.source))
			one.build = func(folder string, _ []manifest.Object) part {
				made := r.buildArgo(owner, source, namespace, folder)
				if hasJsonnet(folder) {
					made.releases = append(made.releases, unread("has Jsonnet, which Portico does not run"))
				}
				return made
			}
		}
		all = append(all, one)
	}
	return all
}

func hasJsonnet(folder string) bool {
	entries, _ := os.ReadDir(folder) // Reading its manifests reports a failure.
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return filepath.Ext(entry.Name()) == ".jsonnet" })
}

func (r *renderer) buildArgo(owner manifest.Object, source argoSource, namespace, folder string) (made part) {
	switch file, err := r.Kustomization(folder, folder); {
	case file != nil:
		made.addBuild(kustomize.Build(r.tree, kustomize.Target{Folder: folder, Owner: &owner, Edit: source.edit}))
	case errors.Is(err, kustomize.ErrExcluded):
	case exists(filepath.Join(folder, chartFile)):
		made.releases = []release{r.argoChart(owner, source, namespace, folder)}
		for _, file := range r.below(folder) {
			r.used[manifest.RealPath(file.Path)] = true
		}
	default:
		made.set = r.readDirectory(source, folder)
	}
	made.set = r.substitute(made.set, r.outsideFlux())
	for i, one := range made.set.Objects {
		made.set.Objects[i] = inNamespace(one, namespace)
	}
	for i := range made.charts {
		made.charts[i].Namespace = cmp.Or(made.charts[i].Namespace, namespace)
	}
	return made
}

// inNamespace is for an object that names none.
func inNamespace(one manifest.Object, namespace string) manifest.Object {
	if one.NamespaceOmitted && namespace != "" {
		one.Namespace, one.NamespaceOmitted = namespace, false
	}
	return one
}

func (s argoSource) edit(own *types.Kustomization) {
	with := s.Kustomize
	own.Namespace = cmp.Or(with.Namespace, own.Namespace)
	own.NamePrefix, own.NameSuffix = cmp.Or(with.NamePrefix, own.NamePrefix), cmp.Or(with.NameSuffix, own.NameSuffix)
	own.Patches, own.Components = append(own.Patches, with.Patches...), append(own.Components, with.Components...)
	own.CommonAnnotations = labels.Merge(own.CommonAnnotations, with.CommonAnnotations)
	if len(with.CommonLabels) > 0 {
		own.Labels = append(own.Labels, types.Label{Pairs: with.CommonLabels, IncludeSelectors: !with.LabelWithoutSelector})
	}
}

func (r *renderer) readDirectory(source argoSource, folder string) (set manifest.Set) {
	with := source.Directory
	for _, file := range r.below(folder) {
		name, _ := filepath.Rel(folder, manifest.Absolute(file.Path)) // Both are absolute.
		name = filepath.ToSlash(name)
		if (with.Recurse || !strings.Contains(name, "/")) && (with.Include == "" || argoMatch(with.Include, name)) && !argoMatch(with.Exclude, name) {
			r.use(file)
			set.Add(file.Set)
		}
	}
	return set
}

// argoMatch takes one pattern, or several in braces. In Argo CD's, * also matches a slash.
func argoMatch(patterns, name string) bool {
	flat := strings.NewReplacer("/", "\x00").Replace
	before, rest, _ := strings.Cut(patterns, "{")
	choices, after, _ := strings.Cut(rest, "}")
	return slices.ContainsFunc(strings.Split(choices, ","), func(choice string) bool {
		matched, _ := path.Match(flat(before+choice+after), flat(name)) // A malformed one matches nothing.
		return matched
	})
}

// argoChart takes the folder of a chart that is in these files.
func (r *renderer) argoChart(owner manifest.Object, source argoSource, namespace, folder string) release {
	name, values := cmp.Or(source.Helm.ReleaseName, owner.Name), []any{source.Helm.ValuesObject, parseValues(source.Helm.Values)}
	chart := chartWords(source.RepoURL, source.Chart, source.TargetRevision)
	var files []string
	if folder != "" {
		chart, values = []string{r.shown(folder), "--dependency-update"}, append(values, r.valuesIn(folder, "values.yaml"))
	}
	for _, entry := range source.Helm.ValueFiles {
		from := folder
		if strings.HasPrefix(entry, "$") { // It names another source, which is most often this repository.
			_, entry, _ = strings.Cut(entry, "/")
			from, _ = r.repository.rootOf(owner.File)
		}
		if from != "" {
			files, values = append(files, "-f", r.shown(filepath.Join(from, entry))), append(values, r.valuesIn(from, entry))
		}
	}
	made := newRelease(owner, namespace, chartCause, "helm template", slices.Concat([]string{name}, chart, []string{"-n", cmp.Or(namespace, "default")}, files)...)
	if len(source.Helm.ValuesObject)+len(source.Helm.Values) > 0 {
		made.Supply = "argocd app manifests " + manifest.Quote(owner.Name)
	}
	made.name, made.Hosts, made.Values = name, inferHosts(name, values...), values
	made.Charts = r.argoCharts(source, folder, made, values[2:])
	return made
}
