package source

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// DNSEndpoint is external-dns's object for records that are written out in full.
type DNSEndpoint struct {
	Meta
	Entries []DNSEntry
}

// DNSEntry is one item of a DNSEndpoint, unchecked.
type DNSEntry struct {
	Name          string     `json:"dnsName"`
	Type          string     `json:"recordType"`
	Targets       []string   `json:"targets"`
	TTL           int64      `json:"recordTTL"`
	SetIdentifier string     `json:"setIdentifier"`
	Properties    []Property `json:"providerSpecific"`
	// Flaw says which field has a value of the wrong type, if one has. The other fields are filled all the same.
	Flaw string `json:"-"`
}

// Property is a setting for a DNS provider.
type Property struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// reduceDNSEndpoint decodes entry by entry. Some CRDs for the kind check nothing, and one bad object must not fail a whole list.
func reduceDNSEndpoint(full *store.Foreign[json.RawMessage, json.RawMessage]) Object {
	endpoint := &DNSEndpoint{Meta: metaOf(object.DNSEndpoint, &full.ObjectMeta)}
	var spec struct {
		Endpoints []*json.RawMessage `json:"endpoints"`
	}
	if len(full.Spec) > 0 && json.Unmarshal(full.Spec, &spec) != nil {
		endpoint.Entries = []DNSEntry{{Flaw: "spec.endpoints must be a list"}}
	}
	for i, written := range spec.Endpoints {
		if written == nil {
			continue
		}
		var entry DNSEntry
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(*written, &entry)); ok {
			entry.Flaw = fmt.Sprintf("spec.endpoints[%d]: %s cannot be a %s", i, cmp.Or(mismatch.Field, "the item"), mismatch.Value)
		}
		endpoint.Entries = append(endpoint.Entries, entry)
	}
	return endpoint
}
