package authority

import (
	"maps"
	"slices"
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

func respond(t testing.TB, table *Table, message []byte, transport Transport) *dns.Msg {
	t.Helper()
	reply := new(dns.Msg)
	must(t, reply.Unpack(table.Respond(nil, message, transport)))
	return reply
}

var must = program.Must
