package externaldns

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/migrate"
)

// azureConfig is azure.json.
type azureConfig struct {
	Cloud, TenantID, SubscriptionID, ResourceGroup       string
	AADClientID, AADClientSecret, UserAssignedIdentityID string
	UseWorkloadIdentityExtension                         bool
}

var azureClouds = map[string]string{
	"": "", "AZURECLOUD": "", "AZUREPUBLICCLOUD": "",
	"AZURECHINACLOUD": "China", "AZUREUSGOVERNMENT": "USGovernment", "AZUREUSGOVERNMENTCLOUD": "USGovernment",
}

func (t *translation) azure(private bool) {
	name := cmp.Or(t.take("azure-config-file", "azure"), "/etc/kubernetes/azure.json")
	var config azureConfig
	file := t.file(name)
	if file.Unknown == nil && json.Unmarshal([]byte(file.Text), &config) != nil {
		file.Unknown = errors.New("it is not the JSON that external-dns takes") // The parser's words may quote a credential.
	}
	cloud, known := azureClouds[strings.ToUpper(config.Cloud)]
	if !known {
		t.fail("provider", "%s names a cloud other than Azure's public one, China and the US government's, and Portico reaches only those", name)
	}
	backend := &v1alpha1.AzureBackend{
		SubscriptionID: cmp.Or(t.take("azure-subscription-id", "azure.subscriptionID"), config.SubscriptionID),
		ResourceGroup:  cmp.Or(t.take("azure-resource-group", "azure.resourceGroup"), config.ResourceGroup),
		Private:        private, Cloud: cloud,
	}
	t.spec.Azure = backend
	switch {
	case file.Unknown == nil:
		t.azureLogin(name, config)
	case backend.SubscriptionID == "" || backend.ResourceGroup == "":
		t.fail("provider", "%s has the subscription and the resource group, and %v; "+
			"or add --azure-subscription-id and --azure-resource-group to a copy of the Deployment", name, file.Unknown)
	default:
		t.toDo("%s was not read (%v). If it has aadClientSecret, set azure.secretRef. If it names a cloud, set azure.cloud.", name, file.Unknown)
		t.azureLogin(name, config)
	}
}

// azureLogin follows external-dns, for which a service principal comes first, and "msi" stands for none.
func (t *translation) azureLogin(name string, config azureConfig) {
	backend := t.spec.Azure
	isSet := func(text string) bool { return text != "" && !strings.EqualFold(text, "msi") }
	switch {
	case isSet(config.AADClientID) && isSet(config.AADClientSecret):
		backend.SecretRef = &v1alpha1.SecretRef{}
		t.useKeys(backend.SecretRef,
			secretKey{"tenantID", migrate.Value{Text: config.TenantID}, "tenantId of " + name},
			secretKey{"clientID", migrate.Value{Text: config.AADClientID}, "its aadClientId"},
			secretKey{"clientSecret", migrate.Value{Text: config.AADClientSecret}, "its aadClientSecret"})
		return
	case config.UseWorkloadIdentityExtension:
		backend.ClientID = config.AADClientID
	default:
		backend.ClientID = cmp.Or(t.take("azure-user-assigned-identity-client-id", "azure.clientID"), config.UserAssignedIdentityID)
	}
	t.podIdentity(azureIdentity)
}
