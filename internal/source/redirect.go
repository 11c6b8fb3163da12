package source

import (
	"cmp"
	"strconv"
	"strings"
)

// DefaultPorts holds that of each scheme.
var DefaultPorts = map[string]int32{"http": 80, "https": 443}

// Redirection is where a rule sends clients. What it leaves empty is kept from the request, but a Scheme brings its own port.
type Redirection struct {
	Scheme, Host string
	Port         int32
	// Path replaces the whole path. Failing that, NewPrefix replaces Prefix if that is set.
	Path, Prefix, NewPrefix string
}

// Redirecting returns the rule as one that redirects, and so has no backends.
func (r Rule) Redirecting(to Redirection) Rule {
	r.Redirect, r.Location, r.Backends = to.For(Request{Scheme: "SCHEME", Host: "HOST", Path: strings.TrimRight(to.Prefix, "/") + "/PATH"}), to.For, nil
	return r
}

// For returns the location without the query, which may hold a token.
func (to Redirection) For(request Request) string {
	scheme, host, port := cmp.Or(to.Scheme, request.Scheme), cmp.Or(to.Host, request.Host), cmp.Or(to.Port, DefaultPorts[to.Scheme], request.Port)
	if port != 0 && port != DefaultPorts[scheme] && !strings.Contains(host, ":") {
		host += ":" + strconv.Itoa(int(port))
	}
	path := request.Path
	if to.Prefix != "" {
		path = strings.TrimRight(to.NewPrefix, "/") + strings.TrimPrefix(path, strings.TrimRight(to.Prefix, "/"))
	}
	return scheme + "://" + host + cmp.Or(to.Path, path, "/")
}
