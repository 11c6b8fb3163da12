package gitops

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/envsubst"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/internal/kube/manifest"
)

const substituteKey = "kustomize.toolkit.fluxcd.io/substitute"

// maxSubstituted is more than a cluster stores of one object. It ends variables that each repeat the one before.
const maxSubstituted = 4 << 20

var errTooLarge = fmt.Errorf("its variables add over %d MiB; look for one that repeats another", maxSubstituted>>20)

// VariableName matches the names that Flux allows.
var VariableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

type postBuild struct {
	Substitute     map[string]string
	SubstituteFrom []reference
}

// value is a variable's. unset names the variables whose placeholders are in it.
type value struct {
	text  string
	unset []string
}

func unknownValue(name string) value { return value{"${" + name + "}", []string{name}} }

// variables are those of one build.
type variables struct {
	values map[string]value
	// flux says that Flux substitutes. Otherwise something else may, or nothing.
	flux bool
	// open says that there may be more than values, so that no default is certain.
	open bool
}

func (r *renderer) outsideFlux() variables {
	all := variables{values: map[string]value{}, open: true}
	for name, text := range r.options.Vars {
		all.values[name] = value{text: text}
	}
	return all
}

// fluxVariables lets a later source replace an earlier one, and substitute all of them, as Flux does.
func (r *renderer) fluxVariables(owner manifest.Object, build *postBuild, objects []manifest.Object) variables {
	if build == nil {
		return r.outsideFlux()
	}
	all := variables{values: map[string]value{}, flux: true}
	for _, ref := range build.SubstituteFrom {
		source, found := findData(objects, ref, owner)
		all.open = all.open || !found
		all.add(source, dataOf(source))
	}
	all.add(owner, build.Substitute)
	maps.Copy(all.values, r.outsideFlux().values)
	return all
}

func (v variables) add(from manifest.Object, texts map[string]string) {
	for name, text := range texts {
		unset := slices.DeleteFunc(slices.Clone(from.Unset), func(other string) bool { return !strings.Contains(text, "${"+other) })
		if v.values[name] = (value{strings.ReplaceAll(text, "\n", ""), unset}); manifest.IsEncrypted(text) || from.Doubt != "" {
			v.values[name] = unknownValue(name)
		}
	}
}

// findData returns the ConfigMap or Secret that an object refers to.
func findData(objects []manifest.Object, ref reference, from manifest.Object) (manifest.Object, bool) {
	i := slices.IndexFunc(objects, func(one manifest.Object) bool {
		return one.GVK.Kind == ref.Kind && one.Name == ref.Name && (one.Namespace == from.Namespace || one.NamespaceOmitted || from.NamespaceOmitted)
	})
	if i < 0 {
		return manifest.Object{}, false
	}
	return objects[i], true
}

// dataOf leaves what SOPS has encrypted as it is. The keys are plain.
func dataOf(one manifest.Object) map[string]string {
	written, data := decode[struct{ Data, StringData map[string]string }](one), map[string]string{}
	for key, text := range written.Data {
		var plain []byte
		if quoted, _ := json.Marshal(text); one.GVK.Kind == "Secret" && json.Unmarshal(quoted, &plain) == nil {
			text = string(plain)
		}
		data[key] = text
	}
	maps.Copy(data, written.StringData)
	return data
}

// substitute fills in the variables of a set's objects. One that is not known keeps its placeholder, and is noted in Unset.
func (r *renderer) substitute(set manifest.Set, all variables) manifest.Set {
	if !slices.ContainsFunc(set.Objects, hasVariables) {
		return set
	}
	objects := set.Objects
	set.Objects, set.Errors, set.Unread = nil, slices.Clip(set.Errors), slices.Clip(set.Unread)
	for _, one := range objects {
		switch {
		case !hasVariables(one) || optsOut(one) || isDumped(one):
			set.Objects = append(set.Objects, one)
		case all.flux:
			set.Add(all.inText(one))
		default:
			set.Add(all.inValues(one))
		}
	}
	return set
}

func hasVariables(one manifest.Object) bool {
	return bytes.Contains(one.JSON, []byte("${")) || bytes.Contains(one.JSON, []byte("$$"))
}

type metadata struct {
	Metadata struct{ Labels, Annotations map[string]string }
}

func optsOut(one manifest.Object) bool {
	written := decode[metadata](one).Metadata
	return written.Labels[substituteKey] == "disabled" || written.Annotations[substituteKey] == "disabled"
}

// inText substitutes in the object's YAML, as Flux does, so that a value can become a number.
func (v variables) inText(one manifest.Object) manifest.Set {
	text, err := yaml.JSONToYAML(one.JSON)
	var result string
	if err == nil {
		result, one.Unset, err = v.expand(string(text))
	}
	if errors.Is(err, errTooLarge) {
		return manifest.Set{Errors: []error{one.Errorf("%w", err)}}
	}
	if err != nil && len(v.values) == 0 && !v.open { // With no variable at all, Flux leaves the text alone.
		return manifest.Set{Objects: []manifest.Object{one}}
	}
	if err != nil {
		return manifest.Set{Errors: []error{one.Errorf("Flux cannot substitute its variables: %w; write $${ for a literal ${", err)}}
	}
	values, err := manifest.Values("the result", result)
	if err != nil || len(values) != 1 {
		if unknown := one.Unknown(); unknown != nil {
			return manifest.Set{Unread: []*manifest.Unread{unknown}}
		}
		return manifest.Set{Errors: []error{one.Errorf("is no longer valid YAML once its variables are substituted; check their values")}}
	}
	return one.With(values[0])
}

