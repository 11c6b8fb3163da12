//go:build integration

// Package ingress runs the operator's ingress part against a real API server, with the chart's rights.
// No pod runs and no load balancer exists: the tests write the status of Deployments and Services.
package ingress

import (
	"fmt"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestMain(m *testing.M) { harness.Main(m) }

type scenario struct {
	name string
	run  func(*sandbox)
}

func TestIngress(t *testing.T) {
	runInTurn(t, []scenario{
		{"life", life},
		{"no-change-no-write", noChangeNoWrite},
		{"publishing-types", publishingTypes},
		{"platforms", platforms},
		{"scope", scope},
		{"refusals", refusals},
		{"schema", schema},
		{"strangers", strangers},
		{"leaving-nginx", leavingNginx},
		{"taken-allocations", takenAllocations},
		{"pruned", pruned},
		{"refused-write", refusedWrite},
		{"retained-service", retainedService},
		{"unfinished-adoption", unfinishedAdoption},
		{"forbidden-external-ip", forbiddenExternalIP},
		{"gateway-api", gatewayAPI},
	})
}

// This one waits out a time-out of the operator's, so it has a cluster to itself.
func TestMissingPermission(t *testing.T) {
	runInTurn(t, []scenario{{"missing-permission", missingPermission}})
}

func TestSourceRanges(t *testing.T) { runInTurn(t, []scenario{{"source-ranges", sourceRanges}}) }

// runInTurn gives scenarios one cluster, and runs them beside those of other tests.
func runInTurn(t *testing.T, scenarios []scenario) {
	t.Parallel()
	running := cluster.Start(t)
	for _, test := range scenarios {
		t.Run(test.name, func(t *testing.T) { test.run(newSandbox(t, running, test.name)) })
	}
}

// sandbox gives a test an operator, and a name for its namespace, its user and its first IngressController.
type sandbox struct {
	*harness.Sandbox

	name     string
	proxy    *cluster.Proxy
	operator *harness.Operator
}

func newSandbox(t *testing.T, running *cluster.Cluster, name string) *sandbox {
	s := &sandbox{Sandbox: harness.NewSandbox(t, running), name: name}
	t.Cleanup(s.removeControllers)
	user, _ := s.User(t, name)
	harness.Must(t, s.Grant(t.Context(), name, []string{"ingress"}))
	s.proxy = cluster.NewProxy(t, user)
	s.operator = s.Operate("--kubeconfig", s.proxy.Kubeconfig, "--parts", "ingress")
	return s
}

func (s *sandbox) removeControllers() {
	var controllers v1alpha1.IngressControllerList
	harness.Must(s, s.Client.List(s.Lasting(), &controllers))
	for _, controller := range controllers.Items {
		harness.Must(s, s.Client.Patch(s.Lasting(), &controller, client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))))
		harness.Must(s, client.IgnoreNotFound(s.Client.Delete(s.Lasting(), &controller)))
	}
}

type spec = v1alpha1.IngressControllerSpec

// subject is one IngressController.
type subject struct {
	*sandbox

	id      string
	service client.ObjectKey
}

// open creates an IngressController and waits for its first status.
func (s *sandbox) open(name string, wanted spec) *subject {
	s.Helper()
	wanted.Namespace = s.name
	controller := &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: wanted}
	harness.Must(s, s.Client.Create(s.Context(), controller))
	w := &subject{sandbox: s, id: name, service: client.ObjectKey{Namespace: s.name, Name: controller.ServiceName()}}
	w.wait("Ready")
	return w
}

func read[T any, P interface {
	*T
	client.Object
}](s *sandbox, namespace, name string) P {
	s.Helper()
	object := P(new(T))
	harness.Must(s, s.Client.Get(s.Context(), client.ObjectKey{Namespace: namespace, Name: name}, object))
	return object
}

func (w *subject) controller() *v1alpha1.IngressController {
	return read[v1alpha1.IngressController](w.sandbox, "", w.id)
}

func (w *subject) liveService() *corev1.Service {
	return read[corev1.Service](w.sandbox, w.service.Namespace, w.service.Name)
}

func (w *subject) deployment() *appsv1.Deployment {
	return read[appsv1.Deployment](w.sandbox, w.name, "portico-"+w.id)
}

