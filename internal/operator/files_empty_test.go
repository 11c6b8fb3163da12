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

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/kube/workspace"
	"github.com/portico-k8s/portico/internal/operator"
	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// onFolder writes a target that removes at once and without limit, a.yaml with the host a, and others.yaml with x and z. It starts nothing.
func onFolder(t *testing.T) *folder {
	f := &folder{t: t, path: t.TempDir(), firewall: opnsense.StartInProcess(t, opnsense.Current, opnsense.Unbound)}
	var err error
	f.space, err = workspace.Open([]string{f.path}, t.TempDir())
	program.Must(t, err)
	f.put("target.yaml", f.target())
	f.put("a.yaml", ingresses("a"))
	f.put("others.yaml", ingresses("x", "z"))
	return f
}

func (f *folder) target() string {
	return fmt.Sprintf(`---
{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: fw}, spec: {opnsense: {url: %q, secretRef: {name: fw}}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: fw}, stringData: {apiKey: %q, apiSecret: %q}}
---
apiVersion: portico.dev/v1alpha1
kind: DNSTarget
metadata: {name: lan}
spec:
  owner: home
  domains: [apps.example]
  router: {name: fw}
  deleteAfter: 0s
  deletionLimit: 100
`, f.firewall.URL, f.firewall.Key, f.firewall.Secret)
}

func ingresses(hosts ...string) (text string) {
	for _, host := range hosts {
		text += fmt.Sprintf(`---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %q}, spec: {rules: [{host: %[1]s.apps.example}]},
  status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}
`, host)
	}
	return text
}

// put gives the file the time of the test's clock.
func (f *folder) put(name, text string) {
	path := filepath.Join(f.path, name)
	program.Must(f.t, os.WriteFile(path, []byte(text), 0o600))
	program.Must(f.t, os.Chtimes(path, time.Now(), time.Now()))
}

func (f *folder) start() {
	f.replica = startReplica(f.t, []string{"dns"}, func(ctx context.Context, options operator.Options) error {
		options.Transport = f.firewall.Transport
		return operator.RunFiles(ctx, options, f.space, http.NoBody)
	})
}

func (f *folder) stored() *v1alpha1.DNSTarget {
	return config.Load(f.t.Context(), store.OfFiles(f.space.Load(http.NoBody), "portico-system")).Targets["lan"]
}

func (f *folder) wantHeld(file string, names ...string) {
	f.t.Helper()
	status := f.stored().Status
	if held := status.HeldRemovals; held == nil || !slices.Equal(held.Names, names) {
		f.t.Fatalf("the hold is %+v, want one of %q", held, names)
	}
	if message := meta.FindStatusCondition(status.Conditions, v1alpha1.ConditionDeletionsHeld).Message; !strings.Contains(message, file) || !f.logged(file) {
		f.t.Errorf("the log or the status does not say %q: %s", file, message)
	}
}

func TestAWriterThatPausesCausesNoWrite(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onFolder(t)
		f.put("target.yaml", f.target()+"  dryRun: true\n")
		f.start()
		f.wantHosts(4*time.Second, "")
		f.put("target.yaml", f.target())
		f.wantHosts(4*time.Second, "")
		f.stop()
		f.start()
		f.wantHosts(4*time.Second, "")
		f.put("target.yaml", f.target()+"  dryRun: true\n")
		f.wantHosts(time.Minute, "")
		f.put("target.yaml", f.target()+"  dryRun: false\n")
		f.wantHosts(5*time.Second, "a x z")
	})
}

func TestWhileAFileIsUnsettledOthersArePublishedAndNothingIsRemoved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onFolder(t)
		parttest.Advance(time.Hour)
		f.start()
		f.wantHosts(time.Second, "a x z")
		f.put("others.yaml", ingresses("x"))
		f.put("a.yaml", ingresses("b"))
		f.wantHosts(6*time.Second, "a b x z")
		if ready := meta.FindStatusCondition(f.stored().Status.Conditions, v1alpha1.ConditionReady); !strings.Contains(ready.Message, "others.yaml: has lost") {
			t.Errorf("the status is %+v", ready)
		}
		f.put("others.yaml", ingresses("x", "z"))
		f.wantHosts(5*time.Second, "b x z")
	})
}

