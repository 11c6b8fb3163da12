package provider_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/diag"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/plugin"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/pulumi/internal/provider"
)

// engine keeps the warnings.
type engine struct{ warnings []string }

func (e *engine) Log(_ context.Context, _ diag.Severity, _ resource.URN, message string) error {
	e.warnings = append(e.warnings, message)
	return nil
}

func (*engine) LogStatus(context.Context, diag.Severity, resource.URN, string) error { return nil }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) (*provider.Provider, *engine) {
	t.Helper()
	messages := &engine{}
	p, err := provider.New(messages)
	must(t, err)
	return p, messages
}

func urn(kind string) resource.URN {
	return resource.URN("urn:pulumi:test::test::portico:index:" + kind + "::logical")
}

// properties reads YAML in which UNKNOWN is unknown and {SECRET: x} is a secret.
func properties(t *testing.T, text string) resource.PropertyMap {
	t.Helper()
	var values map[string]any
	must(t, yaml.Unmarshal([]byte(text), &values))
	var special func(any) (resource.PropertyValue, bool)
	special = func(value any) (resource.PropertyValue, bool) {
		if object, ok := value.(map[string]any); ok && object["SECRET"] != nil {
			return resource.MakeSecret(resource.NewPropertyValueRepl(object["SECRET"], nil, special)), true
		}
		text, _ := value.(string)
		return resource.MakeComputed(resource.NewProperty("")), text == "UNKNOWN"
	}
	return resource.NewPropertyMapFromMapRepl(values, nil, special)
}

func TestDiff(t *testing.T) {
	const ingress, target = "IngressController", "DNSTarget"
	p, messages := start(t)
	for _, test := range []struct{ kind, before, after, want string }{
		{ingress, "{}", "spec: {namespace: ingress, publish: {type: LoadBalancer, ports: {http: 80}}}", ""},
		{ingress, "{}", "spec: {image: null}", ""},
		{ingress, "{}", "spec: {engine: IngressNGINX, publish: {scope: Internal}}", "spec.engine:update spec.publish.scope:add"},
		{ingress, "{}", "spec: {namespace: edge, replicas: 1}", "delete-first spec.namespace:update-replace spec.replicas:update"},
		{ingress, "spec: {namespace: edge}", "{}", "delete-first spec.namespace:update-replace"},
		{ingress, "{}", "spec: {publish: {type: NodePort}}", "delete-first spec.publish.type:update-replace"},
		{ingress, "{}", "spec: {publish: {platform: AWS, scope: External}}", "delete-first spec.publish.platform:update-replace spec.publish.scope:add"},
		{ingress, "{}", "spec: {publish: {serviceName: web}}", "delete-first spec.publish.serviceName:add-replace"},
		{ingress, "spec: {publish: {serviceName: web}}", "{}", "delete-first spec.publish.serviceName:delete-replace"},
		{ingress, "name: old", "name: new", "name:update-replace"},
		{ingress, "{name: old, spec: {className: web}}", "{name: new, spec: {className: web}}", "delete-first name:update-replace"},
		{ingress, "{name: old, spec: {publish: {type: HostNetwork}}}", "{name: new, spec: {publish: {type: HostNetwork}}}", "delete-first name:update-replace"},
		{"ClusterDNS", "name: old", "name: new", "delete-first name:update-replace"},
		{"ExposurePolicy", "name: old", "name: new", "name:update-replace"},
		{ingress, "{}", "spec: {namespace: UNKNOWN}", "delete-first spec.namespace:update-replace"},
		{ingress, "{}", "spec: {replicas: UNKNOWN, publish: {addresses: [UNKNOWN]}}", "spec.publish.addresses:add spec.replicas:update"},
		{ingress, "spec: {config: {a: b}}", "spec: {config: UNKNOWN}", "spec.config:update"},
		{ingress, "spec: {namespace: edge}", "spec: UNKNOWN", "spec:update warning"},
		{ingress, "spec: {publish: {serviceName: web}}", "spec: {publish: UNKNOWN}", "spec.publish:update warning"},
		{ingress, "name: old", "name: UNKNOWN", "name:update warning"},
		{ingress, "spec: {namespace: edge}", "spec: {namespace: {SECRET: edge}}", "spec.namespace:update"},
		{ingress, "spec: {SECRET: {config: {a: b}}}", "spec: {SECRET: {config: {a: b}}}", ""},
		{ingress, "spec: {SECRET: {namespace: a}}", "spec: {SECRET: {namespace: b}}", "delete-first spec:update-replace"},
		{target, "spec: {owner: a, builtin: {}}", "spec: {owner: b, builtin: {}}", "delete-first spec.owner:update-replace"},
		{target, "spec: {router: {name: a}}", "spec: {router: {name: b}}", "spec.router.name:update"},
		{target, "spec: {router: {name: a}}", "spec: {router: {name: UNKNOWN}}", "spec.router.name:update"},
		{target, "spec: {builtin: {}}", "spec: {webhook: {}}", "delete-first spec.builtin:delete-replace spec.webhook:add-replace"},
		{"Secret", "data: {a: b}", "{namespace: other, data: {a: c}}", "data:update namespace:update-replace"},
		{"Installation", "chartVersion: 0.0.1", "{}", "chartVersion:update"},
		{"Installation", "status: failed", "{}", "status:update"},
		{"Installation", "{}", "namespace: other", "delete-first namespace:update-replace"},
	} {
		messages.warnings = nil
		result, err := p.Diff(t.Context(), plugin.DiffRequest{URN: urn(test.kind), OldOutputs: properties(t, test.before), NewInputs: properties(t, test.after)})
		must(t, err)
		var got []string
		for path, change := range result.DetailedDiff {
			got = append(got, path+":"+change.Kind.String())
		}
		if slices.Sort(got); result.DeleteBeforeReplace {
			got = slices.Insert(got, 0, "delete-first")
		}
		if len(messages.warnings) > 0 {
			got = append(got, "warning")
		}
		if strings.Join(got, " ") != test.want || (result.Changes == plugin.DiffNone) != (test.want == "") {
			t.Errorf("%s from %s to %s: got %q (%v), want %q", test.kind, test.before, test.after, got, result.Changes, test.want)
		}
	}
}

