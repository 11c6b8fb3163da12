package claim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/source"
)

// routingPolicies begin the names of external-dns's annotations for Route 53's routing policies.
var routingPolicies = []string{"aws-weight", "aws-region", "aws-failover", "aws-geolocation-", "aws-geoproximity-", "aws-multi-value-answer"}

// readRoute53Settings reads the annotations that mean nothing on other backends.
func (c *claimer) readRoute53Settings() {
	annotations := c.meta.Annotations
	// To external-dns any other value than "true" says nothing, so under its prefixes it must not undo an alias record.
	if found, ok := annotations.Find("alias"); ok && (found.IsOwn() || found.Value == "true") {
		var err error
		if c.settings.aliasRecord, err = parseBool(found); err != nil {
			c.withhold(InvalidAnnotation, err)
		}
	}
	for key := range annotations.All() {
		prefix, name, _ := strings.Cut(key, "/")
		isPolicy := slices.ContainsFunc(routingPolicies, func(start string) bool { return strings.HasPrefix(name, start) })
		if isPolicy && slices.Contains(source.AnnotationPrefixes, prefix+"/") && !c.withheld {
			c.withhold(RoutingPolicy, routingPolicyError(key))
		}
	}
	if found, ok := annotations.Find("aws-hosted-zone-id"); ok {
		if err := c.checkHostedZone(found); err != nil {
			c.withhold(InvalidAnnotation, err)
		}
	}
}

// checkHostedZone keeps a name that was meant for a private zone out of a public one.
func (c *claimer) checkHostedZone(found source.Annotation) error {
	if found.Value == "" || slices.Contains(c.selector.route53.ZoneIDs, strings.TrimPrefix(found.Value, "/hostedzone/")) {
		return nil
	}
	return fmt.Errorf("%s asks for the hosted zone %q, which is not in the DNSTarget's route53.zoneIDs; "+
		"list it there, or name another DNSTarget in %sdns-targets", found.Key, found.Value, source.OwnPrefix)
}

// readRoute53Entry reads the properties of a DNSEndpoint's entry, and returns its type. An alias record may be written as an A or AAAA with a host.
func (c *claimer) readRoute53Entry(entry source.Record, recordType record.Type, with *settings) (_ record.Type, err error) {
	for _, property := range entry.Properties {
		switch found := (source.Annotation{Key: property.Name, Value: property.Value}); property.Name {
		case "alias":
			with.aliasRecord, err = parseBool(found)
		case "aws/hosted-zone-id":
			err = c.checkHostedZone(found)
		}
		if err != nil {
			return recordType, err
		}
	}
	if recordType.IsAddress() && with.aliasRecord != nil && *with.aliasRecord && len(entry.Targets) > 0 && typeOf(entry.Targets[0]) == record.CNAME {
		return record.CNAME, nil
	}
	return recordType, nil
}
