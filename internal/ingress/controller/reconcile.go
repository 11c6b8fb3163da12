package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/observe"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/service"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

const (
	kind = "IngressController"
	// maxPasses is enough to adopt, delete and create a Service, and then see the result.
	maxPasses = 4
	soon      = 100 * time.Millisecond
)

var errAwaitingWatch = errors.New("the last state of the deleted Service is not known yet")

type reconciler struct {
	env          part.Env
	client       client.Client
	witness      *witness
	startWatches func()
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	controller := &v1alpha1.IngressController{}
	err := r.client.Get(ctx, request.NamespacedName, controller)
	if apierrors.IsNotFound(err) {
		r.witness.forget(request.Name)
		return ctrl.Result{}, nil
	}
	next := unreadyInterval
	if err == nil && controller.DeletionTimestamp != nil {
		err = r.finalize(ctx, controller)
	} else if err == nil {
		err = r.converge(ctx, controller)
		if meta.IsStatusConditionTrue(controller.Status.Conditions, v1alpha1.ConditionReady) {
			next = readyInterval
		}
	}
	switch {
	case isRace(err):
		return ctrl.Result{RequeueAfter: soon}, nil
	case err != nil:
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: next}, nil
}

// isRace reports whether an error only says that something changed after it was read.
func isRace(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || errors.Is(err, errAwaitingWatch)
}

// converge reads again after it has written, so that the status of a generation shows that generation's effect.
func (r *reconciler) converge(ctx context.Context, controller *v1alpha1.IngressController) error {
	if err := part.SetFinalizer(ctx, r.client, controller, v1alpha1.IngressFinalizer, controller.Spec.DeletionPolicy != v1alpha1.DeletionPolicyRetain); err != nil {
		return err
	}
	r.startWatches()
	for pass := 1; ; pass++ {
		observed, err := observe.Read(ctx, r.client, controller)
		if err != nil {
			return errors.Join(err, r.setStatus(ctx, controller, plan.Unread(controller, err)))
		}
		decided, err := r.decide(ctx, observed)
		if err != nil {
			return err
		}
		failure := r.apply(ctx, controller, decided.Changes)
		if isRace(failure) {
			return failure
		}
		if failure != nil || len(decided.Changes) == 0 || pass == maxPasses {
			observed.LoadBalancerWarning = r.loadBalancerWarning(ctx, decided.Service.Own)
			return errors.Join(failure, r.setStatus(ctx, controller, plan.Status(observed, decided, failure)))
		}
	}
}

// decide also stores what is known of the Service, so that a crash at any later point loses none of it.
func (r *reconciler) decide(ctx context.Context, observed *plan.Observed) (plan.Plan, error) {
	controller := observed.Controller
	stored := service.Recall(&controller.Status).UID()
	var settled bool
	if observed.DeletedService, settled = r.witness.finalState(controller.Name, stored, observed.Service); !settled {
		return plan.Plan{}, errAwaitingWatch
	}
	decided := plan.Decide(observed)
	remembered := *controller.Status.DeepCopy()
	decided.Service.Memory.Store(&remembered)
	if err := r.setStatus(ctx, controller, remembered); err != nil {
		return decided, err
	}
	if own := decided.Service.Own; own != nil {
		r.witness.expect(controller.Name, own.UID)
	} else {
		r.witness.forget(controller.Name)
	}
	return decided, nil
}

// finalize cleans up, and lets the object go after plan.DeletionTimeout even if it could not.
func (r *reconciler) finalize(ctx context.Context, controller *v1alpha1.IngressController) error {
	if !controllerutil.ContainsFinalizer(controller, v1alpha1.IngressFinalizer) {
		return nil
	}
	if controller.Spec.DeletionPolicy != v1alpha1.DeletionPolicyRetain {
		done, err := r.cleanUp(ctx, controller)
		if err != nil && !isRace(err) && time.Since(controller.DeletionTimestamp.Time) > plan.DeletionTimeout {
			r.tell(controller, true, "CleanUpFailed", fmt.Sprintf("delete by hand what has the label %s=%s: %v", v1alpha1.IngressControllerLabel, controller.Name, err))
		} else if err != nil || !done {
			return err
		}
	}
	return client.IgnoreNotFound(part.SetFinalizer(ctx, r.client, controller, v1alpha1.IngressFinalizer, false))
}

func (r *reconciler) cleanUp(ctx context.Context, controller *v1alpha1.IngressController) (done bool, err error) {
	observed, err := observe.Read(ctx, r.client, controller)
	if err != nil {
		return false, err
	}
	decided := plan.Decide(observed)
	if err := r.apply(ctx, controller, decided.Changes); err != nil || !decided.Release {
		return false, err
	}
	if decided.GivesBack {
		return true, nil
	}
	return true, withdraw(ctx, r.client, controller)
}

func (r *reconciler) setStatus(ctx context.Context, controller *v1alpha1.IngressController, status v1alpha1.IngressControllerStatus) error {
	if same(controller.Status, status) {
		return nil
	}
	before := controller.DeepCopy()
	controller.Status = status
	if err := r.client.Status().Patch(ctx, controller, part.GuardedPatch(before)); err != nil {
		return err
	}
	r.env.Announce(kind, controller, before.Status.Conditions, controller.Status.Conditions)
	return nil
}

// loadBalancerWarning quotes the provider on a Service that has no address. It is a hint, so a failure to read it is none.
func (r *reconciler) loadBalancerWarning(ctx context.Context, own *corev1.Service) string {
	if own == nil || own.Spec.Type != corev1.ServiceTypeLoadBalancer || len(service.LoadBalancerAddresses(own)) > 0 {
		return ""
	}
	var events corev1.EventList
	about := client.MatchingFields{"involvedObject.uid": string(own.UID), "type": corev1.EventTypeWarning}
	_ = r.client.List(ctx, &events, client.InNamespace(own.Namespace), about)
	theirs := slices.DeleteFunc(events.Items, func(event corev1.Event) bool { return event.Source.Component == "portico" })
	if len(theirs) == 0 {
		return ""
	}
	latest := slices.MaxFunc(theirs, func(a, b corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	return latest.Reason + ": " + latest.Message
}

func (r *reconciler) tell(controller *v1alpha1.IngressController, warning bool, reason, message string) {
	r.env.Log.Info(kind+": "+message, "name", controller.Name, "reason", reason)
	r.env.Tell(kind, controller, warning, reason, message)
}

func same[T any](a, b T) bool { return equality.Semantic.DeepEqual(a, b) }
