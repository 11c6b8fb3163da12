//go:build e2e

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/node"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// These tests show that the node's network is what the others take it for.

func TestNodeHasNoRouteOut(t *testing.T) {
	routes, err := exec.Command("ip", "route", "show", "table", "all").Output()
	must(t, err)
	if strings.Contains(string(routes), "default") || !strings.Contains(string(routes), "dev lan") {
		t.Errorf("the routes are not the node's own:\n%s", routes)
	}
}

func TestLoadBalancerHonoursAddressAndSourceRanges(t *testing.T) {
	const requested, allowed, stranger = "10.201.0.9", "203.0.113.7", "198.51.100.7"
	namespace := cluster.Namespace(t)
	app := cluster.RunEcho(t, namespace, "app")
	balanced := func(name string) *corev1.Service {
		return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeLoadBalancer, ExternalTrafficPolicy: corev1.ServiceExternalTrafficPolicyLocal,
			Selector: app.Spec.Selector, Ports: app.Spec.Ports,
		}}
	}
	guarded := balanced("guarded")
	guarded.Spec.LoadBalancerIP, guarded.Spec.LoadBalancerSourceRanges = requested, []string{"203.0.113.0/24"}
	cluster.Create(t, guarded.DeepCopy(), balanced("open").DeepCopy())
	if got := cluster.LoadBalancerAddress(t, namespace, "guarded"); got != requested {
		t.Fatalf("the address is %s, want %s", got, requested)
	}
	open := cluster.LoadBalancerAddress(t, namespace, "open")

	const timeout = 2 * time.Second
	friend, outsider := cluster.Visitor(t, allowed).HTTP(timeout), cluster.Visitor(t, stranger).HTTP(timeout)
	program.Eventually(t, func() error { return replies(&http.Client{Timeout: timeout}, app.Spec.ClusterIP, "App: app\n") })
	program.Eventually(t, func() error { return replies(friend, requested, "Client: "+allowed+":") })
	program.Eventually(t, func() error { return replies(outsider, open, "Client: "+stranger+":") })
	if err := replies(outsider, requested, ""); !os.IsTimeout(err) {
		t.Errorf("a client outside the source ranges got %v, want no answer", err)
	}
}

func TestConnectionThatComesBeforeItsServiceGetsThrough(t *testing.T) {
	const address = "10.201.0.10"
	namespace := cluster.Namespace(t)
	app := cluster.RunEcho(t, namespace, "app")
	// kube-proxy refuses connections to a Service whose endpoints it has yet to learn.
	program.Eventually(t, func() error { return replies(&http.Client{Timeout: 2 * time.Second}, app.Spec.ClusterIP, "App: app\n") })
	visitor := cluster.Visitor(t, "203.0.113.8")
	early := make(chan error, 1)
	go func() { early <- replies(visitor.HTTP(time.Minute), address, "App: app\n") }()
	program.Eventually(t, func() error {
		sockets, err := exec.Command("ss", "--net", node.Neighbour, "--tcp", "--numeric", "state", "syn-sent").Output()
		return hasFragments(sockets, err, address)
	})
	before := client.MergeFrom(app.DeepCopy())
	app.Spec.Type, app.Spec.LoadBalancerIP = corev1.ServiceTypeLoadBalancer, address
	must(t, cluster.Client.Patch(t.Context(), app, before))
	must(t, <-early)
}

func replies(visitor *http.Client, address, want string) error {
	response, err := visitor.Get("http://" + address)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && !strings.Contains(string(body), want) {
		return fmt.Errorf("the reply of %s lacks %q:\n%s", address, want, body)
	}
	return err
}
