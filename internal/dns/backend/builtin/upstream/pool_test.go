package upstream

import (
	"errors"
	"sync/atomic"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/fixtures/publicdns"
)

const (
	zone   = "home.example"
	www    = "www.home.example."
	record = www + " A 203.0.113.1"
)

func wantAnswer(t *testing.T, pool *Pool) {
	t.Helper()
	reply, err := pool.Ask(t.Context(), zone, www, dns.TypeA)
	program.Must(t, err)
	if got := publicdns.Summary(reply); got != "NOERROR, A 203.0.113.1" {
		t.Errorf("got %s", got)
	}
}

func poolOf(addresses ...string) *Pool {
	pool := new(Pool)
	pool.Configure(map[string][]string{zone: addresses})
	return pool
}

func TestParseAddress(t *testing.T) {
	for text, want := range map[string]string{
		"192.0.2.53": "192.0.2.53:53", "2001:DB8::53": "[2001:db8::53]:53", "[::ffff:192.0.2.53]:54": "192.0.2.53:54",
		"192.0.2": "", "192.0.2.53:0": "", "0.0.0.0": "", "224.0.0.251:5353": "", "dead.beef": "", "": "",
	} {
		if got, err := ParseAddress(text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
}

func TestTheNextUpstreamStandsIn(t *testing.T) {
	answering := func(rcode int) string {
		return publicdns.Serve(t, func(w dns.ResponseWriter, query *dns.Msg) { _ = w.WriteMsg(new(dns.Msg).SetRcode(query, rcode)) })
	}
	for name, first := range map[string]string{
		"closed": program.FreeAddress(t), "silent": publicdns.Serve(t, func(dns.ResponseWriter, *dns.Msg) {}),
		"failing": answering(dns.RcodeServerFailure), "refusing": answering(dns.RcodeRefused), "referring": answering(dns.RcodeSuccess),
	} {
		t.Run(name, func(t *testing.T) { wantAnswer(t, poolOf(first, publicdns.Start(t, record).Address)) })
	}
}

func TestAFailingUpstreamGoesLastUntilItWorks(t *testing.T) {
	var mended atomic.Bool
	public := publicdns.Start(t, record)
	flaky := publicdns.Serve(t, func(w dns.ResponseWriter, query *dns.Msg) {
		if mended.Load() {
			public.ServeDNS(w, query)
		} else {
			_ = w.WriteMsg(new(dns.Msg).SetRcode(query, dns.RcodeRefused))
		}
	})
	pool := poolOf(flaky, public.Address)
	defer background.Go(t.Context(), pool.Run)()
	wantFirst := func(want string) {
		program.Eventually(t, func() error {
			pool.suspect(pool.zones[zone][0])
			if pool.attempts(zone, www)[0].server.address != want {
				return errors.New("the other upstream comes first")
			}
			return nil
		})
	}
	wantFirst(public.Address)
	if fault := pool.Health(zone)[0].Fault; fault == nil || fault.Error() != "it answers REFUSED" {
		t.Errorf("got the fault %v", fault)
	}
	mended.Store(true)
	wantFirst(flaky)
}

func TestRepliesToOtherQueriesAreSkipped(t *testing.T) {
	public, forged := publicdns.Start(t, record), publicdns.Parse(t, www+" A 203.0.113.66")
	wantAnswer(t, poolOf(publicdns.Serve(t, func(w dns.ResponseWriter, query *dns.Msg) {
		_, _ = w.Write([]byte("junk"))
		_, _ = w.Write([]byte("junk that is longer than a header"))
		for _, change := range []func(*dns.Msg){
			func(reply *dns.Msg) { reply.Id++ },
			func(reply *dns.Msg) { reply.Response = false },
			func(reply *dns.Msg) { reply.Question = nil },
			func(reply *dns.Msg) { reply.Question[0].Name = "other." + www },
			func(reply *dns.Msg) { reply.Question[0].Qtype = dns.TypeTXT },
		} {
			reply := new(dns.Msg).SetReply(query)
			reply.Answer = forged
			change(reply)
			_ = w.WriteMsg(reply)
		}
		public.ServeDNS(w, query)
	})))
}

func TestALostDatagramIsSentAgain(t *testing.T) {
	t.Parallel()
	var queries atomic.Int32
	public := publicdns.Start(t, record)
	wantAnswer(t, poolOf(publicdns.Serve(t, func(w dns.ResponseWriter, query *dns.Msg) {
		if queries.Add(1) > 1 {
			public.ServeDNS(w, query)
		}
	})))
}
