package kustomize

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/internal/kube/manifest"
)

type state int

const (
	whole state = iota
	// bare gives the resources in their namespace, with no other change.
	bare
	dropped
)

// layer is one use of a kustomization in a build.
type layer struct {
	*builder

	parent   *layer
	children []*layer
	// folder is on disk, and place in memory.
	folder, place string
	// file and line are where its faults are shown, and text is the kustomization as written.
	file, text string
	line       int

	// own is the kustomization with its paths made up. Its patches are apart.
	own     types.Kustomization
	patches []patch
	state   state
	// doubtful says that one of its changes is missing, and partial that one of its resources is.
	doubtful, partial bool
}

// lacksResources reports whether a patch may find no target through no fault of its own. A component's apply to its parent's resources.
func (l *layer) lacksResources() bool {
	if l.own.Kind == types.ComponentKind && l.parent != nil {
		return l.parent.lacksResources()
	}
	return l.isPartial()
}

func (l *layer) isPartial() bool {
	return l.partial || slices.ContainsFunc(l.children, (*layer).isPartial)
}

func (b *builder) addRoot(target Target) *layer {
	if target.Generated {
		root := b.newLayer(nil, target.Folder, target.Owner.File, target.Owner.Line)
		target.Edit(&root.own)
		root.copyIn()
		return root
	}
	file, err := b.files.Kustomization(target.Folder, target.Folder)
	if file == nil {
		b.Errors = append(b.Errors, fmt.Errorf("%s: %w", target.Folder, err))
		return nil
	}
	return b.addLayer(nil, target.Folder, file, target.Edit)
}

func (b *builder) newLayer(parent *layer, folder, file string, line int) *layer {
	one := &layer{builder: b, parent: parent, folder: folder, place: fmt.Sprint("/k", len(b.layers)), file: file, line: line}
	b.layers, b.names[one.place] = append(b.layers, one), file
	if parent != nil {
		parent.children = append(parent.children, one)
	}
	return one
}

// addLayer returns nil for a kustomization that cannot be parsed.
func (b *builder) addLayer(parent *layer, folder string, file *File, edit func(*types.Kustomization)) *layer {
	if manifest.IsTemplate(file.Content, file.Set) {
		b.Unread = append(b.Unread, &manifest.Unread{
			What: "a kustomization", File: file.Path, Line: 1, Cause: "is a template; render it, or --exclude its folder", Unwaivable: true,
		})
		return nil
	}
	own, err := parse(file, edit != nil)
	if err != nil {
		b.Errors = append(b.Errors, err)
		return nil
	}
	one := b.newLayer(parent, folder, file.Path, 1)
	one.own, one.text = own, file.Content
	if edit != nil {
		edit(&one.own)
	}
	one.copyIn()
	return one
}

// Parse returns what a kustomization says, and whether it can be read. Build says why not.
func Parse(file *File) (types.Kustomization, bool) {
	own, err := parse(file, true)
	return own, err == nil
}

// parse can be lenient, as Flux is with the kustomization that it edits.
func parse(file *File, lenient bool) (own types.Kustomization, err error) {
	text, err := file.Text()
	if err != nil {
		return own, err
	}
	if _, err := manifest.Values(file.Path, text); err != nil {
		return own, err
	}
	if lenient && len(file.Set.Empty) == 0 {
		err = yaml.Unmarshal([]byte(text), &own)
	} else if err = own.Unmarshal([]byte(text)); err == nil {
		err = own.CheckEmpty()
	}
	if err != nil {
		return own, manifest.ErrorAt(file.Path, 1, "%w", err)
	}
	own.FixKustomization()
	return own, nil
}

