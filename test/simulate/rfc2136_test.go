//go:build simulate

package simulate

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/test/fixtures/primaries"
	"github.com/portico-k8s/portico/test/soak/garbage"
	"github.com/portico-k8s/portico/test/soak/model"
)

// startRFC2136 serves a DNS message as the body of a call, so that it meets the same faults as any other.
// The body of a response is what the connection carries back.
func startRFC2136(b *backend) {
	server := primaries.NewModel(zone)
	b.configure("rfc2136: {server: primary.invalid, tsig: {keyName: "+primaries.KeyName+", $secret}}",
		"dns://primary.invalid:53", map[string]string{"secret": server.Secret}, server.Secret)
	b.handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body) // It is in memory.
		_, _ = w.Write(framed(server.Answer(request)...))
	})
	b.refuse = func(c *call) *http.Response {
		return c.answer(http.StatusOK, string(framed(server.Refuse(c.body, pick(c.draw, []int{dns.RcodeServerFailure, dns.RcodeRefused}))...)))
	}
	b.garble = func(c *call) (string, *http.Response, error) {
		name, sent := garbleDNS(c, server)
		response := c.answer(http.StatusOK, string(sent))
		response.Close = len(sent) > 0
		return name, response, nil
	}
	b.spell = func(body []byte) string {
		var request dns.Msg
		_ = request.Unpack(body) // serveDNS has checked it.
		return request.String()
	}
	b.read = func() (records []model.Record) {
		for _, rr := range server.Records() {
			if header := rr.Header(); header.Rrtype != dns.TypeNS {
				records = append(records, stored(header.Name, dns.TypeToString[header.Rrtype], dataOf(rr)))
			}
		}
		return records
	}
	b.set, b.remove = server.SetAddress, func(host string) { server.SetAddress(host, "") }
}

// dataOf returns the last field of a record.
func dataOf(rr dns.RR) string {
	if text, isText := rr.(*dns.TXT); isText {
		return strings.Join(text.Txt, "")
	}
	return dns.Field(rr, dns.NumField(rr))
}

func framed(messages ...[]byte) (stream []byte) {
	for _, message := range messages {
		stream = append(binary.BigEndian.AppendUint16(stream, uint16(len(message))), message...)
	}
	return stream
}

// garbleDNS adds to the soak's garbage the replies that stop short.
func garbleDNS(c *call, server *primaries.Model) (name string, sent []byte) {
	var request dns.Msg
	_ = request.Unpack(c.body) // serveDNS has checked it.
	switch choice := c.draw.IntN(16); {
	case choice == 0:
		return "no reply", nil
	case choice < 8 && request.Question[0].Qtype == dns.TypeAXFR:
		replies := server.Answer(c.body)
		whole := framed(replies...)
		if choice < 4 && len(replies) > 1 {
			return "a transfer without its last message", framed(replies[:len(replies)-1]...)
		}
		return "a transfer that is cut off", whole[:1+c.draw.IntN(len(whole)-1)]
	default:
		name, sent = garbage.DNS(choice, &request, zone, server.Secret)
		return name, framed(sent)
	}
}

// dialled is a process's end of a connection.
type dialled struct {
	net.Conn

	leave context.CancelFunc
}

func (d dialled) Close() error {
	d.leave()
	return d.Conn.Close()
}

// dial is a process's way to a name server.
func (p *process) dial(ctx context.Context, _, address string) (net.Conn, error) {
	wait(ctx, between(p.random(p.name, address, p.moment()), time.Millisecond, 30*time.Millisecond))
	if p.awaitThaw(); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	near, far := net.Pipe()
	open, leave := context.WithCancel(context.Background())
	go func() {
		for p.serveDNS(open, far, address) {
		}
		_ = far.Close() // That of a pipe cannot fail.
	}()
	return dialled{near, leave}, nil
}

// serveDNS takes one request, and reports whether the connection stays.
func (p *process) serveDNS(open context.Context, conn net.Conn, address string) bool {
	var request dns.Msg
	packed, err := (&dns.Conn{Conn: conn}).ReadMsgHeader(nil)
	if err != nil || request.Unpack(packed) != nil {
		return false
	}
	if p.pause.Load() != nil { // A frozen process sends nothing. It wakes to find that the server has closed the idle connection.
		p.awaitThaw()
		return false
	}
	method, what := http.MethodGet, dns.TypeToString[request.Question[0].Qtype]
	if request.Opcode == dns.OpcodeUpdate {
		method, what = http.MethodPost, "UPDATE"
	}
	c := p.newCall(httptest.NewRequestWithContext(open, method, "dns://"+address+"/"+what+"/"+request.Question[0].Name, nil))
	c.body = packed
	response, err := c.send(p.serveBackend)
	wait(open, between(c.draw, time.Millisecond, 30*time.Millisecond))
	if p.awaitThaw(); err != nil {
		return false
	}
	_, err = io.Copy(conn, response.Body)
	return err == nil && !response.Close
}
