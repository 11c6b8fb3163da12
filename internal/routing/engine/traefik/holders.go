package traefik

import (
	"encoding/json"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
)

const (
	// HoldersSuffix ends the name of the ConfigMap in which the sidecars note which namespace has each host and path.
	HoldersSuffix = ".traefik-paths"

	holdersKey     = "holders.json"
	holdersVersion = 1
)

type holdersRecord struct {
	Version int               `json:"version"`
	Holders map[string]string `json:"holders"`
}

// ReadHolders returns the namespace for each HOST/PATH in that ConfigMap's data.
func ReadHolders(data map[string]string) (map[string]string, error) {
	record := holdersRecord{Version: holdersVersion}
	if text, has := data[holdersKey]; has && (json.Unmarshal([]byte(text), &record) != nil || record.Version != holdersVersion) {
		return nil, fmt.Errorf("%s is damaged or of a later version: remove that key", holdersKey)
	}
	return record.Holders, nil
}

// HoldersData is the reverse of ReadHolders.
func HoldersData(holders map[string]string) map[string]string {
	text, _ := json.Marshal(holdersRecord{holdersVersion, holders}) // Strings and numbers always encode.
	return map[string]string{holdersKey: string(text)}
}

func holdersConfigMap(controller *v1alpha1.IngressController) string {
	return controller.WorkloadName() + HoldersSuffix
}

// addHolders gives the sidecar an empty ConfigMap to write in. Server-side apply leaves its key alone.
func addHolders(pod *engine.Pod, settings *Settings, controller *v1alpha1.IngressController) {
	name := holdersConfigMap(controller)
	settings.Holders.Namespace, settings.Holders.Name = controller.Spec.Namespace, name
	if pod.ConfigMaps == nil {
		pod.ConfigMaps = map[string]map[string]string{}
	}
	pod.ConfigMaps[name] = nil
	pod.Rules = append(pod.Rules,
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{name}, Verbs: []string{"patch"}})
}
