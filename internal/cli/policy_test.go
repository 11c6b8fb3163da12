package cli_test

import (
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/repository"
)

func policyFile(selector string) string {
	return "== policy.yaml\n{apiVersion: portico.dev/v1alpha1, kind: ExposurePolicy, metadata: {name: teams}, " +
		"spec: {hosts: [{domains: [shop.home.example], namespaceSelector: " + selector + "}]}}\n"
}

func namespaceFile(team string) string {
	return "== namespace.yaml\n{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {team: " + team + "}}}\n"
}

func TestNamesFromFilesObeyAPolicy(t *testing.T) {
	const byTeam = "{matchLabels: {team: shop}}"
	for name, test := range map[string]struct{ files, problem string }{
		"owner":               {policyFile(byTeam) + namespaceFile("shop"), ""},
		"by name":             {policyFile("{matchLabels: {kubernetes.io/metadata.name: shop}}"), ""},
		"another team":        {policyFile(byTeam) + namespaceFile("guest"), "HostReserved"},
		"undefined namespace": {policyFile(byTeam), "PolicyUnknown"},
		"unreadable policy":   {policyFile("7") + namespaceFile("shop"), "PolicyUnknown"},
	} {
		t.Run(name, func(t *testing.T) {
			repository.Enter(t, test.files+shopIngress("shop.home.example", "shop", "80")+"== target.yaml\n"+targetWith("builtin: {}"))
			got := onFiles(t, "plan").Stdout
			if strings.Contains(got, "192.0.2.1") != (test.problem == "") || !strings.Contains(got, test.problem) {
				t.Errorf("want the problem %q, and the address only without one:\n%s", test.problem, got)
			}
		})
	}
}

func TestASuggestedPolicyKeepsTheNamesOfATemplate(t *testing.T) {
	repository.Enter(t, shopIngress("*.home.example", "shop", "80")+`== more.yaml
{apiVersion: v1, kind: Service, metadata: {name: db, namespace: data}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: rest, namespace: edge}, spec: {rules: [{}]}}
== target.yaml
`+targetWith(`builtin: {}, nameTemplate: "{{.Name}}.home.example"`))
	suggested := onFiles(t, "doctor --suggest-policy")
	suggested.Want(t, 0, "- db.home.example", "Ingress/edge/rest has (a rule without a host)")
	repository.Write(t, "== policy.yaml\n"+strings.Replace(suggested.Stdout, "action: Warn", "action: Deny", 1))
	if got := onFiles(t, "plan").Stdout; strings.Contains(got, "HostReserved") || !strings.Contains(got, "Violations: 0.") {
		t.Errorf("the plan is\n%s\nunder\n%s", got, suggested.Stdout)
	}

	repository.Write(t, "== broken.yaml\napiVersion: v1\nkind: [Service\n")
	onFiles(t, "doctor --suggest-policy").Want(t, 1, "cannot tell who uses which hosts")
}
