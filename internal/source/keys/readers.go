package keys

import (
	"maps"
	"slices"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// Readers sums up all DNSTargets, since an annotation that means nothing to one may matter to another. It is plain data.
type Readers struct {
	// Partial says that there may be other DNSTargets than these.
	Partial bool

	// names is empty if no DNSTarget is known.
	names []string
	// selectorKeys are those that an annotationSelector tests.
	selectorKeys []string
	// These say that some DNSTarget has a name template, ignores target annotations, or could prefer an alias to an address.
	template, statusOnly, prefersAlias bool
	// gateways says that some DNSTarget publishes the names of Gateways.
	gateways bool
}

// ReadersOf takes every DNSTarget. Given none, as by a few manifests, it assumes that there is one for every purpose.
func ReadersOf(targets []*v1alpha1.DNSTarget) Readers {
	unknown := len(targets) == 0
	r := Readers{template: unknown, statusOnly: unknown, prefersAlias: unknown}
	for _, target := range targets {
		r.names = append(r.names, target.Name)
		r.template = r.template || target.Spec.NameTemplate != ""
		r.statusOnly = r.statusOnly || target.Spec.TargetFrom == v1alpha1.TargetFromStatus
		if target.Spec.Select != nil {
			r.addSelection(target.Spec.Select)
		}
	}
	r.names, r.selectorKeys = source.Distinct(r.names), source.Distinct(r.selectorKeys)
	return r
}

func (r *Readers) addSelection(selection *v1alpha1.Selection) {
	r.gateways = r.gateways || slices.Contains(selection.Kinds, v1alpha1.SourceKind(object.Gateway))
	admits := func(recordType string) bool { return source.Admits(selection.RecordTypes, recordType) }
	r.prefersAlias = r.prefersAlias || (admits("CNAME") && (!admits("A") || !admits("AAAA")))
	if selector := selection.AnnotationSelector; selector != nil {
		r.selectorKeys = slices.AppendSeq(r.selectorKeys, maps.Keys(selector.MatchLabels))
		for _, expression := range selector.MatchExpressions {
			r.selectorKeys = append(r.selectorKeys, expression.Key)
		}
	}
}
