//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"sync/atomic"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/node"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	friendRange, friendAddress, outsiderAddress = "203.0.113.0/24", "203.0.113.17", "198.51.100.17"
	publicAddress                               = "10.201.0.80"
)

func TestIngressController(t *testing.T) {
	cluster.InstallGatewayAPI(t, "gatewayclasses", "gateways", "httproutes", "grpcroutes", "tlsroutes", "backendtlspolicies", "referencegrants")
	installPortico(t, "parts.ingress.enabled=true")
	cluster.Load(t, traefikImage)
	apps, engines := cluster.Namespace(t), restrictedNamespace(t)
	app := cluster.RunEcho(t, apps, "app")
	cluster.Create(t, harness.Target("builtin", zone, harness.Builtin), certificate(t, engines, "wildcard", "first"))
	friend, outsider := cluster.Visitor(t, friendAddress), cluster.Visitor(t, outsiderAddress)

	public := traefikController("public", engines)
	public.Spec.GatewayAPI, public.Spec.Replicas = true, new(int32(2))
	public.Spec.DefaultCertificate = &v1alpha1.CertificateRef{Name: "wildcard"}
	public.Spec.Config = map[string]string{"log.level": "INFO"}
	public.Spec.Publish = v1alpha1.IngressPublish{
		Platform: v1alpha1.PlatformMetalLB, Addresses: []string{publicAddress}, AllowedSourceRanges: []string{friendRange},
	}
	public.Spec.TCP = []v1alpha1.StreamPort{{Port: 2222, Service: v1alpha1.StreamBackend{Namespace: apps, Name: "app", Port: 80}}}
	public.Spec.UDP = []v1alpha1.StreamPort{{Port: 5353, Service: v1alpha1.StreamBackend{Namespace: porticoNamespace, Name: "portico-dns", Port: 53}}}
	// The node has no cluster DNS.
	public.Spec.PodTemplate = &runtime.RawExtension{Raw: fmt.Appendf(nil,
		`{"spec":{"hostAliases":[{"ip":%q,"hostnames":["app.%s.svc"]},{"ip":%q,"hostnames":["portico-dns.%s.svc"]}]}}`,
		app.Spec.ClusterIP, apps, builtinAddress, porticoNamespace)}
	runController(t, public)
	cluster.Create(t, appIngress(apps, "web", "public"))

	t.Run("Ingress", func(t *testing.T) {
		harness.WaitA(t, builtinServer, "web."+zone, publicAddress)
		program.Eventually(t, func() error { return visit(friend, publicAddress, "web", "App: app\n", "X-Real-Ip: "+friendAddress) })
		if err := visit(outsider, publicAddress, "web"); !os.IsTimeout(err) {
			t.Errorf("a client outside the source ranges got %v, want no answer", err)
		}
	})
	t.Run("HTTPRoute", func(t *testing.T) {
		cluster.Create(t,
			fromYAML(t, apps, `{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: public},
  spec: {gatewayClassName: public, listeners: [{name: http, protocol: HTTP, port: 80}]}}`),
			fromYAML(t, apps, `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: routed},
  spec: {parentRefs: [{name: public}], hostnames: [routed.`+zone+`], rules: [{backendRefs: [{name: app, port: 80}]}]}}`))
		harness.WaitA(t, builtinServer, "routed."+zone, publicAddress)
		program.Eventually(t, func() error { return visit(friend, publicAddress, "routed", "App: app\n") })
	})
	t.Run("TCPAndUDP", func(t *testing.T) {
		program.Eventually(t, func() error { return visit(friend, publicAddress+":2222", "any", "App: app\n") })
		var service corev1.Service
		must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: engines, Name: public.ServiceName()}, &service))
		harness.WaitA(t, service.Spec.ClusterIP+":5353", "web."+zone, publicAddress)
	})
	t.Run("DefaultCertificate", func(t *testing.T) {
		program.Eventually(t, func() error { return presents(t.Context(), friend, publicAddress, "first") })
		must(t, cluster.Client.Update(t.Context(), certificate(t, engines, "wildcard", "renewed")))
		// Any change to a pod has the kubelet refresh its volumes now, and not within a minute or two.
		for _, pod := range cluster.RolledOut(t, engines, public.WorkloadName()) {
			before := client.MergeFrom(pod.DeepCopy())
			pod.Annotations["example.com/nudge"] = "1"
			must(t, cluster.Client.Patch(t.Context(), &pod, before))
		}
		program.Eventually(t, func() error { return presents(t.Context(), friend, publicAddress, "renewed") })
	})
	t.Run("RollingUpdate", func(t *testing.T) { rollingUpdate(t, public, friend) })
	t.Run("LeavingNginx", func(t *testing.T) { leavingNginx(t, apps, friend, outsider) })
	t.Run("HostNetwork", func(t *testing.T) {
		onHost := traefikController("on-host", cluster.Namespace(t))
		onHost.Spec.Publish.Type = v1alpha1.PublishHostNetwork
		onHost.Spec.Publish.ProxyProtocol = &v1alpha1.ProxyProtocol{TrustedRanges: []string{friendRange}}
		runController(t, onHost)
		cluster.Create(t, appIngress(apps, "hosted", "on-host"))
		harness.WaitA(t, builtinServer, "hosted."+zone, node.Address)
		program.Eventually(t, func() error { return visitBehindProxy(t.Context(), friend, "hosted", "X-Real-Ip: 198.18.0.9") })
		must(t, visitBehindProxy(t.Context(), outsider, "hosted", "X-Real-Ip: "+outsiderAddress))
		wantNotServed(t, friend, node.Address, "web")
		wantNotServed(t, friend, publicAddress, "hosted")
		preflight(t, onHost, friend)
	})
}

