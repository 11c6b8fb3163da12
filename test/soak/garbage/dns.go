package garbage

import "github.com/miekg/dns"

// DNS returns one of four wrong replies to a request, in wire format. Two of them show the secret of the key.
func DNS(choice int, request *dns.Msg, zone, secret string) (name string, packed []byte) {
	reply := new(dns.Msg).SetReply(request)
	reply.Authoritative = true
	header := dns.RR_Header{Name: zone + ".", Class: dns.ClassINET, Rrtype: dns.TypeSOA}
	switch choice % 4 {
	case 0:
		return "text with the secret", []byte("unknown key " + secret)
	case 1:
		name, reply.Id = "the reply to another request", reply.Id+1
	case 2:
		name, reply.Rcode = "an unsigned NOTAUTH", dns.RcodeNotAuth
	case 3:
		soa := &dns.SOA{Hdr: header, Ns: secret + ".", Mbox: "."}
		name, reply.Answer = "an unsigned empty zone", []dns.RR{soa, soa}
	}
	packed, _ = reply.Pack() // All of it is well formed.
	return name, packed
}
