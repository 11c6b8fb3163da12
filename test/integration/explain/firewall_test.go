//go:build integration

package explain_test

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
)

const declaredFrontend = `
resources:
  - type: frontend
    definition: {name: web, type: http, status: active, a_extaddr: {item: [{extaddr: lan_ipv4, extaddr_port: 80}]}}
  - type: backend
    definition: {name: proxy}
    ha_servers: [{type: node-service, serviceName: proxy, servicePort: 80, definition: {status: active}}]`

// firewall has the operator keep the name and the frontend on the pfSense stand-in, whose unbound and HAProxy are real.
func firewall(s *harness.Sandbox) {
	box := pfsense.Start(s, pfsense.Options{})
	box.InstallHAProxy()
	declared := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "edge", Name: "web", Labels: map[string]string{"pfsense.org/type": "declarative"}},
		Data:       map[string]string{"data": declaredFrontend},
	}
	s.Put(declared, harness.Target("lan", "home.example", s.PfSense("firewall", box, pfsense.Resolver)))
	patch := func(subject client.Object, text string) {
		harness.Must(s, s.Client.Patch(s.Context(), subject, client.RawPatch(types.MergePatchType, []byte(text))))
	}
	router, ingress := &v1alpha1.Router{ObjectMeta: metav1.ObjectMeta{Name: "firewall"}}, harness.Ingress("shop", "site", "")
	patch(router, `{"spec": {"owner": "homelab",
		"haproxy": {"trustedNamespaces": ["edge"], "declared": {}, "ingresses": {"frontends": ["web"], "backend": "proxy"}}}}`)
	patch(ingress, `{"metadata": {"annotations": {"portico.dev/target": "`+pfsense.LANAddress+`"}}}`)
	defer patch(ingress, `{"metadata": {"annotations": null}}`)
	operator := s.Operate("--parts=dns,router")

	await(s, []string{shopURL}, 0, "")
	const bind = pfsense.LANAddress + ":80"
	s.Command("explain", shopURL).Want(s, 0, "answers A "+pfsense.LANAddress+", as it should",
		"Router/firewall, frontend web at "+bind+", to the backend proxy")
	if got := box.Get(bind, "shop.home.example", "/"); got != "proxy 10.0.0.80:80" {
		s.Errorf("the way is called fine, but HAProxy gives %q", got)
	}
	await(s, []string{shopURL + ":8080"}, 0, "router skipped")

	patch(ingress, `{"metadata": {"annotations": {"haproxy-ingress-proxy.pfsense.org/backend": "admin"}}}`)
	await(s, []string{shopURL}, 2, "router FrontendRefused")
	patch(ingress, `{"metadata": {"annotations": {"haproxy-ingress-proxy.pfsense.org/backend": null}}}`)
	await(s, []string{shopURL}, 0, "")

	operator.Terminate()
	box.Control("local_data_remove", "shop.home.example")
	s.Command("explain", shopURL).Want(s, 2, "it has saved A "+pfsense.LANAddress+", but does not serve that", "First broken link: dns.")
	patch(router, `{"metadata": {"finalizers": null}}`)
}
