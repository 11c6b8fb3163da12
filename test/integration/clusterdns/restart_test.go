//go:build integration

package clusterdns

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// TestKilledAfterEveryWrite ends the operator each time that a write of its has been made, before it hears so.
func TestKilledAfterEveryWrite(t *testing.T) {
	t.Parallel()
	w := newShared(t)
	s := newSandbox(t, w, "kube-system")
	s.startReplicas()

	var kills atomic.Int32
	var restarting sync.Mutex
	w.proxy.Intercept(func(reply http.ResponseWriter, r *http.Request, api http.Handler) {
		if r.Method == http.MethodGet || !strings.Contains(r.URL.Path, "/namespaces/kube-system/") {
			w.serve(reply, r, api)
			return
		}
		api.ServeHTTP(httptest.NewRecorder(), r)
		restarting.Lock()
		defer restarting.Unlock()
		if t.Context().Err() == nil {
			w.operator.Restart()
			kills.Add(1)
		}
	})
	defer func() {
		w.proxy.Intercept(w.serve)
		restarting.Lock() // A restart on its way must end before the test does.
		defer restarting.Unlock()
		t.Logf("the operator was killed %d times", kills.Load())
	}()

	// Restarts are slow, so the deadline starts afresh with each.
	await := func(done func(*v1alpha1.ClusterDNS) bool) {
		t.Helper()
		for finished := false; !finished; {
			before := kills.Load()
			program.Eventually(t, func() error {
				var now v1alpha1.ClusterDNS
				harness.Must(t, client.IgnoreNotFound(s.Client.Get(t.Context(), client.ObjectKey{Name: s.namespace}, &now)))
				if finished = done(&now); !finished && kills.Load() == before {
					return fmt.Errorf("after the writes %q the status is %+v", s.writes(), now.Status)
				}
				return nil
			})
			if kills.Load() > 100 {
				t.Fatalf("the writes do not end: %q", s.writes())
			}
		}
	}
	shows := func(want string, fragments ...string) func(*v1alpha1.ClusterDNS) bool {
		return func(now *v1alpha1.ClusterDNS) bool {
			return harness.HasCondition(now.Status.Conditions, want, fragments...)
		}
	}

	object := s.clusterDNS(v1alpha1.ClusterDNSSpec{Corefile: s.with(alias), DeletionPolicy: v1alpha1.ClusterDNSRestore})
	s.Put(object)
	await(shows("Ready=True"))
	harness.Must(t, s.answers("alias.example", "192.0.2.1"))
	good := s.corefile()

	s.edit(func(spec *v1alpha1.ClusterDNSSpec) {
		spec.Corefile, spec.Rollout = s.with(badOption), v1alpha1.RolloutDirect
	})
	await(shows("Ready=False/RolledBack", "plugin/template"))
	s.wantCorefile(good)

	s.Delete(object)
	await(func(now *v1alpha1.ClusterDNS) bool { return now.Name == "" })
	s.wantCorefile(s.original)
	s.WaitGone(s.canary())
	if kills.Load() < 15 {
		t.Errorf("the operator was killed only %d times, in %q", kills.Load(), s.writes())
	}
}

// TestWithoutTheCRD wants the missing CRD reported, and the part at work once it is installed.
func TestWithoutTheCRD(t *testing.T) {
	t.Parallel()
	w := newShared(t)
	w.operator.Kill()
	s := newSandbox(t, w, "kube-system")
	s.UninstallCRD(t, "clusterdnses.portico.dev")
	s.Command("plan").Want(t, 0, "none of Portico's objects")
	s.Command("prepare-uninstall").Want(t, 0)

	w.operator.Start()
	program.Eventually(t, func() error {
		if !strings.Contains(w.operator.Output(), "lacks Portico's CRDs") {
			return errors.New("the operator has not noticed")
		}
		return nil
	})
	crds := filepath.Join(t.TempDir(), "crds.yaml")
	harness.Must(t, os.WriteFile(crds, []byte(harness.Command(t, "", "crds").Stdout), 0o600))
	harness.Must(t, s.Apply(t.Context(), crds))
	program.Eventually(t, func() error {
		return s.Client.Create(t.Context(), s.clusterDNS(v1alpha1.ClusterDNSSpec{Corefile: "{"}))
	})
	s.wait("Ready=False/CheckFailed")
}
