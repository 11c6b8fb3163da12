package sidecar

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestTraefikIsToldOnlyOfChanges(t *testing.T) {
	from, f := t.TempDir(), &folder{path: t.TempDir()}
	put := func(name, text string) { program.Must(t, os.WriteFile(filepath.Join(from, name), []byte(text), 0o600)) }
	var last os.FileInfo
	wantReplaced := func(when string, want bool) {
		t.Helper()
		program.Must(t, f.copy(from))
		now, err := os.Stat(filepath.Join(f.path, "routes.yaml"))
		program.Must(t, err)
		if replaced := last == nil || !os.SameFile(last, now); replaced != want {
			t.Errorf("%s: replaced is %t", when, replaced)
		}
		last = now
	}
	put("routes.yaml", "{}")
	put("tls.key", "first")
	wantReplaced("at the start", true)
	wantReplaced("with no change", false)
	put("tls.key", "renewed")
	wantReplaced("with a renewed certificate", true)
	if _, err := os.Stat(filepath.Join(f.path, "tls.key")); err == nil {
		t.Error("the key was copied")
	}
	for _, want := range []bool{true, false} {
		if written, err := f.write(routesFile, []byte("{}")); written != want || err != nil {
			t.Errorf("written is %t (%v), want %t", written, err, want)
		}
	}
}
