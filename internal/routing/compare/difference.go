package compare

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Kind says how a request fares otherwise. It is part of a difference's key.
type Kind string

// The values of Kind.
const (
	// Opens is a request that was not served and would be, or a response that loses a protection.
	Opens Kind = "opens"
	// Breaks is a request that worked and would fail.
	Breaks Kind = "breaks"
	// Changes is a request that would go elsewhere.
	Changes Kind = "changes"
	// Unjudged is a request of which a model cannot tell.
	Unjudged Kind = "unjudged"
)

// Difference is one way in which the engines differ on one Ingress, with an example.
type Difference struct {
	Kind Kind
	// Key names it in acceptDifferences.
	Key      string
	Accepted bool
	// Cause is the annotation's full key or the setting's name, or else a status or a word. Reason is set for Unjudged.
	Cause, Reason string
	// Ingresses are all that it concerns, sorted.
	Ingresses []string

	Request       traffic.Request
	Before, After traffic.Outcome
	// Fix says how to close it. It may be empty.
	Fix string
}

// MayWiden reports whether it lets more in, or may.
func (d Difference) MayWiden() bool { return d.Kind == Opens || d.Kind == Unjudged }

// String gives the example.
func (d Difference) String() string {
	switch {
	case d.Kind == Unjudged:
		return fmt.Sprintf("%s cannot be judged, because of %s: %s", d.Request, traffic.ShortCause(d.Cause), d.Reason)
	case d.Before.Result != traffic.Served || d.After.Result != traffic.Served:
	case d.Cause == nginx.KeyHSTS:
		return fmt.Sprintf("%s was answered with HSTS, and would be without", d.Request)
	case d.Cause == nginx.KeyGlobalAuthHeaders:
		return fmt.Sprintf("%s reached the backend with that service's %s, and would not", d.Request, strings.Join(d.Before.AuthHeaders, ", "))
	case d.Cause == nginx.KeyHideHeaders:
		return fmt.Sprintf("%s was answered without %s, and would be with", d.Request, strings.Join(d.Before.Headers.Hidden, ", "))
	case d.Cause == nginx.Prefix+"custom-headers":
		return fmt.Sprintf("%s would be answered with other custom-headers", d.Request)
	}
	return fmt.Sprintf("%s was %s, and would be %s", d.Request, d.Before, d.After)
}

// Group is the differences of one kind and cause. The first serves as the example.
type Group []Difference

// Groups returns those of the differences that are accepted, or those that are not. What may widen access comes first.
func Groups(differences []Difference, accepted bool) (groups []Group) {
	for _, one := range differences {
		switch at := slices.IndexFunc(groups, func(group Group) bool { return group[0].Kind == one.Kind && group[0].Cause == one.Cause }); {
		case one.Accepted != accepted:
		case at < 0:
			groups = append(groups, Group{one})
		case len(groups[at][0].Ingresses) == 0: // An Ingress's own URL is the better example.
			groups[at] = slices.Insert(groups[at], 0, one)
		default:
			groups[at] = append(groups[at], one)
		}
	}
	order := []Kind{Opens, Unjudged, Breaks, Changes}
	slices.SortStableFunc(groups, func(a, b Group) int { return slices.Index(order, a[0].Kind) - slices.Index(order, b[0].Kind) })
	return groups
}

// Keys returns one for each difference.
func (g Group) Keys() (keys []string) {
	for _, one := range g {
		keys = append(keys, one.Key)
	}
	return keys
}

// String gives the example, and names every Ingress concerned.
func (g Group) String() string {
	var names []string
	for _, one := range g {
		names = append(names, one.Ingresses...)
	}
	if len(names) == 0 {
		return g[0].String()
	}
	return fmt.Sprintf("%s (Ingress %s)", g[0], strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), ", "))
}

// fields are those of an IngressController that stand for nginx's settings.
var fields = map[string]string{
	nginx.KeyHSTS: "tls.hsts", nginx.KeyProtocols: "tls.minVersion", nginx.KeyForceRedirect: "http.redirectToHTTPS", nginx.KeyBodySize: "http.maxBodySize",
	nginx.KeyBodyTimeout: "a longer http.readTimeout", nginx.KeyHideHeaders: "http.hideHeaders", nginx.KeyForwardedHeaders: "trustedProxies",
}

func fixFor(cause string, successor engine.Engine) string {
	if field := fields[cause]; field != "" {
		return "Set " + field
	}
	setting := cmp.Or(map[string]string{nginx.Prefix + "custom-headers": "global-allowed-response-headers"}[cause], cause)
	if key := successor.ConfigKeyFor(setting); key != "" {
		return "Set " + key + " in config"
	}
	return ""
}

// samePath compares paths, or URLs, as a backend would: decoded, and with repeated slashes merged.
func samePath(a, b string) bool {
	plain := func(text string) string {
		if decoded, err := url.PathUnescape(text); err == nil {
			text = decoded
		}
		for strings.Contains(text, "//") {
			text = strings.ReplaceAll(text, "//", "/")
		}
		return text
	}
	return plain(a) == plain(b)
}