func TestCheck(t *testing.T) {
	p, _ := start(t)
	for _, test := range []struct{ kind, inputs, want string }{
		{"IngressController", "spec: {replicas: 1, config: {a: \"line\\n---\\nline\"}}", ""},
		{"IngressController", "spec: {replicas: UNKNOWN}", ""},
		{"IngressController", "spec: {replcas: 1}", `unknown field "spec.replcas"`},
		{"IngressController", "replicas: 1", "no such input"},
		{"IngressController", "spec: text", "must be of type object, not string"},
		{"IngressController", "waitForReady: 'false'", "must be of type boolean"},
		{"IngressController", "spec: {config: {worker-processes: 4}}", "must be of type string"},
		{"IngressController", "spec: {engine: Envoy}", `"Traefik", "IngressNGINX"`},
		{"IngressController", "spec: {engine: {SECRET: Envoy}}", `"[secret]"`},
		{"IngressController", `{labels: {a: {SECRET: "first\n  Envoy\n"}}, spec: {engine: Envoy}}`, `Unsupported value: "[secret]"`},
		{"IngressController", "name: My_Ingress", "metadata.name"},
		{"IngressController", "name: {SECRET: public}", "cannot be a secret"},
		{"Router", "{}", "set exactly one of pfsense and opnsense"},
		{"Secret", "data: {pin: 1234}", "data.pin must be text"},
		{"Secret", "{namespace: '', data: {}}", "namespace:"},
		{"Installation", "values: {image: {repository: a, tag: b}}", ""},
		{"Installation", "values: {image: {repository: a, tag: b}, replcas: 2}", "replcas"},
		{"Installation", "values: {image: {repository: a, tag: b}, parts: {dsn: {enabled: true}}}", "parts.dsn is not a part"},
	} {
		response, err := p.Check(t.Context(), plugin.CheckRequest{URN: urn(test.kind), News: properties(t, test.inputs)})
		must(t, err)
		if got := fmt.Sprint(response.Failures); !strings.Contains(got, test.want) || (test.want == "") != (len(response.Failures) == 0) {
			t.Errorf("%s with %s: got %s, want %q", test.kind, test.inputs, got, test.want)
		}
	}
}

func TestNameOutlastsAnAlias(t *testing.T) {
	p, _ := start(t)
	for olds, want := range map[string]string{"{}": "logical", "name: earlier": "earlier"} {
		response, err := p.Check(t.Context(), plugin.CheckRequest{URN: urn("IngressController"), Olds: properties(t, olds), News: resource.PropertyMap{}})
		must(t, err)
		if got := response.Properties["name"].V; got != want {
			t.Errorf("after %s the name is %v, want %s", olds, got, want)
		}
	}
}

func TestReplacementKeepsTheName(t *testing.T) {
	p, _ := start(t)
	const spec = "spec: {owner: b, domains: [home.example], builtin: {}}"
	olds := properties(t, "{name: earlier, spec: {owner: a, domains: [home.example], builtin: {}}}")
	for news, refused := range map[string]bool{spec: true, "name: earlier\n" + spec: false} {
		response, err := p.Check(t.Context(), plugin.CheckRequest{URN: urn("DNSTarget"), Olds: olds, News: properties(t, news)})
		must(t, err)
		if got := fmt.Sprint(response.Failures); refused != (len(response.Failures) > 0) || refused != strings.Contains(got, `set name to "earlier"`) {
			t.Errorf("%s: got the failures %s", news, got)
		}
	}
}

func TestSettings(t *testing.T) {
	p, _ := start(t)
	for settings, valid := range map[string]bool{
		"{kubeconfig: UNKNOWN, context: UNKNOWN, version: 0.1.0}": true, "{}": true,
		"kubeconfig: ''": false, "context: ''": false, "kubeConfig: path": false, "kubeconfig: {clusters: []}": false,
	} {
		response, err := p.CheckConfig(t.Context(), plugin.CheckConfigRequest{News: properties(t, settings)})
		must(t, err)
		if valid != (len(response.Failures) == 0) {
			t.Errorf("%s: got the failures %v", settings, response.Failures)
		}
	}
}

// A wrong URL or a proxy in front of the API server also answers 404.
func TestForeignNotFoundIsNotGone(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(server.Close)
	p, _ := start(t)
	_, err := p.Configure(t.Context(), plugin.ConfigureRequest{Inputs: resource.PropertyMap{"kubeconfig": resource.NewProperty(fmt.Sprintf(
		"clusters: [{name: c, cluster: {server: %q}}]\ncontexts: [{name: c, context: {cluster: c}}]\ncurrent-context: c\n", server.URL))}})
	must(t, err)
	for kind, id := range map[string]resource.ID{"Router": "firewall", "Secret": "portico-system/login", "Installation": "portico-system"} {
		if _, err := p.Read(t.Context(), plugin.ReadRequest{URN: urn(kind), ID: id}); err == nil || !strings.Contains(err.Error(), "reading") {
			t.Errorf("reading a %s: %v", kind, err)
		}
		outputs := properties(t, "{name: firewall, uid: one}")
		if _, err := p.Delete(t.Context(), plugin.DeleteRequest{URN: urn(kind), ID: id, Outputs: outputs}); err == nil {
			t.Errorf("a %s counts as deleted", kind)
		}
	}
}
