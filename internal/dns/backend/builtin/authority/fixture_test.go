package authority

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	zone = dnsdriver.Zone
	app  = "app." + zone
)

// newTable takes, for each name, records such as "A 192.0.2.1".
func newTable(t testing.TB, records map[string][]string, zones ...string) *Table {
	t.Helper()
	outline := Outline{Known: true, Intact: true, Serial: 7}
	for _, name := range zones {
		outline.Zones = append(outline.Zones, Zone{Name: name})
	}
	var names []Name
	for _, name := range slices.Sorted(maps.Keys(records)) {
		compiled, err := Compile(name, dnsdriver.Sets(records[name]...))
		must(t, err)
		names = append(names, compiled)
	}
	table := new(Table)
	table.Update(nil, names, outline)
	return table
}

func manyNames() map[string][]string {
	records := map[string][]string{"ns." + zone: {"A 192.0.2.53"}}
	for i := range 10000 {
		records[fmt.Sprintf("host%d.%s", i, zone)] = []string{"A 192.0.2.1"}
	}
	return records
}

func everyKindOfName() map[string][]string {
	records := map[string][]string{zone: {"A 192.0.2.1", "MX 10 mail.other.example"}, dnsdriver.LongestName: {"A 192.0.2.1"}}
	for name, values := range map[string][]string{
		"ns":            {"A 192.0.2.53"},
		"app":           {"A 192.0.2.1", "A 192.0.2.2", "AAAA 2001:db8::1", "TXT one", `TXT "two" \`},
		"a.b.c":         {"A 192.0.2.3"},
		"*.wild":        {"A 192.0.2.4", "TXT wild"},
		"exact.wild":    {"AAAA 2001:db8::5"},
		"deep.ent.wild": {"A 192.0.2.6"},
		"*.alias":       {"CNAME app." + zone},
		"_s._tcp":       {"SRV 0 5 443 app." + zone},
		"one":           {"CNAME two." + zone},
		"two":           {"CNAME x.alias." + zone},
		"to-wild":       {"CNAME x.y.wild." + zone},
		"to-apex":       {"CNAME " + zone},
		"to-ent":        {"CNAME b.c." + zone},
		"dangling":      {"CNAME absent." + zone},
		"outward":       {"CNAME lb.other.example"},
		"ping":          {"CNAME pong." + zone},
		"pong":          {"CNAME ping." + zone},
		"medium":        {"TXT " + strings.Repeat("m", 700)},
		"large":         {"TXT " + strings.Repeat("l", 3000)},
	} {
		records[name+"."+zone] = values
	}
	return records
}

func oneName(t testing.TB) *Table {
	t.Helper()
	return newTable(t, map[string][]string{app: {"A 192.0.2.1"}}, zone)
}

func serve(t testing.TB, table *Table, address string) string {
	t.Helper()
	listener, err := Listen(address)
	must(t, err)
	done := make(chan error)
	go func() { done <- table.Serve(t.Context(), listener) }()
	t.Cleanup(func() { must(t, <-done) })
	return listener.Addr()
}

func question(name string, qtype uint16) *dns.Msg {
	return new(dns.Msg).SetQuestion(name+".", qtype)
}

func pack(t testing.TB, message *dns.Msg) []byte {
	t.Helper()
	packed, err := message.Pack()
	must(t, err)
	return packed
}

// rawResponse returns the last message that respond sends, or nil.
func rawResponse(table *Table, message []byte, transport network) (last []byte) {
	rest, _ := table.respond(message, transport, func(response []byte) error { // After an error there is no response.
		last = response
		return nil
	})
	if rest != nil {
		_ = rest(context.Background())
	}
	return last
}

func respond(t testing.TB, table *Table, message []byte, transport network) *dns.Msg {
	t.Helper()
	reply := new(dns.Msg)
	must(t, reply.Unpack(rawResponse(table, message, transport)))
	return reply
}

var must = program.Must
