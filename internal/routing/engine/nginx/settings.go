package nginx

import (
	"net/netip"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Config is the data of ingress-nginx's ConfigMap.
type Config map[string]string

// The settings of authentication for all Ingresses.
const (
	KeyGlobalAuth        = "global-auth-url"
	KeyGlobalSignIn      = "global-auth-signin"
	KeyGlobalSignInParam = "global-auth-signin-redirect-param"
	KeyGlobalAuthHeaders = "global-auth-response-headers"
)

// defaults are ingress-nginx's own, for the settings that bear on what becomes of a request.
var defaults = Config{
	"no-auth-locations":         "/.well-known/acme-challenge",
	"no-tls-redirect-locations": "/.well-known/acme-challenge",
	"proxy-body-size":           "1m",
	"proxy-real-ip-cidr":        "0.0.0.0/0",
	"ssl-protocols":             "TLSv1.2 TLSv1.3",
	"ssl-redirect":              "true",
}

// Get returns a setting, or its default.
func (c Config) Get(key string) string {
	if value, set := c[key]; set {
		return strings.TrimSpace(value)
	}
	return defaults[key]
}

// Ranges returns the valid networks of a setting.
func (c Config) Ranges(key string) []netip.Prefix {
	ranges, _ := traffic.ParseRanges(c.Get(key))
	return ranges
}

// lists reports whether a location's path starts with one of a setting's.
func (c Config) lists(key, path string) bool {
	return slices.ContainsFunc(object.SplitList(c.Get(key)), func(start string) bool { return strings.HasPrefix(path, start) })
}
