package image

import (
	"archive/tar"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
)

// Save writes a tarball in the OCI layout. `ctr images import` gives it the name in reference, such as example.test/echo:1.
func Save(index v1.ImageIndex, reference, tarballPath string) (err error) {
	tag, err := name.NewTag(reference, name.StrictValidation)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "portico-image-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	store, err := layout.Write(folder, empty.Index)
	if err != nil {
		return err
	}
	names := map[string]string{"io.containerd.image.name": reference, "org.opencontainers.image.ref.name": tag.TagStr()}
	if err := store.AppendIndex(index, layout.WithAnnotations(names)); err != nil {
		return err
	}
	files, err := readFolder(os.DirFS(folder))
	if err != nil {
		return err
	}
	out, err := os.Create(tarballPath)
	if err != nil {
		return err
	}
	return errors.Join(files.write(out), out.Close())
}

// archive is files by path. It has no times, owners or order that could differ between machines.
type archive map[string]file

type file struct {
	content []byte
	mode    int64
}

func readFolder(folder fs.FS) (archive, error) {
	files := archive{}
	err := fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(folder, path)
		files[path] = file{content, 0o644}
		return err
	})
	return files, err
}

func (a archive) write(out io.Writer) error {
	entries := archive{}
	for filePath, file := range a {
		filePath = strings.TrimPrefix(path.Clean(filePath), "/")
		entries[filePath] = file
		for folder := path.Dir(filePath); folder != "."; folder = path.Dir(folder) {
			entries[folder+"/"] = folderEntry
		}
	}
	writer := tar.NewWriter(out)
	for _, entryPath := range slices.Sorted(maps.Keys(entries)) {
		entry := entries[entryPath]
		// The writer takes a name that ends in a slash for a folder.
		if err := writer.WriteHeader(&tar.Header{Name: entryPath, Mode: entry.mode, Size: int64(len(entry.content))}); err != nil {
			return err
		}
		if _, err := writer.Write(entry.content); err != nil {
			return err
		}
	}
	return writer.Close()
}

var folderEntry = file{mode: 0o755}
