package state

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/portico-k8s/portico/internal/kube/filecache"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
)

const extension = ".json"

// Folder is a Store with one file for each document. The folder is made by the first Put.
type Folder string

// List implements Store.
func (f Folder) List(context.Context) ([]Document, error) { return f.list(f.Get) }

// Versions returns every document without its Data, for a poll.
func (f Folder) Versions(cache *filecache.Cache) ([]Document, error) {
	return f.list(func(name string) (Document, error) {
		path := f.path(name)
		info, err := os.Stat(path)
		if err != nil {
			return Document{}, err
		}
		version, err := cache.Get(path, info, func() (string, error) {
			doc, err := f.Get(name)
			return doc.Version, err
		})
		return Document{Name: name, Version: version}, err
	})
}

func (f Folder) list(get func(name string) (Document, error)) ([]Document, error) {
	files, err := os.ReadDir(string(f))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var docs []Document
	for _, file := range files {
		name, ok := strings.CutSuffix(file.Name(), extension)
		if !ok {
			continue
		}
		doc, err := get(name)
		if err != nil {
			return nil, err
		}
		docs = append(docs, doc)
	}
	return docs, nil
}

// Get returns one document. One that is not stored has no Data and no Version.
func (f Folder) Get(name string) (Document, error) {
	data, err := os.ReadFile(f.path(name))
	if errors.Is(err, fs.ErrNotExist) {
		return Document{Name: name}, nil
	}
	if err != nil {
		return Document{}, err
	}
	return Document{Name: name, Data: data, Version: versionOf(data)}, nil
}

// Put implements Store.
func (f Folder) Put(ctx context.Context, doc Document) (string, error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return "", err
	}
	// Commands that run side by side share the folder of logins.
	lock := flock.New(filepath.Join(string(f), ".lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }() // The lock ends with the process at the latest.
	stored, err := f.Get(doc.Name)
	if err != nil {
		return "", err
	}
	if stored.Version != doc.Version {
		return "", fmt.Errorf("%s: %w", f.path(doc.Name), ErrConflict)
	}
	if err := fence.Check(ctx); err != nil {
		return "", err
	}
	return versionOf(doc.Data), f.Write(doc.Name, doc.Data)
}

// Write replaces a document whatever its version. A crash leaves the old text or the new, never a part.
func (f Folder) Write(name string, data []byte) error {
	draft, err := f.draft()
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err = errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return os.Rename(draft.Name(), f.path(name))
}

// Writable makes the folder, and reports whether it takes files.
func (f Folder) Writable() bool {
	draft, err := f.draft()
	return err == nil && errors.Join(draft.Close(), os.Remove(draft.Name())) == nil
}

func (f Folder) draft() (*os.File, error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(string(f), ".draft-*")
}

func (f Folder) path(name string) string {
	return filepath.Join(string(f), name+extension)
}

func versionOf(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:12])
}
