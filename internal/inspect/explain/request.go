package explain

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
)

const (
	plain, secure = "http", "https"
	usage         = "give a host name such as shop.example, or a URL such as https://shop.example/cart"
)

var defaultPorts = map[string]int32{plain: 80, secure: 443}

// Request is what a user asks about. What was left out is empty.
type Request struct {
	Scheme string `json:"scheme,omitempty"`
	// Host is canonical.
	Host string `json:"host"`
	Port int32  `json:"port,omitempty"`
	// Path is decoded, and has no dot segments.
	Path string `json:"path,omitempty"`

	// written is sent by a probe and never shown, since a query may hold a token.
	written url.URL
}

// ParseRequest takes a host or a URL. Its errors quote no password and no query.
func ParseRequest(text string) (Request, error) {
	text = strings.TrimSpace(text)
	if before, _, _ := strings.Cut(text, "/"); !strings.HasPrefix(text[len(before):], "//") || !strings.HasSuffix(before, ":") {
		text = "//" + text
	}
	parsed, err := url.Parse(text)
	if err != nil {
		return Request{}, errors.New("that is no valid host name or URL; " + usage)
	}
	r := Request{Scheme: parsed.Scheme, written: url.URL{Path: parsed.Path, RawPath: parsed.RawPath, RawQuery: parsed.RawQuery}}
	r.Port = defaultPorts[r.Scheme]
	if r.Scheme != "" && r.Port == 0 {
		return Request{}, fmt.Errorf("the scheme %q is not http or https; for another protocol, give HOST:PORT", r.Scheme)
	}
	if _, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return Request{}, fmt.Errorf("%s is an address; %s", parsed.Hostname(), usage)
	}
	if r.Host, err = dnsname.Parse(parsed.Hostname()); err != nil {
		return Request{}, fmt.Errorf("%w; %s", err, usage)
	}
	if parsed.Port() != "" {
		port, err := strconv.ParseUint(parsed.Port(), 10, 16)
		if err != nil || port == 0 {
			return Request{}, errors.New("the port is not a number from 1 to 65535")
		}
		r.Port = int32(port)
	}
	for scheme, port := range defaultPorts {
		if r.Scheme == "" && r.Port == port {
			r.Scheme = scheme
		}
	}
	if parsed.Path != "" || parsed.Scheme != "" {
		r.Path = path.Clean("/" + parsed.Path)
		if r.Path != "/" && strings.HasSuffix(parsed.Path, "/") {
			r.Path += "/"
		}
	}
	return r, nil
}

func (r Request) String() string {
	if r.Scheme == "" {
		return r.authority() + r.Path
	}
	return r.Scheme + "://" + r.authority() + cmp.Or(r.Path, "/")
}

func (r Request) authority() string {
	if r.Port == defaultPorts[r.Scheme] {
		return r.Host
	}
	return net.JoinHostPort(r.Host, strconv.Itoa(int(r.Port)))
}
