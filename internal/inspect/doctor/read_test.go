package doctor_test

import (
	"context"
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
)

// selective is a Gateway whose listener excludes the namespace of the route.
const selective = `
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: net}
spec:
  gatewayClassName: envoy
  listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {team: ops}}}}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: app, namespace: shop}
spec: {parentRefs: [{name: edge, namespace: net}], hostnames: [app.home.example]}
`

func TestAMisspeltKindIsReported(t *testing.T) {
	report := diagnose(t, asFiles(edit(t, selective, "kind: HTTPRoute", "kind: httproute")), doctor.Suppression{OptionalRights: true})
	want(t, report, "ManifestBroken httproute/shop/app: gateway.networking.k8s.io/v1 has no such kind; write HTTPRoute")
}

func TestAListenersSelectorNeedsTheNamespace(t *testing.T) {
	const namespace = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"
	want(t, diagnose(t, asFiles(selective+namespace), doctor.Suppression{}), "RouteNotAccepted HTTPRoute/shop/app: the listener on the port 80")
	report := diagnose(t, asFiles(selective), doctor.Suppression{})
	want(t, report)
	if len(report.Skipped) != 1 || report.Skipped[0].Subject() != "routes" {
		t.Errorf("skipped: %v", report.Skipped)
	}
}

func TestForbiddenNamespacesAreNotTakenForARefusal(t *testing.T) {
	const accepted = `status: {parents: [{parentRef: {name: edge, namespace: net}, conditions: [{type: Accepted, status: "True"}]}]}`
	server, from := inCluster(t, "")
	server.InstallCRD("gateway.networking.k8s.io", "Gateway", "gateways", "v1")
	server.InstallCRD("gateway.networking.k8s.io", "HTTPRoute", "httproutes", "v1")
	server.Forbid("namespaces")
	server.Apply(selective + accepted)
	want(t, diagnose(t, from, doctor.Suppression{})) // The verdict can only be on the one listener.

	server.Apply(edit(t, selective, "listeners: [", "listeners: [{name: other, port: 8080, protocol: HTTP}, ") + accepted)
	want(t, diagnose(t, from, doctor.Suppression{}), "? routes: cannot list namespaces")
	want(t, diagnose(t, from, doctor.Suppression{OptionalRights: true}))
}

func TestAUserOfOneNamespaceSeesThatOne(t *testing.T) {
	server, from := inCluster(t, edit(t, healthy(t), "service: {name: web", "service: {name: wbe"))
	server.Intercept(func(_ context.Context, request apiserver.Request) error {
		if request.Resource != "" && request.Namespace != "shop" {
			return apierrors.NewForbidden(schema.GroupResource{Resource: request.Resource}, "", errors.New("no role"))
		}
		return nil
	})
	from.Fallback = "shop"
	snapshot := doctor.Read(t.Context(), from, now)
	if snapshot.Unseen(object.Service, "shop") != nil || snapshot.Unseen(object.Service, "") == nil || snapshot.Unseen(object.IngressClass, "") == nil {
		t.Error("what is known is not the namespace's objects alone")
	}
	report := doctor.Diagnose(snapshot, doctor.Suppression{})
	if len(report.Findings) != 1 || report.Findings[0].Code != doctor.ServiceMissing || len(report.NotChecked) == 0 {
		t.Errorf("got %+v", report)
	}
}
