package authority

import (
	"encoding/binary"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/golden"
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
		"no class":       {plain[:len(plain)-2], dns.RcodeFormatError},
		"OPT as answer":  {altered(func(m *dns.Msg) { m.Answer, m.Extra = m.SetEdns0(512, false).Extra, nil }), dns.RcodeFormatError},
		"pointer loop":   {append(plain[:headerSize:headerSize], 0xC0, headerSize, 0, 1, 0, 1), dns.RcodeFormatError},
		"name too long":  {append(plain[:headerSize:headerSize], strings.Repeat("\x01a", 128)+"\x00\x00\x01\x00\x01"...), dns.RcodeFormatError},
		"missing record": {altered(func(m *dns.Msg) { m.SetEdns0(512, false) })[:len(plain)], dns.RcodeFormatError},
	} {
		reply := respond(t, oneName(t), test.message, tcp)
		if reply.Rcode != test.want || reply.Authoritative || len(reply.Answer) > 0 {
			t.Errorf("%s: want %s, got\n%v", name, dns.RcodeToString[test.want], reply)
		}
	}
	for _, ignored := range [][]byte{nil, plain[:headerSize-1], altered(func(m *dns.Msg) { m.Response = true })} {
		if response := rawResponse(oneName(t), ignored, udp); len(response) > 0 {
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
		reply := respond(t, table, pack(t, question(test.name, test.qtype)), udp)
		got := dns.RcodeToString[reply.Rcode]
		for _, rr := range append(reply.Answer, reply.Ns...) {
			got += fmt.Sprintf(" %s %s", rr.Header().Name, dns.Type(rr.Header().Rrtype))
		}
		if got != test.want {
			t.Errorf("%s %s: got %s, want %s", test.name, dns.Type(test.qtype), got, test.want)
		}
	}
}

// Each line of the input is a name and a type. The expected file also holds each response's size, and so its compression.
func TestResolve(t *testing.T) {
	table := newTable(t, everyKindOfName(), zone)
	golden.Each(t, "testdata/*.txt", func(t *testing.T, input string) string {
		text, err := os.ReadFile(input)
		must(t, err)
		var got strings.Builder
		for line := range strings.Lines(string(text)) {
			name, qtype, _ := strings.Cut(strings.TrimSpace(line), " ")
			query := pack(t, question(name, dns.StringToType[qtype]))
			reply := respond(t, table, query, udp)
			fmt.Fprintf(&got, "%s %s: %s, authoritative %t, truncated %t, %d bytes\n", reply.Question[0].Name, qtype,
				dns.RcodeToString[reply.Rcode], reply.Authoritative, reply.Truncated, len(rawResponse(table, query, udp)))
			for _, rr := range reply.Answer {
				fmt.Fprintln(&got, "  answer", rr)
			}
			for _, rr := range reply.Ns {
				fmt.Fprintln(&got, "  authority", rr)
			}
		}
		return got.String()
	})
}

func TestResponseFillsTheClientsSizeAndNoMore(t *testing.T) {
	for _, limit := range []uint16{512, 900, maxUDPSize} {
		query, largest := pack(t, question(app, dns.TypeTXT).SetEdns0(limit, false)), 0
		for size := int(limit) - 100; size < int(limit); size++ {
			table := newTable(t, map[string][]string{app: {"TXT " + strings.Repeat("x", size)}}, zone)
			whole := len(rawResponse(table, query, tcp))
			if reply := respond(t, table, query, udp); reply.Truncated != (whole > int(limit)) || reply.IsEdns0() == nil {
				t.Fatalf("an answer of %d bytes for a limit of %d:\n%v", whole, limit, reply)
			}
			largest = max(largest, len(rawResponse(table, query, udp)))
		}
		if largest != int(limit) {
			t.Errorf("the largest response has %d bytes, want %d", largest, limit)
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
		if response := rawResponse(table, message, udp); len(response) > 0 {
			var reply dns.Msg
			err := reply.Unpack(response)
			if err != nil || !reply.Response || reply.Id != binary.BigEndian.Uint16(message) || len(response) > maxUDPSize {
				t.Errorf("%x got %x: %v", message, response, err)
			}
		}
	})
}
