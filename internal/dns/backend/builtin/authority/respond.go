package authority

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/miekg/dns"
)

// network is what a request arrived by. It decides how large a response may be.
type network int

const (
	udp network = iota
	tcp
)

const (
	// maxUDPSize keeps a response within one unfragmented IPv6 packet.
	maxUDPSize = 1232
	// maxQuerySize is far above any real query. A longer one is cut, and gets FORMERR.
	maxQuerySize = 4096
	headerSize   = 12
)

// errNotAQuery is the error for a message that gets no response.
var errNotAQuery = errors.New("the message is not a query")

// respond passes the response to a message to send: one message, or several for a transfer.
// It never waits for an upstream. If one is needed it returns the rest of the work, which the caller must run.
func (t *Table) respond(message []byte, transport network, send func([]byte) error) (pending, error) {
	request := new(dns.Msg)
	err := request.Unpack(message[:min(len(message), maxQuerySize)])
	if len(message) < headerSize || request.Response {
		return nil, errNotAQuery
	}
	wellFormed := err == nil && isWellFormed(request, message)
	if wellFormed && request.IsTsig() != nil {
		return t.respondSigned(request, message, transport, send)
	}
	return t.answer(request, wellFormed, func(reply *dns.Msg) error {
		response, err := reply.Pack()
		if len(response) > sizeLimit(request, transport) {
			response, err = truncate(reply).Pack()
		}
		if err != nil {
			return err
		}
		return send(response)
	})
}

// isWellFormed makes the checks that Unpack leaves to its caller.
func isWellFormed(request *dns.Msg, message []byte) bool {
	// Unpack accepts a message that ends early. The header's last four fields count the sections' entries.
	for i, count := range []int{len(request.Question), len(request.Answer), len(request.Ns), len(request.Extra)} {
		if int(binary.BigEndian.Uint16(message[4+2*i:])) != count {
			return false
		}
	}
	if len(request.Question) != 1 || request.Question[0].Qclass == 0 {
		return false
	}
	// One OPT may be in the additional section, and one TSIG at its end.
	return !slices.ContainsFunc(slices.Concat(request.Answer, request.Ns, request.Extra), func(rr dns.RR) bool {
		switch rr := rr.(type) {
		case *dns.OPT:
			return rr != request.IsEdns0() || rr.Hdr.Name != "."
		case *dns.TSIG:
			return rr != request.IsTsig() || rr.Algorithm == ""
		default:
			return false
		}
	})
}

// answer writes the reply to any request but a permitted transfer, unless it is pending.
func (t *Table) answer(request *dns.Msg, wellFormed bool, write func(*dns.Msg) error) (pending, error) {
	if rcode := checkRequest(request, wellFormed); rcode != dns.RcodeSuccess {
		return nil, write(newReply(request, rcode))
	}
	question := request.Question[0]
	found := t.resolve(question.Name, question.Qtype)
	if found.gap != nil {
		if rest := t.postpone(found, question.Qtype, func(whole result) error { return write(whole.replyTo(request)) }); rest != nil {
			return rest, nil
		}
	}
	return nil, write(found.unfilled().replyTo(request))
}

func (r result) replyTo(request *dns.Msg) *dns.Msg {
	reply := newReply(request, r.rcode)
	reply.Answer, reply.Ns, reply.Authoritative = r.answer, r.authority, r.rcode == dns.RcodeSuccess || r.rcode == dns.RcodeNameError
	return reply
}

func newReply(request *dns.Msg, rcode int) *dns.Msg {
	reply := new(dns.Msg).SetRcode(request, rcode)
	reply.Authoritative, reply.Compress = rcode == dns.RcodeSuccess, true
	if opt := request.IsEdns0(); opt != nil {
		reply.SetEdns0(maxUDPSize, opt.Do())
	}
	return reply
}

// checkRequest returns the response code for a request that is not looked up, or RcodeSuccess.
func checkRequest(request *dns.Msg, wellFormed bool) int {
	switch opt := request.IsEdns0(); {
	case request.Opcode == dns.OpcodeUpdate || request.Opcode == dns.OpcodeNotify:
		return dns.RcodeRefused
	case request.Opcode != dns.OpcodeQuery:
		return dns.RcodeNotImplemented
	case !wellFormed:
		return dns.RcodeFormatError
	case opt != nil && opt.Version() != 0:
		return dns.RcodeBadVers
	case request.Question[0].Qclass != dns.ClassINET && request.Question[0].Qclass != dns.ClassANY:
		return dns.RcodeRefused
	}
	switch request.Question[0].Qtype {
	case dns.TypeAXFR, dns.TypeIXFR:
		return dns.RcodeRefused
	case dns.TypeMAILA, dns.TypeMAILB:
		return dns.RcodeNotImplemented
	case dns.TypeOPT, dns.TypeTSIG, dns.TypeTKEY:
		return dns.RcodeFormatError
	default:
		return dns.RcodeSuccess
	}
}

// sizeLimit returns the size that a response may have.
func sizeLimit(request *dns.Msg, transport network) int {
	switch opt := request.IsEdns0(); {
	case transport == tcp:
		return dns.MaxMsgSize
	case opt != nil:
		return min(max(int(opt.UDPSize()), dns.MinMsgSize), maxUDPSize)
	default:
		return dns.MinMsgSize
	}
}

// truncate drops all records. Msg.Truncate would keep part of a set, which a client could take for the whole.
func truncate(reply *dns.Msg) *dns.Msg {
	reply.Truncated, reply.Answer, reply.Ns = true, nil, nil
	return reply
}
