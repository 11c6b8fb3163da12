// Package doctor_test runs `portico doctor` against a real API server, and on files.
package doctor_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
)

const (
	healthy = "../../../internal/inspect/doctor/testdata/healthy.yaml"
	noIPs   = "../../../examples/policy/openshift-default.yaml"
)

const hijackYAML = `{apiVersion: v1, kind: Service, metadata: {name: hijack}, spec: {externalIPs: ["[x](y)\e[2J"]}}`

func doctor(t testing.TB, stdin string, args ...string) harness.Result {
	return harness.Command(t, stdin, append([]string{"doctor", "--state-dir", t.TempDir()}, args...)...)
}

func write(t testing.TB, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	harness.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestFiles(t *testing.T) {
	doctor(t, "", "-f", healthy).Want(t, 0, "skipped (certificates)", "No findings.")
	doctor(t, "", "-f", "../../../examples/ingress").Want(t, 0)
	doctor(t, hijackYAML, "-f", "-", "--policy", noIPs).Want(t, 2, "error PolicyViolated  Service/default/hijack", `\x1b[2J`, "Errors: 1. Warnings: 1.")
	doctor(t, hijackYAML+"\n---\nkind: [", "-f", "-").Want(t, 2, "ExternalIPsUsed", "ManifestBroken", "Not fully checked")
}

func TestBadInput(t *testing.T) {
	doctor(t, "", "-f", "-").Want(t, 1, "there is no Kubernetes object")
	doctor(t, "", "-f", "nowhere.yaml").Want(t, 1, "not checked", "nowhere.yaml")
	doctor(t, "", "-f", healthy, "--policy", healthy).Want(t, 1, "there is no ExposurePolicy")
	doctor(t, "", "-f", healthy, "--policy", noIPs, "--policy", noIPs).Want(t, 1, "a second ExposurePolicy")
	doctor(t, "", "-f", healthy, "--ignore", "Stale").Want(t, 1, `"Stale" is not a code`, "NameStale")
	doctor(t, "", "-f", healthy, "-o", "yaml").Want(t, 1, "use text, json or sarif")
}

func TestSARIF(t *testing.T) {
	result := doctor(t, "", "-o", "sarif", "-f", write(t, "my app.yaml", hijackYAML), "-f", "nowhere.yaml")
	result.Want(t, 1, `"version": "2.1.0"`, `"executionSuccessful": false`, `"id": "ExternalIPsUsed"`, `"uri": "file:///`, `/my%20app.yaml"`)
	var log struct {
		Runs []struct {
			Results []struct {
				RuleID, Level string
				Message       struct{ Text string }
			}
		}
	}
	harness.Must(t, json.Unmarshal([]byte(result.Stdout), &log))
	if got := log.Runs[0].Results; len(got) != 1 || got[0].RuleID != "ExternalIPsUsed" || got[0].Level != "warning" ||
		!strings.Contains(got[0].Message.Text, `\[x\](y)`) {
		t.Errorf("results: %+v", got)
	}
}
