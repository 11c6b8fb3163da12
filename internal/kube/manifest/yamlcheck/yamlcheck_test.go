package yamlcheck_test

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/portico-k8s/portico/internal/kube/manifest/yamlcheck"
)

// expect checks a document, and wants an error with this text in it, or none if the text is empty.
func expect(t *testing.T, checker *yamlcheck.Checker, text, want string) {
	t.Helper()
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	err := checker.Check(&document)
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("%.40q: got %v, want %q", text, err, want)
	}
}

func TestAliasesAddUpOverTheAcceptedDocuments(t *testing.T) {
	mebibytes := func(count int) string {
		return "[&a " + strings.Repeat("x", 1<<16) + strings.Repeat(", *a", 16*count) + "]"
	}
	var checker yamlcheck.Checker
	expect(t, &checker, mebibytes(40), "")
	expect(t, &checker, mebibytes(40), "line 1: the aliases in this file stand for more than 64 MiB")
	expect(t, &checker, mebibytes(20), "")
}

func TestKeys(t *testing.T) {
	for text, want := range map[string]string{
		"a: 1\nb: 2\na: 3":                `line 3: mapping key "a" already defined at line 1`,
		"a: 1\nb: {{ .Values.b }}":        "line 2: a key must be plain text",
		"a: &a {b: 1}\nc: {<<: *a, b: 2}": "",
	} {
		expect(t, &yamlcheck.Checker{}, text, want)
		expect(t, &yamlcheck.Checker{AnyKeys: true}, text, "")
	}
}

func TestAnyKeysKeepsTheLimitOnKeys(t *testing.T) {
	expect(t, &yamlcheck.Checker{AnyKeys: true}, strings.Repeat("a: 1\n", yamlcheck.MaxKeys), "")
	expect(t, &yamlcheck.Checker{AnyKeys: true}, strings.Repeat("a: 1\n", yamlcheck.MaxKeys+1), "more than 20000 keys")
}
