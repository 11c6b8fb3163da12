// Package mutant builds Portico without one of its guards, to show that a test notices. It serves tests in a folder of test/.
package mutant

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/soak/model"
)

// Mutant is Portico with one piece of its source replaced.
type Mutant struct {
	Name, File     string
	Guard, Without string
	Breaks         model.Rule
	// Episode of the soak shows it, such as Files/twins of TestEpisodesOnFiles. Without one, the random faults do.
	Episode string
}

// Source returns the path of the file, and its changed text.
func (m Mutant) Source(t *testing.T) (path, text string) {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "..", m.File))
	program.Must(t, err)
	original, err := os.ReadFile(path)
	program.Must(t, err)
	if count := strings.Count(string(original), m.Guard); count != 1 {
		t.Fatalf("the mutant %s no longer applies: %s has this text %d times, want once; update the mutant:\n%s", m.Name, m.File, count, m.Guard)
	}
	return path, strings.Replace(string(original), m.Guard, m.Without, 1)
}

// Build compiles a package with a go command, such as "build".
func (m Mutant) Build(t *testing.T, pkg string, command ...string) (binary string) {
	t.Helper()
	path, text := m.Source(t)
	return build(t, map[string]string{path: text}, pkg, command)
}

// build takes the texts that replace files, by path.
func build(t *testing.T, texts map[string]string, pkg string, command []string) (binary string) {
	t.Helper()
	folder, replaced := t.TempDir(), map[string]string{}
	for path, text := range texts {
		replaced[path] = filepath.Join(folder, fmt.Sprint(len(replaced), filepath.Base(path)))
		program.Must(t, os.WriteFile(replaced[path], []byte(text), 0o600))
	}
	overlay, binary := filepath.Join(folder, "overlay.json"), filepath.Join(folder, "portico")
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": replaced})
	program.Must(t, err)
	program.Must(t, os.WriteFile(overlay, replacements, 0o600))
	arguments := slices.Concat(command, []string{"-overlay", overlay, "-o", binary, pkg})
	if output, err := exec.CommandContext(t.Context(), "go", arguments...).CombinedOutput(); err != nil {
		t.Fatalf("the mutant does not build: %v\n%s", err, output)
	}
	return binary
}
