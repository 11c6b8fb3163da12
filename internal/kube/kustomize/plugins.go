package kustomize

import (
	"fmt"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"
)

// pathless are the built-in transformers whose settings name no file.
var pathless = []string{
	"AnnotationsTransformer", "HashTransformer", "ImageTagTransformer", "LabelTransformer", "NamespaceTransformer",
	"PrefixSuffixTransformer", "PrefixTransformer", "ReplicaCountTransformer", "SuffixTransformer",
}

// plugins returns the entries of generators or transformers that are built in, and lists the others as unread.
func (l *layer) plugins(entries []string, transformers bool) (kept []string) {
	for _, entry := range entries {
		settings, complete := l.settings(entry)
		for _, one := range settings {
			content, _ := one.(map[string]any)
			converted, ok := l.plugin(content)
			if !ok {
				unread := l.unread(fmt.Sprintf("the plugin %.80v", content["kind"]), l.lineOf(entry), "was not run, since Portico runs nothing")
				unread.Supply = Command(l.file, "--enable-alpha-plugins --enable-exec")
				l.Unread, complete = append(l.Unread, unread), false
			}
			kept = append(kept, converted...)
		}
		l.partial, l.doubtful = l.partial || !complete, l.doubtful || (transformers && !complete)
	}
	return kept
}

// settings reads an entry, which is a text, a file or a folder with a kustomization.
func (l *layer) settings(entry string) ([]any, bool) {
	written := fileOrText(entry)
	if written.Path == "" {
		return l.inline(entry)
	}
	if file, _ := l.files.Kustomization(l.folder, Resolve(l.folder, entry)); file != nil {
		l.Unread = append(l.Unread, l.unread(entry, l.lineOf(entry), "is a folder of plugins, which Portico does not build"))
		return nil, false
	}
	return l.values(entry)
}

// plugin returns settings in which the library finds no path of the user's. Those that take a path are written anew.
func (l *layer) plugin(content map[string]any) (converted []string, ok bool) {
	var settings struct {
		types.Patch

		JSONOp       string                   `json:"jsonOp"`
		Paths        []string                 `json:"paths"`
		Patches      string                   `json:"patches"`
		Replacements []types.ReplacementField `json:"replacements"`
	}
	kind, _ := content["kind"].(string)
	if content["apiVersion"] != "builtin" {
		return nil, false
	}
	if _, isList := content["items"]; slices.Contains(pathless, kind) && !isList {
		return []string{l.builtin(content)}, true
	}
	if yaml.Unmarshal([]byte(encode(content)), &settings) != nil {
		return nil, false
	}
	switch kind {
	case "PatchTransformer", "PatchJson6902Transformer":
		settings.Patch.Patch += settings.JSONOp
		return l.patchPlugins(settings.Patch), true
	case "PatchStrategicMergeTransformer":
		for _, entry := range settings.Paths {
			converted = append(converted, l.patchPlugins(fileOrText(entry))...)
		}
		return append(converted, l.patchPlugins(types.Patch{Patch: settings.Patches})...), true
	case "ReplacementTransformer":
		return []string{l.builtin(map[string]any{"kind": kind, "replacements": l.replacements(settings.Replacements)})}, true
	}
	return nil, false
}

func (l *layer) patchPlugins(written types.Patch) []string {
	documents, ok := l.documents(written)
	if !ok {
		return nil
	}
	return []string{l.builtin(map[string]any{"kind": "PatchTransformer", "patch": encode(documents...), "target": written.Target, "options": written.Options})}
}

// builtin completes the settings of a built-in plugin, and returns their place.
func (b *builder) builtin(settings map[string]any) string {
	settings["apiVersion"] = "builtin"
	if settings["metadata"] == nil {
		settings["metadata"] = map[string]any{"name": fmt.Sprint("plugin", len(b.names))}
	}
	place, _ := b.store("a plugin", encode(settings)) // The library reports a file that is missing.
	return place
}
