package explain_test

import (
	"encoding/json"
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/routing/engine"
	"github.com/portico-k8s/portico/internal/routing/engine/traefik"
)

func TestAPathGoesToTheNamespaceThatTheSidecarsHaveOnRecord(t *testing.T) {
	for _, compatible := range []bool{true, false} {
		controller := &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: v1alpha1.IngressControllerSpec{
			Namespace: "edge", Engine: v1alpha1.EngineTraefik, NginxCompatibility: &compatible,
		}}
		template, err := workload.Template(controller, traefik.Engine{}.Pod(controller, engine.Options{NginxAnnotations: compatible}))
		must(t, err)
		pod, err := json.Marshal(template)
		must(t, err)
		text := fmt.Sprintf(`{apiVersion: portico.dev/v1alpha1, kind: IngressController, metadata: {name: web},
  spec: {namespace: edge, engine: Traefik, nginxCompatibility: %t}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: portico-web, namespace: edge, labels: {portico.dev/ingress-controller: web}}, spec: {template: %s}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: portico-web.traefik-paths, namespace: edge},
  data: {holders.json: '{"version": 1, "holders": {"shop.example/": "holder"}}'}}
`, compatible, pod)
		for i, namespace := range []string{"older", "holder"} {
			text += fmt.Sprintf(`---
{apiVersion: v1, kind: Service, metadata: {name: %[1]s, namespace: %[1]s}, spec: {ports: [{port: 80}]}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: %[1]s, creationTimestamp: "202%[2]d-01-01T00:00:00Z",
  annotations: {traefik.ingress.kubernetes.io/router.priority: "%[3]d"}}, spec: {ingressClassName: web,
  rules: [{host: shop.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: %[1]s, port: {number: 80}}}}]}}]}}
`, namespace, i, 900-i)
		}
		from := read(t, text)
		from.FromFiles = true
		wantOutcomes(t, from, map[string]string{"http://shop.example/": "holder"})
	}
}
