package remote

import (
	"bytes"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

var errOtherFingerprint = errors.New("it does not match tls.fingerprint")

// TLS says which certificate a server must have. The zero value trusts the system's authorities.
type TLS struct {
	// CA holds PEM certificates that are trusted in place of the system's.
	CA []byte
	// Fingerprint is the SHA-256 of the one certificate to accept. It overrides CA and InsecureSkipVerify.
	Fingerprint        string
	InsecureSkipVerify bool
}

func (t *TLS) config() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	switch {
	case t.Fingerprint != "":
		digits := strings.TrimPrefix(strings.ToLower(t.Fingerprint), "sha256:")
		pin, err := hex.DecodeString(strings.ReplaceAll(digits, ":", ""))
		if err != nil || len(pin) != sha256.Size {
			return nil, fault.New(fault.InvalidSpec,
				"tls.fingerprint %q is not a SHA-256 fingerprint: give 64 hex digits, with or without colons", t.Fingerprint)
		}
		config.InsecureSkipVerify = true // The pin takes the place of the chain and the host name.
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if seen := sha256.Sum256(state.PeerCertificates[0].Raw); !bytes.Equal(seen[:], pin) {
				return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: errOtherFingerprint}
			}
			return nil
		}
	case t.InsecureSkipVerify:
		config.InsecureSkipVerify = true
	case len(t.CA) > 0:
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(t.CA) {
			return nil, fault.New(fault.InvalidSecret,
				"ca.crt holds no PEM certificate: export the CA's certificate from the firewall, beginning with -----BEGIN CERTIFICATE-----")
		}
	}
	return config, nil
}
