package traefik

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// route is one of Traefik's HTTP routers. It and its parts hold both what Traefik is told and what Traefik then does,
// so that the sidecar and the model cannot drift apart.
type route struct {
	secure bool
	// host is empty for all, and may be a wildcard. path is a regular expression, and is empty for all.
	host, path string
	when       condition
	priority   int
	// clientAuth is nil for the default TLS options. withoutSNI keeps the router from claiming its host in the handshake.
	clientAuth *clientAuth
	withoutSNI bool
	steps      []step
	service    service
	accessLog  *bool
	// own is set on one that stands in for a router of Traefik's own provider. That is a single router for both schemes.
	own *ownRouter
	// about is the outcome before any step has run.
	about traffic.Outcome
}

// condition is a further part of a router's rule. The zero value always holds.
type condition struct {
	rule  string
	holds func(*exchange) bool
}

func (c condition) and(other condition) condition {
	switch {
	case c.rule == "":
		return other
	case other.rule == "":
		return c
	}
	return condition{c.rule + " && " + other.rule, func(x *exchange) bool { return c.holds(x) && other.holds(x) }}
}

// step is a middleware: one that is written out, or one of the provider's by its name.
type step struct {
	own      *httpMiddleware
	provided string
	// missing, if set, is the annotation whose middleware the provider does not make, for which Traefik drops the router.
	missing string
	// run changes the exchange, and sets its outcome's Result to end it. It is nil if the model sees no effect.
	run func(*exchange)
}

// service is where a router ends.
type service struct {
	name string
	// backend is empty for one that has no servers.
	backend string
	missing bool
}

// exchange is a request on its way through a router.
type exchange struct {
	traffic.Request

	// path is what the backend would be asked for.
	path string
	// forwarded says that the proxy's headers are believed, and knownHTTPS that only HTTPS leads to this port.
	forwarded, knownHTTPS bool
	outcome               traffic.Outcome
}

func (x *exchange) seesHTTPS() bool { return x.EndsTLS() || (x.HTTPS && (x.forwarded || x.knownHTTPS)) }

// doubt notes that an annotation's effect on this request is unknown. The name has no prefix.
func (x *exchange) doubt(annotation, reason string) {
	x.outcome.Doubts = append(slices.Clip(x.outcome.Doubts), traffic.Doubt{Ingress: x.outcome.Ingress, Cause: nginx.Prefix + annotation, Reason: reason})
}

// url is what redirectRegex matches.
func (x *exchange) url() string {
	return traffic.Request{HTTPS: x.EndsTLS(), Host: x.Host, Path: x.path}.URL()
}

func (r *route) rule() string {
	var parts []string
	switch {
	case r.host == "":
	case r.claimsSNI():
		parts = append(parts, fmt.Sprintf("Host(%q)", r.host))
	default:
		parts = append(parts, fmt.Sprintf("HostRegexp(%q)", "^"+hostPattern(r.host)+`\.?$`))
	}
	if r.path != "" {
		parts = append(parts, fmt.Sprintf("PathRegexp(%q)", r.path))
	}
	if r.when.rule != "" {
		parts = append(parts, r.when.rule)
	}
	return cmp.Or(strings.Join(parts, " && "), `PathPrefix("/")`)
}

func hostPattern(host string) string {
	return strings.Replace(regexp.QuoteMeta(host), `\*`, `[\w-]+`, 1)
}

// claimsSNI reports whether the rule has Host. Such a router wins the handshake against a TCP router, even as a wildcard.
func (r *route) claimsSNI() bool {
	return r.host != "" && !r.withoutSNI && (r.clientAuth != nil || r.own != nil || !dnsname.IsWildcard(r.host))
}

// passthrough is a TCP router that hands a host's TLS to its backend.
type passthrough struct {
	host    string
	service service
	// allow is nil if everyone may connect.
	allow *ipAllowList
	about traffic.Outcome
	run   func(*exchange)
}
