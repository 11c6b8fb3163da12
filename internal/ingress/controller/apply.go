package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/service"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

// releaseWait covers the moment between a Service's deletion and the release of its cluster IP and node ports.
var releaseWait = wait.Backoff{Steps: 7, Duration: 50 * time.Millisecond, Factor: 2}

// apply stops at the first failure, since each change may need those before it.
func (w *worker) apply(ctx context.Context, controller *v1alpha1.IngressController, changes []plan.Write) error {
	for _, change := range changes {
		if err := w.write(ctx, controller, change); err != nil {
			err = fmt.Errorf("cannot %s the %s: %w", change.Action, change.Ref, err)
			if isStale(err) {
				return err
			}
			if again := w.apply(ctx, controller, change.Fallback); again != nil && again.Error() != err.Error() {
				return errors.Join(err, again)
			}
			return err
		}
		w.Log.Info("Changed an IngressController's object", "name", controller.Name, "action", change.Action, "object", change.Ref.String())
		switch change.Action {
		case reconcile.Recreate:
			w.event(controller, true, "Recreating", fmt.Sprintf("deleted the %s to make it again", change.Ref))
		case reconcile.Adopt:
			w.event(controller, false, "Adopted", fmt.Sprintf("took over the %s", change.Ref))
		}
		if len(change.Widens) > 0 && change.Live != nil {
			w.event(controller, true, "AccessWidened", fmt.Sprintf("as the spec asks, the %s changes: %s", change.Ref, strings.Join(change.Widens, "; ")))
		}
	}
	return nil
}

// write acts only on an object that is still as it was read.
func (w *worker) write(ctx context.Context, controller *v1alpha1.IngressController, change plan.Write) error {
	live, _ := change.Live.(client.Object)
	if wanted, isObject := change.Wanted.(client.Object); isObject && change.GivesBack {
		return client.IgnoreNotFound(w.writer.Patch(ctx, wanted, part.GuardedPatch(live)))
	}
	if successor, isService := change.Wanted.(*corev1.Service); isService && change.Action == reconcile.Recreate {
		if err := w.dryRunCreate(ctx, successor); err != nil {
			return err
		}
	}
	if change.Action == reconcile.Delete || change.Action == reconcile.Recreate {
		unchanged := client.Preconditions{UID: new(live.GetUID()), ResourceVersion: new(live.GetResourceVersion())}
		err := client.IgnoreNotFound(w.writer.Delete(ctx, live, unchanged, client.PropagationPolicy(metav1.DeletePropagationBackground)))
		// A Service may linger, so a later pass makes its successor.
		if err != nil || change.Action == reconcile.Delete || change.Ref.Kind == service.Kind {
			return err
		}
		live = nil
	}
	switch wanted := change.Wanted.DeepCopyObject().(type) {
	case *corev1.Service:
		if live == nil {
			return w.createService(ctx, controller, wanted)
		}
		err := w.writer.Patch(ctx, wanted, part.GuardedPatch(live))
		if err == nil {
			w.service = known(wanted)
		}
		return client.IgnoreNotFound(err)
	case *unstructured.Unstructured:
		if change.Ref.Kind.Kind == "Namespace" {
			return w.writer.Create(ctx, wanted)
		}
		if live != nil {
			wanted.SetResourceVersion(live.GetResourceVersion())
		}
		return w.writer.Apply(ctx, client.ApplyConfigurationFromUnstructured(wanted), client.ForceOwnership)
	default:
		return fmt.Errorf("unexpected type %T", wanted)
	}
}

// dryRunCreate keeps a Service from being deleted for one that validation or a policy would refuse.
func (w *worker) dryRunCreate(ctx context.Context, successor *corev1.Service) error {
	trial := service.WithoutAllocations(successor, v1alpha1.IngressNodePorts{})
	trial.ObjectMeta = metav1.ObjectMeta{Namespace: trial.Namespace, Name: trial.Name, Labels: trial.Labels, Annotations: trial.Annotations}
	// The name is checked last. A quota still counts the Service that is to go.
	err := client.IgnoreAlreadyExists(w.writer.Create(ctx, trial, client.DryRunAll))
	if err != nil && !strings.Contains(err.Error(), "exceeded quota") {
		return fmt.Errorf("it stays, because its successor would be refused: %w", err)
	}
	return nil
}

// createService asks for the predecessor's external IPs, and does without them if a policy forbids them.
func (w *worker) createService(ctx context.Context, controller *v1alpha1.IngressController, wanted *corev1.Service) error {
	refusal := w.allocateService(ctx, controller, wanted)
	if !apierrors.IsForbidden(refusal) || len(wanted.Spec.ExternalIPs) == 0 {
		return refusal
	}
	if err := w.allocateService(ctx, controller, service.WithoutExternalIPs(wanted)); err != nil {
		return err
	}
	w.event(controller, true, "ExternalIPsDropped",
		fmt.Sprintf("the new Service lacks the external IPs %s: %v", strings.Join(wanted.Spec.ExternalIPs, ", "), refusal))
	return nil
}

// allocateService asks for the predecessor's cluster IP and node ports, and does without them if they are taken.
func (w *worker) allocateService(ctx context.Context, controller *v1alpha1.IngressController, wanted *corev1.Service) error {
	create := func(next *corev1.Service) error {
		err := w.writer.Create(ctx, next)
		if err == nil {
			w.service = known(next)
		}
		return err
	}
	free := service.WithoutAllocations(wanted, controller.Spec.Publish.NodePorts)
	// The server reports this as invalid for some fields, and as an internal error for others.
	taken := func(err error) bool {
		return err != nil && strings.Contains(err.Error(), "allocate") && !same(free, wanted)
	}
	err := retry.OnError(releaseWait, taken, func() error { return create(wanted.DeepCopy()) })
	if !taken(err) {
		return err
	}
	if err := create(free); err != nil {
		return err
	}
	w.event(controller, true, "AllocationsChanged", "the new Service has another cluster IP and other node ports: "+err.Error())
	return nil
}
