package upstream

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/miekg/dns"
)

const (
	udpSize = 1232
	// resendAfter is how long a datagram may be lost.
	resendAfter = time.Second
)

// exchange asks one server, again over TCP if the reply is truncated. Nothing of a client's query is passed on but the question.
// Its errors name no port, so that equal faults read the same.
func exchange(ctx context.Context, address string, question dns.Question) (*dns.Msg, error) {
	query := (&dns.Msg{MsgHdr: dns.MsgHdr{Id: dns.Id(), RecursionDesired: true}, Question: []dns.Question{question}}).SetEdns0(udpSize, false)
	reply, err := exchangeOver(ctx, "udp", address, query)
	if err == nil && reply.Truncated {
		reply, err = exchangeOver(ctx, "tcp", address, query)
	}
	var errno syscall.Errno
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, errors.New("it does not answer")
	case errors.As(err, &errno):
		return nil, errno
	case err != nil:
		return nil, errors.New("its reply breaks off")
	case reply.Truncated:
		return nil, errors.New("it truncates a reply over TCP")
	case reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError:
		return nil, fmt.Errorf("it answers %s", dns.RcodeToString[reply.Rcode])
	case isReferral(reply):
		return nil, errors.New("it neither recurses nor has the zone")
	}
	return reply, nil
}

// isReferral tells "ask elsewhere" from "there is no such record" (RFC 2308, section 2.2).
func isReferral(reply *dns.Msg) bool {
	return reply.Rcode == dns.RcodeSuccess && len(reply.Answer) == 0 && !reply.Authoritative && !reply.RecursionAvailable &&
		!slices.ContainsFunc(reply.Ns, func(rr dns.RR) bool { return rr.Header().Rrtype == dns.TypeSOA })
}

// exchangeOver uses a socket of its own, so that a forger must guess the port as well as the id. It does without dns.Client,
// which does not compare the question, and which gives up at the first datagram that it cannot parse.
func exchangeOver(ctx context.Context, network, address string, query *dns.Msg) (*dns.Msg, error) {
	socket, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	closeSocket := func() { _ = socket.Close() } // Nothing is left to flush.
	defer closeSocket()
	defer context.AfterFunc(ctx, closeSocket)()
	conn := &dns.Conn{Conn: socket, UDPSize: udpSize}
	for {
		if err := conn.WriteMsg(query); err != nil {
			return nil, err
		}
		if network == "udp" {
			_ = conn.SetReadDeadline(time.Now().Add(resendAfter)) // If the socket is closed, the read says so.
		}
		if reply, err := awaitReply(conn, query); !errors.Is(err, os.ErrDeadlineExceeded) {
			return reply, err
		}
	}
}

func awaitReply(conn *dns.Conn, query *dns.Msg) (*dns.Msg, error) {
	for {
		message, err := conn.ReadMsgHeader(nil)
		if err != nil && !errors.Is(err, dns.ErrShortRead) {
			return nil, err
		}
		reply := new(dns.Msg)
		if err := reply.Unpack(message); (err == nil || reply.Truncated) && repliesTo(query, reply) {
			return reply, nil
		}
	}
}

func repliesTo(query, reply *dns.Msg) bool {
	if !reply.Response || reply.Id != query.Id || reply.Opcode != dns.OpcodeQuery || len(reply.Question) != 1 {
		return false
	}
	asked, echoed := query.Question[0], reply.Question[0]
	return strings.EqualFold(asked.Name, echoed.Name) && asked.Qtype == echoed.Qtype && asked.Qclass == echoed.Qclass
}
