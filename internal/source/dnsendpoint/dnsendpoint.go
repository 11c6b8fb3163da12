// Package dnsendpoint is the source kind DNSEndpoint.
package dnsendpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

// +kubebuilder:rbac:groups=externaldns.k8s.io,resources=dnsendpoints,verbs=list;watch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get,resourceNames=dnsendpoints.externaldns.k8s.io

var resource = store.ForeignKind[json.RawMessage, json.RawMessage](object.DNSEndpoint, "externaldns.k8s.io", "dnsendpoints", "v1alpha1")

// Kind is its line in the table.
var Kind = &source.Kind{
	Watch:   source.Query(resource, reduce),
	Claim:   source.ClaimFunc(func(endpoint *DNSEndpoint, c source.Claimer) { c.AddRecords(endpoint.Entries) }),
	Default: true,

	Inspect: source.InspectQuery(resource, reduce),
}

// DNSEndpoint is external-dns's object for records that are written out in full.
type DNSEndpoint struct {
	source.Meta
	Entries []source.Record
}

// reduce decodes entry by entry. Some CRDs for the kind check nothing, and one bad object must not fail a whole list.
func reduce(full *store.Foreign[json.RawMessage, json.RawMessage]) *DNSEndpoint {
	endpoint := &DNSEndpoint{Meta: source.MetaOf(object.DNSEndpoint, &full.ObjectMeta)}
	var spec struct {
		Endpoints []*json.RawMessage `json:"endpoints"`
	}
	if len(full.Spec) > 0 && json.Unmarshal(full.Spec, &spec) != nil {
		endpoint.Entries = []source.Record{{Flaw: "spec.endpoints must be a list"}}
	}
	for i, written := range spec.Endpoints {
		if written == nil {
			continue
		}
		var entry source.Record
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](json.Unmarshal(*written, &entry)); ok {
			entry.Flaw = fmt.Sprintf("spec.endpoints[%d]: %s cannot be a %s", i, cmp.Or(mismatch.Field, "the item"), mismatch.Value)
		}
		endpoint.Entries = append(endpoint.Entries, entry)
	}
	return endpoint
}
