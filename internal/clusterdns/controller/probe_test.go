package controller

import (
	"net"
	"testing"

	"github.com/miekg/dns"
)

// Were the replicas to fail this query, a canary that forwards to a dead server would be excused for failing it too.
func TestTheRootIsTriedWithANameThatResolversPassOn(t *testing.T) {
	connection, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = connection.Close() })
	refusesOneLabel := func(reply dns.ResponseWriter, query *dns.Msg) {
		code := dns.RcodeNameError
		if dns.CountLabel(query.Question[0].Name) == 1 {
			code = dns.RcodeRefused
		}
		_ = reply.WriteMsg(new(dns.Msg).SetRcode(query, code))
	}
	go func() { _ = dns.ActivateAndServe(nil, connection, dns.HandlerFunc(refusesOneLabel)) }()

	failures := resolve(t.Context(), sockets{}, connection.LocalAddr().String(), []string{"*.", "*.corp.", "must.exist."})
	if len(failures) != 1 || failures["must.exist."] != "NXDOMAIN" {
		t.Errorf("the failures are %v", failures)
	}
}
