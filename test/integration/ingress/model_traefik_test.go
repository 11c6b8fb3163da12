//go:build integration

package ingress

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	reading "github.com/portico-k8s/portico/internal/ingress/read"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine"
	traefikengine "github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const requestsPerSet = 180

func TestTraefiksModel(t *testing.T) {
	configured := spec{
		NginxCompatibility: new(true), TrustedProxies: []string{frontProxy + "/32"},
		TLS:  v1alpha1.IngressTLS{MinVersion: v1alpha1.TLS13, HSTS: &v1alpha1.IngressHSTS{MaxAge: metav1.Duration{Duration: time.Hour}}},
		HTTP: v1alpha1.IngressHTTP{MaxBodySize: new(resource.MustParse("2Ki")), HideHeaders: []string{"X-Powered-By"}},
		Config: map[string]string{
			"global-allowed-response-headers": "X-Added", "block-cidrs": "127.2.0.0/16", "providers.kubernetesingressnginx.defaultBackendService": "red/api",
		},
		AcceptIgnoredAnnotations: []string{routing.NginxPrefix + "configuration-snippet"},
	}
	runInTurn(t, []scenario{
		{"plain", func(s *sandbox) { holdModel(s, 2000, runAuth(s), spec{NginxCompatibility: new(true)}) }},
		{"configured", func(s *sandbox) { holdModel(s, 1700, runAuth(s), configured) }},
		{"global-guards", func(s *sandbox) {
			auth := runAuth(s)
			holdModel(s, 800, auth, spec{
				NginxCompatibility: new(true), TrustedProxies: configured.TrustedProxies, HTTP: v1alpha1.IngressHTTP{RedirectToHTTPS: true},
				Config: map[string]string{"global-auth-url": auth, "whitelist-source-range": "127.1.0.0/16,127.3.0.0/16"},
			})
		}},
		{"default-server", func(s *sandbox) {
			holdModel(s, 500, runAuth(s), spec{
				NginxCompatibility: new(true), TrustedProxies: configured.TrustedProxies, HTTP: v1alpha1.IngressHTTP{RedirectToHTTPS: true},
				Config: map[string]string{"ssl-reject-handshake": "true", "providers.kubernetesingressnginx.defaultBackendService": "red/api"},
			})
		}},
		{"own-annotations", func(s *sandbox) {
			holdModel(s, 700, runAuth(s), spec{
				NginxCompatibility: new(false), HTTP: configured.HTTP, Config: map[string]string{"providers.providersThrottleDuration": "100ms"},
				AcceptIgnoredAnnotations: []string{routing.NginxPrefix + "allowlist-source-range", routing.NginxPrefix + "auth-type"},
			})
		}},
		{"admission", unreadGuardsAreRefused},
		{"review", holdReview},
		{"no-operator", guardsNeedNoOperator},
		{"own-holders", holdersKeepTheirPaths},
		{"global-sign-in", globalSignIn},
	})
}

