// Package state keeps Portico's own small documents: in ConfigMaps on a cluster, in a folder without one.
package state

import (
	"context"
	"errors"
)

// ErrConflict means that a document was written by someone else since it was read.
var ErrConflict = errors.New("the document changed since it was read")

// MaxDocumentSize leaves room for metadata below the 1 MiB limit of a ConfigMap.
const MaxDocumentSize = 1000 * 1000

// Document is one JSON text.
type Document struct {
	// Name is unique in its group, and made of lower-case letters, digits, dots and hyphens.
	Name string
	Data []byte
	// Version is opaque, and empty for a document that is not stored yet.
	Version string
}

// Store holds one group of documents.
type Store interface {
	// List returns every document, or an error.
	List(ctx context.Context) ([]Document, error)
	// Put stores the document if the stored one still has its Version, and returns the new version.
	Put(ctx context.Context, doc Document) (version string, err error)
}

// Follower is told of a group's documents, in the order in which they were written.
type Follower interface {
	// Replace gives the whole group. It is the first call, and comes again after a broken watch.
	Replace(docs []Document)
	// Update gives one document that was written. Data is nil for one that was deleted.
	Update(doc Document)
}
