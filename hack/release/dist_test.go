package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/test/fixtures/program"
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

func TestDistRefusesWhatKrewWouldBeforeItBuilds(t *testing.T) {
	for want, r := range map[string]release{
		"DOWNLOAD_URL is": {version: "v1.2.3", downloadURL: "files.example/portico"},
		`"1.2.3"`:         {version: "1.2.3", downloadURL: "https://files.example"},
		`"v1.2"`:          {version: "v1.2", downloadURL: "https://files.example"},
	} {
		r.platforms, r.folder = "linux/amd64", t.TempDir()
		if err := r.dist(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gave %v", r, err)
		}
	}
}

func TestKrewsManifestNamesArchivesWithoutLinks(t *testing.T) {
	r := release{version: "v1.2.3", downloadURL: "https://files.example/v1.2.3/"}
	artifacts, err := r.krew([]binary{{"linux", "arm64", []byte("elf")}, {"windows", "amd64", []byte("pe")}}, entry{name: "LICENSE"})
	program.Must(t, err)
	var plugin krewPlugin
	program.Must(t, yaml.UnmarshalStrict(artifacts[2].content, &plugin))
	for i, want := range []string{
		"linux arm64 portico https://files.example/v1.2.3/kubectl-portico_v1.2.3_linux_arm64.tar.gz",
		"windows amd64 portico.exe https://files.example/v1.2.3/kubectl-portico_v1.2.3_windows_amd64.zip",
	} {
		platform := plugin.Spec.Platforms[i]
		got := strings.Join([]string{platform.Selector.MatchLabels["os"], platform.Selector.MatchLabels["arch"], platform.Bin, platform.URI}, " ")
		if got != want || !strings.HasSuffix(got, "/"+artifacts[i].name) || platform.SHA256 != fmt.Sprintf("%x", sha256.Sum256(artifacts[i].content)) {
			t.Errorf("got %s with the sum %s, want %s", got, platform.SHA256, want)
		}
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(artifacts[0].content))
	program.Must(t, err)
	reader := tar.NewReader(unpacked)
	for _, want := range []string{"LICENSE", "portico"} {
		if header, err := reader.Next(); err != nil || header.Name != want || header.Typeflag != tar.TypeReg {
			t.Fatalf("got %+v, %v; want the plain file %s", header, err, want)
		}
	}
	if header, err := reader.Next(); err == nil {
		t.Errorf("the archive also has %s", header.Name)
	}
}
