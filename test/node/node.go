//go:build linux

package node

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/cluster"
	"github.com/portico-k8s/portico/test/program"
)

// Name is the Node object's.
const Name = "node"

// patience only ends a hang, so it allows for a loaded machine.
const patience = 3 * time.Minute

// Installer is what a Node has in common with a cluster.Cluster.
type Installer interface {
	Apply(ctx context.Context, paths ...string) error
	InstallGatewayAPI(t testing.TB, resources ...string)
	InstallDNSEndpoint(t testing.TB)
}

// Node is a running cluster, with no CRDs and no cluster DNS. KUBECONFIG names its administrator's file.
type Node struct {
	Installer

	// Config is the administrator's.
	Config *rest.Config
	// Client is the administrator's, and knows the built-in kinds, CRDs and Portico's kinds.
	Client client.WithWatch

	clientset kubernetes.Interface
	// running ends when a daemon does, with that as its cause.
	running context.Context
	fail    context.CancelCauseFunc
	// loaded has the names of the images in containerd, and dumped those of the tests that have shown the node's state.
	loaded, dumped sync.Map
}

func start() (*Node, error) {
	ctrllog.SetLogger(logr.Discard())
	n := &Node{}
	n.running, n.fail = context.WithCancelCause(context.Background())
	for _, step := range []func() error{
		writeConfiguration,
		n.connect,
		func() error { return n.startDaemon(runtimeCommand("usr/bin/containerd", "--config", containerdFile)) },
		func() error { return n.startKubernetes("etcd", "kube-apiserver") },
		n.until("containerd", func(context.Context) error { return n.load(pause) }),
		n.until("the API server", func(ctx context.Context) error {
			return n.clientset.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
		}),
		func() error { return n.startKubernetes("kubelet", "kube-controller-manager", "kube-scheduler") },
		n.until("the Node object", n.exists(&corev1.Node{}, "", Name)),
		func() error { return n.startKubernetes("kube-proxy") },
		n.until("the controllers", n.exists(&corev1.ServiceAccount{}, metav1.NamespaceDefault, "default")),
		n.until("the node", n.schedulable),
		n.until("kube-proxy", func(context.Context) error { return reachable(apiServiceAddress + ":443") }),
	} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	go n.balanceLoad()
	return n, nil
}

func (n *Node) connect() (err error) {
	if n.Config, err = clientcmd.BuildConfigFromFlags("", kubeconfig); err != nil {
		return err
	}
	n.Config.QPS = -1 // No limit.
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	if n.Client, err = client.NewWithWatch(n.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	n.Installer = &cluster.Cluster{Config: n.Config, Client: n.Client, Kubeconfig: kubeconfig}
	n.clientset, err = kubernetes.NewForConfig(n.Config)
	return err
}

// until returns a step that polls check, and gives up at once when a daemon ends.
func (n *Node) until(what string, check func(context.Context) error) func() error {
	return func() error {
		ctx, cancel := context.WithTimeout(n.running, patience)
		defer cancel()
		for {
			err := check(ctx)
			if err == nil {
				return nil
			}
			select {
			case <-ctx.Done():
				return fmt.Errorf("waiting for %s: %w", what, errors.Join(context.Cause(ctx), err))
			case <-time.After(200 * time.Millisecond):
			}
		}
	}
}

func (n *Node) exists(object client.Object, namespace, name string) func(context.Context) error {
	return func(ctx context.Context) error {
		return n.Client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, object)
	}
}

// schedulable relies on the not-ready taint, which a Node has from its creation.
func (n *Node) schedulable(ctx context.Context) error {
	var node corev1.Node
	err := n.exists(&node, "", Name)(ctx)
	if err == nil && len(node.Spec.Taints) > 0 {
		return fmt.Errorf("it has the taints %v and the conditions %v", node.Spec.Taints, node.Status.Conditions)
	}
	return err
}

var must = program.Must
