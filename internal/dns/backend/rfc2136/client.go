package rfc2136

import (
	"cmp"
	"context"
	"errors"
	"net"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
)

const (
	dialTimeout  = 10 * time.Second
	replyTimeout = 30 * time.Second
	// roundTripTimeout bounds a transfer that trickles.
	roundTripTimeout = 10 * time.Minute
)

// client talks to the server over one TCP connection, which it keeps.
type client struct {
	address string
	key     *key
	timeout time.Duration
	now     func() time.Time
	dial    backend.Dial
	conn    *dns.Conn
	// zone, when set, holds the names within it, so that the server is not asked.
	zone string
	// proven is true once a reply has shown, since the last Read began, that the server has the key.
	proven bool
	// noPipelining is set once the server has left queries unanswered that were sent together.
	noPipelining bool
}

// exchange sends a request and returns its one reply.
func (c *client) exchange(ctx context.Context, request *dns.Msg) (reply *dns.Msg, err error) {
	err = c.roundTrip(ctx, request, func(received *dns.Msg) (bool, error) {
		reply = received
		return true, nil
	})
	return reply, err
}

// roundTrip sends a request, and passes each verified reply to take until that reports the last.
func (c *client) roundTrip(ctx context.Context, request *dns.Msg, take func(*dns.Msg) (last bool, err error)) error {
	ctx, cancel := context.WithTimeout(ctx, roundTripTimeout)
	defer cancel()
	reused := c.conn != nil
	noReply, err := c.attempt(ctx, request, take)
	if reused && noReply && ctx.Err() == nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		// Servers close idle connections. Had an update arrived after all, its prerequisites stop the repeat.
		_, err = c.attempt(ctx, request, take)
	}
	return err
}

// attempt reports noReply if the connection failed before any reply.
func (c *client) attempt(ctx context.Context, request *dns.Msg, take func(*dns.Msg) (bool, error)) (noReply bool, err error) {
	var signer signatures
	packed, err := c.pack(request, &signer)
	if err != nil {
		return false, fault.New(fault.InvalidSpec, "a request to %s cannot be encoded: %w", c.address, err)
	}
	if err := c.connect(ctx); err != nil {
		return false, err
	}
	if request.Opcode == dns.OpcodeUpdate {
		if err := fence.Check(ctx); err != nil {
			return false, err
		}
	}
	conn := c.conn
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() }) // The blocked call reports it.
	defer func() {
		if !stop() || err != nil {
			c.disconnect()
		}
	}()

	if err = conn.SetDeadline(time.Now().Add(c.timeout)); err == nil {
		_, err = conn.Write(packed)
	}
	for first := true; ; first = false {
		if err == nil {
			packed, err = conn.ReadMsgHeader(nil)
		}
		if err != nil {
			return first, fault.New(fault.Unreachable,
				"%s sent no complete reply: %w; check that it is a name server and that its log shows no fault",
				c.address, cmp.Or(ctx.Err(), err))
		}
		var last bool
		if last, err = c.accept(request, packed, &signer, take); last || err != nil {
			return false, err
		}
		err = conn.SetDeadline(time.Now().Add(c.timeout))
	}
}

// pack returns a request in wire format, and readies signer for its replies.
func (c *client) pack(request *dns.Msg, signer *signatures) ([]byte, error) {
	if signer.key = c.key; c.key == nil {
		return request.Pack()
	}
	return signer.sign(*request, c.now().Unix())
}

