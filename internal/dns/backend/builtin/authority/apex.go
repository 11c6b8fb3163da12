package authority

import (
	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// The fixed parts of every zone's SOA and NS records. Times are in seconds.
const (
	serverLabel  = "ns"
	mailboxLabel = "hostmaster"

	serverTTL = 300
	refresh   = 300
	retry     = 60
	expire    = 14 * 24 * 3600
	// negativeTTL is short, since a name is often asked for just before it is published.
	negativeTTL = 30
)

// NS is the type of the set that NameServer returns.
const NS record.Type = "NS"

// NameServer returns the NS record that a Table serves at the apex of a zone.
func NameServer(zone string) record.Set {
	return record.Set{Type: NS, Values: []string{childOf(zone, serverLabel) + "."}, TTL: serverTTL}
}

// childOf returns a name just below the apex, or the apex itself where that would be too long.
func childOf(zone, label string) string {
	if child := label + "." + zone; len(child) <= dnsname.MaxLength {
		return child
	}
	return zone
}

// nameServerAt is NameServer for a transfer.
func nameServerAt(zone string) Name {
	server := keyOf(childOf(zone, serverLabel))
	fixed := appendFixed(nil, dns.TypeNS, serverTTL)
	return Name{key: keyOf(zone), records: string(endRecord(append(fixed, server...), fixedSize))}
}

// newSOA is appendSOA for a transfer or NOTIFY.
func newSOA(zone string, serial uint32) *dns.SOA {
	return &dns.SOA{
		Hdr: dns.RR_Header{Name: zone + ".", Rrtype: dns.TypeSOA, Class: dns.ClassINET, Ttl: negativeTTL},
		Ns:  childOf(zone, serverLabel) + ".", Mbox: childOf(zone, mailboxLabel) + ".",
		Serial: serial, Refresh: refresh, Retry: retry, Expire: expire, Minttl: negativeTTL,
	}
}

// zoneName is the place in a response where a zone's name already stands.
type zoneName struct {
	at, size int
}

func (z zoneName) appendSOA(out []byte, countAt int, serial uint32) []byte {
	out = z.begin(out, countAt, dns.TypeSOA, negativeTTL)
	dataAt := len(out)
	out = z.appendChild(z.appendChild(out, serverLabel), mailboxLabel)
	for _, number := range [...]uint32{serial, refresh, retry, expire, negativeTTL} {
		out = wire.AppendUint32(out, number)
	}
	return endRecord(out, dataAt)
}

func (z zoneName) appendNS(out []byte) []byte {
	out = z.begin(out, answersAt, dns.TypeNS, serverTTL)
	return endRecord(z.appendChild(out, serverLabel), len(out))
}

// begin appends a record of the apex up to its data. endRecord fills in the length.
func (z zoneName) begin(out []byte, countAt int, rrtype uint16, ttl uint32) []byte {
	increment(out, countAt)
	return appendFixed(appendPointer(out, z.at), rrtype, ttl)
}

func appendFixed(out []byte, rrtype uint16, ttl uint32) []byte {
	out = wire.AppendUint16(out, rrtype)
	out = wire.AppendUint16(out, dns.ClassINET)
	out = wire.AppendUint32(out, ttl)
	return wire.AppendUint16(out, 0)
}

func endRecord(out []byte, dataAt int) []byte {
	wire.PutUint16(out[dataAt-2:], uint16(len(out)-dataAt))
	return out
}

// appendChild appends the name that childOf returns.
func (z zoneName) appendChild(out []byte, label string) []byte {
	if 1+len(label)+z.size <= maxNameSize {
		out = append(append(out, byte(len(label))), label...)
	}
	return appendPointer(out, z.at)
}
