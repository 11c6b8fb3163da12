// Package kube is the connection to a cluster that the operator and the commands share.
package kube

import (
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/listwatch"
	"github.com/portico-k8s/portico/internal/reconcile/fence"
	"github.com/portico-k8s/portico/internal/version"
)

// DefaultNamespace is the operator's, unless --namespace names another. In the generated roles it stands for the operator's own.
const DefaultNamespace = "portico-system"

// LeaseName is that of the leader's Lease, in the operator's namespace. Its holder is a host name, "_" and a UUID.
const LeaseName = "portico"

// Cluster is an API server, and the place of Portico's own objects in it.
type Cluster struct {
	listwatch.API

	// Client has no cache.
	Client client.Client
	// Namespace is the operator's.
	Namespace string
}

// Scheme knows Kubernetes' own kinds and Portico's.
var Scheme = sync.OnceValue(func() *runtime.Scheme {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, metav1.AddMetaToScheme, v1alpha1.AddToScheme)
	utilruntime.Must(builder.AddToScheme(scheme))
	return scheme
})

// Connect does no I/O.
func Connect(config *rest.Config, namespace string) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = version.UserAgent()
	config.QPS = -1                  // The server's own priority and fairness does this better.
	config.DisableCompression = true // Compressing a long list takes the API server longer than sending it.
	config.Wrap(fence.Transport)
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	cluster := &Cluster{API: listwatch.API{Config: config, HTTP: httpClient, Scheme: Scheme()}, Namespace: namespace}
	cluster.Client, err = client.New(config, client.Options{HTTPClient: httpClient, Scheme: cluster.Scheme})
	return cluster, err
}

// MissingCRDs is the error for a cluster in which Portico is not installed.
func (c *Cluster) MissingCRDs() error {
	return fmt.Errorf("the cluster at %s lacks Portico's CRDs; install them with `portico crds | kubectl apply -f -`", c.Config.Host)
}

// Unreadable names the cluster in an error from the first call to it.
func (c *Cluster) Unreadable(err error) error {
	return fmt.Errorf("reading the cluster at %s: %w", c.Config.Host, err)
}
