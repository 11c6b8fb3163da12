package manifest

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxFileSize is the most that one file, or standard input, may hold: 256 MiB.
const MaxFileSize = 256 << 20

const stdinPath = "-"

// StdinName stands for standard input where a file's path would be shown.
const StdinName = "standard input"

var (
	extensions  = []string{".yaml", ".yml", ".json"}
	errTooLarge = fmt.Errorf("larger than %d MiB; split it into several files", MaxFileSize>>20)
	errChanged  = errors.New("changed while it was read")
)

// File is what one path held at one moment. A named folder without manifests counts as an empty file.
type File struct {
	// Path is as the user would write it, or StdinName.
	Path    string
	Content string
	// Modified is zero if the path could not be examined.
	Modified time.Time
	// Stream says that it can be read only once, and so cannot change.
	Stream bool
	Err    error
}

// Scanner reads the same paths any number of times. Standard input and pipes keep what they gave at first.
type Scanner struct {
	Paths []string
	Stdin io.Reader

	streams map[string]File
}

// Scan yields the files that Read describes, in order, and parses none.
func (s *Scanner) Scan() iter.Seq[File] {
	return func(yield func(File) bool) {
		for _, found := range findFiles(s.Paths) {
			if !yield(s.read(found)) {
				return
			}
		}
	}
}

func (s *Scanner) read(found file) File {
	if kept, was := s.streams[found.path]; was {
		return kept
	}
	read := found.read(s.Stdin)
	if read.Stream {
		if s.streams == nil {
			s.streams = map[string]File{}
		}
		s.streams[found.path] = read
	}
	return read
}

// text returns the content as UTF-8.
func (f File) text() (string, error) {
	if f.Err != nil {
		return "", fmt.Errorf("%s: %w", f.Path, f.Err)
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), f.Content)
	if err != nil {
		return "", fmt.Errorf("%s: %w", f.Path, err)
	}
	return text, nil
}

// file is something to read, or a path that could not be examined.
type file struct {
	path   string
	stream bool
	// emptyFolder is set for a named folder that has no manifests.
	emptyFolder fs.FileInfo
	err         error
}

func (f file) read(stdin io.Reader) File {
	read := File{Path: f.path, Stream: f.stream, Err: f.err}
	switch {
	case f.err != nil:
	case f.emptyFolder != nil:
		read.Modified = f.emptyFolder.ModTime()
	case f.path == stdinPath:
		read.Path = StdinName
		read.Content, read.Err = readAll(stdin, 0)
	default:
		read.Content, read.Modified, read.Err = readFile(f.path)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](read.Err); ok {
		read.Err = pathErr.Err // Messages begin with the path.
	}
	return read
}

func readFile(path string) (content string, modified time.Time, err error) {
	opened, err := os.Open(path)
	if err != nil {
		return "", modified, err
	}
	defer func() { _ = opened.Close() }()
	before, err := opened.Stat()
	if err != nil {
		return "", modified, err
	}
	if content, err = readAll(opened, before.Size()); err != nil {
		return "", modified, err
	}
	after, err := opened.Stat()
	if err != nil {
		return "", modified, err
	}
	if after.Mode().IsRegular() && (after.Size() != before.Size() || !after.ModTime().Equal(before.ModTime())) {
		return "", after.ModTime(), errChanged
	}
	return content, after.ModTime(), nil
}

func readAll(from io.Reader, expected int64) (string, error) {
	if from == nil {
		return "", errors.New("not available here; name a file or a folder")
	}
	var content strings.Builder
	content.Grow(int(min(expected, MaxFileSize)))
	size, err := io.Copy(&content, io.LimitReader(from, MaxFileSize+1))
	if size > MaxFileSize {
		err = errTooLarge
	}
	if err != nil {
		return "", err
	}
	return content.String(), nil
}

// findFiles lists each file once, however many names and links lead to it.
func findFiles(paths []string) []file {
	search := search{seen: map[string]bool{}}
	for _, output := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := output.Stat(); err == nil {
			search.outputs = append(search.outputs, info)
		}
	}
	for _, path := range paths {
		if path != stdinPath {
			search.visit(path, true)
		} else if search.first(stdinPath) {
			search.found = append(search.found, file{path: stdinPath, stream: true})
		}
	}
	return search.found
}

type search struct {
	found []file
	seen  map[string]bool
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
	// A link to nowhere is an error whatever its name: it may have led to a folder of manifests.
	info, err := os.Stat(path)
	if err == nil && !named && !info.IsDir() && !s.isManifest(path, info) {
		return
	}
	if !s.first(realPath(path)) {
		s.repeats++
		return
	}
	switch {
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
		s.found = append(s.found, file{path: path, stream: !info.Mode().IsRegular()})
	default:
		s.found = append(s.found, file{path: path, err: errors.New("not a regular file; move it out of the folder")})
	}
}

func (s *search) isManifest(path string, info fs.FileInfo) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) &&
		!slices.ContainsFunc(s.outputs, func(output fs.FileInfo) bool { return os.SameFile(output, info) })
}

func (s *search) visitFolder(path string) {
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

// realPath resolves as much of path as it can: pipes and missing files have no real path.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
