package authority

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/test/fixtures/publicdns"
)

const shared = "shared.example"

func sharedTable(t testing.TB, upstreams ...string) *Table {
	t.Helper()
	table := newTable(t, map[string][]string{
		shared:                 {"A 10.0.0.1"},
		"app." + shared:        {"A 10.0.0.2"},
		"a.ent." + shared:      {"A 10.0.0.3"},
		"a.private." + shared:  {"A 10.0.0.3"},
		"*.wild." + shared:     {"A 10.0.0.4"},
		"cloud." + shared:      {"CNAME lb.cloud.example"},
		"lost." + shared:       {"CNAME nas.lan.example"},
		"to-www." + shared:     {"CNAME www." + shared},
		"ping." + shared:       {"CNAME pong." + shared},
		"out.strict." + shared: {"CNAME lb.cloud.example"},
	}, shared, "strict."+shared)
	outline := table.outline
	outline.Upstreams = map[string][]string{shared: upstreams}
	table.Update(nil, nil, outline)
	return table
}

func TestUpstreamsAnswerWhatIsNotHeld(t *testing.T) {
	var lines []string
	for _, line := range []string{
		"@ SOA ns.host.example. a.host.example. 1 2 3 4 5", "@ NS ns.host.example.", "@ MX 10 mx.host.example.", "@ TXT spf",
		"@ A 203.0.113.1", "@ AAAA 2001:db8::1", "@ HTTPS 1 . ipv4hint=203.0.113.1",
		"app.@ AAAA 2001:db8::2", "app.@ HTTPS 1 . ipv4hint=203.0.113.2", "app.@ TXT public", "_acme-challenge.app.@ TXT token",
		"www.@ A 203.0.113.3", "ent.@ A 203.0.113.4", "x.wild.@ A 203.0.113.5", "_acme-challenge.x.wild.@ TXT token",
		"to-app.@ CNAME app.@", "to-cloud.@ CNAME cloud.@", "blog.@ CNAME lb.cloud.example.", "pong.@ CNAME ping.@",
		"x.strict.@ A 203.0.113.6", "dangling.@ CNAME absent.@",
		"lb.cloud.example. CNAME edge.cloud.example.", "edge.cloud.example. A 198.51.100.1", "edge.cloud.example. TXT large",
	} {
		lines = append(lines, strings.ReplaceAll(line, "@", shared+"."))
	}
	public := publicdns.Start(t, lines...)
	table := sharedTable(t, public.Address)
	const cloud = "CNAME lb.cloud.example., CNAME edge.cloud.example., A 198.51.100.1"
	for asked, want := range map[string]string{
		"www.@ A": "NOERROR, A 203.0.113.3", "WwW.@ ANY": "NOERROR, A 203.0.113.3", "www.@ AAAA": "NOERROR", "absent.@ A": "NXDOMAIN",
		"app.@ A": "NOERROR, A 10.0.0.2", "app.@ AAAA": "NOERROR", "app.@ HTTPS": "NOERROR", "app.@ TXT": "NOERROR",
		"@ A": "NOERROR, A 10.0.0.1", "@ AAAA": "NOERROR", "@ HTTPS": "NOERROR",
		"@ MX": "NOERROR, MX 10 mx.host.example.", "@ TXT": `NOERROR, TXT "spf"`, "@ NS": "NOERROR, NS ns.host.example.",
		"@ SOA":   "NOERROR, SOA ns.host.example. a.host.example. 1 2 3 4 5",
		"ent.@ A": "NOERROR, A 203.0.113.4", "private.@ A": "NOERROR",
		"x.wild.@ A": "NOERROR, A 10.0.0.4", "x.wild.@ AAAA": "NOERROR", "_dmarc.y.wild.@ A": "NOERROR",
		"_acme-challenge.x.wild.@ TXT": `NOERROR, TXT "token"`, "_acme-challenge.app.@ TXT": `NOERROR, TXT "token"`,
		"to-app.@ A": "NOERROR, CNAME app.@., A 10.0.0.2", "to-app.@ AAAA": "NOERROR, CNAME app.@.", "to-app.@ CNAME": "NOERROR, CNAME app.@.",
		"to-www.@ A": "NOERROR, CNAME www.@., A 203.0.113.3", "dangling.@ A": "NXDOMAIN, CNAME absent.@.",
		"cloud.@ A": "NOERROR, " + cloud, "blog.@ A": "NOERROR, " + cloud, "to-cloud.@ A": "NOERROR, CNAME cloud.@., " + cloud,
		"cloud.@ TXT": "NOERROR, CNAME lb.cloud.example.", "lost.@ A": "NOERROR, CNAME nas.lan.example.", "ping.@ A": "SERVFAIL",
		"x.strict.@ A": "NXDOMAIN", "out.strict.@ A": "NOERROR, CNAME lb.cloud.example.",
		"edge.cloud.example A": "REFUSED",
	} {
		name, qtype, _ := strings.Cut(strings.ReplaceAll(asked, "@", shared), " ")
		reply := respond(t, table, pack(t, question(name, dns.StringToType[qtype])), udp)
		if got := publicdns.Summary(reply); got != strings.ReplaceAll(want, "@", shared) {
			t.Errorf("%s: got %s, want %s", asked, got, want)
		}
		if len(reply.Answer) > 0 && reply.Answer[0].Header().Name != name+"." {
			t.Errorf("%s: the answer is for %s", asked, reply.Answer[0].Header().Name)
		}
	}
	for _, name := range []string{"app." + shared, "x.wild." + shared, "x.strict." + shared, "edge.cloud.example"} {
		if public.WasAsked(name) {
			t.Errorf("%s went upstream", name)
		}
	}
}

