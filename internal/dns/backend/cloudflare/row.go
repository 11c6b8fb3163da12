package cloudflare

import (
	"fmt"
	"strings"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/ownership"
)

// row is one record in the API's form. Settings are left out, and so no patch changes them.
type row struct {
	ID       string      `json:"id,omitempty"`
	Name     string      `json:"name"`
	Type     record.Type `json:"type"`
	Content  string      `json:"content,omitempty"`
	Priority *uint16     `json:"priority,omitempty"`
	Data     *components `json:"data,omitempty"`
	TTL      uint32      `json:"ttl"`
	Proxied  bool        `json:"proxied"`
	// Comment is nil in a patch that leaves it alone.
	Comment *string `json:"comment,omitempty"`
	// Tags are sent only with a row that takes another's place.
	Tags []string `json:"tags,omitempty"`
}

// components are the data of an SRV record.
type components struct {
	Priority uint16 `json:"priority"`
	Weight   uint16 `json:"weight"`
	Port     uint16 `json:"port"`
	Target   string `json:"target"`
}

func (r row) key() string { return r.ID }

// newRow returns the row for one value of a set.
func newRow(name string, set record.Set, value string) (row, error) {
	set.Values = []string{value}
	records, err := rdata.New(name, set)
	if err != nil {
		return row{}, err
	}
	made := row{Name: name, Type: set.Type, TTL: set.TTL, Proxied: set.Proxied}
	lastWord := value[strings.LastIndexByte(value, ' ')+1:]
	switch rr := records[0].(type) {
	case *dns.MX:
		made.Priority, made.Content = &rr.Preference, lastWord
	case *dns.SRV:
		made.Data = &components{Priority: rr.Priority, Weight: rr.Weight, Port: rr.Port, Target: lastWord}
	case *dns.TXT:
		made.Content = rdata.Quote(value)
	default:
		made.Content = value
	}
	return made, nil
}

func (r row) value() string {
	text := r.Content
	switch {
	case r.Type == record.MX && r.Priority != nil:
		text = fmt.Sprintf("%d %s", *r.Priority, r.Content)
	case r.Type == record.SRV && r.Data != nil:
		text = fmt.Sprintf("%d %d %d %s", r.Data.Priority, r.Data.Weight, r.Data.Port, r.Data.Target)
	}
	return rdata.Canonical(r.Type, text)
}

func (r row) record() txtmark.Record {
	found := txtmark.Record{Name: dnsname.Fold(r.Name), Type: r.Type, Value: r.value(), TTL: r.TTL, Proxied: r.Proxied}
	if r.Proxied {
		found.TTL = automaticTTL
	}
	return found
}

func (r row) comment() string {
	if r.Comment == nil {
		return ""
	}
	return *r.Comment
}

// note returns the part of the comment that a person wrote.
func (r row) note() string {
	mark, err := ownership.ParseMark(r.comment())
	if err != nil {
		return r.comment()
	}
	return mark.Remark(r.comment())
}
