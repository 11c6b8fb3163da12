package provider

import (
	"context"
	"errors"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// enter connects, and returns the UID that identifies the cluster. It fails if the state belongs to another cluster,
// since the resource would then look deleted, or another object with its name would be taken for it.
func (c *call) enter(ctx context.Context, state resource.PropertyMap) (cluster string, err error) {
	if err := c.connect(); err != nil {
		return "", err
	}
	stored := at[string](plainFields(state), "cluster")
	system, err := c.api.Resource(corev1.SchemeGroupVersion.WithResource("namespaces")).Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err): // An account that may manage only Portico's kinds goes without this guard.
		return stored, nil
	case err != nil:
		return "", fmt.Errorf("reading the Namespace kube-system, which identifies the cluster: %w", err)
	case stored != "" && stored != string(system.GetUID()):
		return "", errors.New("this resource is in another cluster than the provider now reaches, so nothing was done; " +
			"check the kubeconfig and its context, or run `pulumi state delete` if that cluster is gone")
	}
	return string(system.GetUID()), nil
}
