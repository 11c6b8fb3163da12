package authority

import (
	"errors"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/miekg/dns"
)

// startSecondary answers each NOTIFY with rcode, and checks its signature and serial.
func startSecondary(t *testing.T, rcode int) string {
	t.Helper()
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	started := make(chan struct{})
	server := &dns.Server{PacketConn: conn, TsigSecret: map[string]string{ourKey.Name: ourKey.Secret}, NotifyStartedFunc: func() { close(started) }}
	server.Handler = dns.HandlerFunc(func(w dns.ResponseWriter, message *dns.Msg) {
		if message.Opcode != dns.OpcodeNotify || message.IsTsig() == nil || w.TsigStatus() != nil ||
			len(message.Answer) != 1 || !dns.IsDuplicate(message.Answer[0], newSOA(zone, 7)) {
			t.Errorf("%v in:\n%v", w.TsigStatus(), message)
		}
		if err := w.WriteMsg(new(dns.Msg).SetRcode(message, rcode)); err != nil {
			t.Error(err)
		}
	})
	go func() { _ = server.ActivateAndServe() }()
	<-started
	t.Cleanup(func() { must(t, server.Shutdown()) })
	return conn.LocalAddr().String()
}

func TestNotify(t *testing.T) {
	soa := newSOA(zone, 7)
	must(t, Notify(t.Context(), startSecondary(t, dns.RcodeSuccess), ourKey, soa, time.Minute))

	err := Notify(t.Context(), startSecondary(t, dns.RcodeRefused), ourKey, soa, time.Minute)
	if !errors.Is(err, ErrNotifyRejected) || !strings.Contains(err.Error(), "REFUSED") {
		t.Errorf("refused: got %v", err)
	}

	silent, err := net.ListenPacket("udp", "127.0.0.1:0")
	must(t, err)
	err = Notify(t.Context(), silent.LocalAddr().String(), ourKey, soa, 10*time.Millisecond)
	if !errors.Is(err, os.ErrDeadlineExceeded) && !os.IsTimeout(err) {
		t.Errorf("no reply: got %v", err)
	}
	must(t, silent.Close())
}
