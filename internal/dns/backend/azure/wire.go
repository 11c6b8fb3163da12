package azure

import (
	"cmp"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend/hosted"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

const apex = "@"

// dialect is what differs between the public API and the private one.
type dialect struct {
	kind, version, resource, allSets, role string
	// spell turns "TTL" and a record type into the start of a property's name.
	spell func(string) string
}

func dialectOf(spec v1alpha1.AzureBackend) dialect {
	if spec.Private {
		return dialect{"private", "2024-06-01", "privateDnsZones", "ALL", "Private DNS Zone Contributor", strings.ToLower}
	}
	return dialect{"public", "2018-05-01", "dnsZones", "all", "DNS Zone Contributor", strings.ToUpper}
}

func zonesPath(spec v1alpha1.AzureBackend) string {
	return fmt.Sprintf("subscriptions/%s/resourceGroups/%s/providers/Microsoft.Network/%s",
		url.PathEscape(spec.SubscriptionID), url.PathEscape(spec.ResourceGroup), dialectOf(spec).resource)
}

// native is what a write needs of the set that it replaces.
type native struct {
	etag     string
	metadata map[string]string
}

// recordSet is a reply of either API, since encoding/json ignores the case of names.
type recordSet struct {
	Name, Type, Etag string
	Properties       struct {
		TTL              uint32
		Metadata         map[string]string
		TargetResource   struct{ ID string }
		IsAutoRegistered bool

		ARecords, AAAARecords, MXRecords, SRVRecords, TXTRecords, NSRecords, PTRRecords []fields
		CNAMERecord, SOARecord                                                          *fields
	}
}

// fields are those of every type of record.
type fields struct {
	IPv4Address string   `json:"ipv4Address,omitempty"`
	IPv6Address string   `json:"ipv6Address,omitempty"`
	CNAME       string   `json:"cname,omitempty"`
	Preference  *uint16  `json:"preference,omitempty"`
	Exchange    string   `json:"exchange,omitempty"`
	Priority    *uint16  `json:"priority,omitempty"`
	Weight      *uint16  `json:"weight,omitempty"`
	Port        *uint16  `json:"port,omitempty"`
	Target      string   `json:"target,omitempty"`
	Value       []string `json:"value,omitempty"`
	NSDName     string   `json:"nsdname,omitempty"`
	PTRDName    string   `json:"ptrdname,omitempty"`
	Host        string   `json:"host,omitempty"`
}

func (f fields) value(kind record.Type) string {
	if kind == record.TXT {
		return strings.Join(f.Value, "")
	}
	var text string
	for _, number := range []*uint16{f.Preference, f.Priority, f.Weight, f.Port} {
		if number != nil {
			text += fmt.Sprint(*number, " ")
		}
	}
	return rdata.Canonical(kind, text+cmp.Or(f.IPv4Address, f.IPv6Address, f.CNAME, f.Exchange, f.Target, f.NSDName, f.PTRDName, f.Host))
}

// complete reports whether it has all that every record set has.
func (s recordSet) complete() bool { return s.Name != "" && s.Type != "" && s.Etag != "" }

func (s recordSet) decode(zone string) hosted.RecordSet[native] {
	p := s.Properties
	stored := hosted.RecordSet[native]{
		Name:   dnsname.Fold(strings.TrimPrefix(s.Name+"."+zone, apex+".")),
		Set:    record.Set{Type: record.Type(strings.ToUpper(path.Base(s.Type))), TTL: p.TTL},
		Native: native{s.Etag, p.Metadata},
	}
	records := slices.Concat(p.ARecords, p.AAAARecords, p.MXRecords, p.SRVRecords, p.TXTRecords, p.NSRecords, p.PTRRecords)
	if single := cmp.Or(p.CNAMERecord, p.SOARecord); single != nil {
		records = append(records, *single)
	}
	for _, one := range records {
		stored.Set.Values = append(stored.Set.Values, one.value(stored.Set.Type))
	}
	switch {
	case p.TargetResource.ID != "":
		stored.Reserved = fmt.Sprintf("its %s records are an alias of the Azure resource %s; delete that record set, or use another name",
			stored.Set.Type, path.Base(p.TargetResource.ID))
	case p.IsAutoRegistered:
		stored.Reserved = "Azure registered it for a virtual machine; use another name"
	}
	return stored
}

// encode returns the body of a PUT, which replaces the metadata too.
func (d dialect) encode(name string, set record.Set, metadata map[string]string) (map[string]map[string]any, error) {
	parsed, err := rdata.New(name, set)
	if err != nil {
		return nil, err
	}
	records := make([]fields, len(parsed))
	for i, rr := range parsed {
		records[i] = fieldsOf(rr, set.Values[i])
	}
	properties := map[string]any{d.spell("TTL"): set.TTL}
	if key := d.spell(string(set.Type)); set.Type == record.CNAME {
		properties[key+"Record"] = records[0]
	} else {
		properties[key+"Records"] = records
	}
	if len(metadata) > 0 {
		properties["metadata"] = metadata
	}
	return map[string]map[string]any{"properties": properties}, nil
}

func fieldsOf(rr dns.RR, value string) fields {
	target := value[strings.LastIndex(value, " ")+1:]
	switch rr := rr.(type) {
	case *dns.A:
		return fields{IPv4Address: value}
	case *dns.AAAA:
		return fields{IPv6Address: value}
	case *dns.CNAME:
		return fields{CNAME: value}
	case *dns.MX:
		return fields{Preference: &rr.Preference, Exchange: target}
	case *dns.SRV:
		return fields{Priority: &rr.Priority, Weight: &rr.Weight, Port: &rr.Port, Target: target}
	}
	return fields{Value: split(value)}
}

// split cuts a text between characters, since JSON cannot hold a part of one.
func split(text string) (parts []string) {
	for len(text) > record.MaxString {
		size := record.MaxString
		for size > record.MaxString-utf8.UTFMax && !utf8.RuneStart(text[size]) {
			size--
		}
		parts, text = append(parts, text[:size]), text[size:]
	}
	return append(parts, text)
}
