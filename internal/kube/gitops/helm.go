package gitops

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/internal/kube/kustomize"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

const (
	chartFile    = "Chart.yaml"
	chartCause   = "was not rendered"
	unnamedChart = "CHART"
)

var helmRelease = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}

type helmSpec struct {
	ReleaseName, TargetNamespace string
	ChartRef                     reference
	Chart                        struct {
		Spec struct {
			Chart, Version string
			SourceRef      reference
		}
	}
	Values     map[string]any
	ValuesFrom []struct {
		reference

		ValuesKey, TargetPath string
	}
	PostRenderers []json.RawMessage
}

func (r *renderer) helmReleases(objects []manifest.Object) (releases []release) {
	for _, one := range objects {
		if one.GVK.GroupKind() == helmRelease && !isDumped(one) {
			releases = append(releases, r.helmRelease(one, objects))
		}
	}
	return releases
}

func (r *renderer) helmRelease(owner manifest.Object, objects []manifest.Object) release {
	spec := decode[struct{ Spec helmSpec }](owner).Spec
	name, namespace := cmp.Or(spec.ReleaseName, strings.TrimPrefix(spec.TargetNamespace+"-"+owner.Name, "-")), cmp.Or(spec.TargetNamespace, owner.Namespace)
	made := newRelease(owner, namespace, chartCause, "helm template", slices.Concat([]string{name}, spec.chartWords(owner, objects), []string{"-n", namespace})...)
	values := []any{spec.Values}
	for _, from := range spec.ValuesFrom {
		source, _ := findData(objects, from.reference, owner)
		values = append(values, parseValues(dataOf(source)[cmp.Or(from.ValuesKey, "values.yaml")]))
	}
	switch file := r.byPath[manifest.Absolute(owner.File)]; {
	case len(spec.ValuesFrom) > 0 || (file == nil && len(spec.Values) > 0):
		made.Supply += " -f VALUES"
	case len(spec.Values) > 0 && len(file.Set.Objects) == 1:
		made.Supply = "yq .spec.values " + manifest.Quote(owner.File) + " | " + made.Supply + " -f -"
	case len(spec.Values) > 0:
		made.Supply = `yq 'select(.kind == "HelmRelease").spec.values' ` + manifest.Quote(owner.File) + " | " + made.Supply + " -f -"
	}
	made.name, made.Hosts, made.Values = name, inferHosts(name, values...), values
	made.Charts = []manifest.Chart{spec.chart(owner, objects, made)}
	return made
}

// chartWords names the chart for helm, as far as its source is among the objects.
func (s helmSpec) chartWords(owner manifest.Object, objects []manifest.Object) []string {
	ref := cmp.Or(s.ChartRef, s.Chart.Spec.SourceRef)
	source, found := findData(objects, ref, manifest.Object{Namespace: cmp.Or(ref.Namespace, owner.Namespace)})
	spec := decode[struct {
		Spec struct {
			URL string
			Ref struct{ Tag, Semver string }
		}
	}](source).Spec
	switch {
	case found && ref.Kind == "OCIRepository":
		return chartWords("", spec.URL, cmp.Or(spec.Ref.Tag, spec.Ref.Semver))
	case found && ref.Kind == "HelmRepository":
		return chartWords(spec.URL, s.Chart.Spec.Chart, s.Chart.Spec.Version)
	case ref.Kind == "HelmRepository":
		return chartWords("", ref.Name+"/"+s.Chart.Spec.Chart, s.Chart.Spec.Version)
	}
	return []string{cmp.Or(s.Chart.Spec.Chart, unnamedChart)}
}

// chartWords takes a repository with no scheme for an OCI registry, as Argo CD does.
func chartWords(repository, chart, version string) (words []string) {
	switch {
	case repository == "":
		words = []string{chart}
	case strings.HasPrefix(repository, "http"):
		words = []string{chart, "--repo", repository}
	default:
		words = []string{"oci://" + strings.TrimSuffix(strings.TrimPrefix(repository, "oci://"), "/") + "/" + chart}
	}
	if version != "" {
		words = append(words, "--version", version)
	}
	return words
}

// parseValues returns nil for a text that is no YAML, and an empty list for one with no values.
func parseValues(text string) []any {
	values, err := manifest.Values("", text)
	if err != nil {
		return nil
	}
	return append([]any{}, values...)
}

func (r *renderer) valuesIn(folder, entry string) []any {
	if entry == "" {
		return nil
	}
	file, err := r.Open(folder, kustomize.Resolve(folder, entry))
	if err != nil {
		return nil
	}
	return parseValues(file.Content)
}

// contentOf parses a file of a chart, and does not count it as used.
func (r *renderer) contentOf(folder, name string) []any {
	if file := r.byPath[filepath.Join(folder, name)]; file != nil {
		return parseValues(file.Content)
	}
	return nil
}

// isInstallation tells a chart that holds the settings of one installation from one that is only offered to others.
func (r *renderer) isInstallation(folder string) bool {
	wraps := slices.ContainsFunc(r.contentOf(folder, chartFile), func(value any) bool {
		chart, _ := value.(map[string]any)
		return chart["dependencies"] != nil
	})
	return wraps || len(inferHosts("", r.contentOf(folder, "values.yaml"))) > 0
}

// listCharts adds a release for each chart of a kustomization, and for each folder of a chart that nothing deploys.
func (r *renderer) listCharts(into *part, folders []string) {
	for _, chart := range into.charts {
		name, values := cmp.Or(chart.ReleaseName, chart.Name), []any{chart.ValuesInline}
		for _, entry := range append([]string{chart.ValuesFile}, chart.AdditionalValuesFiles...) {
			values = append(values, r.valuesIn(chart.Folder, entry))
		}
		made := release{owner: name, name: name, Unread: manifest.Unread{
			What: "the chart " + chart.Name, File: chart.File, Line: chart.Line, Cause: chartCause, Namespace: chart.Namespace,
			Supply: kustomize.Command(chart.File, "--enable-helm"), Hosts: inferHosts(name, values...),
			Values: append(values, map[string]any{"chart": []any{chart.Repo, chart.Version}}),
		}}
		made.Charts = []manifest.Chart{kustomizedChart(chart, made, values[1], values[2:])}
		into.releases = append(into.releases, made)
	}
	for _, folder := range folders {
		name, shown, values := filepath.Base(folder), r.shown(folder), r.valuesIn(folder, "values.yaml")
		made := release{owner: name, name: name, Unread: manifest.Unread{
			What: "the chart " + name, File: filepath.Join(shown, chartFile), Line: 1, Cause: chartCause,
			Supply: "helm template " + manifest.Quote(name) + " " + manifest.Quote(shown) + " --dependency-update",
			Hosts:  inferHosts(name, values),
			Values: append(values, map[string]any{"chart": r.contentOf(folder, chartFile)}),
		}}
		made.Charts = r.dependencies(folder, chartOf([]string{name}, made, values))
		into.releases = append(into.releases, made)
	}
}
