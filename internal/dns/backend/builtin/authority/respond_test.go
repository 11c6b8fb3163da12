package authority

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

func TestMessagesThatAreNotLookedUp(t *testing.T) {
	plain := pack(t, question(app, dns.TypeA))
	altered := func(alter func(*dns.Msg)) []byte {
		message := question(app, dns.TypeA)
		alter(message)
		return pack(t, message)
	}
	for name, test := range map[string]struct {
		message []byte
		want    int
	}{
		"AXFR":           {pack(t, new(dns.Msg).SetAxfr(zone+".")), dns.RcodeRefused},
		"IXFR":           {pack(t, new(dns.Msg).SetIxfr(zone+".", 1, "a.", "b.")), dns.RcodeRefused},
		"UPDATE":         {pack(t, new(dns.Msg).SetUpdate(zone+".")), dns.RcodeRefused},
		"NOTIFY":         {pack(t, new(dns.Msg).SetNotify(zone+".")), dns.RcodeRefused},
		"the root":       {pack(t, question("", dns.TypeNS)), dns.RcodeRefused},
		"STATUS":         {altered(func(m *dns.Msg) { m.Opcode = dns.OpcodeStatus }), dns.RcodeNotImplemented},
		"two questions":  {altered(func(m *dns.Msg) { m.Question = append(m.Question, m.Question...) }), dns.RcodeFormatError},
		"two OPTs":       {altered(func(m *dns.Msg) { m.SetEdns0(512, false).SetEdns0(512, false) }), dns.RcodeFormatError},
		"cut question":   {plain[:len(plain)-1], dns.RcodeFormatError},
		"pointer loop":   {append(plain[:headerSize:headerSize], pointerTag, headerSize, 0, 1, 0, 1), dns.RcodeFormatError},
		"name too long":  {append(plain[:headerSize:headerSize], strings.Repeat("\x01a", 128)+"\x00\x00\x01\x00\x01"...), dns.RcodeFormatError},
		"missing record": {altered(func(m *dns.Msg) { m.SetEdns0(512, false) })[:len(plain)], dns.RcodeFormatError},
	} {
		if reply := respond(t, oneName(t), test.message, TCP); reply.Rcode != test.want || reply.Authoritative || len(reply.Answer) > 0 {
			t.Errorf("%s: want %s, got\n%v", name, dns.RcodeToString[test.want], reply)
		}
	}
	for _, ignored := range [][]byte{nil, plain[:headerSize-1], altered(func(m *dns.Msg) { m.Response = true })} {
		if response := oneName(t).Respond(nil, ignored, UDP); len(response) > 0 {
			t.Errorf("%x was answered", ignored)
		}
	}
}

// These are the answers that differ from BIND's on purpose, or that need several zones.
func TestAnswers(t *testing.T) {
	table := newTable(t, map[string][]string{
		app:               {"A 192.0.2.1", "A 192.0.2.2", "TXT text"},
		"*." + zone:       {"A 192.0.2.3"},
		"www.lab.example": {"CNAME " + app},
	}, zone, "lab.example", "child.gap."+zone, dnsdriver.LongestName)
	for _, test := range []struct {
		name  string
		qtype uint16
		want  string
	}{
		{app, dns.TypeANY, "NOERROR app.home.example. A app.home.example. A"},
		{"aPp.Home.example", dns.TypeTXT, "NOERROR aPp.Home.example. TXT"},
		{"www.lab.example", dns.TypeANY, "NOERROR www.lab.example. CNAME"},
		{"www.lab.example", dns.TypeTXT, "NOERROR www.lab.example. CNAME app.home.example. TXT"},
		{"www.lab.example", dns.TypeMX, "NOERROR www.lab.example. CNAME home.example. SOA"},
		{"gap." + zone, dns.TypeA, "NOERROR home.example. SOA"},
		{"x.child.gap." + zone, dns.TypeA, "NXDOMAIN child.gap.home.example. SOA"},
		{dnsdriver.LongestName, dns.TypeSOA, "NOERROR " + dnsdriver.LongestName + ". SOA"},
	} {
		reply := respond(t, table, pack(t, question(test.name, test.qtype)), UDP)
		got := dns.RcodeToString[reply.Rcode]
		for _, rr := range append(reply.Answer, reply.Ns...) {
			got += fmt.Sprintf(" %s %s", rr.Header().Name, dns.Type(rr.Header().Rrtype))
		}
		if got != test.want {
			t.Errorf("%s %s: got %s, want %s", test.name, dns.Type(test.qtype), got, test.want)
		}
	}
}

func TestResponseFillsTheClientsSizeAndNoMore(t *testing.T) {
	for _, limit := range []uint16{512, 900, maxUDPSize} {
		query, largest := pack(t, question(app, dns.TypeTXT).SetEdns0(limit, false)), 0
		for size := int(limit) - 100; size < int(limit); size++ {
			table := newTable(t, map[string][]string{app: {"TXT " + strings.Repeat("x", size)}}, zone)
			whole := len(table.Respond(nil, query, TCP))
			if reply := respond(t, table, query, UDP); reply.Truncated != (whole > int(limit)) || reply.IsEdns0() == nil {
				t.Fatalf("an answer of %d bytes for a limit of %d:\n%v", whole, limit, reply)
			}
			largest = max(largest, len(table.Respond(nil, query, UDP)))
		}
		if largest != int(limit) {
			t.Errorf("the largest response has %d bytes, want %d", largest, limit)
		}
	}
}

func TestQueriesAllocateNothing(t *testing.T) {
	table, buffer := oneName(t), make([]byte, maxUDPSize)
	for _, name := range []string{app, strings.Repeat("absent.", 10) + zone} {
		query := pack(t, question(name, dns.TypeA).SetEdns0(maxUDPSize, false))
		if count := testing.AllocsPerRun(100, func() { table.Respond(buffer, query, UDP) }); count > 0 {
			t.Errorf("%s: %v allocations", name, count)
		}
	}
}

func FuzzRespond(f *testing.F) {
	table := newTable(f, map[string][]string{app: {"A 192.0.2.1"}, "*.w." + zone: {"CNAME x.w." + zone}, "c." + zone: {"CNAME " + app}}, zone)
	for _, name := range []string{app, zone, "a.w." + zone, "c." + zone, "absent." + zone} {
		f.Add(pack(f, question(name, dns.TypeA).SetEdns0(maxUDPSize, true)))
	}
	table.SetGrants([]Grant{{ourKey, []string{zone}}})
	signed, _ := sign(f, ixfr(1), ourKey, time.Now())
	f.Add(signed)
	emptySignature := question(app, dns.TypeA)
	emptySignature.Extra = []dns.RR{&dns.RFC3597{Hdr: dns.RR_Header{Name: ourKey.Name, Rrtype: dns.TypeTSIG, Class: dns.ClassANY}}}
	f.Add(pack(f, emptySignature))
	f.Fuzz(func(t *testing.T, message []byte) {
		if response := table.Respond(nil, message, UDP); len(response) > 0 {
			var reply dns.Msg
			if err := reply.Unpack(response); err != nil || !reply.Response || reply.Id != wire.Uint16(message) || len(response) > maxUDPSize {
				t.Errorf("%x got %x: %v", message, response, err)
			}
		}
	})
}
