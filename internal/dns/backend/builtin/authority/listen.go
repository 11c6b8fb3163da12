package authority

import (
	"context"
	"errors"
	"fmt"
	"net"
	"runtime"
	"sync"
)

const (
	maxReaders = 4
	// portAttempts bounds the search for a port that is free for both protocols.
	portAttempts = 50
)

// Listener is a UDP and a TCP socket on one address.
type Listener struct {
	udp *udpSocket
	tcp net.Listener
}

// Listen binds both sockets. Port 0 picks one port for both.
func Listen(address string) (*Listener, error) {
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("cannot answer DNS on %q; write host:port or :port: %w", address, err)
	}
	listener, err := openSockets(address)
	for attempt := 1; err != nil && port == "0" && attempt < portAttempts; attempt++ {
		listener, err = openSockets(address)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot answer DNS on %s: %w", address, err)
	}
	return listener, nil
}

func openSockets(address string) (*Listener, error) {
	stream, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		return nil, err
	}
	socket, err := listenUDP(stream.Addr().String())
	if err != nil {
		return nil, errors.Join(err, stream.Close())
	}
	return &Listener{udp: socket, tcp: stream}, nil
}

// Addr returns the bound address as host:port.
func (l *Listener) Addr() string { return l.tcp.Addr().String() }

// Close releases a Listener that is not being served.
func (l *Listener) Close() error {
	return errors.Join(l.udp.conn.Close(), l.tcp.Close())
}

// Serve answers queries until ctx ends, and then closes the listener.
func (t *Table) Serve(ctx context.Context, listener *Listener) error {
	serving, stop := context.WithCancel(ctx)
	defer stop()
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxReaders) {
		workers.Go(func() {
			defer stop()
			t.serveUDP(serving, listener.udp)
		})
	}
	workers.Go(func() {
		defer stop()
		t.serveTCP(serving, listener.tcp)
	})
	t.Upstreams.Run(serving)
	err := listener.Close()
	workers.Wait()
	return err
}
