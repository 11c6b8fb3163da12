package workspace

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestLoginsAreRecordedWhetherOrNotTheHomeCanBeWritten(t *testing.T) {
	for home, wantTemporary := range map[string]int{t.TempDir(): 0, os.DevNull: 1} {
		t.Run("", func(t *testing.T) {
			temporary := t.TempDir()
			t.Setenv("XDG_STATE_HOME", home)
			t.Setenv("TMPDIR", temporary)
			first, err := Logins("")
			program.Must(t, err)
			_, err = first.Put(t.Context(), state.Document{Name: "login", Data: []byte("{}")})
			program.Must(t, err)

			second, err := Logins("")
			program.Must(t, err)
			if docs, err := second.List(t.Context()); err != nil || len(docs) != 1 {
				t.Errorf("the next command finds %v (%v)", docs, err)
			}
			if found, _ := filepath.Glob(filepath.Join(temporary, "*", "login.json")); len(found) != wantTemporary {
				t.Errorf("with the home %s, the temporary folder has %v", home, found)
			}
		})
	}
}
