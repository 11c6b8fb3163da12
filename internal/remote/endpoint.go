// Package remote holds what the clients of all firewalls share: a careful HTTP connection,
// and a gate for each firewall that paces calls and keeps a wrong password away from its login lockout.
package remote

import (
	"cmp"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// DefaultTimeout bounds a call when the Endpoint sets no Timeout.
const DefaultTimeout = 60 * time.Second

// Endpoint says how to reach a firewall's web interface.
type Endpoint struct {
	// Line ends after Username and Password are ignored.
	URL, Username, Password string
	// CA holds PEM certificates that are trusted in place of the system's.
	CA []byte
	// Fingerprint is the SHA-256 of the one certificate to accept. It overrides CA and InsecureSkipVerify.
	Fingerprint        string
	InsecureSkipVerify bool
	// Timeout bounds one call, from the moment that it is its turn.
	Timeout time.Duration
}

var defaultPorts = map[string]string{"http": "80", "https": "443"}

func parseURL(text string) (*url.URL, error) {
	base, err := url.Parse(text)
	if err != nil || defaultPorts[base.Scheme] == "" || base.Hostname() == "" || base.User != nil || base.RawQuery != "" {
		// The text is left out because it may hold a password.
		return nil, fault.New(fault.InvalidSpec,
			"the firewall's url must be an http or https URL with no credentials or query, such as https://fw.home.example")
	}
	return base, nil
}

// addressOf returns the same host:port for every spelling of a URL.
func addressOf(base *url.URL) string {
	host := strings.ToLower(strings.TrimSuffix(base.Hostname(), "."))
	return net.JoinHostPort(host, cmp.Or(base.Port(), defaultPorts[base.Scheme]))
}
