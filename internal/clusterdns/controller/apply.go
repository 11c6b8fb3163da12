package controller

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/clusterdns/plan"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

// apply makes a plan's writes in their order. Each fails if its object has changed since it was read.
func (w *worker) apply(ctx context.Context, observed *plan.Observed, decided plan.Plan) error {
	main := observed.Object.Spec.ConfigMap
	stored := observed.Record
	store := func(data map[string]string) (err error) {
		if data != nil {
			key := client.ObjectKey{Namespace: main.Namespace, Name: plan.RecordName(main.Name)}
			stored, err = w.edit(ctx, key, stored, func(record *corev1.ConfigMap) { record.Data = data })
		}
		return err
	}
	if err := store(decided.Record); err != nil {
		return err
	}
	if warning := decided.Warning; warning != nil {
		w.Events.AddOwn(Objects.Kind.Name, observed.Object, true, warning.Reason, warning.Message)
	}
	if text := decided.Write; text != nil {
		key := client.ObjectKey{Namespace: main.Namespace, Name: text.ConfigMap}
		if _, err := w.edit(ctx, key, observed.CoreDNS.Named(text.ConfigMap), text.Put); err != nil {
			return err
		}
	}
	if err := store(decided.RecordAfterWrite); err != nil {
		return err
	}
	if decided.DeleteCanary {
		canary := observed.Canary
		// It has no clients to drain, and its name must come free even if its node is dead.
		err := w.writer.Delete(ctx, canary, client.GracePeriodSeconds(0), client.Preconditions{UID: &canary.UID})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting the canary: %w", err)
		}
	}
	if decided.CreateCanary != nil {
		if err := w.writer.Create(ctx, decided.CreateCanary); err != nil {
			return fmt.Errorf("starting a canary, which rollout Direct does without: %w", err)
		}
	}
	if decided.DeleteRecord {
		record := observed.Record
		if err := w.writer.Delete(ctx, record, client.Preconditions{ResourceVersion: &record.ResourceVersion}); client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("deleting ConfigMap %s/%s: %w", record.Namespace, record.Name, err)
		}
	}
	return nil
}

// edit sends only the keys that change. live is nil for a ConfigMap that did not exist.
func (w *worker) edit(
	ctx context.Context, key client.ObjectKey, live *corev1.ConfigMap, change func(*corev1.ConfigMap),
) (changed *corev1.ConfigMap, err error) {
	if live == nil {
		changed = &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
		change(changed)
		err = w.writer.Create(ctx, changed)
	} else {
		changed = live.DeepCopy()
		change(changed)
		err = w.writer.Patch(ctx, changed, part.GuardedPatch(live))
	}
	if err != nil {
		return nil, fmt.Errorf("writing ConfigMap %s: %w", key, err)
	}
	return changed, nil
}
