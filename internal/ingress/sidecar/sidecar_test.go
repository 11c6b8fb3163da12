package sidecar_test

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ingress/sidecar"
	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const manifests = `
{apiVersion: v1, kind: Secret, metadata: {name: users, namespace: shop}, data: {auth: YW5uOiRhcHIxJHg=}}
---
{apiVersion: v1, kind: Secret, metadata: {name: unused, namespace: shop}, data: {auth: Ym9iOiRhcHIxJHg=}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: web, namespace: shop, annotations: {nginx.ingress.kubernetes.io/auth-type: basic, nginx.ingress.kubernetes.io/auth-secret: users}}
spec: {ingressClassName: edge, rules: [{host: shop.example}], defaultBackend: {service: {name: app, port: {number: 80}}}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: theirs, namespace: shop}, spec: {ingressClassName: inner, rules: [{host: inner.example}]}}
`

func TestWhatCannotBeReadIsNeverTakenForMissing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, folder := apiserver.New(t), t.TempDir()
		server.Apply(manifests)
		server.Forbid("secrets")
		cluster, err := kube.Connect(server.Config(), apiserver.Namespace)
		program.Must(t, err)
		options := sidecar.Options{Settings: &traefik.Settings{Serving: v1alpha1.IngressServing{ClassName: "edge"}}, Directory: folder, Log: logr.Discard()}
		defer background.Go(t.Context(), func(ctx context.Context) {
			if err := sidecar.Run(ctx, store.OfCluster(cluster), options); err != nil {
				t.Error(err)
			}
		})()
		routes := func() string {
			parttest.Advance(2 * time.Minute)
			text, _ := os.ReadFile(filepath.Join(folder, "ingresses.yaml")) // It may be missing.
			return string(text)
		}
		if text := routes(); text != "" {
			t.Fatalf("before the Secrets could be read, it wrote %s", text)
		}
		server.Allow("secrets")
		written := routes()
		if !strings.Contains(written, "ann:$apr1$x") || strings.Contains(written, "bob") || strings.Contains(written, "inner") {
			t.Fatalf("it wrote %s", written)
		}
		server.SetDown(true)
		if text := routes(); text != written {
			t.Errorf("while the API server is down, it wrote %s", text)
		}
	})
}

func TestAnOlderIngressThatIsEditedTakesNoPathInThisPodOrTheNext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := apiserver.New(t)
		put := func(namespace, host string) {
			server.Apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: ` + namespace + `}, spec: {ingressClassName: edge,
  rules: [{host: ` + host + `, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: app, port: {number: 80}}}}]}}]}}`)
			parttest.Advance(time.Minute)
		}
		settings := &traefik.Settings{Serving: v1alpha1.IngressServing{ClassName: "edge"}}
		settings.Holders.Namespace, settings.Holders.Name = "edge", "paths"
		cluster, err := kube.Connect(server.Config(), apiserver.Namespace)
		program.Must(t, err)
		startPod := func() (folder string, stop func()) {
			folder = t.TempDir()
			return folder, background.Go(t.Context(), func(ctx context.Context) {
				if err := sidecar.Run(ctx, store.OfCluster(cluster), sidecar.Options{Settings: settings, Directory: folder, Log: logr.Discard()}); err != nil {
					t.Error(err)
				}
			})
		}
		wantServed := func(folder, namespace, not string) {
			t.Helper()
			parttest.Advance(time.Minute)
			text, err := os.ReadFile(filepath.Join(folder, "ingresses.yaml"))
			if err != nil || !strings.Contains(string(text), namespace+"-web-app-80@") || strings.Contains(string(text), not+"-web-app-80@") {
				t.Fatalf("want a route to %s and none to %s: %v: %s", namespace, not, err, text)
			}
		}
		server.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: paths, namespace: edge}}`)
		put("tenant", "tenant.example")
		put("shop", "shop.example")
		first, stop := startPod()
		parttest.Advance(time.Minute)
		put("tenant", "shop.example")
		wantServed(first, "shop", "tenant")
		stop()

		second, stop := startPod()
		wantServed(second, "shop", "tenant")
		put("shop", "other.example")
		put("shop", "shop.example") // It has given the path up.
		wantServed(second, "tenant", "shop")

		put("shop", "quiet.example")
		put("tenant", "tenant.example")
		stop()
		put("tenant", "quiet.example") // No pod sees this edit.
		third, stop := startPod()
		defer stop()
		wantServed(third, "shop", "tenant")
	})
}

func TestTheFirstPodTakesNoPathFromWhoeverServesItAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, folder := apiserver.New(t), t.TempDir()
		server.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: paths, namespace: edge},
  data: {seen.json: '{"version": 1, "holders": {"shop.example/seen": "stopped"}}'}}`)
		const backend = `pathType: Prefix, backend: {service: {name: app, port: {number: 80}}}`
		for _, namespace := range []string{"stopped", "running"} {
			server.Apply(`{apiVersion: v1, kind: Service, metadata: {name: app, namespace: ` + namespace + `}, spec: {ports: [{port: 80}]}}`)
			server.Apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: ` + namespace + `}, spec: {ingressClassName: edge,
  rules: [{host: shop.example, http: {paths: [{path: /, ` + backend + `}, {path: /seen, ` + backend + `}]}}]}}`)
			parttest.Advance(time.Minute)
		}
		server.Apply(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, endpoints: [{addresses: [192.0.2.1]}],
  metadata: {name: app, namespace: running, labels: {kubernetes.io/service-name: app}}}`)
		settings := &traefik.Settings{Serving: v1alpha1.IngressServing{ClassName: "edge"}, OnlyCloses: true}
		settings.Holders.Namespace, settings.Holders.Name = "edge", "paths"
		cluster, err := kube.Connect(server.Config(), apiserver.Namespace)
		program.Must(t, err)
		defer background.Go(t.Context(), func(ctx context.Context) {
			if err := sidecar.Run(ctx, store.OfCluster(cluster), sidecar.Options{Settings: settings, Directory: folder, Log: logr.Discard()}); err != nil {
				t.Error(err)
			}
		})()
		parttest.Advance(time.Minute)
		var record corev1.ConfigMap
		program.Must(t, cluster.Client.Get(t.Context(), settings.Holders, &record))
		if want := traefik.HoldersData(map[string]string{"shop.example/": "running", "shop.example/seen": "stopped"}); !maps.Equal(record.Data, want) {
			t.Errorf("the ConfigMap holds %v", record.Data)
		}
	})
}
