package traefik

import (
	"encoding/json"
	"fmt"
	"maps"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

const (
	// HoldersSuffix ends the name of the ConfigMap in which the sidecars note which namespace has each host and path.
	HoldersSuffix = ".traefik-paths"

	holdersKey     = "holders.json"
	holdersVersion = 1
	// seenKey holds a record of the contested paths whose holder the operator saw. The pods remove it once they have their own.
	seenKey = "seen.json"
	// maxRecordBytes is below what a ConfigMap holds.
	maxRecordBytes = 900 << 10
)

type holdersRecord struct {
	Version int               `json:"version"`
	Holders map[string]string `json:"holders"`
}

// ReadHolders returns the namespace for each HOST/PATH in that ConfigMap's data. It is nil if no pod has written yet.
func ReadHolders(data map[string]string) (map[string]string, error) {
	return readRecord(data, holdersKey)
}

// ReadSeen returns what the operator has left there for the first pods.
func ReadSeen(data map[string]string) map[string]string {
	seen, _ := readRecord(data, seenKey) // They can do without.
	return seen
}

// FirstHolders returns those with which to start while there is no record, so that nobody loses a path by the sidecar's coming.
func (s *Settings) FirstHolders(objects traffic.Objects, data map[string]string, works func(traffic.Backend) bool) map[string]string {
	if !s.OnlyCloses {
		return nil
	}
	first := incumbents(objects, works)
	maps.Copy(first, ReadSeen(data))
	return first
}

func readRecord(data map[string]string, key string) (map[string]string, error) {
	record := holdersRecord{Version: holdersVersion}
	if text, has := data[key]; has && (json.Unmarshal([]byte(text), &record) != nil || record.Version != holdersVersion) {
		return nil, fmt.Errorf("%s is damaged or of a later version: remove that key", key)
	}
	return record.Holders, nil
}

// HoldersData is the reverse of ReadHolders. It is nil for a record that no ConfigMap can hold.
func HoldersData(holders map[string]string) map[string]string { return recordData(holders, holdersKey) }

func recordData(holders map[string]string, key string) map[string]string {
	text, _ := json.Marshal(holdersRecord{holdersVersion, holders}) // Strings and numbers always encode.
	if len(text) > maxRecordBytes {
		return nil
	}
	return map[string]string{key: string(text)}
}

func holdersConfigMap(controller *v1alpha1.IngressController) string {
	return controller.WorkloadName() + HoldersSuffix
}

// addHolders gives the sidecar a ConfigMap to write in. Server-side apply leaves its key alone.
func addHolders(pod *engine.Pod, settings *Settings, controller *v1alpha1.IngressController, seen map[string]string) {
	name := holdersConfigMap(controller)
	settings.Holders.Namespace, settings.Holders.Name = controller.Spec.Namespace, name
	if pod.ConfigMaps == nil {
		pod.ConfigMaps = map[string]map[string]string{}
	}
	if pod.ConfigMaps[name] = nil; len(seen) > 0 {
		pod.ConfigMaps[name] = recordData(seen, seenKey)
	}
	pod.Rules = append(pod.Rules,
		rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, ResourceNames: []string{name}, Verbs: []string{"patch"}})
}
