//go:build integration

package migration_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/helm"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// TestLeavingIngressNginx follows docs/migrating-from-ingress-nginx.md. No pod runs: it writes their status, and the address.
func TestLeavingIngressNginx(t *testing.T) {
	t.Parallel()
	s := sandbox{harness.NewSandbox(t, cluster.Start(t))}
	releases := helm.New(t, s.Kubeconfig)
	manifests, err := os.ReadFile("../../../internal/migrate/ingressnginx/testdata/release.yaml")
	harness.Must(t, err)
	releases.Run("install", "edge", s.chartOf(manifests), "-n", "edge", "--create-namespace")

	inEdge := metav1.ObjectMeta{Namespace: "edge", Name: "edge-controller"}
	service, class := &corev1.Service{ObjectMeta: inEdge}, &networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: "nginx"}}
	controller := &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: "nginx"}}
	merge := func(text string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(text)) }
	harness.Must(t, s.Client.Status().Patch(t.Context(), service, merge(`{"status":{"loadBalancer":{"ingress":[{"ip":"192.0.2.80"}]}}}`)))
	before, oldSelector := s.wayIn(inEdge), maps.Clone(service.Spec.Selector)
	wantSameWayIn := func(when string) {
		t.Helper()
		if now := s.wayIn(inEdge); now != before {
			t.Fatalf("%s, the way in is\n%s\nand was\n%s", when, now, before)
		}
	}

	admin := harness.Ingress("shop", "admin", "admin.example.com")
	admin.Spec.IngressClassName, admin.Annotations = &class.Name, map[string]string{"nginx.ingress.kubernetes.io/configuration-snippet": "deny all;"}
	s.Put(admin)
	s.Command("import", "ingress-nginx", "--engine", "Traefik").Want(t, 1, "shop/admin")
	imported := s.Command("import", "ingress-nginx")
	imported.Want(t, 0)
	s.applyText(imported.Stdout)
	s.Operate("--parts", "ingress")
	s.rollOut(controller, v1alpha1.EngineIngressNGINX)
	wantSameWayIn("after the take-over")
	s.read(service)
	if want := map[string]string{v1alpha1.IngressControllerLabel: "nginx"}; !maps.Equal(service.Spec.Selector, want) {
		t.Fatalf("the Service selects %v, want %v", service.Spec.Selector, want)
	}
	theirs, ours := &corev1.ConfigMap{ObjectMeta: inEdge}, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "edge", Name: "portico-nginx"}}
	s.read(theirs, ours)
	for key, value := range theirs.Data {
		if ours.Data[key] != value {
			t.Errorf("the setting %s is %q, want %q", key, ours.Data[key], value)
		}
	}
	s.Command("import", "ingress-nginx").Want(t, 1, "already taken over")

	for _, kept := range []client.Object{service, class} {
		harness.Must(t, s.Client.Patch(t.Context(), kept, merge(`{"metadata":{"annotations":{"helm.sh/resource-policy":"keep"}}}`)))
	}
	releases.Run("upgrade", "edge", s.chartOf(nil), "-n", "edge")
	releases.Run("uninstall", "edge", "-n", "edge")
	s.WaitGone(&appsv1.Deployment{ObjectMeta: inEdge})
	wantSameWayIn("without the release")

	s.Delete(admin)
	harness.Must(t, s.Client.Patch(t.Context(), controller, merge(`{"spec":{"engine":"Traefik","config":null}}`)))
	s.rollOut(controller, v1alpha1.EngineTraefik)
	wantSameWayIn("with Traefik")

	s.Delete(controller)
	s.WaitGone(controller)
	s.read(service)
	service.Spec.Selector = oldSelector
	harness.Must(t, s.Client.Update(t.Context(), service))
	harness.Must(t, s.Client.Patch(t.Context(), class, merge(`{"metadata":{"labels":{"app.kubernetes.io/managed-by":"Helm"}}}`)))
	releases.Run("install", "edge", s.chartOf(manifests), "-n", "edge")
	wantSameWayIn("after the way back")
}

// chartOf makes a chart that holds manifests, or nothing.
func (s sandbox) chartOf(manifests []byte) string {
	s.Helper()
	dir := s.TempDir()
	harness.Must(s, os.WriteFile(filepath.Join(dir, "Chart.yaml"), []byte("{apiVersion: v2, name: edge, version: 0.0.0}\n"), 0o600))
	if manifests != nil {
		harness.Must(s, os.Mkdir(filepath.Join(dir, "templates"), 0o700))
		harness.Must(s, os.WriteFile(filepath.Join(dir, "templates", "all.yaml"), manifests, 0o600))
	}
	return dir
}

func (s sandbox) read(objects ...client.Object) {
	s.Helper()
	for _, object := range objects {
		harness.Must(s, s.Client.Get(s.Context(), client.ObjectKeyFromObject(object), object))
	}
}

// wayIn describes all of a Service and its class that must not change.
func (s sandbox) wayIn(meta metav1.ObjectMeta) string {
	s.Helper()
	service, class := &corev1.Service{ObjectMeta: meta}, &networkingv1.IngressClass{ObjectMeta: metav1.ObjectMeta{Name: "nginx"}}
	s.read(service, class)
	spec := service.Spec
	return fmt.Sprintln(service.UID, service.Name, spec.ClusterIPs, spec.Ports, spec.LoadBalancerIP, service.Status.LoadBalancer.String(),
		spec.LoadBalancerSourceRanges, spec.ExternalTrafficPolicy,
		class.UID, class.Spec.Controller, class.Annotations[networkingv1.AnnotationIsDefaultIngressClass])
}

// rollOut plays the Deployment controller until an engine serves.
func (s sandbox) rollOut(controller *v1alpha1.IngressController, engine v1alpha1.IngressEngine) {
	s.Helper()
	program.Eventually(s, func() error {
		var deployment appsv1.Deployment
		s.read(controller)
		if err := s.Client.Get(s.Context(), client.ObjectKey{Namespace: "edge", Name: controller.WorkloadName()}, &deployment); err != nil {
			return fmt.Errorf("%w, with %v", err, controller.Status.Conditions)
		}
		n := *deployment.Spec.Replicas
		deployment.Status = appsv1.DeploymentStatus{
			ObservedGeneration: deployment.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n,
		}
		if err := s.Client.Status().Update(s.Context(), &deployment); err != nil {
			return err
		}
		image, status := deployment.Spec.Template.Spec.Containers[0].Image, controller.Status
		if status.Serving.Engine != engine || strings.Contains(image, "traefik") != (engine == v1alpha1.EngineTraefik) ||
			!harness.HasCondition(status.Conditions, "Ready=True") || !slices.Equal(status.Addresses, []string{"192.0.2.80"}) {
			return fmt.Errorf("the image is %s and the addresses are %q, with %v", image, status.Addresses, status.Conditions)
		}
		return nil
	})
}