func holdModel(s *sandbox, count int, authURL string, wanted spec) {
	s.putBackends()
	wanted.Config = labels.Merge(wanted.Config, map[string]string{"log.level": "ERROR"})
	running := s.open(s.name, wanted).runTraefik()
	if !*wanted.NginxCompatibility {
		running.admitGuards()
	}
	g := newGenerator(s, authURL,
		"tls", "tls", "tls|ssl-redirect: false", "force-ssl-redirect: true", "auth-tls-secret: NS/ca", "auth-tls-secret: NS/ca|auth-tls-verify-client: optional",
		"auth-url: "+authURL+"|auth-signin: https://login.example/", "enable-global-auth: false", "custom-headers: NS/headers", "from-to-www-redirect: true",
		"temporal-redirect: https://elsewhere.example/|temporal-redirect-code: 307", "rewrite-target: https://elsewhere.example/",
		"canary: true|canary-by-header: X-Canary",
		"configuration-snippet: return 200;", "enable-modsecurity: true", "proxy-request-buffering: off", "auth-realm: {{ fail \"no\" }} ║\u0085",
		"enable-cors: true|upstream-vhost: inner|limit-connections: 50|limit-rps: 1000|x-forwarded-prefix: /p|enable-access-log: false",
		"custom-http-errors: 418|default-backend: api", "traefik.ingress.kubernetes.io/router.priority: 30",
	)
	results := &tally{TB: s}
	for set := 0; results.total < count; set++ {
		ingresses := g.ingresses()
		if *wanted.NginxCompatibility {
			ingresses = append(ingresses, enginetest.Ingress("red/passes", pick(g, "pass.example", "pass.wild.example", "two.example")+"/ Prefix tls",
				"ssl-passthrough: true", pick(g, "tls", "allowlist-source-range: 127.1.0.0/16", "denylist-source-range: 127.1.0.0/16")))
		}
		if g.IntN(4) == 0 {
			ingresses = append(ingresses, enginetest.Ingress("blue/broken", "www.three.example/a Prefix app", "auth-tls-secret: blue/gone"))
		}
		ingresses = running.replaceIngresses(set, ingresses...)
		requests := g.requests(ingresses, requestsPerSet)
		for i := range requests {
			if requests[i].Host == "pass.example" || requests[i].Host == "pass.wild.example" || requests[i].Host == "two.example" {
				requests[i].TLSVersion = "" // It would be the backend's to refuse.
			}
		}
		results.check(running.model(ingresses), ingresses, requests, running.listeners["web"], running.listeners["websecure"])
	}
	results.wantVariety(count, "served", "refused", "refused 503")
}

// putBackends gives the generator's namespaces their objects, and runs a backend for each Service. The one called tls ends TLS itself.
func (s *sandbox) putBackends() {
	for _, namespace := range namespaces {
		create := func(object client.Object) {
			harness.Must(s, client.IgnoreAlreadyExists(s.Client.Create(s.Context(), object)))
		}
		named := func(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }
		objects := enginetest.Objects(enginetest.Ingress(namespace + "/any"))
		create(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}})
		create(&corev1.ConfigMap{ObjectMeta: named("headers"), Data: objects.ConfigMaps[namespace+"/headers"]})
		for _, name := range []string{"users", "ca"} {
			create(&corev1.Secret{ObjectMeta: named(name), Data: objects.Secrets[namespace+"/"+name]})
		}
		for _, name := range append(slices.Clone(enginetest.Services), "tls", "marker") {
			backend := httptest.NewUnstartedServer(echo(namespace + "/" + name))
			if s.Cleanup(backend.Close); name == "tls" {
				backend.StartTLS()
			} else {
				backend.Start()
			}
			create(&corev1.Service{ObjectMeta: named(name), Spec: corev1.ServiceSpec{ClusterIP: "None", Ports: []corev1.ServicePort{{Name: "http", Port: 80}}}})
			// Only a slice of names may lead to loopback.
			slice := &discoveryv1.EndpointSlice{
				ObjectMeta: named(name), AddressType: discoveryv1.AddressTypeFQDN,
				Endpoints: []discoveryv1.Endpoint{{
					Addresses: []string{"127.0.0.1"}, Conditions: discoveryv1.EndpointConditions{Ready: new(true), Serving: new(true)},
				}},
				Ports: []discoveryv1.EndpointPort{{Name: new("http"), Port: new(int32(backend.Listener.Addr().(*net.TCPAddr).Port))}},
			}
			slice.Labels = map[string]string{discoveryv1.LabelServiceName: name}
			s.Put(slice)
		}
	}
}

