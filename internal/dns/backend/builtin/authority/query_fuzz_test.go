package authority

import (
	"testing"

	"github.com/miekg/dns"
)

// Where both accept a message, the hand-written parser and package dns read the same query from it.
func FuzzQuery(f *testing.F) {
	f.Add(pack(f, question(app, dns.TypeA)))
	f.Add(pack(f, question(zone, dns.TypeSOA).SetEdns0(4096, true)))
	f.Fuzz(func(t *testing.T, message []byte) {
		var (
			ours   query
			theirs dns.Msg
		)
		if len(message) < headerSize || !ours.parse(message) || theirs.Unpack(message) != nil {
			return
		}
		if asked := theirs.Question[0]; asked.Qtype != ours.qtype || asked.Qclass != ours.qclass || (theirs.IsTsig() != nil) != ours.signed {
			t.Errorf("%x: read %+v, and package dns %v", message, ours, &theirs)
		}
		if opt := theirs.IsEdns0(); (opt != nil) != ours.edns ||
			opt != nil && (int(opt.UDPSize()) != ours.udpSize || opt.Version() != ours.ednsVersion || opt.Do() != ours.dnssecOK) {
			t.Errorf("%x: read %+v, and package dns %v", message, ours, opt)
		}
	})
}
