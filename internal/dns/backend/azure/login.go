package azure

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend/hosted"
)

// managedTimeout is how long a machine that is not Azure's waits for the metadata service.
const managedTimeout = 10 * time.Second

// Principal is a service principal with a client secret.
type Principal struct{ TenantID, ClientID, Secret string }

// cloud has the addresses of one of Azure's clouds. The SDK has them only in a package that brings all of its Resource Manager client.
type cloud struct{ login, manager string }

var clouds = map[string]cloud{
	"Public":       {"https://login.microsoftonline.com/", "https://management.azure.com"},
	"China":        {"https://login.chinacloudapi.cn/", "https://management.chinacloudapi.cn"},
	"USGovernment": {"https://login.microsoftonline.us/", "https://management.usgovcloudapi.net"},
}

func cloudOf(spec v1alpha1.AzureBackend) cloud { return clouds[cmp.Or(spec.Cloud, "Public")] }

func (c Config) logIn(ctx context.Context, client *http.Client) (hosted.Token, error) {
	options := azcore.ClientOptions{Transport: client, Retry: policy.RetryOptions{MaxRetries: -1}} // The target's worker tries again.
	options.Cloud.ActiveDirectoryAuthorityHost = cloudOf(c.Spec).login
	if endpoint, err := url.Parse(string(c.Spec.Endpoint)); err == nil && endpoint.Host != "" {
		options.Cloud.ActiveDirectoryAuthorityHost, options.Transport = "https://"+endpoint.Host, pinned{client, endpoint}
	}
	credential, err := c.credential(options)
	if err != nil {
		return hosted.Token{}, err
	}
	token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{cloudOf(c.Spec).manager + "/.default"}})
	return hosted.Token{Value: token.Token, Expires: token.ExpiresOn}, err
}

// credential never falls from a pod's workload identity to that of its node. The login's host is known, so it needs no discovery.
func (c Config) credential(options azcore.ClientOptions) (azcore.TokenCredential, error) {
	switch {
	case c.Principal != nil:
		return azidentity.NewClientSecretCredential(c.Principal.TenantID, c.Principal.ClientID, c.Principal.Secret,
			&azidentity.ClientSecretCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
	case os.Getenv("AZURE_FEDERATED_TOKEN_FILE") != "":
		return azidentity.NewWorkloadIdentityCredential(
			&azidentity.WorkloadIdentityCredentialOptions{ClientOptions: options, ClientID: c.Spec.ClientID, DisableInstanceDiscovery: true})
	case c.Spec.ClientID != "":
		managed, err := azidentity.NewManagedIdentityCredential(
			&azidentity.ManagedIdentityCredentialOptions{ClientOptions: options, ID: azidentity.ClientID(c.Spec.ClientID)})
		return managedOrCLI{managed}, err
	}
	return azidentity.NewDefaultAzureCredential(&azidentity.DefaultAzureCredentialOptions{ClientOptions: options, DisableInstanceDiscovery: true})
}

// managedOrCLI takes the login of az where no metadata service answers, so that a cluster's DNSTarget can be planned on a laptop.
type managedOrCLI struct{ managed azcore.TokenCredential }

func (m managedOrCLI) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	bounded, cancel := context.WithTimeout(ctx, managedTimeout)
	defer cancel()
	token, err := m.managed.GetToken(bounded, options)
	if failed, _ := errors.AsType[*azidentity.AuthenticationFailedError](err); err == nil || (failed != nil && failed.RawResponse != nil) {
		return token, err
	}
	cli, err := azidentity.NewAzureCLICredential(nil)
	if err != nil {
		return token, err
	}
	return cli.GetToken(ctx, options)
}

// pinned sends every call of a login to the spec's endpoint. The library would follow whatever the endpoint names, and knows only HTTPS.
type pinned struct {
	client   *http.Client
	endpoint *url.URL
}

func (p pinned) Do(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Scheme, request.URL.Host, request.Host = p.endpoint.Scheme, p.endpoint.Host, ""
	return p.client.Do(request)
}
