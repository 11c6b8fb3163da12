// Package manifest reads Kubernetes objects from files. Portico's own kinds are defaulted and
// validated as the API server would on create; objects of other kinds pass through.
package manifest

import (
	"fmt"
	"io"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Set is what some paths hold. While Errors is not empty, Objects is incomplete:
// an object that is absent from it is unknown, not gone.
type Set struct {
	Objects []Object
	Errors  []error
	// Empty names the files that have nothing but white space, comments and ---.
	Empty []string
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

// ReadText returns the text of one file, or of stdin for "-", and the name that messages give it.
func ReadText(path string, stdin io.Reader) (name, text string, err error) {
	read := file{path: path}.read(stdin)
	text, err = read.text()
	return read.Path, text, err
}

// Parse returns the objects in the file.
func (f File) Parse() Set {
	text, err := f.text()
	if err != nil {
		return Set{Errors: []error{err}}
	}
	return Parse(f.Path, text)
}

// Parse returns the objects in what ReadText returned.
func Parse(name, text string) Set {
	reader, empty := reader{defined: map[identity]int{}}, true
	for document := range documents(text) {
		empty = empty && document.err == nil && document.value == nil
		if document.err != nil {
			reader.fail(fmt.Errorf("%s: %w", name, document.err))
			continue
		}
		reader.addDocument(location{file: name, line: document.line}, document.value)
	}
	if empty {
		reader.set.Empty = []string{name}
	}
	return reader.set
}

// Merge joins the sets of several files. An object of an outdated set counts only if no other set defines it.
func Merge(current, outdated []Set) Set {
	reader := reader{defined: map[identity]int{}}
	for i, set := range slices.Concat(current, outdated) {
		reader.set.Errors, reader.set.Empty = append(reader.set.Errors, set.Errors...), append(reader.set.Empty, set.Empty...)
		for _, object := range set.Objects {
			if _, repeated := reader.defined[object.identity()]; i < len(current) || !repeated {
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
	case !first.sameAs(object):
		r.fail(object.Errorf("already defined in %s with different content; remove or rename one of them", first.File))
	case object.NamespaceOmitted:
		first.NamespaceOmitted = true // Whichever comes first, a reader may still choose the namespace.
	}
}
