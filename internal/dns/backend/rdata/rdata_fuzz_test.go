package rdata

import (
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/record"
)

func FuzzTextSurvives(f *testing.F) {
	f.Add(`v=spf1 "a" \065 é` + "\x00\n")
	f.Add(strings.Repeat(`\`, 300))
	f.Fuzz(func(t *testing.T, text string) {
		if len(text) > 4000 {
			return
		}
		if got := Canonical(record.TXT, Quote(text)); got != text {
			t.Errorf("%q came back from an API as %q", text, got)
		}
		if rr, err := dns.NewRR("a. TXT " + Quote(text)); err != nil || Value(rr) != text {
			t.Errorf("%q came back from a zone file as %v, %v", text, rr, err)
		}
		records, err := New("a", record.Set{Type: record.TXT, Values: []string{text}})
		if err != nil {
			t.Fatal(err)
		}
		var received dns.Msg
		packed, err := (&dns.Msg{Answer: records}).Pack()
		if err == nil {
			err = received.Unpack(packed)
		}
		if err != nil || Value(received.Answer[0]) != text {
			t.Errorf("%q came back from the wire as %v, %v", text, received.Answer, err)
		}
	})
}

// What an API spells in its own way must compare equal to the same record from a zone transfer.
func FuzzCanonical(f *testing.F) {
	for i, text := range []string{"192.0.2.1", "2001:DB8:0::1", "LB.example.", "10  Mail.example.", "0 5 443 ."} {
		f.Add(uint8(i), text)
	}
	f.Fuzz(func(t *testing.T, choice uint8, text string) {
		kind := Capabilities().Types[choice%5] // All but TXT.
		value := Canonical(kind, text)
		records, err := New("a", record.Set{Type: kind, Values: []string{value}})
		if numbers := map[record.Type]int{record.MX: 1, record.SRV: 3}[kind]; err != nil || strings.Count(value, " ") > numbers {
			return // No API gives a target of several words.
		}
		stored := Value(records[0])
		if again, err := New("a", record.Set{Type: kind, Values: []string{stored}}); err != nil || !dns.IsDuplicate(again[0], records[0]) {
			t.Errorf("%s %q is stored as %q, which gives %v, %v", kind, text, stored, again, err)
		}
	})
}
