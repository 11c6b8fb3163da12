// Package uninstall stops the operator and removes its finalizers. It touches no backend and deletes nothing.
package uninstall

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	corednsplan "github.com/portico-k8s/portico/internal/clusterdns/plan"
	corednsread "github.com/portico-k8s/portico/internal/clusterdns/read"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/podinfo"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

// +kubebuilder:rbac:groups=apps,namespace=portico-system,resources=deployments/scale,resourceNames=portico,verbs=patch
// +kubebuilder:rbac:groups="",namespace=portico-system,resources=pods,verbs=list
// +kubebuilder:rbac:groups=portico.dev,resources=dnstargets;routers;ingresscontrollers;exposurepolicies;clusterdnses,verbs=list;patch
// +kubebuilder:rbac:groups="",resources=services,verbs=list;patch

// The chart's Deployment, and the labels of its pods.
const deployment = "portico"

var operatorPods = client.MatchingLabels{"app.kubernetes.io/name": "portico", "app.kubernetes.io/component": "operator"}

// Prepare stops the operator and then takes Portico's finalizers off its objects. In the other order the
// operator would put them back, and would see the chart's own Services go and remove their names.
func Prepare(ctx context.Context, api *kube.Cluster, out io.Writer) error {
	cluster := api.Client
	if err := awaitRollouts(ctx, cluster, api.Namespace); err != nil {
		return err
	}
	if err := stopOperator(ctx, cluster, api.Namespace, out); err != nil {
		return err
	}
	crds, err := manifest.CRDs()
	if err != nil {
		return err
	}
	// All Services are looked at, since one can lose Portico's label and keep its finalizer.
	kinds := []schema.GroupVersionKind{corev1.SchemeGroupVersion.WithKind("Service")}
	for _, crd := range crds {
		kinds = append(kinds, v1alpha1.GroupVersion.WithKind(crd.Spec.Names.Kind))
	}
	var failures []error
	for _, kind := range kinds {
		err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return removeFinalizers(ctx, cluster, kind, out) })
		if err != nil {
			failures = append(failures, fmt.Errorf("removing finalizers from the kind %s: %w", kind.Kind, err))
		}
	}
	return errors.Join(failures...)
}

// awaitRollouts lets a working operator prove a Corefile that it has written, or take it back. Nothing else would.
func awaitRollouts(ctx context.Context, cluster client.Client, namespace string) error {
	rollsOut := func(object v1alpha1.ClusterDNS) bool {
		progress := meta.FindStatusCondition(object.Status.Conditions, v1alpha1.ConditionProgressing)
		return progress != nil && progress.Reason == corednsplan.ReasonRollingOut
	}
	err := wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		// A list that is forbidden is reported when the finalizers are removed. After any other failure, a roll-out may be under way.
		if all, err := corednsread.List(ctx, cluster); apierrors.IsForbidden(err) || err == nil && !slices.ContainsFunc(all, rollsOut) {
			return true, nil
		}
		var pods corev1.PodList
		err := cluster.List(ctx, &pods, client.InNamespace(namespace), operatorPods)
		return !slices.ContainsFunc(pods.Items, runsClusterDNS), err
	})
	if err != nil {
		return fmt.Errorf("nothing was changed, since a ClusterDNS may be rolling a Corefile out; try again when that has ended: %w", err)
	}
	return nil
}

// runsClusterDNS reports whether a pod of the operator can end a roll-out. The status outlives a part that is switched off.
func runsClusterDNS(pod corev1.Pod) bool {
	var parts []string
	for _, container := range pod.Spec.Containers {
		parts = append(parts, podinfo.FlagValues(container.Args, "--parts")...)
	}
	_, ready := podinfo.Ready(&pod)
	return ready && (len(parts) == 0 || slices.Contains(strings.Split(strings.Join(parts, ","), ","), "clusterdns"))
}

func stopOperator(ctx context.Context, cluster client.Client, namespace string, out io.Writer) error {
	operator := &unstructured.Unstructured{}
	operator.SetAPIVersion("apps/v1")
	operator.SetKind("Deployment")
	operator.SetNamespace(namespace)
	operator.SetName(deployment)
	err := cluster.SubResource("scale").Patch(ctx, operator, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":0}}`)))
	switch {
	case client.IgnoreNotFound(err) != nil:
		return fmt.Errorf("stopping the Deployment %s/%s: %w", namespace, deployment, err)
	case err != nil:
		fmt.Fprintf(out, "There is no Deployment %s/%s. An operator that runs elsewhere will put its finalizers back.\n", namespace, deployment)
	default:
		fmt.Fprintf(out, "Scaled the Deployment %s/%s to 0. Waiting for its pods to end.\n", namespace, deployment)
	}
	err = wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		var pods corev1.PodList
		err := cluster.List(ctx, &pods, client.InNamespace(namespace), operatorPods)
		return !slices.ContainsFunc(pods.Items, mayRun), err
	})
	if err != nil {
		return fmt.Errorf("waiting for the operator's pods in %s to end: %w", namespace, err)
	}
	return nil
}

// mayRun is false once a pod's grace period is over, because on a dead node it stays listed for good.
func mayRun(pod corev1.Pod) bool {
	return !podinfo.HasEnded(&pod) && (pod.DeletionTimestamp == nil || pod.DeletionTimestamp.After(time.Now()))
}

func removeFinalizers(ctx context.Context, cluster client.Client, kind schema.GroupVersionKind, out io.Writer) error {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := cluster.List(ctx, &list); meta.IsNoMatchError(err) {
		return nil
	} else if err != nil {
		return client.IgnoreNotFound(err)
	}
	for _, object := range list.Items {
		released := object.DeepCopy()
		released.Finalizers = slices.DeleteFunc(released.Finalizers, func(finalizer string) bool {
			return strings.HasPrefix(finalizer, v1alpha1.GroupVersion.Group+"/")
		})
		if len(released.Finalizers) == len(object.Finalizers) {
			continue
		}
		if err := cluster.Patch(ctx, released, part.GuardedPatch(&object)); client.IgnoreNotFound(err) != nil {
			return err
		}
		fmt.Fprintf(out, "Released %s %s.\n", kind.Kind, path.Join(object.Namespace, object.Name))
	}
	return nil
}
