package image

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// save wraps two programs, whose files have this mode and are in a folder of their own.
func save(t *testing.T, mode fs.FileMode) []byte {
	t.Helper()
	folder := t.TempDir()
	files := fstest.MapFS{
		"amd64/echo": {Data: []byte("amd64"), Mode: mode}, "arm64/echo": {Data: []byte("arm64"), Mode: mode}, "loader": {Data: []byte("loader")},
	}
	if err := os.CopyFS(folder, files); err != nil {
		t.Fatal(err)
	}
	extra := map[string]string{"/lib64/ld.so": filepath.Join(folder, "loader")}
	index := must(Build(
		Program{Path: filepath.Join(folder, "amd64/echo"), Architecture: "amd64", Files: extra},
		Program{Path: filepath.Join(folder, "arm64/echo"), Architecture: "arm64", Files: extra},
	))
	path := filepath.Join(folder, "image.tar")
	if err := Save(index, "example.test/echo:1", path); err != nil {
		t.Fatal(err)
	}
	return must(os.ReadFile(path))
}

func untar(packed io.Reader) fstest.MapFS {
	files, reader := fstest.MapFS{}, tar.NewReader(packed)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		files[filepath.Clean(must(header, err).Name)] = &fstest.MapFile{Data: must(io.ReadAll(reader)), Mode: header.FileInfo().Mode()}
	}
}

func TestSameInputGivesSameBytes(t *testing.T) {
	if !bytes.Equal(save(t, 0o644), save(t, 0o755)) {
		t.Error("two tarballs of the same programs differ")
	}
}

func TestTarballHasAnImageForEachArchitecture(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, untar(bytes.NewReader(save(t, 0o644)))); err != nil {
		t.Fatal(err)
	}
	outer := must(layout.ImageIndexFromPath(folder))
	if err := validate.Index(outer); err != nil {
		t.Fatal(err)
	}
	entry := must(outer.IndexManifest()).Manifests[0]
	if name := entry.Annotations["io.containerd.image.name"]; name != "example.test/echo:1" {
		t.Errorf("containerd would name it %q", name)
	}
	index := must(outer.ImageIndex(entry.Digest))
	var platforms []string
	for _, manifest := range must(index.IndexManifest()).Manifests {
		platforms = append(platforms, manifest.Platform.String())
		image := must(index.Image(manifest.Digest))
		if config := must(image.ConfigFile()).Config; config.User != "65532:65532" || !slices.Equal(config.Entrypoint, []string{"/echo"}) {
			t.Errorf("the configuration is %+v", config)
		}
		files := untar(mutate.Extract(image))
		if program := files["echo"]; string(program.Data) != manifest.Platform.Architecture || program.Mode != 0o755 {
			t.Errorf("the program for %s is %+v", manifest.Platform, program)
		}
		if string(files["lib64/ld.so"].Data) != "loader" || files["lib64"].Mode != fs.ModeDir|0o755 {
			t.Errorf("the further file is %+v in %+v", files["lib64/ld.so"], files["lib64"])
		}
		roots := files[strings.TrimPrefix(RootsPath, "/")].Data
		if count := bytes.Count(roots, []byte("BEGIN CERTIFICATE")); count < 50 || !x509.NewCertPool().AppendCertsFromPEM(roots) {
			t.Errorf("the image has %d certificate authorities, or Go cannot read them", count)
		}
	}
	if want := []string{"linux/amd64", "linux/arm64"}; !slices.Equal(platforms, want) {
		t.Errorf("the platforms are %q, want %q", platforms, want)
	}
}
