package authority

import (
	"context"
	"slices"
	"strings"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend/builtin/upstream"
	"github.com/portico-k8s/portico/internal/dnsname"
)

const (
	// maxWaiting bounds the queries that wait for upstreams, and with them goroutines and sockets.
	maxWaiting = 512
	// maxLookups bounds how often one query's chain of aliases may lead upstream.
	maxLookups = 3
)

// gap is the part of an answer that the upstreams are asked for.
type gap struct {
	// zone is the one whose upstreams are asked, and name is fully qualified.
	zone, name string
	// outside is set for an alias's target that is in no zone.
	outside bool
	// noAlias is set at an apex that has records, beside which no CNAME can stand.
	noAlias bool
}

// leavesOpen reports whether a zone's upstreams have the say on a type at a name, given the records that the table finds for it.
func leavesOpen(isApex bool, records packed, qtype uint16) bool {
	switch {
	case !isApex || records == "":
		return records == ""
	case records.has(qtype) || records.has(dns.TypeCNAME):
		return false
	case isAddress(qtype) || qtype == dns.TypeHTTPS || qtype == dns.TypeSVCB: // The last two carry addresses too.
		return !records.has(dns.TypeA) && !records.has(dns.TypeAAAA)
	}
	return true
}

// escapesWildcard reports whether a name has a label such as _acme-challenge below the closest name that exists.
// It is no host, so no wildcard is meant for it.
func (t *Table) escapesWildcard(name string) bool {
	for ; !t.exists(name); name = parent(name) {
		if strings.HasPrefix(name, "_") {
			return true
		}
	}
	return false
}

func probeAnswer(owner string, qtype uint16) []dns.RR {
	if qtype != dns.TypeTXT {
		return nil
	}
	return []dns.RR{&dns.TXT{Hdr: dns.RR_Header{Name: owner, Rrtype: dns.TypeTXT, Class: dns.ClassINET}, Txt: []string{upstream.ProbeText}}}
}

// complete fills a result's gaps.
func (t *Table) complete(ctx context.Context, found result, qtype uint16) result {
	if qtype == dns.TypeANY {
		qtype = dns.TypeA // One set is enough (RFC 8482, section 4.1), and a small one amplifies nothing.
	}
	for lookups := 0; found.gap != nil && lookups < maxLookups; lookups++ {
		reply, err := t.Upstreams.Ask(ctx, found.gap.zone, found.gap.name, qtype)
		if err != nil {
			break
		}
		found = t.fill(found, reply, qtype)
	}
	return found.unfilled()
}

// unfilled is the response if no upstream tells. A resolver may still follow an alias itself, but nothing is denied unseen.
func (r result) unfilled() result {
	if r.gap == nil || r.gap.outside {
		return r
	}
	return result{rcode: dns.RcodeServerFailure}
}

// fill takes from a reply only the chain of aliases that begins at the gap, and the records at its end.
// Where that chain comes to a name that the table holds, the table's records go on from there.
func (t *Table) fill(local result, reply *dns.Msg, qtype uint16) result {
	at := *local.gap
	local.gap = nil
	end, owner := local, at.name
	for range maxAliases {
		if records := recordsAt(reply.Answer, owner, qtype); len(records) > 0 && (qtype != dns.TypeCNAME || !at.noAlias) {
			return result{answer: slices.Concat(end.aliases(), records)}
		}
		aliases := recordsAt(reply.Answer, owner, dns.TypeCNAME)
		if len(aliases) == 0 || at.noAlias {
			return denied(end, reply)
		}
		answer := append(end.aliases(), aliases[0])
		owner = aliases[0].(*dns.CNAME).Target
		end = t.resolve(owner, qtype)
		if end.rcode == dns.RcodeRefused {
			end = result{answer: answer}
			continue
		}
		end.answer = append(answer, end.answer...)
		switch {
		case end.rcode == dns.RcodeServerFailure:
			return result{rcode: end.rcode}
		case end.gap == nil || end.gap.zone != at.zone || end.gap.name != owner || at.outside:
			return end
		}
		at, end.gap = *end.gap, nil
	}
	return result{rcode: dns.RcodeServerFailure}
}

// aliases leaves out the SOA or NS record with which the table would end the answer.
func (r result) aliases() []dns.RR {
	return slices.DeleteFunc(slices.Clone(r.answer), func(rr dns.RR) bool { return rr.Header().Rrtype != dns.TypeCNAME })
}

// denied is the result where a reply has nothing for the last name of a chain. local is what the table alone says of it.
func denied(local result, reply *dns.Msg) result {
	// After NXDOMAIN the name may still exist here, for the names below it. One outside the zones may be known to the client's resolver.
	if reply.Rcode == dns.RcodeSuccess {
		local.rcode = dns.RcodeSuccess
	}
	return local
}

// recordsAt returns copies, under the owner as it is spelled here.
func recordsAt(section []dns.RR, owner string, rrtype uint16) (records []dns.RR) {
	for _, rr := range section {
		if header := rr.Header(); header.Rrtype == rrtype && header.Class == dns.ClassINET && header.Rdlength > 0 &&
			dnsname.Fold(header.Name) == dnsname.Fold(owner) {
			rr = dns.Copy(rr)
			rr.Header().Name = owner
			records = append(records, rr)
		}
	}
	return records
}

// pending is the rest of a response that needs the upstreams. It sends the response, and then frees its place among maxWaiting.
type pending func(ctx context.Context) error

// postpone returns nil if too many queries are waiting.
func (t *Table) postpone(found result, qtype uint16, send func(result) error) pending {
	if t.waiting.Add(1) > maxWaiting {
		t.waiting.Add(-1)
		upstream.Overflows.Inc()
		return nil
	}
	return func(ctx context.Context) error {
		defer t.waiting.Add(-1)
		return send(t.complete(ctx, found, qtype))
	}
}
