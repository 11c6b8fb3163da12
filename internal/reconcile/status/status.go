// Package status writes the status of Portico's own objects, and announces the conditions that changed.
package status

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/events"
)

const writeTimeout = 30 * time.Second

// Object is one of Portico's own.
type Object interface {
	client.Object
	GetConditions() []metav1.Condition
}

// Writer is shared by all parts.
type Writer struct {
	// Save stores an object's status, unless the object has changed since it was read. It may update the object.
	Save   func(context.Context, client.Object) error
	Events *events.Recorder
	Log    logr.Logger
}

// InCluster returns the Save of a Writer for an API server.
func InCluster(cluster client.StatusClient) func(context.Context, client.Object) error {
	return func(ctx context.Context, updated client.Object) error {
		ctx, cancel := context.WithTimeout(ctx, writeTimeout)
		defer cancel()
		return client.IgnoreNotFound(cluster.Status().Update(ctx, updated))
	}
}

// Write stores the status of after, which is an edited copy of before, unless they are equal.
// The error is a conflict if the object has changed since before was read.
func (w *Writer) Write(ctx context.Context, kind object.Kind, before, after Object) error {
	return w.write(ctx, kind, before, after, before.GetConditions())
}

// WritePhase is Write for a kind whose conditions all have Ready's reason. It adds one Event for a change,
// and that is a warning only if the object is Degraded: a roll-out that is under way is not Ready, and yet no fault.
func (w *Writer) WritePhase(ctx context.Context, kind object.Kind, before, after Object) error {
	if err := w.save(ctx, kind, before, after, before.GetConditions()); err != nil {
		return err
	}
	if conditions := after.GetConditions(); len(condition.Transitions(before.GetConditions(), conditions)) > 0 {
		ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady)
		w.Events.AddOwn(kind, after, meta.IsStatusConditionTrue(conditions, v1alpha1.ConditionDegraded), ready.Reason, ready.Message)
	}
	return nil
}

func (w *Writer) write(ctx context.Context, kind object.Kind, before, after Object, logged []metav1.Condition) error {
	if err := w.save(ctx, kind, before, after, logged); err != nil {
		return err
	}
	for _, c := range condition.Transitions(before.GetConditions(), after.GetConditions()) {
		w.Events.AddOwn(kind, after, condition.IsAlarming(c), c.Reason, c.Message)
	}
	return nil
}

// save takes the conditions that were last logged. After a restart those are not the stored ones.
func (w *Writer) save(ctx context.Context, kind object.Kind, before, after Object, logged []metav1.Condition) error {
	if !equality.Semantic.DeepEqual(before, after) {
		if err := w.Save(ctx, after); err != nil {
			return err
		}
	}
	for _, c := range condition.Transitions(logged, after.GetConditions()) {
		w.Log.Info(string(kind)+" changed state", "name", after.GetName(), c.Type, c.Status, "reason", c.Reason, "message", c.Message)
	}
	return nil
}
