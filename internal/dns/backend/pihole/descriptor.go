package pihole

import (
	"crypto/rand"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/rows"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/remote"
)

// Descriptor is the backend of spec.pihole.
var Descriptor = backend.Descriptor{
	Field:    "pihole",
	Selected: func(spec *v1alpha1.DNSTargetSpec) bool { return spec.Pihole != nil },
	Resolve: func(spec *v1alpha1.DNSTargetSpec, references backend.References) (backend.Config, error) {
		device, values, err := rows.ResolveDevice(spec.Pihole.DeviceEndpoint, spec.Pihole.SecretRef, references, "password")
		return Config{Device: device, Password: values[0]}, err
	},
	Place: func(spec *v1alpha1.DNSTargetSpec, _ backend.References) string {
		return remote.FoldURL(spec.Pihole.URL)
	},
	Variants: []backend.Variant{{Name: "Pi-hole", Page: "pihole.md", Marks: rows.Marks, Capabilities: (&client{}).Capabilities()}},
}

// Config says how to reach a Pi-hole. Password is empty for one that has none.
type Config struct {
	rows.Device

	Password string
}

// Open implements backend.Config.
func (c Config) Open(env backend.Env, scope backend.Scope) (backend.Backend, error) {
	api, err := c.Client(env, nil, map[string]string{"<password>": c.Password})
	if err != nil {
		return nil, err
	}
	note := notePrefix + strings.ToLower(rand.Text()[:8]) + noteSuffix
	return rows.Open(&client{session: session{api: api, password: c.Password}, note: note, notes: backend.Leftovers[string]{}}, env, scope), nil
}

func (c *client) Capabilities() record.Capabilities {
	if c.aliasesFixed {
		return record.Capabilities{Types: []record.Type{record.A, record.AAAA}}
	}
	return record.Capabilities{Types: []record.Type{record.A, record.AAAA, record.CNAME}}
}
