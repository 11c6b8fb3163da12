package controller

import (
	"bytes"
	"context"
	"fmt"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/read"
	"github.com/portico-k8s/portico/internal/ingress/service"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/kube/state/configmaps"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// storedRecord is an IngressController's service.Record. It is kept in the operator's namespace, where neither
// a prune of the IngressController nor a deletion of its namespace reaches it.
type storedRecord struct {
	service.Record

	// unusable says why the document could not be decoded. It is then left alone.
	unusable  error
	documents state.Store
	document  state.Document
}

// observe reads all that a decision needs.
func observe(ctx context.Context, objects *store.Store, controller *v1alpha1.IngressController) (*plan.Observed, *storedRecord, error) {
	record, err := readRecord(ctx, objects, controller.Name)
	if err != nil {
		return nil, nil, err
	}
	observed, err := read.Observed(ctx, objects.Reader(), controller)
	if err != nil {
		return nil, nil, err
	}
	observed.Record, observed.RecordErr = record.Record, record.unusable
	return observed, record, nil
}

func readRecord(ctx context.Context, objects *store.Store, name string) (*storedRecord, error) {
	record := &storedRecord{documents: configmaps.Ranges(objects), document: state.Document{Name: name}}
	documents, err := record.documents.List(ctx)
	if err != nil {
		return nil, fmt.Errorf("reading the stored allow-lists: %w", err)
	}
	for _, document := range documents {
		if document.Name == name {
			record.document = document
			record.Record, record.unusable = service.DecodeRecord(name, document.Data)
		}
	}
	return record, nil
}

// update stores what is known of a LoadBalancer Service.
func (s *storedRecord) update(ctx context.Context, controller *v1alpha1.IngressController, memory service.Memory) error {
	if memory.Last == nil || controller.Spec.Publish.Type != v1alpha1.PublishLoadBalancer {
		return nil
	}
	return s.replace(ctx, service.RecordOf(memory.Last, memory.Ranges))
}

func (s *storedRecord) replace(ctx context.Context, record service.Record) error {
	if bytes.Equal(record.Encode(), s.Encode()) && s.unusable == nil {
		return nil
	}
	err := s.unusable
	if err == nil {
		_, err = s.documents.Put(ctx, state.Document{Name: s.document.Name, Version: s.document.Version, Data: record.Encode()})
	}
	if err != nil {
		return fmt.Errorf("cannot store the allow-list: %w", err)
	}
	return nil
}
