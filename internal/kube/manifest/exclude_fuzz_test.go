package manifest_test

import (
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/portico-k8s/portico/internal/kube/manifest"
)

// A glob of names, * and ** agrees with a regular expression, and any glob that takes a folder takes all below it.
func FuzzGlobs(f *testing.F) {
	f.Add("apps/**/t*", "clusters/apps/a/b/test/c.yaml")
	f.Add("[a-c]?.y\\aml", "a/b1.yaml")
	plain := regexp.MustCompile(`^[a-z*]+(/[a-z*]+)*$`)
	f.Fuzz(func(t *testing.T, glob, name string) {
		globs, top := manifest.Globs{glob}, "/nowhere-0"
		if globs.Check() != nil || !filepath.IsLocal(name) || path.Clean(name) != name || name == "." || !utf8.ValidString(name) || len(glob) > 30 {
			return
		}
		got := globs.Match(top, path.Join(top, name))
		if got && !globs.Match(top, path.Join(top, name, "below")) {
			t.Errorf("%q takes %q, and not what is below it", glob, name)
		}
		if !plain.MatchString(glob) {
			return
		}
		expression := "/"
		for element := range strings.SplitSeq(glob, "/") {
			if element == "**" {
				expression += "([^/]+/)*"
			} else {
				expression += "(?:" + strings.ReplaceAll(element, "*", "[^/]*") + ")/"
			}
		}
		if want := regexp.MustCompile(expression).MatchString("/" + name + "/"); got != want {
			t.Errorf("%q takes %q: %t, want %t", glob, name, got, want)
		}
	})
}
