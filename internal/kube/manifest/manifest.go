// Package manifest reads Kubernetes objects from files. Portico's own kinds are defaulted and
// validated as the API server would on create; objects of other kinds pass through.
package manifest

import (
	"fmt"
	"io"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Set is what some paths hold. While Errors is not empty, Objects is incomplete:
// an object that is absent from it is unknown, not gone.
type Set struct {
	Objects []Object
	Errors  []error
}

// Read returns the objects in files and folders, in order. The path "-" stands for stdin.
//
// Folders are searched to any depth, through symlinks, for files that end in .yaml, .yml or
// .json and are not hidden. A file that is named directly is read whatever it is called.
func Read(paths []string, stdin io.Reader) Set {
	reader := reader{defined: map[identity]int{}}
	for _, file := range findFiles(paths) {
		text, err := file.text(stdin)
		if err != nil {
			reader.fail(fmt.Errorf("%s: %w", file.name(), err))
			continue
		}
		reader.addText(file.name(), text)
	}
	return reader.set
}

// ReadText returns the text of one file, or of stdin for "-", and the name that messages give it.
func ReadText(path string, stdin io.Reader) (name, text string, err error) {
	one := file{path: path}
	if text, err = one.text(stdin); err != nil {
		return "", "", fmt.Errorf("%s: %w", one.name(), err)
	}
	return one.name(), text, nil
}

// Parse returns the objects in what ReadText returned.
func Parse(name, text string) Set {
	reader := reader{defined: map[identity]int{}}
	reader.addText(name, text)
	return reader.set
}

func (r *reader) addText(name, text string) {
	for document := range documents(text) {
		if document.err != nil {
			r.fail(fmt.Errorf("%s: %w", name, document.err))
			continue
		}
		r.addDocument(location{file: name, line: document.line}, document.value)
	}
}

// identity leaves out the version, as the API server does.
type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

type reader struct {
	set Set
	// defined has each object's index in set.Objects.
	defined map[identity]int
}

func (r *reader) fail(err error) { r.set.Errors = append(r.set.Errors, err) }

// add adds an object, unless it was defined before.
func (r *reader) add(object Object) {
	object.setNamespace()
	id := identity{object.GVK.GroupKind(), object.Namespace, object.Name}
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
