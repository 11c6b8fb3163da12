package diff_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/inspect/diff"
	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/kube/gitops"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

const (
	controllers = `
{apiVersion: portico.dev/v1alpha1, kind: IngressController, metadata: {name: public},
  spec: {engine: Traefik, nginxCompatibility: true, publish: {platform: AWS, scope: External}}}
---
{apiVersion: portico.dev/v1alpha1, kind: IngressController, metadata: {name: office},
  spec: {engine: Traefik, nginxCompatibility: true, publish: {platform: AWS, scope: Internal, allowedSourceRanges: [10.0.0.0/8]}}}`
	gateway = `{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, metadata: {name: edge, namespace: shop},
  spec: {gatewayClassName: envoy, listeners: [{name: web, port: 80, protocol: HTTP}]}}`
	policy = `{apiVersion: gateway.envoyproxy.io/v1alpha1, kind: SecurityPolicy, metadata: {name: login, namespace: shop}, spec: {}}`
	login  = "nginx.ingress.kubernetes.io/auth-url: 'https://login.example/verify?key=token'"
)

// ingress takes a rule in the form "HOST PATH SERVICE".
func ingress(name, class, rule, annotations string) string {
	parts := strings.Fields(rule)
	return fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, namespace: shop, annotations: {%s}}, spec: {ingressClassName: %s,
  rules: [{host: %q, http: {paths: [{path: %s, pathType: Prefix, backend: {service: {name: %s, port: {number: 80}}}}]}}]}}`,
		name, annotations, class, parts[0], parts[1], parts[2])
}

func app(class, annotations string) string {
	return ingress("app", class, "app.example / app", annotations)
}

func allow(ranges string) string {
	return "nginx.ingress.kubernetes.io/allowlist-source-range: '" + ranges + "'"
}

func route(rules string) string {
	return `{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {name: app, namespace: shop},
  spec: {parentRefs: [{name: edge}], hostnames: [app.example], rules: [{backendRefs: [{name: app, port: 80}]}, ` + rules + `]}}`
}

func service(annotations, spec string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: db, namespace: shop, annotations: {%s}}, spec: {ports: [{port: 5432}], %s}}`,
		annotations, spec)
}

func record(address string) string {
	return `{apiVersion: externaldns.k8s.io/v1alpha1, kind: DNSEndpoint, metadata: {name: nas, namespace: shop},
  spec: {endpoints: [{dnsName: nas.example, recordType: A, targets: [` + address + `]}]}}`
}

func tree(t testing.TB, documents []string) diff.Tree {
	t.Helper()
	text := strings.Join(documents, "\n---\n")
	if !strings.Contains(text, "IngressController") {
		text += "\n---\n" + controllers
	}
	files := store.NewFiles(gitops.Read(gitops.Options{Paths: []string{"-"}}, strings.NewReader(text)))
	snapshot := doctor.Read(t.Context(), doctor.Source{Store: store.OfFiles(files, "portico-system"), FromFiles: true}, time.Time{})
	return diff.Tree{Root: "test", Objects: files.Objects, Model: snapshot.Topology(), Report: doctor.Diagnose(snapshot, doctor.Suppression{})}
}

