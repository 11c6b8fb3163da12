package operator

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"

	"github.com/portico-k8s/portico/internal/kube"
)

// OldestKubernetes is the first release whose CEL has the functions for addresses, which the CRDs and the admission policies use.
const OldestKubernetes = "1.31"

// refuseOldCluster fails only for a version that is known to be too old. The next call reports a cluster that cannot be read.
func refuseOldCluster(ctx context.Context, cluster *kube.Cluster) error {
	found := serverVersion(ctx, cluster)
	if found == nil || found.AtLeast(version.MustParseGeneric(OldestKubernetes)) {
		return nil
	}
	return fmt.Errorf("the cluster at %s runs Kubernetes %s, and Portico needs %s or later; upgrade the cluster", cluster.Config.Host, found, OldestKubernetes)
}

// serverVersion returns nil if it cannot tell.
func serverVersion(ctx context.Context, cluster *kube.Cluster) *version.Version {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	server, err := discovery.NewDiscoveryClientForConfigAndClient(cluster.Config, cluster.HTTP)
	if err != nil {
		return nil
	}
	info, err := server.ServerVersionWithContext(ctx)
	if err != nil {
		return nil
	}
	// A build from source has these two, and no gitVersion. A cloud's minor version may end in +.
	found, _ := version.ParseGeneric(info.Major + "." + info.Minor)
	return found
}
