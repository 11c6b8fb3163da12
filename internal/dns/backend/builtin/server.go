package builtin

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/portico-k8s/portico/internal/dns/backend/builtin/authority"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// Listener is a UDP and a TCP socket on one address.
type Listener = authority.Listener

// Listen binds UDP and TCP. Port 0 picks one port for both.
func Listen(address string) (*Listener, error) { return authority.Listen(address) }

// Server answers DNS from the stored documents, which it learns of as a state.Follower.
type Server struct {
	table  authority.Table
	loaded atomic.Bool
	// changed wakes the goroutine that sends NOTIFY.
	changed store.Signal
	// sendNotify is authority.Notify, except in tests.
	sendNotify notifyFunc

	mu     sync.Mutex
	copies map[string]*servedCopy
	stamps stamps
	zones  []authority.Zone
	// upstreams holds those of each zone.
	upstreams map[string][]string
	// serial is the highest seen, so it does not fall when a document is deleted or restored.
	serial    uint64
	transfers []Transfer
	// watchEvents counts the documents that Replace and Update have delivered.
	watchEvents uint64
}

// servedCopy is what the server holds of one document.
type servedCopy struct {
	version string
	names   []string
	// damaged is set while the stored document cannot be read, and unknown if no earlier version was read either.
	damaged, unknown bool
	// ahead is set while the copy came from the local Storage and the watch has not caught up.
	ahead bool
	// lastEvent is the value of watchEvents when the watch last delivered the document.
	lastEvent uint64
}

// NewServer returns a server that answers SERVFAIL until the first Replace.
func NewServer() *Server {
	server := &Server{copies: map[string]*servedCopy{}, stamps: stamps{}, changed: store.NewSignal(), sendNotify: authority.Notify}
	for _, name := range allDocuments {
		server.copies[name] = &servedCopy{}
	}
	return server
}

// Serve answers queries and sends NOTIFY until ctx ends, and then closes the listener.
func (s *Server) Serve(ctx context.Context, listener *Listener) error {
	var notifying sync.WaitGroup
	defer notifying.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	notifying.Go(func() { s.notify(ctx) })
	return s.table.Serve(ctx, listener)
}

func (s *Server) highestSerial() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.serial
}

// Loaded reports whether the stored documents have been read.
func (s *Server) Loaded() bool { return s.loaded.Load() }

// Replace implements state.Follower.
func (s *Server) Replace(docs []state.Document) {
	s.mu.Lock()
	defer s.mu.Unlock()
	listed := byName(docs)
	for _, name := range allDocuments {
		s.follow(listed[name])
	}
	s.publish(nil, nil, true)
	s.loaded.Store(true)
}

// Update implements state.Follower.
func (s *Server) Update(doc state.Document) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if doc.Data == nil {
		doc.Version = ""
	}
	if s.copies[doc.Name] != nil {
		s.follow(doc)
	}
}

// byName returns every document of the format, whether it is stored or not.
func byName(docs []state.Document) map[string]state.Document {
	named := make(map[string]state.Document, len(allDocuments))
	for _, name := range allDocuments {
		named[name] = state.Document{Name: name}
	}
	for _, doc := range docs {
		named[doc.Name] = doc
	}
	return named
}

// follow takes a document from the watch, unless it is older than a local write.
func (s *Server) follow(doc state.Document) {
	held := s.copies[doc.Name]
	s.watchEvents++
	held.lastEvent = s.watchEvents
	if doc.Version == "" || doc.Version != held.version {
		decoded, names, err := decode(doc)
		if held.ahead && decoded.Serial < s.stamps[doc.Name].serial {
			return
		}
		s.install(doc, decoded, names, err)
	}
	held.ahead = false
}

