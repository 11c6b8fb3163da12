package read_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/read"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const manifests = `
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: a}
spec: {namespace: edge, gatewayAPI: true, publish: {type: NodePort}}
---
{apiVersion: v1, kind: Service, metadata: {name: portico-a, namespace: edge}}
---
{apiVersion: v1, kind: Service, metadata: {name: retained, namespace: old, labels: {` + v1alpha1.IngressControllerLabel + `: a}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: own, namespace: edge, labels: {` + v1alpha1.IngressControllerLabel + `: a}}, spec: {nodeName: one}}
---
{apiVersion: v1, kind: Pod, metadata: {name: foreign, namespace: edge}, spec: {nodeName: two}}
---
{apiVersion: v1, kind: Node, metadata: {name: one}}
---
{apiVersion: v1, kind: Node, metadata: {name: two}}
`

func setUp(t *testing.T) (*apiserver.Server, client.Reader, *v1alpha1.IngressController) {
	t.Helper()
	server := apiserver.New(t)
	server.Apply(manifests)
	cluster, err := kube.Connect(server.Config(), apiserver.Namespace)
	program.Must(t, err)
	controller := &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: "a"}}
	program.Must(t, server.Client.Get(t.Context(), client.ObjectKeyFromObject(controller), controller))
	return server, cluster.Client, controller
}

func TestObserved(t *testing.T) {
	_, reader, controller := setUp(t)
	observed, err := read.Observed(t.Context(), reader, controller)
	program.Must(t, err)
	if observed.Service == nil || len(observed.LabelledServices) != 1 || observed.LabelledServices[0].Name != "retained" {
		t.Errorf("the Service is %v, and those with the label are %v", observed.Service, observed.LabelledServices)
	}
	if len(observed.Pods) != 1 || len(observed.Nodes) != 1 || observed.Nodes["one"] == nil {
		t.Errorf("the pods are %v, and their nodes %v", observed.Pods, observed.Nodes)
	}
	if !slices.Contains(observed.MissingGatewayKinds, "GatewayClass") {
		t.Errorf("the missing kinds are %q", observed.MissingGatewayKinds)
	}
}

func TestAnyRefusedReadFailsTheWhole(t *testing.T) {
	server, reader, controller := setUp(t)
	for _, resource := range []string{
		"services", "deployments", "pods", "nodes", "namespaces", "ingresses", "ingressclasses", "ingresscontrollers", "clusterroles",
	} {
		server.Forbid(resource)
		if observed, err := read.Observed(t.Context(), reader, controller); observed != nil || !apierrors.IsForbidden(err) {
			t.Errorf("without %s the error is %v", resource, err)
		}
		server.Allow(resource)
	}
}

const adoption = `
{apiVersion: portico.dev/v1alpha1, kind: IngressController, metadata: {name: b},
 spec: {namespace: edge, nginxCompatibility: true, className: nginx, publish: {serviceName: theirs, adoptService: true}}}
---
{apiVersion: v1, kind: Service, metadata: {name: theirs, namespace: edge}, spec: {type: LoadBalancer, selector: {app: nginx}}}
---
{apiVersion: v1, kind: Pod, metadata: {name: nginx, namespace: edge, labels: {app: nginx}},
 spec: {containers: [{name: c, args: [/nginx-ingress-controller, --configmap, $(POD_NAMESPACE)/settings]}]}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: edge}, data: {global-auth-url: "http://auth/"}}
---
{apiVersion: v1, kind: Service, metadata: {name: app, namespace: shop}, spec: {ports: [{port: 80}]}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: shop}, spec: {ingressClassName: nginx,
 rules: [{host: shop.example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: app, port: {number: 80}}}}]}}]}}
`

func TestAnAdoptionIsComparedWithTheNginxThatServesNow(t *testing.T) {
	server, reader, _ := setUp(t)
	server.Apply(adoption)
	controller := &v1alpha1.IngressController{}
	program.Must(t, server.Client.Get(t.Context(), client.ObjectKey{Name: "b"}, controller))
	observed, err := read.Observed(t.Context(), reader, controller)
	program.Must(t, err)
	if problems := fmt.Sprint(plan.Decide(observed).Problems); !strings.Contains(problems, `["shop/web:opens:global-auth-url"]`) {
		t.Errorf("the problems are %s", problems)
	}
}
