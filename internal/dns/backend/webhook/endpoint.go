package webhook

import (
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// endpoint is a set of records in the protocol's form.
type endpoint struct {
	Name          string            `json:"dnsName"`
	Type          record.Type       `json:"recordType"`
	Targets       []string          `json:"targets"`
	TTL           int64             `json:"recordTTL,omitempty"`
	SetIdentifier string            `json:"setIdentifier,omitempty"`
	Labels        map[string]string `json:"labels,omitempty"`
	Properties    []property        `json:"providerSpecific,omitempty"`
}

type property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// nameIn returns the name under which a listed property was sent. Some providers list "webhook/x" as "x".
func (p property) nameIn(sent url.Values) string {
	if prefixed := "webhook/" + p.Name; !sent.Has(p.Name) && sent.Has(prefixed) {
		return prefixed
	}
	return p.Name
}

// key names an endpoint.
type key struct {
	name string
	kind record.Type
}

func (e endpoint) key() key { return key{dnsname.Fold(e.Name), e.Type} }

// markEndpoint spells a mark as external-dns does its own, in quotes and with no TTL, which every provider must take.
func markEndpoint(name, text string) endpoint {
	return newEndpoint(name, record.Set{Type: record.TXT, Values: []string{text}}, quotedText)
}

func newEndpoint(name string, set record.Set, how spelling) endpoint {
	made := endpoint{Name: name, Type: set.Type}
	if how&withoutTTL == 0 || set.Type.Points() {
		made.TTL = int64(set.TTL)
	}
	for _, value := range set.Values {
		made.Targets = append(made.Targets, how.target(set.Type, value))
	}
	properties := propertiesOf(set)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		if value := properties.Get(name); !record.IsDigest(value) { // A name that keeps its last records has only digests.
			made.Properties = append(made.Properties, property{name, value})
		}
	}
	return made
}

func propertiesOf(set record.Set) url.Values {
	properties, _ := url.ParseQuery(set.Properties) // A mark that was edited by hand yields what can be read.
	return properties
}

// inherit keeps what the provider or a person added to the old endpoint, such as an id or a proxy setting.
// was is the old endpoint's set, whose properties are Portico's to drop, unless the next set has them too.
func (e *endpoint) inherit(old endpoint, was, next record.Set) {
	e.Labels = old.Labels
	own, wanted := propertiesOf(was), propertiesOf(next)
	for _, kept := range old.Properties {
		sent := kept.nameIn(wanted)
		if (!own.Has(kept.nameIn(own)) || wanted.Has(sent)) && !slices.ContainsFunc(e.Properties, func(p property) bool { return p.Name == sent }) {
			e.Properties = append(e.Properties, kept)
		}
	}
}

// values are canonical, sorted and distinct.
func (e endpoint) values() []string {
	values := make([]string, len(e.Targets))
	for i, target := range e.Targets {
		values[i] = rdata.Canonical(e.Type, target)
		if txtmark.IsMarkName(dnsname.Fold(e.Name)) {
			// A provider that trims the outer quotes leaves those between two strings.
			values[i] = strings.ReplaceAll(values[i], `" "`, "")
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

func (e endpoint) ttl() uint32 { return uint32(min(max(e.TTL, 0), math.MaxInt32)) }

func (e endpoint) records() []txtmark.Record {
	var records []txtmark.Record
	for _, value := range e.values() {
		records = append(records, txtmark.Record{Name: dnsname.Fold(e.Name), Type: e.Type, Value: value, TTL: e.ttl()})
	}
	return records
}
