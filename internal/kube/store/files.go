package store

import (
	"errors"
	"fmt"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/parallel"
)

// Files is the contents of some manifests at one moment.
type Files struct {
	manifest.Set

	Client *manifest.Client
	// Complete, if set, adds to each object of a query what is kept outside the manifests, such as its status.
	Complete func(client.Object) error
	// Unsettled, if set, names the files that are changing. The Set has what they held before.
	Unsettled error
	// EmptyFiles is nil if no file is empty.
	EmptyFiles *EmptyFiles
}

// NewFiles indexes a set of manifests.
func NewFiles(set manifest.Set) *Files {
	return &Files{Set: set, Client: manifest.NewClient(set, kube.Scheme())}
}

// AsWritten returns the manifests for a command that only judges them, with nothing from the state folder.
func (f *Files) AsWritten() *Files { return NewFiles(f.Set.AsWritten()) }

// status takes the result of list.
func (f *Files) status(incomplete error) Status {
	status := Status{Knowledge: Known, Err: errors.Join(incomplete, f.Unsettled), EmptyFiles: f.EmptyFiles}
	if status.Err != nil {
		status.Knowledge, status.Settling = Incomplete, incomplete == nil
	}
	return status
}

// list visits the objects that can be read, and returns why there may be more.
func (f *Files) list(selection *Selection, namespace string, visit func(key, client.Object)) error {
	kind, selector := selection.Kind, selection.labels()
	gvk := kind.Resource.GroupVersion().WithKind(kind.Name.Spelling())
	written, incomplete := f.Client.OfKind(gvk, kind.Versions)
	if kind == Namespaces && !selection.SkipImplied && incomplete == nil { // Otherwise a broken file may hold a Namespace with labels.
		written = append(written, f.Client.ImpliedNamespaces()...)
	}
	var places []int
	for i := range written {
		if selection.OperatorNamespace && written[i].NamespaceOmitted {
			written[i].Namespace = namespace
		}
		if namespace == "" || written[i].Namespace == namespace {
			places = append(places, i)
		}
	}
	failures, files := []error{}, make(map[key]string, len(places))
	for i, decoded := range parallel.Map(places, func(i int) decoded { return decode(kind, written[i]) }) {
		one, full, err := written[i], decoded.full, decoded.err
		if err == nil && f.Complete != nil {
			err = f.Complete(full)
		}
		if err != nil {
			failures = append(failures, err)
			continue
		}
		id := keyOf(full)
		if id.name == "" {
			id.name = full.GetGenerateName() + strconv.Itoa(i)
		}
		if first, repeated := files[id]; repeated {
			failures = append(failures, one.Errorf("already defined in %s; remove or rename one of them", first))
			continue
		}
		files[id] = one.File
		if !selector.Matches(labels.Set(full.GetLabels())) {
			continue
		}
		if selection.ValidNames {
			if err := checkNames(one); err != nil {
				failures = append(failures, one.Errorf("%w", err))
				continue
			}
		}
		visit(id, full)
	}
	return manifest.Join(append(failures, incomplete)...) // The kind's own come first, since only a few are named.
}

type decoded struct {
	full client.Object
	err  error
}

func decode(kind *Kind, written manifest.Object) decoded {
	full := kind.New()
	return decoded{full, written.Decode(full)}
}

// checkNames keeps spaces, commas and slashes out of the names that go into ownership marks.
func checkNames(written manifest.Object) error {
	if written.Name == "" {
		return errors.New("metadata.name is needed, since ownership marks name the object")
	}
	if problems := validation.IsDNS1123Subdomain(written.Name); len(problems) > 0 {
		return fmt.Errorf("metadata.name: %s", problems[0])
	}
	if problems := validation.IsDNS1123Label(written.Namespace); written.Namespace != "" && len(problems) > 0 {
		return fmt.Errorf("metadata.namespace: %s", problems[0])
	}
	return nil
}
