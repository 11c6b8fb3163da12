package opnsense

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend/overrides"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	opnsenseapi "github.com/portico-k8s/portico/internal/remote/opnsense"
)

// To PHP "0" is empty, so OPNsense refuses it as a host. A name with that first label is stored as the
// alias of a row with this host and domain.
const (
	carrierHost   = "portico-alias"
	carrierDomain = "invalid"
)

type dnsmasq struct{ client *opnsenseapi.Client }

func (dnsmasq) table() opnsenseapi.Table { return opnsenseapi.DnsmasqHosts }

func (dnsmasq) capabilities(form opnsenseapi.Form, release string) record.Capabilities {
	// Wildcards came with the field local, in 25.1.8.
	return record.Capabilities{
		Types: []record.Type{record.A, record.AAAA}, Wildcards: form.Has("local"), MaxMark: maxText, Exclusions: dnsmasqExclusionsOf(release),
	}
}

func (dnsmasq) parse(fields opnsenseapi.Fields) row {
	r := row{
		id: fields["uuid"], host: fields["host"], domain: fields["domain"], description: fields["descr"],
		reservation: fields.Set("hwaddr") || fields.Set("client_id"),
	}
	for _, value := range fields.List("ip") {
		r.records = r.records.With(overrides.AddressSet(value))
	}
	for _, field := range []string{"aliases", "cnames"} {
		for _, name := range fields.List(field) {
			r.aliases = append(r.aliases, alias{name: dnsname.Fold(name), cname: field == "cnames"})
		}
	}
	if i := slices.IndexFunc(r.aliases, isCarried); i >= 0 && r.host == carrierHost && r.domain == carrierDomain {
		r.host, r.domain, _ = strings.Cut(r.aliases[i].name, ".")
		r.aliases = slices.Delete(r.aliases, i, i+1)
	}
	return r
}

func isCarried(a alias) bool { return !a.cname && strings.HasPrefix(a.name, "0.") }

func (dnsmasq) format(r row, before *row, _ opnsenseapi.Form) opnsenseapi.Fields {
	var addresses []string
	for _, set := range r.records {
		addresses = append(addresses, set.Values...)
	}
	fields := opnsenseapi.Fields{"host": r.host, "domain": r.domain, "ip": strings.Join(addresses, ","), "descr": r.description}
	if r.host == "0" {
		fields["host"], fields["domain"] = carrierHost, carrierDomain
		if before == nil {
			fields["aliases"] = r.name()
		}
	}
	return fields
}

// A row cannot be disabled here, but one whose address starts with :: is left out of the hosts file.
func (dnsmasq) pendingRow() opnsenseapi.Fields {
	return opnsenseapi.Fields{"host": pendingHost, "domain": pendingDomain, "ip": "::2", "descr": pendingDescription}
}

func (dnsmasq) check(record.Entry) error { return nil }

func (d dnsmasq) rows(ctx context.Context) ([]row, error) { return readRows(ctx, d.client, d, "descr") }

func (dnsmasq) served(context.Context) (servedData, error) { return nil, nil }

func (d dnsmasq) readOthers(ctx context.Context, v *view) (err error) {
	if v.settings, err = d.client.DnsmasqSettings(ctx); err != nil {
		return err
	}
	if !v.settings.Enabled {
		return switchedOff(opnsenseapi.Dnsmasq)
	}
	identity, err := d.client.Identity(ctx)
	if err != nil {
		return err
	}
	v.systemDomain, v.release = dnsname.Fold(dnsname.Parent(identity.Name)), identity.Version
	v.others = map[string]otherName{}
	reserve := func(host string, domains []string, why string, records record.Sets) {
		for _, domain := range domains {
			name := joinName(host, cmp.Or(domain, v.systemDomain))
			v.others[name] = otherName{why: why, records: merged(v.others[name].records, records)}
		}
	}
	domains := slices.Compact(slices.Sorted(slices.Values(v.settings.LeaseDomains)))
	if len(domains) > 0 {
		leases, err := d.client.Leases(ctx)
		if err != nil {
			return err
		}
		for _, lease := range leases {
			if host := lease["hostname"]; host != "" && host != "*" {
				reserve(host, domains, "it is the name of a DHCP lease", record.Sets{overrides.AddressSet(lease["address"])})
			}
		}
	}
	for _, rows := range v.rows {
		for _, r := range rows {
			if r.reservation && r.host != "" && r.domain == "" {
				reserve(r.host, domains, "it is the name of a DHCP reservation", r.records)
			}
		}
	}
	reserve("", []string{identity.Name}, "it is the firewall's own name", nil)
	return nil
}

func (dnsmasq) wildcardRules(_ context.Context, v *view) (wildcardRules, error) {
	return fallbacks{v}, nil
}

// fallbacks is Dnsmasq's wildcardRules. There a wildcard answers for its parent and all beneath it, wherever no host has
// an address of the family that was asked for. It cannot stop the daemon.
type fallbacks struct{ *view }

func (fallbacks) checkStartup(savedNames) error { return nil }

func (f fallbacks) checkChange(names savedNames, change record.Write) error {
	if !dnsname.IsWildcard(change.Name()) {
		return nil
	}
	parent := dnsname.Parent(change.Name())
	for _, set := range change.After.Records {
		if change.Replaced().Has(set.Type) {
			continue
		}
		if slices.ContainsFunc(f.settings.Forwarded, func(domain string) bool { return dnsname.Fold(domain) == parent }) {
			return hidesForwarded(parent)
		}
		if set.Type == record.AAAA && dnsname.Within(f.systemDomain, parent) {
			return errors.New("it would give its IPv6 addresses to the firewall's own name and to DHCP names that have none; use a subdomain")
		}
		if name := f.foreignWithout(names, parent, set.Type, change.After.Mark.Owner); name != "" {
			return fmt.Errorf(
				"it would also answer %s queries for %s, which is someone else's and has no such record; use another domain",
				set.Type, name)
		}
	}
	return nil
}

// foreignWithout returns a host within domain that is not the owner's and has addresses, but none of this type.
func (f fallbacks) foreignWithout(names savedNames, domain string, family record.Type, owner string) string {
	candidates := slices.AppendSeq(slices.Collect(maps.Keys(names)), maps.Keys(f.others))
	slices.Sort(candidates)
	for _, name := range candidates {
		records := merged(names[name].All(), f.others[name].records)
		if dnsname.Within(name, domain) && !dnsname.IsWildcard(name) && names[name].Mark.Owner != owner &&
			len(records) > 0 && !records.Has(family) && !records.Has(record.CNAME) {
			return name
		}
	}
	return ""
}
