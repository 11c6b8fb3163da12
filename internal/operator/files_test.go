package operator_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/kube/workspace"
	"github.com/portico-k8s/portico/internal/operator"
	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// folder is an operator that runs from one file, and publishes to a firewall.
type folder struct {
	*replica

	t        *testing.T
	path     string
	space    *workspace.Workspace
	firewall *opnsense.Firewall
}

func onFiles(t *testing.T, hosts ...string) *folder {
	f := &folder{t: t, path: filepath.Join(t.TempDir(), "all.yaml"), firewall: opnsense.StartInProcess(t, opnsense.Current, opnsense.Unbound)}
	var err error
	f.space, err = workspace.Open([]string{f.path}, t.TempDir())
	program.Must(t, err)
	f.write("", hosts...)
	f.replica = startReplica(t, []string{"dns"}, func(ctx context.Context, options operator.Options) error {
		options.Transport = f.firewall.Transport
		return operator.RunFiles(ctx, options, f.space, http.NoBody)
	})
	return f
}

// write saves a DNSTarget with further fields of its spec, and an Ingress for each host.
func (f *folder) write(spec string, hosts ...string) {
	text := fmt.Sprintf(`---
{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: fw}, spec: {opnsense: {url: %q, secretRef: {name: fw}}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: fw}, stringData: {apiKey: %q, apiSecret: %q}}
---
{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan},
  spec: {owner: home, domains: [apps.example], router: {name: fw}, deletionLimit: 1, %s}}
`, f.firewall.URL, f.firewall.Key, f.firewall.Secret, spec)
	for _, host := range hosts {
		text += fmt.Sprintf(`---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s}, spec: {rules: [{host: %[1]s.apps.example}]},
  status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}
`, host)
	}
	program.Must(f.t, os.WriteFile(f.path, []byte(text), 0o600))
}

func (f *folder) wantHosts(after time.Duration, want string) {
	f.t.Helper()
	parttest.Advance(after)
	var hosts []string
	for _, row := range f.firewall.Rows() {
		hosts = append(hosts, row["hostname"])
	}
	slices.Sort(hosts)
	if got := strings.Join(hosts, " "); got != want {
		f.t.Fatalf("the firewall has %q, want %q", got, want)
	}
}

func TestDryRunCountsBeforeTheObjectsThatAreSavedWithIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onFiles(t, "a")
		f.wantHosts(5*time.Second, "a")
		f.write("dryRun: true", "a", "b")
		f.wantHosts(time.Minute, "a")
		f.write("", "a", "b")
		f.wantHosts(5*time.Second, "a b")
	})
}

func TestABrokenFileRemovesNothingAndALossIsHeldUntilApproved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onFiles(t, "a", "b", "c")
		f.wantHosts(5*time.Second, "a b c")
		program.Must(t, os.WriteFile(f.path, []byte("kind: ["), 0o600))
		f.wantHosts(time.Minute, "a b c")
		if !f.logged("Nothing is removed until this is mended") || f.logged("no longer in the files") {
			t.Error("the log does not tell of a broken file alone")
		}

		f.write("", "c")
		f.wantHosts(time.Minute, "a b c")
		target := config.Load(t.Context(), store.OfFiles(f.space.Load(http.NoBody), "portico-system")).Targets["lan"]
		program.Must(t, f.space.Approve(target, target.Status.HeldRemovals.ID))
		f.wantHosts(time.Minute, "c")
	})
}

func TestAnObjectThatCannotBeReadIsReportedAndStopsRemovals(t *testing.T) {
	for name, malformed := range map[string]string{
		"Secret/s": "{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {a: 7}}",
		"DNSTarget/other": "{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: other}, status: 7, " +
			"spec: {owner: b, domains: [b.example], builtin: {}}}",
		"Node/n": `{apiVersion: v1, kind: Node, metadata: {name: "n"}, spec: 7}`,
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := onFiles(t, "a", "b")
				f.wantHosts(5*time.Second, "a b")
				f.write("", "a", "c")
				text, err := os.ReadFile(f.path)
				program.Must(t, err)
				program.Must(t, os.WriteFile(f.path, fmt.Appendf(text, "---\n%s\n", malformed), 0o600))
				f.wantHosts(time.Minute, "a b c")
				if !f.logged(name + ": ") {
					t.Error("the log does not name it")
				}
				f.write("", "a", "c")
				f.wantHosts(time.Minute, "a c")
			})
		})
	}
}

func TestADamagedStateFolderEndsTheProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onFiles(t, "a")
		f.wantHosts(5*time.Second, "a")
		program.Must(t, os.WriteFile(filepath.Join(f.space.Dir, "status", "lan.json"), []byte("{"), 0o600))
		if err := <-f.ended; err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("it ended with %v", err)
		}
	})
}
