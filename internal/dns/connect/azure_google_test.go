package connect

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/azure"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/google"
)

func standInRig(spec string, login map[string]string, server appliance.Device, address string) rig {
	return rig{
		spec: spec, references: references{keys: login}, shared: &Shared{Transport: &http.Transport{}},
		lookup: lookupAt(address), version: server.Writes, addByHand: server.SetAddress,
	}
}

func azureRig(t *testing.T, private bool) rig {
	server := azure.Start(t, azure.Options{Zones: []string{"other.example", dnsdriver.Zone}, Private: private, PageSize: 7})
	spec := fmt.Sprintf("azure: {subscriptionID: %s, resourceGroup: %s, private: %t, endpoint: %q, secretRef: {name: login}}",
		azure.SubscriptionID, azure.ResourceGroup, private, server.URL)
	return standInRig(spec, server.Login(), server, server.Address)
}

// googleRig has a zone of each type with the same name.
func googleRig(t *testing.T, zoneType v1alpha1.ZoneType) rig {
	private := zoneType == v1alpha1.ZonePrivate
	server := google.Start(t, google.Options{PageSize: 7, Zones: []google.Zone{
		{Name: "home", Domain: dnsdriver.Zone, Private: private}, {Name: "twin", Domain: dnsdriver.Zone, Private: !private},
	}})
	spec := fmt.Sprintf("google: {zoneType: %s, endpoint: %q, secretRef: {name: login}}", zoneType, server.URL)
	return standInRig(spec, google.Login(server.URL), server, server.Address)
}
