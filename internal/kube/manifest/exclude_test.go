package manifest_test

import (
	"testing"

	"github.com/portico-k8s/portico/internal/kube/manifest"
)

func TestGlobs(t *testing.T) {
	const top, path = "checkout/repo", "checkout/repo/apps/shop/test/web.yaml"
	for glob, want := range map[string]bool{
		"test": true, "*.yaml": true, "apps/shop": true, "./apps/": true, "apps/**/web.yaml": true, "**/test/**": true, "apps/*/test": true,
		"checkout/repo/apps": true, manifest.Absolute(path): true,
		"tes": false, "*.json": false, "apps/test": false, "repo": false, "*repo": false,
	} {
		if got := (manifest.Globs{glob}).Match(top, path); got != want {
			t.Errorf("%s matches: %t", glob, got)
		}
	}
	for _, glob := range []string{"", ".", "a["} {
		if (manifest.Globs{glob}).Check() == nil {
			t.Errorf("%q passes", glob)
		}
	}
}
