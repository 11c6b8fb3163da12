package traefik

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// Settings are what the sidecar is told, as JSON in its flag --settings. It and the operator come from one image.
type Settings struct {
	Serving v1alpha1.IngressServing `json:"serving"`
	// OnlyCloses says that Traefik serves by its own annotations, and the sidecar only closes paths: for a guard of nginx's, or to a later namespace.
	OnlyCloses bool `json:"onlyCloses,omitempty"`
	// Nginx holds the settings of ingress-nginx that the sidecar applies.
	Nginx map[string]string `json:"nginx,omitempty"`
	// Provider holds the provider's options that decide what it makes.
	Provider       map[string]string   `json:"provider,omitempty"`
	TrustedProxies []string            `json:"trustedProxies,omitempty"`
	MinTLS         v1alpha1.TLSVersion `json:"minTLS,omitempty"`
	Accepted       traffic.Accepted    `json:"accepted,omitzero"`
	// Holders is the ConfigMap in which the pods note who has each host and path.
	Holders types.NamespacedName `json:"holders,omitzero"`
	// Loopback is the address of Traefik's metrics port. It is set only with global-auth-signin.
	Loopback string `json:"loopback,omitempty"`
}

// ParseSettings reads the flag.
func ParseSettings(text string) (*Settings, error) {
	settings := &Settings{}
	if err := json.Unmarshal([]byte(text), settings); err != nil {
		return nil, fmt.Errorf("not the JSON that the operator writes: %w", err)
	}
	return settings, nil
}

// carried holds the keys of ingress-nginx's ConfigMap that config may keep under nginxCompatibility.
// Each has the provider's option that it sets, or nothing if the sidecar applies it.
var carried = map[string]string{
	"whitelist-source-range": "", "denylist-source-range": "", "block-cidrs": "",
	"ssl-redirect": "", "no-tls-redirect-locations": "", "no-auth-locations": "", nginx.KeyRejectHandshake: "",
	nginx.KeyGlobalSignIn: "", nginx.KeyGlobalSignInParam: "", nginx.KeyGlobalAuthHeaders: "",

	"global-auth-url":                 "globalauthurl",
	"global-allowed-response-headers": "globalallowedresponseheaders",
	"allow-cross-namespace-resources": "allowcrossnamespaceresources",
	"custom-http-errors":              "customhttperrors",
	"proxy-connect-timeout":           "proxyconnecttimeout",
	"proxy-read-timeout":              "proxyreadtimeout",
	"proxy-send-timeout":              "proxysendtimeout",
	"proxy-next-upstream":             "proxynextupstream",
	"proxy-next-upstream-timeout":     "proxynextupstreamtimeout",
	"proxy-next-upstream-tries":       "proxynextupstreamtries",
	"upstream-keepalive-timeout":      "upstreamkeepalivetimeout",
}

// carriedFlags is the same for ingress-nginx's flags.
var carriedFlags = map[string]string{"default-backend-service": "defaultbackendservice", "disable-svc-external-name": "disablesvcexternalname"}

func (Engine) ConfigKeyFor(name string) string {
	if option := carriedFlags[name]; option != "" {
		return nginxProvider + "." + option
	}
	if _, kept := carried[name]; kept {
		return name
	}
	return ""
}

// providerOptions are those that Settings.Provider holds.
var providerOptions = []string{
	"allowcrossnamespaceresources", "allowsnippetannotations", "customhttperrors", "defaultbackendservice", "disablesvcexternalname",
	"globalallowedresponseheaders", "globalauthurl", "ipallowliststrategy.depth", "ipallowliststrategy.excludedips", "proxybodysize", "proxybuffering",
	"proxynextupstream", "proxynextupstreamtries", "proxyrequestbuffering", "strictvalidatepathtype",
}

// nginxConfig returns the ConfigMap with which ingress-nginx would do the same.
func (s *Settings) nginxConfig() nginx.Config {
	config := nginx.Config{}
	maps.Copy(config, s.Nginx)
	for key, option := range carried {
		if value := s.Provider[option]; value != "" {
			config[key] = value
		}
	}
	if size := s.Provider["proxybodysize"]; size != "" {
		config[nginx.KeyBodySize] = size
	}
	return config
}

// runsSnippets reports whether config has Traefik run the few directives that it knows.
func (s *Settings) runsSnippets() bool { return nginx.IsOn(s.Provider["allowsnippetannotations"]) }

// parsesSnippets reports whether the provider takes Ingresses that have a snippet. It must, for them to be served without it.
func (s *Settings) parsesSnippets() bool {
	return s.runsSnippets() || slices.ContainsFunc(slices.Concat(s.Accepted.Causes, s.Accepted.Keys), func(key string) bool {
		return strings.Contains(key, "/") && slices.Contains(snippets, key[strings.LastIndexAny(key, "/:")+1:])
	})
}

func (s *Settings) proxies() []netip.Prefix {
	ranges, _ := traffic.ParseRanges(strings.Join(s.TrustedProxies, ",")) // The CRD has checked them.
	return ranges
}

// strategy returns config's own way to find a client's address, or nil.
func (s *Settings) strategy() *ipStrategy {
	depth, _ := strconv.Atoi(s.Provider["ipallowliststrategy.depth"]) // Traefik does not start with one that is no number.
	excluded := object.SplitList(s.Provider["ipallowliststrategy.excludedips"])
	if depth <= 0 && len(excluded) == 0 {
		return nil
	}
	return &ipStrategy{Depth: max(depth, 0), ExcludedIPs: excluded}
}
