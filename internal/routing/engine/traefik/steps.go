package traefik

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// nobody is a range from which no connection comes.
const nobody = "255.255.255.255/32"

var (
	// noService ends a router whose last step answers every request.
	noService   = service{name: "noop@internal"}
	pingService = service{name: "ping@internal", backend: traffic.Itself}
)

// refuse answers every request with a status. Traefik has no middleware for that but an allow-list that lets nobody in.
func refuse(status int, cause string) step {
	return step{
		own: &httpMiddleware{IPAllowList: &ipAllowList{SourceRange: []string{nobody}, IPStrategy: &ipStrategy{Depth: 1 << 30}, RejectStatusCode: status}},
		run: func(x *exchange) { x.outcome = x.outcome.Refuse(status, cause) },
	}
}

func texts(ranges []netip.Prefix) (all []string) {
	for _, network := range ranges {
		all = append(all, network.String())
	}
	return all
}

// admitted returns the networks that an Ingress's lists let in. Traefik has no deny-list, so that is cut out of the allow-list.
func admitted(ingress *nginx.Ingress) []netip.Prefix {
	if ingress.Allow == nil {
		return traffic.Subtract(traffic.Everyone, ingress.Deny)
	}
	return traffic.Subtract(ingress.Allow, ingress.Deny)
}

// allowList judges the peer, or with a strategy the address in X-Forwarded-For.
func allowList(ingress *nginx.Ingress, strategy *ipStrategy) step {
	ranges := admitted(ingress)
	if len(ranges) == 0 {
		return refuse(traffic.StatusForbidden, ingress.DeniedBy)
	}
	return step{
		own: &httpMiddleware{IPAllowList: &ipAllowList{SourceRange: texts(ranges), IPStrategy: strategy}},
		run: func(x *exchange) {
			switch client := strategy.client(x); {
			case traffic.Within(client, ingress.Deny):
				x.outcome = x.outcome.Refuse(traffic.StatusForbidden, ingress.DeniedBy)
			case !traffic.Within(client, ranges):
				x.outcome = x.outcome.Refuse(traffic.StatusForbidden, ingress.AllowedBy)
			}
		},
	}
}

// client returns the address that is judged. It is invalid if X-Forwarded-For has none that fits.
func (s *ipStrategy) client(x *exchange) netip.Addr {
	if s == nil {
		return x.Peer()
	}
	excluded, _ := traffic.ParseRanges(strings.Join(s.ExcludedIPs, ","))
	if !x.forwarded || s.Depth > 1 || (s.Depth == 0 && traffic.Within(x.Client, excluded)) {
		return netip.Addr{}
	}
	return x.Client
}

func fromPeers(ranges []netip.Prefix) condition {
	var rules []string
	for _, network := range ranges {
		rules = append(rules, fmt.Sprintf("ClientIP(%q)", network))
	}
	return condition{"(" + strings.Join(rules, " || ") + ")", func(x *exchange) bool { return traffic.Within(x.Peer(), ranges) }}
}

// withHeader is a condition on a header that the model's requests never have.
func withHeader(name, pattern string) condition {
	return condition{fmt.Sprintf("HeaderRegexp(%q, %q)", name, pattern), func(*exchange) bool { return false }}
}

var (
	throughProxy   = condition{`HeaderRegexp("X-Forwarded-For", ".")`, func(x *exchange) bool { return x.forwarded }}
	throughProxies = withHeader("X-Forwarded-For", ",")
	forwardedHTTPS = condition{`Header("X-Forwarded-Proto", "https")`, (*exchange).seesHTTPS}

	// readableHash matches the hashes of passwords that Traefik can check.
	readableHash = regexp.MustCompile(`^(\{SHA\}|\$(apr1|1|2[abxy]?)\$)`)
)

// password asks for one of the Secret's. assumed says that the Secret was not read.
func password(ingress *nginx.Ingress, assumed bool) step {
	users, fields := ingress.Users, 2
	config := &passwords{Realm: ingress.Get("auth-realm"), RemoveHeader: true}
	asks := step{own: &httpMiddleware{BasicAuth: config}}
	if users.Digest {
		asks.own, fields = &httpMiddleware{DigestAuth: config}, 3
	}
	readable := true
	for _, line := range users.Lines {
		// One malformed line would make Traefik drop them all.
		if parts := strings.Split(line, ":"); len(parts) >= fields {
			config.Users = append(config.Users, strings.Join(parts[:fields], ":"))
			readable = readable && (users.Digest || readableHash.MatchString(parts[1]))
		}
	}
	if len(config.Users) == 0 && !assumed {
		return refuse(traffic.StatusUnauthorized, nginx.Prefix+"auth-type")
	}
	asks.run = func(x *exchange) {
		if x.Password != users.Secret {
			x.outcome = x.outcome.Refuse(traffic.StatusUnauthorized, nginx.Prefix+"auth-type")
		} else if !readable {
			x.doubt("auth-secret", "Traefik reads only bcrypt, MD5 and SHA-1 hashes")
		}
	}
	return asks
}

