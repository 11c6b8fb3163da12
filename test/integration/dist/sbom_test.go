//go:build dist

package dist_test

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

// wantSBOM holds an SBOM against what `go version -m` and sha256sum say of the program.
func wantSBOM(t *testing.T, path, binary string) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	var sbom struct {
		Components []struct{ Name, Version string }
	}
	must(t, json.Unmarshal(text, &sbom))
	var got, want []string
	for _, listed := range sbom.Components {
		got = append(got, listed.Name+" "+listed.Version)
	}
	for line := range strings.Lines(shell{}.run(t, "go", "version", "-m", binary)) {
		switch words := strings.Fields(line); words[0] {
		case binary + ":":
			want = append(want, "stdlib "+strings.TrimPrefix(words[1], "go"))
		case "dep":
			want = append(want, words[1]+" "+words[2])
		}
	}
	if len(want) < 2 || !slices.Equal(got, want) {
		t.Errorf("the SBOM lists %q, want %q", got, want)
	}
	if sum := strings.Fields(shell{}.run(t, "sha256sum", binary))[0]; !strings.Contains(string(text), sum) {
		t.Errorf("the SBOM lacks the program's checksum %s", sum)
	}
}
