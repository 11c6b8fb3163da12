package traefik

import (
	"cmp"
	"errors"
	"math"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/routing"
	engine "github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/traefik/rule"
)

// childPriority puts a route with parentRefs behind all others, its parent among them.
const childPriority = math.MinInt

var errOpen = errors.New("it depends on the client's address, or on the protocols that it offers")

// subjectWords leave out the values, which may be tokens.
var subjectWords = []struct {
	subject rule.Subject
	words   string
}{{rule.Method, "method"}, {rule.Header, "headers"}, {rule.Query, "query"}, {rule.ALPN, "ALPN"}, {rule.Client, "client address"}}

// addMatch adds what a rule asks of the requests for one of its hosts, or for any other.
func (r *router) addMatch(parsed *rule.Rule, host string) {
	all := rule.Request{Host: host, Open: ^rule.Host}
	if host == dnsname.AnyHost || dnsname.IsWildcard(host) {
		all.Open |= rule.Host
	}
	r.Type, r.Path, r.Alternatives = source.Connection, "", nil
	if !r.at.stream {
		paths := parsed.Paths(all)
		r.Type, r.Path = source.Expression, pathWords(paths)
		for _, path := range paths {
			r.Alternatives = append(r.Alternatives, path.Text)
		}
	}
	if dnsname.IsWildcard(host) && r.in.isBefore(3, 7) {
		r.drop("Traefik takes a wildcard such as %s only from v3.7 on; use a regular expression", host)
	}
	r.TakesAll = r.in.unseen == nil && !r.at.stream && len(r.Conditions) == 0 && parsed.Matches(all) == rule.Yes
	r.addClients(parsed.Clients(all))
	var asked []string
	for _, one := range subjectWords {
		if parsed.Subjects()&one.subject != 0 {
			asked = append(asked, one.words)
		}
	}
	condition, someClients := source.Condition{Values: parsed.Terms()}, r.SomeClients
	if len(asked) > 0 {
		condition.Words = "the right " + strings.Join(asked, ", ")
	}
	named := parsed.Hosts()
	condition.Holds = func(request source.Request) (may bool, doubt error) {
		if nearest := nearestOf(named, request.Host); nearest != host && nearest != dnsname.AnyHost {
			return false, nil // The same router's rule for that host answers.
		}
		answer := parsed.Matches(rule.Request{
			Host: request.Host, Path: engine.RoutingPath(cmp.Or(request.RawPath, request.Path)), Method: request.Method,
			Header: http.Header(request.Header), Query: request.Query, Open: rule.Client | rule.ALPN,
		})
		if answer == rule.Perhaps && (!someClients || parsed.Subjects()&rule.ALPN != 0) {
			return true, errOpen
		}
		return answer != rule.No, nil
	}
	r.Conditions = append(slices.Clip(r.Conditions), condition)
	if r.at.stream && r.at.tls {
		r.yieldToHTTPS(parsed, host)
	}
}

func nearestOf(hosts []string, name string) string {
	for _, host := range []string{name, dnsname.WildcardFor(name)} {
		if slices.Contains(hosts, host) {
			return host
		}
	}
	return dnsname.AnyHost
}

func pathWords(paths []rule.PathMatch) string {
	var words []string
	for _, path := range paths {
		switch path.Kind {
		case rule.Exact:
			words = append(words, path.Text)
		case rule.Prefix:
			words = append(words, path.Text+"*")
		case rule.Pattern:
			words = append(words, "~"+path.Text)
		}
	}
	return cmp.Or(strings.Join(words, " or "), "/*")
}

// addClients makes a guard of the ClientIP matchers, in the shorter of the two forms.
func (r *router) addClients(admitted []netip.Prefix) {
	others := traffic.Subtract(traffic.Everyone, admitted)
	if len(others) == 0 || len(admitted) == 0 {
		return
	}
	guard := source.Guard{Kind: source.AllowList, By: source.ByRule, InForce: routing.Yes}
	if len(others) < len(admitted) {
		guard.Kind, admitted = source.DenyList, others
	}
	for _, network := range admitted {
		guard.Values = append(guard.Values, network.String())
	}
	r.judgePeer(&guard)
	r.Guards, r.SomeClients = append(r.Guards, guard), true
}

// addTLSOptions notes a TLSOption, which may ask for a client's certificate.
func (r *router) addTLSOptions(name string) {
	r.Guards = append(r.Guards, source.Guard{
		Kind: source.Unidentified, Values: []string{"TLSOption " + name}, InForce: routing.Unknown, Reason: "TLSOptions are not read",
	})
	r.leave("has the TLSOption %s", name)
}
