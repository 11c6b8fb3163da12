//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/helm"
	"github.com/portico-k8s/portico/test/fixtures/node"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	root             = "../.."
	porticoNamespace = "portico-system"
	// porticoName is that of the release, its Deployment and the leader's Lease.
	porticoName       = "portico"
	porticoRepository = "example.test/portico"
	firstVersion      = "v0.0.1-e2e"

	builtinAddress = "10.201.0.53"
	// builtinServer is where the built-in server of an installed Portico answers.
	builtinServer = builtinAddress + ":53"
)

var porticoImage = declare(makeImage(firstVersion))

func makeImage(version string) node.Image {
	return node.Image{Name: porticoRepository + ":" + version, Build: func(ctx context.Context, tarball string) error {
		output, err := exec.CommandContext(ctx, "make", "-C", root, "image",
			"PLATFORMS=linux/"+runtime.GOARCH, "IMAGE="+porticoRepository, "VERSION="+version, "TARBALL="+tarball).CombinedOutput()
		if err != nil {
			return fmt.Errorf("make image: %w\n%s", err, output)
		}
		return nil
	}}
}

// installPortico installs the chart until the end of the test, with the built-in server and further values such as
// "replicas=2". Only the CRDs stay.
func installPortico(t *testing.T, values ...string) {
	t.Helper()
	cluster.Load(t, porticoImage)
	uninstall := uninstaller(t)
	t.Cleanup(func() {
		skipDrain(t)
		uninstall()
		remove(t, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: porticoNamespace}})
	})
	cluster.DumpOnFailure(t)
	release(t, append([]string{
		"image.repository=" + porticoRepository, "image.tag=" + firstVersion, "image.pullPolicy=Never",
		"dnsService.enabled=true", "dnsService.loadBalancerIP=" + builtinAddress,
	}, values...)...)
}

// release installs the chart, or upgrades it with these changes to its values, and waits for the new pods alone to run.
func release(t *testing.T, values ...string) []corev1.Pod {
	t.Helper()
	args := []string{"upgrade", "--install", porticoName, root + "/charts/portico", "--namespace", porticoNamespace, "--create-namespace", "--reuse-values"}
	for _, value := range values {
		args = append(args, "--set", value)
	}
	helm.New(t, os.Getenv("KUBECONFIG")).Run(args...)
	return cluster.RolledOut(t, porticoNamespace, porticoName)
}

// skipDrain ends the operator's pods at once, where an uninstall would wait for them to drain.
func skipDrain(t *testing.T) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: porticoNamespace, Name: porticoName}}
	must(t, client.IgnoreNotFound(cluster.Client.Patch(ctx, deployment, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":0}}`)))))
	must(t, cluster.Client.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(porticoNamespace), client.GracePeriodSeconds(1)))
}

// uninstaller returns a function that also works as a clean-up.
func uninstaller(t *testing.T) func() {
	runner := helm.New(t, os.Getenv("KUBECONFIG"))
	return func() {
		runner.Run("uninstall", porticoName, "--namespace", porticoNamespace, "--ignore-not-found", "--wait")
	}
}

// remove deletes objects and waits until they are gone, which a finalizer would prevent.
func remove(t *testing.T, objects ...client.Object) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context())
	for _, object := range objects {
		must(t, client.IgnoreNotFound(cluster.Client.Delete(ctx, object)))
	}
	for _, object := range objects {
		program.Eventually(t, func() error {
			if err := cluster.Client.Get(ctx, client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
				return errors.Join(fmt.Errorf("%T %s is still there, with the finalizers %q", object, object.GetName(), object.GetFinalizers()), err)
			}
			return nil
		})
	}
}
