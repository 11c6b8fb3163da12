package manifest

import (
	"reflect"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/manifest/yamlcheck"
)

const plainService = `apiVersion: v1
kind: Service
metadata:
  name: web
  annotations: {portico.dev/hostname: "*.example"}
spec:
  type: LoadBalancer
  ports:
    - port: 80
`

func FuzzFastPathAgreesWithTheCheckedPath(f *testing.F) {
	if _, ok := decodePlainYAML(plainService); !ok {
		f.Fatal("an ordinary manifest misses the fast path")
	}
	for _, rest := range []string{"", "kind: Pod\n", "...\na: b\n", "%YAML 1.1\na: b\n", "a: b\u2028---\u2028c: d\n", "a: &a [1]\nb: *a\n"} {
		f.Add(plainService + rest)
	}
	f.Add(plainService + "a: [1.0, 1.5, 1e3, 0x1F, 017, 18446744073709551615, 2001-02-03, yes, ~, '', !!binary /w==, [], {}]\n")
	for _, rest := range []string{"a: .inf", "1: a", "on: a", "!!binary /w==: a", "a: !!timestamp 2001-02-03"} {
		f.Add(plainService + rest)
	}
	for _, rest := range []string{"d: e", "<<: {d: e}", "'<<': e"} {
		f.Add(plainService + "a: {<<: {b: c}, " + rest + "}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = separator.Split(lineEnds.Replace(text), 2)[0] + "\n"
		if got, ok := decodePlainYAML(text); ok {
			if want, err := decodeCheckedYAML(text, &yamlcheck.Checker{}); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("%q: got %v, want %v, %v", text, got, want, err)
			}
		}
	})
}

func BenchmarkYAML(b *testing.B) {
	b.Run("plain", func(b *testing.B) {
		for b.Loop() {
			if _, ok := decodePlainYAML(plainService); !ok {
				b.Fatal("not plain")
			}
		}
	})
	b.Run("checked", func(b *testing.B) {
		for b.Loop() {
			if _, err := decodeCheckedYAML(plainService, &yamlcheck.Checker{}); err != nil {
				b.Fatal(err)
			}
		}
	})
}