// accept checks one reply and passes it on.
func (c *client) accept(request *dns.Msg, packed []byte, signer *signatures, take func(*dns.Msg) (bool, error)) (last bool, err error) {
	reply := new(dns.Msg)
	if err := reply.Unpack(packed); err != nil {
		return false, fault.New(fault.BadReply, "%s sent a reply that is not DNS (%w); check the server's address and port", c.address, err)
	}
	if reply.Id != request.Id || !reply.Response {
		return false, fault.New(fault.BadReply, "%s sent a reply to another request; check the server's address and port", c.address)
	}
	if c.key == nil {
		return take(reply)
	}
	tsig := reply.IsTsig()
	switch {
	case tsig != nil && tsig.Error == dns.RcodeBadKey && c.proven && needsRight(request):
		reply.Rcode = dns.RcodeRefused // This is how Knot says that its ACL denies the request.
		return take(reply)
	case tsig != nil && tsig.Error != dns.RcodeSuccess:
		return false, c.keyFault(int(tsig.Error))
	case reply.Rcode == dns.RcodeNotAuth && tsig == nil && !c.proven:
		return false, c.keyFault(dns.RcodeNotAuth)
	case reply.Rcode == dns.RcodeNotAuth, reply.Rcode == dns.RcodeRefused && tsig == nil && !needsRight(request):
		// Package dns cannot verify NOTAUTH, and Knot signs no reply about a zone that it lacks. Both can only lead to an error.
		reply.Authoritative = false
		return take(reply)
	}
	if err = signer.check(packed, reply); err == nil {
		c.proven = true
		if last, err = take(reply); err != nil || !last || tsig != nil {
			return last, err
		}
		err = errUnsigned
	}
	if errors.Is(err, dns.ErrTime) {
		return false, c.keyFault(dns.RcodeBadTime)
	}
	return false, fault.New(fault.AuthenticationFailed,
		"a %s reply from %s does not prove %s (%w); check that the server has that key and that nothing between alters DNS messages",
		rcodeText(reply.Rcode), c.address, c.identity(), err)
}

// needsRight reports whether a request is an update or a transfer.
func needsRight(request *dns.Msg) bool {
	return request.Opcode == dns.OpcodeUpdate || request.Question[0].Qtype == dns.TypeAXFR
}

func (c *client) keyFault(code int) error {
	switch code {
	case dns.RcodeBadTime:
		return fault.New(fault.AuthenticationFailed,
			"the clocks of %s and Portico differ by more than %d seconds (BADTIME); set both by NTP", c.address, rdata.Fudge)
	case dns.RcodeBadKey:
		return fault.New(fault.AuthenticationFailed,
			"%s does not know %s with the algorithm %s (BADKEY); "+
				"copy keyName and algorithm from its key statement, and on Knot name the key in the zone's acl",
			c.address, c.identity(), strings.TrimSuffix(c.key.algorithm, "."))
	case dns.RcodeNotAuth: // PowerDNS does not say what is wrong with a signature.
		return fault.New(fault.AuthenticationFailed,
			"%s does not accept %s (NOTAUTH without a signature); copy keyName, algorithm and the secret from the server, and check both clocks",
			c.address, c.identity())
	default:
		return fault.New(fault.AuthenticationFailed,
			"%s rejected the signature made with %s (%s); copy the secret from its key statement into the Secret",
			c.address, c.identity(), rcodeText(code))
	}
}

// identity names what the server's access lists must allow.
func (c *client) identity() string {
	if c.key == nil {
		return "Portico's address"
	}
	return "the key " + strings.TrimSuffix(c.key.name, ".")
}

func (c *client) connect(ctx context.Context) error {
	if c.conn != nil {
		return nil
	}
	dial := c.dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	conn, err := dial(ctx, "tcp", c.address)
	if err != nil {
		return fault.New(fault.Unreachable, "cannot connect to the name server: %w; check that it runs and that TCP to it is allowed", err)
	}
	c.conn = &dns.Conn{Conn: conn}
	return nil
}

func (c *client) disconnect() {
	if c.conn != nil {
		_ = c.conn.Close() // Nothing that matters is unsent.
		c.conn = nil
	}
}

func rcodeText(rcode int) string {
	if text, known := dns.RcodeToString[rcode]; known {
		return text
	}
	return "code " + strconv.Itoa(rcode)
}
