//go:build soak

package soak

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/soak/mutant"
)

var runMutants = flag.Bool("mutants", false, "build Portico without each guard in turn, and demand that the soak fails")

func testOf(m mutant.Mutant) string {
	if m.Episode == "" {
		return "^TestSoak$"
	}
	return "^TestEpisodesOn" + strings.Replace(m.Episode, "/", "$/^", 1) + "$"
}

func TestEachMutantApplies(t *testing.T) {
	for _, m := range mutant.Soaked {
		m.Source(t)
	}
}

func TestMutants(t *testing.T) {
	if !*runMutants {
		t.Skip("run `make soak-mutants`")
	}
	self, err := os.Executable()
	harness.Must(t, err)
	for _, m := range mutant.Soaked {
		t.Run(m.Name, func(t *testing.T) {
			t.Parallel()
			// The run ends at the first violation.
			soak := exec.CommandContext(t.Context(), self, "-test.v", "-test.run="+testOf(m), "-portico", m.Build(t, "../../cmd/portico", "build"),
				"-seed", fmt.Sprint(*seed), "-faults", "200")
			soak.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
			output, err := soak.CombinedOutput()
			if err == nil || !strings.Contains(string(output), "VIOLATED: "+string(m.Breaks)) {
				t.Fatalf("the soak did not report a breach of %q:\n%s", m.Breaks, output)
			}
			t.Logf("%s", regexp.MustCompile(`(?m)SEED=\d+$|VIOLATED: .*`).FindAll(output, -1))
		})
	}
}
