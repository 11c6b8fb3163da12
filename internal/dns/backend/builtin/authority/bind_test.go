//go:build integration

package authority

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"
	"pgregory.net/rapid"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

// zoneFile is what BIND needs to serve the same as newTable.
func zoneFile(t testing.TB, name string, records map[string][]string) bind.Zone {
	t.Helper()
	lines := []string{"@ 30 SOA ns hostmaster 7 300 60 1209600 30", "@ 300 NS ns"}
	for owner, values := range records {
		for _, set := range dnsdriver.Sets(values...) {
			rrs, err := rdata.New(owner, set)
			must(t, err)
			for _, rr := range rrs {
				lines = append(lines, rr.String())
			}
		}
	}
	return bind.Zone{Name: name, File: strings.Join(lines, "\n") + "\n"}
}

// summary is all of a reply that a client acts on. Only the order of records and their case are left out.
func summary(t testing.TB, address, network string, query *dns.Msg) string {
	t.Helper()
	reply, _, err := (&dns.Client{Net: network, UDPSize: dns.MaxMsgSize, Timeout: 30 * time.Second}).Exchange(query, address)
	must(t, err)
	if reply.Rcode == dns.RcodeServerFailure {
		reply.Authoritative = false // BIND leaves it set in a CNAME loop.
	}
	head := fmt.Sprint(reply.MsgHdr.String(), reply.Question)
	if opt := reply.IsEdns0(); opt != nil {
		head += fmt.Sprint(" EDNS ", opt.Version(), opt.UDPSize(), opt.Do())
	}
	var lines []string
	for section, records := range [][]dns.RR{reply.Answer, reply.Ns} {
		for _, rr := range records {
			lines = append(lines, strings.ToLower(fmt.Sprint(section, " ", rr)))
		}
	}
	if reply.Truncated || reply.Rcode == dns.RcodeServerFailure {
		return head
	}
	slices.Sort(lines)
	return head + "\n" + strings.Join(lines, "\n")
}

func wantSame(t *testing.T, ours, theirs, network string, query *dns.Msg) {
	t.Helper()
	if got, want := summary(t, ours, network, query), summary(t, theirs, network, query); got != want {
		t.Errorf("%s %v\nPortico: %s\nBIND: %s", network, query.Question, got, want)
	}
}

func TestAnswersMatchBIND(t *testing.T) {
	t.Parallel()
	records := everyKindOfName()
	theirs := bind.StartWith(t, bind.Config{Zones: []bind.Zone{zoneFile(t, zone, records)}}).Address
	ours := serve(t, newTable(t, records, zone), "127.0.0.1:0")

	names := []string{"other.example", "example", "not" + zone, "ApP.HoMe.Example", `app\.home.example`, `a\.b.c.` + zone, dnsdriver.LongestName}
	for name := range maps.Keys(records) {
		if name != dnsdriver.LongestName {
			names = append(names, name, dnsname.Parent(name), "x."+name, "x.y."+dnsname.Parent(name), "*."+name)
		}
	}
	slices.Sort(names)
	qtypes := []uint16{dns.TypeA, dns.TypeAAAA, dns.TypeCNAME, dns.TypeTXT, dns.TypeMX, dns.TypeSRV, dns.TypeSOA, dns.TypeNS, dns.TypeHTTPS}
	for _, name := range slices.Compact(names) {
		for _, qtype := range qtypes {
			wantSame(t, ours, theirs, "udp", question(name, qtype))
			wantSame(t, ours, theirs, "udp", question(name, qtype).SetEdns0(4096, true))
		}
		wantSame(t, ours, theirs, "tcp", question(name, dns.TypeTXT))
	}

	for _, alter := range []func(*dns.Msg){
		func(m *dns.Msg) { m.SetEdns0(1232, false).IsEdns0().SetVersion(1) },
		func(m *dns.Msg) { m.SetEdns0(100, false) },
		func(m *dns.Msg) { m.RecursionDesired, m.CheckingDisabled, m.AuthenticatedData = false, true, true },
		func(m *dns.Msg) { m.Question[0].Qclass = dns.ClassHESIOD },
		func(m *dns.Msg) { m.Question[0].Qtype = dns.TypeMAILB },
		func(m *dns.Msg) { m.Question[0].Qtype = dns.TypeOPT },
		func(m *dns.Msg) { m.Question[0].Qclass = 0 },
		func(m *dns.Msg) { m.Question = nil },
	} {
		query := question(app, dns.TypeA)
		alter(query)
		wantSame(t, ours, theirs, "udp", query)
	}
}

// Random small zones meet the corners of RFC 4592: wildcards beside and below empty non-terminals.
func TestWildcardsMatchBIND(t *testing.T) {
	t.Parallel()
	nameIn := func(zone string) *rapid.Generator[string] {
		return rapid.Map(rapid.StringMatching(`(\*\.)?([ab]\.){0,3}`), func(labels string) string { return labels + zone })
	}
	var config bind.Config
	all := map[string][]string{}
	var zones []string
	for seed := range 30 {
		name := fmt.Sprintf("z%d.example", seed)
		records := map[string][]string{"ns." + name: {"A 192.0.2.53"}}
		for i, owner := range rapid.SliceOfN(nameIn(name), 2, 8).Example(seed) {
			records[owner] = []string{fmt.Sprint("A 192.0.2.", i)}
		}
		maps.Copy(all, records)
		zones, config.Zones = append(zones, name), append(config.Zones, zoneFile(t, name, records))
	}
	theirs, ours := bind.StartWith(t, config).Address, serve(t, newTable(t, all, zones...), "127.0.0.1:0")
	for seed, name := range zones {
		for _, asked := range rapid.SliceOfN(nameIn(name), 30, 30).Example(-seed) {
			wantSame(t, ours, theirs, "udp", question(asked, dns.TypeA))
			wantSame(t, ours, theirs, "udp", question("c."+asked, dns.TypeA))
		}
	}
}