func TestChanges(t *testing.T) {
	type files = []string
	const balancer, internal = "type: LoadBalancer", "service.beta.kubernetes.io/azure-load-balancer-internal: 'true'"
	admin := ingress("admin", "public", "app.example /admin app", login)
	wildcard := ingress("all", "public", "*.example / app", "")
	var out strings.Builder
	for _, test := range []struct {
		name     string
		from, to files
	}{
		{"a public name appears", nil, files{app("public", login)}},
		{"an internal name appears", nil, files{app("office", "")}},
		{"a name goes", files{app("public", "")}, nil},
		{"an Ingress is renamed", files{app("public", login)}, files{ingress("web", "public", "app.example / app", login)}},
		{"a name becomes public", files{app("office", "")}, files{app("public", "")}},
		{"a name becomes internal", files{app("public", "")}, files{app("office", "")}},
		{"a name moves between controllers that are not known", files{app("inner", "")}, files{app("outer", "")}},
		{"a second Ingress opens the same backend", files{app("office", login)}, files{app("office", login), ingress("web", "public", "app.example / app", "")}},
		{"a path leads elsewhere", files{app("public", "")}, files{ingress("app", "public", "app.example / admin", "")}},
		{"a guard is dropped", files{app("public", login)}, files{app("public", "")}},
		{"a guard is gained", files{app("public", "")}, files{app("public", login)}},
		{"a guard goes with its Ingress", files{app("public", ""), admin}, files{app("public", "")}},
		{"a guarded backend goes", files{app("public", ""), ingress("admin", "public", "app.example /admin admin", login)}, files{app("public", "")}},
		{"a longer path cuts into a guarded one", files{admin}, files{admin, ingress("api", "public", "app.example /admin/api app", "")}},
		{"a wildcard takes over from a guarded host", files{wildcard, app("public", login)}, files{wildcard}},
		{"an allow-list grows", files{app("public", allow("10.0.0.0/16"))}, files{app("public", allow("10.0.0.0/8"))}},
		{"an allow-list shrinks", files{app("public", allow("10.0.0.0/8"))}, files{app("public", allow("10.0.0.0/16"))}},
		{"an allow-list is written in another way", files{app("public", allow("10.0.0.0/8"))}, files{app("public", allow("10.128.0.0/9, 10.0.0.0/9"))}},
		{"an allow-list takes everyone", files{app("public", allow("10.0.0.0/8"))}, files{app("public", allow("10.0.0.0/8,0.0.0.0/0"))}},
		{"another controller's guard is dropped", files{app("alb", "alb.ingress.kubernetes.io/auth-type: oidc")}, files{app("alb", "")}},
		{"a Gateway's policy goes", files{gateway, route(""), policy}, files{gateway, route("")}},
		{
			"a rule for some requests appears",
			files{gateway, route("")},
			files{gateway, route("{matches: [{headers: [{name: X-Debug, value: token}]}], backendRefs: [{name: debug, port: 80}]}")},
		},
		{"a Service gets a load balancer", files{service("", "")}, files{service("", balancer)}},
		{"a load balancer is no longer internal", files{service(internal, balancer)}, files{service("", balancer)}},
		{"a load balancer loses its ranges", files{service("", balancer+", loadBalancerSourceRanges: [192.0.2.0/24]")}, files{service("", balancer)}},
		{"a controller's ranges grow", files{controllers}, files{strings.Replace(controllers, "10.0.0.0/8", "0.0.0.0/0", 1)}},
		{"a controller's ranges are left out, and stay", files{controllers}, files{strings.Replace(controllers, ", allowedSourceRanges: [10.0.0.0/8]", "", 1)}},
		{"a record gets a public address", files{record("10.0.0.5")}, files{record("192.0.2.5")}},
		{"a record moves", files{record("10.0.0.5")}, files{record("10.0.0.6")}},
	} {
		from, to := tree(t, test.from), tree(t, test.to)
		describe(&out, test.name, diff.Compare(from, to).Changes)
		if same := diff.Compare(to, tree(t, test.to)); len(same.Changes)+len(same.Findings)+same.Mended > 0 {
			t.Errorf("%s: a tree differs from itself: %+v", test.name, same)
		}
	}
	if strings.Contains(out.String(), "token") {
		t.Error("a value that may be secret is shown")
	}
	golden.Check(t, "testdata/changes.golden", out.String())
}

func TestABrokenManifestOnEitherSideIsNotChecked(t *testing.T) {
	whole, broken := tree(t, []string{app("public", login)}), tree(t, []string{strings.Replace(app("public", login), "spec: {", "spec: {{", 1)})
	if result := diff.Compare(whole, broken); len(result.NotChecked) == 0 || len(result.Findings) != 1 {
		t.Errorf("a manifest breaks: %+v", result)
	}
	if result := diff.Compare(broken, whole); len(result.NotChecked) == 0 || result.Mended != 1 {
		t.Errorf("a manifest is mended: %+v", result)
	}
}

func BenchmarkCompare(b *testing.B) {
	for name, shape := range map[string]struct {
		count int
		rule  string
	}{"Hosts": {5000, "h%d.example / app"}, "Paths": {1000, "app.example /p%d app"}} {
		b.Run(name, func(b *testing.B) {
			var documents []string
			for i := range shape.count {
				documents = append(documents, ingress(fmt.Sprint("i", i), "public", fmt.Sprintf(shape.rule, i), login))
			}
			from := tree(b, documents)
			documents[0] = strings.Replace(documents[0], login, "", 1)
			to := tree(b, documents)
			for b.Loop() {
				if changes := diff.Compare(from, to).Changes; len(changes) != 1 {
					b.Fatal(changes)
				}
			}
		})
	}
}
