// Package commands_test runs the commands on manifests, with no cluster.
package commands_test

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestMain(m *testing.M) { harness.Main(m) }

const example = "../../../examples/homelab"

// folder is some manifests and their state.
type folder struct {
	*testing.T

	path, state, dns string
}

func newFolder(t *testing.T) folder {
	t.Parallel()
	return folder{t, t.TempDir(), filepath.Join(t.TempDir(), "state"), program.FreeAddress(t)}
}

// write replaces the file in one step, so that no poll finds it empty.
func (f folder) write(name string, documents ...string) {
	hidden := filepath.Join(f.path, "."+name)
	harness.Must(f, os.WriteFile(hidden, []byte(strings.Join(documents, "\n---\n")), 0o600))
	harness.Must(f, os.Rename(hidden, filepath.Join(f.path, name)))
}

func (f folder) run() *harness.Operator {
	return harness.Run(f, "-f", f.path, "--state-dir", f.state, "--dns-listen", f.dns)
}

func (f folder) command(args ...string) harness.Result {
	return harness.Command(f, "", append(args, "-f", f.path, "--state-dir", f.state)...)
}

func (f folder) waitFor(operator *harness.Operator, fragment string) {
	f.Helper()
	program.Eventually(f, func() error {
		if !strings.Contains(operator.Output(), fragment) {
			return fmt.Errorf("the operator has not printed %q", fragment)
		}
		return nil
	})
}

func target(fields string) string {
	return `{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan},
 spec: {owner: homelab, domains: [home.example], deleteAfter: 0s, ` + fields + `}}`
}

