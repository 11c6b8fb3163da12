//go:build simulate

package simulate

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"syscall"
	"time"

	"github.com/portico-k8s/portico/test/soak/model"
)

// mostCalls is far more than a world needs.
const mostCalls = 100_000

var errReset = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

// call is a request that has left its process.
type call struct {
	model.Call

	process *process
	request *http.Request
	body    []byte
	// draw chooses its fate. It depends on what is asked and about when, and not on the order of other calls.
	draw *rand.Rand
}

func (c *call) mayWrite() bool { return c.request.Method != http.MethodGet }

// whole returns the request for a server, which finishes what it has begun even if the client leaves.
func (c *call) whole() *http.Request {
	r := httptest.NewRequest(c.request.Method, c.request.URL.String(), bytes.NewReader(c.body))
	r.Header, r.URL.Path = c.request.Header.Clone(), cmp.Or(r.URL.Path, "/")
	return r
}

// moment is the time, so coarse that a small shift seldom changes it.
func (w *world) moment() int { return int(time.Since(w.began) / (100 * time.Millisecond)) }

func (p *process) newCall(r *http.Request) *call {
	return &call{process: p, request: r, draw: p.random(p.name, r.Method, r.URL.Host, r.URL.Path, r.URL.Query().Get("labelSelector"), p.moment())}
}

// exchange carries a request to serve, which holds the world's lock, and the reply back.
func (p *process) exchange(r *http.Request, serve func(*call) (*http.Response, error)) (*http.Response, error) {
	c := p.newCall(r)
	if r.Body != nil {
		c.body, _ = io.ReadAll(r.Body) // It is in memory.
		_ = r.Body.Close()
	}
	if err := c.connect(); err != nil {
		return nil, err
	}
	response, err := c.send(serve)
	if p.awaitThaw(); r.Context().Err() != nil {
		return nil, r.Context().Err()
	}
	return response, err
}

// connect takes some time, and then offers the connection to the client's trace, as net/http does.
func (c *call) connect() error {
	ctx := c.request.Context()
	wait(ctx, between(c.draw, time.Millisecond, 30*time.Millisecond))
	c.process.awaitThaw()
	conn := &connection{}
	if trace := httptrace.ContextClientTrace(ctx); trace != nil && trace.GotConn != nil && ctx.Err() == nil {
		trace.GotConn(httptrace.GotConnInfo{Conn: conn})
	}
	if conn.closed {
		return net.ErrClosed
	}
	return ctx.Err()
}

func (c *call) send(serve func(*call) (*http.Response, error)) (*http.Response, error) {
	p := c.process
	p.Lock()
	defer p.Unlock()
	if p.activity++; p.activity > mostCalls {
		p.violate(&model.Violation{Rule: model.Converges, Subject: p.name, Detail: "does not stop calling " + c.request.URL.Path})
	}
	if p.killed {
		return nil, errReset
	}
	if c.Call = p.model.Send(time.Now()); c.mayWrite() {
		p.lastWrite = c.Sent
	}
	return serve(c)
}

// hang lets go of the world's lock for up to ten seconds, or until the client gives up.
func (c *call) hang() {
	c.process.Unlock()
	defer c.process.Lock()
	wait(c.request.Context(), between(c.draw, 0, 1<<c.draw.IntN(4)*1250*time.Millisecond))
}

func wait(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

type connection struct {
	net.Conn

	closed bool
}

func (c *connection) Close() error {
	c.closed = true
	return nil
}

func (c *call) answer(status int, body string) *http.Response {
	return &http.Response{
		StatusCode: status, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(body)), Request: c.request,
	}
}

// stream is the body of a watch, which a frozen process does not read.
type stream struct {
	io.ReadCloser

	process *process
}

func (s stream) Read(into []byte) (int, error) {
	defer s.process.awaitThaw()
	return s.ReadCloser.Read(into)
}
