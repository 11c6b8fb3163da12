//go:build soak

package soak

import (
	"fmt"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/route53"
	"github.com/portico-k8s/portico/test/soak/model"
)

// startRoute53 uses the stand-in, since moto checks no write's conditions.
func startRoute53(b *backend) harness.Backend {
	server := route53.Start(b, zone)
	server.Intercept(b.serveHTTP)
	b.address, b.credentials = server.Address, append(b.credentials, server.AccessKeyID, server.SecretAccessKey)
	b.complaint = "<ErrorResponse><Error><Code>InvalidInput</Code><Message>" + echo + "</Message></Error></ErrorResponse>"
	b.read = func() (records []model.Record, _ error) {
		for _, set := range server.Sets() {
			for _, value := range set.Values {
				if set.Type == "A" {
					records = append(records, model.Record{Host: set.Host(), Address: value, Rest: fmt.Sprint(set.TTL)})
				} else {
					records = append(records, textRecord(set.Host(), value))
				}
			}
		}
		return records, nil
	}
	b.add = func(host, address, mark string) {
		server.Put(route53.Plain(host, "A", address))
		if mark != "" {
			name, text := txtMark(host, mark)
			server.Put(route53.Plain(name, "TXT", `"`+text+`"`))
		}
	}
	b.change = func(host, _, to string) { server.Put(route53.Plain(host, "A", to)) }
	b.remove = func(host, _, _ string) { server.Remove(host, "A") }
	return b.Route53(b.name, server)
}
