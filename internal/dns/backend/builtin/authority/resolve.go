package authority

import (
	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dnsname"
)

// maxAliases ends CNAME loops, and chains that no resolver would follow.
const maxAliases = 16

// resolve returns the answer and authority sections for a question (RFC 1034, section 4.3.2).
func (t *Table) resolve(question dns.Question) (answer, authority []dns.RR, rcode int) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if !t.outline.Known {
		return nil, nil, dns.RcodeServerFailure
	}
	owner, qtype := question.Name, question.Qtype
	for aliases := range maxAliases + 1 {
		name := dnsname.Fold(owner)
		zone := t.zoneOf(name)
		// The zone's name is spelled as it was asked, so that it compresses against the question.
		apex := owner[len(name)-len(zone) : len(name)]
		switch {
		case zone == "" && aliases == 0:
			return nil, nil, dns.RcodeRefused
		case zone == "":
			return answer, nil, dns.RcodeSuccess
		case name == zone && (qtype == dns.TypeSOA || qtype == dns.TypeANY):
			return append(answer, newSOA(apex, t.outline.Serial)), nil, dns.RcodeSuccess
		case name == zone && qtype == dns.TypeNS:
			return append(answer, newNS(apex)), nil, dns.RcodeSuccess
		}

		records, rcode := t.find(name)
		matches, err := unpack(owner, records, answers(records, qtype))
		if err != nil || rcode == dns.RcodeServerFailure {
			return nil, nil, dns.RcodeServerFailure
		}
		if len(matches) == 0 {
			return answer, []dns.RR{newSOA(apex, t.outline.Serial)}, rcode
		}
		answer = append(answer, matches...)
		alias, isAlias := matches[0].(*dns.CNAME)
		if !isAlias || qtype == dns.TypeCNAME || qtype == dns.TypeANY {
			return answer, nil, rcode
		}
		owner = alias.Target
	}
	return nil, nil, dns.RcodeServerFailure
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
