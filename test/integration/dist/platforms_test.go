//go:build dist

package dist_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Compiling for another platform takes minutes. Checking its types takes seconds, and finds the same faults in the source.
func TestOtherSystemsTypeCheck(t *testing.T) {
	t.Parallel()
	for system, architecture := range map[string]string{"darwin": "arm64", "windows": "amd64"} {
		if err := typeCheck(t, checkout, "./cmd/portico", system, architecture); err != nil {
			t.Errorf("portico does not compile for %s/%s: %v", system, architecture, err)
		}
	}
}

func TestTypeCheckFindsWhatASystemLacks(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "go.mod"), []byte("module example.test/lock\n"), 0o644))
	must(t, os.WriteFile(filepath.Join(folder, "lock.go"), []byte(`package lock; import "syscall"; func Lock() { syscall.Flock(0, 0) }`), 0o644))
	must(t, typeCheck(t, folder, ".", "darwin", "arm64"))
	if err := typeCheck(t, folder, ".", "windows", "amd64"); err == nil || !strings.Contains(err.Error(), "syscall.Flock") {
		t.Errorf("for Windows, got %v", err)
	}
}

// listed is a package in the output of `go list`.
type listed struct {
	ImportPath, Dir                  string
	GoFiles, IgnoredGoFiles, Imports []string
	ImportMap                        map[string]string
	Module                           *struct{ Main bool }
}

// mayDiffer is false for the standard library, and for the libraries that have nothing particular to a system.
func (p listed) mayDiffer() bool {
	return p.Module != nil && (p.Module.Main || len(p.IgnoredGoFiles) > 0 || slices.Contains(p.Imports, "syscall"))
}

type importer func(path string) *types.Package

func (find importer) Import(path string) (*types.Package, error) { return find(path), nil }

func typeCheck(t *testing.T, folder, pattern, system, architecture string) error {
	t.Helper()
	var complaints strings.Builder
	list := shell{folder, []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + architecture}}.command(
		"go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,IgnoredGoFiles,Imports,ImportMap,Module", pattern)
	list.Stderr = &complaints
	output, err := list.Output()
	if err != nil {
		return errors.Join(err, errors.New(complaints.String()))
	}
	positions := token.NewFileSet()
	checked := map[string]*types.Package{"unsafe": types.Unsafe}
	// Each package comes after those that it imports.
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var one listed
		must(t, decoder.Decode(&one))
		if checked[one.ImportPath] != nil {
			continue
		}
		files := make([]*ast.File, len(one.GoFiles))
		for i, name := range one.GoFiles {
			if files[i], err = parser.ParseFile(positions, filepath.Join(one.Dir, name), nil, parser.SkipObjectResolution); err != nil {
				return err
			}
		}
		config := types.Config{
			IgnoreFuncBodies: !one.mayDiffer(), Sizes: types.SizesFor("gc", architecture),
			Importer: importer(func(path string) *types.Package { return checked[cmp.Or(one.ImportMap[path], path)] }),
		}
		if checked[one.ImportPath], err = config.Check(one.ImportPath, positions, files, nil); err != nil {
			return err
		}
	}
	return nil
}
