//go:build integration

package ingress

import (
	"fmt"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// guardsNeedNoOperator stores Ingresses while no operator runs, and while a stranger asks for their paths without a pause.
func guardsNeedNoOperator(s *sandbox) {
	const stranger, friend = " from=127.3.0.5", " from=127.1.0.5"
	s.putBackends()
	running := s.open(s.name, spec{NginxCompatibility: new(true)}).runTraefik()
	s.operator.Kill()
	stored := running.replaceIngresses(0,
		enginetest.Ingress("red/site", "shop.example/ Prefix app"),
		enginetest.Ingress("blue/partners", "partners.example/ Prefix admin", "auth-tls-secret: blue/ca"))

	var asked atomic.Int64
	stop := harness.Throughout(func() error {
		for _, url := range []string{
			"http://shop.example/denied", "http://shop.example/waf", "http://shop.example/", "https://partners.example/", "https://partners.example/second",
		} {
			got, err := observe(s.Context(), running.listeners["web"], running.listeners["websecure"], enginetest.Request(url+stranger))
			if asked.Add(1); err != nil {
				return err
			} else if got.Result == traffic.Served && got.Backend != "red/app" {
				return fmt.Errorf("%s was %s", url, got)
			}
		}
		return nil
	})
	create := func(ingress *networkingv1.Ingress) *networkingv1.Ingress {
		ingress.Spec.IngressClassName = &s.name
		harness.Must(s, s.Client.Create(s.Context(), ingress))
		return ingress
	}
	create(enginetest.Ingress("blue/second", "partners.example/second Prefix admin"))
	create(enginetest.Ingress("blue/denied", "shop.example/denied Exact admin", "denylist-source-range: 127.3.0.0/16"))
	create(enginetest.Ingress("blue/rival", "shop.example/ Prefix api")) // Within the same second too, red/site counts as older.
	waf := create(enginetest.Ingress("blue/waf", "shop.example/waf Prefix admin", "enable-modsecurity: true"))
	running.waitOutcome("http://shop.example/waf"+friend, "refused (503)")
	running.waitOutcome("http://shop.example/denied"+friend, "served by blue/admin as /denied")
	running.waitOutcome("https://partners.example/second certificate=blue/ca"+friend, "served by blue/admin as /second")
	s.WaitEvent(waf, "PathsClosed", "enable-modsecurity")
	harness.Must(s, stop())
	s.Logf("%d requests meanwhile, and none got past a guard", asked.Load())

	site := stored[0]
	before := client.MergeFrom(site.DeepCopy())
	site.Annotations = map[string]string{routing.NginxPrefix + "auth-type": "basic", routing.NginxPrefix + "auth-secret": "users"}
	harness.Must(s, s.Client.Patch(s.Context(), site, before))
	running.waitOutcome("http://shop.example/"+friend, "refused (401)")
	running.waitOutcome("http://shop.example/ password=red/users"+friend, "served by red/app as /")
	s.Delete(read[corev1.Secret](s, "red", "users"))
	running.waitOutcome("http://shop.example/ password=red/users"+friend, "refused (503)")

	create(enginetest.Ingress("blue/holder", "held.example/ Prefix api"))
	running.waitOutcome("http://held.example/"+friend, "served by blue/api as /")
	before = client.MergeFrom(site.DeepCopy())
	site.Annotations, site.Spec.Rules[0].Host = nil, "held.example"
	harness.Must(s, s.Client.Patch(s.Context(), site, before))
	s.WaitEvent(site, "PathTaken", "held.example/")
	program.Eventually(s, func() error {
		if data := read[corev1.ConfigMap](s, s.name, "portico-"+s.name+".traefik-paths").Data; !strings.Contains(data["holders.json"], `"held.example/":"blue"`) {
			return fmt.Errorf("the ConfigMap holds %v", data)
		}
		return nil
	})
	running.waitOutcome("http://shop.example/"+friend, "served by blue/api as /")
	running.waitOutcome("http://held.example/"+friend, "served by blue/api as /")

	create(enginetest.Ingress("red/primary", "canary.example/ Prefix app"))
	create(enginetest.Ingress("red/canary", "canary.example/ Prefix api", "canary: true", "canary-weight: 100"))
	running.waitOutcome("http://canary.example/"+friend, "served by red/api as /")
}

// holdersKeepTheirPaths has a later namespace ask for another's paths under Traefik's own annotations.
func holdersKeepTheirPaths(s *sandbox) {
	const router, from = "traefik.ingress.kubernetes.io/router.", " from=127.1.0.5"
	s.putBackends()
	w := s.open(s.name, spec{
		NginxCompatibility: new(false), Config: map[string]string{"log.level": "FATAL", "providers.providersThrottleDuration": "100ms"},
	})
	running := w.runTraefik()
	create := func(name string, lines ...string) {
		ingress := enginetest.Ingress(name, lines...)
		ingress.Spec.IngressClassName = &s.name
		harness.Must(s, s.Client.Create(s.Context(), ingress))
	}
	create("red/held", "held.example/ Prefix app", "tie.example/ Prefix app", "down.example/ Prefix gone")
	create("red/held-admin", "held.example/admin Prefix app", "guarded.example/ Prefix app", router+"middlewares: closed@file")
	create("red/held-secure", "secure.example/ Prefix app", router+"entrypoints: websecure")
	create("red/held-typo", "typo.example/ Prefix app", router+"middleware: closed@file")
	// In one second too, red's count as older.
	create("blue/equal", "tie.example/ Prefix api")
	create("blue/high", "held.example/ Prefix api", "down.example/ Prefix api", "guarded.example/ Prefix api", "secure.example/ Prefix api",
		"typo.example/ Prefix api", "alone.example/ Prefix api", router+"priority: 2147483647")
	for _, scheme := range []string{"http", "https"} {
		// Both the provider and the sidecar have then seen the last Ingress.
		running.waitOutcome(scheme+"://alone.example/"+from, "served by blue/api as /")
		running.waitOutcome(scheme+"://down.example/"+from, "refused (503)")
	}
	for url, want := range map[string]string{
		"http://held.example/": "served by red/app as /", "https://held.example/x": "served by red/app as /x", "https://tie.example/": "served by red/app as /",
		"https://held.example/admin": "refused (404)", "http://guarded.example/": "refused (404)", "http://typo.example/": "refused (503)",
		"https://secure.example/": "served by red/app as /", "http://secure.example/": "served by blue/api as /",
	} {
		got, err := observe(s.Context(), running.listeners["web"], running.listeners["websecure"], enginetest.Request(url+from))
		harness.Must(s, err)
		s.want(url, got, want)
	}
	s.WaitEvent(read[networkingv1.Ingress](s, "blue", "high"), "PathTaken", "held.example/")
	s.Delete(read[networkingv1.Ingress](s, "red", "held"))
	running.waitOutcome("http://held.example/"+from, "served by blue/api as /")
}
