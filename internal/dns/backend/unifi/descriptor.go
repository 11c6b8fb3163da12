package unifi

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/rows"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/remote"
)

const (
	defaultSite = "default"
	maxTTL      = 86400
	// automaticTTL stands for the 0 with which the device chooses.
	automaticTTL = 1
)

// Descriptor is the backend of spec.unifi.
var Descriptor = backend.Descriptor{
	Field:    "unifi",
	Selected: func(spec *v1alpha1.DNSTargetSpec) bool { return spec.UniFi != nil },
	Resolve: func(spec *v1alpha1.DNSTargetSpec, references backend.References) (backend.Config, error) {
		device, values, err := rows.ResolveDevice(spec.UniFi.DeviceEndpoint, &spec.UniFi.SecretRef, references, "apiKey")
		return Config{Device: device, Site: cmp.Or(spec.UniFi.Site, defaultSite), APIKey: values[0]}, err
	},
	Place: func(spec *v1alpha1.DNSTargetSpec, _ backend.References) string {
		return remote.FoldURL(spec.UniFi.URL) + " " + cmp.Or(spec.UniFi.Site, defaultSite)
	},
	Variants: []backend.Variant{{Name: "UniFi", Page: "unifi.md", Marks: rows.Marks, Capabilities: (&client{}).Capabilities()}},
}

// Config says how to reach one site of a UniFi console.
type Config struct {
	rows.Device

	Site, APIKey string
}

// Open implements backend.Config.
func (c Config) Open(env backend.Env, scope backend.Scope) (backend.Backend, error) {
	api, err := c.Client(env, http.Header{"X-Api-Key": {c.APIKey}, "Accept": {"application/json"}}, map[string]string{"<key>": c.APIKey})
	if err != nil {
		return nil, err
	}
	return rows.Open(&client{api: api, path: "proxy/network/v2/api/site/" + url.PathEscape(c.Site) + "/static-dns"}, env, scope), nil
}

// Capabilities leaves out TXT, whose quotes the device refuses or serves by rules that are not published.
func (*client) Capabilities() record.Capabilities {
	return record.Capabilities{
		Types: []record.Type{record.A, record.AAAA, record.CNAME, record.MX, record.SRV}, Wildcards: true, NoWildcardAlias: true,
		TTL: true, MinTTL: 1, MaxTTL: maxTTL, AutomaticTTL: automaticTTL, TTLOnlyPointing: true,
	}
}
