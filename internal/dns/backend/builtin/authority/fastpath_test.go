package authority

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"
)

func withOption(query *dns.Msg, option dns.EDNS0) *dns.Msg {
	query.SetEdns0(4096, true).IsEdns0().Option = []dns.EDNS0{option}
	return query
}

// usualQueries are what resolvers send for an address.
func usualQueries(t testing.TB) [][]byte {
	t.Helper()
	return [][]byte{
		pack(t, question(app, dns.TypeA)),
		pack(t, question("aPp.HOME.example", dns.TypeAAAA).SetEdns0(maxUDPSize, false)),
		pack(t, withOption(question(zone, dns.TypeA), &dns.EDNS0_COOKIE{Code: dns.EDNS0COOKIE, Cookie: "0123456789abcdef"})),
	}
}

func fastPathTable(t testing.TB) *Table {
	t.Helper()
	records := everyKindOfName()
	records["app.home.exampld"] = []string{"A 192.0.2.9"} // In no zone.
	for _, digit := range "123456789" {
		for _, other := range "0123" {
			records["many."+zone] = append(records["many."+zone], "A 192.0.2."+string(digit)+string(other))
		}
	}
	return newTable(t, records, zone)
}

func wantFastPathToAgree(t *testing.T, table *Table, query []byte) {
	t.Helper()
	fast, library := table.answerAddress(nil, query), rawResponse(table, query, udp)
	if fast != nil && !bytes.Equal(fast, library) {
		t.Errorf("for %x the fast path gives\n%x, and package dns\n%x", query, fast, library)
	}
}

func TestUsualQueriesTakeTheFastPathAndAllocateNothing(t *testing.T) {
	table, buffer := fastPathTable(t), make([]byte, 0, dns.MinMsgSize)
	for _, query := range usualQueries(t) {
		var response []byte
		allocations := testing.AllocsPerRun(100, func() { response = table.answerAddress(buffer, query) })
		if allocations > 0 || response == nil {
			t.Errorf("%x: %v allocations, and the response %x", query, allocations, response)
		}
	}
}

func TestFastPathAgreesWithTheLibraryOnEveryChangedByte(t *testing.T) {
	table := fastPathTable(t)
	for _, query := range usualQueries(t) {
		for i := range query {
			wantFastPathToAgree(t, table, query[:i])
			for value := range 256 {
				changed := slices.Clone(query)
				changed[i] = byte(value)
				wantFastPathToAgree(t, table, changed)
			}
		}
	}
}

func TestFastPathYieldsWhileNamesAreUnknown(t *testing.T) {
	for _, outline := range []Outline{
		{Zones: []Zone{{Name: zone}}},
		{Zones: []Zone{{Name: zone}}, Known: true, Unknown: func(string) bool { return true }},
	} {
		table := oneName(t)
		table.Update(nil, nil, outline)
		if response := table.answerAddress(nil, pack(t, question(app, dns.TypeA))); response != nil {
			t.Errorf("%+v: got %x", outline, response)
		}
	}
}

func FuzzFastPath(f *testing.F) {
	table := fastPathTable(f)
	for _, query := range usualQueries(f) {
		f.Add(query)
	}
	for _, name := range []string{"many." + zone, "one." + zone, "*.wild." + zone, `app\.home.example`, strings.Repeat("a.", 100) + zone} {
		f.Add(pack(f, question(name, dns.TypeA)))
		f.Add(pack(f, question(name, dns.TypeA).SetEdns0(maxUDPSize, true)))
	}
	f.Fuzz(func(t *testing.T, query []byte) { wantFastPathToAgree(t, table, query) })
}
