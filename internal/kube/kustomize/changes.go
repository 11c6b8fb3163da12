package kustomize

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// patch is an entry of patches, with its documents decoded.
type patch struct {
	types.Patch

	documents []any
}

// entries gives each document of a partial build a target, since only a patch with one may match nothing.
func (p patch) entries(partial bool) (entries []types.Patch) {
	if p.Target != nil || !partial {
		return []types.Patch{{Patch: encode(p.documents...), Target: p.Target, Options: p.Options}}
	}
	for _, document := range p.documents {
		entry := types.Patch{Patch: encode(document), Options: p.Options}
		if content, is := document.(map[string]any); is {
			head := unstructured.Unstructured{Object: content}
			kind := resid.Gvk{Group: head.GroupVersionKind().Group, Kind: regexp.QuoteMeta(head.GetKind())}
			entry.Target = &types.Selector{ResId: resid.ResId{Gvk: kind, Name: regexp.QuoteMeta(head.GetName()), Namespace: regexp.QuoteMeta(head.GetNamespace())}}
		}
		entries = append(entries, entry)
	}
	return entries
}

// documents returns those of a patch, from its file or its text.
func (l *layer) documents(written types.Patch) (documents []any, ok bool) {
	if written.Path != "" {
		documents, ok = l.values(written.Path)
	} else {
		documents, ok = l.inline(written.Patch)
	}
	l.doubtful = l.doubtful || !ok
	return documents, len(documents) > 0
}

func (l *layer) inline(text string) ([]any, bool) {
	values, err := manifest.Values("the text", text)
	if err != nil {
		first, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
		l.fail(l.lineOf(first), "in a patch or a plugin: %w", err)
	}
	return values, err == nil
}

// fileOrText is for the fields that take either.
func fileOrText(entry string) types.Patch {
	if strings.ContainsAny(strings.TrimSpace(entry), "\n{") {
		return types.Patch{Patch: entry}
	}
	return types.Patch{Path: entry}
}

// copyInChanges also rewrites the deprecated fields, of which the library would warn on standard error.
//
//nolint:staticcheck // Kustomize still builds them.
func (l *layer) copyInChanges(written types.Kustomization) {
	var patches []types.Patch
	for _, entry := range written.PatchesStrategicMerge {
		patches = append(patches, fileOrText(string(entry)))
	}
	for _, one := range append(patches, written.Patches...) {
		if documents, ok := l.documents(one); ok {
			l.patches = append(l.patches, patch{one, documents})
		}
	}
	var late []string // These patches come after the namespace, the prefix and the labels.
	for _, one := range written.PatchesJson6902 {
		if documents, ok := l.documents(one); ok {
			late = append(late, l.builtin(map[string]any{"kind": "PatchTransformer", "patch": encode(documents...), "target": one.Target}))
		}
	}
	l.own.Transformers = append(late, l.own.Transformers...)
	if len(written.CommonLabels) > 0 {
		l.own.Labels = append(slices.Clip(l.own.Labels), types.Label{Pairs: written.CommonLabels, IncludeSelectors: true})
	}
	l.own.Replacements = l.replacements(written.Replacements)
}

func (l *layer) replacements(written []types.ReplacementField) []types.ReplacementField {
	return mapped(written, func(one types.ReplacementField) (_ types.ReplacementField, ok bool) {
		if ok = one.Path == ""; !ok {
			one.Path, ok = l.checked(one.Path)
		}
		return one, ok
	})
}

func (l *layer) copyInGenerators(written types.Kustomization) {
	l.own.ConfigMapGenerator = mapped(written.ConfigMapGenerator, func(one types.ConfigMapArgs) (types.ConfigMapArgs, bool) {
		ok := l.copyInSources(&one.KvPairSources)
		return one, ok
	})
	l.own.SecretGenerator = mapped(written.SecretGenerator, func(one types.SecretArgs) (types.SecretArgs, bool) {
		ok := l.copyInSources(&one.KvPairSources)
		return one, ok
	})
}

// copyInSources reports whether all of a generator's files are there. Without one, its object is left out.
func (l *layer) copyInSources(sources *types.KvPairSources) bool {
	count := len(sources.EnvSources) + len(sources.FileSources)
	sources.EnvSource, sources.EnvSources = "", mapped(sources.EnvSources, l.verbatim)
	sources.FileSources = mapped(sources.FileSources, func(entry string) (string, bool) {
		key, file, hasKey := strings.Cut(entry, "=")
		if !hasKey || remote.MatchString(entry) {
			key, file = path.Base(entry), entry
		}
		place, ok := l.verbatim(file)
		return key + "=" + place, ok
	})
	ok := len(sources.EnvSources)+len(sources.FileSources) == count
	l.partial = l.partial || !ok
	return ok
}