func TestOnlyTheChainIsPassedOn(t *testing.T) {
	records := publicdns.Parse(t, "bank.example. A 203.0.113.66", "app."+shared+". A 203.0.113.66", "lb.cloud.example. A 198.51.100.1",
		"lb.cloud.example. CH A 203.0.113.66", "lb.cloud.example. TXT more", shared+". CNAME bank.example.")
	table := sharedTable(t, publicdns.Serve(t, func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetReply(query)
		reply.Answer, reply.Ns, reply.Extra, reply.AuthenticatedData = records, records, records, true
		_ = w.WriteMsg(reply)
	}))
	reply := respond(t, table, pack(t, question("cloud."+shared, dns.TypeA)), udp)
	if publicdns.Summary(reply) != "NOERROR, CNAME lb.cloud.example., A 198.51.100.1" || len(reply.Ns)+len(reply.Extra) > 0 || reply.AuthenticatedData {
		t.Errorf("got %v", reply)
	}
	if reply := respond(t, table, pack(t, question(shared, dns.TypeMX)), udp); len(reply.Answer) > 0 {
		t.Errorf("an alias stands beside the apex's address: %v", reply)
	}
}

func TestAFailedUpstreamDeniesNothing(t *testing.T) {
	table := sharedTable(t, publicdns.Serve(t, func(w dns.ResponseWriter, query *dns.Msg) {
		_ = w.WriteMsg(new(dns.Msg).SetRcode(query, dns.RcodeRefused))
	}))
	for name, want := range map[string]string{"www": "SERVFAIL", "ent": "SERVFAIL", "cloud": "NOERROR, CNAME lb.cloud.example."} {
		if got := publicdns.Summary(respond(t, table, pack(t, question(name+"."+shared, dns.TypeA)), udp)); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestALargeUpstreamAnswerNeedsTCP(t *testing.T) {
	var records []string
	for i := range 200 {
		records = append(records, fmt.Sprintf("www.%s. A 203.0.113.%d", shared, i))
	}
	table, query := sharedTable(t, publicdns.Start(t, records...).Address), pack(t, question("www."+shared, dns.TypeA))
	if reply := respond(t, table, query, udp); !reply.Truncated || len(reply.Answer) > 0 {
		t.Errorf("over UDP: %v", reply)
	}
	if reply := respond(t, table, query, tcp); len(reply.Answer) != len(records) {
		t.Errorf("over TCP: %d records", len(reply.Answer))
	}
}

func TestLocalAnswersOvertakeASlowUpstream(t *testing.T) {
	for _, network := range []string{"udp", "tcp"} {
		release, public := make(chan struct{}), publicdns.Start(t, "www."+shared+". A 203.0.113.3")
		address := serve(t, sharedTable(t, publicdns.Serve(t, func(w dns.ResponseWriter, query *dns.Msg) {
			<-release
			public.ServeDNS(w, query)
		})), "127.0.0.1:0")
		conn, err := dns.Dial(network, address)
		must(t, err)
		must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
		expect := func(want string) {
			reply, err := conn.ReadMsg()
			must(t, err)
			if got := publicdns.Summary(reply); got != want {
				t.Fatalf("%s: got %s, want %s", network, got, want)
			}
		}
		for range 2 * maxReaders {
			must(t, conn.WriteMsg(question("www."+shared, dns.TypeA)))
		}
		must(t, conn.WriteMsg(question("app."+shared, dns.TypeAAAA)))
		expect("NOERROR")
		close(release)
		for range 2 * maxReaders {
			expect("NOERROR, A 203.0.113.3")
		}
		must(t, conn.Close())
	}
}

func TestWaitingQueriesAreBounded(t *testing.T) {
	table, query := sharedTable(t, publicdns.Start(t).Address), pack(t, question("www."+shared, dns.TypeA))
	var last pending
	for range maxWaiting {
		last, _ = table.respond(query, udp, func([]byte) error { return nil })
	}
	if reply := respond(t, table, query, udp); reply.Rcode != dns.RcodeServerFailure {
		t.Errorf("one too many got %v", reply)
	}
	must(t, last(t.Context()))
	if reply := respond(t, table, query, udp); reply.Rcode != dns.RcodeNameError {
		t.Errorf("a freed place was not used: %v", reply)
	}
}

// FuzzUpstreamReply holds that no reply adds a record off the chain, or one at a name that the table holds.
func FuzzUpstreamReply(f *testing.F) {
	f.Add(pack(f, &dns.Msg{Answer: publicdns.Parse(f, "www."+shared+". CNAME App."+shared+".", "app."+shared+". A 203.0.113.2")}))
	f.Add(pack(f, &dns.Msg{Answer: publicdns.Parse(f, "www."+shared+". CNAME a.example.", "a.example. CNAME www."+shared+".")}))
	f.Add(pack(f, &dns.Msg{Answer: publicdns.Parse(f, "www."+shared+". CNAME a.example.", "a.example. A 203.0.113.2")}))
	table := sharedTable(f, "127.0.0.1:1") // It is never asked.
	f.Fuzz(func(t *testing.T, message []byte) {
		reply := new(dns.Msg)
		if reply.Unpack(message) != nil {
			return
		}
		owner := "www." + shared + "."
		found := table.fill(table.resolve(owner, dns.TypeA), reply, dns.TypeA).unfilled()
		pack(t, found.replyTo(question("www."+shared, dns.TypeA)))
		for _, rr := range found.answer {
			local := table.resolve(owner, dns.TypeA)
			held := len(local.answer) > 0
			if rr.Header().Name != owner || (held && !slices.ContainsFunc(local.answer, func(own dns.RR) bool { return dns.IsDuplicate(own, rr) })) {
				t.Fatalf("%v is in %v", rr, found.answer)
			}
			if alias, isAlias := rr.(*dns.CNAME); isAlias {
				owner = alias.Target
			}
		}
	})
}
