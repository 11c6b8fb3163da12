package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/policy/admission"
	"github.com/portico-k8s/portico/internal/policy/rules"
	"github.com/portico-k8s/portico/internal/policy/stored"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
)

// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicies;validatingadmissionpolicybindings,verbs=list;watch;create;update;delete

// The API server lets only someone who may get ServiceAccounts use them as a policy's parameters.
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get

var errNeedsRights = errors.New(`grant {apiGroups: ["admissionregistration.k8s.io"], resources: ["validatingadmissionpolicies", ` +
	`"validatingadmissionpolicybindings"], verbs: [list, watch, create, update, delete]} and get on serviceaccounts in a ClusterRole`)

// enforce returns nil once the API server is known to enforce this generation of the policy.
// It sends no request unless the policy or one of its objects has changed since that was last shown.
func (r *reconciler) enforce(ctx context.Context, source *v1alpha1.ExposurePolicy, policy *rules.Policy) error {
	if r.proofs.begin(source) {
		return nil
	}
	compiled := admission.Compile(policy)
	written, err := r.apply(ctx, compiled)
	ready := meta.FindStatusCondition(source.Status.Conditions, v1alpha1.ConditionReady)
	if len(written) > 0 && ready != nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == source.Generation {
		r.env.Log.Info("Restored admission objects", "policy", source.Name, "objects", written)
		r.env.Tell(kind, source, true, "Restored", "these were missing or differed from the policy: "+strings.Join(written, ", "))
	}
	if err == nil {
		err = r.prober.await(ctx, policy, compiled.Probes)
	}
	if err != nil {
		r.proofs.forget(source.Name)
	}
	return err
}

// apply returns the objects that it wrote, and the first failure. One failure stops no other write.
func (r *reconciler) apply(ctx context.Context, compiled admission.Compiled) (written []string, err error) {
	// The controller manager writes the status of each new object, and so causes conflicts.
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() (failure error) {
		present, err := stored.Admission(ctx, r.live)
		if err != nil {
			return err
		}
		for _, change := range compiled.Changes(present) {
			if err := r.write(ctx, change); err != nil {
				failure = cmp.Or(failure, fmt.Errorf("cannot %s %s: %w", change.Action, change.Ref, err))
			} else {
				written = append(written, change.Ref.String())
			}
		}
		return failure
	})
	switch {
	case apierrors.IsForbidden(err):
		return written, fault.New(fault.WriteFailed, "%w (%w)", errNeedsRights, err)
	case err != nil:
		return written, fault.New(fault.WriteFailed, "%w", err)
	}
	return written, nil
}

func (r *reconciler) write(ctx context.Context, change admission.Change) error {
	// The client decodes the server's answer into what it is given, which shares memory with the compiled policy.
	subject := change.Object.DeepCopyObject().(client.Object)
	switch change.Action {
	case admission.Create:
		return r.live.Create(ctx, subject)
	case admission.Update:
		return r.live.Update(ctx, subject)
	default:
		return client.IgnoreNotFound(r.live.Delete(ctx, subject))
	}
}
