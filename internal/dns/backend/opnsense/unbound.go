package opnsense

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend/overrides"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	opnsenseapi "github.com/portico-k8s/portico/internal/remote/opnsense"
)

// defaultTTL is what unbound answers with for a row whose TTL is blank.
const defaultTTL = 3600

// typeName starts the type's display text too, such as "A (IPv4 address)", which searches give before 25.7.
var typeName = regexp.MustCompile(`^[A-Z]*`)

type unbound struct{ client *opnsenseapi.Client }

func (unbound) table() opnsenseapi.Table { return opnsenseapi.HostOverrides }

func (unbound) capabilities(form opnsenseapi.Form, _ string) record.Capabilities {
	can := record.Capabilities{Types: []record.Type{record.A, record.AAAA, record.MX}, Wildcards: true, MaxMark: maxText, Exclusions: unboundExclusions}
	if slices.Contains(form["rr"], string(record.TXT)) {
		can.Types = append(can.Types, record.TXT)
	}
	if form.Has("ttl") {
		can.TTL, can.MinTTL, can.MaxTTL = true, 1, math.MaxInt32
	}
	return can
}

func (unbound) parse(fields opnsenseapi.Fields) row {
	set := record.Set{Type: record.Type(typeName.FindString(fields["rr"]))}
	switch set.Type {
	case record.MX:
		set.Values = []string{fields["mxprio"] + " " + dnsname.Fold(fields["mx"])}
	case record.TXT:
		set.Values = []string{fields["txtdata"]}
	default:
		set.Values = overrides.AddressSet(fields["server"]).Values
	}
	if text, stored := fields["ttl"]; stored {
		set.TTL = defaultTTL
		if ttl, err := strconv.ParseUint(text, 10, 32); err == nil {
			set.TTL = uint32(ttl)
		}
	}
	return row{
		id: fields["uuid"], host: fields["hostname"], domain: fields["domain"],
		description: fields["description"], disabled: !fields.Set("enabled"), records: record.Sets{set},
	}
}

func (unbound) format(r row, before *row, form opnsenseapi.Form) opnsenseapi.Fields {
	set := r.records[0]
	fields := opnsenseapi.Fields{"hostname": r.host, "domain": r.domain, "rr": string(set.Type), "description": r.description}
	switch value := set.Values[0]; set.Type {
	case record.MX:
		fields["mxprio"], fields["mx"], _ = strings.Cut(value, " ")
	case record.TXT:
		fields["txtdata"] = value
	default:
		fields["server"] = value
	}
	if form.Has("ttl") && (before == nil || before.records[0].TTL != set.TTL) { // A blank TTL stays blank.
		fields["ttl"] = strconv.FormatUint(uint64(set.TTL), 10)
	}
	if before == nil && form.Has("addptr") {
		fields["addptr"] = "0" // Many names share an address, and its reverse name is not ours.
	}
	return fields
}

func (unbound) pendingRow() opnsenseapi.Fields {
	return opnsenseapi.Fields{
		"enabled": "0", "hostname": pendingHost, "domain": pendingDomain, "rr": "AAAA", "server": "100::", "description": pendingDescription,
	}
}

func (unbound) check(entry record.Entry) error {
	if length := len(entry.Mark.String()); length > maxText {
		return fmt.Errorf("its ownership mark has %d characters, and a row's description holds %d; "+
			"let fewer objects claim this name, or shorten their names", length, maxText)
	}
	for _, single := range singles(entry.Records) {
		if value := single.Values[0]; single.Type == record.MX && !isMailExchange(value) {
			return fmt.Errorf("%q is not an MX record that a row can hold, such as \"10 mail.example\"", value)
		}
	}
	return nil
}

func isMailExchange(value string) bool {
	priority, host, _ := strings.Cut(value, " ")
	_, err := strconv.ParseUint(priority, 10, 16)
	canonical, _ := dnsname.Parse(host)
	return err == nil && host != "" && canonical == host && !dnsname.IsWildcard(host)
}

