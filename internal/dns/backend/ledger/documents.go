package ledger

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

const (
	formatVersion = 1
	documentCount = 16
	// fullAt is the size from which a document takes no new value. The rest is for marks that grow.
	fullAt = state.MaxDocumentSize * 9 / 10
	// putAttempts allows for other DNSTargets of the same backend, which share its documents.
	putAttempts = 5
	listTimeout = 30 * time.Second
)

var errFull = errors.New("its part of the ledger is full; remove names, or give some to another backend")

type content struct {
	Version int             `json:"version"`
	Names   map[string]line `json:"names"`
}

type document struct {
	state.Document

	names map[string]line
}

// documents are the ledger of one backend, as last listed or put.
type documents struct {
	store  state.Store
	prefix string
	byName map[string]document
}

// prefixOf has only a digest of the place, since a URL's path may hold a token.
func prefixOf(place string) string {
	kind, _, _ := strings.Cut(place, " ")
	return fmt.Sprintf("%s-%.8x-", strings.ToLower(kind), sha256.Sum256([]byte(place)))
}

func (d *documents) nameFor(host string) string {
	return fmt.Sprintf("%s%x", d.prefix, sha256.Sum256([]byte(host))[0]%documentCount)
}

func (d *documents) line(host string) line { return d.byName[d.nameFor(host)].names[host] }

// lines is an iterator over all names.
func (d *documents) lines(yield func(string, line) bool) {
	for _, doc := range d.byName {
		for host, found := range doc.names {
			if !yield(host, found) {
				return
			}
		}
	}
}

func (d *documents) list(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	stored, err := d.store.List(ctx)
	if err != nil {
		return fault.New(fault.StateUnreadable, "reading the ledger: %w", err)
	}
	byName := map[string]document{}
	for _, doc := range stored {
		if !strings.HasPrefix(doc.Name, d.prefix) {
			continue
		}
		known, found := d.byName[doc.Name]
		if !found || known.Version != doc.Version {
			if known.names, err = d.decode(doc); err != nil {
				return fault.New(fault.StateUnreadable, "the ledger's document %s %w", doc.Name, err)
			}
		}
		byName[doc.Name] = document{doc, known.names}
	}
	d.byName = byName
	return nil
}

func (d *documents) decode(doc state.Document) (map[string]line, error) {
	const mend = "restore it, or delete it, which leaves its records on the backend as somebody else's"
	var read content
	err := json.Unmarshal(doc.Data, &read)
	switch {
	case read.Version > formatVersion:
		return nil, fmt.Errorf("has the version %d, and was written by a later Portico; upgrade this one", read.Version)
	case err != nil || read.Version != formatVersion || read.Names == nil:
		return nil, errors.New("is damaged; " + mend)
	}
	for host, found := range read.Names {
		if found.check() != nil || d.nameFor(host) != doc.Name {
			return nil, fmt.Errorf("is damaged at %.260q; %s", host, mend)
		}
	}
	return read.Names, nil
}

// update replaces one name's line.
type update struct {
	host     string
	from, to line
}

// encode cannot fail on this package's types.
func encode[T line | content](value T) []byte {
	data, _ := json.Marshal(value) //nolint:errchkjson // See above.
	return data
}

func sameLine(a, b line) bool { return bytes.Equal(encode(a), encode(b)) }

// fits reports whether there is room for an update, and adds it to grown, which has the bytes that each document gains.
func (d *documents) fits(change update, grown map[string]int) bool {
	name, growth := d.nameFor(change.host), len(encode(change.to))-len(encode(change.from))
	if change.from.isZero() {
		growth += len(change.host) + len(`"":{},`)
	}
	if growth > 0 && len(d.byName[name].Data)+grown[name]+growth > fullAt {
		return false
	}
	grown[name] += growth
	return true
}

// save writes the documents that the updates change. The error wraps backend.ErrChanged if another writer has changed one of the lines.
func (d *documents) save(ctx context.Context, updates []update) error {
	byDocument := map[string][]update{}
	for _, change := range updates {
		if name := d.nameFor(change.host); !sameLine(change.from, change.to) {
			byDocument[name] = append(byDocument[name], change)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byDocument)) {
		err := d.put(ctx, name, byDocument[name])
		for attempt := 1; errors.Is(err, state.ErrConflict) && attempt < putAttempts; attempt++ {
			if err = d.list(ctx); err == nil {
				err = d.put(ctx, name, byDocument[name])
			}
		}
		if errors.Is(err, state.ErrConflict) {
			err = backend.ErrChanged
		}
		if err != nil {
			return fault.New(fault.WriteFailed, "writing the ledger's document %s: %w", name, err)
		}
	}
	return nil
}

func (d *documents) put(ctx context.Context, name string, updates []update) error {
	names := map[string]line{}
	maps.Copy(names, d.byName[name].names)
	for _, change := range updates {
		if !sameLine(names[change.host], change.from) {
			return backend.ErrChanged
		}
		if names[change.host] = change.to; change.to.isZero() {
			delete(names, change.host)
		}
	}
	doc := state.Document{Name: name, Data: encode(content{Version: formatVersion, Names: names}), Version: d.byName[name].Version}
	var err error
	if doc.Version, err = d.store.Put(ctx, doc); err == nil {
		d.byName[name] = document{doc, names}
	}
	return err
}