// preflight gives a pod on the host network an image that the node lacks, and then the sidecar's, which it has.
func preflight(t *testing.T, controller *v1alpha1.IngressController, friend *node.Visitor) {
	edit := func(image string, wanted func(*appsv1.Deployment) bool) {
		before := client.MergeFrom(controller.DeepCopy())
		controller.Spec.Image, controller.Spec.NginxCompatibility = image, new(false)
		controller.Spec.PodTemplate = &runtime.RawExtension{Raw: []byte(`{"spec":{"containers":[{"name":"controller","imagePullPolicy":"Never"}]}}`)}
		must(t, cluster.Client.Patch(t.Context(), controller, before))
		program.Eventually(t, func() error {
			var pods appsv1.Deployment
			must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(controller), controller))
			must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: controller.Spec.Namespace, Name: controller.WorkloadName()}, &pods))
			if !wanted(&pods) {
				return fmt.Errorf("the Deployment is at generation %d, and the conditions are %v", pods.Generation, controller.Status.Conditions)
			}
			return nil
		})
	}
	edit("example.test/traefik:typo", func(pods *appsv1.Deployment) bool {
		return len(pods.Spec.Template.Spec.Containers) == 1 && harness.HasCondition(controller.Status.Conditions, "Degraded=True/ImageFailed", "traefik:typo")
	})
	must(t, visitBehindProxy(t.Context(), friend, "hosted", "App: app\n"))
	edit(traefikImage.Name, func(pods *appsv1.Deployment) bool { return len(pods.Spec.Template.Spec.Containers) == 2 })
}

func rollingUpdate(t *testing.T, controller *v1alpha1.IngressController, friend *node.Visitor) {
	old := cluster.RolledOut(t, controller.Spec.Namespace, controller.WorkloadName())
	var requests atomic.Int64
	var stops []func() error
	for range 2 {
		stops = append(stops, harness.Throughout(func() error {
			requests.Add(1)
			time.Sleep(20 * time.Millisecond)
			return replyHas(friend.HTTP(30*time.Second), publicAddress, "web", "App: app\n")
		}))
	}
	editController(t, controller, func(spec *v1alpha1.IngressControllerSpec) { spec.Config["log.level"] = "WARN" })
	for _, pod := range cluster.RolledOut(t, controller.Spec.Namespace, controller.WorkloadName()) {
		if pod.UID == old[0].UID || pod.UID == old[1].UID {
			t.Errorf("the pod %s was not replaced", pod.Name)
		}
	}
	must(t, errors.Join(stops[0](), stops[1]()))
	t.Logf("%d requests during the update, all answered", requests.Load())
}

