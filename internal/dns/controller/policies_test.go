package controller_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

// removed is long enough for a removal that nothing holds back.
const removed = 5 * time.Minute

func (r *rig) reserve(action, selector string) {
	r.Apply(fmt.Sprintf(`{apiVersion: portico.dev/v1alpha1, kind: ExposurePolicy, metadata: {name: teams},
  spec: {action: %s, hosts: [{domains: [shop.apps.example, pay.apps.example], namespaceSelector: %s}]}}`, action, selector))
}

func (r *rig) labelNamespace(team string) {
	r.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: apps, labels: {team: %s}}}`, team))
}

const shopTeam = "{matchLabels: {team: shop}}"

func TestPublishingObeysReservedHosts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.labelNamespace("guest")
		r.putTarget("lan", `nameTemplate: "{{.Name}}.apps.example"`)
		r.putIngresses("shop", "myshop")
		r.reserve("Warn", shopTeam)
		r.wantHosts(removed, "lan", "myshop shop")

		r.reserve("Deny", shopTeam)
		parttest.Advance(time.Second)
		r.Apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: pay, namespace: apps},
  spec: {rules: [{}]}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}`)
		r.wantHosts(removed, "lan", "myshop")
		if events := r.Events("pay"); !slices.ContainsFunc(events, func(event string) bool {
			return strings.Contains(event, "HostReserved") && strings.Contains(event, "spec.hosts of the ExposurePolicy teams")
		}) {
			t.Errorf("the Events are %q", events)
		}

		if events := r.Events("shop"); strings.Contains(strings.Join(events, " "), "PolicyUnknown") {
			t.Errorf("the Events are %q", events)
		}

		r.labelNamespace("shop")
		r.wantHosts(settled, "lan", "myshop pay shop")
	})
}

func TestABrokenRuleKeepsNoReservedName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.InstallCRD("traefik.io", "IngressRoute", "ingressroutes", "v1alpha1")
		r.labelNamespace("guest")
		r.putTarget("lan", "select: {kinds: [IngressRoute]}")
		r.Apply(`{apiVersion: traefik.io/v1alpha1, kind: IngressRoute, metadata: {name: one, namespace: apps, annotations: {portico.dev/target: 192.0.2.1}},
  spec: {routes: [{match: 'Host("shop.apps.example") || Host("own.apps.example")'}, {match: "Host("}]}}`)
		r.wantHosts(removed, "lan", "own shop")
		r.reserve("Deny", shopTeam)
		r.wantHosts(removed, "lan", "own")
	})
}

func TestWhatCannotBeJudgedIsNeitherPublishedNorRemoved(t *testing.T) {
	for name, obscure := range map[string]func(*rig){
		"policies":   func(r *rig) { r.Forbid("exposurepolicies") },
		"namespaces": func(r *rig) { r.Forbid("namespaces") },
		"selector":   func(r *rig) { r.reserve("Deny", "{matchExpressions: [{key: team, operator: Near}]}") },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := start(t, "lan")
				r.labelNamespace("shop")
				r.reserve("Deny", shopTeam)
				r.putTarget("lan", "staleAfter: 1m")
				r.putIngresses("shop")
				r.wantHosts(settled, "lan", "shop")

				r.stop()
				parttest.Advance(time.Minute)
				obscure(r)
				r.putIngresses("pay")
				r.run()
				r.wantHosts(removed, "lan", "shop")

				r.Allow("exposurepolicies")
				r.Allow("namespaces")
				r.reserve("Deny", shopTeam)
				r.wantHosts(removed, "lan", "pay shop")
			})
		})
	}
}

func TestPublishingNeedsNoExposurePolicyCRD(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.Delete(&apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "exposurepolicies.portico.dev"}})
		r.putTarget("lan", "")
		r.putIngresses("shop")
		r.wantHosts(settled, "lan", "shop")
		r.WantCondition(target("lan"), "Ready=True/Published")
		r.Delete(ingress("shop"))
		r.wantHosts(removed, "lan", "")
	})
}
