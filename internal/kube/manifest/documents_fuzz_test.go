package manifest_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// Whatever stands between two markers, the objects before and after it are read as they are alone.
func FuzzNeighboursSurvive(f *testing.F) {
	f.Add("a: [1,\n")
	f.Add("text: |\n  ---\n  b\n...\n%YAML 1.1")
	f.Add(serviceJSON("c") + serviceJSON("d"))
	before, after := service("before"), service("after")
	want := readText(before + "---\n" + after).Objects
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "after") {
			return
		}
		got := readText(before + "---\n" + text + "\n---\n" + after).Objects
		sameJSON := func(a, b manifest.Object) bool { return string(a.JSON) == string(b.JSON) }
		if !slices.EqualFunc([]manifest.Object{got[0], got[len(got)-1]}, want, sameJSON) {
			t.Errorf("around %q stand %s and %s", text, got[0].JSON, got[len(got)-1].JSON)
		}
	})
}

// No value is taken for a marker, or changed on the way.
func FuzzTextStaysText(f *testing.F) {
	f.Add("a\n---\nkind: Secret\n")
	f.Add("yes")
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		quoted, err := json.Marshal(text)
		must(t, err)
		forms := []string{`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"key": ` + string(quoted) + "}}"}
		if strings.HasSuffix(text, "\n") && !strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && (r < ' ' || r > '~') }) {
			block := "    " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n    ")
			forms = append(forms, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  key: |2+\n"+block+"\n")
		}
		for _, form := range forms {
			set := readText(form)
			expect(t, set, "a")
			var read corev1.ConfigMap
			must(t, set.Objects[0].Decode(&read))
			if read.Data["key"] != text {
				t.Errorf("%q was read as %q from:\n%s", text, read.Data["key"], form)
			}
		}
	})
}
