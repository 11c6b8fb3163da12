package rfc2136

import (
	"net"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// Descriptor is the backend of spec.rfc2136.
var Descriptor = backend.Descriptor{
	Field:    "rfc2136",
	Zone:     backend.StrictZone,
	Forwards: func(spec *v1alpha1.DNSTargetSpec) bool { return spec.RFC2136.Zone != "" },
	Selected: func(spec *v1alpha1.DNSTargetSpec) bool { return spec.RFC2136 != nil },
	Resolve:  resolve,
	Place:    place,
	Variants: []backend.Variant{{Name: "RFC 2136", Page: "rfc2136.md", Marks: "TXT", Capabilities: rdata.Capabilities()}},
}

func resolve(spec *v1alpha1.DNSTargetSpec, references backend.References) (backend.Config, error) {
	config := Config{Server: spec.RFC2136.Server, Zone: spec.RFC2136.Zone}
	var err error
	if tsig := spec.RFC2136.TSIG; tsig != nil {
		config.KeyName, config.Algorithm = tsig.KeyName, tsig.Algorithm
		config.Secret, err = references.Credential(tsig.SecretRef, "secret")
	}
	return config, err
}

func place(spec *v1alpha1.DNSTargetSpec, _ backend.References) string {
	where := spec.RFC2136.Server
	if host, port, err := net.SplitHostPort(where); err == nil && port == rdata.DefaultPort {
		where = host
	}
	if spec.RFC2136.TSIG != nil { // BIND picks the view by key.
		where += " " + spec.RFC2136.TSIG.KeyName
	}
	return dnsname.Fold(where)
}

// Open implements backend.Config.
func (c Config) Open(env backend.Env, scope backend.Scope) (backend.Backend, error) {
	c.Dial = env.Dial
	return New(c, scope)
}
