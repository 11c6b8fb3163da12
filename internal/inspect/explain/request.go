package explain

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/textproto"
	"net/url"
	"path"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/source"
)

const (
	plain, secure = "http", "https"
	usage         = "give a host name such as shop.example, or a URL such as https://shop.example/cart"
)

var defaultPorts = source.DefaultPorts

// Request is what a user asks about. What was left out is empty.
type Request struct {
	Scheme string `json:"scheme,omitempty"`
	// Host is canonical.
	Host string `json:"host"`
	Port int32  `json:"port,omitempty"`
	// Path is decoded, and has no dot segments.
	Path   string `json:"path,omitempty"`
	Method string `json:"method,omitempty"`

	// written and header are never shown, since they may hold a token.
	written url.URL
	header  http.Header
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

// With adds a method, which may be empty, and headers in the form "Name: value". Its errors quote no value.
func (r Request) With(method string, headers []string) (Request, error) {
	if method != "" && !httpguts.ValidHeaderFieldName(method) { // Both are tokens.
		return Request{}, fmt.Errorf("the method %q is not one word, such as POST", method)
	}
	r.Method, r.header = strings.ToUpper(method), http.Header{}
	for i, line := range headers {
		name, value, found := strings.Cut(line, ":")
		switch {
		case !found || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value):
			return Request{}, fmt.Errorf("header %d is not of the form 'Name: value'", i+1)
		case strings.EqualFold(name, "Host"):
			return Request{}, errors.New("the Host header is taken from the URL; put the name there")
		}
		r.header.Add(name, strings.TrimSpace(value))
	}
	return r, nil
}

// asked returns the request as rules are asked about it.
func (r Request) asked() source.Request {
	return source.Request{
		Scheme: r.Scheme, Port: r.Port, Host: r.Host, Method: cmp.Or(r.Method, http.MethodGet), Path: cmp.Or(r.Path, "/"),
		RawPath: r.written.EscapedPath(), Query: r.written.Query(), Header: textproto.MIMEHeader(r.header),
	}
}

func (r Request) String() string { return strings.TrimSpace(r.Method + " " + r.location()) }

func (r Request) location() string {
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
