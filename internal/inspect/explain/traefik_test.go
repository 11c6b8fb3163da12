package explain_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/explain"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

func traefikObjects(t *testing.T, names ...string) (all string) {
	for _, name := range names {
		text, err := os.ReadFile("testdata/traefik/" + name + ".yaml")
		must(t, err)
		all += string(text) + "---\n"
	}
	return all
}

// fromFiles spares the objects their endpoints and certificates.
func fromFiles(t *testing.T, text string) *doctor.Snapshot {
	from := read(t, text)
	from.FromFiles = true
	return doctor.Read(t.Context(), from, time.Now())
}

func TestTraefiksFindings(t *testing.T) {
	if found := doctor.Diagnose(fromFiles(t, traefikObjects(t, "working")), doctor.Suppression{}); len(found.Findings)+len(found.NotChecked) > 0 {
		t.Errorf("the working objects give %+v", found)
	}
	golden.Each(t, "testdata/traefik/faulty.yaml", func(t *testing.T, _ string) (out string) {
		for _, finding := range doctor.Diagnose(fromFiles(t, traefikObjects(t, "working", "faulty")), doctor.Suppression{}).Findings {
			out += fmt.Sprintln(finding.Code, finding.Object, finding.Cause)
		}
		return out
	})
}

func option(flags ...string) []string {
	const last = "            - --providers.kubernetesingress\n"
	return []string{last, last + "            - " + strings.Join(flags, "\n            - ") + "\n"}
}

// test/integration/traefik has more requests, under the options that these edit.
func TestTraefiksRules(t *testing.T) {
	noWorkload := []string{"kind: Deployment", "kind: StatefulSet"}
	onWeb := []string{"tls: {}, routes", "entryPoints: [web], routes"}
	tunnel := []string{"name: only-tls, namespace: apps", "name: only-tls, namespace: apps, annotations: {portico.dev/target: a.cfargotunnel.com}"}
	for _, test := range []struct {
		name, request string
		edits         []string
		state         explain.State
		fragment      string
	}{
		{"entry point and port", "site.example", nil, explain.Fine, "site.example /* with TLS on the entry point websecure (port 443)"},
		{"no TLS router", "http://only-tls.example", nil, explain.Broken, "there is only-tls.example /* with TLS on the entry point web (port 80)"},
		{"redirection", "http://private.example:81/a", nil, explain.Fine, "redirects to https://private.example/a"},
		{"against an Ingress", "https://mixed.example/api", nil, explain.Fine, "Ingress/apps/mixed: mixed.example /api"},
		{"chain", "https://guarded.example/api", nil, explain.Fine, "asks for a password of apps/users"},
		{"entry point's middleware", "http://private.example:9000", nil, explain.Fine, "lets in only 127.1.0.0/16"},
		{"unguarded on another entry point", "private.example", []string{"[private, old]", "[private, web]"}, explain.Fine, "entry point web (port 80)"},
		{"Ingress's middleware", "https://annotated.example", nil, explain.Fine, "Ingress/apps/annotated lets in only 127.1.0.0/16"},
		{"TCP middleware", "https://passed.example", nil, explain.Fine, "lets in only 127.1.0.0/16"},
		{"ClientIP and the others", "https://split.example", nil, explain.Fine, "IngressRoute/apps/rest: split.example"},
		{"dropped, and what follows", "https://weighted.example/api", nil, explain.Broken, "IngressRoute/apps/weighted: weighted.example"},
		{"other namespace allowed", "https://far-middleware.example", option("--providers.kubernetescrd.allowCrossNamespace"), explain.Fine, "lets in only"},
		{"ExternalName allowed", "https://external.example", option("--providers.kubernetescrd.allowExternalNameServices=true"), explain.Fine, "localhost"},
		{"class", "https://other-class.example", option("--providers.kubernetescrd.ingressClass=other"), explain.Fine, "Service/apps/site"},
		{"namespaces", "https://only-tls.example", option("--providers.kubernetescrd.namespaces=edge"), explain.Broken, "watches other namespaces"},
		{"v2 by option", "https://rejected.example", option("--core.defaultRuleSyntax=v2"), explain.Fine, "Service/apps/site"},
		{"v2 by image", "https://rejected.example", []string{"v3.7.1", "v2.11.2"}, explain.Fine, "Service/apps/site"},
		{"wildcard before v3.7", "https://a1.wild.example", []string{"v3.7.1", "v3.5.0"}, explain.Broken, "only from v3.7 on"},
		{"no API", "https://dashboard.example/api/version", []string{"--api.dashboard", "--ping"}, explain.Broken, "lacks --api"},
		{"forged header", "https://deep.example", option("--entryPoints.websecure.forwardedHeaders.insecure"), explain.Broken, "is not in force"},
		{"trusted proxy", "https://deep.example", option("--entryPoints.websecure.forwardedHeaders.trustedIPs=10.1.0.0/16"), explain.Skipped, "sent from 10.1"},
		{"file provider", "https://guarded.example", []string{"middlewares: [{name: lan}]},", "middlewares: [{name: lan@file}]},"}, explain.Skipped, "lan@file"},
		{
			"tie", "https://only-tls.example",
			[]string{
				"Host(`private.example`)", "Host(`only-tls.example`)", "[private, old]", "[websecure]",
				"tls: {}, routes: [{match: \"Host(`only-tls.example`)\", services: [{name: site", "routes: [{match: \"Host(`only-tls.example`)\", services: [{name: api",
			},
			explain.Unknown, "chooses by chance",
		},
		{"no workload", "https://guarded.example", noWorkload, explain.Skipped, "Traefik's options are not known"},
		{"options in a file", "https://far-service.example", option("--configFile=/etc/a.yaml"), explain.Unknown, "allowCrossNamespace"},
		{"HTTPS to a plain router", "https://only-tls.example", onWeb, explain.Broken, "no rule takes"},
		{"the same behind a tunnel", "https://only-tls.example", append(tunnel, onWeb...), explain.Unknown, "stands before"},
	} {
		t.Run(test.name, func(t *testing.T) {
			request, err := explain.ParseRequest(test.request)
			must(t, err)
			var all string
			var state explain.State
			for _, link := range explain.Follow(fromFiles(t, edited(t, traefikObjects(t, "working", "faulty"), test.edits...)), request).Links {
				if all += fmt.Sprintln(*link); link.Step == topology.StepRule {
					state = link.State
				}
			}
			if state != test.state || !strings.Contains(all, test.fragment) {
				t.Errorf("want the rule %s, and %q:\n%s", test.state, test.fragment, all)
			}
		})
	}
}
