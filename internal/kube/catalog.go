package kube

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/catalog"
)

// Catalog lists Portico's own objects.
func Catalog(ctx context.Context, reader client.Reader, secret func(string) (map[string][]byte, error)) (*catalog.Catalog, error) {
	var targets v1alpha1.DNSTargetList
	if err := reader.List(ctx, &targets); err != nil {
		return nil, fmt.Errorf("listing DNSTargets: %w", err)
	}
	var routers v1alpha1.RouterList
	if err := reader.List(ctx, &routers); err != nil {
		return nil, fmt.Errorf("listing Routers: %w", err)
	}
	return catalog.New(targets.Items, routers.Items, secret), nil
}

// Explain adds the fix to an error from the first call to a cluster.
func Explain(err error, host string) error {
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("the cluster at %s lacks Portico's CRDs; install them with `portico crds | kubectl apply -f -`", host)
	}
	return fmt.Errorf("reading the cluster at %s: %w", host, err)
}

// MissingSecret is the error for a Secret that is not in the operator's namespace.
func (c *Cluster) MissingSecret(name string) error {
	return fmt.Errorf("there is no Secret %s in the operator's namespace, %s; create it there", name, c.Namespace)
}
