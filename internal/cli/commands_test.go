package cli_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/golden"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

// storedState returns a copy of what `portico run` left after stored/published.yaml and then stored/held.yaml.
func storedState(t *testing.T) string {
	dir := t.TempDir()
	harness.Must(t, os.CopyFS(dir, os.DirFS("testdata/state")))
	return dir
}

// transcript runs commands on one input, and returns each with its output and exit status.
func transcript(t *testing.T, input, state, stdin string, commands ...string) string {
	var out strings.Builder
	for _, command := range commands {
		result := harness.Command(t, stdin, append(strings.Fields(command), "-f", filepath.ToSlash(input), "--state-dir", state)...)
		fmt.Fprintf(&out, "$ portico %s\n%s%s[exit %d]\n\n", command, result.Stdout, result.Stderr, result.Status)
	}
	return out.String()
}

var readingCommands = []string{"plan", "names", "plan -o json", "names -o json"}

func TestPlanAndNamesBeforeTheFirstRun(t *testing.T) {
	golden.Each(t, "testdata/fresh/*.yaml", func(t *testing.T, input string) string {
		state := t.TempDir()
		got := transcript(t, input, state, "", readingCommands...)
		if written, err := os.ReadDir(state); err != nil || len(written) > 0 {
			t.Errorf("the state folder holds %v (%v)", written, err)
		}
		return got
	})
}

func TestPlanAndNamesOnStoredRecords(t *testing.T) {
	golden.Each(t, "testdata/stored/*.yaml", func(t *testing.T, input string) string {
		return transcript(t, input, storedState(t), "", readingCommands...)
	})
}

func TestNamesCountsJustWhatItShows(t *testing.T) {
	harness.Command(t, "", "names", "-f", "testdata/fresh/no-names.yaml", "--state-dir", t.TempDir()).Want(t, 0, "NAME")
	for _, output := range []string{"text", "json"} {
		harness.Command(t, "", "names", "-f", "testdata/stored/repair.yaml", "--state-dir", storedState(t), "-o", output).
			Want(t, 2, "DNSTarget lan: the stored zones are not yet")
	}
}

func TestAnObjectThatIsDefinedTwiceIsReported(t *testing.T) {
	for _, command := range readingCommands {
		harness.Command(t, "", append(strings.Fields(command), "-f", "testdata/fresh/same-object-twice.yaml", "--state-dir", t.TempDir())...).
			Want(t, 1, "Ingress/default/app: already defined")
	}
}

func TestEveryCommandNamesAnEmptyFile(t *testing.T) {
	empty := filepath.Join(t.TempDir(), "apps.yaml")
	harness.Must(t, os.WriteFile(empty, []byte("# later\n"), 0o600))
	commands := []string{"doctor -o sarif"}
	for _, command := range showingCommands {
		commands = append(commands, command, command+" -o json")
	}
	for _, command := range commands {
		result := harness.Command(t, targetWith("builtin: {}"), append(strings.Fields(command), "-f", "-", "-f", empty, "--state-dir", t.TempDir())...)
		if !strings.Contains(result.Stdout, "apps.yaml is empty") {
			t.Errorf("%s does not name the file: %.2000s", command, result.Stdout+result.Stderr)
		}
	}
}

func TestApprove(t *testing.T) {
	const input = "testdata/stored/held.yaml"
	var out strings.Builder
	for _, test := range []struct {
		command, answer string
		approves        bool
	}{
		{"approve lan", "", false},
		{"approve lan", "no\n", false},
		{"approve lan", "Y\n", true},
		{"approve lan --yes", "", true},
		{"approve lan -o json", "yes\n", false},
		{"approve lan -o json --yes", "", true},
		{"approve lan --yes --id 0123", "", false},
		{"approve wan --yes", "", false},
		{"approve router/lan --yes", "", false},
	} {
		state := storedState(t)
		fmt.Fprintf(&out, "# Input: %q\n%s", test.answer, transcript(t, input, state, test.answer, test.command))
		if held := strings.Contains(transcript(t, input, state, "", "names"), "Held"); held == test.approves {
			t.Errorf("after %q with the input %q, the names are held: %t", test.command, test.answer, held)
		}
	}
	out.WriteString("# Before the first run\n" + transcript(t, input, t.TempDir(), "", "approve lan --yes"))
	golden.Check(t, "testdata/approve.golden", out.String())
}

func TestFilesNeedNotHoldEveryDNSTarget(t *testing.T) {
	manifests := func(targets string) string {
		return `{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan}, spec: {owner: lab, domains: [home.example], builtin: {}}}
---
{apiVersion: v1, kind: Service, spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}},
 metadata: {name: app, annotations: {portico.dev/hostname: app.home.example, portico.dev/dns-targets: "` + targets + `"}}}`
	}
	for _, command := range []string{"plan", "names", "doctor"} {
		for targets, reported := range map[string]bool{"wan": false, "lan,wan": false, "lna": true, "wan,LAN": true} {
			result := harness.Command(t, manifests(targets), command, "-f", "-", "--state-dir", t.TempDir())
			if result.Stderr != "" || strings.Contains(result.Stdout, "dns-targets") != reported {
				t.Errorf("%s, with the annotation %q:\n%s%s", command, targets, result.Stdout, result.Stderr)
			}
		}
	}
}
