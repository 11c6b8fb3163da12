// Package layout_test holds the source tree to the layout in docs/architecture.md.
package layout_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/program"
)

const prefix = "github.com/portico-k8s/portico/"

var parts = []string{"dns", "router", "ingress", "policy", "clusterdns"}

// layers lists the folders of internal/ from the bottom up. A folder imports only itself and lower layers.
var layers = [][]string{
	{"dnsname", "version"},
	{"kube", "reconcile", "remote", "ownership", "routing", "source"},
	parts,
	{"inspect", "migrate", "operator"},
	{"cli"},
}

// shared is the one layer whose folders may import each other.
const shared = 1

type goPackage struct {
	imports  []string
	hasTests bool
}

// packages returns those below internal/, with the imports of their files that are not tests.
func packages(t *testing.T) map[string]*goPackage {
	root, found := os.DirFS("../../internal"), map[string]*goPackage{}
	program.Must(t, fs.WalkDir(root, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || path.Ext(name) != ".go" {
			return err
		}
		if found[path.Dir(name)] == nil {
			found[path.Dir(name)] = &goPackage{}
		}
		one := found[path.Dir(name)]
		if strings.HasSuffix(name, "_test.go") {
			one.hasTests = true
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), "../../internal/"+name, nil, parser.ImportsOnly)
		for _, spec := range file.Imports {
			one.imports = append(one.imports, strings.Trim(spec.Path.Value, `"`))
		}
		return err
	}))
	return found
}

func layerOf(name string) (folder string, layer int) {
	folder, _, _ = strings.Cut(name, "/")
	return folder, slices.IndexFunc(layers, func(folders []string) bool { return slices.Contains(folders, folder) })
}

func TestImportsPointDown(t *testing.T) {
	for name, one := range packages(t) {
		folder, layer := layerOf(name)
		if layer < 0 {
			t.Errorf("internal/%s is in no layer", folder)
		}
		for _, imported := range one.imports {
			if strings.HasPrefix(imported, prefix+"test/") {
				t.Errorf("internal/%s imports %s", name, imported)
			}
			inner, internal := strings.CutPrefix(imported, prefix+"internal/")
			otherFolder, otherLayer := layerOf(inner)
			if internal && otherFolder != folder && (otherLayer > layer || (otherLayer == layer && layer != shared)) {
				t.Errorf("internal/%s imports internal/%s, which is not below it", name, inner)
			}
		}
	}
}

func TestOnlyTheStoreWatches(t *testing.T) {
	watchers := []string{
		prefix + "internal/kube/listwatch", "k8s.io/client-go/tools/cache", "k8s.io/client-go/informers",
		"sigs.k8s.io/controller-runtime", "sigs.k8s.io/controller-runtime/pkg/cache", "sigs.k8s.io/controller-runtime/pkg/manager",
	}
	for name, one := range packages(t) {
		for _, imported := range one.imports {
			if slices.Contains(watchers, imported) && name != "kube" && name != "kube/store" {
				t.Errorf("internal/%s imports %s; subscribe to the store instead", name, imported)
			}
		}
	}
}

func TestAtMostOnePackageInEightHasNoTests(t *testing.T) {
	all := packages(t)
	var untested []string
	for name, one := range all {
		if !one.hasTests {
			untested = append(untested, name)
		}
	}
	if 8*len(untested) > len(all) {
		t.Errorf("of %d packages, these have no tests: %v", len(all), untested)
	}
}
