package kustomize

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/remote/redact"
)

// remote only chooses the message. Whatever it misses is looked for on disk, and never fetched.
var remote = regexp.MustCompile(`(?i)^(?:git::|[a-z][a-z0-9+]*://|[a-z][\w-]*@[\w.-]+[:/]|github\.com[:/])`)

// Resolve returns the absolute path of an entry of the kustomization in a folder. As with kustomize, .. leaves a linked folder's target.
func Resolve(folder, entry string) string {
	if filepath.IsAbs(entry) {
		return filepath.Clean(entry)
	}
	path := filepath.Join(folder, entry)
	if !strings.HasPrefix(filepath.Clean(entry), "..") {
		return path
	}
	resolved := filepath.Join(manifest.RealPath(folder), entry)
	if _, err := os.Stat(resolved); err == nil && manifest.RealPath(path) != manifest.RealPath(resolved) {
		return resolved
	}
	return path
}

// ErrMissing is in the error for an entry whose file or folder is not there.
var ErrMissing = errors.New("does not exist")

// missing reports an entry that cannot be had.
func (l *layer) missing(entry string, err error) {
	line, shown := l.lineOf(entry), fmt.Sprintf("%.200s", redact.Address(entry))
	switch {
	case remote.MatchString(entry):
		l.Unread = append(l.Unread, l.unread(shown, line, "is remote, and Portico fetches nothing"))
	case errors.Is(err, ErrExcluded):
	case errors.Is(err, fs.ErrNotExist):
		l.fail(line, "%s %w; restore it, or take it off the list", shown, ErrMissing)
	default:
		l.fail(line, "%s: %w", shown, err)
	}
}

func (l *layer) open(entry string, open func(from, path string) (*File, error)) (*File, bool) {
	if remote.MatchString(entry) {
		l.missing(entry, nil)
		return nil, false
	}
	file, err := open(l.folder, Resolve(l.folder, entry))
	if err != nil {
		l.missing(entry, err)
	}
	return file, err == nil
}

// store puts a text into memory, and returns its place.
func (b *builder) store(name, text string) (place string, ok bool) {
	place = fmt.Sprint("/f", len(b.names))
	b.names[place] = name
	return place, b.memory.WriteFile(place, []byte(text)) == nil
}

// base adds the kustomization of an entry, if that is a folder.
func (l *layer) base(entry string) (place string, isFolder, ok bool) {
	if remote.MatchString(entry) {
		return "", false, false
	}
	folder := Resolve(l.folder, entry)
	file, err := l.files.Kustomization(l.folder, folder)
	if file == nil && err == nil {
		return "", false, false
	}
	var added *layer
	if err == nil {
		added, err = l.enter(folder, file)
	}
	if err != nil {
		l.missing(entry, err)
	}
	if added == nil {
		return "", true, false
	}
	return ".." + added.place, true, true
}

func (l *layer) resource(entry string) (place string, ok bool) {
	place, isFolder, ok := l.base(entry)
	if !isFolder {
		var file *File
		if file, ok = l.open(entry, l.files.Open); ok {
			place, ok = l.storeObjects(file)
		}
	}
	l.partial = l.partial || !ok
	return place, ok
}

func (l *layer) component(entry string) (string, bool) {
	place, isFolder, ok := l.base(entry)
	if !isFolder {
		l.missing(entry, fs.ErrNotExist)
	}
	l.partial, l.doubtful = l.partial || !ok, l.doubtful || !ok
	return place, ok
}

// storeObjects passes on those that can be read, each with its origin. The others are reported at their own lines.
func (l *layer) storeObjects(file *File) (string, bool) {
	set := file.Set
	if l.uses[file]++; l.uses[file] > 1 {
		if l.repeats += len(set.Objects); l.overLimit() != nil {
			return "", false
		}
	}
	if len(set.Passed) > 0 { // Being listed, it is meant as a manifest.
		named := file.File
		named.Named, named.InChart = true, false
		set = named.Written()
	}
	l.Errors, l.Unread = append(l.Errors, set.Errors...), append(l.Unread, set.Unread...)
	l.partial = l.partial || len(set.Errors)+len(set.Unread) > 0
	var contents []any
	for _, one := range set.Objects {
		content := one.Content()
		if value, _, _ := unstructured.NestedFieldNoCopy(content, "metadata", "annotations"); value == nil {
			unstructured.RemoveNestedField(content, "metadata", "annotations")
		}
		if unstructured.SetNestedField(content, strconv.Itoa(len(l.origins)), "metadata", "annotations", originKey) != nil {
			l.Errors, l.partial = append(l.Errors, one.Errorf("metadata.annotations must be a mapping")), true
			continue
		}
		l.origins, contents = append(l.origins, one), append(contents, content)
	}
	return l.store(file.Path, encode(contents...))
}

// values decodes a patch or a setting with the limits that hold for manifests. The library has none on aliases.
func (l *layer) values(entry string) (values []any, ok bool) {
	file, ok := l.open(entry, l.files.Open)
	if ok {
		text, err := file.Text()
		if err == nil {
			values, err = manifest.Values(file.Path, text)
		}
		if ok = err == nil; !ok {
			l.Errors = append(l.Errors, err)
		}
	}
	return values, ok
}

// checked passes on a file of settings.
func (l *layer) checked(entry string) (string, bool) {
	values, ok := l.values(entry)
	if !ok {
		l.doubtful = true
		return "", false
	}
	return l.store(entry, encode(values...))
}

// verbatim passes on a file that a generator reads.
func (l *layer) verbatim(entry string) (string, bool) {
	file, ok := l.open(entry, l.files.OpenData)
	if !ok {
		return "", false
	}
	return l.store(cmp.Or(file.Path, entry), file.Content)
}

// encode writes YAML documents.
func encode(values ...any) string {
	documents := make([]string, len(values))
	for i, value := range values {
		text, _ := json.Marshal(value) // They have JSON's types.
		documents[i] = string(text)
	}
	return strings.Join(documents, "\n---\n")
}
