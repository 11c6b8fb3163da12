package controller_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

const otherTarget = `{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: other}, spec: {owner: home, builtin: {}, domains: [other.example]}}`

func (r *rig) point(name, host, target string) {
	r.Apply(fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress,
  metadata: {name: %s, namespace: apps, annotations: {portico.dev/target: %s}}, spec: {rules: [{host: %q}]}}`, name, target, host))
}

func TestOneOfSeveralTargetsFollowsAliasesOutOfItsDomains(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.Apply(otherTarget)
		r.point("edge", "edge.other.example", "pool.lb.third.example")
		r.point("pool", "*.lb.third.example", "192.0.2.1")
		r.putTarget("lan", "")
		want := func(address string) {
			t.Helper()
			r.wantHosts(settled, "lan", "web")
			r.wantAddress("web", address)
		}
		r.wantHosts(settled, "lan", "")
		r.point("web", "web.apps.example", "edge.other.example")
		want("192.0.2.1")
		r.point("pool", "*.lb.third.example", "192.0.2.2")
		want("192.0.2.2")
		r.point("exact", "pool.lb.third.example", "192.0.2.3")
		want("192.0.2.3")

		// What changes while nothing points at it must count once something does again.
		r.point("web", "web.apps.example", "192.0.2.9")
		want("192.0.2.9")
		parttest.Advance(5 * time.Minute)
		r.point("exact", "moved.third.example", "192.0.2.3")
		r.point("pool", "*.lb.third.example", "192.0.2.4")
		want("192.0.2.9")
		r.point("web", "web.apps.example", "edge.other.example")
		want("192.0.2.4")
	})
}

func TestOneOfSeveralTargetsSeesNamesComeAndGo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.Apply(otherTarget)
		r.putTarget("lan", "")
		r.putIngresses("stays")
		r.point("web", "web.other.example", "192.0.2.1")
		r.wantHosts(settled, "lan", "stays")
		r.point("web", "WEB.apps.example.", "192.0.2.1")
		r.wantHosts(settled, "lan", "stays web")
		r.point("web", "web.other.example", "192.0.2.1")
		r.wantHosts(time.Minute, "lan", "stays")

		r.point("bad", "not a name", "192.0.2.1")
		r.wantHosts(settled, "lan", "stays")
		if problems := parttest.Get(r.Cluster, target("lan")).Status.Problems; len(problems) != 1 {
			t.Errorf("with a name that is in no domain, the problems are %v", problems)
		}
		r.putTarget("lan", `nameTemplate: "{{.Name}}.apps.example", nameTemplateAlways: true`)
		r.wantHosts(settled, "lan", "bad stays web")
	})
}
