// Package controller is the ingress part. Each IngressController has a worker that reads, has package plan decide,
// and applies, and another that writes its addresses into its Ingresses.
package controller

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
)

// +kubebuilder:rbac:groups=portico.dev,resources=ingresscontrollers,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=portico.dev,resources=ingresscontrollers/status,verbs=update
// +kubebuilder:rbac:groups="",resources=configmaps;serviceaccounts;services,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,resourceNames=ingresscontrollers.portico.dev,verbs=get
// +kubebuilder:rbac:groups="",namespace=portico-system,resources=configmaps,verbs=update
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch;create
// +kubebuilder:rbac:groups="",resources=events,verbs=list
// +kubebuilder:rbac:groups=apps,resources=daemonsets;deployments,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=autoscaling,resources=horizontalpodautoscalers,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=policy,resources=poddisruptionbudgets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=rbac.authorization.k8s.io,resources=clusterrolebindings;clusterroles,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=networking.k8s.io,resources=ingressclasses,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicies,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=admissionregistration.k8s.io,resources=validatingadmissionpolicybindings,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups=gateway.networking.k8s.io,resources=gatewayclasses,verbs=list;create;patch;delete

// Objects are the part's own.
var Objects = store.Whole[*v1alpha1.IngressController](store.Selection{Kind: store.IngressControllers})

// Run looks after IngressControllers until ctx ends. Only the workers ask for other kinds,
// so a cluster with no IngressController pays for no further watch.
func Run(ctx context.Context, env part.Env) {
	defer background.Go(ctx, newAddressRunner(env).Run)()
	defer background.Go(ctx, func(ctx context.Context) { sweep(ctx, env) })()
	writer, deleted := client.WithFieldOwner(env.Cluster.Client, object.Manager), newDeletedServices()
	runner.New(env.Store, env.Log, runner.Controller[*v1alpha1.IngressController]{
		Name: "ingresscontroller", Needs: []store.Need{Objects},
		Desired: runner.ByName(Objects), Compare: runner.CompareSpecs[*v1alpha1.IngressController],
		NewWorker: func(handle *runner.Handle) runner.Worker[*v1alpha1.IngressController] {
			return &worker{Env: env, name: handle.Name, feed: handle.Feed, writer: writer, deleted: deleted}
		},
	}).Run(ctx)
}
