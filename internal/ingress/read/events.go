package read

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/routing/platform"
)

// serviceEvents lists the whole namespace's, because files cannot be listed by field.
func (r reading) serviceEvents(ctx context.Context) error {
	if r.Service == nil || platform.For(r.Controller.Spec.Publish.Platform, r.Service).RangesIgnoredEvent == "" {
		return nil
	}
	var events corev1.EventList
	if err := r.reader.List(ctx, &events, client.InNamespace(r.Service.Namespace)); err != nil {
		return fmt.Errorf("listing Events: %w", err)
	}
	r.ServiceEvents = events.Items
	return nil
}
