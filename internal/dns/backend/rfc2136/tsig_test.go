package rfc2136

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// BIND signs every message of a transfer, so a stand-in plays the servers that sign only some.
func TestTransferWithUnsignedMessages(t *testing.T) {
	secret := []byte("secret")
	for pattern, accepted := range map[string]bool{
		"sss": true, "suusus": true, "s" + strings.Repeat("u", 99) + "s": true,
		"uss": false, "ssu": false, "s" + strings.Repeat("u", 100) + "s": false,
	} {
		address := listen(t, func(conn *dns.Conn) {
			if request, _ := conn.ReadMsg(); request != nil {
				sendTransfer(conn, request, secret, pattern)
			}
		})
		made := open(t, Config{Server: address, KeyName: "portico", Secret: base64.StdEncoding.EncodeToString(secret)})
		if err := made.client.transfer(t.Context(), home, func(dns.RR) {}); accepted && err != nil {
			t.Errorf("%s: %v", pattern, err)
		} else if !accepted {
			program.WantFault(t, err, fault.AuthenticationFailed, "not signed")
		}
	}
}

// sendTransfer sends a message for each letter, signed for s, as RFC 8945 describes in section 5.3.1.
func sendTransfer(conn *dns.Conn, request *dns.Msg, secret []byte, pattern string) {
	tsig := *request.IsTsig()
	var unsigned []byte
	for i, letter := range pattern {
		text := "app.home.example. A 192.0.2.1"
		if i == 0 || i == len(pattern)-1 {
			text = "home.example. SOA ns. mail. 1 1 1 1 1"
		}
		rr, _ := dns.NewRR(text)
		reply := new(dns.Msg).SetReply(request)
		reply.Answer = []dns.RR{rr}
		packed, _ := reply.Pack()
		unsigned = append(unsigned, packed...)
		if letter == 's' {
			variables := binary.BigEndian.AppendUint64(nil, tsig.TimeSigned<<16|rdata.Fudge)
			if i == 0 {
				variables = slices.Concat([]byte("\x07portico\x00\x00\xff\x00\x00\x00\x00\x0bhmac-sha256\x00"), variables, make([]byte, 4))
			}
			previous, _ := hex.DecodeString(tsig.MAC)
			digest := hmac.New(sha256.New, secret)
			digest.Write(slices.Concat([]byte{0, sha256.Size}, previous, unsigned, variables))
			tsig.MAC, unsigned = hex.EncodeToString(digest.Sum(nil)), nil
			reply.Extra = []dns.RR{&tsig}
			packed, _ = reply.Pack()
		}
		if _, err := conn.Write(packed); err != nil {
			return
		}
	}
}
