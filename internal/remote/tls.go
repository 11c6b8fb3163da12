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

func tlsConfig(endpoint Endpoint) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	switch {
	case endpoint.Fingerprint != "":
		digits := strings.TrimPrefix(strings.ToLower(endpoint.Fingerprint), "sha256:")
		pin, err := hex.DecodeString(strings.ReplaceAll(digits, ":", ""))
		if err != nil || len(pin) != sha256.Size {
			return nil, fault.New(fault.InvalidSpec,
				"tls.fingerprint %q is not a SHA-256 fingerprint: give 64 hex digits, with or without colons", endpoint.Fingerprint)
		}
		config.InsecureSkipVerify = true // The pin takes the place of the chain and the host name.
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if seen := sha256.Sum256(state.PeerCertificates[0].Raw); !bytes.Equal(seen[:], pin) {
				return &tls.CertificateVerificationError{UnverifiedCertificates: state.PeerCertificates, Err: errOtherFingerprint}
			}
			return nil
		}
	case endpoint.InsecureSkipVerify:
		config.InsecureSkipVerify = true
	case len(endpoint.CA) > 0:
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(endpoint.CA) {
			return nil, fault.New(fault.InvalidSecret,
				"ca.crt holds no PEM certificate: export the CA's certificate from the firewall, beginning with -----BEGIN CERTIFICATE-----")
		}
	}
	return config, nil
}

func certificateFault(address string, rejected *tls.CertificateVerificationError) error {
	return fault.New(fault.CertificateRejected,
		"the certificate of %s was rejected: %w. Put its CA in the Secret as ca.crt and use a host name that it lists, "+
			"or set tls.fingerprint (the one seen is %x), or set tls.insecureSkipVerify",
		address, rejected.Err, sha256.Sum256(rejected.UnverifiedCertificates[0].Raw))
}
