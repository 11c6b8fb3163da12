//go:build soak

package soak

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/adguard"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pihole"
	"github.com/portico-k8s/portico/test/fixtures/unifi"
	"github.com/portico-k8s/portico/test/soak/model"
)

// useDevice puts a backend that uses the ledger behind the tap. A rival's records have no mark there.
func (b *backend) useDevice(device appliance.Device, web appliance.Web, login map[string]string) v1alpha1.DeviceEndpoint {
	b.ledger = true
	b.add = func(host, address, _ string) { device.SetAddress(host, address) }
	b.change = func(host, _, to string) { device.SetAddress(host, to) }
	gated := appliance.Serve(b, b.front(web.URL, web.CA))
	login["ca.crt"] = string(gated.CA)
	b.Put(harness.Secret(b.name, login))
	return v1alpha1.DeviceEndpoint{URL: gated.URL, Timeout: harness.Duration(timeout)}
}

func startUniFi(b *backend) harness.Backend {
	server := unifi.Start(b, zone)
	b.address, b.credentials = server.Address, append(b.credentials, server.APIKey)
	b.complaint = `{"errorCode": 500, "message": "` + echo + `"}`
	b.read = func() (records []model.Record, _ error) {
		for _, r := range server.Records() {
			records = append(records, valueRecord(r.Key, r.Type, r.Value, fmt.Sprint(r.ID, " ", r.TTL)))
		}
		return records, nil
	}
	b.remove = func(host, _, _ string) { server.Set(host) }
	endpoint := b.useDevice(server, server.Web, map[string]string{"apiKey": server.APIKey})
	return func(spec *v1alpha1.DNSTargetSpec) {
		spec.UniFi = &v1alpha1.UniFiBackend{DeviceEndpoint: endpoint, SecretRef: v1alpha1.SecretRef{Name: b.name}}
	}
}

func startPihole(b *backend) harness.Backend {
	server := pihole.Start(b, zone)
	server.Edit(func(state *pihole.State) { state.Seats = 100_000 }) // An operator that is killed gives none back.
	b.address, b.credentials = server.Address, append(b.credentials, server.Password)
	b.complaint = `{"error": {"key": "error", "message": "` + server.Password + echo + `"}}`
	b.read = func() (records []model.Record, _ error) {
		for _, line := range server.State().Hosts {
			address, host, _ := strings.Cut(line, " ")
			records = append(records, model.Record{Host: host, Address: address})
		}
		return records, nil
	}
	b.remove = func(host, from, _ string) {
		server.Edit(func(state *pihole.State) {
			state.Hosts = slices.DeleteFunc(state.Hosts, func(line string) bool { return line == from+" "+host })
		})
	}
	endpoint := b.useDevice(server, server.Web, map[string]string{"password": server.Password})
	return func(spec *v1alpha1.DNSTargetSpec) {
		spec.Pihole = &v1alpha1.PiholeBackend{DeviceEndpoint: endpoint, SecretRef: &v1alpha1.SecretRef{Name: b.name}}
	}
}

func startAdGuard(b *backend) harness.Backend {
	server := adguard.Start(b, zone)
	b.address, b.complaint = server.Address, echo
	b.credentials = append(b.credentials, server.Password, base64.StdEncoding.EncodeToString([]byte(adguard.Username+":"+server.Password)))
	b.read = func() (records []model.Record, _ error) {
		for _, row := range server.State().Rewrites {
			records = append(records, model.Record{Host: row.Domain, Address: row.Answer, Rest: fmt.Sprint(row.Enabled)})
		}
		return records, nil
	}
	b.remove = func(host, _, _ string) {
		server.Edit(func(state *adguard.State) {
			state.Rewrites = slices.DeleteFunc(state.Rewrites, func(row adguard.Rewrite) bool { return row.Domain == host })
		})
	}
	endpoint := b.useDevice(server, server.Web, map[string]string{"username": adguard.Username, "password": server.Password})
	return func(spec *v1alpha1.DNSTargetSpec) {
		spec.AdGuard = &v1alpha1.AdGuardBackend{DeviceEndpoint: endpoint, SecretRef: &v1alpha1.SecretRef{Name: b.name}}
	}
}
