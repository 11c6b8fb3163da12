// Package builtin is the backend in which Portico answers DNS itself.
// The leader writes documents through a Storage, and on every replica a Server follows and serves them.
package builtin

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/portico-k8s/portico/internal/dns/backend/builtin/authority"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// These are part of the stored format.
const (
	formatVersion = 1
	// upstreamsVersion is that of a zones document with upstreams. Without any it keeps formatVersion, which earlier releases read.
	upstreamsVersion = 2
	shardCount       = 64
	zonesDocument    = "zones"
)

var (
	shardDocuments = func() []string {
		names := make([]string, shardCount)
		for i := range names {
			names[i] = fmt.Sprintf("names-%02x", i)
		}
		return names
	}()
	allDocuments = append([]string{zonesDocument}, shardDocuments...)
)

// shardOf returns the document in which a name is stored.
func shardOf(name string) string {
	return shardDocuments[sha256.Sum256([]byte(name))[0]%shardCount]
}

// content is a decoded document. The zones document has Zones, and a shard has Names.
type content struct {
	Version int `json:"version"`
	// Serial is above that of every document written before.
	Serial uint64 `json:"serial"`
	// Checksum is that of all documents just after this one was written.
	Checksum string `json:"checksum"`
	// Zones holds the DNSTargets that have each zone as a domain. A zone with none is retired.
	Zones map[string][]string   `json:"zones,omitzero"`
	Names map[string]storedName `json:"names,omitzero"`
	// Upstreams is only in the zones document.
	Upstreams storedUpstreams `json:"upstreams,omitzero"`
}

// decode reads and checks a document, and returns its names as they are served.
// One that is not stored is empty.
func decode(doc state.Document) (content, []authority.Name, error) {
	if doc.Data == nil && doc.Version == "" {
		return content{Version: formatVersion, Zones: map[string][]string{}, Names: map[string]storedName{}}, nil, nil
	}
	var decoded content
	text := bytes.TrimPrefix(doc.Data, []byte("\uFEFF")) // Some editors begin a file with it.
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields() // Rewriting the document would lose them.
	err := decoder.Decode(&decoded)
	if latest := latestVersion(doc.Name); decoded.Version > latest {
		return content{}, nil, fault.New(fault.StateUnreadable,
			"the stored records document %q has format %d, and this Portico reads format %d; run the later Portico that wrote it",
			doc.Name, decoded.Version, latest)
	}
	if err == nil && len(bytes.TrimSpace(text[decoder.InputOffset():])) > 0 {
		err = errors.New("text follows its end")
	}
	var names []authority.Name
	if err == nil {
		names, err = decoded.compile(doc.Name)
	}
	if err != nil {
		return content{}, nil, fault.New(fault.StateUnreadable,
			"the stored records document %q is damaged (%w); restore it, or delete it to have it written anew from today's claims", doc.Name, err)
	}
	return decoded, names, nil
}

func latestVersion(document string) int {
	if document == zonesDocument {
		return upstreamsVersion
	}
	return formatVersion
}

func (c content) compile(document string) ([]authority.Name, error) {
	isZones := document == zonesDocument
	switch {
	case c.Version < formatVersion:
		return nil, errors.New("it states no format version")
	case c.Upstreams != nil && c.Version < upstreamsVersion:
		return nil, errors.New(`"upstreams" belongs in format 2 of the zones document`)
	case isZones != (c.Zones != nil) || isZones == (c.Names != nil):
		return nil, errors.New(`"zones" belongs in the zones document, and "names" in each other one`)
	}
	for zone := range c.Zones {
		if err := dnsname.CheckCanonical(zone); err != nil {
			return nil, err
		}
	}
	if err := c.Upstreams.check(); err != nil {
		return nil, err
	}
	names := make([]authority.Name, 0, len(c.Names))
	for name, stored := range c.Names {
		if shard := shardOf(name); shard != document {
			return nil, fmt.Errorf("%q belongs in %s", name, shard)
		}
		compiled, err := stored.compile(name)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		names = append(names, compiled)
	}
	return names, nil
}
