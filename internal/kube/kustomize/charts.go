package kustomize

import (
	"cmp"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// Chart is an entry of helmCharts, which is not rendered.
type Chart struct {
	types.HelmChart

	// Folder and File are those of its kustomization.
	Folder, File string
	Line         int
	// ReleaseNamespace is the entry's, or else its kustomization's, or else the outermost one's.
	ReleaseNamespace string
	// Patched says that a kustomization may change a workload, a Service or the settings that it makes.
	Patched bool

	layer *layer
}

// placeCharts needs all layers, since a component that is listed later changes a chart too.
func (b *builder) placeCharts() {
	for i := range b.Charts {
		chart, outermost := &b.Charts[i], ""
		for above := chart.layer; above != nil; above = above.parent {
			outermost, chart.Patched = cmp.Or(above.own.Namespace, outermost), chart.Patched || above.patchesCharts()
		}
		chart.ReleaseNamespace, chart.layer = cmp.Or(chart.Namespace, chart.layer.own.Namespace, outermost), nil
	}
}

func (l *layer) patchesCharts() bool {
	var targets []*types.Selector
	for _, one := range l.patches {
		for _, entry := range one.entries(true) {
			targets = append(targets, entry.Target)
		}
	}
	for _, one := range l.own.Replacements {
		if one.Path != "" {
			return true
		}
		for _, target := range one.Targets {
			if target != nil {
				targets = append(targets, target.Select)
			}
		}
	}
	return l.doubtful || len(l.own.Transformers) > 0 || slices.ContainsFunc(targets, l.maySelectChart) ||
		slices.ContainsFunc(l.children, func(child *layer) bool { return child.own.Kind == types.ComponentKind && child.patchesCharts() })
}

// maySelectChart is false for a target of another kind, and for one that names an object in the files.
func (b *builder) maySelectChart(target *types.Selector) bool {
	if target == nil {
		return true
	}
	if slices.ContainsFunc(b.origins, func(one manifest.Object) bool { return one.GVK.Kind == target.Kind && one.Name == target.Name }) {
		return false
	}
	selector, err := types.NewSelectorRegex(&types.Selector{ResId: resid.ResId{Gvk: resid.Gvk{Kind: target.Kind}}})
	return err != nil || slices.ContainsFunc([]string{"Deployment", "Service", "ConfigMap", "Secret"}, func(kind string) bool {
		return selector.MatchGvk(resid.Gvk{Kind: kind})
	})
}
