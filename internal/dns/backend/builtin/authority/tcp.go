package authority

import (
	"context"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/miekg/dns"
	"golang.org/x/net/netutil"
)

const (
	// maxConnections bounds memory. Further clients wait in the kernel's queue.
	maxConnections = 256
	idleTimeout    = 10 * time.Second
	acceptPause    = 50 * time.Millisecond
)

// serveTCP does without dns.Server, which never times a write out, and which hides the signed bytes
// that tell two keys of one name apart.
func (t *Table) serveTCP(ctx context.Context, listener net.Listener) {
	var clients sync.WaitGroup
	defer clients.Wait()
	listener = netutil.LimitListener(listener, maxConnections)
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(acceptPause) // Out of file descriptors, most likely.
			continue
		}
		clients.Go(func() {
			closeConn := func() { _ = conn.Close() } // An error cannot be reported to the client.
			defer closeConn()
			defer context.AfterFunc(ctx, closeConn)()
			t.serveConn(ctx, &dns.Conn{Conn: conn})
		})
	}
}

// serveConn answers the queries of one connection until it fails, idles or sends something else.
// One that waits for an upstream is overtaken by those after it (RFC 7766, section 6.2.1.1).
func (t *Table) serveConn(ctx context.Context, conn *dns.Conn) {
	var (
		waiting sync.WaitGroup
		writing sync.Mutex
		broken  error
	)
	defer waiting.Wait()
	// Each message has its own deadline, so a long transfer goes on for as long as it is being read.
	send := func(response []byte) error {
		writing.Lock()
		defer writing.Unlock()
		if broken == nil {
			broken = conn.SetWriteDeadline(time.Now().Add(idleTimeout))
		}
		if broken == nil {
			_, broken = conn.Write(response)
		}
		return broken
	}
	for conn.SetReadDeadline(time.Now().Add(idleTimeout)) == nil {
		message, err := conn.ReadMsgHeader(nil)
		if err != nil {
			return
		}
		rest, err := t.respond(message, tcp, send)
		if err != nil {
			return
		}
		if rest != nil {
			waiting.Go(func() {
				if rest(ctx) != nil {
					_ = conn.Close() // This ends the loop.
				}
			})
		}
	}
}
