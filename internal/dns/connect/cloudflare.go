package connect

import (
	"cmp"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/cloudflare"
	"github.com/portico-k8s/portico/internal/kube/catalog"
)

type cloudflareAccess cloudflare.Config

func resolveCloudflare(spec *v1alpha1.CloudflareBackend, objects *catalog.Catalog) (Access, error) {
	token, err := objects.Credential(spec.SecretRef, "apiToken")
	return cloudflareAccess{URL: cmp.Or(spec.URL, cloudflare.DefaultURL), Token: token}, err
}

func (a cloudflareAccess) Open(_ *Shared, scope backend.Scope) (backend.Backend, error) {
	return cloudflare.New(cloudflare.Config(a), scope)
}

// cloudflarePlace ignores the token, since a zone is active in one account only.
func cloudflarePlace(spec *v1alpha1.CloudflareBackend) Place {
	return Place{"cloudflare", urlPlace(cmp.Or(spec.URL, cloudflare.DefaultURL))}
}

func urlPlace(address string) string { return strings.ToLower(strings.TrimRight(address, "/")) }
