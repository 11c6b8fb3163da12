package authority

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/miekg/dns"
)

// fudge is how many seconds two clocks may differ.
const fudge = 300

// exchange is a signed query and its replies. These are rare, so package dns builds them.
type exchange struct {
	request *dns.Msg
	key     Key
	// room is the size that a reply may have.
	room int
	// send takes each message of a transfer but the last.
	send func(response []byte) error
	// mac is the last signature, which the next one covers.
	mac     string
	replied bool
}

// respondSigned is respond for a well-formed message that ends with a TSIG record.
func (t *Table) respondSigned(q query, message []byte, transport Transport, send func([]byte) error) ([]byte, error) {
	request := new(dns.Msg)
	// Package dns accepts a TSIG record with no data, which a rejection could not repeat.
	if request.Unpack(message) != nil || request.IsTsig() == nil || request.IsTsig().Algorithm == "" {
		return t.respondUnsigned(nil, message, &q, dns.RcodeFormatError, transport), nil //nolint:nilerr // FORMERR is the answer to it.
	}
	granted, tsigError := t.authenticate(message, request.IsTsig())
	e := &exchange{request: request, key: granted.Key, room: q.limit(transport), send: send, mac: request.IsTsig().MAC}
	if tsigError != dns.RcodeSuccess {
		return e.reject(tsigError)
	}
	if q.asksForTransfer() {
		if i := slices.IndexFunc(granted.Zones, e.isAbout); i >= 0 {
			return t.transfer(e, granted.Zones[i], transport)
		}
	}
	reply := new(dns.Msg)
	if err := reply.Unpack(t.respondUnsigned(nil, message, &q, q.objection(true), transport)); err != nil {
		return nil, err
	}
	return e.signOrTruncate(reply)
}

func (e *exchange) isAbout(zone string) bool {
	return dns.CanonicalName(e.request.Question[0].Name) == zone+"."
}

func (e *exchange) newReply(rcode int, answer ...dns.RR) *dns.Msg {
	reply := new(dns.Msg).SetRcode(e.request, rcode)
	reply.Authoritative, reply.Answer = rcode == dns.RcodeSuccess, answer
	if e.replied {
		reply.Question = nil // Leaves room for the largest record (RFC 5936, section 2.2.1).
	} else if opt := e.request.IsEdns0(); opt != nil {
		reply.SetEdns0(maxUDPSize, opt.Do())
	}
	return reply
}

// reject answers a query whose signature is not accepted (RFC 8945, section 5.3.2).
func (e *exchange) reject(tsigError uint16) ([]byte, error) {
	asked, now := e.request.IsTsig(), time.Now().Unix()
	reply := e.newReply(dns.RcodeNotAuth).SetTsig(asked.Hdr.Name, asked.Algorithm, fudge, now)
	tsig := reply.IsTsig()
	tsig.Error = tsigError
	if tsigError != dns.RcodeBadTime {
		return reply.Pack() // TsigGenerate would clear the time, and BIND would blame the clocks.
	}
	tsig.TimeSigned, tsig.OtherLen, tsig.OtherData = asked.TimeSigned, 6, fmt.Sprintf("%012x", now)
	response, _, err := dns.TsigGenerate(reply, e.key.Secret, e.mac, false)
	return response, err
}

var errTooLarge = errors.New("the signed reply is too large")

// sign returns the next message in wire format.
func (e *exchange) sign(reply *dns.Msg) ([]byte, error) {
	reply.Compress = true
	reply.SetTsig(e.key.Name, e.key.Algorithm, fudge, time.Now().Unix())
	response, mac, err := dns.TsigGenerate(reply, e.key.Secret, e.mac, e.replied)
	if err != nil {
		return nil, err
	}
	if len(response) > e.room {
		return nil, errTooLarge
	}
	e.mac, e.replied = mac, true
	return response, nil
}

func (e *exchange) signOrTruncate(reply *dns.Msg) ([]byte, error) {
	if response, err := e.sign(reply); !errors.Is(err, errTooLarge) {
		return response, err
	}
	reply.Truncated, reply.Answer, reply.Ns = true, nil, nil
	e.room = dns.MaxMsgSize // Nothing more can be left out.
	return e.sign(reply)
}
