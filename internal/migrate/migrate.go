// Package migrate holds what the imports of other programs' installations have in common.
package migrate

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// Store names a ConfigMap, a Secret or a ServiceAccount. Its namespace is empty where a manifest has none.
type Store object.Ref

// Secret returns the Store for a Secret.
func Secret(namespace, name string) Store {
	return Store{Kind: object.Secret, Namespace: namespace, Name: name}
}

// ConfigMap returns the Store for a ConfigMap.
func ConfigMap(namespace, name string) Store {
	return Store{Kind: object.ConfigMap, Namespace: namespace, Name: name}
}

// ServiceAccount returns the Store whose data are a ServiceAccount's annotations.
func ServiceAccount(namespace, name string) Store {
	return Store{Kind: "ServiceAccount", Namespace: namespace, Name: name}
}

// IsSecret tells a Secret from a ConfigMap.
func (s Store) IsSecret() bool { return s.Kind == object.Secret }

func (s Store) String() string { return string(s.Kind) + " " + Qualified(s.Namespace, s.Name) }

// Lookup returns a Store's data. Its error is ErrAbsent only when the Store is known not to exist.
type Lookup func(Store) (map[string]string, error)

// ErrAbsent tells a Store that does not exist from one that could not be read.
var ErrAbsent = errors.New("it does not exist")

// Qualified returns NAMESPACE/NAME, or NAME alone.
func Qualified(namespace, name string) string {
	if namespace == "" {
		return name
	}
	return namespace + "/" + name
}

// ShortHash returns eight hexadecimal digits with which to make a name unique.
func ShortHash(id string) string {
	sum := sha256.Sum256([]byte(id))
	return hex.EncodeToString(sum[:4])
}

// TypeMeta returns that of one of Portico's kinds.
func TypeMeta(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: kind}
}

// Narrow keeps the installations that the user named, each as NAME or NAMESPACE/NAME, or all if there are no names.
// qualified gives an installation's NAMESPACE/NAME, and unknown the error for a name that fits none.
func Narrow[T any](found []T, names []string, qualified func(T) string, unknown func(name string) error) ([]T, error) {
	isCalled := func(one T, name string) bool { return name == qualified(one) || name == path.Base(qualified(one)) }
	for _, name := range names {
		if !slices.ContainsFunc(found, func(one T) bool { return isCalled(one, name) }) {
			return nil, unknown(name)
		}
	}
	return slices.DeleteFunc(found, func(one T) bool {
		return len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return isCalled(one, name) })
	}), nil
}

// Admit returns one of Portico's objects as the API server would store it, or says what is wrong with it.
// It leaves defaults, lengths, patterns and enumerations to the CRD, which is their one source.
func Admit(result runtime.Object) (manifest.Object, error) {
	encoded, err := json.Marshal(result)
	if err != nil {
		return manifest.Object{}, err
	}
	set := manifest.Parse(manifest.StdinName, string(encoded))
	if err := errors.Join(set.Errors...); err != nil {
		return manifest.Object{}, errors.New(strings.TrimPrefix(err.Error(), manifest.StdinName+": "))
	}
	return set.Objects[0], nil
}

// Validate returns the error of Admit as an import's failures.
func Validate(result runtime.Object) (faults []string) {
	if _, err := Admit(result); err != nil {
		return []string{"the result would not be valid: " + err.Error()}
	}
	return nil
}

// Notes are what an import says besides its objects. They never hold a credential.
type Notes struct {
	Failures []string `json:"failures,omitempty"`
	// NotCarried lists losses that let nobody in, or that the user accepted.
	NotCarried []string `json:"notCarried,omitempty"`
	ToDo       []string `json:"toDo,omitempty"`
}

// Note adds a text to a list that lacks it.
func Note(notes *[]string, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(*notes, text) {
		*notes = append(*notes, text)
	}
}