func (u unbound) rows(ctx context.Context) ([]row, error) {
	rows, err := readRows(ctx, u.client, u, "description")
	if err != nil {
		return nil, err
	}
	aliases, err := u.client.Rows(ctx, opnsenseapi.HostAliases)
	if err != nil {
		return nil, err
	}
	// A search names an alias's row by its id, but before 25.7 by its host and domain.
	positions := map[string][]int{}
	for i, r := range rows {
		positions[r.id] = []int{i}
		positions[r.host+"."+r.domain] = append(positions[r.host+"."+r.domain], i)
	}
	for _, fields := range aliases {
		if len(positions[fields["host"]]) != 1 {
			if fields, err = u.client.Row(ctx, opnsenseapi.HostAliases, fields["uuid"]); err != nil {
				return nil, err
			}
		}
		for _, i := range positions[fields["host"]] { // None, for an alias whose row is gone. That yields nothing.
			parent := &rows[i]
			name := joinName(cmp.Or(fields["hostname"], parent.host), cmp.Or(fields["domain"], parent.domain))
			parent.aliases = append(parent.aliases, alias{name: name, disabled: !fields.Set("enabled")})
		}
	}
	return rows, nil
}

// readRows fails on a row without the field for its mark, which would make Portico's rows look like someone else's.
func readRows(ctx context.Context, client *opnsenseapi.Client, d daemon, markField string) ([]row, error) {
	found, err := client.Rows(ctx, d.table())
	if err != nil {
		return nil, err
	}
	rows := make([]row, len(found))
	for i, fields := range found {
		if _, present := fields[markField]; !present {
			return nil, fault.New(fault.BadReply, "the firewall lists host overrides without their %s: use OPNsense 25.1 or later", markField)
		}
		rows[i] = d.parse(fields)
	}
	return rows, nil
}

func (u unbound) served(ctx context.Context) (servedData, error) {
	records, err := u.client.LocalData(ctx)
	if err != nil {
		return nil, err
	}
	served := servedData{}
	for _, local := range records {
		// These come with unbound's default zones and with addresses.
		if !slices.Contains([]string{"SOA", "NS", "PTR"}, local.Type) {
			name := dnsname.Fold(local.Name)
			single := shortened(record.Set{Type: record.Type(local.Type), Values: []string{local.Value}})
			ttl, _ := strconv.ParseUint(local.TTL, 10, 32) // Without one it is 0, which is never compared.
			single.TTL = uint32(ttl)
			served[name] = served[name].With(single)
		}
	}
	return served, nil
}

// shortened cuts a single record to what the API shows of served data, and can be compared.
func shortened(single record.Set) record.Set {
	word, _, _ := strings.Cut(single.Values[0], " ")
	if single.Type == record.TXT {
		word = ""
	}
	return record.Set{Type: single.Type, Values: overrides.AddressSet(word).Values}
}

// recordsAt returns, shortened, what the rows put where unbound keeps a name. A wildcard and its parent share that place.
func (t table) recordsAt(name string) record.Sets {
	name = strings.TrimPrefix(name, "*.")
	var given record.Sets
	for _, single := range slices.Concat(singles(t.saved(name).All()), singles(t.saved("*."+name).All())) {
		given = given.With(shortened(single))
	}
	return given
}

func (u unbound) readOthers(ctx context.Context, v *view) (err error) {
	if v.served, err = u.served(ctx); err != nil {
		return err
	}
	v.others = map[string]otherName{}
	for name, sets := range v.served {
		given := v.recordsAt(name)
		// The firewall puts a second localhost in its domain.
		if domain, found := strings.CutPrefix(name, "localhost."); found && len(given) == 0 && holds(sets, overrides.AddressSet("::1")) {
			v.systemDomain = domain
		}
		for _, single := range singles(sets) {
			// With txtsupport, a row's description is served as a TXT record.
			if !holds(given, single) && (single.Type != record.TXT || len(given) == 0) {
				v.others[name] = otherName{why: "unbound answers for it from no host override: it is the firewall's own name, " +
					"a DHCP name, in a custom file, or a change on the firewall is not applied yet"}
			}
		}
	}
	v.zones, err = u.client.LocalZones(ctx)
	return err
}

func (u unbound) wildcardRules(ctx context.Context, v *view) (wildcardRules, error) {
	settings, err := u.client.UnboundSettings(ctx)
	if err != nil {
		return nil, err
	}
	if !settings.Enabled { // It still runs, but a reconfigure would stop it for good.
		return nil, switchedOff(opnsenseapi.Unbound)
	}
	return newRedirects(v, settings), nil
}
