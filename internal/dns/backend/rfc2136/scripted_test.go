package rfc2136

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/golden"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const soa = "home.example. 60 SOA ns.example. mail.example. 1 1 1 1 1"

// scripted is a primary for one zone that stores nothing. It keeps the updates that it gets.
type scripted struct {
	// transfer holds the records of a transfer. rcode, when set, gives the answer to an update.
	transfer []string
	rcode    func(update string) int
	// forwarder makes it answer no query with authority, and zone is given to the backend.
	forwarder bool
	zone      string

	mutex   sync.Mutex
	updates []string
}

func (s *scripted) open(t *testing.T) *primary {
	return open(t, Config{Zone: s.zone, Server: listen(t, func(conn *dns.Conn) {
		for request, err := conn.ReadMsg(); err == nil; request, err = conn.ReadMsg() {
			if conn.WriteMsg(s.reply(t, request)) != nil {
				return
			}
		}
	})}, home)
}

func (s *scripted) reply(t *testing.T, request *dns.Msg) *dns.Msg {
	reply, lines := new(dns.Msg).SetReply(request), []string{soa}
	reply.Authoritative = !s.forwarder
	if request.Opcode == dns.OpcodeUpdate {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		text := describe("require", request.Answer) + describe("write", request.Ns)
		s.updates = append(s.updates, text)
		if s.rcode != nil {
			reply.Rcode = s.rcode(text)
		}
		return reply
	}
	if request.Question[0].Qtype == dns.TypeAXFR {
		s.mutex.Lock()
		lines = s.transfer
		s.mutex.Unlock()
	}
	for _, line := range lines {
		rr, err := dns.NewRR(line)
		if err != nil {
			t.Error(err)
			continue
		}
		reply.Answer = append(reply.Answer, rr)
	}
	return reply
}

func (s *scripted) serve(transfer ...string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.transfer = transfer
}

// sent returns the updates since its last call.
func (s *scripted) sent() []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	updates := s.updates
	s.updates = nil
	return updates
}

// describe gives each record's class, which says what it means (RFC 2136, sections 2.4 and 2.5), and joins the types of bare ones.
func describe(section string, records []dns.RR) string {
	var text strings.Builder
	previous := ""
	for _, rr := range records {
		header := rr.Header()
		start := fmt.Sprintf("\n  %s %s %s", section, dns.ClassToString[header.Class], header.Name)
		if start != previous || header.Rdlength > 0 {
			text.WriteString(start)
		}
		previous = start
		fmt.Fprintf(&text, " %s", dns.Type(header.Rrtype))
		if header.Rdlength > 0 {
			text.WriteString(" " + strings.TrimPrefix(rr.String(), header.String()))
		}
	}
	return text.String()
}

// TestUpdates reads a zone, a line "---", and a change on each further line: NAME [adopt TYPE]: RECORD, RECORD.
func TestUpdates(t *testing.T) {
	golden.Each(t, "testdata/*.txt", func(t *testing.T, input string) string {
		text, err := os.ReadFile(input)
		must(t, err)
		zone, changes, _ := strings.Cut(string(text), "\n---\n")
		server := &scripted{transfer: slices.Concat([]string{soa}, strings.Split(zone, "\n"), []string{soa})}
		lan := dnsdriver.Drive(t, server.open(t))

		var got strings.Builder
		for line := range strings.SplitSeq(strings.TrimSpace(changes), "\n") {
			subject, list, _ := strings.Cut(line, ": ")
			name, adopted, _ := strings.Cut(subject, " adopt ")
			var records []string
			if list != "none" {
				records = strings.Split(list, ", ")
			}
			refusals := lan.Try(lan.Adopt(name, record.Type(adopted), records...))
			got.WriteString(line + strings.Join(server.sent(), ""))
			if refusals[name] != nil {
				fmt.Fprintf(&got, "\n  refused: %v", refusals[name])
			}
			got.WriteString("\n")
		}
		return strings.ReplaceAll(got.String(), dnsdriver.Mark.String(), "MARK")
	})
}

func TestARejectedBatchIsHalvedUntilTheNameIsAlone(t *testing.T) {
	for rcode, words := range map[int]string{
		dns.RcodeRefused: "REFUSED for this name", dns.RcodeServerFailure: "SERVFAIL for this name", dns.RcodeYXDomain: backend.ErrChanged.Error(),
	} {
		server := &scripted{transfer: []string{soa, soa}, rcode: func(update string) int {
			if strings.Contains(update, "host7.") {
				return rcode
			}
			return dns.RcodeSuccess
		}}
		lan := dnsdriver.Drive(t, server.open(t))
		refusals := lan.Try(lan.Many(32)...)
		if len(refusals) != 1 || !strings.Contains(fmt.Sprint(refusals["host7."+home]), words) {
			t.Errorf("got %v, want %q for host7 alone", refusals, words)
		}
		// The batch, a probe, and two halves on each of five levels.
		if sent := len(server.sent()); sent > 12 {
			t.Errorf("it took %d messages", sent)
		}
	}
}

func TestAZoneThatRejectsEverythingIsNotHalvedToTheEnd(t *testing.T) {
	for name, test := range map[string]struct {
		probe, update int
		words         string
		messages      int
	}{
		"no right":   {dns.RcodeRefused, dns.RcodeRefused, "refuses updates to home.example", 2},
		"no journal": {dns.RcodeSuccess, dns.RcodeServerFailure, "fails every update", 45},
	} {
		t.Run(name, func(t *testing.T) {
			server := &scripted{transfer: []string{soa, soa}, rcode: func(update string) int {
				if strings.Contains(update, `"probe"`) {
					return test.probe
				}
				return test.update
			}}
			lan := dnsdriver.Drive(t, server.open(t))
			_, err := lan.Backend.Apply(t.Context(), lan.Many(500))
			program.WantFault(t, err, fault.WriteFailed, test.words)
			if sent := len(server.sent()); sent > test.messages {
				t.Errorf("it took %d messages", sent)
			}
		})
	}
}

func TestAMalformedTransferIsNotAZone(t *testing.T) {
	const address = "app.home.example. A 192.0.2.1"
	for words, transfer := range map[string][]string{
		"is empty":       nil,
		"does not begin": {address, soa},
		"does not end":   {soa, address, strings.Replace(soa, "1 1", "2 1", 1)},
	} {
		_, err := (&scripted{transfer: transfer}).open(t).Read(t.Context())
		program.WantFault(t, err, fault.BadReply, words)
	}
}

func TestAForwarderZoneIsNamedInTheSpec(t *testing.T) {
	// Technitium keeps the forwarder in a record of a private type.
	server := &scripted{forwarder: true, transfer: []string{soa, `home.example. 0 TYPE65281 \# 2 0000`, "nas.home.example. 60 A 192.0.2.9", soa}}
	_, err := server.open(t).Read(t.Context())
	program.WantFault(t, err, fault.ZoneNotFound, "set rfc2136.zone")

	server = &scripted{forwarder: true, transfer: server.transfer, zone: "Home.Example."}
	lan := dnsdriver.Drive(t, server.open(t))
	lan.Set("deep."+app, "A 192.0.2.1")
	if sent := server.sent(); len(sent) != 1 || lan.Entries["nas."+home].Unmarked.String() != "A 192.0.2.9" {
		t.Errorf("sent %q, and read %v", sent, lan.Entries)
	}
}
