package gitops

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
)

var (
	// routeKey is a key under which charts keep their Ingresses and routes, and hostKey one for the names of those.
	routeKey       = regexp.MustCompile(`(?i)ingress|route`)
	hostKey        = regexp.MustCompile(`(?i)^(?:extra)?host(?:name)?s?$`)
	hostAnnotation = regexp.MustCompile(`^(?:external-dns\.(?:alpha\.)?kubernetes\.io|portico\.dev)/hostname$`)

	releaseName = regexp.MustCompile(`\{\{-?\s*\.Release\.Name\s*-?\}\}`)
	// hostLike has a dot or a variable.
	hostLike = regexp.MustCompile(`^(?:\*\.)?(?:[a-zA-Z0-9-]|\$\{\w+\})*(?:\.[a-zA-Z0-9-]|\.?\$\{\w+\})(?:[a-zA-Z0-9.-]|\$\{\w+\})*$`)
)

// inferHosts returns the hosts that a chart's values plainly give. Only the chart could say whether it uses them.
func inferHosts(release string, values ...any) (hosts []string) {
	add := func(text string) {
		for host := range strings.SplitSeq(releaseName.ReplaceAllLiteralString(text, release), ",") {
			host = strings.TrimSpace(host)
			if _, err := netip.ParseAddr(host); err != nil && len(host) <= 253 && hostLike.MatchString(host) && !strings.Contains(host, ".svc") {
				hosts = append(hosts, host)
			}
		}
	}
	visitHosts(values, false, false, add)
	return slices.Compact(slices.Sorted(slices.Values(hosts)))
}

func visitHosts(value any, inRoute, isHost bool, add func(string)) {
	switch value := value.(type) {
	case string:
		if isHost {
			add(value)
		}
	case []any:
		for _, item := range value {
			visitHosts(item, inRoute, isHost, add)
		}
	case map[string]any:
		if value["enabled"] == false {
			return
		}
		kind, _ := value["kind"].(string)
		for key, child := range value {
			if key != "filters" && key != "env" { // A redirect's target is no host of its own.
				named := (inRoute && hostKey.MatchString(key)) || (isHost && key == "name") || hostAnnotation.MatchString(key)
				visitHosts(child, inRoute || routeKey.MatchString(key) || routeKey.MatchString(kind), named, add)
			}
		}
	}
}
