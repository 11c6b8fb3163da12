// Package cluster runs a real kube-apiserver and etcd on loopback, with Portico's CRDs and RBAC.
// There is no controller manager: nothing collects garbage or finishes deleting a namespace.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/manifest"
	"github.com/portico-k8s/portico/test/cluster/assets"
)

// Namespace is the operator's own, which every Cluster has.
const Namespace = "portico-system"

const (
	// patience only ends a hang, so it allows for a loaded machine.
	patience = 2 * time.Minute
	// noRateLimit is the QPS that turns a client's own limiter off.
	noRateLimit = -1
)

// Options change how a Cluster starts.
type Options struct {
	// APIServerFlags, such as "--request-timeout=5s", add to the usual flags or replace them.
	APIServerFlags []string
}

// Cluster is a running API server.
type Cluster struct {
	// Config is the administrator's.
	Config *rest.Config
	// Client is the administrator's, and knows the built-in kinds, CRDs and Portico's kinds.
	Client client.WithWatch
	// Kubeconfig is the path of a file with Config.
	Kubeconfig string

	environment *envtest.Environment
	folder      string
	// addingUser guards envtest's certificate authority, whose serial number is unsynchronised.
	addingUser sync.Mutex
}

// Start runs a Cluster until the end of the test.
func Start(t testing.TB) *Cluster {
	t.Helper()
	return StartWith(t, Options{})
}

// StartWith is Start with options.
func StartWith(t testing.TB, opts Options) *Cluster {
	t.Helper()
	cluster, err := Launch(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := cluster.Stop(); err != nil {
			t.Errorf("stopping the test cluster: %v", err)
		}
	})
	return cluster
}

// Without a logger, controller-runtime prints a stack trace. Setting one is not safe from parallel tests.
var discardLogs = sync.OnceFunc(func() { ctrllog.SetLogger(logr.Discard()) })

// Launch runs a Cluster until Stop.
func Launch(opts Options) (*Cluster, error) {
	discardLogs()
	programs, err := assets.Find()
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "portico-cluster-")
	if err != nil {
		return nil, err
	}
	cluster := &Cluster{folder: folder, environment: &envtest.Environment{
		// Otherwise USE_EXISTING_CLUSTER could point the tests at someone's real cluster.
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: patience},
	}}
	if err := cluster.start(programs, opts); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the test cluster: %w", err), cluster.Stop())
	}
	return cluster, nil
}

// Stop ends the servers and removes their files.
func (c *Cluster) Stop() error {
	return errors.Join(c.environment.Stop(), os.RemoveAll(c.folder))
}

func (c *Cluster) start(programs string, opts Options) (err error) {
	if c.environment.CRDs, err = manifest.CRDs(); err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := errors.Join(clientgoscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return err
	}
	apiServer, etcd := c.environment.ControlPlane.GetAPIServer(), &envtest.Etcd{}
	c.environment.ControlPlane.Etcd = etcd
	if apiServer.Path, err = tether(c.folder, filepath.Join(programs, assets.APIServer)); err != nil {
		return err
	}
	if etcd.Path, err = tether(c.folder, filepath.Join(programs, assets.Etcd)); err != nil {
		return err
	}
	apiServer.CertDir = c.folder // envtest's own folder would outlive a failed start.
	setFlags(apiServer, opts.APIServerFlags)

	log, err := os.Create(filepath.Join(c.folder, "log"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	apiServer.Err, etcd.Err = log, log
	config, err := c.environment.Start()
	if err != nil {
		output, _ := os.ReadFile(log.Name()) // The error stands without it.
		return fmt.Errorf("%w\nend of the servers' output:\n%s", err, output[max(0, len(output)-3000):])
	}

	c.Config = rest.CopyConfig(config)
	c.Config.QPS = noRateLimit
	c.Kubeconfig = filepath.Join(c.folder, "kubeconfig")
	if err := writeKubeconfig(c.Kubeconfig, c.Config); err != nil {
		return err
	}
	if c.Client, err = client.NewWithWatch(c.Config, client.Options{Scheme: scheme}); err != nil {
		return err
	}
	return c.ensureNamespace(context.Background(), Namespace)
}

func setFlags(apiServer *envtest.APIServer, extra []string) {
	flags := apiServer.Configure().
		Set("authorization-mode", "RBAC").
		// Left to itself the server looks for an address by the default route, which a host may
		// lack. It accepts loopback as long as it does not have to publish it as an endpoint.
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		// The usual range; envtest's has room for only 254 Services.
		Set("service-cluster-ip-range", "10.96.0.0/12").
		// Otherwise a watch that is still open holds up Stop for a minute.
		Set("shutdown-watch-termination-grace-period", "1s")
	for _, flag := range extra {
		if name, value, hasValue := strings.Cut(strings.TrimLeft(flag, "-"), "="); hasValue {
			flags.Set(name, value)
		} else {
			flags.Enable(name)
		}
	}
}

// tether returns a script that becomes program, and ends it if this process dies without Stop.
// envtest gives each server a process group of its own, which a panic or Ctrl-C would leave running.
func tether(folder, program string) (string, error) {
	program, err := filepath.Abs(program)
	if err != nil {
		return "", err
	}
	path := filepath.Join(folder, filepath.Base(program))
	script := `#!/bin/sh
(while kill -0 $$; do kill -0 $PPID || kill -KILL $$; sleep 1; done) >/dev/null 2>&1 &
echo $$ >"$0.pid"
exec "$0.real" "$@"
`
	return path, errors.Join(os.Symlink(program, path+".real"), os.WriteFile(path, []byte(script), 0o755))
}
