package authority

import (
	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dnsname"
)

// maxAliases ends CNAME loops, and chains that no resolver would follow.
const maxAliases = 16

// result is what a question is answered with.
type result struct {
	answer, authority []dns.RR
	rcode             int
	// gap, when set, is what the upstreams may know better. The other fields hold what the table alone says.
	gap *gap
}

// resolve looks a fully qualified name up in the table (RFC 1034, section 4.3.2).
func (t *Table) resolve(owner string, qtype uint16) result {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if !t.outline.Known {
		return result{rcode: dns.RcodeServerFailure}
	}
	var (
		chain    []dns.RR
		lastZone string
	)
	for range maxAliases + 1 {
		name := dnsname.Fold(owner)
		zone := t.zoneOf(name)
		switch {
		case zone == "" && chain == nil:
			return result{rcode: dns.RcodeRefused}
		case zone == "" && isAddress(qtype) && len(t.outline.Upstreams[lastZone]) > 0:
			return result{answer: chain, gap: &gap{zone: lastZone, name: owner, outside: true}}
		case zone == "":
			return result{answer: chain}
		}
		found := t.resolveIn(zone, name, owner, qtype)
		var alias *dns.CNAME
		if len(found.answer) > 0 && qtype != dns.TypeCNAME && qtype != dns.TypeANY {
			alias, _ = found.answer[0].(*dns.CNAME)
		}
		if alias == nil {
			if chain != nil && found.rcode != dns.RcodeServerFailure {
				found.answer = append(chain, found.answer...)
			}
			return found
		}
		chain, owner, lastZone = append(chain, found.answer...), alias.Target, zone
	}
	return result{rcode: dns.RcodeServerFailure}
}

// resolveIn follows no alias. name is the canonical form of owner.
func (t *Table) resolveIn(zone, name, owner string, qtype uint16) (found result) {
	// The zone's name is spelled as it was asked, so that it compresses against the question.
	apex := owner[len(name)-len(zone) : len(name)]
	shared := len(t.outline.Upstreams[zone]) > 0
	var records packed
	switch {
	case name == zone && (qtype == dns.TypeSOA || qtype == dns.TypeANY):
		found.answer, shared = []dns.RR{newSOA(apex, t.outline.Serial)}, shared && qtype == dns.TypeSOA
	case name == zone && qtype == dns.TypeNS:
		found.answer = []dns.RR{newNS(apex)}
	case shared && t.Upstreams.IsProbe(zone, name):
		found.answer, shared = probeAnswer(owner, qtype), false
	default:
		if records, found.rcode = t.find(name); shared && t.escapesWildcard(name) {
			records = ""
		}
		var err error
		if found.answer, err = unpack(owner, records, answers(records, qtype)); err != nil || found.rcode == dns.RcodeServerFailure {
			return result{rcode: dns.RcodeServerFailure}
		}
	}
	if len(found.answer) == 0 {
		found.authority = []dns.RR{newSOA(apex, t.outline.Serial)}
	}
	if shared && leavesOpen(name == zone, records, qtype) {
		found.gap = &gap{zone: zone, name: owner, noAlias: name == zone && t.records[name] != ""}
	}
	return found
}

// answers returns the test for the types among records that answer qtype.
func answers(records packed, qtype uint16) func(rrtype uint16) bool {
	if qtype == dns.TypeANY && records != "" {
		qtype, _, _ = records.cut() // One set is enough (RFC 8482, section 4.1).
	}
	return func(rrtype uint16) bool { return rrtype == qtype || rrtype == dns.TypeCNAME }
}

// zoneOf returns the closest zone at or above a name, or "".
func (t *Table) zoneOf(name string) string {
	for name != "" && !t.apexes[name] {
		name = parent(name)
	}
	return name
}

// find returns the records of a name in a zone, or those of the wildcard that covers it (RFC 4592).
func (t *Table) find(name string) (records packed, rcode int) {
	unknown := t.outline.Unknown
	if unknown != nil && unknown(name) {
		return "", dns.RcodeServerFailure
	}
	if t.exists(name) {
		return t.records[name], dns.RcodeSuccess
	}
	asked := name
	for !t.exists(name) {
		name = parent(name)
	}
	if wildcard := "*." + name; t.exists(wildcard) {
		if t.apexes[name] && asked == ServerName(name) {
			return "", dns.RcodeSuccess // Resolvers would send all of the zone's queries to the wildcard's address.
		}
		return t.records[wildcard], dns.RcodeSuccess
	}
	if unknown != nil {
		// Any name may be missing, or lie above one that is, and NXDOMAIN denies all below it (RFC 8020).
		return "", dns.RcodeServerFailure
	}
	return "", dns.RcodeNameError
}

func (t *Table) exists(name string) bool {
	_, leadsToZone := t.apexes[name]
	return leadsToZone || t.count(name) > 0
}

// parent differs from dnsname.Parent in that it knows the escaped dots that a query's labels may hold.
func parent(name string) string {
	next, last := dns.NextLabel(name, 0)
	if last {
		return ""
	}
	return name[next:]
}
