package manifest_test

import (
	"fmt"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/portico-k8s/portico/internal/kube/manifest"
)

func inNamespace(apiVersion, kind, namespace string) string {
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: a, namespace: %q}}\n", apiVersion, kind, namespace)
}

func TestDifferentDefinitionsConflictThoughOneOmitsTheNamespace(t *testing.T) {
	expect(t, read("testdata/same-object-twice.yaml"), "app",
		"Ingress/default/app: already defined in testdata/same-object-twice.yaml with different content")
}

func TestWritingTheDefaultNamespaceMakesNoDifference(t *testing.T) {
	omitted, written := "---\n"+service("a"), inNamespace("v1", "Service", "default")
	for _, text := range []string{omitted + written, written + omitted} {
		set := readText(text)
		expect(t, set, "a")
		if got := set.Objects[0]; got.Namespace != "default" || !got.NamespaceOmitted {
			t.Errorf("%s\ngave %+v", text, got)
		}
	}
}

func TestOnlyAClusterScopedKindIsTheSameInTwoNamespaces(t *testing.T) {
	expect(t, readText(inNamespace("v1", "Node", "one")+inNamespace("v1", "Node", "two")), "a")
	expect(t, readText(inNamespace("longhorn.io/v1", "Node", "one")+inNamespace("longhorn.io/v1", "Node", "two")), "a a")
}

func TestDecodeAddsWhatApplyingWould(t *testing.T) {
	var web corev1.Service
	var shop corev1.Namespace
	must(t, decodeText(service("web"), &web))
	must(t, decodeText("{apiVersion: v1, kind: Namespace, metadata: {name: shop, namespace: stray}}", &shop))
	if web.Namespace != "default" || shop.Namespace != "" || shop.Labels[corev1.LabelMetadataName] != "shop" {
		t.Errorf("got %+v and %+v", web.ObjectMeta, shop.ObjectMeta)
	}
}

// In client-go, the client of a kind takes a namespace, as in CoreV1().Pods(namespace), only if the kind has one.
func TestScopesAreThoseOfClientGo(t *testing.T) {
	var checked int
	for group := range reflect.TypeFor[kubernetes.Interface]().Methods() {
		for resource := range group.Type.Out(0).Methods() {
			get, found := resource.Type.Out(0).MethodByName("Get")
			if !found || !get.Type.Out(0).Implements(reflect.TypeFor[runtime.Object]()) {
				continue
			}
			kinds, _, err := scheme.Scheme.ObjectKinds(reflect.New(get.Type.Out(0).Elem()).Interface().(runtime.Object))
			must(t, err)
			set := readText(inNamespace(kinds[0].GroupVersion().String(), kinds[0].Kind, "shop"))
			expect(t, set, "a")
			if got, want := set.Objects[0].Namespace != "", resource.Type.NumIn() == 1; got != want {
				t.Errorf("%s: namespaced is %v, want %v", kinds[0], got, want)
			}
			checked++
		}
	}
	if checked < 50 {
		t.Errorf("found only %d kinds", checked)
	}
}

func TestPorticosKindsAreClusterScoped(t *testing.T) {
	crds, err := manifest.CRDs()
	must(t, err)
	for _, crd := range crds {
		if crd.Spec.Scope != apiextensionsv1.ClusterScoped {
			t.Errorf("%s has a namespace, which Read would drop", crd.Name)
		}
	}
}
