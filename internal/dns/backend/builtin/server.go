package builtin

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend/builtin/authority"
	"github.com/portico-k8s/portico/internal/kube/state"
)

// Listener is a UDP and a TCP socket on one address.
type Listener = authority.Listener

// Listen binds UDP and TCP. Port 0 picks one port for both.
func Listen(address string) (*Listener, error) { return authority.Listen(address) }

// Server answers DNS from the stored documents, which it learns of as a state.Follower.
type Server struct {
	table  authority.Table
	loaded atomic.Bool
	// news is raised when the secondaries may have to be told of something.
	news        signal
	notifyPause time.Duration

	mu     sync.Mutex
	copies map[string]*servedCopy
	stamps stamps
	zones  []authority.Zone
	// serial is the highest seen, so it does not fall when a document is deleted or restored.
	serial    uint64
	transfers []Transfer
	// heard counts the calls of Replace and Update.
	heard uint64
}

// servedCopy is what the server holds of one document.
type servedCopy struct {
	version string
	names   []authority.Name
	// damaged is set while the stored document cannot be read, and blind if no earlier one was read either.
	damaged, blind bool
	// ahead is set while the copy came from the local Storage and the watch has not caught up.
	ahead   bool
	heardAt uint64
}

// NewServer returns a server that answers SERVFAIL until the first Replace.
func NewServer() *Server {
	server := &Server{copies: map[string]*servedCopy{}, stamps: stamps{}, news: newSignal(), notifyPause: notifyPause}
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
	s.show(nil, nil, true)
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
	s.heard++
	held.heardAt = s.heard
	if doc.Version == "" || doc.Version != held.version {
		decoded, names, err := decode(doc)
		if held.ahead && decoded.Serial < s.stamps[doc.Name].serial {
			return
		}
		s.install(doc, decoded, names, err)
	}
	held.ahead = false
}

// wrote serves a document that the local Storage has just put, unless the watch was quicker.
// For a shard, changed are the names in which it differs from the version base.
func (s *Server) wrote(doc state.Document, sealed stamp, base string, changed []authority.Name) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch held := s.copies[doc.Name]; {
	case s.stamps[doc.Name].serial >= sealed.serial:
	case len(changed) > 0 && held.version == base:
		s.serial, s.stamps[doc.Name] = max(s.serial, sealed.serial), sealed
		held.version, held.ahead = doc.Version, true
		held.names = authority.Overlay(held.names, changed)
		s.show(nil, changed, s.Loaded())
	default:
		s.runAhead(doc)
	}
}

func (s *Server) runAhead(doc state.Document) {
	decoded, names, damage := decode(doc)
	s.install(doc, decoded, names, damage)
	s.copies[doc.Name].ahead = true
}

// catchUp runs list, and serves the documents of which the watch has told nothing since list began.
// It is how edits to a folder arrive, and it ends the wait for a write that a broken watch skipped.
func (s *Server) catchUp(list func() (map[string]state.Document, error)) (map[string]state.Document, error) {
	s.mu.Lock()
	began := s.heard
	s.mu.Unlock()
	listed, err := list()
	if err != nil || !s.Loaded() {
		return listed, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range allDocuments {
		if doc, held := listed[name], s.copies[name]; held.heardAt <= began && held.version != doc.Version {
			s.runAhead(doc)
		}
	}
	return listed, nil
}

// install serves a decoded document. In place of a damaged one, the last good one stays.
func (s *Server) install(doc state.Document, decoded content, names []authority.Name, damage error) {
	held := s.copies[doc.Name]
	held.blind = damage != nil && (held.blind || held.version == "")
	held.version, held.damaged = doc.Version, damage != nil
	s.stamps[doc.Name] = stamp{serial: decoded.Serial, checksum: decoded.Checksum, digest: digestOf(doc.Data)}
	if held.damaged {
		s.show(nil, nil, s.Loaded())
		return
	}
	s.serial = max(s.serial, decoded.Serial)
	if doc.Name == zonesDocument {
		s.zones = nil
		for _, zone := range slices.Sorted(maps.Keys(decoded.Zones)) {
			s.zones = append(s.zones, authority.Zone{Name: zone, Retired: len(decoded.Zones[zone]) == 0})
		}
	}
	s.show(held.names, names, s.Loaded())
	held.names = names
}

func (s *Server) show(removed, added []authority.Name, loaded bool) {
	s.table.Update(removed, added, s.outline(loaded))
	if len(s.transfers) > 0 {
		s.news.raise()
	}
}

func (s *Server) outline(loaded bool) authority.Outline {
	outline := authority.Outline{
		Known:  loaded && !s.copies[zonesDocument].blind,
		Zones:  s.zones,
		Serial: uint32(s.serial), // SOA serials wrap around (RFC 1982).
		Intact: s.stamps.intact(s.serial) && !s.copies[zonesDocument].damaged,
	}
	blind := map[string]bool{}
	for _, shard := range shardDocuments {
		if held := s.copies[shard]; held.damaged {
			blind[shard] = held.blind
		}
	}
	if len(blind) > 0 {
		outline.Unknown = func(name string) bool { return blind[shardOf(name)] }
	}
	return outline
}
