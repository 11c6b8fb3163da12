package claim

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/source"
)

const proxiedAnnotation = "cloudflare-proxied"

// settings are what an object asks of its records, beside their values.
type settings struct {
	ttl     uint32
	proxied *bool
	// aliasRecord is set only for a DNSTarget on Route 53.
	aliasRecord *bool
	// properties are for a webhook provider, as url.Values encodes them.
	properties string
}

func (s settings) set(recordType record.Type, values []string) record.Set {
	return record.Set{Type: recordType, Values: values, TTL: s.ttl, Properties: s.properties}
}

// readSettings reads the annotations that concern all records of the object.
func (c *claimer) readSettings() {
	annotations := c.annotations()
	var err error
	if c.settings.ttl, err = ttlOf(annotations, c.selector.ttl); err != nil {
		c.remark(InvalidAnnotation, err)
	}
	if found, ok := annotations.Find(proxiedAnnotation); ok {
		// A guess could reveal an address that was meant to stay behind the proxy.
		if c.settings.proxied, err = parseBool(found); err != nil {
			c.withhold(InvalidAnnotation, err)
		}
	}
	if found, _ := annotations.Find("set-identifier"); found.Value != "" {
		c.withhold(RoutingPolicy, routingPolicyError(found.Key))
	}
	if c.selector.route53 != nil {
		c.readRoute53Settings()
	}
	c.settings.properties = webhookProperties(annotations).Encode()
}

func parseBool(found source.Annotation) (*bool, error) {
	value, err := strconv.ParseBool(found.Value)
	if err != nil {
		return nil, fmt.Errorf(`%s is %q; write "true" or "false"`, found.Key, found.Value)
	}
	return &value, nil
}

func routingPolicyError(field string) error {
	return fmt.Errorf("%s asks for a routing policy, which Portico does not support; remove it to publish plain records", field)
}

// webhookProperties turns each annotation webhook-<x> into the property webhook/<x>.
func webhookProperties(annotations source.Pairs) url.Values {
	var properties url.Values
	for _, prefix := range source.AnnotationPrefixes {
		for key, value := range annotations.All() {
			name, inFamily := strings.CutPrefix(key, prefix)
			name, forWebhook := strings.CutPrefix(name, "webhook-")
			if !inFamily || !forWebhook || properties.Has("webhook/"+name) {
				continue
			}
			if properties == nil {
				properties = url.Values{}
			}
			properties.Set("webhook/"+name, value)
		}
	}
	return properties
}
