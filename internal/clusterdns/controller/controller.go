// Package controller is the clusterdns part. Each ClusterDNS has a worker that reads, has package plan decide, and applies.
package controller

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/part"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
)

// +kubebuilder:rbac:groups=portico.dev,resources=clusterdnses,verbs=list;watch;patch
// +kubebuilder:rbac:groups=portico.dev,resources=clusterdnses/status,verbs=update
// +kubebuilder:rbac:groups="",namespace=kube-system,resources=configmaps,resourceNames=coredns;coredns-custom;rke2-coredns-rke2-coredns,verbs=get;patch
// +kubebuilder:rbac:groups="",namespace=kube-system,resources=configmaps,resourceNames=portico-coredns;portico-rke2-coredns-rke2-coredns,verbs=get;patch;delete
// +kubebuilder:rbac:groups="",namespace=kube-system,resources=configmaps;pods,verbs=create
// +kubebuilder:rbac:groups="",namespace=kube-system,resources=pods,resourceNames=portico-coredns-canary;portico-rke2-coredns-rke2-coredns-canary,verbs=get;delete
// +kubebuilder:rbac:groups="",namespace=kube-system,resources=pods;services,verbs=list
// +kubebuilder:rbac:groups="",namespace=kube-system,resources=pods/log,verbs=get
// +kubebuilder:rbac:groups=apps,namespace=kube-system,resources=deployments;daemonsets,verbs=list

// NodeLocal DNSCache may be in any namespace, and has these ConfigMaps where platforms install it.
// +kubebuilder:rbac:groups=apps,resources=daemonsets,verbs=list
// +kubebuilder:rbac:groups="",namespace=kube-system,resources=configmaps,resourceNames=node-local-dns;nodelocaldns;kube-dns,verbs=get

// Objects are the part's own.
var Objects = store.Whole[*v1alpha1.ClusterDNS](store.Selection{Kind: store.ClusterDNSes})

// Run looks after ClusterDNS objects until ctx ends. With no pods given, it reaches them over the network.
func Run(ctx context.Context, env part.Env, pods PodNetwork) {
	if pods == nil {
		pods = sockets{}
	}
	writer := client.WithFieldOwner(env.Cluster.Client, object.Manager)
	runner.New(env.Store, env.Log, runner.Controller[*v1alpha1.ClusterDNS]{
		Name: "clusterdns", Needs: []store.Need{Objects},
		Desired: runner.ByName(Objects), Compare: runner.CompareSpecs[*v1alpha1.ClusterDNS],
		NewWorker: func(handle *runner.Handle) runner.Worker[*v1alpha1.ClusterDNS] {
			return &worker{Env: env, name: handle.Name, writer: writer, network: pods}
		},
	}).Run(ctx)
}
