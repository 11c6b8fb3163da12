package controller

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/reconcile/part"
)

// +kubebuilder:rbac:groups="",namespace=portico-system,resources=configmaps,resourceNames=portico-no-external-ips,verbs=get
// +kubebuilder:rbac:groups=portico.dev,resources=exposurepolicies,verbs=create

// chartPolicy names the policy of the chart's policy.noExternalIPs. Helm cannot make it in the release that brings its CRD,
// so that release has a ConfigMap of this name instead.
const chartPolicy = "portico-no-external-ips"

// awaitChartPolicy returns once that policy exists, or is not asked for.
func awaitChartPolicy(ctx context.Context, env part.Env) {
	delay := wait.Backoff{Duration: 500 * time.Millisecond, Factor: 1.5, Steps: 20, Cap: 5 * time.Minute}.DelayFunc()
	_ = delay.Until(ctx, true, true, func(ctx context.Context) (bool, error) { // It fails only when ctx ends.
		err := createChartPolicy(ctx, env.Cluster)
		if err != nil && !meta.IsNoMatchError(err) && ctx.Err() == nil {
			env.Log.Error(err, "Cannot look after the chart's policy.noExternalIPs; check the part's permissions")
		}
		return err == nil, nil
	})
}

func createChartPolicy(ctx context.Context, cluster *kube.Cluster) error {
	var request corev1.ConfigMap
	if err := cluster.Client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: chartPolicy}, &request); err != nil {
		return client.IgnoreNotFound(err)
	}
	if err := cluster.Client.Get(ctx, client.ObjectKey{Name: chartPolicy}, &v1alpha1.ExposurePolicy{}); !apierrors.IsNotFound(err) {
		return err
	}
	return client.IgnoreAlreadyExists(cluster.Client.Create(ctx, &v1alpha1.ExposurePolicy{
		// With these marks, the release's next upgrade takes it over.
		ObjectMeta: metav1.ObjectMeta{
			Name: chartPolicy, Labels: map[string]string{"app.kubernetes.io/managed-by": "Helm"},
			Annotations: map[string]string{"meta.helm.sh/release-name": request.Data["release"], "meta.helm.sh/release-namespace": cluster.Namespace},
		},
		Spec: v1alpha1.ExposurePolicySpec{ExternalIPs: &v1alpha1.AddressRanges{}},
	}))
}
