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
	return record.Set{Type: NS, Values: []string{ServerName(zone) + "."}, TTL: serverTTL}
}

// ServerName returns the host in a zone's NS and SOA records.
func ServerName(zone string) string { return childOf(zone, serverLabel) }

// childOf returns a name just below the apex, or the apex itself where that would be too long.
func childOf(zone, label string) string {
	if child := label + "." + zone; len(child) <= dnsname.MaxLength {
		return child
	}
	return zone
}

func newNS(zone string) *dns.NS {
	return &dns.NS{
		Hdr: dns.RR_Header{Name: zone + ".", Rrtype: dns.TypeNS, Class: dns.ClassINET, Ttl: serverTTL},
		Ns:  ServerName(zone) + ".",
	}
}

func newSOA(zone string, serial uint32) *dns.SOA {
	return &dns.SOA{
		Hdr: dns.RR_Header{Name: zone + ".", Rrtype: dns.TypeSOA, Class: dns.ClassINET, Ttl: negativeTTL},
		Ns:  ServerName(zone) + ".", Mbox: childOf(zone, mailboxLabel) + ".",
		Serial: serial, Refresh: refresh, Retry: retry, Expire: expire, Minttl: negativeTTL,
	}
}
