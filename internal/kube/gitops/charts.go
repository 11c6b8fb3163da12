package gitops

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/portico-k8s/portico/internal/kube/kustomize"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// mergeValues lets a later layer win. Maps are merged, and all else is replaced. A layer may be the list of a file's documents.
func mergeValues(layers ...any) map[string]any {
	merged := map[string]any{}
	for _, layer := range layers {
		if documents, isFile := layer.([]any); isFile {
			layer = mergeValues(documents...)
		}
		values, _ := layer.(map[string]any)
		for key, value := range values {
			if _, isMap := value.(map[string]any); isMap {
				old, _ := merged[key].(map[string]any)
				value = mergeValues(old, value)
			}
			merged[key] = value
		}
	}
	return merged
}

// chartOf takes the words that name a chart for helm.
func chartOf(words []string, made release, layers ...any) manifest.Chart {
	chart := manifest.Chart{Name: path.Base(words[0]), Release: made.name, Namespace: made.Namespace, Values: mergeValues(layers...), Supply: made.Supply}
	if at := slices.Index(words, "--version"); at >= 0 {
		chart.Version = words[at+1]
	}
	if encoded, _ := json.Marshal(chart.Values); manifest.IsEncrypted(string(encoded)) {
		chart.Unknown = errors.New("its values are encrypted with SOPS")
	}
	return chart
}

// dependencies returns the charts that the one in a folder wraps, each with its part of the values.
func (r *renderer) dependencies(folder string, wrapper manifest.Chart) (charts []manifest.Chart) {
	listed, _ := mergeValues(r.contentOf(folder, chartFile))["dependencies"].([]any)
	for _, entry := range listed {
		fields, chart := mergeValues(entry), wrapper
		chart.Name, _ = fields["name"].(string)
		chart.Version, _ = fields["version"].(string)
		alias, _ := fields["alias"].(string)
		chart.Values = mergeValues(map[string]any{"nameOverride": alias}, wrapper.Values[cmp.Or(alias, chart.Name)])
		if chart.Values["enabled"] != false {
			charts = append(charts, chart)
		}
	}
	return charts
}

// chart puts a HelmRelease's own values after those of valuesFrom, as Flux does.
func (s helmSpec) chart(owner manifest.Object, objects []manifest.Object, made release) manifest.Chart {
	var layers []any
	var unknown error
	for _, from := range s.ValuesFrom {
		source, _ := findData(objects, from.reference, owner)
		text, found := dataOf(source)[cmp.Or(from.ValuesKey, "values.yaml")]
		if layers = append(layers, parseValues(text)); !found || from.TargetPath != "" || source.Doubt != "" || parseValues(text) == nil {
			unknown = fmt.Errorf("its values from %s %s cannot be read", from.Kind, from.Name)
		}
	}
	words := s.chartWords(owner, objects)
	if words[0] == unnamedChart {
		words = []string{s.ChartRef.Name} // A source is most often named after its chart.
	}
	chart := chartOf(words, made, append(layers, s.Values)...)
	switch {
	case owner.Doubt != "":
		unknown = errors.New("it " + owner.Doubt)
	case len(s.PostRenderers) > 0:
		unknown = errors.New("it has postRenderers")
	}
	if chart.Unknown = cmp.Or(unknown, chart.Unknown); owner.NamespaceOmitted {
		chart.Namespace = s.TargetNamespace
	}
	return chart
}

// kustomizedChart takes the content of an entry's valuesFile, and that of its additionalValuesFiles.
func kustomizedChart(entry kustomize.Chart, made release, file any, additional []any) manifest.Chart {
	layers := []any{file, entry.ValuesInline}
	switch {
	case entry.ValuesMerge == "merge":
		slices.Reverse(layers)
	case entry.ValuesMerge == "replace" && len(entry.ValuesInline) > 0:
		layers = layers[1:]
	}
	chart := chartOf(chartWords(entry.Repo, entry.Name, entry.Version), made, append(layers, additional...)...)
	chart.Namespace = cmp.Or(entry.ReleaseNamespace, chart.Namespace)
	switch {
	case (entry.ValuesFile != "" && isUnreadFile(file)) || slices.ContainsFunc(additional, isUnreadFile):
		chart.Unknown = errors.New("a file of its values cannot be read")
	case entry.Patched:
		chart.Unknown = errors.New("a kustomization may patch what its chart makes")
	}
	return chart
}

// argoCharts puts an Application's own values after those of its files, as Argo CD does.
func (r *renderer) argoCharts(source argoSource, folder string, made release, files []any) []manifest.Chart {
	var own any = source.Helm.ValuesObject
	if len(source.Helm.ValuesObject) == 0 {
		own = parseValues(source.Helm.Values)
	}
	chart := chartOf(chartWords(source.RepoURL, source.Chart, source.TargetRevision), made, append(slices.Clip(files), own)...)
	read := len(files)
	if folder != "" {
		read-- // The first is the chart's own.
	}
	if len(source.Helm.Parameters) > 0 || read < len(source.Helm.ValueFiles) || slices.ContainsFunc(files[len(files)-read:], isUnreadFile) {
		chart.Unknown = errors.New("it has parameters, or valueFiles that cannot be read")
	}
	if folder != "" {
		return r.dependencies(folder, chart)
	}
	return []manifest.Chart{chart}
}

func isUnreadFile(values any) bool {
	documents, _ := values.([]any)
	return documents == nil
}
