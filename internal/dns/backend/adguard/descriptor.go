package adguard

import (
	"encoding/base64"
	"net/http"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/rows"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/remote"
)

// Descriptor is the backend of spec.adguard.
var Descriptor = backend.Descriptor{
	Field:    "adguard",
	Selected: func(spec *v1alpha1.DNSTargetSpec) bool { return spec.AdGuard != nil },
	Resolve: func(spec *v1alpha1.DNSTargetSpec, references backend.References) (backend.Config, error) {
		device, values, err := rows.ResolveDevice(spec.AdGuard.DeviceEndpoint, spec.AdGuard.SecretRef, references, "username", "password")
		return Config{Device: device, Username: values[0], Password: values[1]}, err
	},
	Place: func(spec *v1alpha1.DNSTargetSpec, _ backend.References) string {
		return remote.FoldURL(spec.AdGuard.URL)
	},
	Variants: []backend.Variant{{Name: "AdGuard Home", Page: "adguard.md", Marks: rows.Marks, Capabilities: (&client{}).Capabilities()}},
}

// Config says how to reach AdGuard Home. Username and Password are empty for one that has no users.
type Config struct {
	rows.Device

	Username, Password string
}

// Open implements backend.Config.
func (c Config) Open(env backend.Env, scope backend.Scope) (backend.Backend, error) {
	if strings.Contains(c.Username, ":") {
		return nil, fault.New(fault.InvalidSecret, "the username holds a colon, which HTTP Basic login cannot carry: use another account")
	}
	header, login := http.Header{}, base64.StdEncoding.EncodeToString([]byte(c.Username+":"+c.Password))
	if c.Username != "" {
		header.Set("Authorization", "Basic "+login)
	}
	api, err := c.Client(env, header, map[string]string{"<password>": c.Password, "<login>": login})
	if err != nil {
		return nil, err
	}
	return rows.Open(&client{api: api, guard: guardOf(env.Kept, api.Host(), login), scope: scope}, env, scope), nil
}

// Capabilities leaves out a wildcard's alias, which would beat the addresses of the names below it.
func (*client) Capabilities() record.Capabilities {
	return record.Capabilities{
		Types: []record.Type{record.A, record.AAAA, record.CNAME}, Wildcards: true, NoWildcardAlias: true, OneWildcardAddress: true,
	}
}
