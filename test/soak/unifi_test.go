//go:build soak

package soak

import (
	"fmt"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/unifi"
	"github.com/portico-k8s/portico/test/soak/model"
)

// startUniFi stands for the backends that use the ledger. A rival's records have no mark there.
func startUniFi(b *backend) harness.Backend {
	server := unifi.Start(b, zone)
	b.address, b.ledger, b.credentials = server.Address, true, append(b.credentials, server.APIKey)
	b.complaint = `{"errorCode": 500, "message": "` + echo + `"}`
	b.read = func() (records []model.Record, _ error) {
		for _, r := range server.Records() {
			records = append(records, valueRecord(r.Key, r.Type, r.Value, fmt.Sprint(r.ID, " ", r.TTL)))
		}
		return records, nil
	}
	b.add = func(host, address, _ string) { server.SetAddress(host, address) }
	b.change = func(host, _, to string) { server.SetAddress(host, to) }
	b.remove = func(host, _, _ string) { server.Set(host) }
	gated := appliance.Serve(b, b.front(server.URL, server.CA))
	b.Put(harness.Secret(b.name, map[string]string{"apiKey": server.APIKey, "ca.crt": string(gated.CA)}))
	return func(spec *v1alpha1.DNSTargetSpec) {
		endpoint := v1alpha1.DeviceEndpoint{URL: gated.URL, Timeout: harness.Duration(timeout)}
		spec.UniFi = &v1alpha1.UniFiBackend{DeviceEndpoint: endpoint, SecretRef: v1alpha1.SecretRef{Name: b.name}}
	}
}
