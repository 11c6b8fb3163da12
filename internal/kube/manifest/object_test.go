package manifest_test

import (
	"errors"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

// decodeText returns the errors of reading text and of decoding what it holds.
func decodeText(text string, into runtime.Object) error {
	set := readText(text)
	for _, object := range set.Objects {
		set.Errors = append(set.Errors, object.Decode(into))
	}
	return errors.Join(set.Errors...)
}

func TestDecodeIsCaseSensitive(t *testing.T) {
	var got corev1.Service
	must(t, decodeText(service("a")+"spec: {Type: NodePort, externalName: a.example}", &got))
	if got.Spec.Type != "" || got.Spec.ExternalName != "a.example" {
		t.Errorf("got %+v", got.Spec)
	}
}

func TestDecodeNamesTheObjectAndTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"spec: {ports: [{port: 80}, {port: http}]}": "spec.ports.port of type int32",
		"spec: {ports: {port: 80}}":                 "spec.ports of type",
		"spec: [a]":                                 "spec of type",
		"  annotations: {a: b, dns: true}":          "metadata.annotations of type string",
		"  creationTimestamp: yesterday":            `parsing time "yesterday"`,
	} {
		err := decodeText(service("a")+"  namespace: web\n"+text, &corev1.Service{})
		if err == nil || !strings.HasPrefix(err.Error(), "standard input: Service/web/a: ") || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want the object and %q", text, err, cause)
		}
	}
}

func TestErrorsHoldNoCredential(t *testing.T) {
	const secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
	for _, text := range []string{
		secret + "data: {password: 31337-hunter}",
		secret + "data: {password: [31337]}",
		secret + "stringData: {password: 31337}",
		secret + "stringData: {password: *31337}",
		secret + "stringData: {password: !!bool 31337}",
		secret + "stringData: {password: {{31337}}}",
		secret + "stringData: {password: \"31337}",
		secret + "stringData: {password: x31337, password: y31337}",
		secret + "stringData: {password: &a [31337], *a : b}",
		secret + "stringData: {password: a}\n---\n" + secret + "stringData: {password: x31337}",
		secret + "stringData: {password: *-31337}",
		secret + "stringData: {password: &31337 [*31337]}",
		secret + "stringData: {password: &a {b: 31337}, *a : b}",
		secret + "stringData: {~: 31337}",
		secret + "stringData: {password: !!binary 31337}",
		secret + "stringData: {password: !!int \"a`\\n31337\"}",
		secret + "stringData: {password: a}\n--- 31337",
		`{"stringData": {"password": 31337e999}}`,
		"{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: a}, spec: {pfsense: {url: 'https://admin:31337@fw', secretRef: {name: a}}}}",
	} {
		if err := decodeText(text, &corev1.Secret{}); err == nil || strings.Contains(err.Error(), "31337") {
			t.Errorf("%s\ngave %v", text, err)
		}
	}
}

func TestWhatAServerWroteIsKept(t *testing.T) {
	var got v1alpha1.DNSTarget
	must(t, decodeText(`apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lan, uid: abc, resourceVersion: "7", generation: 3, creationTimestamp: 2026-01-02T03:04:05Z}
spec: {owner: a, domains: [a.example], builtin: {}}
status: {names: 12, fromALaterRelease: true}
`, &got))
	if got.Status.Names != 12 || got.Generation != 3 || got.UID != "abc" || got.CreationTimestamp.Year() != 2026 {
		t.Errorf("got %+v", got)
	}
}
