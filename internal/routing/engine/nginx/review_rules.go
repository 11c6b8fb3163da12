package nginx

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	resyntax "regexp/syntax"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// mostPaths bounds the work for one host, whose paths are compared in pairs.
const mostPaths = 500

// malformed are the errors of Go's parser that PCRE shares.
var malformed = []resyntax.ErrorCode{resyntax.ErrMissingParen, resyntax.ErrUnexpectedParen, resyntax.ErrMissingBracket}

// ruleReview finds the rules that get no request, from the servers that BuildServers lays out.
type ruleReview struct {
	engine.Faults

	servers Servers
	written map[*Ingress]*networkingv1.Ingress
}

func reviewRules(setup engine.Setup, ingresses []*Ingress, written map[*Ingress]*networkingv1.Ingress) []engine.Fault {
	paths, ownPaths := map[string]int{}, setup.NginxAnnotations
	for _, ingress := range ingresses {
		for host := range traffic.Paths(ingress.Ingress) {
			paths[host]++
		}
	}
	ingresses = slices.DeleteFunc(ingresses, func(ingress *Ingress) bool {
		return slices.ContainsFunc(ingress.Spec.Rules, func(rule networkingv1.IngressRule) bool { return paths[rule.Host] > mostPaths })
	})
	r := &ruleReview{servers: BuildServers(ingresses, ownPaths), written: written}
	for _, ingress := range ingresses {
		r.Ingress = written[ingress]
		for host, path := range traffic.Paths(ingress.Ingress) {
			if path.Backend.Service != nil {
				r.path(ingress, host, path)
			}
		}
		for _, entry := range ingress.Spec.TLS {
			if !setup.NginxAnnotations && entry.SecretName != "" && setup.Flags["default-ssl-certificate"] != ingress.Namespace+"/"+entry.SecretName {
				r.certificate(entry, paths)
			}
		}
	}
	for _, host := range slices.Sorted(maps.Keys(r.servers)) {
		switch server := r.servers[host]; {
		case server.Host != host:
		case server.Regex:
			r.patterns(server, ownPaths)
		case server.Duplicate != nil && !ownPaths:
			r.Ingress = written[server.Duplicate]
			r.Add(engine.Rejected, "", "Keep one of the paths that differ only in a final slash",
				"nginx refuses its whole configuration, because two paths of %s make the same location", cmp.Or(host, "the default server"))
		}
	}
	return r.Found
}

func (r *ruleReview) path(ingress *Ingress, host string, path *networkingv1.HTTPIngressPath) {
	server, text := cmp.Or(r.servers[host], &Server{}), cmp.Or(path.Path, "/")
	backend := traffic.BackendOf(ingress.Namespace, &path.Backend)
	var rival *Location
	for _, location := range server.Locations {
		if location.Written == text && location.Ingress == ingress && location.Backend == backend {
			if !server.Regex && engine.LooksLikePattern(text) {
				r.Add(engine.Shadowed, "", "Write a plain prefix, or add the annotation `use-regex`", "%s%s is matched as plain text, not as a pattern", host, text)
			}
			return
		}
		if location.Written != "" && strings.TrimSuffix(location.Written, "/") == strings.TrimSuffix(text, "/") {
			rival = location
		}
	}
	switch canary := ingress.On("canary"); {
	case canary && rival == nil && r.servers[host] != nil:
		r.Add(engine.Shadowed, "", "Give it the host and the path of the main Ingress", "no other Ingress has %s%s, so this canary gets no request", host, text)
	case !canary && rival != nil:
		r.Add(engine.Shadowed, "", "", "%s%s is also a rule of the Ingress %s, and only one of the two gets its requests", host, text, rival.Ingress)
	}
}

// certificate passes over a wildcard and the domain beside it, which are listed to have the certificate issued for them.
func (r *ruleReview) certificate(entry networkingv1.IngressTLS, paths map[string]int) {
	for _, host := range entry.Hosts {
		server := r.servers.Find(host)
		switch {
		case host == "" || dnsname.IsWildcard(host) || slices.Contains(entry.Hosts, "*."+host):
		case server.Host == "" && paths[host] == 0, server.Host != "" && !server.HasTLS && server.RedirectsTo == nil:
			r.Add(engine.Uncertified, host, "", "spec.tls lists %s and the Ingress has no rule for it, so ingress-nginx does not use the Secret %s there",
				host, entry.SecretName)
		}
	}
}

// patterns goes through the locations in nginx's order. A pattern without $ that takes a text takes all that starts with it.
func (r *ruleReview) patterns(server *Server, emulated bool) {
	var earlier []*Location
	compiled := map[*Location]*regexp.Regexp{}
	for _, location := range server.Locations {
		if location.Written == "" {
			continue
		}
		r.Ingress = r.written[location.Ingress]
		pattern, err := regexp.Compile("(?i)^" + location.Path)
		if failure, ok := errors.AsType[*resyntax.Error](err); ok && slices.Contains(malformed, failure.Code) {
			effect := map[bool]string{false: "nginx refuses its whole configuration", true: "the path is not served"}[emulated]
			r.Add(engine.Rejected, "", "Correct the path", "%s, because %s is no regular expression: %s", effect, location.Written, failure.Code)
			continue
		}
		start := traffic.LiteralStart(location.Path)
		at := slices.IndexFunc(earlier, func(other *Location) bool { return compiled[other].MatchString(start) })
		if at >= 0 && (earlier[at].Ingress != location.Ingress || earlier[at].Backend != location.Backend) {
			r.Add(engine.Shadowed, "", "Make this path the longer one, or narrow the other",
				"%s%s gets no request: the host's paths are patterns, tried by length, and %s of the Ingress %s comes first",
				server.Host, location.Written, earlier[at].Written, earlier[at].Ingress)
		}
		if pattern != nil && !strings.Contains(location.Path, "$") && !strings.Contains(strings.ToLower(location.Path), `\b`) {
			earlier, compiled[location] = append(earlier, location), pattern
		}
	}
}
