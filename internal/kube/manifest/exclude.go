package manifest

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Globs match a file or a folder, and all below it. They may begin at any depth, and ** stands for any folders.
type Globs []string

// Check names the first one that is malformed.
func (g Globs) Check() error {
	for _, glob := range g {
		if _, err := path.Match(glob, ""); err != nil || path.Clean(glob) == "." {
			return fmt.Errorf("%q is no pattern; write it like docs, '*.tmpl.yaml' or 'apps/**/test'", glob)
		}
	}
	return nil
}

// Match takes a path that was reached from the folder top. The names above top count only for a glob that spells them out.
func (g Globs) Match(top, name string) bool {
	if len(g) == 0 {
		return false
	}
	relative, err := filepath.Rel(Absolute(top), Absolute(name))
	return slices.ContainsFunc(g, func(glob string) bool {
		if err == nil && relative != "." && matches(append([]string{"**"}, elements(glob)...), elements(relative)) {
			return true
		}
		return !strings.HasPrefix(glob, "*") && matches(elements(Absolute(glob)), elements(Absolute(name)))
	})
}

func elements(name string) []string { return strings.Split(path.Clean(filepath.ToSlash(name)), "/") }

// matches reports whether the glob matches the names, or the first few of them.
func matches(glob, names []string) bool {
	switch {
	case len(glob) == 0:
		return true
	case glob[0] == "**":
		return matches(glob[1:], names) || (len(names) > 0 && matches(glob, names[1:]))
	case len(names) == 0:
		return false
	}
	matched, _ := path.Match(glob[0], names[0]) // Check has seen the glob.
	return matched && matches(glob[1:], names[1:])
}
