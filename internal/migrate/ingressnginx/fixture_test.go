package ingressnginx_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/migrate/ingressnginx"
)

// edit replaces the one place in testdata/release.yaml that has its first text. Without one it adds a document.
type edit [2]string

func flag(text string) edit {
	const last = "- --default-ssl-certificate=edge/wildcard\n"
	return edit{last, last + "            - " + text + "\n"}
}

func setting(line string) edit {
	return edit{"proxy-body-size: 64m", "proxy-body-size: 64m\n  " + line}
}
func annotated(list string) edit { return edit{"example.com/team: web", list} }
func inPod(line string) edit {
	return edit{"      containers:\n", "      " + line + "\n      containers:\n"}
}

func inContainer(line string) edit {
	return edit{"          env:\n", "          " + line + "\n          env:\n"}
}

func object(apiVersion, kind, metadata, rest string) edit {
	return edit{"", "{apiVersion: " + apiVersion + ", kind: " + kind + ", metadata: {" + metadata + "}, " + rest + "}"}
}

func ingress(name, spec, annotations string) edit {
	rules := "rules: [{host: " + name + ".example, http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: app, port: {number: 80}}}}]}}], "
	return object("networking.k8s.io/v1", "Ingress", "namespace: shop, name: "+name+", annotations: {"+annotations+"}", "spec: {"+rules+spec+"}")
}

var (
	noAddress = edit{"  loadBalancerIP: 192.0.2.80\n", ""}
	noRanges  = edit{"  loadBalancerSourceRanges: [198.51.100.0/24]\n", ""}
	noService = edit{"  name: edge-controller\n  namespace: edge\n", "  name: other\n  namespace: other\n"}
	plain     = ingress("plain", "ingressClassName: nginx", "")
)

func release(t *testing.T, edits ...edit) string {
	t.Helper()
	content, err := os.ReadFile("testdata/release.yaml")
	if err != nil {
		t.Fatal(err)
	}
	text := string(content)
	for _, e := range edits {
		switch {
		case e[0] == "":
			text += "---\n" + e[1] + "\n"
		case strings.Count(text, e[0]) != 1:
			t.Fatalf("the release has %q %d times", e[0], strings.Count(text, e[0]))
		default:
			text = strings.Replace(text, e[0], e[1], 1)
		}
	}
	return text
}

func readerOf(text string) client.Reader {
	return manifest.NewClient(manifest.Read([]string{"-"}, strings.NewReader(text)), scheme.Scheme)
}

// refusing may not read the Go type of one object or list.
type refusing struct {
	client.Reader

	kind string
}

var errForbidden = errors.New("forbidden")

func (r refusing) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if reflect.TypeOf(list).Elem().Name() == r.kind {
		return errForbidden
	}
	return r.Reader.List(ctx, list, options...)
}

func (r refusing) Get(ctx context.Context, key client.ObjectKey, into client.Object, options ...client.GetOption) error {
	if reflect.TypeOf(into).Elem().Name() == r.kind {
		return errForbidden
	}
	return r.Reader.Get(ctx, key, into, options...)
}

// importAll also puts each IngressController through the CRD's validation.
func importAll(t *testing.T, reader client.Reader, options ingressnginx.Options) []ingressnginx.Result {
	t.Helper()
	if options.Engine == "" {
		options.Engine = v1alpha1.EngineIngressNGINX
	}
	options.FromFiles = true
	results, err := ingressnginx.Import(t.Context(), reader, options)
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range results {
		if result.Controller == nil {
			continue
		}
		if set := manifest.Read([]string{"-"}, strings.NewReader(asJSON(t, result.Controller))); len(set.Objects) != 1 || len(set.Errors) > 0 {
			t.Errorf("the CRD refuses it: %v", set.Errors)
		}
	}
	return results
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// wantFields compares the fields that want names, at any depth. A null stands for one that must be absent.
func wantFields(t *testing.T, result ingressnginx.Result, want string) {
	t.Helper()
	if result.Controller == nil {
		t.Fatalf("the import failed: %q", result.Failures)
	}
	var got, wanted any
	if err := errors.Join(yaml.Unmarshal([]byte(asJSON(t, result.Controller.Spec)), &got), yaml.Unmarshal([]byte("{"+want+"}"), &wanted)); err != nil {
		t.Fatal(err)
	}
	if !holds(got, wanted) {
		t.Errorf("want %s in %s", want, asJSON(t, got))
	}
}

func holds(got, want any) bool {
	fields, isMap := want.(map[string]any)
	if !isMap {
		return reflect.DeepEqual(got, want)
	}
	present, _ := got.(map[string]any)
	for key, value := range fields {
		if !holds(present[key], value) {
			return false
		}
	}
	return true
}

func wantNote(t *testing.T, notes []string, want string) {
	t.Helper()
	if !slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, want) }) {
		t.Errorf("no note says %q: %q", want, notes)
	}
}
