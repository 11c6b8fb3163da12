// Package corefile_test compares the Corefile checks, and the blocks that Portico writes, with real CoreDNS.
// Every upstream is a server on loopback that the test started.
package corefile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

var must = program.Must

const faulty = ".:53 {\n    errors\n    forwrad . /etc/resolv.conf\n    forward . 10.96.0.10\n}\n"

func check(t *testing.T, stdin string, args ...string) harness.Result {
	return harness.Command(t, stdin, append([]string{"corefile", "check"}, args...)...)
}

func TestCommand(t *testing.T) {
	stock, err := filepath.Glob("../../../internal/clusterdns/corefile/testdata/stock/*")
	if err != nil || len(stock) == 0 {
		t.Fatalf("found no stock file: %v", err)
	}
	for _, path := range stock {
		check(t, "", path, "--service", "10.96.0.10").Want(t, 0, "No findings.")
	}
	path := filepath.Join(t.TempDir(), "Corefile")
	must(t, os.WriteFile(path, []byte(faulty), 0o600))
	check(t, "", path, "--service", "10.96.0.10").Want(t, 2,
		path+`:3: warning UnknownPlugin: "forwrad" is not`, path+":4: error ForwardLoop", "  fix: forward to", "Errors: 1. Warnings: 1.")
	check(t, "", path, "--accept-warnings", "unknownplugin").Want(t, 0, "No findings.")
	check(t, "", "-").Want(t, 2, "standard input: error Empty")
	check(t, ". {\n\x1b[2J\n}", "-").Want(t, 2, `"\x1b[2J" is not`)
}

func TestCommandTakesTheVersion(t *testing.T) {
	const text = ". {\nkubernetes cluster.local {\nupstream\n}\nforward . 192.0.2.53\n}\n"
	check(t, text, "-").Want(t, 2, "warning UnknownOption", "so 1.15.0 is assumed")
	check(t, text, "-", "--coredns-version", "v1.11.3").Want(t, 2, ":3: error InvalidOption")
	check(t, text, "-", "--coredns-version", "1.6.9").Want(t, 0, "No findings.")
	check(t, text, "-", "--coredns-version", "latest").Want(t, 1, `"latest" is not a version`)

	manifests := fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: lan}, data: {Corefile: %q}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: dns}, spec: {template: {spec: {volumes: [{name: v, configMap: {name: lan}}],
  containers: [{name: dns, image: "coredns:1.6.9", volumeMounts: [{name: v, mountPath: /etc/coredns}]}]}}}}`, text)
	check(t, manifests, "-").Want(t, 0, "No findings.")
	check(t, manifests, "-", "--coredns-version", "1.7").Want(t, 2, "Corefile:3: error InvalidOption")
}

func TestCommandJSON(t *testing.T) {
	const want = `{
  "file": "standard input",
  "findings": [
    {
      "code": "UnknownPlugin",
      "severity": "warning",
      "line": 3,
      "message": "\"forwrad\" is not a plugin of standard CoreDNS",
      "fix": "correct the name, unless your image is built with it"
    }
  ]
}
`
	windows := strings.ReplaceAll(faulty, "\n", "\r\n")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	must(t, err)
	for _, text := range []string{faulty, "\ufeff" + windows} {
		check(t, text, "-", "-o", "json").Want(t, 2, want)
	}
	check(t, wide, "-").Want(t, 2, "standard input:1: error Syntax: the file is in UTF-16")
	check(t, ". {\nlog\n}", "-", "-o", "json").Want(t, 0, `"findings": []`)
}

func TestCommandOnManifests(t *testing.T) {
	configMap := func(name, key, text string) string {
		return fmt.Sprintf("---\n"+`{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": %q}, "data": {%q: %q}}`+"\n", name, key, text)
	}
	const running = `---
apiVersion: apps/v1
kind: Deployment
metadata: {name: dns}
spec:
  template:
    metadata: {labels: {app: dns}}
    spec:
      containers: [{name: dns, volumeMounts: [{name: main, mountPath: /etc/coredns}]}]
      volumes: [{name: main, configMap: {name: lan}}]
---
{apiVersion: v1, kind: Service, metadata: {name: dns}, spec: {clusterIP: 10.96.0.10, selector: {app: dns}, ports: [{port: 53}]}}
`
	lan := configMap("lan", "Corefile", faulty)
	check(t, lan, "-").Want(t, 2, "ConfigMap/default/lan Corefile:3: warning", "Errors: 0. Warnings: 1.")
	check(t, lan+running, "-").Want(t, 2, "ConfigMap/default/lan Corefile:4: error ForwardLoop", "Errors: 1. Warnings: 1.")
	check(t, lan, "-", "--service", "10.96.0.10", "-o", "json").Want(t, 2, "ForwardLoop", `"object": "ConfigMap/default/lan"`, `"key": "Corefile"`)
	check(t, configMap("coredns-custom", "a.server", "corp {"), "-").Want(t, 2, "ConfigMap/default/coredns-custom a.server:1: error UnbalancedBraces")
	check(t, configMap("coredns-custom", "a.override", "log"), "-").Want(t, 0, "No findings.")

	const owner = "apiVersion: portico.dev/v1alpha1\nkind: ClusterDNS\nmetadata: {name: default}\nspec: {corefile: %q, acceptWarnings: [%s]}"
	check(t, fmt.Sprintf(owner, faulty, "MissingReload"), "-").Want(t, 2, "ClusterDNS/default spec.corefile:3: warning")
	check(t, fmt.Sprintf(owner, faulty, "UnknownPlugin"), "-").Want(t, 0, "No findings.")

	check(t, configMap("other", "key", faulty), "-").Want(t, 1, "no ConfigMap with the key Corefile")
	check(t, "apiVersion: v1\nkind: [", "-").Want(t, 1, "standard input: ")
}

func TestCommandMisuse(t *testing.T) {
	check(t, "").Want(t, 1, "name one file")
	check(t, "", "no-such-file").Want(t, 1, "no-such-file: no such file")
	check(t, "", t.TempDir()).Want(t, 1, "is a directory")
	check(t, faulty, "-", "--service", "kube-dns").Want(t, 1, `"kube-dns" is not an IP address`)
	check(t, faulty, "-", "--accept-warnings", "RunsCommand").Want(t, 1, "is not the code of a warning")
	harness.Command(t, "", "corefile", "chek", "Corefile").Want(t, 1, `unknown command "chek"`)
}
