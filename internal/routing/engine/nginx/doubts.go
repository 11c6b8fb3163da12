package nginx

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/routing/traffic"
)

const (
	anyDirective = "a snippet can hold any directive"
	firewall     = "ModSecurity decides by its own rules"
)

// opaque are the access controls whose effect no model can tell, each with the reason. Those in hostWide hold for all paths of a host.
var (
	opaque = map[string]string{
		"auth-snippet": anyDirective, "configuration-snippet": anyDirective, "server-snippet": anyDirective, "stream-snippet": anyDirective,
		"enable-modsecurity": firewall, "enable-owasp-core-rules": firewall, "modsecurity-snippet": firewall,
		"auth-proxy-set-headers": "the service at auth-url may decide by these headers",
		"auth-tls-match-cn":      "it depends on the name in the client's certificate",
		"auth-tls-verify-depth":  "it depends on the client's chain of certificates",
	}
	hostWide = []string{"server-snippet", "auth-tls-match-cn", "auth-tls-verify-depth"}

	opaqueSettings = map[string]string{
		"http-snippet": anyDirective, "server-snippet": anyDirective, "location-snippet": anyDirective, "stream-snippet": anyDirective,
		"enable-modsecurity": firewall, "enable-owasp-core-rules": firewall, "modsecurity-snippet": firewall,
		"block-user-agents": "it depends on the client's User-Agent",
		"block-referers":    "it depends on the client's Referer",
		"plugins":           "a plug-in can do anything",
	}
	// globalAuthSettings change what the service of global-auth-url is asked.
	globalAuthSettings = []string{"global-auth-method", "global-auth-request-redirect", "global-auth-snippet"}

	// plainTarget has no query, and no variable but the groups.
	plainTarget = regexp.MustCompile(`^([-._~a-zA-Z0-9/:]|\$[1-9])+$`)
)

// IsPlainTarget reports whether the effect of a rewrite-target follows from the path alone.
func IsPlainTarget(target string) bool { return plainTarget.MatchString(target) }

// Opaque returns the Ingress's access controls that no model can judge: those that hold for its whole host, or else the others.
func (i *Ingress) Opaque(wholeHost bool) (doubts []traffic.Doubt) {
	for key, value := range i.Annotations {
		name, isOurs := strings.CutPrefix(key, Prefix)
		if reason := opaque[name]; isOurs && reason != "" && IsAccessControl(name, value) && slices.Contains(hostWide, name) == wholeHost {
			doubts = append(doubts, traffic.Doubt{Ingress: i.String(), Cause: key, Reason: reason})
		}
	}
	if wholeHost && i.ClientCA != nil && i.ClientCA.Revokes {
		doubts = append(doubts, traffic.Doubt{Ingress: i.String(), Cause: CRLKey, Reason: "it depends on which certificates the Secret revokes"})
	}
	slices.SortFunc(doubts, func(a, b traffic.Doubt) int { return strings.Compare(a.Cause, b.Cause) })
	return doubts
}

func settingDoubts(config Config) (doubts []traffic.Doubt) {
	for _, key := range slices.Sorted(maps.Keys(opaqueSettings)) {
		if restrictsAccess(key, config) {
			doubts = append(doubts, traffic.Doubt{Cause: key, Reason: opaqueSettings[key]})
		}
	}
	if header := config["forwarded-for-header"]; header != "" && !strings.EqualFold(header, "X-Forwarded-For") {
		doubts = append(doubts, traffic.Doubt{Cause: "forwarded-for-header", Reason: "the client's address comes from another header"})
	}
	return doubts
}

func (s *Server) doubts() (doubts []traffic.Doubt) {
	for _, ingress := range s.Ingresses {
		doubts = append(doubts, ingress.Opaque(true)...)
		if strings.ContainsAny(ingress.Get("server-alias"), "~*") {
			doubts = append(doubts, traffic.Doubt{Ingress: ingress.String(), Cause: Prefix + "server-alias", Reason: "an alias is a pattern"})
		}
	}
	if s.Duplicate != nil {
		doubts = append(doubts, traffic.Doubt{
			Ingress: s.Duplicate.String(), Cause: "duplicate-location", Reason: "nginx refuses a location that is given twice, and keeps what it had",
		})
	}
	return doubts
}

func (l *Location) doubts(config Config) (doubts []traffic.Doubt) {
	ingress := l.Ingress
	if ingress == nil {
		return nil
	}
	doubts = ingress.Opaque(false)
	add := func(doubtful bool, name, reason string) {
		if doubtful {
			doubts = append(doubts, traffic.Doubt{Ingress: ingress.String(), Cause: Prefix + name, Reason: reason})
		}
	}
	add(l.Rewrite() != "" && !IsPlainTarget(l.Rewrite()), "rewrite-target", "the target has a query or a variable")
	add(strings.Contains(strings.ReplaceAll(l.Redirect(), "$request_uri", ""), "$"), traffic.ShortCause(ingress.RedirectBy), "the target has a variable")
	add(slices.Contains([]string{"FCGI", "AUTO_HTTP"}, strings.ToUpper(ingress.Get("backend-protocol"))), "backend-protocol", "only nginx speaks it")
	add(ingress.Broken == Prefix+"auth-type", "auth-type", "ingress-nginx drops an Ingress with such a value, or keeps its last version")
	for _, key := range globalAuthSettings {
		if ingress.AuthURL != "" && ingress.AuthBy == KeyGlobalAuth && config[key] != "" {
			doubts = append(doubts, traffic.Doubt{Cause: key, Reason: "the service at global-auth-url may decide by it"})
		}
	}
	return doubts
}
