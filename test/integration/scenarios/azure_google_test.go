//go:build integration

package scenarios_test

import (
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/azure"
	"github.com/portico-k8s/portico/test/fixtures/google"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

func azureRig(servers *harness.Sandbox, zoneType v1alpha1.ZoneType) func(*harness.Sandbox) rig {
	server := azure.Start(servers, azure.Options{Zones: []string{zone}, Private: zoneType == v1alpha1.ZonePrivate})
	name := "azure-" + strings.ToLower(string(zoneType))
	return func(s *harness.Sandbox) rig {
		return rig{
			name: name, backend: s.Azure(name, server, server.URL), address: server.Address, wildcards: true,
			writes: server.Writes, byHand: server.SetAddress,
		}
	}
}

func googleRig(servers *harness.Sandbox, zoneType v1alpha1.ZoneType) func(*harness.Sandbox) rig {
	server := google.Start(servers, google.Options{Zones: []google.Zone{{Name: "home", Domain: zone, Private: zoneType == v1alpha1.ZonePrivate}}})
	name := "google-" + strings.ToLower(string(zoneType))
	return func(s *harness.Sandbox) rig {
		return rig{
			name: name, backend: s.Google(name, zoneType, server.URL), address: server.Address, wildcards: true,
			writes: server.Writes, byHand: server.SetAddress,
		}
	}
}
