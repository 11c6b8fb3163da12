package manifest

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// findFiles lists each file once, however many names and links lead to it.
func findFiles(paths []string, exclude Globs) []file {
	search := search{seen: map[string]bool{}, named: map[string]bool{}, exclude: exclude}
	for _, path := range paths {
		search.named[RealPath(path)] = true
	}
	for _, output := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := output.Stat(); err == nil {
			search.outputs = append(search.outputs, info)
		}
	}
	for _, path := range paths {
		if search.top = path; path != stdinPath {
			search.visit(path, true)
		} else if search.first(stdinPath) {
			search.found = append(search.found, file{path: stdinPath, stream: true, named: true})
		}
	}
	return search.found
}

type search struct {
	found []file
	// seen and named are by real path.
	seen, named map[string]bool
	exclude     Globs
	// top is the path that is being searched, and inChart says that the search is below a chart's templates.
	top     string
	inChart bool
	// repeats counts the paths that led to something seen before.
	repeats int
	// outputs are the process's own, which a shell may have sent into a folder that is searched.
	outputs []fs.FileInfo
}

func (s *search) first(key string) bool {
	seen := s.seen[key]
	s.seen[key] = true
	return !seen
}

// visit adds what is at path. named says that the user gave it, rather than its folder.
func (s *search) visit(path string, named bool) {
	if !named && s.exclude.Match(s.top, path) {
		return
	}
	// A link to nowhere is noted whatever its name: it may have led to a folder of manifests.
	info, err := os.Stat(path)
	if err == nil && !named && !info.IsDir() && !s.isManifest(path, info) {
		return
	}
	resolved := RealPath(path)
	if err == nil && !named && isLink(path) && s.leadsOut(path, resolved) {
		s.found = append(s.found, file{path: path, err: errLeadsOut})
		return
	}
	if !s.first(resolved) {
		s.repeats++
		return
	}
	switch {
	case !named && errors.Is(err, fs.ErrNotExist) && isLink(path):
		s.found = append(s.found, file{path: path, dangling: true})
	case err != nil:
		s.found = append(s.found, file{path: path, err: err})
	case info.IsDir():
		before := len(s.found) + s.repeats
		s.visitFolder(path)
		if named && len(s.found)+s.repeats == before {
			s.found = append(s.found, file{path: path, emptyFolder: info})
		}
	case info.Size() > MaxFileSize:
		s.found = append(s.found, file{path: path, err: errTooLarge})
	case info.Mode().IsRegular() || named: // The shell's <(...) names a pipe.
		s.found = append(s.found, file{path: path, stream: !info.Mode().IsRegular(), named: s.named[resolved], inChart: s.inChart})
	default:
		s.found = append(s.found, file{path: path, err: errors.New("not a regular file; move it out of the folder")})
	}
}

// leadsOut keeps a repository from having the user's own Secrets read, and sent to a backend of its choice.
func (s *search) leadsOut(link, resolved string) bool {
	for named := range s.named {
		if Within(resolved, named) {
			return false
		}
	}
	checkout := Checkout(filepath.Dir(link))
	return checkout != "" && !Within(resolved, checkout)
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func (s *search) isManifest(path string, info fs.FileInfo) bool {
	return (slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) || File{Path: path}.IsKustomization()) &&
		!slices.ContainsFunc(s.outputs, func(output fs.FileInfo) bool { return os.SameFile(output, info) })
}

func (s *search) visitFolder(path string) {
	if !s.inChart && filepath.Base(path) == "templates" {
		_, err := os.Stat(filepath.Join(path, "..", "Chart.yaml"))
		s.inChart = err == nil
		defer func() { s.inChart = false }()
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		s.found = append(s.found, file{path: path, err: err})
	}
	for _, entry := range entries {
		// Editors' leftovers are hidden or have another ending; a mounted ConfigMap's ..data is hidden.
		if !strings.HasPrefix(entry.Name(), ".") {
			s.visit(filepath.Join(path, entry.Name()), false)
		}
	}
}
