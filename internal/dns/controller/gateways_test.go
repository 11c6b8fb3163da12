package controller_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

func TestIstiosNamesFollowTheServiceOfItsGateway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.InstallCRD("networking.istio.io", "Gateway", "gateways", "v1beta1")
		r.InstallCRD("networking.istio.io", "VirtualService", "virtualservices", "v1beta1")
		r.Apply(`{apiVersion: networking.istio.io/v1beta1, kind: Gateway, metadata: {name: edge, namespace: apps},
  spec: {selector: {istio: edge}, servers: [{port: {number: 80, protocol: HTTP}, hosts: [one.apps.example, two.apps.example]}]}}
---
{apiVersion: networking.istio.io/v1beta1, kind: VirtualService, metadata: {name: one, namespace: apps}, spec: {hosts: [one.apps.example], gateways: [edge]}}`)
		putService := func(namespace, label, address string) {
			r.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: edge, namespace: %s},
  spec: {selector: {app: proxy, istio: %s}, ports: [{port: 80}], externalIPs: [%s]}}`, namespace, label, address))
			parttest.Advance(12 * time.Minute)
		}
		r.putTarget("lan", "")
		r.wantHosts(settled, "lan", "")
		if watches := r.Watches("virtualservices") + r.Watches("gateways"); watches > 0 {
			t.Errorf("there are %d watches that no DNSTarget needs", watches)
		}
		r.putTarget("lan", "staleAfter: 5m, select: {kinds: [VirtualService]}")
		r.wantHosts(settled, "lan", "")
		putService("istio-system", "edge", "192.0.2.1")
		r.wantHosts(0, "lan", "one")

		// Another namespace's Service neither moves the name nor takes it away.
		putService("zoo", "edge", "192.0.2.2")
		r.wantAddress("one", "192.0.2.1")
		putService("istio-system", "other", "192.0.2.1")
		r.wantAddress("one", "192.0.2.2")

		// The marks name the Gateway, so a new process finds its records again.
		r.putTarget("lan", "select: {kinds: [VirtualService, Gateway]}")
		r.wantHosts(settled, "lan", "one two")
		r.stop()
		r.run()
		putService("zoo", "edge", "192.0.2.3")
		r.wantAddress("two", "192.0.2.3")
	})
}

func TestAGatewayIsPublishedOnlyWhenListed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.InstallCRD("gateway.networking.k8s.io", "Gateway", "gateways", "v1")
		putGateway := func(host string) {
			r.Apply(fmt.Sprintf(`{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge, namespace: apps},
  spec: {listeners: [{name: a, hostname: %s.apps.example}, {name: b}]}, status: {addresses: [{value: 192.0.2.1}]}}`, host))
		}
		putGateway("one")
		r.putTarget("lan", "")
		r.wantHosts(settled, "lan", "")
		r.putTarget("lan", "select: {kinds: [Gateway], gateways: [{name: other}]}")
		r.wantHosts(settled, "lan", "")
		r.putTarget("lan", "select: {kinds: [Gateway, HTTPRoute]}")
		r.wantHosts(settled, "lan", "one")
		putGateway("two")
		r.wantHosts(time.Hour, "lan", "two")
	})
}

// OpenShift serves Routes from an API server of its own.
func TestRoutesNeedNoCRD(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.InstallCRD("route.openshift.io", "Route", "routes", "v1")
		r.Intercept(func(_ context.Context, request apiserver.Request) error {
			if request.Name == "routes.route.openshift.io" {
				return apierrors.NewNotFound(schema.GroupResource{Resource: request.Resource}, request.Name)
			}
			return nil
		})
		putRoute := func(host string) {
			r.Apply(fmt.Sprintf(`{apiVersion: route.openshift.io/v1, kind: Route, metadata: {name: one, namespace: apps, annotations: {portico.dev/target: 192.0.2.1}},
  spec: {host: %s.apps.example}, status: {ingress: [{host: %[1]s.apps.example, conditions: [{type: Admitted, status: "True"}]}]}}`, host))
		}
		putRoute("one")
		r.putTarget("lan", "select: {kinds: [Route]}")
		r.wantHosts(settled, "lan", "one")
		putRoute("two")
		r.wantHosts(time.Hour, "lan", "two")
	})
}
