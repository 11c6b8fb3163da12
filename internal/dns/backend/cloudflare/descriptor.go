package cloudflare

import (
	"cmp"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/remote"
)

const defaultURL = "https://api.cloudflare.com/client/v4"

// Descriptor is the backend of spec.cloudflare.
var Descriptor = backend.Descriptor{
	Field:    "cloudflare",
	Zone:     backend.LooseZone, // Only its advanced name servers are strict.
	Selected: func(spec *v1alpha1.DNSTargetSpec) bool { return spec.Cloudflare != nil },
	Resolve: func(spec *v1alpha1.DNSTargetSpec, references backend.References) (backend.Config, error) {
		token, err := references.Credential(spec.Cloudflare.SecretRef, "apiToken")
		address, pathErr := remote.WithSecretPath(cmp.Or(spec.Cloudflare.URL, defaultURL), spec.Cloudflare.URLPathSecretRef, references.Credential)
		return Config{URL: address, Token: token}, cmp.Or(err, pathErr)
	},
	// The token does not count, since a zone is active in one account only.
	Place: func(spec *v1alpha1.DNSTargetSpec, _ backend.References) string {
		return remote.PlaceOf(cmp.Or(spec.Cloudflare.URL, defaultURL), spec.Cloudflare.URLPathSecretRef)
	},
	Variants: []backend.Variant{{Name: "Cloudflare", Page: "cloudflare.md", Marks: "The record's comment, or TXT", Capabilities: capabilities()}},
}

func capabilities() record.Capabilities {
	can := rdata.Capabilities()
	can.MinTTL, can.MaxTTL, can.AutomaticTTL = minTTL, maxTTL, automaticTTL
	can.Proxy, can.AliasBesideOthers = true, true
	return can
}

// Open implements backend.Config.
func (c Config) Open(env backend.Env, scope backend.Scope) (backend.Backend, error) {
	c.Transport = env.Transport
	return New(c, scope)
}
