package manifest

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/client"
	kjson "sigs.k8s.io/json"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Object is one Kubernetes object from a file.
type Object struct {
	// File is the path as the user would write it, or "standard input".
	File string
	GVK  schema.GroupVersionKind
	// Namespace is where kubectl would put the object, and is empty for a cluster-scoped kind. Name is empty only with generateName.
	Namespace, Name string
	// NamespaceOmitted means that Namespace is "default" because the manifest names none.
	NamespaceOmitted bool
	JSON             []byte
}

// Errorf formats an error as fmt.Errorf does, after the file and the object.
func (o Object) Errorf(format string, args ...any) error {
	ref := object.Ref{Kind: object.Kind(o.GVK.Kind), Namespace: o.Namespace, Name: o.Name}
	if o.NamespaceOmitted {
		ref.Namespace = ""
	}
	return fmt.Errorf("%s: %s: %w", o.File, ref, fmt.Errorf(format, args...))
}

// Decode fills into as the API server would: field names are case-sensitive, and a Secret's stringData
// goes into its data. Fields that into lacks are ignored, since they may come from a newer Kubernetes.
func (o Object) Decode(into runtime.Object) error {
	err := kjson.UnmarshalCaseSensitivePreserveInts(o.JSON, into)
	if err == nil {
		if secret, ok := into.(*corev1.Secret); ok {
			mergeStringData(secret)
		}
		return nil
	}
	var content map[string]any
	if kjson.UnmarshalCaseSensitivePreserveInts(o.JSON, &content) != nil {
		return o.Errorf("is not a JSON object")
	}
	path := faultyField(nil, content, func(part any) bool {
		encoded, partErr := json.Marshal(part)
		if partErr == nil {
			partErr = kjson.UnmarshalCaseSensitivePreserveInts(encoded, reflect.New(reflect.TypeOf(into).Elem()).Interface())
		}
		return partErr != nil && partErr.Error() == err.Error()
	})
	if o.GVK.GroupKind() == (schema.GroupKind{Kind: "Secret"}) {
		// The decoder's own words can quote the value.
		return o.Errorf("%s: invalid value; data takes base64 and stringData takes strings, so quote a number", path)
	}
	return o.Errorf("%s: %w", path, err)
}

// DecodeApplied is Decode, and adds what applying the object would: its namespace, and a Namespace's label with its name.
func (o Object) DecodeApplied(into client.Object) error {
	if err := o.Decode(into); err != nil {
		return err
	}
	into.SetNamespace(o.Namespace)
	if o.GVK == namespaceKind {
		into.SetLabels(labels.Merge(into.GetLabels(), labels.Set{corev1.LabelMetadataName: o.Name}))
	}
	return nil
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

// faultyField narrows value down to the one field that still fails on its own. The decoder names
// no field for a bad quantity, time or base64, and never a map's key or a list's index.
func faultyField(path *field.Path, value any, fails func(any) bool) *field.Path {
	switch value := value.(type) {
	case map[string]any:
		if path != nil && fails(map[string]any{}) {
			return path
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			failsAlone := func(part any) bool { return fails(map[string]any{key: part}) }
			if failsAlone(value[key]) {
				return faultyField(path.Child(key), value[key], failsAlone)
			}
		}
	case []any:
		failsAlone := func(part any) bool { return fails([]any{part}) }
		if index := slices.IndexFunc(value, failsAlone); index >= 0 && !fails([]any{}) {
			return faultyField(path.Index(index), value[index], failsAlone)
		}
	}
	return path
}
