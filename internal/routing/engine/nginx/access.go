package nginx

import (
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

// everyone is the allow-list that cert-manager gives the Ingress of each HTTP-01 challenge.
const everyone = "0.0.0.0/0,::/0"

// accessControls holds the annotations that decide who gets in, each with the value, if any, that asks for nothing.
var accessControls = map[string]string{
	"allowlist-source-range": everyone,
	"whitelist-source-range": everyone,
	"denylist-source-range":  "",
	"blacklist-source-range": "",
	"satisfy":                "all",

	"auth-type":              "",
	"auth-url":               "",
	"auth-proxy-set-headers": "",

	"auth-tls-secret":        "",
	"auth-tls-verify-client": "off",
	"auth-tls-verify-depth":  "",
	"auth-tls-match-cn":      "",

	"enable-modsecurity":      "false",
	"enable-owasp-core-rules": "false",
	"modsecurity-snippet":     "",

	// A snippet can hold any directive, such as deny.
	"auth-snippet":          "",
	"configuration-snippet": "",
	"server-snippet":        "",
	"stream-snippet":        "",
}

// accessSettings is the same for the keys of ingress-nginx's ConfigMap.
var accessSettings = map[string]string{
	"whitelist-source-range":  "",
	"denylist-source-range":   "",
	"block-cidrs":             "",
	"block-user-agents":       "",
	"block-referers":          "",
	"global-auth-url":         "",
	"enable-modsecurity":      "false",
	"enable-owasp-core-rules": "false",
	"modsecurity-snippet":     "",
	"http-snippet":            "",
	"server-snippet":          "",
	"location-snippet":        "",
	"stream-snippet":          "",

	// Lua plug-ins are how older releases ran bouncers and log-ins.
	"plugins": "",
}

// IsAccessControl reports whether an annotation with this value decides, or may decide, who gets in. The name has no prefix.
func IsAccessControl(name, value string) bool { return restricts(accessControls, name, value) }

// AccessControls returns the full keys of such annotations, each with the value, if any, that asks for nothing.
func AccessControls() map[string]string {
	all := map[string]string{}
	for name, inert := range accessControls {
		all[Prefix+name] = inert
	}
	return all
}

// IsOn reads a switch in an annotation or a setting. ingress-nginx takes a value that it cannot parse for off.
func IsOn(value string) bool {
	on, _ := parseSwitch(value)
	return on
}

// parseSwitch spares the usual case, an unset value, the cost of an error.
func parseSwitch(value string) (on, valid bool) {
	if value == "" {
		return false, false
	}
	on, err := strconv.ParseBool(value)
	return on, err == nil
}

// Networks reads a list of networks, in which an address stands for itself.
func Networks(list string) []string {
	ranges := object.SplitList(list)
	for i, network := range ranges {
		if address, err := netip.ParseAddr(network); err == nil {
			ranges[i] = netip.PrefixFrom(address, address.BitLen()).String()
		}
	}
	return ranges
}

func restricts(table map[string]string, name, value string) bool {
	inert, listed := table[name]
	value = strings.TrimSpace(value)
	return listed && value != "" && value != inert
}

func (Engine) SettingsConfigMap(controller *v1alpha1.IngressController) string {
	settings, _, _ := configMaps(controller)
	return settings
}

func (Engine) AccessSettings(data map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(data)), func(key string) bool { return !restrictsAccess(key, data) })
}

// restrictsAccess passes over the server that redirects and the check of proxies, which engine.Traffic covers.
func restrictsAccess(key string, data map[string]string) bool {
	value := data[key]
	if key == KeyHTTPSnippet {
		_, value = CutRedirectServer(anyProxiesSnippet.ReplaceAllString(value, ""))
	}
	return restricts(accessSettings, key, value)
}

func (Engine) ClientAddressSettings(data map[string]string) []string {
	return slices.DeleteFunc([]string{"use-forwarded-headers", "enable-real-ip"}, func(key string) bool { return !IsOn(data[key]) })
}

func (e Engine) Loosened(before, after map[string]string) (widens []string) {
	for _, key := range e.AccessSettings(before) {
		switch {
		case !restrictsAccess(key, after):
			widens = append(widens, "nginx no longer applies "+key)
		case key == "whitelist-source-range" && len(platform.NewlyAllowed(object.SplitList(before[key]), object.SplitList(after[key]))) > 0:
			widens = append(widens, key+" lets in more")
		}
	}
	return widens
}
