package authority

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/netip"
	"runtime"
	"sync"

	"github.com/miekg/dns"
	"golang.org/x/net/ipv4"
	"golang.org/x/net/ipv6"
)

const (
	// receiveBuffer absorbs bursts. The kernel may grant less.
	receiveBuffer = 1 << 20
	controlSize   = 128
)

type udpSocket struct {
	conn *net.UDPConn
	// dualStack sockets report every destination, IPv4 too, in an IPv6 control message.
	dualStack bool
}

// listenUDP takes an address as a bound socket reports it: a wildcard is [::] unless the socket is IPv4 only.
func listenUDP(address string) (*udpSocket, error) {
	local, err := net.ResolveUDPAddr("udp", address)
	if err != nil {
		return nil, err
	}
	network := "udp"
	if local.IP.To4() != nil {
		network = "udp4"
	}
	conn, err := net.ListenUDP(network, local)
	if err != nil {
		return nil, err
	}
	_ = conn.SetReadBuffer(receiveBuffer) // The default size works too.
	socket := &udpSocket{conn: conn, dualStack: network == "udp"}
	if !local.IP.IsUnspecified() || runtime.GOOS != "linux" {
		return socket, nil
	}
	// On a wildcard address the kernel would pick the reply's source, and clients drop a reply from elsewhere.
	if socket.dualStack {
		err = ipv6.NewPacketConn(conn).SetControlMessage(ipv6.FlagDst, true)
	} else {
		err = ipv4.NewPacketConn(conn).SetControlMessage(ipv4.FlagDst, true)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return socket, nil
}

// serveUDP does without dns.Server, whose goroutine and session for each query cost half as much CPU again (BenchmarkLoopback).
func (t *Table) serveUDP(ctx context.Context, socket *udpSocket) {
	var waiting sync.WaitGroup
	defer waiting.Wait()
	message, control := make([]byte, maxQuerySize), make([]byte, controlSize)
	buffer := make([]byte, 0, dns.MinMsgSize)
	var lastControl, source []byte
	for {
		size, controlLength, _, client, err := socket.conn.ReadMsgUDPAddrPort(message, control)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			continue
		}
		if received := control[:controlLength]; !bytes.Equal(received, lastControl) {
			lastControl, source = append(lastControl[:0], received...), socket.sourceFor(received)
		}
		// After an error the client asks again.
		if response := t.answerAddress(buffer, message[:size]); response != nil {
			_, _, _ = socket.conn.WriteMsgUDPAddrPort(response, source, client)
		} else if rest, _ := t.respond(message[:size], udp, socket.sender(source, client)); rest != nil {
			waiting.Go(func() { _ = rest(ctx) })
		}
	}
}

func (s *udpSocket) sender(source []byte, client netip.AddrPort) func([]byte) error {
	return func(response []byte) error {
		_, _, err := s.conn.WriteMsgUDPAddrPort(response, source, client)
		return err
	}
}

// sourceFor turns the control message of a query into one that sends the reply from the query's destination.
func (s *udpSocket) sourceFor(received []byte) []byte {
	var (
		v4 ipv4.ControlMessage
		v6 ipv6.ControlMessage
	)
	switch {
	case !s.dualStack && v4.Parse(received) == nil:
		return (&ipv4.ControlMessage{Src: v4.Dst}).Marshal()
	case v6.Parse(received) != nil:
		return nil
	case v6.Dst.To4() != nil:
		return (&ipv4.ControlMessage{Src: v6.Dst}).Marshal()
	default:
		return (&ipv6.ControlMessage{Src: v6.Dst}).Marshal()
	}
}
