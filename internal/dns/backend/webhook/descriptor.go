package webhook

import (
	"cmp"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/ledger"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/remote"
)

const defaultURL = "http://localhost:8888"

// Descriptor is the backend of spec.webhook.
var Descriptor = backend.Descriptor{
	Field:    "webhook",
	Selected: func(spec *v1alpha1.DNSTargetSpec) bool { return spec.Webhook != nil },
	Resolve: func(spec *v1alpha1.DNSTargetSpec, references backend.References) (backend.Config, error) {
		address, err := remote.WithSecretPath(cmp.Or(spec.Webhook.URL, defaultURL), spec.Webhook.URLPathSecretRef, references.Credential)
		config := Config{URL: address}
		if spec.Webhook.Timeout != nil {
			config.Timeout = spec.Webhook.Timeout.Duration
		}
		return config, err
	},
	Place: func(spec *v1alpha1.DNSTargetSpec, _ backend.References) string {
		return remote.PlaceOf(cmp.Or(spec.Webhook.URL, defaultURL), spec.Webhook.URLPathSecretRef)
	},
	Variants: []backend.Variant{{Name: "Webhook provider", Page: "webhook.md", Marks: "TXT, or the [ledger](ledger.md)", Capabilities: capabilities()}},
}

func capabilities() record.Capabilities {
	can := rdata.Capabilities()
	can.Properties = true
	return can
}

// Open implements backend.Config.
func (c Config) Open(env backend.Env, scope backend.Scope) (backend.Backend, error) {
	c.Transport = env.Transport
	opened, err := newProvider(c, scope)
	if err != nil {
		return nil, err
	}
	return ledgered{opened, ledger.Wrap(plain{opened}, env, scope)}, nil
}
