package provider

import (
	"testing"
	"testing/synctest"

	"k8s.io/apimachinery/pkg/api/meta"
	runtimeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// lateMapper learns of a kind at its third reset.
type lateMapper struct {
	*meta.DefaultRESTMapper

	kind   runtimeschema.GroupVersionKind
	resets int
}

func (m *lateMapper) Reset() {
	if m.resets++; m.resets == 3 {
		m.Add(m.kind, meta.RESTScopeRoot)
	}
}

func TestHelmWaitsOnlyForPorticosKinds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		policy := v1alpha1.GroupVersion.WithKind("ExposurePolicy")
		late := &lateMapper{DefaultRESTMapper: meta.NewDefaultRESTMapper(nil), kind: policy}
		mapper := waitingMapper{late}
		if _, err := mapper.RESTMapping(runtimeschema.GroupKind{Group: "example.com", Kind: "Other"}, "v1"); !meta.IsNoMatchError(err) || late.resets > 0 {
			t.Errorf("another group's kind gave %v after %d resets", err, late.resets)
		}
		if mapping, err := mapper.RESTMapping(policy.GroupKind(), policy.Version); err != nil || mapping.GroupVersionKind != policy {
			t.Errorf("a kind that comes late gave %v, %v", mapping, err)
		}
		if _, err := mapper.RESTMapping(v1alpha1.GroupVersion.WithKind("Never").GroupKind(), policy.Version); !meta.IsNoMatchError(err) {
			t.Errorf("a kind that never comes gave %v", err)
		}
	})
}
