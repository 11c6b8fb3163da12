//go:build integration

package docs_test

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
)

var makeCall = regexp.MustCompile(`(?m)(?:^|&& |\$ )make ([a-z][a-z0-9-]*)`)

func TestMakeTargetsAreListed(t *testing.T) {
	help, err := exec.CommandContext(t.Context(), "make", "--no-print-directory", "-C", root, "help").Output()
	harness.Must(t, err)
	for _, manual := range readPages(t) {
		for _, match := range makeCall.FindAllStringSubmatch(manual.shellText(), -1) {
			if !strings.Contains("\n"+string(help), "\n"+match[1]+" ") {
				t.Errorf("%s: `make help` does not list %s", manual.name, match[1])
			}
		}
	}
}
