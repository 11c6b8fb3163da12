package main

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"
)

// test/integration/dist opens only the archive of the machine that it runs on.
func TestZipHoldsItsEntriesAndNoClock(t *testing.T) {
	packed, err := packZip([]entry{{name: "completions/portico.ps1", content: []byte("script"), mode: 0o644}})
	if err != nil {
		t.Fatal(err)
	}
	opened, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	if content, err := fs.ReadFile(opened, "completions/portico.ps1"); err != nil || string(content) != "script" {
		t.Errorf("read %q, %v", content, err)
	}
	if modified := opened.File[0].Modified; !modified.Equal(packedAt) {
		t.Errorf("the entry is from %s", modified)
	}
}

func TestDistRefusesBadPlatformsBeforeItBuilds(t *testing.T) {
	for _, platforms := range []string{"", "linux", "linux/amd64,macos/arm64"} {
		r := release{version: "v1.2.3", platforms: platforms, folder: t.TempDir()}
		if err := r.dist(); err == nil || !strings.Contains(err.Error(), "DIST_PLATFORMS") {
			t.Errorf("%q gave %v", platforms, err)
		}
	}
}
