package controller

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/kube/workspace"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/reconcile/status"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	fixture "github.com/portico-k8s/portico/test/fixtures/program"
)

// runOn runs the part on files, and follows them as `portico run` does.
func (r *rig) runOn(space *workspace.Workspace) {
	follower := space.Follow(nil)
	follower.Poll()
	objects := store.OfFiles(follower.Files(), "portico-system")
	save := func(_ context.Context, subject client.Object) error { return space.SaveStatus(subject) }
	env := part.Env{Store: objects, Log: r.Env.Log, Resync: time.Minute, Status: &status.Writer{Save: save, Log: r.Env.Log}}
	r.Go(objects.Run)
	r.Go(func(ctx context.Context) { Run(ctx, env, r.options) })
	r.Go(func(ctx context.Context) {
		for ; ctx.Err() == nil; follower.Poll() {
			if err := follower.Save(); err != nil {
				r.t.Error(err)
			}
			objects.SetFiles(ctx, follower.Files())
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
	})
}

func nodeText(number int) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: Node, metadata: {name: n%d}, status: {addresses: [{type: InternalIP, address: 192.0.2.%[1]d}]}}\n", number)
}

// onFiles runs a Router with further fields, and two nodes in one.yaml and other.yaml.
func onFiles(t *testing.T, spec string) (r *rig, space *workspace.Workspace, write func(name, text string)) {
	r, folder := newRig(t), t.TempDir()
	write = func(name, text string) {
		fixture.Must(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
	}
	write("router.yaml", `---
{apiVersion: v1, kind: Secret, metadata: {name: fw}, stringData: {password: secret}}
---
{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: fw},
  spec: {pfsense: {url: "https://fw", secretRef: {name: fw}}, deletionLimit: 9, `+withBGP+", "+spec+"}}")
	write("one.yaml", nodeText(1))
	write("other.yaml", nodeText(2))
	space, err := workspace.Open([]string{folder}, t.TempDir())
	fixture.Must(t, err)
	r.runOn(space)
	r.wantItems(settled, "192.0.2.1 192.0.2.2")
	return r, space, write
}

func TestFrequentEditsDoNotPutOffARemoval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, _, write := onFiles(t, "deleteAfter: 30s")
		for i := range 4 {
			write("other.yaml", fmt.Sprintf("# %d\n", i)+nodeText(3))
			parttest.Advance(settled)
		}
		r.wantItems(0, "192.0.2.1 192.0.2.3")
	})
}

func TestTheItemsOfAnEmptiedFileAreHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, space, write := onFiles(t, "deleteAfter: 0s")
		write("one.yaml", "")
		write("other.yaml", nodeText(3))
		r.wantItems(8*time.Second, "192.0.2.1 192.0.2.2 192.0.2.3")
		r.wantItems(time.Minute, "192.0.2.1 192.0.2.3")

		files := store.OfFiles(space.Load(nil), "portico-system")
		own := config.Load(t.Context(), files)
		router := own.Routers["fw"]
		if held := meta.FindStatusCondition(router.Status.Conditions, v1alpha1.ConditionDeletionsHeld); !strings.Contains(held.Message, "one.yaml was emptied") {
			t.Errorf("the status is %+v", held)
		}
		fresh := router.DeepCopy()
		fresh.Status = v1alpha1.RouterStatus{}
		if changes := Preview(t.Context(), fresh, own, files, r.options.Limiters).Plan.Changes; len(changes) != 1 || changes[0].Stage != reconcile.Held {
			t.Errorf("a start would make the changes %+v", changes)
		}
		fixture.Must(t, space.Approve(router, router.Status.HeldRemovals.ID))
		r.wantItems(settled, "192.0.2.3")
	})
}