// applyWrite serves a document that the local Storage has just put, unless the watch has already delivered it.
// For a shard, changed are the names in which it differs from the version base.
func (s *Server) applyWrite(doc state.Document, sealed stamp, base string, changed []authority.Name) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch held := s.copies[doc.Name]; {
	case s.stamps[doc.Name].serial >= sealed.serial:
	case len(changed) > 0 && held.version == base:
		s.serial, s.stamps[doc.Name] = max(s.serial, sealed.serial), sealed
		held.version, held.ahead = doc.Version, true
		held.names = withChanges(held.names, changed)
		s.publish(nil, changed, s.Loaded())
	default:
		s.installAhead(doc)
	}
}

// installAhead serves a document before the watch has delivered it.
func (s *Server) installAhead(doc state.Document) {
	decoded, names, damage := decode(doc)
	s.install(doc, decoded, names, damage)
	s.copies[doc.Name].ahead = true
}

// applyList runs list, and serves each listed document that the watch has not delivered in the meantime.
// Edits to a state folder arrive this way. So does a document that replaced a local write while the watch was down.
func (s *Server) applyList(list func() (map[string]state.Document, error)) (map[string]state.Document, error) {
	s.mu.Lock()
	began := s.watchEvents
	s.mu.Unlock()
	listed, err := list()
	if err != nil || !s.Loaded() {
		return listed, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range allDocuments {
		if doc, held := listed[name], s.copies[name]; held.lastEvent <= began && held.version != doc.Version {
			s.installAhead(doc)
		}
	}
	return listed, nil
}

// install serves a decoded document. In place of a damaged one, the last good one stays.
func (s *Server) install(doc state.Document, decoded content, names []authority.Name, damage error) {
	held := s.copies[doc.Name]
	held.unknown = damage != nil && (held.unknown || held.version == "")
	held.version, held.damaged = doc.Version, damage != nil
	s.stamps[doc.Name] = stamp{serial: decoded.Serial, checksum: decoded.Checksum, digest: digestOf(doc.Data)}
	if held.damaged {
		s.publish(nil, nil, s.Loaded())
		return
	}
	s.serial = max(s.serial, decoded.Serial)
	if doc.Name == zonesDocument {
		s.zones, s.upstreams = nil, decoded.Upstreams.byZone()
		for _, zone := range slices.Sorted(maps.Keys(decoded.Zones)) {
			s.zones = append(s.zones, authority.Zone{Name: zone, Retired: len(decoded.Zones[zone]) == 0})
		}
	}
	removed := make([]authority.Name, len(held.names))
	for i, name := range held.names {
		removed[i].Name = name
	}
	s.publish(removed, names, s.Loaded())
	held.names = withChanges(nil, names)
}

// withChanges returns the names that have records after some changes.
func withChanges(names []string, changed []authority.Name) []string {
	isChanged := make(map[string]bool, len(changed))
	var kept []string
	for _, one := range changed {
		isChanged[one.Name] = true
		if one.HasRecords() {
			kept = append(kept, one.Name)
		}
	}
	return slices.Concat(slices.DeleteFunc(names, func(name string) bool { return isChanged[name] }), kept)
}

func (s *Server) publish(removed, added []authority.Name, loaded bool) {
	s.table.Update(removed, added, s.outline(loaded))
	if len(s.transfers) > 0 {
		s.changed.Notify()
	}
}

func (s *Server) outline(loaded bool) authority.Outline {
	outline := authority.Outline{
		Known:     loaded && !s.copies[zonesDocument].unknown,
		Zones:     s.zones,
		Upstreams: s.upstreams,
		Serial:    uint32(s.serial), // SOA serials wrap around (RFC 1982).
		Intact:    s.stamps.intact(s.serial) && !s.copies[zonesDocument].damaged,
	}
	unknown := map[string]bool{}
	for _, shard := range shardDocuments {
		if held := s.copies[shard]; held.damaged {
			unknown[shard] = held.unknown
		}
	}
	if len(unknown) > 0 {
		outline.Unknown = func(name string) bool { return unknown[shardOf(name)] }
	}
	return outline
}
