package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func service(name string) string {
	return "apiVersion: v1\nkind: Service\nmetadata:\n  name: " + name + "\n"
}

func serviceJSON(name string) string {
	return `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "` + name + `"}}`
}

func readText(text string) manifest.Set {
	return manifest.Read([]string{"-"}, strings.NewReader(text))
}

var must = program.Must

// expect checks the names of the objects, separated by spaces, and a part of each error.
func expect(t *testing.T, set manifest.Set, names string, errorParts ...string) {
	t.Helper()
	var got []string
	for _, object := range set.Objects {
		got = append(got, object.Name)
	}
	if strings.Join(got, " ") != names {
		t.Errorf("got objects %q, want %q", got, names)
	}
	if len(set.Errors) != len(errorParts) {
		t.Fatalf("got errors %q, want %q", set.Errors, errorParts)
	}
	for i, part := range errorParts {
		if !strings.Contains(set.Errors[i].Error(), part) {
			t.Errorf("got error %q, want %q in it", set.Errors[i], part)
		}
	}
}

func TestEveryFormOfTheSameObjectsReadsAlike(t *testing.T) {
	plain := service("a") + "---\n" + service("b")
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	must(t, err)
	a, b := serviceJSON("a"), serviceJSON("b")
	list := func(kind, items string) string {
		return `{"apiVersion": "v1", "kind": "` + kind + `", "items": [` + items + `]}`
	}
	want := readText(plain)
	expect(t, want, "a b")
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(plain, "\n", "\r"),
		"BOM":              "\ufeff" + plain,
		"UTF-16":           utf16,
		"Latin-1 comment":  "# caf\xe9\n" + plain,
		"no final newline": strings.TrimSpace(plain),
		"empty documents":  "---\n# Source: x.yaml\n---\n\n--- # note\n" + plain + "...\n---\nnull\n---",
		"JSON in a row":    "\ufeff" + a + "\n\t" + b,
		"JSON documents":   a + "\n---\n" + b,
		"JSON array":       "[" + a + "," + b + "]",
		"flow YAML":        "{apiVersion: v1, kind: Service, metadata: {name: a}}\n--- " + b,
		"nested lists":     list("List", a+","+list("List", b)+","+list("List", "")),
		"typed list":       list("ServiceList", `{"metadata": {"name": "a"}}, {"metadata": {"name": "b"}}`),
		"merge keys":       "apiVersion: v1\nkind: List\nitems:\n- &a " + a + "\n- {<<: *a, metadata: {name: b}}",
		"exact repeat":     plain + "---\n" + a,
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(want, readText(text), cmpopts.IgnoreFields(manifest.Object{}, "Line"), cmpopts.IgnoreUnexported(want, manifest.Object{})); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestOtherKindsPassThroughWithKubectlsScalars(t *testing.T) {
	set := readText(`apiVersion: example.com/v1
kind: AllowList
metadata: {name: a}
items: [yes, "yes", off, 0644, 2024-01-02, 9007199254740993, 1.5, ~]
ports: {53: dns}
text: |
  ---
  kept
`)
	expect(t, set, "a")
	want := `{"apiVersion":"example.com/v1","items":[true,"yes",false,420,"2024-01-02",9007199254740993,1.5,null],` +
		`"kind":"AllowList","metadata":{"name":"a"},"ports":{"53":"dns"},"text":"---\nkept\n"}`
	if got := string(set.Objects[0].JSON); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestKindOfALaterKubernetesPassesThrough(t *testing.T) {
	expect(t, readText("{apiVersion: networking.k8s.io/v1, kind: Tunnel, metadata: {name: a}}"), "a")
}

func TestJobsWithGenerateNameAreDistinct(t *testing.T) {
	const job = "---\n{apiVersion: batch/v1, kind: Job, metadata: {generateName: %s-}}\n"
	expect(t, readText(fmt.Sprintf(job+job, "a", "b")), " ")
}

func TestWhatIsNoObjectIsSkipped(t *testing.T) {
	for name, text := range map[string]string{
		"empty":              "",
		"values":             "replicas: 2\nimage: {tag: latest}\n",
		"chart":              "apiVersion: v2\nname: app\nversion: 1.0.0\n",
		"kustomization":      "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\nmetadata: {name: x}\n",
		"bare kustomization": "kind: Kustomization\nresources: [a.yaml]\n",
		"JSON patch":         "- {op: remove, path: /spec}\n",
		"kubeconfig":         "apiVersion: v1\nkind: Config\nclusters: []\n",
		"empty list":         "apiVersion: v1\nkind: List\nitems:\n",
	} {
		t.Run(name, func(t *testing.T) { expect(t, readText(text), "") })
	}
}

func TestBrokenDocumentIsAnErrorAndSparesTheOthers(t *testing.T) {
	ours := func(apiVersion, kind, spec string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: lan}, spec: {%s}}", apiVersion, kind, spec)
	}
	const version, spec = "portico.dev/v1alpha1", "owner: a, domains: [a.example], builtin: {}"
	// Each text starts on line 6.
	for name, test := range map[string]struct{ text, want string }{
		"syntax":                       {"a: 1\nb: c: d", "standard input: line 7: mapping values are not allowed"},
		"indentation":                  {"a:\n  b: 1\n  c: 2\n d: 3", "line 9: did not find expected key"},
		"forgotten ---":                {service("x") + service("y"), `line 10: mapping key "apiVersion" already defined at line 6`},
		"JSON duplicate":               {`{"kind": "A", "kind": "B"}`, `line 6: duplicate field "kind"`},
		"cut-off JSON":                 {serviceJSON("x")[:40], "line "},
		"cut-off JSON stream":          {serviceJSON("x") + "\n" + serviceJSON("y")[:40], "line "},
		"text after the end":           {service("x") + "...\n" + service("y"), "did not find expected <document start>"},
		"text after an indented start": {"  kind: Service\nspec: {}", "did not find expected <document start>"},
		"unknown anchor":               {"# note\na: *b", "document at line 7: unknown anchor"},
		"template":                     {"kind: Service\nname: {{ .Values.name }}", "line 7: a key must be plain text"},
		"bare text":                    {"apiVers", "line 6: found bare text"},
		"only apiVersion":              {"apiVersion: v1", "line 6: object has no kind"},
		"no kind":                      {"metadata: {name: x}", "line 6: object x has no kind"},
		"only spec":                    {"spec: {}", "has no kind"},
		"no apiVersion":                {"kind: Service\nmetadata: {name: x}", "line 6: Service x needs an apiVersion"},
		"no metadata":                  {"apiVersion: v1\nkind: Service", "Service needs metadata.name"},
		"numeric name":                 {service("7"), "Service needs metadata.name, as a string"},
		"numeric namespace":            {service("x") + "  namespace: 7", "Service/x: metadata.namespace must be a string"},
		"cut-off list":                 {"apiVersion: v1\nitems:\n- " + serviceJSON("x"), "has no kind"},
		"list without items":           {"apiVersion: v1\nkind: List", "List needs a list of items"},
		"untyped item":                 {"apiVersion: v1\nkind: List\nitems: [{}]", "line 6, item 1: object has no kind"},
		"empty item":                   {"apiVersion: v1\nkind: List\nitems:\n-", "item 1: not an object"},
		"one page":                     {"{apiVersion: v1, kind: ServiceList, metadata: {continue: x}, items: []}", "one page of a longer list"},
		"redefined":                    {service("a") + "spec: {}", "Service/a: already defined"},
		"typo in a filter": {
			ours(version, "DNSTarget", spec+", select: {optin: true}"), `standard input: DNSTarget/lan: unknown field "spec.select.optin"`,
		},
		"rule":               {ours(version, "DNSTarget", spec+", ttl: 0s"), "DNSTarget/lan: spec.ttl: "},
		"unknown kind":       {ours(version, "DnsTarget", spec), "there is no kind DnsTarget in portico.dev/v1alpha1"},
		"kind in lower case": {ours("networking.k8s.io/v1", "ingress", ""), "ingress/lan: networking.k8s.io/v1 has no such kind; write Ingress"},
		"misspelt release":   {ours("helm.toolkit.fluxcd.io/v2", "Helmrelease", ""), "write HelmRelease"},
		"kind with a dot":    {ours("v1", "Service.", ""), "write Service"},
		"full-width kind":    {ours("v1", "Ｓervice", ""), "write it in ASCII"},
		"unknown version":    {ours("portico.dev/v9", "DNSTarget", spec), "portico.dev/v1alpha1 DNSTarget"},
		"no version":         {ours("portico.dev", "DNSTarget", spec), "there is no kind"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, readText(service("a")+"---\n"+test.text+"\n---\n"+service("b")), "a b", test.want)
		})
	}
}

func BenchmarkRead(b *testing.B) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, "---\n%sspec:\n  type: LoadBalancer\n  ports: [{port: 80}]\n", service(fmt.Sprint("s", i)))
	}
	for b.Loop() {
		if set := readText(text.String()); len(set.Objects) != 1000 {
			b.Fatal(set.Errors)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(service("a") + "---\n" + serviceJSON("b"))
	f.Add("{apiVersion: portico.dev/v1alpha1, kind: DNSTargetList, items: [&a {metadata: {name: a}, spec: {owner: a, domains: [a], builtin: {}}}, *a]}")
	f.Fuzz(func(t *testing.T, text string) {
		for _, object := range readText(text).Objects {
			if again := readText(string(object.JSON)); len(again.Errors) > 0 {
				t.Errorf("%s does not read back: %v", object.JSON, again.Errors)
			}
		}
	})
}
