package controller_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

func TestAnIngressRouteFollowsTraefiksService(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.InstallCRD("traefik.io", "IngressRoute", "ingressroutes", "v1alpha1")
		putRoute := func(match string) {
			r.Apply(fmt.Sprintf(`{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: one, namespace: apps}, spec: {routes: [{match: %q}]}}`, match))
			parttest.Advance(12 * time.Minute)
		}
		putService := func(name, application, address string) {
			r.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s, namespace: apps, labels: {app: %s}},
  spec: {ports: [{name: web, port: 80}], externalIPs: [%s]}}`, name, application, address))
			parttest.Advance(time.Minute)
		}
		r.putTarget("lan", "staleAfter: 5m, select: {kinds: [IngressRoute]}")
		putRoute("Host(`one.apps.example`)")
		r.wantHosts(settled, "lan", "")
		putService("first", "traefik", "192.0.2.1")
		r.wantAddress("one", "192.0.2.1")

		// Neither a second candidate nor a broken rule takes the name away, however long they last.
		putService("second", "traefik", "192.0.2.2")
		putRoute("Host(`one.apps.example`)")
		r.wantAddress("one", "192.0.2.1")
		putService("first", "other", "192.0.2.1")
		r.wantAddress("one", "192.0.2.2")
		putRoute("Host(`one.apps.example`")
		r.wantAddress("one", "192.0.2.2")
		putRoute("Host(`one.apps.example`)")
		putRoute("!Host(`one.apps.example`)")
		r.wantHosts(settled, "lan", "")
	})
}

func TestIngressRoutesWithATargetAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.InstallCRD("traefik.io", "IngressRoute", "ingressroutes", "v1alpha1")
		r.Apply(`{apiVersion: v1, kind: Service, metadata: {name: traefik, namespace: apps}, spec: {ports: [{name: web, port: 80}], externalIPs: [192.0.2.1]}}`)
		for name, annotation := range map[string]string{"aimed": "target: 192.0.2.7", "plain": "ttl: 5m", "blank": `target: ""`} {
			r.Apply(fmt.Sprintf(`{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, spec: {routes: [{match: 'Host("%s.apps.example")'}]},
  metadata: {name: %[1]s, namespace: apps, annotations: {external-dns.kubernetes.io/%s}}}`, name, annotation))
		}
		r.putTarget("lan", "select: {kinds: [IngressRoute], ingressRoutes: WithTarget}")
		r.wantHosts(time.Minute, "lan", "aimed")
	})
}
