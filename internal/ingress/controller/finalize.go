package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/service"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

// finalize cleans up, and lets the object go after plan.DeletionTimeout even if it could not.
// With Retain it does not wait for a permission, since that policy is the way out for a deletion which is stuck.
func (w *worker) finalize(ctx context.Context, controller *v1alpha1.IngressController) error {
	if !controllerutil.ContainsFinalizer(controller, v1alpha1.IngressFinalizer) {
		return nil
	}
	retains := controller.Spec.DeletionPolicy == v1alpha1.DeletionPolicyRetain
	done, err := w.cleanUp(ctx, controller, retains)
	overdue := err != nil && !isStale(err) && time.Since(controller.DeletionTimestamp.Time) > plan.DeletionTimeout
	switch {
	case retains && (overdue || apierrors.IsForbidden(err)):
		w.event(controller, true, "ReleaseFailed", fmt.Sprintf("the Service may still have the finalizer %s: %v", v1alpha1.ServiceFinalizer, err))
	case overdue:
		w.event(controller, true, "CleanUpFailed",
			fmt.Sprintf("delete by hand what has the label %s=%s: %v", v1alpha1.IngressControllerLabel, controller.Name, err))
	case err != nil || !done:
		return err
	}
	return client.IgnoreNotFound(part.SetFinalizer(ctx, w.writer, controller, v1alpha1.IngressFinalizer, false))
}

func (w *worker) cleanUp(ctx context.Context, controller *v1alpha1.IngressController, retains bool) (done bool, err error) {
	w.watchOwned(ctx, &controller.Spec)
	observed, record, err := observe(ctx, w.Store, controller)
	if err == nil && !retains {
		observed.Uninstalling, err = w.Cluster.Uninstalling(ctx, Objects.Kind.Resource.GroupResource())
	}
	if err != nil {
		return false, err
	}
	decided := plan.Decide(observed)
	if err := w.remember(ctx, controller, decided.Service.Memory); err != nil {
		return false, err
	}
	// An unusable record loses nothing: it keeps the next IngressController of this name from making a Service.
	if err := record.update(ctx, controller, decided.Service.Memory); err != nil && record.unusable == nil {
		return false, err
	}
	if err := w.apply(ctx, controller, decided.Changes); err != nil || !decided.Release {
		return false, err
	}
	if decided.GivesBack {
		return true, nil
	}
	return true, withdrawAddresses(ctx, w.Env, controller)
}

// sweep lets go of deleted Services that no worker looks after, as when an IngressController's finalizer was removed by hand.
func sweep(ctx context.Context, env part.Env) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := releaseOrphans(ctx, env); err != nil && ctx.Err() == nil {
			env.Log.Info("Cannot release deleted Services whose IngressController has gone", "error", err.Error())
		}
	}, readyInterval)
}

func releaseOrphans(ctx context.Context, env part.Env) error {
	var services corev1.ServiceList
	if err := env.Store.Reader().List(ctx, &services, client.HasLabels{v1alpha1.IngressControllerLabel}); err != nil {
		return err
	}
	var failures []error
	for _, waiting := range slices.DeleteFunc(services.Items, func(s corev1.Service) bool { return s.DeletionTimestamp == nil || !service.HasFinalizer(&s) }) {
		failures = append(failures, releaseIfOrphan(ctx, env, &waiting))
	}
	return errors.Join(failures...)
}

// releaseIfOrphan stores nothing. Anyone may label a Service, and must not choose another's allow-list by that.
func releaseIfOrphan(ctx context.Context, env part.Env, waiting *corev1.Service) error {
	var owner v1alpha1.IngressController
	err := env.Store.Reader().Get(ctx, client.ObjectKey{Name: controllerOf(waiting)}, &owner)
	lookedAfter := owner.Spec.Publish.Type == v1alpha1.PublishLoadBalancer && owner.Spec.Namespace == waiting.Namespace && owner.ServiceName() == waiting.Name
	if client.IgnoreNotFound(err) != nil || lookedAfter {
		return err
	}
	return client.IgnoreNotFound(part.SetFinalizer(ctx, env.Cluster.Client, waiting, v1alpha1.ServiceFinalizer, false))
}
