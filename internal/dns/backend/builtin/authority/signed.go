package authority

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// exchange is a signed request, and signs and sends its replies.
type exchange struct {
	request *dns.Msg
	key     Key
	send    func(response []byte) error
	// limit is the size that a reply may have.
	limit int
	// mac is the last signature, which the next one covers.
	mac     string
	replied bool
}

// respondSigned is respond for a well-formed request that ends with a TSIG record.
func (t *Table) respondSigned(request *dns.Msg, message []byte, transport network, send func([]byte) error) (pending, error) {
	granted, tsigError := t.authenticate(message, request.IsTsig())
	e := &exchange{request: request, key: granted.Key, send: send, limit: sizeLimit(request, transport), mac: request.IsTsig().MAC}
	switch zone := dnsname.Fold(request.Question[0].Name); {
	case tsigError != dns.RcodeSuccess:
		response, err := e.rejection(tsigError)
		if err != nil {
			return nil, err
		}
		return nil, send(response)
	case asksForTransfer(request) && slices.Contains(granted.Zones, zone):
		return nil, t.transfer(e, zone, transport)
	default:
		return t.answer(request, true, e.writeOrTruncate)
	}
}

func (e *exchange) newReply(rcode int, answer ...dns.RR) *dns.Msg {
	reply := newReply(e.request, rcode)
	reply.Answer = answer
	if e.replied {
		reply.Question, reply.Extra = nil, nil // Leaves room for the largest record (RFC 5936, section 2.2.1).
	}
	return reply
}

// rejection is the response to a query whose signature is not accepted (RFC 8945, section 5.3.2).
func (e *exchange) rejection(tsigError uint16) ([]byte, error) {
	asked, now := e.request.IsTsig(), time.Now().Unix()
	reply := e.newReply(dns.RcodeNotAuth).SetTsig(asked.Hdr.Name, asked.Algorithm, rdata.Fudge, now)
	reply.Compress = false // The key's name must not be compressed.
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

// write signs and sends the next message.
func (e *exchange) write(reply *dns.Msg) error {
	reply.SetTsig(e.key.Name, e.key.Algorithm, rdata.Fudge, time.Now().Unix())
	response, mac, err := dns.TsigGenerate(reply, e.key.Secret, e.mac, e.replied)
	if err != nil {
		return err
	}
	if len(response) > e.limit && !reply.Truncated {
		return errTooLarge
	}
	e.mac, e.replied = mac, true
	return e.send(response)
}

func (e *exchange) writeOrTruncate(reply *dns.Msg) error {
	if err := e.write(reply); !errors.Is(err, errTooLarge) {
		return err
	}
	return e.write(truncate(reply))
}