func TestFrequentEditsDoNotPutOffARemoval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onFolder(t)
		f.put("target.yaml", strings.Replace(f.target(), "deleteAfter: 0s", "deleteAfter: 30s", 1))
		f.start()
		f.wantHosts(5*time.Second, "a x z")
		for i := range 4 {
			f.wantHosts(0, "a x z")
			f.put("others.yaml", fmt.Sprintf("# %d\n", i)+ingresses("z"))
			parttest.Advance(10 * time.Second)
		}
		f.wantHosts(0, "a z")
	})
}

func TestTheNameOfAnEmptiedFileIsHeld(t *testing.T) {
	for name, empty := range map[string]func(*folder){
		"while running": func(f *folder) { f.put("a.yaml", "") },
		"while stopped": func(f *folder) {
			f.stop()
			f.put("a.yaml", "# nothing\n---\n")
			parttest.Advance(time.Hour)
			f.start()
		},
		"before there was a history": func(f *folder) {
			f.stop()
			program.Must(f.t, os.Remove(filepath.Join(f.space.Dir, "files.json")))
			f.put("a.yaml", "")
			f.start()
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := onFolder(t)
				f.start()
				f.wantHosts(5*time.Second, "a x z")
				empty(f)
				f.wantHosts(time.Minute, "a x z")
				f.wantHeld("a.yaml", "a.apps.example")

				f.put("others.yaml", ingresses("z"))
				f.wantHosts(5*time.Second, "a z")
				f.wantHeld("a.yaml", "a.apps.example")

				f.put("a.yaml", ingresses("a"))
				f.wantHosts(5*time.Second, "a z")
				if held := f.stored().Status.HeldRemovals; held != nil {
					t.Fatalf("the content is back, and %+v is held", held)
				}

				empty(f)
				f.wantHosts(time.Minute, "a z")
				target := f.stored()
				program.Must(t, f.space.Approve(target, target.Status.HeldRemovals.ID))
				f.wantHosts(5*time.Second, "z")
			})
		})
	}
}

func TestAHoldOutlastsTheEmptiedFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onFolder(t)
		f.start()
		f.wantHosts(5*time.Second, "a x z")
		f.put("others.yaml", "")
		f.wantHosts(time.Minute, "a x z")
		f.put("others.yaml", ingresses("x"))
		f.wantHosts(time.Minute, "a x z")
		f.wantHeld("", "z.apps.example")
	})
}

func TestNamesThatRestOnAnEmptiedFileAreHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onFolder(t)
		f.put("target.yaml", f.target()+"  select: {namespaceSelector: {matchLabels: {dns: lan}}}\n")
		f.put("namespace.yaml", "---\n{apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {dns: lan}}}\n")
		f.start()
		f.wantHosts(5*time.Second, "a x z")
		f.stop()
		f.put("namespace.yaml", "")
		f.start()
		f.wantHosts(time.Minute, "a x z")
		f.wantHeld("namespace.yaml was emptied", "a.apps.example", "x.apps.example", "z.apps.example")
	})
}

func TestADNSTargetInAnEmptiedFileIsNotForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onFolder(t)
		f.put("target.yaml", "---\n{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan}, spec: {owner: a, domains: [a.example], builtin: {}}}\n")
		f.start()
		parttest.Advance(5 * time.Second)
		f.put("target.yaml", "")
		for range 2 {
			parttest.Advance(time.Minute)
			if !f.logged("target.yaml: was emptied, and held DNSTarget/lan") || f.logged("no longer in the files") || len(f.ended) > 0 {
				t.Errorf("the log is %s", f.log.String())
			}
			f.stop()
			f.start()
		}
	})
}

func TestAStartEndsIfNoDNSTargetComes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := onFolder(t)
		f.put("target.yaml", "")
		f.start()
		if err := <-f.ended; err == nil || !strings.Contains(err.Error(), "there is no DNSTarget") || !strings.Contains(err.Error(), "target.yaml is empty") {
			t.Errorf("it ended with %v", err)
		}
	})
}