func toHTTPS(cause string) step {
	return step{own: &httpMiddleware{RedirectScheme: &schemeRedirect{"https", true}}, run: func(x *exchange) {
		if !x.seesHTTPS() {
			x.outcome = x.outcome.Redirect("https://"+x.Host+x.path, cause)
		}
	}}
}

// The parts of a URL, for redirect.
var urlParts = regexp.MustCompile(`^(?P<scheme>https?)://(?P<host>\[[^/]+\]|[^/:]+)(?P<port>:[0-9]+)?(?P<uri>(?P<path>[^?]*)(?P<query>.*))$`)

// redirect takes a target with the groups of urlParts. Traefik lets a request pass that is at its target already.
func redirect(target string, permanent bool, cause string) step {
	return step{own: &httpMiddleware{RedirectRegex: &substitution{urlParts.String(), target, permanent}}, run: func(x *exchange) {
		if location := urlParts.ReplaceAllString(x.url(), target); location != x.url() {
			x.outcome = x.outcome.Redirect(location, cause)
		}
	}}
}

// literal keeps text from being read as a group in a replacement.
func literal(text string) string { return strings.ReplaceAll(text, "$", "$$") }

// rewrite replaces the whole path, as nginx does, and not only what the pattern matches.
func rewrite(pattern, target string) []step {
	whole := `^(?s:.*?)(?:` + pattern + `)(?s:.*)`
	start, rest, hasGroup := strings.Cut(target, "$")
	if !hasGroup || !strings.HasSuffix(start, "/") {
		return []step{replacePath(whole, nginx.Replacement(target))}
	}
	// A group may start with a slash, as in /api(.*) with /$1, and Traefik refuses a result with two. So a mark keeps them apart at first.
	return []step{replacePath(whole, nginx.Replacement(start+"~$"+rest)), replacePath("^"+regexp.QuoteMeta(start)+"~/?", start)}
}

// emptySegment also matches a dot segment.
var emptySegment = regexp.MustCompile(`//|/\.\.?(/|$)`)

func replacePath(pattern, replacement string) step {
	return step{own: &httpMiddleware{ReplacePathRegex: &substitution{Regex: pattern, Replacement: replacement}}, run: func(x *exchange) {
		if compiled, err := regexp.Compile(pattern); err == nil {
			x.path = cmp.Or(compiled.ReplaceAllString(x.path, replacement), "/")
		}
		if emptySegment.MatchString(x.path) {
			x.doubt("rewrite-target", "Traefik 3.7.7 and later refuse a rewritten path that has an empty segment or a dot segment")
		}
	}}
}

// rewriteToURL puts the target without its scheme into the path, and redirects to that. The query stays, as under nginx.
func rewriteToURL(pattern, target string) []step {
	scheme, rest, _ := strings.Cut(target, "://")
	return append(rewrite(pattern, "/"+rest), redirect(scheme+":/${uri}", false, nginx.Prefix+"rewrite-target"))
}

// Backends and authentication services trust these headers, because nginx sets them. Traefik would pass a client's own on.
var (
	clearCertificateHeaders = clearHeaders("Ssl-Client-Cert", "Ssl-Client-Verify", "Ssl-Client-Subject-Dn", "Ssl-Client-Issuer-Dn")
	clearAuthHeaders        = clearHeaders("X-Original-Url", "X-Original-Uri", "X-Original-Method", "X-Auth-Request-Redirect",
		"X-Forwarded-Uri", "X-Forwarded-Method") // A trusted proxy passes these two on.
)

func clearHeaders(names ...string) step {
	return removeHeaders(slices.Concat(names, lookalikes(names)))
}

func removeHeaders(names []string) step {
	empty := map[string]string{}
	for _, name := range names {
		empty[name] = ""
	}
	return step{own: &httpMiddleware{Headers: &requestHeaders{empty}}}
}

// maxHyphens bounds the spellings of one name.
const maxHyphens = 5

// lookalikes returns the names with underscores for hyphens. nginx drops such headers, and CGI and WSGI take them for the real ones.
func lookalikes(names []string) (all []string) {
	for _, name := range names {
		spellings := []string{name}
		for at := range name {
			if name[at] == '-' && len(spellings) < 1<<maxHyphens {
				for _, spelling := range spellings {
					spellings = append(spellings, spelling[:at]+"_"+spelling[at+1:])
				}
			}
		}
		all = append(all, spellings[1:]...)
	}
	return all
}

func setHeader(name, value string) step {
	return step{own: &httpMiddleware{Headers: &requestHeaders{map[string]string{name: value}}}}
}

func limitBody(bytes int64, cause string) step {
	return step{own: &httpMiddleware{Buffering: &bodyLimit{bytes}}, run: func(x *exchange) {
		if bytes > 0 && x.BodyBytes > bytes {
			x.outcome = x.outcome.Refuse(traffic.StatusTooLarge, cause)
		}
	}}
}
