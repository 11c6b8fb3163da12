package reader

import (
	"context"
	"os"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/remote"
)

// Deployments is what is known of those that run the operator.
type Deployments int

// The values of Deployments.
const (
	// MayExist means that none is seen to have an available replica.
	MayExist Deployments = iota
	None
	Available
)

// runsHere reports whether it is shown that loopback is the same for the operator as for this process. An API server on loopback
// is not enough, since that is also how kind and a tunnel look.
func runsHere(ctx context.Context, cluster *kube.Cluster, deployments Deployments) bool {
	if leadsFromHere(ctx, cluster) {
		return true
	}
	return deployments != Available && remote.IsLoopback(ctx, cluster.Config.Host) && (deployments == None || servesNoPods(ctx, cluster))
}

func leadsFromHere(ctx context.Context, cluster *kube.Cluster) bool {
	var lease coordinationv1.Lease
	host, err := os.Hostname()
	return err == nil && cluster.Client.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: kube.LeaseName}, &lease) == nil &&
		strings.HasPrefix(ptr.Deref(lease.Spec.HolderIdentity, ""), host+"_")
}

// servesNoPods is true of an API server that advertises a loopback address, as one for tests does. Every user may ask that.
func servesNoPods(ctx context.Context, cluster *kube.Cluster) bool {
	api, err := discovery.NewDiscoveryClientForConfigAndClient(cluster.Config, cluster.HTTP)
	var versions metav1.APIVersions
	return err == nil && api.RESTClient().Get().AbsPath("/api").Do(ctx).Into(&versions) == nil &&
		slices.ContainsFunc(versions.ServerAddressByClientCIDRs, func(one metav1.ServerAddressByClientCIDR) bool {
			return remote.IsLoopback(ctx, one.ServerAddress)
		})
}
