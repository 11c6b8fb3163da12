package read

import (
	"cmp"
	"context"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/clusterdns/plan"
)

// nodeLocalTimeout leaves most of a step's time to its writes.
const nodeLocalTimeout = 15 * time.Second

// nodeLocal keeps its error to itself, since a roll-out, and above all a rollback, needs none of this.
func nodeLocal(ctx context.Context, reader client.Reader) (found plan.NodeLocal) {
	ctx, cancel := context.WithTimeout(ctx, nodeLocalTimeout)
	defer cancel()
	var sets appsv1.DaemonSetList
	if err := reader.List(ctx, &sets); err != nil {
		return plan.NodeLocal{Err: fmt.Errorf("listing DaemonSets: %w", err)}
	}
	for i := range sets.Items {
		set := &sets.Items[i]
		if plan.CacheContainer(set) == nil {
			continue
		}
		configMaps, err := mountedConfigMaps(ctx, reader, set)
		if found.Err = cmp.Or(found.Err, err); err == nil {
			found.Caches = append(found.Caches, plan.NodeCache{DaemonSet: set, ConfigMaps: configMaps})
		}
	}
	return found
}

func mountedConfigMaps(ctx context.Context, reader client.Reader, set *appsv1.DaemonSet) ([]corev1.ConfigMap, error) {
	var configMaps []corev1.ConfigMap
	for _, volume := range set.Spec.Template.Spec.Volumes {
		for _, name := range plan.ConfigMapsOf(volume) {
			configMap, err := get[corev1.ConfigMap](ctx, reader, "ConfigMap", set.Namespace, name)
			if err != nil {
				return nil, err
			}
			if configMap != nil {
				configMaps = append(configMaps, *configMap)
			}
		}
	}
	return configMaps, nil
}
