package route53

import (
	"context"
	"encoding/xml"
	"fmt"
	"net/url"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/hosted"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

const (
	changeAction = "ChangeResourceRecordSets"
	// One call takes this many records, and characters in their values.
	maxRecords    = 1000
	maxCharacters = 32_000
	// One set takes this many records, and one value this many characters.
	maxRecordsPerSet = 400
	maxValue         = 4000
	// maxText lets one call delete a TXT set and create the next, with room for the mark.
	maxText = 15_000
)

type change struct {
	Action            string
	ResourceRecordSet recordSet
}

// size weighs each record as at least its share of maxRecords, so that one limit keeps both.
func size(edit hosted.Edit[recordSet]) (total int) {
	weigh := func(value string) { total += max(len(value), maxCharacters/maxRecords) }
	sets := []recordSet{plainSet(edit.Name, edit.New)}
	if edit.New.AliasRecord {
		sets = append(sets, sets[0]) // One for each family.
	}
	for _, old := range edit.Old {
		sets = append(sets, old.Native)
	}
	for _, set := range sets {
		for _, rr := range set.values() {
			weigh(rr.Value)
		}
		if set.AliasTarget != nil {
			weigh(set.AliasTarget.DNSName)
		}
	}
	return total
}

// Change deletes each old set by its exact values and creates the new one. An UPSERT would overwrite what Portico has not seen.
func (c *client) Change(ctx context.Context, zone backend.HostedZone, edits []hosted.Edit[recordSet]) (stored []hosted.RecordSet[recordSet], err error) {
	var deletions, creations []change
	for _, edit := range edits {
		for _, old := range edit.Old {
			deletions = append(deletions, change{"DELETE", old.Native})
		}
		sets, err := c.newSets(ctx, zone, edit)
		if err != nil {
			return nil, err
		}
		for _, set := range sets {
			creations, stored = append(creations, change{"CREATE", set}), append(stored, set.stored())
		}
	}
	reply, err := c.api.PostXML(ctx, setsPath(zone), struct {
		XMLName xml.Name `xml:"https://route53.amazonaws.com/doc/2013-04-01/ ChangeResourceRecordSetsRequest"`
		Changes []change `xml:"ChangeBatch>Changes>Change"`
	}{Changes: slices.Concat(deletions, creations)})
	if err != nil {
		return nil, err
	}
	return stored, c.decode(reply, changeAction, &struct {
		XMLName xml.Name `xml:"ChangeResourceRecordSetsResponse"`
	}{})
}

// newSets returns what takes the place of an edit's old sets. Their settings carry over.
func (c *client) newSets(ctx context.Context, zone backend.HostedZone, edit hosted.Edit[recordSet]) (sets []recordSet, err error) {
	switch {
	case edit.Deletes():
		return nil, nil
	case edit.Keeps():
		for _, old := range edit.Old {
			sets = append(sets, old.Native)
		}
		return sets, nil
	case edit.New.AliasRecord:
		return c.aliasRecords(ctx, zone, edit)
	}
	set := plainSet(edit.Name, edit.New)
	if len(edit.Old) > 0 {
		set.HealthCheckID = edit.Old[0].Native.HealthCheckID
	}
	return []recordSet{set}, nil
}

// aliasRecords points a name at a host. One that has alias records keeps their families, so that an AAAA record does not appear unasked.
func (c *client) aliasRecords(ctx context.Context, zone backend.HostedZone, edit hosted.Edit[recordSet]) (sets []recordSet, err error) {
	host := edit.New.Values[0]
	targetZone, families := serviceZone(host), []record.Type{record.A, record.AAAA}
	if targetZone == "" {
		targetZone = zone.ID
		if families, err = c.familiesOf(ctx, zone, host); err != nil {
			return nil, err
		}
	}
	for _, family := range families {
		set := recordSet{Name: edit.Name + ".", Type: family, AliasTarget: &aliasTarget{HostedZoneID: targetZone, DNSName: host + "."}}
		if i := slices.IndexFunc(edit.Old, func(old hosted.RecordSet[recordSet]) bool { return old.Native.Type == family }); i >= 0 {
			old := edit.Old[i].Native
			// CloudFront has no health to evaluate.
			set.HealthCheckID, set.AliasTarget.EvaluateTargetHealth = old.HealthCheckID, old.AliasTarget.EvaluateTargetHealth && targetZone != cloudFrontZone
		} else if len(edit.Old) > 0 && edit.Old[0].Set.AliasRecord {
			continue
		}
		sets = append(sets, set)
	}
	if len(sets) == 0 {
		return nil, batcher.Rejection{Cause: fmt.Errorf("an alias record needs a load balancer, CloudFront, or a name with addresses in the zone %s, "+
			"and %s is none of these; give another target, or the annotation portico.dev/alias: \"false\"", zone.Name, host)}
	}
	return sets, nil
}

// familiesOf returns the types of address that a host has in a zone. Route 53 refuses an alias record to any other.
func (c *client) familiesOf(ctx context.Context, zone backend.HostedZone, host string) (families []record.Type, err error) {
	if !dnsname.Within(host, zone.Name) {
		return nil, nil
	}
	sets, _, err := c.RecordSets(ctx, zone, url.Values{"name": {host + "."}}.Encode())
	for _, set := range sets {
		if kind := set.Native.Type; set.Name == host && kind.IsAddress() && !slices.Contains(families, kind) {
			families = append(families, kind)
		}
	}
	return families, err
}
