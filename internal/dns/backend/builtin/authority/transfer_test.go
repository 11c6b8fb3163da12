package authority

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
)

var (
	ourKey = Key{Name: "transfer.", Algorithm: dns.HmacSHA256, Secret: "b3Vycw=="}
	// sameName is another DNSTarget's key.
	sameName = Key{Name: ourKey.Name, Algorithm: ourKey.Algorithm, Secret: "dGhlaXJz"}
)

func offering(t testing.TB, records map[string][]string) *Table {
	t.Helper()
	table := newTable(t, records, zone, "lab.example")
	table.SetGrants([]Grant{{sameName, []string{"lab.example"}}, {ourKey, []string{zone, "unstored.example"}}})
	return table
}

func sign(t testing.TB, query *dns.Msg, key Key, at time.Time) (message []byte, mac string) {
	t.Helper()
	message, mac, err := dns.TsigGenerate(query.SetTsig(key.Name, key.Algorithm, rdata.Fudge, at.Unix()), key.Secret, "", false)
	must(t, err)
	return message, mac
}

func axfr(name string) *dns.Msg { return new(dns.Msg).SetAxfr(name + ".") }

func ixfr(serial uint32) *dns.Msg { return new(dns.Msg).SetIxfr(zone+".", serial, "a.", "b.") }

func TestSignedQueries(t *testing.T) {
	table := offering(t, map[string][]string{app: {"A 192.0.2.1", "TXT " + strings.Repeat("x", 420)}})
	const whole = "NOERROR SOA NS A TXT SOA"
	for name, test := range map[string]struct {
		query     *dns.Msg
		transport network
		want      string
	}{
		"SOA":                        {question(zone, dns.TypeSOA), udp, "NOERROR SOA"},
		"SOA with EDNS":              {question(zone, dns.TypeSOA).SetEdns0(maxUDPSize, false), udp, "NOERROR SOA"},
		"absent name":                {question("absent."+zone, dns.TypeA), tcp, "NXDOMAIN"},
		"no room for the signature":  {question(app, dns.TypeTXT), udp, "NOERROR truncated"},
		"AXFR":                       {axfr("Home.Example"), tcp, whole},
		"AXFR over UDP":              {axfr(zone), udp, "FORMERR"},
		"AXFR below the apex":        {axfr(app), tcp, "REFUSED"},
		"AXFR of another key's zone": {axfr("lab.example"), tcp, "REFUSED"},
		"AXFR of no zone yet":        {axfr("unstored.example"), tcp, "REFUSED"},
		"IXFR, behind":               {ixfr(6), tcp, whole},
		"IXFR, behind a wrap":        {ixfr(1<<32 - 1), tcp, whole},
		"IXFR, current":              {ixfr(7), tcp, "NOERROR SOA"},
		"IXFR, ahead":                {ixfr(8), tcp, "NOERROR SOA"},
		"IXFR over UDP":              {ixfr(6), udp, "NOERROR SOA"},
		"IXFR with no SOA":           {question(zone, dns.TypeIXFR), tcp, "FORMERR"},
		"UPDATE":                     {new(dns.Msg).SetUpdate(zone + "."), tcp, "REFUSED"},
	} {
		message, mac := sign(t, test.query, ourKey, time.Now())
		reply := respond(t, table, message, test.transport)
		got := dns.RcodeToString[reply.Rcode]
		for _, rr := range reply.Answer {
			got += " " + dns.Type(rr.Header().Rrtype).String()
		}
		if reply.Truncated {
			got += " truncated"
		}
		err := dns.TsigVerify(rawResponse(table, message, test.transport), ourKey.Secret, mac, false)
		if got != test.want || err != nil || (reply.IsEdns0() == nil) != (test.query.IsEdns0() == nil) {
			t.Errorf("%s: want %s; the signature: %v; got\n%v", name, test.want, err, reply)
		}
	}
}

func TestSignaturesThatAreNotAccepted(t *testing.T) {
	table := offering(t, nil)
	for name, test := range map[string]struct {
		key  Key
		age  time.Duration
		want uint16
	}{
		"unknown name":    {Key{"other.", ourKey.Algorithm, ourKey.Secret}, 0, dns.RcodeBadKey},
		"other algorithm": {Key{ourKey.Name, dns.HmacSHA1, ourKey.Secret}, 0, dns.RcodeBadKey},
		"wrong secret":    {Key{ourKey.Name, ourKey.Algorithm, "d3Jvbmc="}, 0, dns.RcodeBadSig},
		"an hour old":     {ourKey, time.Hour, dns.RcodeBadTime},
	} {
		message, _ := sign(t, axfr(zone), test.key, time.Now().Add(-test.age))
		reply := respond(t, table, message, tcp)
		tsig := reply.IsTsig()
		if reply.Rcode != dns.RcodeNotAuth || len(reply.Answer) > 0 || tsig == nil ||
			tsig.Error != test.want || (tsig.MAC != "") != (test.want == dns.RcodeBadTime) {
			t.Errorf("%s: want %s, got\n%v", name, dns.RcodeToString[int(test.want)], reply)
		}
	}
	misplaced := axfr(zone).SetTsig(ourKey.Name, ourKey.Algorithm, rdata.Fudge, 1).SetEdns0(maxUDPSize, false)
	for query, want := range map[*dns.Msg]int{misplaced: dns.RcodeFormatError, axfr(zone): dns.RcodeRefused, ixfr(6): dns.RcodeRefused} {
		if reply := respond(t, table, pack(t, query), tcp); reply.Rcode != want || len(reply.Answer) > 0 {
			t.Errorf("want %s, got\n%v", dns.RcodeToString[want], reply)
		}
	}
}

func TestSlowTransferHoldsUpNothingAndSeesNoChange(t *testing.T) {
	records := manyNames()
	table := offering(t, records)
	var everything []Name
	for name := range records {
		everything = append(everything, Name{Name: name})
	}
	var got []dns.RR
	receive := func(response []byte) error {
		// This would deadlock if the transfer still held the lock.
		table.Update(everything, nil, Outline{Known: true, Serial: 8, Zones: []Zone{{Name: zone}}})
		everything = nil
		if respond(t, table, pack(t, question("host1."+zone, dns.TypeA)), udp).Rcode != dns.RcodeNameError {
			t.Error("a query did not see the change")
		}
		var reply dns.Msg
		must(t, reply.Unpack(response))
		got = append(got, reply.Answer...)
		return nil
	}
	message, _ := sign(t, axfr(zone), ourKey, time.Now())
	_, failure := table.respond(message, tcp, receive)
	must(t, failure)
	if last := got[len(got)-1]; len(got) != len(records)+3 || fmt.Sprint(last) != fmt.Sprint(newSOA(zone, 7)) {
		t.Errorf("got %d records, ending with %v", len(got), last)
	}
}

func BenchmarkTransfer(b *testing.B) {
	table := offering(b, manyNames())
	b.Run("snapshot", func(b *testing.B) {
		for b.Loop() {
			table.contents(zone)
		}
	})
	b.Run("whole", func(b *testing.B) {
		message, _ := sign(b, axfr(zone), ourKey, time.Now())
		for b.Loop() {
			rawResponse(table, message, tcp)
		}
	})
}
