package gitops

import (
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/manifest"
)

type argoSetSpec struct {
	Generators    []generator
	Template      json.RawMessage
	TemplatePatch string
}

// generator has the two kinds that need nothing but the repository.
type generator struct {
	List *struct {
		Elements     []map[string]any
		ElementsYaml string
		Template     map[string]any
	}
	Git *struct {
		RepoURL     string
		Directories []struct {
			Path    string
			Exclude bool
		}
		Template map[string]any
	}
	Selector *struct{}
}

func argoSetMentions(one manifest.Object) (mentions []mention) {
	spec := decode[struct{ Spec argoSetSpec }](one).Spec
	for _, generator := range spec.Generators {
		if generator.Git != nil {
			for _, directory := range generator.Git.Directories {
				mentions = append(mentions, mention{one.File, sourceKey(generator.Git.RepoURL), fixedPart(directory.Path)})
			}
		}
		for _, parameters := range generator.listed() {
			if application, ok := fill(one, spec.Template, parameters); ok {
				mentions = append(mentions, argoMentions(application)...)
			}
		}
	}
	return mentions
}

// fixedPart returns the folders of a pattern before the first wildcard.
func fixedPart(pattern string) string {
	if i := strings.IndexAny(pattern, "*?["); i >= 0 {
		return path.Dir(pattern[:i] + "x")
	}
	return pattern
}

// argoSetDeployments returns those of the Applications that a set makes, and stands for the rest with one that is unread.
func (r *renderer) argoSetDeployments(owner manifest.Object) (all []deployment) {
	spec := decode[struct{ Spec argoSetSpec }](owner).Spec
	complete := spec.TemplatePatch == ""
	for _, one := range spec.Generators {
		each, known := r.parameters(owner, one)
		complete = complete && known
		for _, parameters := range each {
			application, ok := fill(owner, spec.Template, parameters)
			if complete = complete && ok; ok {
				all = append(all, r.argoDeployments(application)...)
			}
		}
	}
	if !complete {
		cause := "has a generator or a template that Portico does not evaluate"
		all = append(all, deployment{owner: owner, unread: newRelease(owner, "", cause, "argocd appset generate", owner.File, "-o", "yaml")})
	}
	return all
}

func (g generator) listed() (each []map[string]string) {
	if g.List == nil {
		return nil
	}
	for _, element := range g.List.Elements {
		parameters := map[string]string{}
		flatten("", element, parameters)
		each = append(each, parameters)
	}
	return each
}

func flatten(prefix string, values map[string]any, into map[string]string) {
	for key, value := range values {
		if nested, is := value.(map[string]any); is {
			flatten(prefix+key+".", nested, into)
		} else {
			into[prefix+key] = fmt.Sprint(value)
		}
	}
}

func (r *renderer) parameters(owner manifest.Object, one generator) (each []map[string]string, known bool) {
	switch {
	case one.Selector != nil:
		return nil, false
	case one.List != nil:
		return one.listed(), one.List.ElementsYaml == "" && len(one.List.Template) == 0
	case one.Git == nil || len(one.Git.Directories) == 0 || len(one.Git.Template) > 0:
		return nil, false
	}
	var names, excluded []string
	for _, directory := range one.Git.Directories {
		fixed := fixedPart(directory.Path)
		if directory.Exclude {
			excluded = append(excluded, directory.Path)
			continue
		}
		folder := r.repository.find(owner.File, fixed)
		if local, is := r.repository.local[sourceKey(one.Git.RepoURL)]; folder == "" || (is && !local) {
			return nil, false
		}
		names = append(names, r.foldersMatching(directory.Path, fixed, folder)...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !slices.ContainsFunc(excluded, func(pattern string) bool { matched, _ := path.Match(pattern, name); return matched }) {
			each = append(each, pathParameters(name))
		}
	}
	return each, true
}

// foldersMatching returns paths in the repository. The pattern's fixed part is in folder.
func (r *renderer) foldersMatching(pattern, fixed, folder string) (names []string) {
	for _, file := range r.below(folder) {
		for above := range upwards(folderOf(file.Path)) {
			relative, _ := filepath.Rel(folder, above) // Both are absolute.
			name := path.Join(fixed, filepath.ToSlash(relative))
			if matched, _ := path.Match(path.Clean(pattern), name); matched && manifest.Within(above, folder) {
				names = append(names, name)
			}
		}
	}
	return names
}

var notInName = regexp.MustCompile(`[^a-z0-9.-]`)

// pathParameters has the names of both of Argo CD's template languages.
func pathParameters(name string) map[string]string {
	parameters := map[string]string{
		"path": name, "path.path": name, "path.basename": path.Base(name),
		"path.basenameNormalized": notInName.ReplaceAllString(strings.ToLower(path.Base(name)), "-"),
	}
	for i, segment := range strings.Split(name, "/") {
		parameters["path["+strconv.Itoa(i)+"]"], parameters["index .path.segments "+strconv.Itoa(i)] = segment, segment
	}
	return parameters
}

var parameter = regexp.MustCompile(`\{\{\s*\.?(.*?)\s*\}\}`)

// fill makes an Application of a template that only names parameters.
func fill(owner manifest.Object, template json.RawMessage, parameters map[string]string) (application manifest.Object, ok bool) {
	content, ok := manifest.Object{JSON: template}.Content(), true
	if content == nil {
		return application, false
	}
	mapStrings(content, "", false, func(text, _ string, _ bool) any {
		return parameter.ReplaceAllStringFunc(text, func(found string) string {
			value, known := parameters[parameter.FindStringSubmatch(found)[1]]
			ok = ok && known
			return value
		})
	})
	content["apiVersion"], content["kind"] = owner.GVK.GroupVersion().String(), argoApplication.Kind
	made := owner.With(content).Objects
	if !ok || len(made) != 1 {
		return application, false
	}
	return inNamespace(made[0], owner.Namespace), true
}
