package manifest

import (
	"os"
	"path/filepath"
	"strings"
)

// Absolute returns the path itself if there is no working directory.
func Absolute(name string) string {
	if absolute, err := filepath.Abs(name); err == nil {
		return absolute
	}
	return name
}

// Within reports whether a path is a folder, or below it. Both are clean.
func Within(name, folder string) bool {
	const separator = string(filepath.Separator)
	return name == folder || strings.HasPrefix(name, strings.TrimSuffix(folder, separator)+separator)
}

// RealPath resolves as much of path as it can: pipes and missing files have no real path.
func RealPath(path string) string {
	path = Absolute(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Checkout returns the top of the Git checkout that a path is really in, or nothing.
func Checkout(path string) string {
	for path = RealPath(path); ; path = filepath.Dir(path) {
		info, err := os.Stat(filepath.Join(path, ".git"))
		if err == nil && info.IsDir() { // A worktree or a submodule has a file instead.
			_, err = os.Stat(filepath.Join(path, ".git", "HEAD"))
		}
		if err == nil {
			return path
		}
		if path == filepath.Dir(path) {
			return ""
		}
	}
}
