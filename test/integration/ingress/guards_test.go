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
