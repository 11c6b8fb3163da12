package hosted

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

const (
	pageSize  = 3
	batchSize = 10
)

// cloud is a Client in memory. A set's Native is its version.
type cloud struct {
	zones []backend.HostedZone
	// sets are by zone id, name and type.
	sets    map[string]RecordSet[int]
	version int
	// fail is asked before each call. A read has no edits.
	fail func(zone string, edits []Edit[int]) error
}

func newCloud(zones ...string) *cloud {
	c := &cloud{sets: map[string]RecordSet[int]{}, fail: func(string, []Edit[int]) error { return nil }}
	for i, name := range zones {
		c.zones = append(c.zones, backend.HostedZone{Name: name, ID: "Z" + strconv.Itoa(i)})
	}
	return c
}

func key(zone, name string, t record.Type) string { return zone + " " + name + " " + string(t) }

func (c *cloud) put(zone, name, text, reserved string) {
	set := dnsdriver.Sets(text)[0]
	c.version++
	c.sets[key(zone, name, set.Type)] = RecordSet[int]{Name: name, Set: set, Reserved: reserved, Native: c.version}
}

func pageOf[T any](all []T, page string) (some []T, next string) {
	from, _ := strconv.Atoi(page)
	if len(all) > from+pageSize {
		return all[from : from+pageSize], strconv.Itoa(from + pageSize)
	}
	return all[from:], ""
}

func (c *cloud) Zones(_ context.Context, page string) ([]backend.HostedZone, string, error) {
	zones, next := pageOf(c.zones, page)
	return zones, next, nil
}

func (c *cloud) RecordSets(_ context.Context, zone backend.HostedZone, page string) ([]RecordSet[int], string, error) {
	if err := c.fail(zone.ID, nil); err != nil {
		return nil, "", err
	}
	var all []RecordSet[int]
	for _, k := range slices.Sorted(maps.Keys(c.sets)) {
		if strings.HasPrefix(k, zone.ID+" ") {
			all = append(all, c.sets[k])
		}
	}
	sets, next := pageOf(all, page)
	return sets, next, nil
}

func (c *cloud) Change(_ context.Context, zone backend.HostedZone, edits []Edit[int]) (stored []RecordSet[int], err error) {
	if err := c.fail(zone.ID, edits); err != nil {
		return nil, err
	}
	if len(edits) > batchSize {
		return nil, errors.New("the batch is too large")
	}
	for _, edit := range edits {
		if present, found := c.sets[key(zone.ID, edit.Name, edit.New.Type)]; found != (len(edit.Old) > 0) || (found && present.Native != edit.Old[0].Native) {
			return nil, batcher.Rejection{Cause: backend.ErrChanged}
		}
	}
	for _, edit := range edits {
		switch k := key(zone.ID, edit.Name, edit.New.Type); {
		case edit.Deletes():
			delete(c.sets, k)
		case edit.Keeps():
			stored = append(stored, c.sets[k])
		default:
			c.version++
			c.sets[k] = RecordSet[int]{Name: edit.Name, Set: edit.New, Native: c.version}
			stored = append(stored, c.sets[k])
		}
	}
	return stored, nil
}

func (c *cloud) open(transactions bool) *Backend[int] {
	api := API[int]{Client: c, Traits: backend.Traits{Capabilities: rdata.Capabilities()}, Zones: "the test's zones", Field: "cloud"}
	api.Native = func(string, record.Set) int { return 0 }
	if transactions {
		api.Size, api.Limit = func(Edit[int]) int { return 1 }, batchSize
	}
	return New(api, backend.Scope{Target: dnsdriver.Mark.Target, Domains: []string{dnsdriver.Zone}})
}

// inBothWays runs a test with transactions and without.
func inBothWays(t *testing.T, c func() *cloud, test func(*testing.T, *cloud, *dnsdriver.Driver)) {
	for name, transactions := range map[string]bool{"in transactions": true, "in steps": false} {
		t.Run(name, func(t *testing.T) {
			made := c()
			test(t, made, dnsdriver.Drive(t, made.open(transactions)))
		})
	}
}

func oneZone() *cloud { return newCloud(dnsdriver.Zone) }

func host(label string) string { return label + "." + dnsdriver.Zone }