// leavingNginx takes over a Service and a class as ingress-nginx's chart makes them. Another pod plays nginx.
func leavingNginx(t *testing.T, apps string, friend, outsider *node.Visitor) {
	const address = "10.201.0.81"
	engines := cluster.Namespace(t)
	old := cluster.RunEcho(t, engines, "nginx")
	cluster.Create(t,
		fromYAML(t, "", `{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx}, spec: {controller: k8s.io/ingress-nginx}}`),
		fromYAML(t, "", `{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: nginx-internal}, spec: {controller: k8s.io/ingress-nginx}}`),
		&corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: engines, Name: "ingress-nginx-controller"}, Spec: corev1.ServiceSpec{
			Type: corev1.ServiceTypeLoadBalancer, ExternalTrafficPolicy: corev1.ServiceExternalTrafficPolicyLocal,
			LoadBalancerIP: address, LoadBalancerSourceRanges: []string{friendRange}, Selector: old.Spec.Selector, Ports: old.Spec.Ports,
		}})
	rewritten, closed := appIngress(apps, "legacy", "nginx"), appIngress(apps, "closed", "nginx")
	rewritten.Annotations = map[string]string{routing.NginxPrefix + "rewrite-target": "/rewritten", routing.NginxPrefix + "whitelist-source-range": friendRange}
	closed.Annotations = map[string]string{routing.NginxPrefix + "whitelist-source-range": "198.18.0.0/24"}
	cluster.Create(t, rewritten, closed, appIngress(apps, "private", "nginx-internal"))
	putGuards(t, apps)
	program.Eventually(t, func() error { return visit(friend, address, "legacy", "App: nginx\n") })

	controller := traefikController("nginx", engines)
	controller.Spec.AdoptClass, controller.Spec.HTTP.HideHeaders = true, []string{"X-Powered-By"} // The sidecar must pass its file on.
	controller.Spec.Publish = v1alpha1.IngressPublish{ServiceName: "ingress-nginx-controller", AdoptService: true}
	stop := harness.Throughout(func() error {
		time.Sleep(20 * time.Millisecond)
		return errors.Join(replyHas(friend.HTTP(30*time.Second), address, "legacy", "App: "), noneReachesTheApp(friend, address))
	})
	runController(t, controller)
	harness.WaitA(t, builtinServer, "legacy."+zone, address)
	program.Eventually(t, func() error { return visit(friend, address, "legacy", "App: app\n", "Request: GET /rewritten") })
	program.Eventually(t, func() error { return allAreRefused(friend, address) })
	cluster.Create(t, nginxIngress(apps+"/late", "guarded/late Prefix app", "enable-modsecurity: true"))
	program.Eventually(t, func() error {
		if status, _ := ask(friend, address, "http://guarded/late"); status != http.StatusServiceUnavailable {
			return fmt.Errorf("a guard that Traefik lacks gave %d", status)
		}
		return nil
	})
	must(t, stop())

	must(t, visit(friend, address, "closed", "403 Forbidden"))
	if err := visit(outsider, address, "legacy"); !os.IsTimeout(err) {
		t.Errorf("a client outside the adopted source ranges got %v, want no answer", err)
	}
	wantNotServed(t, friend, address, "private")
	wantNotServed(t, friend, address, "web")
	wantNotServed(t, friend, publicAddress, "legacy")
}

func wantNotServed(t *testing.T, visitor *node.Visitor, address, name string) {
	t.Helper()
	must(t, replyHas(visitor.HTTP(30*time.Second), address, name, "404 Not Found"))
}

func fromYAML(t *testing.T, namespace, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	must(t, yaml.Unmarshal([]byte(text), &object.Object))
	object.SetNamespace(namespace)
	return object
}

func restrictedNamespace(t *testing.T) string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: cluster.Namespace(t)}}
	before := client.MergeFrom(namespace.DeepCopy())
	namespace.Labels = map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}
	must(t, cluster.Client.Patch(t.Context(), namespace, before))
	return namespace.Name
}
