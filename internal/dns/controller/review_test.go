package controller_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

// wantProblems demands one problem of the target lan for each fragment, in order.
func (r *rig) wantProblems(fragments ...string) {
	r.t.Helper()
	parttest.Advance(settled)
	problems := parttest.Get(r.Cluster, target("lan")).Status.Problems
	if len(problems) != len(fragments) {
		r.t.Fatalf("the problems are %+v, want %q", problems, fragments)
	}
	for i, problem := range problems {
		if !strings.Contains(fmt.Sprint(problem.Reason, " ", problem.Object, " ", problem.Message), fragments[i]) {
			r.t.Errorf("problem %d is %+v, want %q", i, problem, fragments[i])
		}
	}
}

func TestAReportFollowsTheOtherDNSTargets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan", "public")
		r.putTarget("lan", "")
		r.Apply(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: web, namespace: apps, annotations: {portico.dev/dns-targets: public}},
  spec: {rules: [{host: web.apps.example}]}, status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}`)
		r.wantProblems(`NoEffect Ingress/apps/web the annotation "portico.dev/dns-targets" names "public"`)
		if events := r.Events("web"); len(events) != 1 || !strings.Contains(events[0], "NoEffect") {
			t.Errorf("the Events are %q", events)
		}
		r.putTarget("public", "")
		r.wantProblems()
	})
}

func TestAGatewaysAnnotationsAreReviewedWhileItIsWatched(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startWithGateways(t)
		r.Apply(`{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: c, namespace: apps, annotations: {portico.dev/targt: x}}}`)
		r.putRoute("one", "a")
		r.wantProblems(`NoEffect Gateway/apps/c the annotation "portico.dev/targt" is unknown`)
		r.putGateway("c", "192.0.2.3")
		r.wantProblems()
		r.Apply(`{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: b, namespace: apps, annotations: {portico.dev/ttl: 5m}}}`)
		r.wantProblems("NoEffect Gateway/apps/b")
		r.deleteOf("HTTPRoute", "one")
		r.wantProblems()
	})
}

func TestATargetReportsItsOwnIdleFieldsAndAnnotations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.Apply(`{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: lan, annotations: {portico.dev/approve-removal: x}},
  spec: {owner: home, domains: [apps.example], router: {name: lan}, select: {ingressClasses: [public], serviceTypes: [LoadBalancer]}}}`)
		r.wantProblems("spec.select.serviceTypes has no effect", "did you mean portico.dev/approve-removals?")
	})
}
