package remote

import (
	"cmp"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// Endpoint says how to reach a firewall's web interface.
type Endpoint struct {
	// Line ends after Username and Password are ignored.
	URL, Username, Password string
	// Secret says where the credentials are from, and SecretUID is that Secret's UID, if it has one.
	Secret, SecretUID string
	// CA, Fingerprint and InsecureSkipVerify are as in TLS.
	CA                 []byte
	Fingerprint        string
	InsecureSkipVerify bool
	// Timeout bounds one call, from the moment that it is its turn.
	Timeout time.Duration
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

// parseURL gives no error, because that would quote a text which may hold a password.
func parseURL(text string) (base *url.URL, ok bool) {
	base, err := url.Parse(text)
	return base, err == nil && defaultPorts[base.Scheme] != "" && base.Hostname() != "" && base.User == nil
}

// addressOf returns the same host:port for every spelling of a URL.
func addressOf(base *url.URL) string {
	return net.JoinHostPort(dnsname.Fold(base.Hostname()), cmp.Or(base.Port(), defaultPorts[base.Scheme]))
}

// FoldURL makes two spellings of a URL comparable: it ignores case and final slashes.
func FoldURL(text string) string { return strings.ToLower(strings.TrimRight(text, "/")) }

// WithSecretPath returns a URL followed by the path from the Secret that a urlPathSecretRef names, if it is set.
func WithSecretPath(address string, ref *v1alpha1.SecretRef, credential func(v1alpha1.SecretRef, string) (string, error)) (string, error) {
	if ref == nil {
		return address, nil
	}
	path, err := credential(*ref, "urlPath")
	if err != nil {
		return "", err
	}
	address = strings.TrimRight(address, "/") + "/" + strings.TrimLeft(path, "/")
	if _, ok := parseURL(address); !ok || strings.Contains(path, "://") || strings.ContainsAny(path, "?# ") {
		return "", fault.New(fault.InvalidSecret, "urlPath in Secret %s must be a path alone, such as /hook/1234, with no host, query or space", ref.Name)
	}
	return address, nil
}

// PlaceOf is FoldURL for a URL whose path may be in a Secret, which then stands for it.
func PlaceOf(address string, pathRef *v1alpha1.SecretRef) string {
	if pathRef == nil {
		return FoldURL(address)
	}
	return FoldURL(address) + " " + pathRef.Name + " " + pathRef.Keys["urlPath"]
}
