package uninstall

import (
	"context"
	"fmt"
	"io"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube"
)

// +kubebuilder:rbac:groups=batch,namespace=portico-system,resources=jobs,resourceNames=portico-uninstall,verbs=get

const hookJob = "portico-uninstall"

// plainAppliers are the field managers of kubectl and of Flux's Kustomizations.
var plainAppliers = []string{"kubectl", "kubectl-client-side-apply", "kubectl-create", "kubectl-replace", "kustomize-controller"}

// PrepareAsHook is Prepare for the chart's Job. The output of `helm template` has that Job, and a program that knows nothing
// of hooks starts it with the installation. It then does nothing.
func PrepareAsHook(ctx context.Context, api *kube.Cluster, out io.Writer) error {
	var job batchv1.Job
	if err := api.Client.Get(ctx, client.ObjectKey{Namespace: api.Namespace, Name: hookJob}, &job); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading the Job %s/%s, to see who made it: %w", api.Namespace, hookJob, err)
	}
	for _, fields := range job.ManagedFields {
		if slices.Contains(plainAppliers, fields.Manager) {
			fmt.Fprintf(out, "Did nothing: %s made this Job, so Portico is not being uninstalled. Give `helm template` --no-hooks.\n", fields.Manager)
			return nil
		}
	}
	return Prepare(ctx, api, out)
}
