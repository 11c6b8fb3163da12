// Package kube is the connection to a cluster that the operator and the commands share.
package kube

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/listwatch"
	"github.com/portico-k8s/portico/internal/kube/state/configmaps"
	"github.com/portico-k8s/portico/internal/version"
)

// Cluster is an API server, and the place of Portico's own objects in it.
type Cluster struct {
	listwatch.API

	// Mapper asks the server when it is first used. All parts share it.
	Mapper meta.RESTMapper
	// Namespace is the operator's.
	Namespace string
	// Records holds the built-in server's documents, and Logins the routers' refused logins.
	Records, Logins *configmaps.Store
}

// NewScheme knows Kubernetes' own kinds and Portico's.
func NewScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme, metav1.AddMetaToScheme, v1alpha1.AddToScheme)
	return scheme, builder.AddToScheme(scheme)
}

// Client returns one that has no cache, and finds the served kinds afresh.
func (c *Cluster) Client() (client.Client, error) {
	return client.New(c.Config, client.Options{HTTPClient: c.HTTP, Scheme: c.Scheme})
}

// Connect does no I/O.
func Connect(config *rest.Config, namespace string) (*Cluster, error) {
	config = rest.CopyConfig(config)
	config.UserAgent = "portico/" + version.String()
	config.QPS = -1                  // The server's own priority and fairness does this better.
	config.DisableCompression = true // Compressing a long list takes the API server longer than sending it.
	scheme, err := NewScheme()
	if err != nil {
		return nil, err
	}
	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, fmt.Errorf("connecting to %s: %w", config.Host, err)
	}
	cluster := &Cluster{API: listwatch.API{Config: config, HTTP: httpClient, Scheme: scheme}, Namespace: namespace}
	if cluster.Mapper, err = apiutil.NewDynamicRESTMapper(config, httpClient); err != nil {
		return nil, err
	}
	if cluster.Records, err = configmaps.New(cluster.API, namespace, "records"); err != nil {
		return nil, err
	}
	cluster.Logins, err = configmaps.New(cluster.API, namespace, "logins")
	return cluster, err
}
