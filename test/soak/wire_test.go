//go:build soak

package soak

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/soak/garbage"
)

const echo = garbage.Echo

// serveHTTP passes a request through the tap to next.
func (b *backend) serveHTTP(w http.ResponseWriter, r *http.Request, next http.Handler) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	answer := httptest.NewRecorder()
	answered := b.serve(call{
		mayWrite:  r.Method != http.MethodGet,
		abandoned: r.Context().Done(),
		forward: func() {
			// Like a real backend, this one finishes what it has begun.
			ctx, cancel := context.WithCancel(b.ctx)
			defer cancel()
			whole := r.Clone(ctx)
			whole.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(answer, whole)
		},
		reply: func() {
			maps.Copy(w.Header(), answer.Header())
			w.WriteHeader(answer.Code)
			_, _ = answer.Body.WriteTo(w) // The client may have left.
		},
		garble: func(choice int) string {
			chosen := garbage.HTTP[choice%len(garbage.HTTP)]
			if conn, _, err := http.NewResponseController(w).Hijack(); b.check(err) {
				fmt.Fprint(conn, chosen.To(r, b.complaint))
				_ = conn.Close()
			}
			return chosen.Name
		},
	})
	if !answered {
		panic(http.ErrAbortHandler)
	}
}

// front returns a handler that leads through the tap to a server on loopback, whose certificate ca has signed.
func (b *backend) front(address string, ca []byte) http.Handler {
	target, err := url.Parse(address)
	harness.Must(b, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(ca)
	next := httputil.NewSingleHostReverseProxy(target)
	next.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	next.ErrorLog = log.New(io.Discard, "", 0)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { b.serveHTTP(w, r, next) })
}

// relay returns an address that leads through the tap to a name server, over TCP.
func (b *backend) relay(server *bind.Server, installation string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(b, err)
	b.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				for b.serveDNS(&dns.Conn{Conn: conn}, server, installation) {
				}
				_ = conn.Close()
			}()
		}
	}()
	return listener.Addr().String()
}

// serveDNS takes one request, and reports whether the connection stays.
func (b *backend) serveDNS(client *dns.Conn, server *bind.Server, installation string) bool {
	var request dns.Msg
	packed, err := client.ReadMsgHeader(nil)
	if err != nil || !b.check(request.Unpack(packed)) {
		return false
	}
	var replies [][]byte
	send := func() {
		for _, reply := range replies {
			_, _ = client.Write(reply) // The client may have left.
		}
	}
	return b.serve(call{
		mayWrite:     request.Opcode == dns.OpcodeUpdate,
		installation: installation,
		forward: func() {
			replies, err = exchange(server.Address, packed, request.Question[0].Qtype == dns.TypeAXFR)
			b.check(err)
		},
		reply: send,
		garble: func(choice int) string {
			name, reply := garbage.DNS(choice, &request, zone, server.Secret)
			replies = [][]byte{reply}
			send()
			return name
		},
	})
}

// exchange returns the replies as they were sent, because they are signed. A transfer ends with its second SOA.
func exchange(server string, request []byte, transfer bool) (replies [][]byte, err error) {
	conn, err := dns.Dial("tcp", server)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	if _, err := conn.Write(request); err != nil {
		return nil, err
	}
	for soas := 0; len(replies) == 0 || (transfer && soas == 1); {
		var reply dns.Msg
		packed, err := conn.ReadMsgHeader(nil)
		if err == nil {
			err = reply.Unpack(packed)
		}
		if err != nil {
			return nil, err
		}
		replies = append(replies, packed)
		for _, rr := range reply.Answer {
			if rr.Header().Rrtype == dns.TypeSOA {
				soas++
			}
		}
	}
	return replies, nil
}
