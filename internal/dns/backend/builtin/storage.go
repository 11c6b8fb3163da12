package builtin

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin/authority"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

const storeTimeout = 30 * time.Second

// Storage is the one name space that all builtin DNSTargets share. It is safe for concurrent use.
type Storage struct {
	store  state.Store
	server *Server

	// turn lets one target at a time at the documents. Unlike a mutex, it is waited for only until a context ends.
	turn *semaphore.Weighted
	// queue has the calls of Apply that wait for the turn, and listsBegun counts the lists. Only these two are used without the turn.
	queue      queue
	listsBegun atomic.Uint64

	// docs are as last listed or put. They stay encoded, which is their smallest form.
	docs map[string]state.Document
	// written holds the members of those docs that this Storage encoded, or that several targets read.
	// Decoding one again would cost more than the rest of a change.
	written map[string]members
	// zones is the zones document of docs, once it is decoded. Every call of every target reads it, and none may change it.
	zones *content
	// stamps has the digest of each of docs, and the rest of its stamp once it is opened.
	stamps stamps
	// serial is the highest seen.
	serial uint64
	// revision counts the changes of docs.
	revision uint64
	// lastList is the number of the last list that succeeded, and listedAt its time. That is zero after a failure, which leaves docs in doubt.
	lastList uint64
	listedAt time.Time
}

// NewStorage returns the process's Storage. Its writes reach server at once; server may be nil.
// The store's List must show every Put that has returned.
func NewStorage(store state.Store, server *Server) *Storage {
	return &Storage{
		store: store, server: server, turn: semaphore.NewWeighted(1),
		docs: byName(nil), written: map[string]members{}, stamps: stamps{},
	}
}

// Backend returns the backend of one DNSTarget, whose upstreams are address:port.
func (s *Storage) Backend(scope backend.Scope, upstreams ...string) backend.Backend {
	return &targetBackend{storage: s, scope: scope, upstreams: upstreams}
}

// Forget retires the zones of a deleted DNSTarget: each is answered only while it has records.
func (s *Storage) Forget(ctx context.Context, target string) error {
	if err := s.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.turn.Release(1)
	if err := s.list(ctx); err != nil {
		return err
	}
	return s.storeZones(ctx, assignment{target: target})
}

func (s *Storage) list(ctx context.Context) error {
	number := s.listsBegun.Add(1)
	s.listedAt = time.Time{}
	list := func() (map[string]state.Document, error) {
		ctx, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		docs, err := s.store.List(ctx)
		return byName(docs), err
	}
	var (
		docs map[string]state.Document
		err  error
	)
	if s.server == nil {
		docs, err = list()
	} else {
		docs, err = s.server.applyList(list)
	}
	if err != nil {
		return fault.New(fault.StateUnreadable, "reading the stored records: %w", err)
	}
	for _, name := range allDocuments {
		if doc := docs[name]; doc.Version != s.docs[name].Version {
			s.keep(doc, stamp{digest: digestOf(doc.Data)})
			delete(s.written, name)
			s.revision++
		}
	}
	s.lastList, s.listedAt = number, time.Now()
	return nil
}

func (s *Storage) keep(doc state.Document, stamped stamp) {
	s.docs[doc.Name], s.stamps[doc.Name] = doc, stamped
	if doc.Name == zonesDocument {
		s.zones = nil
	}
}

// served returns the highest serial that this replica has answered with. Its document may be gone.
func (s *Storage) served() uint64 {
	if s.server == nil {
		return 0
	}
	return s.server.highestSerial()
}

// renewSerial writes a new serial if somebody else has changed the documents. All must have been opened.
func (s *Storage) renewSerial(ctx context.Context) error {
	if s.stamps.intact(s.served()) {
		return nil
	}
	stored, err := s.open(zonesDocument)
	if err != nil {
		return err
	}
	return s.put(ctx, zonesDocument, membersOf(stored.Zones), stored.Upstreams, nil)
}

func (s *Storage) open(document string) (content, error) {
	if document == zonesDocument && s.zones != nil {
		return *s.zones, nil
	}
	decoded, _, err := decode(s.docs[document])
	if document == zonesDocument && err == nil {
		s.zones = new(decoded)
	}
	s.serial = max(s.serial, decoded.Serial)
	s.stamps[document] = stamp{serial: decoded.Serial, checksum: decoded.Checksum, digest: s.stamps[document].digest}
	return decoded, err
}

// namesWithin returns a shard's names in some domains. With keep, the next target that reads decodes only its own.
func (s *Storage) namesWithin(document string, domains []string, keep bool) (map[string]storedName, error) {
	outside := func(name string) bool {
		_, within := dnsname.Enclosing(name, domains)
		return !within
	}
	written, ok := s.written[document]
	if !ok {
		shard, err := s.open(document)
		if err == nil && keep {
			s.written[document] = membersOf(shard.Names)
		}
		maps.DeleteFunc(shard.Names, func(name string, _ storedName) bool { return outside(name) })
		return shard.Names, err
	}
	names := map[string]storedName{}
	for _, one := range written {
		if outside(one.name) {
			continue
		}
		var held storedName
		if err := json.Unmarshal(one.value, &held); err != nil {
			return nil, err
		}
		names[one.name] = held
	}
	return names, nil
}

// editable returns a shard's members, and decodes them unless the last put left them in written.
func (s *Storage) editable(document string) (members, error) {
	if written, ok := s.written[document]; ok {
		delete(s.written, document) // The caller changes them, and its put may fail.
		return written, nil
	}
	shard, err := s.open(document)
	return membersOf(shard.Names), err
}

// put stores a document under a new serial. For a shard, changed are the names that differ.
// The error wraps backend.ErrChanged if another writer came first.
func (s *Storage) put(ctx context.Context, document string, next members, upstreams storedUpstreams, changed []authority.Name) error {
	// The clock keeps the serial rising even when all documents were lost.
	s.serial = max(s.serial+1, s.served()+1, uint64(time.Now().Unix()))
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	base := s.docs[document].Version
	s.revision++
	doc := state.Document{Name: document, Data: next.encode(document, s.serial, upstreams), Version: base}
	sealed := s.stamps.seal(document, doc.Data, s.serial)
	var err error
	if doc.Version, err = s.store.Put(ctx, doc); errors.Is(err, state.ErrConflict) {
		err = backend.ErrChanged
	}
	if err != nil {
		s.listedAt = time.Time{}
		return fault.New(fault.WriteFailed, "storing the records document %q: %w", document, err)
	}
	s.keep(doc, sealed)
	s.written[document] = slices.Clone(next) // The clone drops spare capacity.
	if s.server != nil {
		s.server.applyWrite(doc, sealed, base, changed)
	}
	return nil
}
