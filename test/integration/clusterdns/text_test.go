//go:build integration

package clusterdns

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func pieces(of ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(of), 0, 8), func(drawn []string) string { return strings.Join(drawn, "") })
}

// arrivesByteForByte sends valid files that differ in all that YAML, a template or a formatter would
// change, from a manifest through the API server and the operator into the ConfigMap.
func arrivesByteForByte(t *testing.T, w *shared) {
	folder, sandboxes := t.TempDir(), 0
	space := pieces("\n", "\r\n", "\t", "  ", "# {{ .Values.x }} } \" '\n", "#---\n", "# é 日本 \U0001F600 $(HOME) %s <&>\n", "# key: |\n")
	lines := pieces("\n", "log\n", "\t\tlog . \"{{ }} #\n---\n\\\"\"\n", "        log . 'a'   \r\n",
		" template ANY A x.example {\nanswer \"{{ .Name }} 1 A 192.0.2.1\"\n}\n")
	accepted := []string{"MissingForward", "NoEffect"} // A template may be drawn twice.
	rapid.Check(t, func(r *rapid.T) {
		sandboxes++
		s := newSandbox(t, w, fmt.Sprint("text-", sandboxes))
		text := fmt.Sprintf("%s.:%d {\n%sreload\n} %s%s", space.Draw(r, "before"), s.port, lines.Draw(r, "lines"),
			space.Draw(r, "after"), rapid.SampledFrom([]string{"", "# no line break", "\n\n\n"}).Draw(r, "end"))
		object := s.clusterDNS(v1alpha1.ClusterDNSSpec{Corefile: text, Rollout: v1alpha1.RolloutDirect, AcceptWarnings: accepted})
		object.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("ClusterDNS"))
		manifest, err := yaml.Marshal(object)
		harness.Must(t, err)
		path := filepath.Join(folder, "clusterdns.yaml")
		harness.Must(t, os.WriteFile(path, manifest, 0o600))
		harness.Must(t, s.Apply(t.Context(), path))
		defer s.Delete(object)

		program.Eventually(t, func() error {
			if s.corefile() == s.original {
				return fmt.Errorf("%q was not written: %+v", text, s.get(object.Name).Status)
			}
			return nil
		})
		if got, _ := corefile.SplitRevision(s.corefile()); got != text || !strings.HasPrefix(s.corefile(), text) {
			r.Fatalf("%q arrived as %q", text, s.corefile())
		}
	})
}
