package sitemap_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/sitemap"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
)

// test/integration/map has the cases that need no backend.
func TestRecordsCountForTheirHolderAlone(t *testing.T) {
	holder, rival := object.Ref{Kind: object.Ingress, Namespace: "a", Name: "holder"}, object.Ref{Kind: object.Ingress, Namespace: "b", Name: "rival"}
	for name, set := range map[string]record.Set{
		"a public address": {Type: record.A, Values: []string{"203.0.113.1"}},
		"a proxy":          {Type: record.CNAME, Values: []string{"tunnel.cloud.example"}, Proxied: true},
	} {
		t.Run(name, func(t *testing.T) {
			private := source.Route{EntryPoint: &source.EntryPoint{Addresses: []string{"10.0.0.1"}}}
			model := &topology.Model{Names: []*topology.Name{{
				Host:    "www.home.example",
				Claims:  []*topology.Claim{{Object: rival, Route: private}, {Object: holder, Route: private}},
				Answers: []topology.Answer{{Does: record.Sets{set}, Claimants: []object.Ref{holder, rival}, Holders: []object.Ref{holder}}},
			}}}
			got := sitemap.Build(model, doctor.Report{}).Entries
			if len(got) != 2 || got[0].Object != holder.String() || got[0].Exposure != topology.Public || got[1].Exposure != topology.Internal {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestALongListOfAddressesIsNotRepeatedForEveryName(t *testing.T) {
	addresses := []string{}
	for i := range 2000 {
		addresses = append(addresses, fmt.Sprintf("10.0.%d.%d", i/250, i%250))
	}
	addresses = append(addresses, "203.0.113.1")
	model := &topology.Model{}
	for i := range 500 {
		model.Names = append(model.Names, &topology.Name{Host: fmt.Sprint("h", i), Claims: []*topology.Claim{{Route: source.Route{Addresses: addresses}}}})
	}
	total := 0
	for _, entry := range sitemap.Build(model, doctor.Report{}).Entries {
		total += len(entry.Addresses)
		if entry.Exposure != topology.Public || strings.Contains(entry.Reason, "more addresses") != (len(entry.Addresses) < len(addresses)) {
			t.Fatalf("%s is %s with %d addresses: %s", entry.Name, entry.Exposure, len(entry.Addresses), entry.Reason)
		}
	}
	if total > 110_000 {
		t.Errorf("the map has %d addresses", total)
	}
}

func TestACopyOfAWildcardIsNoWayIn(t *testing.T) {
	copied := topology.Answer{Does: record.Sets{{Type: record.A, Values: []string{"203.0.113.1"}}}, Copy: true}
	model := &topology.Model{Names: []*topology.Name{{Host: "wiki.apps.home.example", Answers: []topology.Answer{copied}}}}
	if got := sitemap.Build(model, doctor.Report{}).Entries; len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}
