package route53

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/backend/hosted"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

// recordSet is a ResourceRecordSet. The API demands this order.
type recordSet struct {
	Name            string
	Type            record.Type
	SetIdentifier   string           `xml:",omitempty"`
	TTL             *uint32          `xml:",omitempty"`
	ResourceRecords *resourceRecords `xml:",omitempty"`
	AliasTarget     *aliasTarget     `xml:",omitempty"`
	HealthCheckID   string           `xml:"HealthCheckId,omitempty"`
	// Others are the settings that Portico does not know. A set that has any is never sent.
	Others []struct{ XMLName xml.Name } `xml:",any"`
}

type resourceRecords struct {
	Records []resourceRecord `xml:"ResourceRecord"`
}

type resourceRecord struct{ Value string }

type aliasTarget struct {
	HostedZoneID         string `xml:"HostedZoneId"`
	DNSName              string
	EvaluateTargetHealth bool
}

func (s recordSet) values() []resourceRecord {
	if s.ResourceRecords == nil {
		return nil
	}
	return s.ResourceRecords.Records
}

// stored returns the set as package hosted sees it.
func (s recordSet) stored() hosted.RecordSet[recordSet] {
	set := record.Set{Type: s.Type}
	if s.TTL != nil {
		set.TTL = *s.TTL
	}
	for _, rr := range s.values() {
		set.Values = append(set.Values, canonical(s.Type, rr.Value))
	}
	if s.AliasTarget != nil {
		set = record.Set{Type: s.Type, Values: []string{foldName(s.AliasTarget.DNSName)}, AliasRecord: true}
		if s.Type.IsAddress() {
			set.Type = record.CNAME
		}
	}
	return hosted.RecordSet[recordSet]{Name: foldName(s.Name), Set: set, Reserved: s.reserved(), Native: s}
}

// reserved concerns only the types that Portico writes. A set of another type is in nobody's way.
func (s recordSet) reserved() string {
	switch {
	case !slices.Contains(record.Types, s.Type):
		return ""
	case s.SetIdentifier != "":
		return fmt.Sprintf("its %s record %.64q has a routing policy, which Portico leaves alone; use another name, or delete that record",
			s.Type, s.SetIdentifier)
	case len(s.Others) > 0:
		return fmt.Sprintf("its %s record has a %.64s, which Portico leaves alone; use another name, or delete that record", s.Type, s.Others[0].XMLName.Local)
	case s.AliasTarget != nil && !s.Type.IsAddress():
		return fmt.Sprintf("it has an alias record of type %s, which Portico leaves alone; use another name, or delete that record", s.Type)
	}
	return ""
}

func canonical(kind record.Type, value string) string {
	if kind == record.TXT {
		return rdata.Unquote(value, rdata.UnescapeOctal)
	}
	return rdata.Canonical(kind, unescapeName(value))
}

var escape = regexp.MustCompile(`\\[0-3][0-7]{2}`)

// unescapeName undoes escapes such as \052. One stays if its character would end a label, or is not printable.
func unescapeName(name string) string {
	if !strings.Contains(name, `\`) {
		return name
	}
	return escape.ReplaceAllStringFunc(name, func(code string) string {
		if char := rdata.UnescapeOctal(code); char[0] > ' ' && char[0] <= '~' && char != "." && char != `\` {
			return char
		}
		return code
	})
}

func foldName(name string) string { return dnsname.Fold(unescapeName(name)) }

// plainSet returns a set that is no alias record in the API's form.
func plainSet(name string, set record.Set) recordSet {
	made := recordSet{Name: name + ".", Type: set.Type, TTL: &set.TTL, ResourceRecords: &resourceRecords{}}
	for _, value := range set.Values {
		if set.Type == record.TXT {
			value = rdata.QuoteOctal(value)
		}
		made.ResourceRecords.Records = append(made.ResourceRecords.Records, resourceRecord{value})
	}
	return made
}
