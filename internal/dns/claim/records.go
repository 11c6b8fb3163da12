package claim

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/source"
)

// laterValues holds, by name and type, values that join their set at the end. Adding thousands one by one would copy it each time.
type laterValues map[[2]string][]string

func (c *claimer) AddRecords(entries []source.Record) {
	targetless, later := map[string]bool{}, laterValues{}
	c.largeProperties = map[string]bool{}
	for _, entry := range entries {
		recordType := record.Type(strings.ToUpper(entry.Type))
		switch {
		case entry.Flaw != "" && entry.Name == "":
			c.refuse("", InvalidRecord, errors.New(entry.Flaw))
			c.result.PartlyRead = true
		case recordType != "" && !source.Admits(c.selector.selection.RecordTypes, string(recordType)):
		case c.selector.selection.K8sGateway && recordType != record.A && recordType != record.AAAA && recordType != record.TXT:
		case slices.Contains(unwrittenTypes, recordType):
			// It does not hold back the name's other records.
			if c.selector.admitsHost(dnsname.Fold(entry.Name)) {
				c.refuse(entry.Name, InvalidRecord, unknownType(recordType))
			}
		default:
			if claim := c.claim(entry.Name); claim != nil {
				c.addEntry(claim, recordType, entry, later)
				targetless[claim.Name] = targetless[claim.Name] || len(entry.Targets) == 0
			}
		}
	}
	for i := range c.result.Claims {
		claim := &c.result.Claims[i]
		for _, set := range claim.Records {
			set.Values = later[[2]string{claim.Name, string(set.Type)}]
			c.setRecords(claim, claim.Records.With(set))
		}
		// Part of a name's records is not what was asked for, and would remove the rest.
		if len(claim.Problems) > 0 || targetless[claim.Name] {
			claim.Records = nil
		}
	}
}

func (c *claimer) addEntry(claim *Claim, recordType record.Type, entry source.Record, later laterValues) {
	if _, excess := c.excessOf(claim); excess != nil || len(claim.Problems) >= reconcile.MaxAlike {
		return
	}
	if entry.SetIdentifier != "" {
		claim.Problems = append(claim.Problems, claim.Problem(RoutingPolicy, "%v", routingPolicyError("setIdentifier")))
		return
	}
	with, settingsErr := c.settings.forEntry(entry)
	if c.selector.route53 != nil && settingsErr == nil {
		recordType, settingsErr = c.readRoute53Entry(entry, recordType, &with)
	}
	c.largeProperties[claim.Name] = len(with.properties) > maxProperties
	values, valuesErr := parseValues(recordType, entry.Targets)
	if len(values) > 0 {
		if set, _ := claim.Records.Get(recordType); len(set.Values) > 1 {
			key := [2]string{claim.Name, string(recordType)}
			later[key], values = append(later[key], values...), nil
		}
		c.setRecords(claim, claim.Records.With(with.set(recordType, values)))
		claim.Proxied, claim.AliasRecord = cmp.Or(claim.Proxied, with.proxied), cmp.Or(claim.AliasRecord, with.aliasRecord)
	}
	if err := cmp.Or(settingsErr, valuesErr, checkAlias(claim.Records)); err != nil {
		claim.Problems = append(claim.Problems, claim.Problem(InvalidRecord, "%v", err))
	}
}

// forEntry returns the settings with those of one entry laid over them.
func (s settings) forEntry(entry source.Record) (settings, error) {
	switch {
	case entry.Flaw != "":
		return s, errors.New(entry.Flaw)
	case entry.TTL < 0 || entry.TTL > math.MaxInt32:
		return s, fmt.Errorf("recordTTL is %d; write seconds, from 1 to %d", entry.TTL, math.MaxInt32)
	case entry.TTL > 0:
		s.ttl = uint32(entry.TTL)
	}
	if len(entry.Properties) == 0 {
		return s, nil
	}
	properties, err := url.ParseQuery(s.properties)
	for _, property := range entry.Properties {
		if !strings.HasSuffix(property.Name, "/"+proxiedAnnotation) {
			properties.Set(property.Name, property.Value)
		} else if s.proxied, err = parseBool(source.Annotation{Key: property.Name, Value: property.Value}); err != nil {
			break
		}
	}
	s.properties = properties.Encode()
	return s, err
}

// checkAlias leaves it to the backend whether an alias may stand beside records that are not addresses.
func checkAlias(records record.Sets) error {
	alias, found := records.Get(record.CNAME)
	if found && (len(alias.Values) > 1 || records.Has(record.A) || records.Has(record.AAAA)) {
		return errors.New("a name with a CNAME can have no other CNAME and no address; keep one of them")
	}
	return nil
}
