package nginx

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// syntax is what an annotation's value must be. An empty one takes any value.
type syntax struct {
	words string
	valid func(string) bool
}

func oneOf(values ...string) syntax {
	return syntax{strings.Join(values, " or "), func(value string) bool {
		return slices.ContainsFunc(values, func(one string) bool { return strings.EqualFold(one, strings.TrimSpace(value)) })
	}}
}

func matching(words, pattern string) syntax {
	compiled := regexp.MustCompile(pattern)
	return syntax{words, func(value string) bool { return compiled.MatchString(strings.TrimSpace(value)) }}
}

var (
	aSwitch = syntax{"true or false", func(value string) bool { _, err := strconv.ParseBool(value); return err == nil }}
	aNumber = syntax{"a whole number without a unit", func(value string) bool { _, err := strconv.Atoi(value); return err == nil }}
	// Unlike traffic.ParseRanges, ingress-nginx takes only commas between the items, and none after the last.
	networks = syntax{"addresses and networks with a comma between each two", func(value string) bool {
		return !slices.ContainsFunc(strings.Split(value, ","), func(item string) bool {
			ranges, valid := traffic.ParseRanges(item)
			return !valid || len(ranges) != 1
		})
	}}
	aSize = matching("a size such as 8m", `^[0-9]+ ?[bkmgBKMG]?$`)
	aPath = matching("a path of letters, digits and -._~/:$", `^[-._~/:$a-zA-Z0-9]*$`)
	aURL  = matching("a URL of letters, digits and -._~/:,?&=", `^[-._~/:,?&=a-zA-Z0-9]*$`)
)

// annotations holds every one that ingress-nginx 1.15 reads. A syntax is given where a slip is common.
var annotations = func() map[string]syntax {
	all := map[string]syntax{
		"auth-type":        matching("basic or digest", `basic|digest`),
		"auth-url":         matching("a URL of letters, digits and -._~/:,?&=$", `^[-._~/:,?&=$ a-zA-Z0-9]*$`),
		"backend-protocol": oneOf("HTTP", "HTTPS", "GRPC", "GRPCS", "AUTO_HTTP", "FCGI"),
		"satisfy":          oneOf("any", "all"),
		"affinity":         oneOf("cookie"),
	}
	for _, group := range []struct {
		syntax
		names string
	}{
		{aSwitch, `auth-always-set-cookie auth-keepalive-share-vars auth-tls-pass-certificate-to-upstream canary cors-allow-credentials
			disable-proxy-intercept-errors enable-access-log enable-cors enable-global-auth enable-modsecurity enable-opentelemetry
			enable-owasp-core-rules enable-rewrite-log force-ssl-redirect from-to-www-redirect http2-push-preload opentelemetry-trust-incoming-span
			preserve-trailing-slash relative-redirects service-upstream session-cookie-change-on-failure session-cookie-conditional-samesite-none
			session-cookie-secure ssl-passthrough ssl-prefer-server-ciphers ssl-redirect upstream-hash-by-subset use-port-in-redirects use-regex`},
		{aNumber, `auth-keepalive auth-keepalive-requests auth-keepalive-timeout auth-tls-verify-depth canary-weight canary-weight-total cors-max-age
			limit-burst-multiplier limit-connections limit-rate limit-rate-after limit-rpm limit-rps permanent-redirect-code proxy-buffers-number
			proxy-connect-timeout proxy-next-upstream-timeout proxy-next-upstream-tries proxy-read-timeout proxy-send-timeout proxy-ssl-verify-depth
			temporal-redirect-code upstream-hash-by-subset-size`},
		{networks, `allowlist-source-range denylist-source-range limit-allowlist limit-whitelist whitelist-source-range`},
		{aSize, `client-body-buffer-size proxy-body-size proxy-buffer-size proxy-busy-buffers-size proxy-max-temp-file-size`},
		{aPath, `app-root rewrite-target`},
		{aURL, `permanent-redirect temporal-redirect`},
		{oneOf("on", "off"), `proxy-buffering proxy-request-buffering`},
		{syntax{}, `affinity-canary-behavior affinity-mode auth-cache-duration auth-cache-key auth-method auth-proxy-set-headers auth-realm
			auth-request-redirect auth-response-headers auth-secret auth-secret-type auth-signin auth-signin-redirect-param auth-snippet
			auth-tls-error-page auth-tls-match-cn auth-tls-secret auth-tls-verify-client canary-by-cookie canary-by-header canary-by-header-pattern
			canary-by-header-value configuration-snippet connection-proxy-header cors-allow-headers cors-allow-methods cors-allow-origin
			cors-expose-headers custom-headers custom-http-errors default-backend fastcgi-index fastcgi-params-configmap load-balance mirror-host
			mirror-request-body mirror-target modsecurity-snippet modsecurity-transaction-id opentelemetry-operation-name proxy-cookie-domain
			proxy-cookie-path proxy-http-version proxy-next-upstream proxy-redirect-from proxy-redirect-to proxy-ssl-ciphers proxy-ssl-name
			proxy-ssl-protocols proxy-ssl-secret proxy-ssl-server-name proxy-ssl-verify server-alias server-snippet session-cookie-domain
			session-cookie-expires session-cookie-max-age session-cookie-name session-cookie-path session-cookie-samesite ssl-ciphers stream-snippet
			upstream-hash-by upstream-vhost x-forwarded-prefix`},
	} {
		for _, name := range strings.Fields(group.names) {
			all[name] = group.syntax
		}
	}
	return all
}()

