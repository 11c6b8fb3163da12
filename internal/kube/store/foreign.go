package store

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Foreign is an object of another project's CRD. Spec and Status declare only the fields that Portico reads,
// which must be the same in all of the kind's Versions.
type Foreign[Spec, Status any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status"`
}

// ForeignKind declares a kind whose objects are read as *Foreign[Spec, Status].
func ForeignKind[Spec, Status any](name object.Kind, group, plural string, versions ...string) *Kind {
	kind := NewKind[Foreign[Spec, Status], foreignList[Spec, Status]](name, schema.GroupVersion{Group: group, Version: versions[0]}, plural)
	kind.Versions, kind.Custom = versions, true
	return kind
}

// DeepCopyObject shares Spec and Status, which nothing changes once they are decoded.
func (f *Foreign[Spec, Status]) DeepCopyObject() runtime.Object {
	return &Foreign[Spec, Status]{TypeMeta: f.TypeMeta, ObjectMeta: *f.DeepCopy(), Spec: f.Spec, Status: f.Status}
}

type foreignList[Spec, Status any] struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []Foreign[Spec, Status] `json:"items"`
}

func (l *foreignList[Spec, Status]) DeepCopyObject() runtime.Object {
	return &foreignList[Spec, Status]{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy(), Items: slices.Clone(l.Items)}
}
