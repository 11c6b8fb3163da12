package explain_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/inspect/explain"
	"github.com/portico-k8s/portico/internal/inspect/topology"
)

// onNodes is an ingress-nginx with no Service, and an Ingress with an allow-list.
const onNodes = `
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata: {name: inside}
spec: {controller: k8s.io/internal}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: nginx, namespace: edge}
spec:
  template:
    spec:
      containers:
        - name: controller
          args: [/nginx-ingress-controller, --controller-class=k8s.io/internal]
          ports: [{containerPort: 80, hostPort: 80}, {containerPort: 443, hostPort: 443}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: app, namespace: shop, annotations: {nginx.ingress.kubernetes.io/whitelist-source-range: 10.1.0.0/16}}
spec:
  ingressClassName: inside
  rules: [{host: app.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: app, port: {number: 80}}}}]}}]
status: {loadBalancer: {ingress: [{ip: 10.0.0.1}]}}
`

func TestWhoGetsInOnHostPorts(t *testing.T) {
	passed := []string{
		"class=k8s.io/internal", "class=k8s.io/internal, --enable-ssl-passthrough",
		"annotations: {", `annotations: {nginx.ingress.kubernetes.io/ssl-passthrough: "true", `,
	}
	for _, test := range []struct {
		request  string
		edits    []string
		step     topology.Step
		state    explain.State
		fragment string
	}{
		{"http://app.example", nil, topology.StepLoadBalancer, explain.Fine, "DaemonSet/edge/nginx on its nodes' ports 80, 443"},
		{"http://app.example:8080", nil, topology.StepLoadBalancer, explain.Broken, "no host port 8080"},
		{"http://app.example", nil, topology.StepRule, explain.Fine, "lets in only 10.1.0.0/16"},
		{"http://app.example", passed, topology.StepRule, explain.Broken, "which is not in force"},
	} {
		got := follow(t, read(t, edited(t, onNodes, test.edits...)), test.request)
		for _, link := range got.Links {
			if link.Step == test.step && (link.State != test.state || !strings.Contains(fmt.Sprint(link.Facts, link.Findings), test.fragment)) {
				t.Errorf("%s: got %+v, want %s with %q", test.request, link, test.state, test.fragment)
			}
		}
		if len(got.Access) != 1 || got.Access[0].Exposure != topology.Unknown || len(got.Access[0].Guards) != 1 {
			t.Errorf("%s: got %+v", test.request, got.Access)
		}
	}
}

func TestAnotherIngressToTheSamePodsIsNamed(t *testing.T) {
	guarded := onNodes[strings.LastIndex(onNodes, "---"):]
	for annotation, named := range map[string]bool{"whitelist-source-range": false, "limit-whitelist": true} {
		other := edited(t, guarded, "name: app, namespace", "name: other, namespace", "app.example", "other.example", "whitelist-source-range", annotation)
		got := follow(t, read(t, onNodes+other), "http://app.example")
		for _, link := range got.Links {
			if link.Step == topology.StepService && strings.Contains(fmt.Sprint(link.Facts), "Ingress/shop/other for other.example (without the allow-list)") != named {
				t.Errorf("with %s, got %+v", annotation, link)
			}
		}
	}
}
