package diff_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/inspect/diff"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

// TestEdits applies pull requests to the files in testdata. Each edit is a list of old and new texts.
func TestEdits(t *testing.T) {
	const none diff.Effect = ""
	var out strings.Builder
	for _, test := range []struct {
		file, name string
		// want is the effect of the first change.
		want  diff.Effect
		edits []string
	}{
		{"nginx", "the global allow-list goes", diff.Widens, []string{"whitelist-source-range: 10.0.0.0/8", "keep-alive: '9'"}},
		{"nginx", "the global login goes", diff.Widens, []string{"global-auth-url: 'https://sso.example/a'", "keep-alive: '9'"}},
		{"nginx", "the global login asks for less", diff.MayWiden, []string{"sso.example/a", "sso.example/b"}},
		{"nginx", "anyone's header is believed", diff.Widens, []string{"worker-processes: '2'", "use-forwarded-headers: 'true'"}},
		{"nginx", "a snippet is set for all", diff.MayWiden, []string{"worker-processes: '2'", "server-snippet: 'satisfy any;'"}},
		{"nginx", "a harmless setting", none, []string{"worker-processes: '2'", "worker-processes: '4'"}},
		{"nginx", "a port is passed on", diff.MayWiden, []string{"'2222': 'shop/app:80'", "'2222': 'shop/db:5432'"}},
		{"nginx", "the controller gets a flag", diff.MayWiden, []string{"--election-id=a", "--default-backend-service=shop/db"}},
		{"nginx", "TLS is dropped", diff.Widens, []string{"tls: [{hosts: [app.example], secretName: app}],", ""}},
		{"nginx", "the redirect is dropped", diff.Widens, []string{"proxy-body-size: 1m", "ssl-redirect: 'false'"}},
		{"nginx", "a login asks for less", diff.MayWiden, []string{"?group=token", ""}},
		{"nginx", "a login asks for less, under a new name", diff.MayWiden, []string{"?group=token", "", "name: front", "name: web"}},
		{"nginx", "paths are rewritten", diff.MayWiden, []string{"proxy-body-size: 1m", "rewrite-target: /admin"}},
		{"nginx", "a body limit", none, []string{"proxy-body-size: 1m", "proxy-body-size: 2m"}},
		{"nginx", "a password is added", diff.Narrows, []string{
			"proxy-body-size: 1m", "auth-type: basic\n    nginx.ingress.kubernetes.io/auth-secret: users",
		}},
		{"nginx", "the Service selects other pods", diff.Widens, []string{"selector: {app: app}", "selector: {app: db}"}},
		{"nginx", "the Service leads to another port", diff.Widens, []string{"targetPort: http", "targetPort: 9090"}},
		{"nginx", "the Service leads to another host", diff.Widens, []string{"selector: {app: app}", "type: ExternalName, externalName: nas.example"}},
		{"nginx", "other pods take the label", diff.MayWiden, []string{"labels: {app: db}", "labels: {app: app}"}},
		{"nginx", "a Service that nothing leads to", none, []string{"selector: {app: db}", "selector: {app: other}"}},
		{"nginx", "a port is given by number", none, []string{"targetPort: http", "targetPort: 8080"}},
		{"nginx", "labels are renamed", none, []string{"{app: app}", "{name: app}"}},
		{"nginx", "the Service is renamed", none, []string{"name: app,", "name: web,"}},
		{"nginx", "images are bumped", none, []string{"app:1", "app:2", "v1.12.0", "v1.12.1"}},
		{"nginx", "the controller's Service gains a port", diff.MayWiden, []string{"port: 443}", "port: 443}, {name: metrics, port: 10254}"}},

		{"gateway", "a header's value", diff.MayWiden, []string{"value: token", "value: 'yes'"}},
		{"gateway", "a header is no longer needed", diff.MayWiden, []string{", headers: [{name: X-A, value: token}, {name: X-B, value: b}]", ""}},
		{"gateway", "headers are reordered", none, []string{"{name: X-A, value: token}, {name: X-B, value: b}", "{name: X-B, value: b}, {name: X-A, value: token}"}},
		{"gateway", "a route takes plain HTTP too", diff.Widens, []string{", sectionName: secure", ""}},
		{"gateway", "a route takes another port", diff.MayWiden, []string{"sectionName: secure", "sectionName: other"}},
		{"gateway", "a filter goes", diff.MayWiden, []string{"filters: [{type: ExtensionRef, extensionRef: {group: a.example, kind: Login, name: sso}}],", ""}},
		{"gateway", "a filter's object changes", diff.MayWiden, []string{"groups: [staff]", "groups: [all]"}},
		{"gateway", "a listener takes all namespaces", diff.MayWiden, []string{"from: Same", "from: All"}},
		{"gateway", "a grant is for every Service", diff.MayWiden, []string{", name: granted", ""}},
		{"gateway", "a policy is renamed and labelled", none, []string{"name: policy,", "name: sso, labels: {a: b},"}},
		{"gateway", "a policy's list is reordered", none, []string{"[10.0.0.0/8, 192.0.2.0/24]", "[192.0.2.0/24, 10.0.0.0/8]"}},
		{"gateway", "a policy gains an empty rule", diff.MayWiden, []string{"192.0.2.0/24]}}", "192.0.2.0/24]}}\n      - {}"}},
		{"gateway", "a policy's actions are swapped", diff.MayWiden, []string{"action: Deny", "action: Allow", "action: Allow", "action: Deny"}},

		{"traefik", "an allow-list grows", diff.Widens, []string{"10.0.0.0/16", "10.0.0.0/8"}},
		{"traefik", "an allow-list shrinks", diff.Narrows, []string{"10.0.0.0/16", "10.0.0.0/24"}},
		{"traefik", "the allow-list of a chart's route grows", diff.MayWiden, []string{"192.0.2.0/24", "0.0.0.0/0"}},
		{"traefik", "a login asks for less", diff.MayWiden, []string{"?group=token", ""}},
		{"traefik", "a route takes another login", diff.MayWiden, []string{"{name: staff}", "{name: anyone}"}},
		{"traefik", "a middleware goes", diff.Widens, []string{"{name: staff}, ", ""}},
		{"traefik", "a middleware is renamed", none, []string{"name: staff", "name: crew"}},
		{"traefik", "compression", none, []string{"compress: {}", "compress: {minResponseBodyBytes: 9}"}},
		{"traefik", "a user is added", diff.MayWiden, []string{"users: token", "users: token2"}},
		{"traefik", "an excluded path is let in", diff.MayWiden, []string{" && !PathPrefix(`/admin`)", ""}},
		{"traefik", "a header's value", diff.MayWiden, []string{"`X-Key`, `token`", "`X-Key`, `a`"}},
		{"traefik", "a pattern appears", diff.Widens, []string{"Path(`/health`)", "PathRegexp(`^/(health|debug)$`)"}},
		{"traefik", "a pattern for any folder appears", diff.Widens, []string{"Path(`/health`)", "PathRegexp(`[.]json$`)"}},
		{"traefik", "another entry point", diff.MayWiden, []string{"[inner]", "[inner, outer]"}},
		{"traefik", "TLS is dropped", diff.MayWiden, []string{"tls: {secretName: app}", ""}},
		{"traefik", "a rule is written in another order", none, []string{"Host(`app.example`) && Path(`/health`)", "Path(`/health`) && Host(`app.example`)"}},

		{"others", "Istio: a header's value", diff.MayWiden, []string{"exact: token", "prefix: t"}},
		{"others", "Istio: the redirect is dropped", diff.Widens, []string{"httpsRedirect: true", "httpsRedirect: false"}},
		{"others", "Istio: no client certificate", diff.MayWiden, []string{"mode: MUTUAL", "mode: SIMPLE"}},
		{"others", "Istio: a rewrite", diff.MayWiden, []string{"uri: /public", "uri: /"}},
		{"others", "OpenShift: plain HTTP", diff.Widens, []string{"Policy: Redirect", "Policy: Allow"}},
		{"others", "OpenShift: the allow-list grows", diff.Widens, []string{"ip_allowlist: 10.0.0.0/16", "ip_allowlist: 10.0.0.0/8"}},
		{"others", "a Router mirrors more", diff.MayWiden, []string{"{matchLabels: {edge: 'true'}}", "{}"}},
		{"others", "a Router goes live", diff.MayWiden, []string{"dryRun: true", "dryRun: false"}},
		{"others", "a Router waits longer", none, []string{"deleteAfter: 1m", "deleteAfter: 2m"}},
		{"others", "endpoints lead elsewhere", diff.MayWiden, []string{"10.1.1.1", "10.1.1.2"}},

		{"charts", "an image is bumped", none, []string{"tag: '1'", "tag: '2'"}},
		{"charts", "an interval", none, []string{"interval: 1h", "interval: 2h"}},
		{"charts", "a version", diff.MayWiden, []string{"version: 1.0.0", "version: 2.0.0"}},
		{"charts", "a class", diff.MayWiden, []string{"className: inner", "className: outer"}},
		{"charts", "values in a ConfigMap", diff.MayWiden, []string{"auth: on", "auth: off"}},
		{"charts", "encrypted variables", diff.MayWiden, []string{"data:token", "data:other"}},
		{"charts", "Argo CD's values", diff.MayWiden, []string{"login: true", "login: false"}},
		{"charts", "another ConfigMap", none, []string{"colour: red", "colour: blue"}},
	} {
		content, err := os.ReadFile("testdata/" + test.file + ".yaml")
		if err != nil {
			t.Fatal(err)
		}
		before := string(content)
		after := strings.NewReplacer(test.edits...).Replace(before)
		if after == before {
			t.Errorf("%s: %s: the edit changes nothing", test.file, test.name)
		}
		from := tree(t, []string{before})
		if len(from.Report.BrokenFiles()) > 0 {
			t.Fatal(from.Report.BrokenFiles())
		}
		changes := diff.Compare(from, tree(t, []string{after})).Changes
		if first := append(changes, diff.Change{})[0]; first.Effect != test.want {
			t.Errorf("%s: %s: the effect is %q, want %q", test.file, test.name, first.Effect, test.want)
		}
		describe(&out, test.file+": "+test.name, changes)
	}
	if strings.Contains(out.String(), "token") {
		t.Error("a value that may be secret is shown")
	}
	golden.Check(t, "testdata/edits.golden", out.String())
}

func describe(out *strings.Builder, name string, changes []diff.Change) {
	fmt.Fprintln(out, name)
	for _, change := range changes {
		fmt.Fprintf(out, "  %s %s %s%s %s: %s\n", change.Effect, change.Type, change.Name, change.Path, change.Object, change.Message)
	}
}