var (
	// replaced are names that it does not read, each with the one that it does.
	replaced = map[string]string{
		"blacklist-source-range": "denylist-source-range", "client-max-body-size": "proxy-body-size",
		"secure-backends": "backend-protocol", "grpc-backend": "backend-protocol",
	}
	// closesIngress and dropsIngress say what an invalid value does. Any other is passed over.
	closesIngress = strings.Fields("allowlist-source-range denylist-source-range whitelist-source-range")
	dropsIngress  = strings.Fields(`auth-type auth-url from-to-www-redirect limit-allowlist limit-connections limit-rpm limit-rps limit-whitelist
		permanent-redirect permanent-redirect-code relative-redirects temporal-redirect`)

	// needs holds the annotations that count only beside another.
	needs = map[string]string{
		"auth-secret": "auth-type", "auth-tls-verify-client": "auth-tls-secret", "auth-tls-match-cn": "auth-tls-secret",
		"canary-weight": "canary", "canary-by-header": "canary", "canary-by-cookie": "canary", "cors-allow-origin": "enable-cors",
	}

	riskLevels = []string{"Low", "Medium", "High", "Critical"}
	// risks has the annotations of each of riskLevels but the first.
	risks = [][]string{
		1: strings.Fields(`affinity-mode allowlist-source-range app-root auth-cache-duration auth-cache-key auth-proxy-set-headers auth-realm
			auth-request-redirect auth-response-headers auth-secret auth-signin-redirect-param auth-tls-secret auth-tls-verify-client canary-by-cookie
			canary-by-header canary-by-header-pattern canary-by-header-value cors-allow-headers cors-allow-methods cors-allow-origin cors-expose-headers
			custom-headers denylist-source-range fastcgi-index fastcgi-params-configmap force-ssl-redirect opentelemetry-operation-name
			permanent-redirect preserve-trailing-slash proxy-body-size proxy-cookie-domain proxy-cookie-path proxy-next-upstream proxy-redirect-from
			proxy-redirect-to proxy-ssl-ciphers proxy-ssl-secret rewrite-target session-cookie-domain session-cookie-expires session-cookie-max-age
			session-cookie-name session-cookie-path temporal-redirect x-forwarded-prefix`),
		2: strings.Fields(`auth-signin auth-tls-error-page auth-tls-match-cn auth-url mirror-host mirror-target modsecurity-transaction-id
			proxy-ssl-name server-alias upstream-hash-by`),
		3: strings.Fields("auth-snippet configuration-snippet modsecurity-snippet server-snippet stream-snippet"),
	}
)

// riskOf returns an index of riskLevels.
func riskOf(name string) int {
	return max(0, slices.IndexFunc(risks, func(names []string) bool { return slices.Contains(names, name) }))
}