// edit changes the spec, and waits until the operator has acted on that.
func (w *subject) edit(change func(*spec)) {
	w.Helper()
	w.editOnly(change)
	w.wait("Ready")
}

func (w *subject) editOnly(change func(*spec)) {
	w.Helper()
	controller := w.controller()
	before := client.MergeFrom(controller.DeepCopy())
	change(&controller.Spec)
	harness.Must(w, w.Client.Patch(w.Context(), controller, before))
}

// byHand edits the Service as an administrator would.
func (w *subject) byHand(change func(*corev1.Service)) (edited *corev1.Service) {
	w.Helper()
	harness.Must(w, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		edited = w.liveService()
		change(edited)
		return w.Client.Update(w.Context(), edited)
	}))
	return edited
}

// wait waits for a condition of the present generation, written like "Ready=False/NotOurs".
func (w *subject) wait(want string, fragments ...string) {
	w.Helper()
	w.waitStatus(func(status *v1alpha1.IngressControllerStatus) bool {
		return harness.HasCondition(status.Conditions, want, fragments...)
	})
}

func (w *subject) waitStatus(check func(*v1alpha1.IngressControllerStatus) bool) {
	w.Helper()
	program.Eventually(w, func() error {
		if now := w.controller(); now.Status.ObservedGeneration != now.Generation || !check(&now.Status) {
			now.Status.LastService = nil
			return fmt.Errorf("%s at generation %d has the status %+v", w.id, now.Generation, now.Status)
		}
		return nil
	})
}

// waitService waits until the Service exists and passes check.
func (w *subject) waitService(check func(*corev1.Service) bool) *corev1.Service {
	w.Helper()
	var service corev1.Service
	program.Eventually(w, func() error {
		service = corev1.Service{}
		err := w.Client.Get(w.Context(), w.service, &service)
		if err == nil && !check(&service) {
			return fmt.Errorf("the Service is %v", &service)
		}
		return err
	})
	return &service
}

// rollOut does what the Deployment controller and the kubelets would.
func (w *subject) rollOut() {
	w.Helper()
	deployment := w.deployment()
	before, n := client.MergeFrom(deployment.DeepCopy()), *deployment.Spec.Replicas
	deployment.Status = appsv1.DeploymentStatus{
		ObservedGeneration: deployment.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n,
	}
	harness.Must(w, w.Client.Status().Patch(w.Context(), deployment, before))
}

// provision does what a provider of load balancers would.
func (w *subject) provision(point corev1.LoadBalancerIngress) {
	w.Helper()
	service := w.liveService()
	before := client.MergeFrom(service.DeepCopy())
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{point}
	harness.Must(w, w.Client.Status().Patch(w.Context(), service, before))
}

func (s *sandbox) putIngress(name, class string, annotations map[string]string) *networkingv1.Ingress {
	s.Helper()
	ingress := harness.Ingress(s.name, name, name+".example.com")
	ingress.Spec.IngressClassName, ingress.Annotations = &class, annotations
	harness.Must(s, client.IgnoreAlreadyExists(s.Client.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: s.name}})))
	harness.Must(s, s.Client.Create(s.Context(), ingress))
	return ingress
}

func (s *sandbox) waitIngress(name string, want ...string) {
	s.Helper()
	program.Eventually(s, func() error {
		var got []string
		for _, point := range read[networkingv1.Ingress](s, s.name, name).Status.LoadBalancer.Ingress {
			got = append(got, point.IP+point.Hostname)
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("the Ingress %s has the addresses %q, want %q", name, got, want)
		}
		return nil
	})
}

func (s *sandbox) wantAbsent(kind client.Object, namespace, name string) {
	s.Helper()
	if err := s.Client.Get(s.Context(), client.ObjectKey{Namespace: namespace, Name: name}, kind); !apierrors.IsNotFound(err) {
		s.Fatalf("%T %s should not exist: %v", kind, name, err)
	}
}

// want fails the test unless two values print the same.
func (s *sandbox) want(what string, got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

func (s *sandbox) watching(resource string) error {
	if s.proxy.Watches(resource) == 0 {
		return fmt.Errorf("the operator does not watch %s", resource)
	}
	return nil
}
