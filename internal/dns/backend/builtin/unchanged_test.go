package builtin

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

func TestAReadIsDueOnlyAfterADocumentHasChanged(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := t.TempDir()
		opened := &targetBackend{storage: NewStorage(state.Folder(folder), nil), scope: backend.Scope{Target: "lan", Domains: []string{zone}}}
		want := func(unchanged bool, when string) {
			t.Helper()
			time.Sleep(time.Minute)
			if got, err := opened.Unchanged(t.Context()); got != unchanged || err != nil {
				t.Errorf("%s: unchanged is %t, %v", when, got, err)
			}
		}
		lan := dnsdriver.Drive(t, opened)
		lan.Set("app."+zone, "A 192.0.2.1")
		want(false, "after a write")
		lan.Read()
		want(true, "after a read")
		must(t, os.Remove(filepath.Join(folder, shardOf("app."+zone)+".json")))
		want(false, "after a document was deleted")
	})
}