// replaceIngresses returns them as stored, once Traefik has loaded them. Two last Ingresses show that, for the provider and
// the sidecar: a watch keeps the order of the writes. No other Ingress has the backend marker, so a catch-all cannot answer in its place.
func (t *traefik) replaceIngresses(set int, ingresses ...*networkingv1.Ingress) []*networkingv1.Ingress {
	sentinel := t.deleteIngresses(set)
	// In this order their ages rank alike wherever a second ends, so a seed always gives the same routes.
	ingresses = traffic.Objects{Ingresses: ingresses}.OldestFirst()
	host := fmt.Sprintf("set%d.example", set)
	ingresses = append(ingresses, enginetest.Ingress("red/"+host, host+"/loaded/at/last Prefix marker",
		"allowlist-source-range: 0.0.0.0/0", "enable-global-auth: false", "traefik.ingress.kubernetes.io/router.priority: 1000"),
		enginetest.Ingress("red/closed-"+host, host+"/closed Prefix app", "enable-modsecurity: true", "traefik.ingress.kubernetes.io/router.priority: 1000"))
	for _, ingress := range ingresses {
		ingress.Spec.IngressClassName = &t.name
		harness.Must(t, t.Client.Create(t.Context(), ingress))
	}
	// The entry points change one after the other.
	for _, way := range []string{" from=127.1.0.5", " from=127.1.0.5 proxy=" + frontProxy} {
		t.waitOutcome("https://"+host+"/loaded/at/last"+way, "served by red/marker as /loaded/at/last")
		t.waitOutcome("https://"+host+"/closed"+way, "refused (503)")
	}
	return append(ingresses, sentinel)
}

// deleteIngresses waits until the sidecar has seen them all go, since a namespace keeps a path that it seems never to have left.
// A new Ingress shows that, and is returned.
func (t *traefik) deleteIngresses(set int) *networkingv1.Ingress {
	for _, namespace := range namespaces {
		harness.Must(t, t.Client.DeleteAllOf(t.Context(), &networkingv1.Ingress{}, client.InNamespace(namespace)))
	}
	name := fmt.Sprintf("emptied%dtimes", set)
	sentinel := enginetest.Ingress("red/"+name, name+".example/ Prefix app", "enable-modsecurity: true")
	sentinel.Spec.IngressClassName = &t.name
	harness.Must(t, t.Client.Create(t.Context(), sentinel))
	program.Eventually(t, func() error {
		routes, err := os.ReadFile(filepath.Join(t.routes, "ingresses.yaml"))
		if err != nil || !bytes.Contains(routes, []byte(name)) {
			return errors.Join(err, fmt.Errorf("the sidecar has no route for %s", name))
		}
		var paths corev1.ConfigMap
		err = t.Client.Get(t.Context(), client.ObjectKey{Namespace: t.name, Name: "portico-" + t.name + ".traefik-paths"}, &paths)
		if holders := paths.Data["holders.json"]; strings.Count(holders, "/") > strings.Count(holders, name) {
			return fmt.Errorf("paths are still held: %s", holders)
		}
		return client.IgnoreNotFound(err)
	})
	return sentinel
}

func (t *traefik) waitOutcome(request, want string) {
	t.Helper()
	program.Eventually(t, func() error {
		got, err := observe(t.Context(), t.listeners["web"], t.listeners["websecure"], enginetest.Request(request))
		if err == nil && got.String() != want {
			return fmt.Errorf("%s is %s, want %s", request, got, want)
		}
		return err
	})
}

// model is that of the pod which the operator has written.
func (t *traefik) model(ingresses []*networkingv1.Ingress) traffic.Model {
	template := t.deployment().Spec.Template
	pod := engine.Pod{Container: workload.EngineContainer(template), Sidecar: workload.Sidecar(template), ConfigMaps: map[string]map[string]string{}}
	var configMaps corev1.ConfigMapList
	harness.Must(t, t.Client.List(t.Context(), &configMaps, client.InNamespace(t.name)))
	for _, configMap := range configMaps.Items {
		pod.ConfigMaps[configMap.Name] = configMap.Data
	}
	objects, err := reading.Referenced(t.Context(), t.Client, ingresses)
	harness.Must(t, err)
	objects.Ingresses = ingresses
	return traefikengine.Engine{}.Model(t.controller(), pod, objects)
}
