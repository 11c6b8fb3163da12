// Package manifest reads Kubernetes objects from files. Portico's own kinds are defaulted and
// validated as the API server would on create; objects of other kinds pass through.
package manifest

import (
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/internal/kube/manifest/yamlcheck"
)

// Set is what some paths hold. While Errors is not empty, Objects is incomplete:
// an object that is absent from it is unknown, not gone.
type Set struct {
	Objects []Object
	Errors  []error
	// Empty names the files that have nothing but white space, comments and ---.
	Empty []string
	// Unread makes Objects incomplete too, unless the user has Waived it.
	Unread []*Unread
	Waived bool
	// Passed names the files that are no manifests, and Unlisted the manifests that kustomizations leave out.
	Passed, Unlisted []string
	// Doubtful says that a file which was passed over may stand for manifests: it is a template, or a link to nowhere.
	Doubtful bool

	asWritten bool
}

// Add appends the objects, errors and so on of another set, and compares none.
func (s *Set) Add(other Set) {
	s.Objects, s.Errors, s.Unread = append(s.Objects, other.Objects...), append(s.Errors, other.Errors...), append(s.Unread, other.Unread...)
	s.Empty, s.Passed, s.Unlisted = append(s.Empty, other.Empty...), append(s.Passed, other.Passed...), append(s.Unlisted, other.Unlisted...)
}

// Read returns the objects in files and folders, in order. The path "-" stands for stdin.
//
// Folders are searched to any depth, through symlinks, for files that end in .yaml, .yml or
// .json and are not hidden. A file that is named directly is read whatever it is called.
func Read(paths []string, stdin io.Reader) Set {
	var sets []Set
	for file := range (&Scanner{Paths: paths, Stdin: stdin}).Scan() {
		sets = append(sets, file.Parse())
	}
	return Merge(sets, nil)
}

// ReadFile reads one file, or stdin for "-".
func ReadFile(path string, stdin io.Reader) File { return file{path: path}.read(stdin, nil) }

// Parse returns the objects in the file.
func (f File) Parse() Set { return f.Written().Admit() }

// Written returns the objects in the file before Admit. A file that was found in a folder, and is no manifest, is passed over.
func (f File) Written() Set {
	passed := Set{Passed: []string{f.Path}}
	text, err := f.Text()
	switch {
	case f.Dangling:
		passed.Doubtful = true
		return passed
	case errors.Is(err, errLeadsOut):
		return Set{Unread: []*Unread{{What: f.Path, Cause: errLeadsOut.Error(), Supply: "-f " + Quote(f.Path), Unwaivable: true}}}
	case err != nil:
		return Set{Errors: []error{err}}
	case f.InChart && strings.Contains(text, "{{"):
		return passed
	}
	set := written(f.Path, text)
	switch {
	case f.Named || f.IsKustomization() || len(set.Empty)+len(set.Unread) > 0:
	case len(set.Objects)+len(set.Errors) == 0 || isForeign(text, set):
		return passed
	case IsTemplate(text, set):
		passed.Doubtful = true
		return passed
	}
	return set
}

// Parse returns the objects in a file's text.
func Parse(name, text string) Set { return written(name, text).Admit() }

func written(name, text string) (set Set) {
	var hasContent atomic.Bool
	read := func(documents []document) Set {
		var reader reader
		for _, document := range documents {
			if document.err != nil {
				reader.fail(document.errorIn(name))
			} else {
				reader.addDocument(location{file: name, line: document.line}, document.value)
			}
			if document.err != nil || document.value != nil {
				hasContent.Store(true)
			}
		}
		return reader.set
	}
	for one := range readParts(text, read) {
		set.Add(one)
	}
	if !hasContent.Load() {
		set.Empty = []string{name}
	}
	return set
}

// Values returns the documents of any YAML or JSON in JSON's types, without the empty ones.
func Values(name, text string) (values []any, err error) {
	var checker yamlcheck.Checker
	for _, one := range split(text) {
		for _, document := range one.decode(&checker) {
			if document.err != nil {
				return nil, document.errorIn(name)
			}
			if document.value != nil {
				values = append(values, document.value)
			}
		}
	}
	return values, nil
}

// Admit does to the objects what applying them would: it checks, defaults and compares them.
func (s Set) Admit() Set {
	reader := reader{set: s, defined: make(map[identity]int, len(s.Objects))}
	reader.set.Objects, reader.set.Errors = slices.Grow([]Object(nil), len(s.Objects)), slices.Clone(s.Errors)
	for _, object := range s.Objects {
		if err := object.complete(); err != nil {
			reader.fail(object.Errorf("%w", err))
		} else {
			reader.add(object)
		}
	}
	return reader.set
}

// Merge joins the sets of several files. An object of an outdated set counts only if no other set defines it.
func Merge(current, outdated []Set) Set {
	count := 0
	for _, set := range current {
		count += len(set.Objects)
	}
	reader := reader{set: Set{Objects: slices.Grow([]Object(nil), count)}, defined: make(map[identity]int, count)}
	for i, set := range slices.Concat(current, outdated) {
		objects := set.Objects
		set.Objects = nil
		reader.set.Add(set)
		for _, object := range objects {
			if i < len(current) || !reader.has(object) {
				reader.add(object)
			}
		}
	}
	return reader.set
}

// identity leaves out the version, as the API server does.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

func (o Object) identity() identity { return identity{o.GVK.GroupKind(), o.Namespace, o.Name} }

type reader struct {
	set Set
	// defined has each object's index in set.Objects.
	defined map[identity]int
}

func (r *reader) fail(err error) { r.set.Errors = append(r.set.Errors, err) }

func (r *reader) has(object Object) bool {
	_, defined := r.defined[object.identity()]
	return defined
}

// add adds an object, unless it was defined before.
func (r *reader) add(object Object) {
	id := object.identity()
	index, repeated := r.defined[id]
	if !repeated || object.Name == "" { // Objects with generateName are all distinct.
		r.defined[id] = len(r.set.Objects)
		r.set.Objects = append(r.set.Objects, object)
		return
	}
	switch first := &r.set.Objects[index]; {
	case !first.SameAs(object):
		conflict := object.errorf("already defined in %s with different content; remove or rename one of them", first.File)
		conflict.First, conflict.kind = first.File, id.kind
		spec := object.Content()["spec"]
		conflict.SameSpec = spec != nil && reflect.DeepEqual(spec, first.Content()["spec"])
		r.fail(conflict)
	case object.NamespaceOmitted:
		first.NamespaceOmitted = true // Whichever comes first, a reader may still choose the namespace.
	}
}
