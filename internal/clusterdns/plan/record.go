package plan

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

const recordVersion = 1

// The keys of the record's ConfigMap. Each text has its own, so that a person can copy it out.
const (
	stateKey    = "state.json"
	originalKey = "original"
	goodKey     = "good"
	writtenKey  = "written"
)

// RecordName names the ConfigMap that holds the record of a Corefile's ConfigMap, in the same namespace.
func RecordName(configMap string) string { return "portico-" + configMap }

// record is all that a roll-out remembers. It is stored before the write that it describes.
type record struct {
	Version  int                     `json:"version"`
	Owner    string                  `json:"owner"`
	OwnerUID types.UID               `json:"ownerUID"`
	Mode     v1alpha1.ClusterDNSMode `json:"mode"`
	// Replaced says that the ConfigMap holds a spec's corefile in place of Original.
	Replaced bool `json:"replaced,omitempty"`
	// FailingSince is when the canary first failed a query.
	FailingSince *metav1.Time `json:"doubted,omitempty"`
	Rollout      *rollout     `json:"rollout,omitempty"`
	Rejection    *rejection   `json:"rejection,omitempty"`
	Overwrite    *overwrite   `json:"overwrite,omitempty"`
	Edit         *edit        `json:"edit,omitempty"`
	// HoldUntil is when no kubelet shows a replica the text that was taken back any more.
	HoldUntil *metav1.Time `json:"holdUntil,omitempty"`

	// Original is the platform's text, Good the one to go back to, and Written the one that Portico expects to find.
	Original string `json:"-"`
	Good     string `json:"-"`
	Written  string `json:"-"`
}

type phase string

const (
	writing   phase = "Writing"
	verifying phase = "Verifying"
	reverting phase = "Reverting"
)

// rollout tracks Written until the replicas serve it.
type rollout struct {
	Phase   phase  `json:"phase"`
	Attempt string `json:"attempt"`
	// Over is the digest of the text that Written is to replace.
	Over string `json:"over"`
	// Replaces becomes the record's Replaced, if Written stays.
	Replaces bool `json:"replaces,omitempty"`
	// NeedsRestart says that the running pods cannot take up a change.
	NeedsRestart bool `json:"needsRestart,omitempty"`
	// Names are those that the canary resolved.
	Names []string `json:"names,omitempty"`
	// Restarts holds each replica's count beforehand, or unreadyBefore.
	Restarts map[string]int32 `json:"restarts,omitempty"`
	// Since is when the write was decided, Seen when it was first found made, and Loaded when every replica had it.
	Since  metav1.Time  `json:"since"`
	Seen   metav1.Time  `json:"seen,omitzero"`
	Loaded *metav1.Time `json:"loaded,omitempty"`
}

// unreadyBefore marks a replica that was not ready beforehand, whose crashes say nothing about the change.
const unreadyBefore = -1

// rejection keeps an attempt that failed from being repeated.
type rejection struct {
	Attempt string      `json:"attempt"`
	Reason  string      `json:"reason"`
	Message string      `json:"message"`
	At      metav1.Time `json:"at"`
	// Logged is the error in a replica's log. A canary's failure keeps that of a recent rollback.
	Logged string `json:"logged,omitempty"`
}

// overwrite is the last time that another writer undid Portico's text.
type overwrite struct {
	Intent string      `json:"intent"`
	By     string      `json:"by"`
	At     metav1.Time `json:"at"`
	// Stopped says that it happened twice, and that Portico writes no more for this intent.
	Stopped bool `json:"yielded,omitempty"`
}

// edit is another writer's last change to the rest of the file.
type edit struct {
	At metav1.Time `json:"at"`
	// Pod has refused it, with the line Logged.
	Pod    string `json:"pod,omitempty"`
	Logged string `json:"logged,omitempty"`
}

// readRecord returns an empty record for nil.
func readRecord(stored *corev1.ConfigMap) (record, error) {
	var r record
	if stored == nil {
		return r, nil
	}
	err := json.Unmarshal([]byte(stored.Data[stateKey]), &r)
	switch {
	case r.Version > recordVersion:
		return record{}, fmt.Errorf("ConfigMap %s/%s has format %d, which a later Portico wrote; upgrade Portico",
			stored.Namespace, stored.Name, r.Version)
	case err != nil || r.Version != recordVersion:
		return record{}, fmt.Errorf("ConfigMap %s/%s has no record of Portico's in its key %s; copy out what you need, and delete it",
			stored.Namespace, stored.Name, stateKey)
	}
	r.Original, r.Good, r.Written = stored.Data[originalKey], stored.Data[goodKey], stored.Data[writtenKey]
	return r, nil
}

func (r record) data() map[string]string {
	r.Version = recordVersion
	state, _ := json.Marshal(r) // Nothing in it can fail to encode.
	return map[string]string{stateKey: string(state), originalKey: r.Original, goodKey: r.Good, writtenKey: r.Written}
}

// belongsTo goes by name alone for an object from a file, which has no UID.
func (r record) belongsTo(object *v1alpha1.ClusterDNS) bool {
	return r.Owner == object.Name && (object.UID == "" || r.OwnerUID == object.UID)
}
