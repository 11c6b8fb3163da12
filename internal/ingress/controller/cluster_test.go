package controller_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/controller"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// settle is long enough for a few retries, and shorter than any interval at which a worker polls.
const settle = 2 * time.Second

const namespace = "edge"

type cluster struct {
	*parttest.Cluster
	*testing.T
}

func inCluster(t *testing.T, test func(c *cluster)) {
	synctest.Test(t, func(t *testing.T) { test(&cluster{parttest.New(t), t}) })
}

func (c *cluster) start() (stop func()) {
	stop = c.Go(func(ctx context.Context) { controller.Run(ctx, c.Env) })
	parttest.Advance(settle)
	return stop
}

func (c *cluster) apply(manifests string) {
	c.Apply(manifests)
	parttest.Advance(settle)
}

// startReady starts the part with one IngressController, "a", and makes that Ready at 192.0.2.80.
func (c *cluster) startReady() (stop func()) {
	c.Helper()
	c.Apply(ingressController("a"))
	stop = c.start()
	c.provision("a", "192.0.2.80")
	c.WantCondition(named("a"), "Ready=True/Serving", "192.0.2.80")
	return stop
}

// provision does the part of the Deployment's controller and of the load balancer's.
func (c *cluster) provision(name, address string) {
	c.Helper()
	pods, balancer := parttest.Get(c.Cluster, deployment(name)), parttest.Get(c.Cluster, service(name))
	pods.Status = appsv1.DeploymentStatus{ObservedGeneration: pods.Generation, Replicas: 2, UpdatedReplicas: 2, AvailableReplicas: 2}
	balancer.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: address}}
	program.Must(c, c.Client.Status().Update(c.Context(), pods))
	program.Must(c, c.Client.Status().Update(c.Context(), balancer))
	parttest.Advance(settle)
}

// hang blocks the requests that match until release, or until their caller gives up.
func (c *cluster) hang(matches func(apiserver.Request) bool) (release func()) {
	released := make(chan struct{})
	c.Intercept(func(ctx context.Context, request apiserver.Request) error {
		if matches(request) {
			select {
			case <-released:
			case <-ctx.Done():
			}
		}
		return ctx.Err()
	})
	return func() { close(released) }
}

func (c *cluster) wantAddresses(ingressName string, want ...string) {
	c.Helper()
	var got []string
	ingress := parttest.Get(c.Cluster, &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: ingressName}})
	for _, point := range ingress.Status.LoadBalancer.Ingress {
		got = append(got, point.IP)
	}
	if !slices.Equal(got, want) {
		c.Fatalf("the Ingress %s has the addresses %q, want %q", ingressName, got, want)
	}
}

func (c *cluster) countEvents(name, prefix string) int {
	return len(slices.DeleteFunc(c.Events(name), func(event string) bool { return !strings.HasPrefix(event, prefix) }))
}

func ingressController(name string) string {
	return fmt.Sprintf(`
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: %s}
spec: {namespace: %s, publish: {platform: MetalLB}}
---
`, name, namespace)
}

func ingress(name, class, annotations string) string {
	return fmt.Sprintf(`
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: %s, annotations: {%s}}
spec: {ingressClassName: %s}
---
`, name, annotations, class)
}

func named(name string) *v1alpha1.IngressController {
	return &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func service(name string) *corev1.Service {
	return &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: named(name).ServiceName()}}
}

func deployment(name string) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: named(name).WorkloadName()}}
}
