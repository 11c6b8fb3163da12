package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kjson "sigs.k8s.io/json"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Object is one Kubernetes object from a file.
type Object struct {
	// File is the path as the user would write it, or StdinName.
	File string
	// Line is where its document begins.
	Line int
	GVK  schema.GroupVersionKind
	// Namespace is where kubectl would put the object, and is empty for a cluster-scoped kind. Name is empty only with generateName.
	Namespace, Name string
	// NamespaceOmitted means that Namespace is "default" because the manifest names none.
	NamespaceOmitted bool
	// JSON has the namespace as it was written. Decode corrects it.
	JSON []byte
	// Unset are the variables whose placeholders it still has, and Doubt is any other reason why its values are not all known.
	Unset []string
	Doubt string

	asWritten bool
}

// Content returns a fresh copy of the JSON, decoded.
func (o Object) Content() (content map[string]any) {
	_ = kjson.UnmarshalCaseSensitivePreserveInts(o.JSON, &content) // It was encoded from such a map.
	return content
}

// With returns what a change of its content makes of the object, before Admit.
func (o Object) With(content any) Set {
	var reader reader
	reader.addDocument(location{file: o.File, line: o.Line}, content)
	for i := range reader.set.Objects {
		reader.set.Objects[i].Unset, reader.set.Objects[i].Doubt = o.Unset, o.Doubt
	}
	return reader.set
}

// Ref names the object.
func (o Object) Ref() object.Ref {
	return object.Ref{Kind: object.KindOf(o.GVK.Group, o.GVK.Kind), Namespace: o.Namespace, Name: o.Name}
}

// Errorf formats an error as fmt.Errorf does, after the file and the object.
func (o Object) Errorf(format string, args ...any) error { return o.errorf(format, args...) }

func (o Object) errorf(format string, args ...any) *Error {
	ref := o.Ref()
	if o.NamespaceOmitted {
		ref.Namespace = ""
	}
	return &Error{File: o.File, Line: o.Line, Object: o.Ref(), Err: fmt.Errorf("%s: %w", ref, fmt.Errorf(format, args...))}
}

// Decode fills into as the API server would: field names are case-sensitive, the object gets its namespace, a Namespace gets
// the label with its name, and a Secret's stringData goes into its data. Fields that into lacks are ignored, since they
// may come from a newer Kubernetes. It fails for an object with unknown values, so that nothing acts on a placeholder.
func (o Object) Decode(into runtime.Object) error {
	unknown := o.Unknown()
	if unknown == nil {
		return o.decode(into)
	}
	if !o.asWritten || o.decode(into) != nil {
		return unknown
	}
	return nil
}

func (o Object) decode(into runtime.Object) error {
	if err := kjson.UnmarshalCaseSensitivePreserveInts(o.JSON, into); err != nil {
		if o.GVK == secretKind {
			return o.Errorf("%w; data takes base64 and stringData takes strings, so quote a number", withoutValue(err))
		}
		return o.Errorf("%w", err)
	}
	metadata, err := meta.Accessor(into)
	if err != nil {
		return err
	}
	metadata.SetNamespace(o.Namespace)
	if o.GVK == namespaceKind {
		metadata.SetLabels(labels.Merge(metadata.GetLabels(), labels.Set{corev1.LabelMetadataName: o.Name}))
	}
	if secret, ok := into.(*corev1.Secret); ok {
		mergeStringData(secret)
	}
	return nil
}

var secretKind = corev1.SchemeGroupVersion.WithKind("Secret")

// withoutValue takes the number out of an error such as "cannot unmarshal number 1234", since it may be a password.
func withoutValue(err error) error {
	if typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		typeErr.Value, _, _ = strings.Cut(typeErr.Value, " ")
	}
	return err
}

func mergeStringData(secret *corev1.Secret) {
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	for key, text := range secret.StringData {
		secret.Data[key] = []byte(text)
	}
	secret.StringData = nil
}

// SameAs reports whether two definitions of one object agree, however each writes its namespace.
func (o Object) SameAs(other Object) bool {
	var a, b unstructured.Unstructured
	return o.decode(&a) == nil && other.decode(&b) == nil && reflect.DeepEqual(a, b)
}
