package commands_test

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
)

func TestPlanOfAClusterDNS(t *testing.T) {
	t.Parallel()
	const (
		zones = "{apiVersion: portico.dev/v1alpha1, kind: ClusterDNS, metadata: {name: default}, " +
			"spec: {zones: [{name: corp.example, forward: [192.0.2.53]}]}}\n"
		main = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: kube-system, name: coredns}, data: {Corefile: \".:53 {\\n\\twhoami\\n}\\n\"}}\n"
	)
	plan := func(manifests string) harness.Result {
		return harness.Command(t, manifests, "plan", "-f", "-", "--state-dir", t.TempDir())
	}
	plan(zones).Want(t, 2, "+    forward . 192.0.2.53", "The files lack ConfigMap kube-system/coredns")
	plan(zones+main).Want(t, 2, "(Corefile)", "\n           whoami\n", "+corp.example:53 {")
	plan(zones+strings.Replace(main, `}\n"`, `}\nimport /etc/coredns/custom/*.server"`, 1)).Want(t, 2, "(Custom)",
		"kube-system/coredns-custom, key portico.server")
	plan(zones+strings.Replace(main, ".:53", "corp.example", 1)).Want(t, 2, "! CheckFailed", "DuplicateZone")
	plan(strings.Replace(zones, "spec: {", "spec: {mode: Custom, ", 1)+main).Want(t, 2, "! NotImported")
	plan(zones+"---\n{").Want(t, 1)
}

func TestPlanOfANewPolicy(t *testing.T) {
	objects := `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}], externalIPs: [192.0.2.1]}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: database, namespace: shop},
 subsets: [{addresses: [{ip: 10.244.0.5}, {ip: 10.244.0.6}], ports: [{port: 80}]}]}`
	const pod = `{apiVersion: v1, kind: Pod, metadata: {name: app, namespace: shop},
 spec: {containers: [{name: app, image: app, envFrom: [{secretRef: {name: root-key}}]}]}}`
	run := func(stdin string, args ...string) harness.Result {
		return harness.Command(t, stdin, append([]string{"plan", "--state-dir", t.TempDir(), "-f", "-", "-f", "../../../examples/policy"}, args...)...)
	}
	run(objects).Want(t, 2,
		"+ create  ValidatingAdmissionPolicy/external-ips.no-external-ips.exposure.portico.dev",
		`! externalIPs (Service/default/web): "192.0.2.1" in spec.externalIPs is in a denied network`,
		"! restrictedEndpoints (Endpoints/shop/database)", "Objects checked: 2. Violations: 2.")
	run(objects, "-o", "json").Want(t, 2, `"exposurePolicies"`, `"section": "restrictedEndpoints"`)
	run(objects+"\n---\n{broken").Want(t, 1, "could not tell")
	run(pod).Want(t, 1, "the Namespace shop is not among the objects")
}
