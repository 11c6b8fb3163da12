package cluster_test

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/cluster"
	"github.com/portico-k8s/portico/test/program"
)

var must = program.Must

func connect(t *testing.T, kubeconfig string) *kubernetes.Clientset {
	t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(t, err)
	return kubernetes.NewForConfigOrDie(config)
}

func TestCluster(t *testing.T) {
	server := cluster.StartWith(t, cluster.Options{APIServerFlags: []string{"--service-cluster-ip-range=10.43.0.0/16"}})

	t.Run("has the operator's namespace", func(t *testing.T) {
		_, err := connect(t, server.Kubeconfig).CoreV1().Namespaces().Get(t.Context(), "portico-system", metav1.GetOptions{})
		must(t, err)
	})

	t.Run("a user has only the rights that are given", func(t *testing.T) {
		_, kubeconfig := server.User(t, "reader")
		services := connect(t, kubeconfig).CoreV1().Services("")
		list := func() error { _, err := services.List(t.Context(), metav1.ListOptions{}); return err }
		if err := list(); !apierrors.IsForbidden(err) {
			t.Fatalf("got %v, want Forbidden", err)
		}
		must(t, server.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: "reader"},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"},
			Subjects:   []rbacv1.Subject{{Kind: "User", Name: "reader"}},
		}))
		program.Eventually(t, list)
	})

	t.Run("Apply makes namespaces, writes statuses and can be repeated", func(t *testing.T) {
		must(t, server.Apply(t.Context(), "testdata"))
		must(t, server.Apply(t.Context(), "testdata"))
		var service corev1.Service
		must(t, server.Client.Get(t.Context(), client.ObjectKey{Namespace: "media", Name: "films"}, &service))
		if got := service.Status.LoadBalancer.Ingress; len(got) != 1 || got[0].IP != "192.0.2.80" {
			t.Errorf("status has %v, want 192.0.2.80", got)
		}
		if !strings.HasPrefix(service.Spec.ClusterIP, "10.43.") {
			t.Errorf("cluster IP %s is not from the range in Options", service.Spec.ClusterIP)
		}
		must(t, server.Client.Get(t.Context(), client.ObjectKey{Name: "lan"}, &v1alpha1.DNSTarget{}))
		must(t, server.Client.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: "settings"}, &corev1.ConfigMap{}))
		if err := server.Apply(t.Context(), "absent.yaml"); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("applying a missing file gave %v", err)
		}
	})

	t.Run("proxy", func(t *testing.T) { testProxy(t, server) })
}

func TestFailedLaunchShowsTheServersComplaint(t *testing.T) {
	_, err := cluster.Launch(cluster.Options{APIServerFlags: []string{"--no-such-flag"}})
	if err == nil || !strings.Contains(err.Error(), "unknown flag: --no-such-flag") {
		t.Fatalf("got %v", err)
	}
}

func TestServerEndsWithItsTestBinary(t *testing.T) {
	const childVariable = "PORTICO_TEST_ABANDON_CLUSTER"
	if os.Getenv(childVariable) != "" {
		fmt.Println(cluster.Start(t).Config.Host)
		os.Exit(3) // As a panic or a timeout does, this skips the cleanup.
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), childVariable+"=1", "TMPDIR="+t.TempDir())
	output, _ := child.Output() // It always fails.
	address, err := url.Parse(strings.TrimSpace(string(output)))
	if err != nil || address.Hostname() != "127.0.0.1" {
		t.Fatalf("the child printed %q, want a loopback URL", output)
	}
	program.Eventually(t, func() error {
		if connection, err := net.Dial("tcp", address.Host); err == nil {
			return errors.Join(errors.New("the API server still listens"), connection.Close())
		}
		return nil
	})
}
