package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/policy/admission"
	"github.com/portico-k8s/portico/internal/policy/plan"
	"github.com/portico-k8s/portico/internal/policy/read"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicies,verbs=list;watch;create;update;delete
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicybindings,verbs=list;watch;create;update;delete

// The API server lets only someone who may get ServiceAccounts use them as a policy's parameters.
// +kubebuilder:rbac:groups="",resources=serviceaccounts,verbs=get

var errNeedsRights = errors.New(`grant {apiGroups: ["admissionregistration.k8s.io"], resources: ["validatingadmissionpolicies", ` +
	`"validatingadmissionpolicybindings"], verbs: [list, watch, create, update, delete]} and get on serviceaccounts in a ClusterRole`)

// enforce returns no error once the API server is known to enforce this generation of the policy.
func (w *worker) enforce(ctx context.Context, source *v1alpha1.ExposurePolicy, policy *plan.Policy) (wrote bool, err error) {
	compiled := admission.Compile(policy)
	written, err := apply(ctx, w.Env, compiled)
	ready := condition.Current(source, source.Status.Conditions, v1alpha1.ConditionReady)
	if len(written) > 0 && ready.Status == metav1.ConditionTrue {
		w.Log.Info("Restored admission objects", "policy", source.Name, "objects", written)
		w.Events.AddOwn(object.ExposurePolicy, source, true, "Restored",
			"these were missing or differed from the policy: "+strings.Join(written, ", "))
	}
	if err == nil {
		err = awaitProbes(ctx, w.Cluster, policy, compiled.Probes)
	}
	return len(written) > 0, err
}

// removeAdmission deletes the objects of a policy that is gone. The garbage collector does the same while Portico is down.
func removeAdmission(ctx context.Context, env part.Env, name string) error {
	// Protection is not withdrawn on the word of a cache.
	live := &v1alpha1.ExposurePolicy{}
	err := env.Store.Reader().Get(ctx, client.ObjectKey{Name: name}, live)
	if apierrors.IsNotFound(err) || (err == nil && live.DeletionTimestamp != nil) {
		_, err = apply(ctx, env, admission.Nothing(name))
	}
	return err
}

// apply returns the objects that it wrote, and the first failure. One failure stops no other write.
func apply(ctx context.Context, env part.Env, compiled admission.Compiled) (written []string, err error) {
	// The controller manager writes the status of each new object, and so causes conflicts.
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() (failure error) {
		present, err := read.Admission(ctx, env.Store.Reader())
		if err != nil {
			return err
		}
		for _, change := range compiled.Changes(present) {
			if err := write(ctx, env.Cluster.Client, change); err != nil {
				failure = cmp.Or(failure, fmt.Errorf("cannot %s %s: %w", change.Action, change.Subject, err))
			} else {
				written = append(written, change.Subject.String())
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

func write(ctx context.Context, writer client.Writer, change admission.Write) error {
	// The client decodes the server's answer into what it is given, which shares memory with the compiled policy.
	subject := change.Body.DeepCopyObject().(client.Object)
	switch change.Action {
	case reconcile.Create:
		return writer.Create(ctx, subject)
	case reconcile.Update:
		return writer.Update(ctx, subject)
	default:
		return client.IgnoreNotFound(writer.Delete(ctx, subject))
	}
}