// expand returns the text with its variables filled in, and the unknown ones that it depends on.
func (v variables) expand(text string) (result string, unset []string, err error) {
	template, err := envsubst.Parse(text)
	if err != nil {
		return "", nil, err
	}
	used := map[string]value{}
	for last := ""; ; used[last] = unknownValue(last) {
		size := 0
		// Execute fails at the first variable that is missing and has no default.
		result, err = template.Execute(func(name string) (string, bool) {
			if known, is := v.values[name]; is {
				used[name] = known
			} else if v.open {
				used[name] = unknownValue(name)
			}
			found, is := used[name]
			if last, size = name, size+len(found.text); size > maxSubstituted {
				return "", is
			}
			return found.text, is
		})
		if size > maxSubstituted {
			return "", nil, errTooLarge
		}
		if _, tried := used[last]; err == nil || tried {
			break
		}
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		if len(used[name].unset) > 0 && dependsOn(template, used, name, result) {
			unset = append(unset, used[name].unset...)
		}
	}
	return result, unset, err
}

// dependsOn is false for a variable that stands only in a default which is not taken.
func dependsOn(template *envsubst.Template, used map[string]value, name, result string) bool {
	other, _ := template.Execute(func(asked string) (string, bool) { // It has just run with the same names.
		if asked == name {
			return "0", true
		}
		return used[asked].text, true
	})
	return other != result
}

var (
	variable   = regexp.MustCompile(`\$?\$\{([A-Za-z_]\w*)(?:[:=/#%^,](?:[^{}]|\{[^{}]*\})*)?\}`)
	holdsCode  = []string{"ConfigMap", "Secret", "Pod", "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob", "CustomResourceDefinition"}
	upperCased = regexp.MustCompile(`^[A-Z][A-Z0-9_]*$`)
	// recordKey holds names or the values of records, and nginxKey a text in which nginx fills in its own variables.
	recordKey = regexp.MustCompile(`(?:^|[/-])(?:match|hostname|targets?|target-ipv[46])$`)
	nginxKey  = regexp.MustCompile(`(?:^|/)(?:upstream-hash-by|upstream-vhost|auth-cache-key|rewrite-target)$|log-format`)
)

// looksLikeVariable reports whether ${name}, as found in the text of a field, is one for a tool that fills in manifests.
func looksLikeVariable(kind, key, text, found, name string) bool {
	switch {
	case slices.Contains(holdsCode, kind):
		return found == text && (kind == "Secret" || upperCased.MatchString(name))
	case upperCased.MatchString(name):
		return true
	case nginxKey.MatchString(key):
		return false
	}
	return recordKey.MatchString(key) || !strings.ContainsAny(text, " /\n")
}

// inValues is for manifests that no Kustomization here substitutes. It takes ${...} for a variable only where it is no part of a
// script, a password or a snippet of nginx.
func (v variables) inValues(one manifest.Object) manifest.Set {
	code, changed := slices.Contains(holdsCode, one.GVK.Kind), false
	content := mapStrings(one.Content(), "", false, func(text, key string, inMetadata bool) any {
		result := variable.ReplaceAllStringFunc(text, func(found string) string {
			name := variable.FindStringSubmatch(found)[1]
			_, given := v.values[name]
			expanded, unset, err := v.expand(found)
			if err != nil || strings.HasPrefix(found, "$$") || (!given && !looksLikeVariable(one.GVK.Kind, key, text, found, name)) {
				return found
			}
			if one.Unset = append(slices.Clip(one.Unset), unset...); len(unset) > 0 {
				return found
			}
			return expanded
		})
		changed = changed || result != text
		var number int64
		if result != text && !code && !inMetadata && variable.FindString(text) == text && json.Unmarshal([]byte(result), &number) == nil {
			return number
		}
		return result
	})
	one.Unset = slices.Compact(slices.Sorted(slices.Values(one.Unset)))
	if !changed {
		return manifest.Set{Objects: []manifest.Object{one}}
	}
	return one.With(content)
}

// mapStrings converts each string in decoded JSON. key is that of the string, or of its list.
func mapStrings(value any, key string, inMetadata bool, convert func(text, key string, inMetadata bool) any) any {
	switch value := value.(type) {
	case string:
		return convert(value, key, inMetadata)
	case map[string]any:
		for key, child := range value {
			value[key] = mapStrings(child, key, inMetadata || key == "metadata", convert)
		}
	case []any:
		for i, child := range value {
			value[i] = mapStrings(child, key, inMetadata, convert)
		}
	}
	return value
}
