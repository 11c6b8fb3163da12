package workspace_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/config"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/kube/workspace"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const dump = `
{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan, deletionTimestamp: "2026-01-01T00:00:00Z"},
  spec: {owner: a, builtin: {}, domains: [a.example]}, status: {names: 99}}
---
{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: lan}, spec: {pfsense: {url: "https://fw.example", secretRef: {name: fw}}}}
`

func open(t *testing.T, dir string) *workspace.Workspace {
	space, err := workspace.Open([]string{"-"}, dir)
	program.Must(t, err)
	return space
}

func TestStatusAndApprovalComeFromTheStateFolderAlone(t *testing.T) {
	space := open(t, t.TempDir())
	load := func() (*v1alpha1.DNSTarget, *v1alpha1.Router) {
		objects := config.Load(t.Context(), store.OfFiles(space.Load(strings.NewReader("---"+dump)), "portico-system"))
		return objects.Targets["lan"], objects.Routers["lan"]
	}
	target, router := load()
	if target.Status.Names != 0 || target.DeletionTimestamp != nil {
		t.Errorf("the dump's status or deletion counts: %+v", target)
	}
	target.Status.Names, router.Status.Items = 3, 4
	program.Must(t, space.SaveStatus(target))
	program.Must(t, space.SaveStatus(router))
	program.Must(t, space.Approve(router, "abc"))
	target, router = load()
	if target.Status.Names != 3 || router.Status.Items != 4 || len(target.Annotations) > 0 || router.Annotations[v1alpha1.ApproveAnnotation] != "abc" {
		t.Errorf("got %+v and %+v", target, router)
	}

	program.Must(t, os.WriteFile(filepath.Join(space.Dir, "status", "lan.json"), []byte("{"), 0o600))
	err := store.OfFiles(space.Load(strings.NewReader("---"+dump)), "portico-system").Reload(t.Context(), config.Targets)
	if err = workspace.StateErrorIn(err); err == nil || !strings.Contains(err.Error(), "lan.json is damaged") {
		t.Errorf("a damaged status gives %v", err)
	}
}

func TestOneProcessHasTheStateFolder(t *testing.T) {
	dir := t.TempDir()
	lock, err := open(t, dir).Lock()
	program.Must(t, err)
	if _, err := open(t, dir).Lock(); err == nil {
		t.Error("a second lock was given")
	}
	program.Must(t, lock.Close())
	lock, err = open(t, dir).Lock()
	program.Must(t, err)
	program.Must(t, lock.Close())
}

func TestADNSTargetThatCannotBeReadIsNoTarget(t *testing.T) {
	space := open(t, t.TempDir())
	files := space.Load(strings.NewReader(`---
{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan}, spec: {owner: a, domains: [a.example], builtin: {}}, status: 7}`))
	if err := space.RequireTargets(files); err == nil || !strings.Contains(err.Error(), "DNSTarget/lan: ") {
		t.Errorf("got %v", err)
	}
}
