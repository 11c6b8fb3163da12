package rfc2136

import (
	"context"
	"hash/maphash"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
)

// trustSerialFor bounds how long an edit goes unseen on a server that does not raise the serial for it.
const trustSerialFor = 15 * time.Minute

// lastRead is what a Read that nothing was written after rests on.
type lastRead struct {
	at time.Time
	// zoneOf holds the server's answer for each name whose zone was asked for. It is empty for a name that the server denied.
	zoneOf map[string]string
}

// version tells one content of a zone from another. The digest does not depend on the order of the records.
type version struct {
	serial uint32
	digest uint64
}

var digestSeed = maphash.MakeSeed()

func (v *version) add(one txtmark.Record) { v.digest += maphash.Comparable(digestSeed, one) }

// noteVersions finds out whether the server changes a zone without its serial.
func (p *primary) noteVersions(found map[string]*zone) {
	for name, now := range found {
		if before := p.zones[name]; before != nil && before.version.serial == now.version.serial && before.version.digest != now.version.digest {
			p.serialsLag = true
		}
	}
}

// Unchanged implements backend.Checker. It repeats the last Read's SOA queries, so it also notices a zone that has come or gone.
func (p *primary) Unchanged(ctx context.Context) (bool, error) {
	// With zone set, the server may answer no SOA query.
	if p.last == nil || p.serialsLag || p.client.zone != "" || p.client.now().Sub(p.last.at) >= trustSerialFor {
		return false, nil
	}
	p.client.proven = false
	for asked, before := range p.last.zoneOf {
		name, serial, err := p.client.findSOA(ctx, asked)
		if err != nil && !isDenial(err) {
			return false, err
		}
		// A zone whose transfer was refused is tried again.
		if read := p.zones[name]; name != before || (name != "" && (read == nil || read.version.serial != serial)) {
			return false, nil
		}
	}
	return true, nil
}
