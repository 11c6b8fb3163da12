package sidecar

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

const (
	// saveTimeout bounds how long the routes wait for a save, and saveInterval is the pause after one that failed.
	saveTimeout, saveInterval = 2 * time.Second, 10 * time.Second
)

// holders leaves a host and path with the namespace that has it, also against an older Ingress that is edited to claim it.
// An Ingress does not say when it got a rule, so the pods tell each other and their successors in a ConfigMap.
type holders struct {
	// served has the namespace for each claim, and exceptions those of them that age alone would not give. wanted is what fits in the record.
	served, exceptions, wanted map[string]string
	// configMap is nil while there is none that may be written. stored is what it holds.
	configMap *corev1.ConfigMap
	stored    map[string]string
	retryAt   time.Time
	// quietUntil keeps pods that serve different Ingresses, as during an update, from answering each other's writes at once.
	quietUntil time.Time
}

// load takes the ConfigMap, which may be nil.
func (h *holders) load(configMap *corev1.ConfigMap) error {
	if h.configMap != nil && configMap != nil && h.configMap.UID == configMap.UID {
		// The watch may not have brought this pod's own write yet.
		if order, err := resourceversion.CompareResourceVersion(configMap.ResourceVersion, h.configMap.ResourceVersion); err == nil && order < 0 {
			return nil
		}
	}
	h.configMap, h.stored = nil, nil
	if configMap == nil {
		return nil
	}
	stored, err := traefik.ReadHolders(configMap.Data)
	if err != nil {
		return fmt.Errorf("in the ConfigMap %s, %w", configMap.Name, err)
	}
	h.configMap, h.stored = configMap, stored
	return nil
}

// assign prefers what is stored to what this pod served, since the pod may have started after the edit.
func (h *holders) assign(settings *traefik.Settings, objects traffic.Objects, works func(traffic.Backend) bool) {
	before := h.served
	var first map[string]string
	if before == nil && h.stored == nil {
		first = settings.FirstHolders(objects, cmp.Or(h.configMap, &corev1.ConfigMap{}).Data, works)
	}
	if h.served, h.exceptions = nginx.Holders(objects, settings.Claims, first, before, h.stored); !maps.Equal(before, h.served) {
		h.quietUntil = time.Time{}
	}
	for _, h.wanted = range []map[string]string{h.served, h.exceptions, {}} {
		if traefik.HoldersData(h.wanted) != nil {
			return
		}
	}
}

func (h *holders) save(ctx context.Context, cluster client.Client) error {
	if now := time.Now(); h.configMap == nil || h.served == nil || now.Before(h.retryAt) || now.Before(h.quietUntil) || maps.Equal(h.wanted, h.stored) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	changed := h.configMap.DeepCopy()
	changed.Data = traefik.HoldersData(h.wanted)
	if err := cluster.Patch(ctx, changed, client.MergeFromWithOptions(h.configMap, client.MergeFromWithOptimisticLock{})); apierrors.IsConflict(err) {
		return nil // Another pod wrote first, and the watch brings that.
	} else if err != nil {
		h.retryAt = time.Now().Add(saveInterval)
		return fmt.Errorf("writing the ConfigMap %s: %w", changed.Name, err)
	}
	h.configMap, h.stored, h.quietUntil = changed, h.wanted, time.Now().Add(saveInterval)
	return nil
}
