package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/portico-k8s/portico/internal/kube/filecache"
)

// MaxFileSize is the most that one file, or standard input, may hold: 256 MiB.
const MaxFileSize = 256 << 20

const stdinPath = "-"

// copySize is the most that is read at once.
const copySize = 32 << 10

// StdinName stands for standard input where a file's path would be shown.
const StdinName = "standard input"

var (
	extensions  = []string{".yaml", ".yml", ".json"}
	errTooLarge = fmt.Errorf("larger than %d MiB; split it into several files", MaxFileSize>>20)
	errLeadsOut = errors.New("is a link that leads out of the repository")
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
	// Named says that the user gave it, rather than its folder.
	Named bool
	// Dangling is a link to nowhere, and InChart a file below a Helm chart's templates.
	Dangling, InChart bool
}

// Scanner reads the same paths any number of times. Standard input and pipes keep what they gave at first.
type Scanner struct {
	Paths []string
	Stdin io.Reader
	// Exclude leaves out what is found in folders.
	Exclude Globs
	// Cache, if set, has the content of files that have not changed.
	Cache *filecache.Cache

	streams map[string]File
}

// Scan yields the files that Read describes, in order, and parses none.
func (s *Scanner) Scan() iter.Seq[File] {
	return func(yield func(File) bool) {
		for _, found := range findFiles(s.Paths, s.Exclude) {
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
	read := found.read(s.Stdin, s.Cache)
	if read.Stream {
		if s.streams == nil {
			s.streams = map[string]File{}
		}
		s.streams[found.path] = read
	}
	return read
}

// Text returns the content as UTF-8.
func (f File) Text() (string, error) {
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

	named, dangling, inChart bool
	// emptyFolder is set for a named folder that has no manifests.
	emptyFolder fs.FileInfo
	err         error
}

func (f file) read(stdin io.Reader, cache *filecache.Cache) File {
	read := File{Path: f.path, Stream: f.stream, Err: f.err, Named: f.named, Dangling: f.dangling, InChart: f.inChart}
	switch {
	case f.err != nil, f.dangling:
	case f.emptyFolder != nil:
		read.Modified = f.emptyFolder.ModTime()
	case f.path == stdinPath:
		read.Path = StdinName
		read.Content, read.Err = readAll(stdin, 0)
	default:
		read.Content, read.Modified, read.Err = readFile(f.path, cache)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](read.Err); ok {
		read.Err = pathErr.Err // Messages begin with the path.
	}
	return read
}

// readFile opens the file even if the cache has it, since only that makes a client of NFS ask its server.
func readFile(path string, cache *filecache.Cache) (content string, modified time.Time, err error) {
	opened, err := os.Open(path)
	if err != nil {
		return "", modified, err
	}
	defer func() { _ = opened.Close() }()
	before, err := opened.Stat()
	if err != nil {
		return "", modified, err
	}
	if content, err = cache.Get(path, before, func() (string, error) { return readAll(opened, before.Size()) }); err != nil {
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
	size, err := io.CopyBuffer(&content, io.LimitReader(from, MaxFileSize+1), make([]byte, min(cmp.Or(expected, copySize), copySize)))
	if size > MaxFileSize {
		err = errTooLarge
	}
	if err != nil {
		return "", err
	}
	return content.String(), nil
}
