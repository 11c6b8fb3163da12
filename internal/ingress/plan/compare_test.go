package plan_test

import (
	"fmt"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/ingress/plan"
	"github.com/portico-k8s/portico/internal/ingress/workload"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
)

// asImported are the fields that stand for nginx's defaults.
const asImported = "className: edge\ntls: {hsts: {maxAge: 1h}}\nhttp: {maxBodySize: 1Mi}\n"

func with(o *plan.Observed, ingresses ...*networkingv1.Ingress) *plan.Observed {
	o.Referenced = enginetest.Objects(ingresses...)
	for _, ingress := range ingresses {
		o.Ingresses = append(o.Ingresses, *ingress)
	}
	return o
}

func TestAChangeOfEngineStopsWithAnExample(t *testing.T) {
	const office = "config: {whitelist-source-range: 10.0.0.0/8}\n"
	change := func(after string) *plan.Observed {
		return with(edited(t, onNginx+asImported+office, onTraefik+asImported+after),
			enginetest.Ingress("a/1", "h/ Prefix app"), enginetest.Ingress("b/2", "i/ Prefix app"))
	}
	stopped := change("")
	wantProblem(t, stopped, "nothing is changed, because under Traefik https://h/ from 203.0.113.9 was refused (403, by whitelist-source-range), "+
		"and would be served by a/app:80 as / (Ingress a/1, b/2). Set whitelist-source-range in config, "+
		`or add to acceptDifferences: ["a/1:opens:whitelist-source-range", "b/2:opens:whitelist-source-range"]`)
	if changes := plan.Decide(stopped).Changes; len(changes) > 0 {
		t.Errorf("it changes %v all the same", changes)
	}
	wantProblem(t, change(office), "")
	wantProblem(t, change(`acceptDifferences: ["a/1:opens:whitelist-source-range"]`), `(Ingress b/2)`)
	for _, accepts := range []string{
		`acceptDifferences: ["a/1:opens:whitelist-source-range", "b/2:opens:whitelist-source-range"]`, "acceptIgnoredAnnotations: [whitelist-source-range]",
	} {
		if wantProblem(t, change(accepts), ""); !strings.Contains(widenings(change(accepts)), "https://h/ from 203.0.113.9 was refused") {
			t.Errorf("with %s it widens only by %q", accepts, widenings(change(accepts)))
		}
	}
}

func TestARequestThatWouldFailStopsItToo(t *testing.T) {
	o := with(edited(t, onNginx+asImported+"nginxFlags: {default-backend-service: a/admin}", onTraefik+asImported), enginetest.Ingress("a/1", "h/ Prefix app"))
	wantProblem(t, o, plan.ReasonRequestsDiffer)
	wantProblem(t, o, "Set providers.kubernetesingressnginx.defaultbackendservice in config")
}

func TestAGuardThatWouldBeIgnoredStopsItEvenWhileItsServiceIsMissing(t *testing.T) {
	o := with(edited(t, compatible+asImported, "nginxCompatibility: false\n"+asImported), enginetest.Ingress("a/1", "h/ Prefix gone", "auth-url: http://auth/"))
	if problems := fmt.Sprint(plan.Decide(o).Problems); !strings.Contains(problems, `["a/1:auth-url"]`) {
		t.Errorf("the problems are %s", problems)
	}
}

func TestWhatTheSidecarLetsGoWidens(t *testing.T) {
	const office = "config: {whitelist-source-range: 10.0.0.0/16}"
	for after, want := range map[string]string{
		"": "no longer applies whitelist-source-range",
		"config: {whitelist-source-range: 10.0.0.0/8}":         "whitelist-source-range lets in more",
		"config: {whitelist-source-range: 10.0.0.0/24}":        "",
		office + "\nacceptDifferences: ['a/1:server-snippet']": "serves without a/1:server-snippet",
	} {
		if got := widenings(edited(t, compatible+office, compatible+after)); got != want {
			t.Errorf("%s: got %q, want %q", after, got, want)
		}
	}
}

func TestTheSidecarKeepsItsImageForWhoeverDoesNotKnowTheOperators(t *testing.T) {
	o := observed(t, compatible)
	o.SidecarImage = "example.test/portico:1"
	apply(o)
	for image, want := range map[string]int{"": 0, "example.test/portico:1": 0, "example.test/portico:2": 1} {
		o.SidecarImage = image
		changes := plan.Decide(o).Changes
		if len(changes) != want || (want == 1 && (changes[0].Action != reconcile.Update || changes[0].Ref.Kind != workload.Deployment)) {
			t.Errorf("with %q: got %v", image, changes)
		}
	}
	wantProblem(t, observed(t, compatible+"podTemplate: {spec: {containers: [{name: routes, $patch: delete}]}}"), "the container routes and its args must stay")
}
