//go:build soak

package soak

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/azure"
	"github.com/portico-k8s/portico/test/fixtures/google"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/soak/model"
)

// cloudStandIn is the stand-in for a cloud's API and its login.
type cloudStandIn interface {
	http.Handler
	Records() map[string]record.Sets
	SetAddress(host, address string)
	SetText(name, text string)
	Remove(name, recordType string)
}

// useCloud returns the endpoint that leads through the tap.
func (b *backend) useCloud(server cloudStandIn) string {
	b.read = func() (records []model.Record, _ error) {
		for name, sets := range server.Records() {
			for _, set := range sets {
				for _, value := range set.Values {
					if set.Type == record.A {
						records = append(records, model.Record{Host: name, Address: value, Rest: fmt.Sprint(set.TTL)})
					} else {
						records = append(records, textRecord(name, value))
					}
				}
			}
		}
		return records, nil
	}
	b.add = func(host, address, mark string) {
		if server.SetAddress(host, address); mark != "" {
			server.SetText(txtMark(host, mark))
		}
	}
	b.change = func(host, _, to string) { server.SetAddress(host, to) }
	b.remove = func(host, _, _ string) { server.Remove(host, "A") }
	gated := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { b.serveHTTP(w, r, server) }))
	b.Cleanup(gated.Close)
	return gated.URL
}

func startAzure(b *backend) harness.Backend {
	server := azure.Start(b, azure.Options{Zones: []string{zone}})
	b.address, b.credentials = server.Address, append(b.credentials, server.ClientSecret, server.Token)
	b.complaint = `{"error": {"code": "InternalServerError", "message": "` + echo + server.ClientSecret + `"}}`
	return b.Azure(b.name, server, b.useCloud(server))
}

func startGoogle(b *backend) harness.Backend {
	server := google.Start(b, google.Options{Zones: []google.Zone{{Name: "home", Domain: zone}}})
	b.address, b.credentials = server.Address, append(b.credentials, server.Token)
	b.complaint = `{"error": {"code": 500, "message": "` + echo + `"}}`
	return b.Google(b.name, v1alpha1.ZonePublic, b.useCloud(server))
}
