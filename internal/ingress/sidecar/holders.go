package sidecar

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

const (
	holdersKey     = "holders.json"
	holdersVersion = 1
	// saveTimeout bounds how long the routes wait for a save, and saveInterval is the pause after one that failed.
	saveTimeout, saveInterval = 2 * time.Second, 10 * time.Second
)

type holdersRecord struct {
	Version int               `json:"version"`
	Holders map[string]string `json:"holders"`
}

// holders leaves a host and path with the namespace that has it, also against an older Ingress that is edited to claim it.
// An Ingress does not say when it got a rule, so the pods tell each other and their successors in a ConfigMap.
type holders struct {
	// served has the namespace for each of nginx.Claims, and exceptions those of them that age alone may not give.
	served, exceptions map[string]string
	// configMap is nil while there is none that may be written. stored is what it holds.
	configMap *corev1.ConfigMap
	stored    map[string]string
	retryAt   time.Time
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
	record := holdersRecord{Version: holdersVersion}
	if text, has := configMap.Data[holdersKey]; has && (json.Unmarshal([]byte(text), &record) != nil || record.Version != holdersVersion) {
		return fmt.Errorf("%s in the ConfigMap %s is damaged or of a later version: remove that key", holdersKey, configMap.Name)
	}
	h.configMap, h.stored = configMap, record.Holders
	return nil
}

// assign prefers what is stored to what this pod served, since the pod may have started after the edit.
func (h *holders) assign(objects traffic.Objects) {
	claimants := map[string][]string{}
	for _, ingress := range objects.OldestFirst() {
		for _, claim := range nginx.Claims(ingress) {
			claimants[claim] = append(claimants[claim], ingress.Namespace)
		}
	}
	before := h.served
	h.served, h.exceptions = map[string]string{}, map[string]string{}
	for claim, namespaces := range claimants {
		holder := namespaces[0]
		for _, earlier := range []string{before[claim], h.stored[claim]} {
			if slices.Contains(namespaces, earlier) {
				holder = earlier
			}
		}
		// An entry stays while its holder has the path: another pod may have seen a rival that this one has yet to.
		if h.served[claim] = holder; holder != namespaces[0] || holder == h.stored[claim] {
			h.exceptions[claim] = holder
		}
	}
}

func (h *holders) save(ctx context.Context, cluster client.Client) error {
	if h.configMap == nil || maps.Equal(h.exceptions, h.stored) || time.Now().Before(h.retryAt) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, saveTimeout)
	defer cancel()
	text, _ := json.Marshal(holdersRecord{holdersVersion, h.exceptions}) // Strings and numbers always encode.
	changed := h.configMap.DeepCopy()
	changed.Data = map[string]string{holdersKey: string(text)}
	if err := cluster.Patch(ctx, changed, client.MergeFromWithOptions(h.configMap, client.MergeFromWithOptimisticLock{})); apierrors.IsConflict(err) {
		return nil // Another pod wrote first, and the watch brings that.
	} else if err != nil {
		h.retryAt = time.Now().Add(saveInterval)
		return fmt.Errorf("writing the ConfigMap %s: %w", changed.Name, err)
	}
	h.configMap, h.stored = changed, h.exceptions
	return nil
}
