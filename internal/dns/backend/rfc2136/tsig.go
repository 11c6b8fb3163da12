package rfc2136

import (
	"crypto/hmac"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"hash"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// maxUnsigned is how many messages in a row a transfer may leave unsigned (RFC 8945, section 5.3.1).
const maxUnsigned = 99

var algorithms = map[string]func() hash.Hash{
	dns.HmacSHA1:   sha1.New,
	dns.HmacSHA224: sha256.New224,
	dns.HmacSHA256: sha256.New,
	dns.HmacSHA384: sha512.New384,
	dns.HmacSHA512: sha512.New,
}

var errUnsigned = errors.New("it is not signed")

type key struct {
	name, algorithm string
	secret          []byte
}

// newKey returns nil if the configuration has no key.
func newKey(config Config) (*key, error) {
	if config.KeyName == "" {
		return nil, nil
	}
	algorithm := rdata.Algorithm(config.Algorithm)
	if algorithms[algorithm] == nil {
		return nil, fault.New(fault.InvalidSpec,
			"the TSIG algorithm %q is not supported; use hmac-sha1, hmac-sha224, hmac-sha256, hmac-sha384 or hmac-sha512", config.Algorithm)
	}
	secret, ok := rdata.DecodeSecret(config.Secret)
	if !ok {
		return nil, fault.New(fault.InvalidSecret,
			"the secret of the TSIG key %s is empty or not base64; "+
				"store only the text that tsig-keygen prints between the quotes after \"secret\"", config.KeyName)
	}
	return &key{name: dns.CanonicalName(config.KeyName), algorithm: algorithm, secret: secret}, nil
}

// signatures signs one request and checks its replies. Each signature covers the one before,
// and the unsigned messages since. As a dns.TsigProvider it adds those, which package dns cannot.
type signatures struct {
	key      *key
	digest   hash.Hash
	signed   int
	unsigned int
}

// sign returns the request in wire format.
func (s *signatures) sign(request dns.Msg, now int64) ([]byte, error) {
	s.digest = hmac.New(algorithms[s.key.algorithm], s.key.secret)
	request.SetTsig(s.key.name, s.key.algorithm, rdata.Fudge, now)
	packed, _, err := dns.TsigGenerateWithProvider(&request, s, "", false)
	return packed, err
}

// check takes the next reply, and overwrites packed.
func (s *signatures) check(packed []byte, reply *dns.Msg) error {
	if reply.IsTsig() == nil {
		s.unsigned++
		if s.signed == 0 || s.unsigned > maxUnsigned {
			return errUnsigned
		}
		s.digest.Write(packed)
		return nil
	}
	s.signed, s.unsigned = s.signed+1, 0
	return dns.TsigVerifyWithProvider(packed, s, "", s.signed > 1)
}

// Generate implements dns.TsigProvider, and begins the next digest with its result.
func (s *signatures) Generate(covered []byte, _ *dns.TSIG) ([]byte, error) {
	s.digest.Write(covered)
	mac := s.digest.Sum(nil)
	s.digest.Reset()
	s.digest.Write(append([]byte{0, byte(len(mac))}, mac...))
	return mac, nil
}

// Verify implements dns.TsigProvider.
func (s *signatures) Verify(covered []byte, tsig *dns.TSIG) error {
	want, _ := s.Generate(covered, tsig) // It cannot fail.
	if got, err := hex.DecodeString(tsig.MAC); err != nil || !hmac.Equal(got, want) {
		return dns.ErrSig
	}
	return nil
}
