package source

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/portico-k8s/portico/internal/kube/object"
)

// Object is the little that Portico keeps of a Kubernetes object. It is never changed once made.
type Object interface {
	Metadata() *Meta
}

// Meta is what all kinds have.
type Meta struct {
	Ref object.Ref
	UID string
	// Created is in Unix seconds.
	Created int64
	Labels  Pairs
	// Annotations that Portico does not read itself serve selectors alone, so a value that is too long for one is not kept.
	Annotations Pairs
}

// Metadata implements Object.
func (m *Meta) Metadata() *Meta { return m }

// A Helm chart gives these labels to all objects of a release.
const (
	NameLabel     = "app.kubernetes.io/name"
	InstanceLabel = "app.kubernetes.io/instance"
)

// Application returns the program that the object belongs to, by its labels or else its name.
func (m *Meta) Application() string {
	return cmp.Or(m.Labels.Get(NameLabel), m.Labels.Get("app"), m.Ref.Name)
}

// ApplicationRef is the reference under which a claim depends on whichever objects of a kind belong to an application.
func ApplicationRef(kind object.Kind, name string) object.Ref {
	return object.Ref{Kind: kind, Name: "application " + name}
}

// Pairs is a sorted run of key, value, key, value. It costs a fraction of a map, and implements labels.Labels.
type Pairs []string

// Lookup returns the value of a key, and whether it is present.
func (p Pairs) Lookup(key string) (string, bool) {
	for i := 0; i < len(p); i += 2 {
		if p[i] == key {
			return p[i+1], true
		}
	}
	return "", false
}

// Get returns the value of a key, or nothing.
func (p Pairs) Get(key string) string {
	value, _ := p.Lookup(key)
	return value
}

// All returns the keys and values in order.
func (p Pairs) All() iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for i := 0; i < len(p); i += 2 {
			if !yield(p[i], p[i+1]) {
				return
			}
		}
	}
}

// Has reports whether a key is present.
func (p Pairs) Has(key string) bool {
	_, ok := p.Lookup(key)
	return ok
}

// Includes reports whether it has all of the other's pairs.
func (p Pairs) Includes(other Pairs) bool {
	for key, value := range other.All() {
		if own, present := p.Lookup(key); !present || own != value {
			return false
		}
	}
	return true
}

// PairsOf takes labels, or a selector of them.
func PairsOf(labels map[string]string) Pairs { return pairsOf(labels, nil) }

// Selecting is an object that selects pods.
type Selecting interface{ PodSelector() Pairs }

// SelectorRef is the reference under which a claim depends on whichever objects of a kind have a label in their selector.
func SelectorRef(kind object.Kind, key, value string) object.Ref {
	return object.Ref{Kind: kind, Name: "selector " + key + "=" + value}
}

// GroupRefs returns the references of the groups that an object belongs to.
func GroupRefs(one Object) []object.Ref {
	meta := one.Metadata()
	refs := []object.Ref{ApplicationRef(meta.Ref.Kind, meta.Application())}
	if selecting, ok := one.(Selecting); ok {
		for key, value := range selecting.PodSelector().All() {
			refs = append(refs, SelectorRef(meta.Ref.Kind, key, value))
		}
	}
	return refs
}

// MetaOf keeps what all kinds have. It keeps the annotations of AnnotationPrefixes, and those in alsoRead, however long they are.
func MetaOf(kind object.Kind, meta *metav1.ObjectMeta, alsoRead ...string) Meta {
	return Meta{
		Ref:         object.Ref{Kind: kind, Namespace: Intern(meta.Namespace), Name: meta.Name},
		UID:         string(meta.UID),
		Created:     meta.CreationTimestamp.Unix(),
		Labels:      pairsOf(meta.Labels, nil),
		Annotations: pairsOf(meta.Annotations, alsoRead),
	}
}

// omitted stands for a value that no selector can name.
const omitted = "(omitted)"

func pairsOf(all map[string]string, alsoRead []string) Pairs {
	if len(all) == 0 {
		return nil
	}
	pairs := make(Pairs, 0, 2*len(all))
	for _, key := range slices.Sorted(maps.Keys(all)) {
		value := all[key]
		if len(value) > validation.LabelValueMaxLength && !hasKnownPrefix(key) && !slices.Contains(alsoRead, key) {
			value = omitted
		}
		pairs = append(pairs, Intern(key), Intern(value))
	}
	return pairs
}

// Intern returns one copy of a text that many objects repeat.
func Intern(text string) string {
	return unique.Make(text).Value()
}

// AppendNonEmpty appends the values that are not empty.
func AppendNonEmpty(list []string, values ...string) []string {
	for _, value := range values {
		if value != "" {
			list = append(list, value)
		}
	}
	return list
}

// BalancerAddresses returns the addresses and the host names in a Service's status.
func BalancerAddresses(service *corev1.Service) (addresses []string) {
	for _, point := range service.Status.LoadBalancer.Ingress {
		addresses = AppendNonEmpty(addresses, point.IP, point.Hostname)
	}
	return addresses
}

// AppendNew appends the values that a list lacks. It never writes to the list's array, which others may share.
func AppendNew[T comparable](list []T, values ...T) []T {
	for _, value := range values {
		if !slices.Contains(list, value) {
			list = append(slices.Clip(list), value)
		}
	}
	return list
}

// Distinct returns the values that are not empty, sorted and each once.
func Distinct(values []string) []string {
	return slices.Compact(slices.DeleteFunc(slices.Sorted(slices.Values(values)), func(value string) bool { return value == "" }))
}
