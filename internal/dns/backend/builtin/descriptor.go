package builtin

import (
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin/authority"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin/upstream"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// Descriptor is the backend of spec.builtin.
var Descriptor = backend.Descriptor{
	Field:    "builtin",
	Zone:     backend.StrictZone,
	Selected: func(spec *v1alpha1.DNSTargetSpec) bool { return spec.Builtin != nil },
	Forwards: func(spec *v1alpha1.DNSTargetSpec) bool { return len(spec.Builtin.Upstreams) > 0 },
	Resolve:  resolve,
	// All targets share one Storage.
	Place:    func(*v1alpha1.DNSTargetSpec, backend.References) string { return "" },
	Variants: []backend.Variant{{Name: "Built-in server", Page: "builtin.md", Marks: "Portico's own store", Capabilities: rdata.Capabilities()}},
}

type targetConfig struct{ upstreams []string }

// resolve fails on a bad upstream. Left out, it might have been the only one, and the public names would be denied.
func resolve(spec *v1alpha1.DNSTargetSpec, _ backend.References) (backend.Config, error) {
	var config targetConfig
	for _, text := range spec.Builtin.Upstreams {
		address, err := upstream.ParseAddress(text)
		if err != nil {
			return nil, fault.New(fault.InvalidSpec, "builtin.upstreams: %w", err)
		}
		config.upstreams = append(config.upstreams, address)
	}
	return config, nil
}

func (c targetConfig) Open(env backend.Env, scope backend.Scope) (backend.Backend, error) {
	if env.BuiltinDown != nil {
		return nil, &fault.Error{Reason: fault.NotServed, Err: env.BuiltinDown}
	}
	return env.Builtin(scope, c.upstreams...), nil
}

// NameServers returns the host in the NS record of each zone. The builtin targets share one name space, so each must know of all.
func NameServers(targets []*v1alpha1.DNSTarget) (hosts []string) {
	for _, target := range targets {
		for _, domain := range target.Spec.Domains {
			if zone, err := dnsname.Parse(domain); err == nil && target.Spec.Builtin != nil {
				hosts = append(hosts, authority.ServerName(zone))
			}
		}
	}
	return hosts
}

// TransferOf returns what a DNSTarget offers to secondary servers, or nil if it offers nothing or has no usable key.
// A bad domain or notify address is left out, and the rest is returned together with the error.
func TransferOf(spec *v1alpha1.DNSTargetSpec, references backend.References) (*Transfer, error) {
	if spec.Builtin == nil || spec.Builtin.Transfer == nil || spec.DryRun {
		return nil, nil
	}
	key, err := resolveTransferKey(spec.Builtin.Transfer.TSIG, references)
	if err != nil {
		return nil, err
	}
	transfer := &Transfer{Key: key}
	var faults []error
	for _, domain := range spec.Domains {
		if zone, err := dnsname.Parse(domain); err != nil {
			faults = append(faults, fault.New(fault.InvalidSpec, "a domain cannot be a zone: %w", err))
		} else {
			transfer.Zones = append(transfer.Zones, zone)
		}
	}
	for _, secondary := range spec.Builtin.Transfer.Notify {
		if address, ok := secondaryAddress(secondary); ok {
			transfer.Notify = append(transfer.Notify, address)
		} else {
			faults = append(faults, fault.New(fault.InvalidSpec,
				"builtin.transfer.notify has %q; write a host or host:port, such as 192.0.2.54 or [2001:db8::54]:53", secondary))
		}
	}
	return transfer, errors.Join(faults...)
}

func resolveTransferKey(tsig v1alpha1.TSIG, references backend.References) (Key, error) {
	text, err := references.Credential(tsig.SecretRef, "secret")
	if err != nil {
		return Key{}, err
	}
	if _, ok := rdata.DecodeSecret(text); !ok {
		return Key{}, fault.New(fault.InvalidSecret,
			"the transfer key in Secret %s is not base64; store only the text that tsig-keygen prints between the quotes after \"secret\"",
			tsig.SecretRef.Name)
	}
	return Key{
		Name:      dns.CanonicalName(tsig.KeyName),
		Algorithm: rdata.Algorithm(tsig.Algorithm),
		Secret:    strings.TrimSpace(text),
	}, nil
}

func secondaryAddress(text string) (address string, ok bool) {
	host, port := rdata.SplitServer(text)
	_, notAddress := netip.ParseAddr(host)
	_, notName := dnsname.Parse(host)
	number, err := strconv.ParseUint(port, 10, 16)
	return net.JoinHostPort(host, port), (notAddress == nil || notName == nil) && err == nil && number > 0
}
