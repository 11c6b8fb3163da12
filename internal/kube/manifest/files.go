package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
)

// Fingerprint returns a value that changes when the content, presence or readability of any
// file under paths does. It hashes without parsing, and leaves standard input and pipes unread.
// Take it before Read, so that a change in between is noticed next time.
func Fingerprint(paths []string) string {
	all := sha256.New()
	for _, file := range findFiles(paths) {
		if file.stream {
			continue
		}
		content := sha256.New()
		err := file.copyTo(content, nil)
		fmt.Fprintf(all, "%q %x %v\n", file.path, content.Sum(nil), err)
	}
	return hex.EncodeToString(all.Sum(nil))
}

// file is something to read, or a path that could not be examined.
type file struct {
	path string
	// stream says that it can be read only once.
	stream bool
	err    error
}

func (f file) name() string {
	if f.path == stdinPath {
		return StdinName
	}
	return f.path
}

// text returns the content as UTF-8.
func (f file) text(stdin io.Reader) (string, error) {
	var content strings.Builder
	if err := f.copyTo(&content, stdin); err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return "", pathErr.Err // The caller names the path.
		}
		return "", err
	}
	text, _, err := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), content.String())
	return text, err
}

func (f file) copyTo(to io.Writer, stdin io.Reader) error {
	if f.err != nil {
		return f.err
	}
	from := stdin
	if f.path != stdinPath {
		opened, err := os.Open(f.path)
		if err != nil {
			return err
		}
		defer func() { _ = opened.Close() }()
		from = opened
	}
	if from == nil {
		return errors.New("not available here; name a file or a folder")
	}
	size, err := io.Copy(to, io.LimitReader(from, MaxFileSize+1))
	if size > MaxFileSize {
		return errTooLarge
	}
	return err
}

// findFiles lists each file once, however many names and links lead to it.
func findFiles(paths []string) []file {
	search := search{seen: map[string]bool{}}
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
	if err == nil && !named && !info.IsDir() && !slices.Contains(extensions, strings.ToLower(filepath.Ext(path))) {
		return
	}
	if !s.first(realPath(path)) {
		return
	}
	switch {
	case err != nil:
		s.found = append(s.found, file{path: path, err: err})
	case info.IsDir():
		s.visitFolder(path)
	case info.Size() > MaxFileSize:
		s.found = append(s.found, file{path: path, err: errTooLarge})
	case info.Mode().IsRegular() || named: // The shell's <(...) names a pipe.
		s.found = append(s.found, file{path: path, stream: !info.Mode().IsRegular()})
	default:
		s.found = append(s.found, file{path: path, err: errors.New("not a regular file; move it out of the folder")})
	}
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
