package authority

import (
	"encoding/binary"
	"net"
	"runtime"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

func TestReplyComesFromTheAddressThatWasAsked(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has all of 127.0.0.0/8 on loopback")
	}
	_, port, err := net.SplitHostPort(serve(t, oneName(t), ":0"))
	must(t, err)
	hosts := []string{"127.0.0.2", "127.0.0.1", "127.0.0.3", "127.0.0.2"}
	if probe, err := net.ListenPacket("udp6", "[::1]:0"); err == nil {
		must(t, probe.Close())
		hosts = append(hosts, "::1")
	}
	for _, host := range hosts {
		// The client's socket is connected, so it drops a reply from any other address.
		dnsdriver.WantServed(t, net.JoinHostPort(host, port), app, "A", "192.0.2.1")
	}

	// This is the socket of a host without IPv6.
	socket, err := listenUDP("0.0.0.0:0")
	must(t, err)
	go oneName(t).serveUDP(t.Context(), socket)
	_, port, err = net.SplitHostPort(socket.conn.LocalAddr().String())
	must(t, err)
	dnsdriver.WantServed(t, net.JoinHostPort("127.0.0.2", port), app, "A", "192.0.2.1")
	must(t, socket.conn.Close())
}

func TestConnectionTakesQueriesInAnyPieces(t *testing.T) {
	conn, err := net.Dial("tcp", serve(t, oneName(t), "127.0.0.1:0"))
	must(t, err)
	padded := question(app, dns.TypeA).SetEdns0(maxUDPSize, false)
	padded.IsEdns0().Option = []dns.EDNS0{&dns.EDNS0_PADDING{Padding: make([]byte, maxQuerySize)}}
	var stream []byte
	for _, query := range []*dns.Msg{question(app, dns.TypeA), padded, question("absent."+zone, dns.TypeA)} {
		packed := pack(t, query)
		stream = append(binary.BigEndian.AppendUint16(stream, uint16(len(packed))), packed...)
	}
	for _, piece := range [][]byte{stream[:1], stream[1:9], stream[9:]} {
		_, err := conn.Write(piece)
		must(t, err)
	}
	for _, want := range []int{dns.RcodeSuccess, dns.RcodeFormatError, dns.RcodeNameError} {
		reply, err := (&dns.Conn{Conn: conn}).ReadMsg()
		must(t, err)
		if reply.Rcode != want {
			t.Errorf("want %s, got\n%v", dns.RcodeToString[want], reply)
		}
	}
	must(t, conn.Close())
}

func TestListenNamesTheAddressThatFails(t *testing.T) {
	for _, address := range []string{"53", serve(t, oneName(t), "127.0.0.1:0")} {
		if _, err := Listen(address); err == nil || !strings.Contains(err.Error(), address) {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
