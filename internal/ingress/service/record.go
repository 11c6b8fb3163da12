package service

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/platform"
)

const recordVersion = 1

// Record is the allow-list of an IngressController's Service, in the form that outlives both.
type Record struct {
	Version int      `json:"version"`
	Ranges  []string `json:"ranges,omitempty"`
	// Annotations are the provider's own access controls.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// RecordName returns that of the ConfigMap with an IngressController's Record.
func RecordName(controller string) string { return "portico-ranges-" + controller }

// DecodeRecord reads a stored Record.
func DecodeRecord(controller string, data []byte) (record Record, err error) {
	switch err := json.Unmarshal(data, &record); {
	case record.Version > recordVersion:
		return Record{}, fmt.Errorf("the ConfigMap %s has version %d, from a later Portico: upgrade, or delete it", RecordName(controller), record.Version)
	case err != nil || record.Version != recordVersion:
		return Record{}, fmt.Errorf("the ConfigMap %s is damaged: restore or delete it", RecordName(controller))
	}
	return record, nil
}

// Encode returns the stored form.
func (r Record) Encode() []byte {
	r.Version = recordVersion
	data, _ := json.Marshal(r) // Strings always encode.
	return data
}

// IsEmpty reports whether there is nothing to hand on.
func (r Record) IsEmpty() bool { return len(r.Ranges)+len(r.Annotations) == 0 }

// inheritedBeside returns the annotations for a new Service. A spec with other ranges does not get those that would let in more.
func (r Record) inheritedBeside(asked []string) map[string]string {
	annotations := maps.Clone(r.Annotations)
	if len(asked) > 0 && !slices.Equal(asked, r.Ranges) {
		maps.DeleteFunc(annotations, func(key, _ string) bool { return platform.AddsClients(key) })
	}
	return annotations
}

// RecordOf returns the Record of a Service, which has had the ranges given if it has none now.
func RecordOf(service *corev1.Service, earlier []string) Record {
	record := Record{Ranges: platform.SourceRanges(service), Annotations: map[string]string{}}
	maps.Copy(record.Annotations, platform.Controls(service.Annotations))
	if key := platform.For("", service).RangesKey; service.Annotations[key] != "" {
		record.Annotations[key] = service.Annotations[key]
	} else if len(record.Ranges) == 0 {
		record.Ranges = earlier
	}
	return record
}

// HasFinalizer reports whether a Service has Portico's.
func HasFinalizer(service *corev1.Service) bool {
	return slices.Contains(service.Finalizers, v1alpha1.ServiceFinalizer)
}

// Released returns a Service without Portico's finalizer.
func Released(service *corev1.Service) *corev1.Service {
	released := service.DeepCopy()
	setFinalizer(released, false)
	return released
}

func setFinalizer(service *corev1.Service, present bool) {
	if !present {
		service.Finalizers = slices.DeleteFunc(service.Finalizers, func(finalizer string) bool { return finalizer == v1alpha1.ServiceFinalizer })
	} else if !HasFinalizer(service) {
		service.Finalizers = append(service.Finalizers, v1alpha1.ServiceFinalizer)
	}
}