func ingress(label, address string) string {
	return fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, annotations: {portico.dev/target: %q}},
 spec: {rules: [{host: %[1]s.home.example}]}}`, label, address)
}

func TestExampleIsServed(t *testing.T) {
	f := newFolder(t)
	f.path = example
	f.command("plan").Want(t, 2, "+ create  www.home.example      CNAME home.example", "5 to create, 0 to update, 0 to remove.")
	if _, err := os.Stat(f.state); !os.IsNotExist(err) {
		t.Fatalf("plan made the state folder: %v", err)
	}

	_, port, _ := net.SplitHostPort(f.dns)
	f.waitFor(f.run(), "dig @127.0.0.1 -p "+port+" grafana.home.example")
	for host, want := range map[string]string{
		"grafana.": "192.0.2.80", "": "192.0.2.80", "www.": "192.0.2.80", "a.b.pages.": "192.0.2.80", "mqtt.": "192.0.2.81",
	} {
		harness.Must(t, harness.Answers(f.dns, host+"home.example", "A", want))
	}
	harness.Must(t, harness.Answers(f.dns, "grafana.home.example", "AAAA", "2001:db8::80"))
	f.command("plan").Want(t, 0, "No changes.")
	f.command("names").Want(t, 0, "mqtt.home.example     A 192.0.2.81                    Service/home/mqtt           lan        Published")

	second := harness.Run(t, "-f", f.path, "--state-dir", f.state, "--dns-listen", program.FreeAddress(t))
	<-second.Exited()
	f.waitFor(second, "another `portico run` uses the state folder")
	third := harness.Run(t, "-f", f.path, "--state-dir", t.TempDir(), "--dns-listen", f.dns)
	<-third.Exited()
	f.waitFor(third, "give another address with --dns-listen")
}

func TestBrokenFileIsUnknownNotEmpty(t *testing.T) {
	f := newFolder(t)
	f.write("target.yaml", target("builtin: {}, deletionLimit: 100"))
	f.write("a.yaml", ingress("a", "192.0.2.1"))
	f.write("b.yaml", ingress("b", "192.0.2.2"))
	operator := f.run()
	harness.WaitA(t, f.dns, "a.home.example", "192.0.2.1")

	f.write("a.yaml", "kind: [unclosed")
	f.write("b.yaml", ingress("b", "192.0.2.3"))
	harness.WaitA(t, f.dns, "b.home.example", "192.0.2.3")
	f.command("plan").Want(t, 1, "could not tell", "a.yaml")
	operator.Restart()
	f.waitFor(operator, "SourcesUnknown")
	harness.Must(t, harness.Answers(f.dns, "a.home.example", "A", "192.0.2.1"))

	// The last good DNSTarget stays in force.
	f.write("target.yaml", target("builtin: {}, selectt: {}"))
	f.write("b.yaml", ingress("b", "192.0.2.4"))
	harness.WaitA(t, f.dns, "b.home.example", "192.0.2.4")
	f.command("plan").Want(t, 1, "target.yaml", "DNSTarget/lan", "selectt")

	f.write("target.yaml", target("builtin: {}, deletionLimit: 100"))
	f.write("a.yaml", ingress("c", "192.0.2.1"), ingress("d", "192.0.2.1"))
	harness.WaitA(t, f.dns, "a.home.example")
}

func TestAFileThatWasEmptiedDuringAStopIsHeld(t *testing.T) {
	f := newFolder(t)
	put := func(name string, documents ...string) {
		f.write(name, documents...)
		harness.Must(t, os.Chtimes(filepath.Join(f.path, name), time.Time{}, time.Now().Add(-time.Hour)))
	}
	put("target.yaml", target("builtin: {}, deletionLimit: 100"))
	put("a.yaml", ingress("a", "192.0.2.1"))
	operator := f.run()
	harness.WaitA(t, f.dns, "a.home.example", "192.0.2.1")
	operator.Terminate()

	put("target.yaml")
	put("a.yaml", "# nothing")
	operator = f.run()
	f.waitFor(operator, "target.yaml: was emptied, and held DNSTarget/lan")
	harness.WaitA(t, f.dns, "a.home.example", "192.0.2.1")
	operator.Terminate()

	put("target.yaml", target("builtin: {}, deletionLimit: 100"))
	f.command("plan").Want(t, 2, "held for `portico approve lan`", "a.yaml was emptied")
	f.command("names").Want(t, 2, "Held", "a.yaml was emptied")
	f.waitFor(f.run(), "ApprovalNeeded")
	harness.WaitA(t, f.dns, "a.home.example", "192.0.2.1")
	f.command("approve", "lan", "--yes").Want(t, 0, "a.home.example")
	harness.WaitA(t, f.dns, "a.home.example")
	f.command("plan", "-o", "json").Want(t, 0, `"notes"`, "a.yaml was emptied")
}

func TestNamesAsJSONFromStandardInput(t *testing.T) {
	t.Parallel()
	odd := `{apiVersion: v1, kind: Service, metadata: {name: odd, annotations: {portico.dev/hostname: "\e[2J.home.example,app.other.example"}},
 spec: {type: LoadBalancer}}`
	input := "\ufeff" + strings.Join([]string{
		target("builtin: {}"), "", ingress("a", "192.0.2.1"), odd, "{apiVersion: x/v1, kind: Other, metadata: {name: x}}",
	}, "\r\n---\r\n")
	result := harness.Command(t, input, "names", "-f", "-", "-o", "json", "--state-dir", t.TempDir())
	result.Want(t, 2, "InvalidName")
	var output struct {
		Names []struct {
			Name, DNSTarget, State string
			Objects                []string
		}
	}
	harness.Must(t, json.Unmarshal([]byte(result.Stdout), &output))
	if got := fmt.Sprint(output.Names); got != "[{a.home.example lan Pending [Ingress/default/a]} {app.other.example  Unmatched [Service/default/odd]}]" {
		t.Fatal(got)
	}
	if text := harness.Command(t, input, "plan", "-f", "-", "--state-dir", t.TempDir()).Stdout; strings.Contains(text, "\x1b") {
		t.Fatalf("a name steers the terminal: %q", text)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	f := newFolder(t)
	f.command("plan").Want(t, 1, "there is no DNSTarget in "+f.path)
	f.command("plan", "-f", "absent.yaml").Want(t, 1, "absent.yaml")
	f.command("plan", "-o", "yaml").Want(t, 1, "use text or json")
	f.command("run", "--parts", "dns,dhcp").Want(t, 1, "choose from")
	harness.Command(t, "", "plan", "--kubeconfig", filepath.Join(f.path, "absent")).Want(t, 1, "kubeconfig")

	f.write("target.yaml", target("builtin: {}"))
	f.write("old.yaml", "{apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: old}}")
	f.command("plan").Want(t, 1, "old.yaml", "Ingress/old", "use networking.k8s.io/v1")
}

func TestCRDsAndVersion(t *testing.T) {
	t.Parallel()
	set := manifest.Read([]string{"-"}, strings.NewReader(harness.Command(t, "", "crds").Stdout))
	if len(set.Errors) > 0 || len(set.Objects) != 5 || set.Objects[0].Name != "clusterdnses.portico.dev" {
		t.Fatalf("%d objects, %v", len(set.Objects), set.Errors)
	}
	harness.Command(t, "", "version", "-o", "json").Want(t, 0, `"version": "`)
}
