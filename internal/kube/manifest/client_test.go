package manifest_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/manifest"
)

const someObjects = `
{apiVersion: v1, kind: Service, metadata: {name: web, labels: {app: web}}}
---
{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop}}
---
{apiVersion: v1, kind: Node, metadata: {name: one, namespace: stray}}
`

func clientOf(text string) *manifest.Client {
	return manifest.NewClient(manifest.Read([]string{"-"}, strings.NewReader(text)), scheme.Scheme)
}

func TestClientPlacesObjectsAsApplyingThemWould(t *testing.T) {
	files := clientOf(someObjects)
	if err := files.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "web"}, &corev1.Service{}); err != nil {
		t.Errorf("a Service without a namespace: %v", err)
	}
	if err := files.Get(t.Context(), client.ObjectKey{Name: "one"}, &corev1.Node{}); err != nil {
		t.Errorf("a Node with a namespace: %v", err)
	}
	if err := files.Get(t.Context(), client.ObjectKey{Namespace: "shop", Name: "web"}, &corev1.Service{}); !apierrors.IsNotFound(err) {
		t.Errorf("a Service of another namespace: got %v, want not found", err)
	}
	for want, option := range map[string]client.ListOption{"db": client.InNamespace("shop"), "web": client.MatchingLabels{"app": "web"}} {
		var list corev1.ServiceList
		if err := files.List(t.Context(), &list, option); err != nil || len(list.Items) != 1 || list.Items[0].Name != want {
			t.Errorf("listing by %v: got %v, %v, want only %s", option, list.Items, err, want)
		}
	}
}

func TestClientDoesNotTakeABrokenFileForEmpty(t *testing.T) {
	files := clientOf(someObjects + "---\nkind: [\n")
	if err := files.Get(t.Context(), client.ObjectKey{Name: "two"}, &corev1.Node{}); err == nil || apierrors.IsNotFound(err) {
		t.Errorf("got %v, want the file's error", err)
	}
	var list corev1.ServiceList
	if err := files.List(t.Context(), &list); err == nil || len(list.Items) != 2 {
		t.Errorf("got %d Services and %v, want 2 and the file's error", len(list.Items), err)
	}
}

func TestEveryWayOfReadingRefusesAnOldAPIVersion(t *testing.T) {
	for _, version := range []string{"extensions/v1beta1", "networking.k8s.io/v1beta1"} {
		files := clientOf("{apiVersion: " + version + ", kind: Ingress, metadata: {name: a}}")
		_, ofKind := files.OfKind(networkingv1.SchemeGroupVersion.WithKind("Ingress"), []string{"v1"})
		for method, err := range map[string]error{
			"OfKind": ofKind,
			"List":   files.List(t.Context(), &networkingv1.IngressList{}),
			"Get":    files.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "a"}, &networkingv1.Ingress{}),
		} {
			if want := version + " is not supported; use networking.k8s.io/v1"; err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", method, err, want)
			}
		}
	}
}

func TestAMisspeltKindOfAnotherProjectIsNotTakenForAbsent(t *testing.T) {
	files := clientOf("{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute., metadata: {name: a}}")
	objects, err := files.OfKind(schema.FromAPIVersionAndKind("gateway.networking.k8s.io/v1", "HTTPRoute"), []string{"v1"})
	if len(objects) > 0 || err == nil || !strings.Contains(err.Error(), "write HTTPRoute") {
		t.Errorf("got %v and %v", objects, err)
	}
}
