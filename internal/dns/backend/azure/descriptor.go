// Package azure publishes to the public or private DNS zones of one resource group, through Azure Resource Manager.
package azure

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/hosted"
	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/remote"
)

const (
	callTimeout      = 30 * time.Second
	maxRecordsPerSet = 20
	maxTextsPerSet   = 400
	maxText          = 4096
)

// Descriptor is the backend of spec.azure.
var Descriptor = backend.Descriptor{
	Field:    "azure",
	Zone:     backend.LooseZone,
	Selected: func(spec *v1alpha1.DNSTargetSpec) bool { return spec.Azure != nil },
	Resolve:  resolve,
	Place: func(spec *v1alpha1.DNSTargetSpec, _ backend.References) string {
		return remote.FoldURL(address(*spec.Azure)) + " " + strings.ToLower(zonesPath(*spec.Azure))
	},
	Variants: []backend.Variant{
		{Name: "Azure DNS", Page: "azure.md", Marks: "TXT", Capabilities: capabilities()},
		{Name: "Azure Private DNS", Page: "azure.md", Marks: "TXT", Capabilities: capabilities()},
	},
}

func capabilities() record.Capabilities {
	can := rdata.Capabilities()
	can.SetLimits = record.SetLimits{Values: maxRecordsPerSet, Texts: maxTextsPerSet, Text: maxText}
	return can
}

// Config says how to reach a resource group.
type Config struct {
	Spec v1alpha1.AzureBackend
	// Principal is the Secret's. Without one, the process's own identity is used.
	Principal *Principal
}

func resolve(spec *v1alpha1.DNSTargetSpec, references backend.References) (backend.Config, error) {
	config, ref := Config{Spec: *spec.Azure}, spec.Azure.SecretRef
	if ref == nil {
		return config, nil
	}
	tenantID, tenantErr := references.Credential(*ref, "tenantID")
	clientID, clientErr := references.Credential(*ref, "clientID")
	secret, err := references.Credential(*ref, "clientSecret")
	config.Principal = &Principal{TenantID: strings.TrimSpace(tenantID), ClientID: strings.TrimSpace(clientID), Secret: secret}
	return config, cmp.Or(tenantErr, clientErr, err)
}

// Open implements backend.Config.
func (c Config) Open(env backend.Env, scope backend.Scope) (backend.Backend, error) {
	session := &hosted.Session{LogIn: c.logIn, Transport: env.Transport, Advice: "give the pod a workload identity, set azure.secretRef, or run az login"}
	secrets := map[string]string{}
	if c.Principal != nil {
		session.Advice, secrets["<clientSecret>"] = "check tenantID, clientID and clientSecret in the Secret of azure.secretRef", c.Principal.Secret
	} else if err := hosted.CheckOwnIdentity("azure", c.Spec.Endpoint, "Azure"); err != nil {
		return nil, err
	}
	var err error
	if session.API, err = remote.NewClient(remote.Config{URL: address(c.Spec), Timeout: callTimeout, Secrets: secrets, Transport: env.Transport}); err != nil {
		return nil, err
	}
	api := dialectOf(c.Spec)
	return hosted.New(hosted.API[native]{
		Client: &client{session: session, dialect: api, zonesPath: zonesPath(c.Spec)},
		Native: func(string, record.Set) native { return native{etag: "00000000-0000-0000-0000-000000000000"} },
		Traits: backend.Traits{Capabilities: capabilities()},
		Zones:  fmt.Sprintf("the %s zones of the resource group %s", api.kind, c.Spec.ResourceGroup),
		Field:  "azure",
	}, scope), nil
}

func address(spec v1alpha1.AzureBackend) string {
	return cmp.Or(string(spec.Endpoint), cloudOf(spec).manager)
}
