package rdata

import (
	"cmp"
	"encoding/base64"
	"net"
	"strings"

	"github.com/miekg/dns"
)

const (
	// DefaultPort is that of a name server whose address has none.
	DefaultPort = "53"
	// Fudge is how many seconds the clocks of two ends that use TSIG may differ.
	Fudge = 300
)

// SplitServer reads a name server's address, written as host or host:port.
func SplitServer(text string) (host, port string) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		return strings.Trim(text, "[]"), DefaultPort
	}
	return host, port
}

// Algorithm returns a TSIG algorithm as package dns spells it. The default is hmac-sha256.
func Algorithm(text string) string { return dns.CanonicalName(cmp.Or(text, dns.HmacSHA256)) }

// DecodeSecret reads a TSIG key's secret, which must be base64 and not empty.
func DecodeSecret(text string) (secret []byte, ok bool) {
	secret, err := base64.StdEncoding.DecodeString(strings.TrimSpace(text))
	return secret, err == nil && len(secret) > 0
}
