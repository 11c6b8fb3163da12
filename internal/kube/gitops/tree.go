package gitops

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/kustomize"
	"github.com/portico-k8s/portico/internal/kube/manifest"
)

var (
	errNoKustomization = errors.New("has no kustomization.yaml")
	errOutside         = errors.New("is outside the repository and the kustomization's folder, so Portico does not read it; give -f a folder that holds both")
)

// tree finds files by absolute path, and notes which of them builds have read. It implements kustomize.Files.
type tree struct {
	options Options
	input   Input
	// tops are the folders among the paths.
	tops   []string
	byPath map[string]*File
	// bounds are the folders that may be the top of a repository which is no checkout.
	bounds []string
	// used is by real path, and built by absolute path.
	used, built map[string]bool
}

func newTree(options Options, input Input) *tree {
	t := &tree{options: options, input: input, byPath: map[string]*File{}, used: map[string]bool{}, built: map[string]bool{}}
	for _, file := range input.Files {
		t.byPath[manifest.Absolute(file.Path)] = file
	}
	for _, path := range options.Paths {
		if isFolder(path) {
			t.tops = append(t.tops, manifest.Absolute(path))
		}
	}
	return t
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func folderOf(file string) string { return filepath.Dir(manifest.Absolute(file)) }

// upwards yields a folder, and then each above it.
func upwards(folder string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(folder) && folder != filepath.Dir(folder) {
			folder = filepath.Dir(folder)
		}
	}
}

// shown is a path as the user would write it.
func (t *tree) shown(path string) string {
	if relative, err := filepath.Rel(manifest.Absolute("."), path); err == nil && !slices.ContainsFunc(t.options.Paths, filepath.IsAbs) {
		return relative
	}
	return path
}

func (t *tree) excludes(path string) bool {
	return t.byPath[path] == nil && slices.ContainsFunc(t.options.Paths, func(top string) bool { return t.options.Exclude.Match(top, path) })
}

// find returns nil if there is no such file.
func (t *tree) find(path string) *File {
	file, known := t.byPath[path]
	if !known {
		if found := t.input.Scan(t.shown(path)); len(found) == 1 && !errors.Is(found[0].Err, fs.ErrNotExist) {
			file = found[0]
		}
		t.byPath[path] = file
	}
	return file
}

func (t *tree) use(file *File) {
	t.used[manifest.RealPath(file.Path)], t.built[manifest.Absolute(file.Path)] = true, true
}

func (t *tree) isUsed(file *File) bool {
	return len(t.used) > 0 && t.used[manifest.RealPath(file.Path)]
}

func (t *tree) Open(from, path string) (*File, error) { return t.open(from, path, t.bounds) }

// OpenData goes by no guess at the top of the repository, since a generator can put any file, such as a key, into a Secret.
func (t *tree) OpenData(from, path string) (*File, error) { return t.open(from, path, nil) }

// allows keeps a repository from having a file of the user's read, and sent to a backend of its choice. guessed stands in for a checkout.
func (t *tree) allows(from, path string, guessed []string) bool {
	resolved := manifest.RealPath(path)
	inside := func(folder string) bool { return manifest.Within(resolved, manifest.RealPath(folder)) }
	switch {
	case strings.Contains(filepath.ToSlash(resolved), "/.git/"):
		return false
	case inside(from), slices.ContainsFunc(t.options.Paths, inside):
		return true
	}
	if checkout := manifest.Checkout(from); checkout != "" {
		return inside(checkout)
	}
	return slices.ContainsFunc(guessed, inside)
}

func (t *tree) open(from, path string, guessed []string) (*File, error) {
	switch info, err := os.Stat(path); {
	case t.excludes(path):
		return nil, kustomize.ErrExcluded
	case err != nil:
	case !t.allows(from, path, guessed):
		return nil, errOutside
	case !info.Mode().IsRegular():
		return nil, errors.New("is not a regular file")
	}
	file := t.find(path)
	if file == nil || file.Dangling {
		return nil, fs.ErrNotExist
	}
	t.use(file)
	return file, file.Err
}

// Kustomization lets a base be anywhere if no checkout tells where the repository ends, as kustomize does.
func (t *tree) Kustomization(from, folder string) (*File, error) {
	if !isFolder(folder) {
		return nil, nil
	}
	if t.excludes(folder) {
		return nil, kustomize.ErrExcluded
	}
	if !t.allows(from, folder, []string{folder}) {
		return nil, errOutside
	}
	for _, name := range manifest.KustomizationNames {
		path := filepath.Join(folder, name)
		if t.excludes(path) && exists(path) {
			return nil, kustomize.ErrExcluded
		}
		if isFolder(path) {
			continue
		}
		if exists(path) && !t.allows(folder, path, []string{path}) {
			return nil, errOutside
		}
		if file := t.find(path); file != nil && isKustomization(file) {
			t.use(file)
			return file, nil
		}
	}
	return nil, errNoKustomization
}

// isKustomization leaves out a manifest that merely has the name, such as that of a Flux Kustomization.
func isKustomization(file *File) bool {
	return file.IsKustomization() && !file.Stream && !file.Dangling &&
		!slices.ContainsFunc(file.Set.Objects, func(one manifest.Object) bool { return one.GVK.Kind != "Component" })
}

// below returns the manifests in a folder, to any depth.
func (t *tree) below(folder string) (files []*File) {
	for _, file := range t.input.Files {
		if manifest.Within(manifest.Absolute(file.Path), folder) {
			files = append(files, file)
		}
	}
	if len(files) > 0 && slices.ContainsFunc(t.tops, func(top string) bool { return manifest.Within(folder, top) }) {
		return files
	}
	return slices.DeleteFunc(t.input.Scan(t.shown(folder)), func(file *File) bool {
		path := manifest.Absolute(file.Path)
		if path == folder && file.Err == nil || t.excludes(path) {
			return true
		}
		if t.byPath[path] == nil {
			t.byPath[path] = file
		}
		return false
	})
}
