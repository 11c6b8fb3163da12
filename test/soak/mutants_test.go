//go:build soak

package soak

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/soak/model"
)

var runMutants = flag.Bool("mutants", false, "build Portico without each guard in turn, and demand that the soak fails")

// mutant is Portico with one piece of its source replaced.
type mutant struct {
	name, file string
	guard      string
	without    string
	breaks     model.Rule
	// episode shows it, such as Files/twins of TestEpisodesOnFiles. Without one, the random faults do.
	episode string
}

func (m mutant) test() string {
	if m.episode == "" {
		return "^TestSoak$"
	}
	return "^TestEpisodesOn" + strings.Replace(m.episode, "/", "$/^", 1) + "$"
}

// source returns the path of the file, and its changed text.
func (m mutant) source(t *testing.T) (path, text string) {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "..", m.file))
	harness.Must(t, err)
	original, err := os.ReadFile(path)
	harness.Must(t, err)
	if count := strings.Count(string(original), m.guard); count != 1 {
		t.Fatalf("the mutant %s no longer applies: %s has this text %d times, want once; update it here:\n%s", m.name, m.file, count, m.guard)
	}
	return path, strings.Replace(string(original), m.guard, m.without, 1)
}

func TestEachMutantApplies(t *testing.T) {
	for _, m := range mutants {
		m.source(t)
	}
}

func TestMutants(t *testing.T) {
	if !*runMutants {
		t.Skip("run `make soak-mutants`")
	}
	self, err := os.Executable()
	harness.Must(t, err)
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			// The run ends at the first violation.
			soak := exec.CommandContext(t.Context(), self, "-test.v", "-test.run="+m.test(), "-portico", m.build(t),
				"-seed", fmt.Sprint(*seed), "-faults", "200")
			soak.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
			output, err := soak.CombinedOutput()
			if err == nil || !strings.Contains(string(output), "VIOLATED: "+string(m.breaks)) {
				t.Fatalf("the soak did not report a breach of %q:\n%s", m.breaks, output)
			}
			t.Logf("%s", regexp.MustCompile(`(?m)SEED=\d+$|VIOLATED: .*`).FindAll(output, -1))
		})
	}
}

func (m mutant) build(t *testing.T) (binary string) {
	t.Helper()
	folder := t.TempDir()
	changed, overlay, binary := filepath.Join(folder, filepath.Base(m.file)), filepath.Join(folder, "overlay.json"), filepath.Join(folder, "portico")
	path, text := m.source(t)
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {path: changed}})
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(changed, []byte(text), 0o600))
	harness.Must(t, os.WriteFile(overlay, replacements, 0o600))
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-overlay", overlay, "-o", binary, "../../cmd/portico").CombinedOutput(); err != nil {
		t.Fatalf("the mutant does not build: %v\n%s", err, output)
	}
	return binary
}
