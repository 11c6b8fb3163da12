package topology_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/gitops"
	"github.com/portico-k8s/portico/internal/kube/store"
)

const (
	host         = "app.example"
	nginxImage   = "registry.example/ingress-nginx/controller:v1.15.1"
	traefikImage = "registry.example/traefik:v3.7.9"
)

func build(t testing.TB, documents ...string) *topology.Model {
	t.Helper()
	input := strings.NewReader(strings.Join(documents, "\n---\n"))
	files := store.NewFiles(gitops.Read(gitops.Options{Paths: []string{"-"}, AllowUnread: true}, input).AsWritten())
	if len(files.Errors) > 0 {
		t.Fatal(files.Errors)
	}
	return doctor.Read(t.Context(), doctor.Source{Store: store.OfFiles(files, "portico-system"), FromFiles: true}, time.Time{}).Topology()
}

func class(controller string) string {
	return fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: web}, spec: {controller: %s}}`, controller)
}

// app is an Ingress of the class web. Its status has the address, unless that is empty.
func app(address, annotations string) string {
	if address != "" {
		address = "{ip: " + address + "}"
	}
	return fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: app, namespace: shop, annotations: {%s}},
  spec: {ingressClassName: web, rules: [{host: %s, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: app, port: {number: 80}}}}]}}]},
  status: {loadBalancer: {ingress: [%s]}}}`, annotations, host, address)
}

// workload has the pod label app: NAME. container and pod are further fields of those.
func workload(kind, name, container, pod string) string {
	return fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: edge},
  spec: {template: {metadata: {labels: {app: %[2]s, tier: edge}}, spec: {containers: [{name: main, %s}], %s}}}}`, kind, name, container, pod)
}

func nginx(name string, flags ...string) string {
	return workload("Deployment", name, fmt.Sprintf(`image: %q, args: [/nginx-ingress-controller, %s],
  env: [{name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}], ports: [{name: http, containerPort: 80}]`,
		nginxImage, strings.Join(flags, ", ")), "")
}

func settings(data string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: edge}, data: {%s}}`, data)
}

// balancer selects the pods of a workload. spec has its further fields, with the ports.
func balancer(name, selects, address, annotations, spec string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: edge, annotations: {%s}},
  spec: {type: LoadBalancer, selector: {app: %s}, %s}, status: {loadBalancer: {ingress: [%s]}}}`, name, annotations, selects, spec, address)
}

const web = "ports: [{port: 80}]"