// copyIn puts what the kustomization names into memory. It starts afresh, so that a field which it does not know is left out.
func (l *layer) copyIn() {
	written := l.own
	l.own = types.Kustomization{
		TypeMeta: written.TypeMeta, Namespace: written.Namespace, NamePrefix: written.NamePrefix, NameSuffix: written.NameSuffix,
		Labels: written.Labels, CommonAnnotations: written.CommonAnnotations, Images: written.Images, Replicas: written.Replicas,
		GeneratorOptions: written.GeneratorOptions, Vars: written.Vars, //nolint:staticcheck // Kustomize still builds them.

		Resources: mapped(written.Resources, l.resource), Components: mapped(written.Components, l.component),
		Crds: mapped(written.Crds, l.checked), Configurations: mapped(written.Configurations, l.checked),
		Generators: l.plugins(written.Generators, false), Transformers: l.plugins(written.Transformers, true),
	}
	l.copyInGenerators(written)
	l.copyInChanges(written)
	for _, chart := range written.HelmCharts {
		l.Charts = append(l.Charts, Chart{HelmChart: chart, Folder: l.folder, File: l.file, Line: l.lineOf("name: " + chart.Name), layer: l})
		l.partial = true
	}
	if path := written.OpenAPI["path"]; path != "" {
		if place, ok := l.checked(path); ok {
			l.own.OpenAPI, l.customSchema = map[string]string{"path": place}, true
		}
	}
}

// mapped keeps the results that are ok.
func mapped[T any](items []T, convert func(T) (T, bool)) (results []T) {
	for _, item := range items {
		if result, ok := convert(item); ok {
			results = append(results, result)
		}
	}
	return results
}

// content is what the library gets.
func (l *layer) content() types.Kustomization {
	own := l.own
	switch l.state {
	case whole:
		for _, one := range l.patches {
			own.Patches = append(own.Patches, one.entries(l.lacksResources())...)
		}
	case bare:
		own = types.Kustomization{
			TypeMeta: own.TypeMeta, Resources: own.Resources, Components: own.Components,
			Namespace: own.Namespace, NamePrefix: own.NamePrefix, NameSuffix: own.NameSuffix,
		}
	case dropped:
		own = types.Kustomization{TypeMeta: own.TypeMeta}
	}
	if l.doubtful {
		own.CommonAnnotations = labels.Merge(own.CommonAnnotations, labels.Set{doubtKey: "true"})
	}
	own.MetaData = &types.ObjectMeta{Name: "portico"} // The library refuses one that has nothing left.
	return own
}

// retreat asks less of a kustomization that has failed, and reports whether that was possible.
func (l *layer) retreat(err error) bool {
	switch cause := l.describe(err); {
	case l.state == whole && l.lacksResources():
		l.Unread = append(l.Unread, l.unread("its changes", l.line, "cannot be made without what was not read: "+cause))
	default: // A second failure with the same cause is reported once.
		l.fail(l.line, "kustomize cannot build it: %s", cause)
	}
	if l.state == dropped {
		return false
	}
	l.state, l.doubtful, l.partial = l.state+1, true, l.partial || l.state == bare
	return true
}

func (l *layer) fail(line int, format string, args ...any) {
	l.Errors = append(l.Errors, manifest.ErrorAt(l.file, line, format, args...))
}

func (l *layer) unread(what string, line int, cause string) *manifest.Unread {
	unread := &manifest.Unread{What: what, File: l.file, Line: line, Cause: cause, Supply: Command(l.file, "")}
	for above := l; above != nil; above = above.parent {
		unread.Namespace = cmp.Or(above.own.Namespace, unread.Namespace)
	}
	return unread
}

// Command is the one that builds the kustomization in a file in full.
func Command(file, flags string) string {
	return strings.TrimSpace("kustomize build "+flags) + " " + manifest.Quote(filepath.Dir(file))
}

// lineOf finds an entry in the kustomization.
func (l *layer) lineOf(entry string) int {
	line := 0
	for text := range strings.Lines(l.text) {
		if line++; strings.Contains(text, entry) && !strings.HasPrefix(strings.TrimSpace(text), "#") {
			return line
		}
	}
	return l.line
}

var errCycle = errors.New("includes itself")

// enter adds the kustomization of a folder that this one names.
func (l *layer) enter(folder string, file *File) (*layer, error) {
	for above := l; above != nil; above = above.parent {
		if above.text == file.Content && manifest.RealPath(above.folder) == manifest.RealPath(folder) {
			return nil, errCycle
		}
	}
	if l.overLimit() != nil {
		return nil, nil //nolint:nilerr // Build reports that, once.
	}
	return l.addLayer(l, folder, file, nil), nil
}
