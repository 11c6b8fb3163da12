package cli_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/harness"
)

// kpcWith returns the full installation with some replacements, each of which must apply.
func kpcWith(t *testing.T, edits ...string) string {
	t.Helper()
	data, err := os.ReadFile("../migrate/fromkpc/testdata/kpc.yaml")
	harness.Must(t, err)
	text := string(data)
	for pair := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("the installation lacks %q", pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

// importKPC demands valid objects and no password. It adds each object to Stdout, as its name and its JSON with single quotes.
func importKPC(t *testing.T, input string, flags ...string) harness.Result {
	t.Helper()
	result := harness.Command(t, input, append([]string{"import", "kpc", "-f", "-"}, flags...)...)
	if output := result.Stdout + result.Stderr; strings.Contains(output, "hush") || strings.ContainsAny(output, "\x1b\r") {
		t.Errorf("a password or a control character is printed:\n%s", output)
	}
	if result.Stdout == "" {
		return result
	}
	set := manifest.Read([]string{"-"}, strings.NewReader(result.Stdout))
	if len(set.Errors) > 0 {
		t.Errorf("%v in:\n%s", set.Errors, result.Stdout)
	}
	for _, object := range set.Objects {
		text := strings.ReplaceAll(string(object.JSON), `"`, "'")
		if object.GVK.Group == "portico.dev" && !strings.Contains(text, "'dryRun':true") {
			t.Errorf("%s is not a dry run", object.Name)
		}
		result.Stdout += object.GVK.Kind + " " + object.Name + ": " + text + "\n"
	}
	return result
}

const (
	kpcPlugins      = "    plugins:\n"
	kpcIngressRegex = `'/\.home\.example$/'`
	kpcServiceLabel = "serviceLabelSelector:"
	kpcInsecure     = `{name: PFSENSE_INSECURE, value: "True"}`
	kpcTemplate     = "updatesource: "
)

func TestKPCImportCarries(t *testing.T) {
	for name, test := range map[string]struct {
		edits, flags []string
		status       int
		want, not    []string
	}{
		"all six plugins": {want: []string{
			"'trustedNamespaces':['infra','office']", "'allowedBackends':['legacy'],'allowedFrontends':['tls-443'],'backend':'traefik','frontends':['http-80']",
			`'select':{'fieldSelector':'metadata.namespace!=test','hostRegex':'(?i)\\.shop\\.example$'}`,
			"'domains':['home.example','iot.example','shop.example']", "'owner':'lab-services'", "'frontends':[{'name':'http-80','targets':['http-80.k8s']}]",
			"'passwordSecretRef':{'keys':{'password':'bgp-password'},'name':'kpc'},'peerGroup':'metallb','template':{'password_type':'frr'}",
			"the key pfsense-password of Secret kube-system/kubernetes-pfsense-controller", "RoleBinding portico-adopt-kpc",
		}},
		"as JSON": {flags: []string{"-o", "json"}, want: []string{`"router": "kpc"`, `"toDo"`, "DNSTarget kpc-forwarder:"}},
		"one selection for both kinds": {
			edits: []string{kpcIngressRegex, ""}, flags: []string{"--domain", "Lab.Example"},
			want: []string{"'kinds':['Ingress','Service']", "'domains':['home.example','iot.example','lab.example','shop.example']"},
			not:  []string{"-services"},
		},
		"an empty defaultEnabled": {edits: []string{"defaultEnabled: true", "defaultEnabled:"}, want: []string{"'optIn':true", "reads as false"}},
		"a field selector": {
			edits: []string{kpcServiceLabel, "serviceFieldSelector: metadata.namespace!=a,spec.type=LoadBalancer"},
			want:  []string{"'key':'kubernetes.io/metadata.name','operator':'NotIn','values':['a']"},
		},
		"both selectors of Ingresses": {
			edits: []string{"defaultEnabled: true", "ingressLabelSelector: a=b\n        serviceLabelSelector: c=d"},
			want:  []string{"'matchLabels':{'a':'b','c':'d'}", "by mistake"},
		},
		"only mirrored names": {
			edits: []string{"pfsense-dns-services:\n        enabled: true", "pfsense-dns-services:\n        enabled: no"}, status: 2,
			want: []string{"'only':true", "pfsense-dns-services is not enabled"}, not: []string{"iot.example"},
		},
		"a name with two addresses": {
			edits: []string{`["www.shop.example"`, `["wiki.home.example"`},
			want:  []string{"address and another: wiki.home.example."},
		},
		"a rule without a host": {
			edits: []string{`'/\.shop\.example$$/i'`, "", "host: www.shop.example", "host:"},
			want:  []string{"['infra','office','shop']", "shop/www has a rule without"},
		},
		"a wildcard": {edits: []string{"gone.home", "*.home"}, status: 2, want: []string{"cannot serve these", "*.home.example"}},
		"OpenBGPD": {
			edits: []string{"implementation: frr", "implementation: openbgp"}, status: 2,
			want: []string{"dropped OpenBGPD in 2.5"},
			not:  []string{"'bgp'"},
		},
		"a password that was off": {edits: []string{"password_type: frr, ", ""}, want: []string{"'template':{'password_type':''}"}},
		"a bare yes": {
			edits: []string{kpcTemplate, "bfdenable: yes, asnum: 4200000000"}, status: 2,
			want: []string{"bfdenable: a bare yes", "'template':{'asnum':'4200000000','password_type'"},
		},
		"unknown settings": {
			edits:  []string{kpcPlugins, kpcPlugins + `      "x\n---\nkind: Evil\e": {enabled: true}` + "\n", kpcServiceLabel, "allowedHosts: hush"},
			status: 2, want: []string{"pfsense-dns-services.allowedHosts: kpc has no such setting"}, not: []string{"\nkind: Evil"},
		},
		"a login of its own": {
			edits: []string{
				kpcInsecure, "{name: PFSENSE_USERNAME, value: kpc}\n            - {name: PFSENSE_SSLCAFILE, value: /ca.pem}",
				"valueFrom: {secretKeyRef",
				"value: hush #",
			},
			want: []string{"the value of PFSENSE_PASSWORD; username, from", "ca.crt, from"}, not: []string{"insecureSkipVerify"},
		},
		"a Deployment elsewhere": {
			edits: []string{"{namespace: kube-system, name: kubernetes-pfsense-controller}", "{name: kubernetes-pfsense-controller}"},
			flags: []string{"--release-namespace", "network"},
			want: []string{
				"'deploymentNamespace':'network'",
				"'name':'portico-adopt-kpc','namespace':'network'",
				"'name':'portico-adopt-kpc','namespace':'kube-system'",
			},
		},
		"an owner from controller-id": {want: []string{"The owner lab is kpc's controller-id", "SharedOwner"}},
		"an owner of the user's":      {flags: []string{"--owner", "attic"}, want: []string{"'owner':'attic'"}, not: []string{"controller-id"}},
		"plain HTTP": {
			edits: []string{"https://fw", "http://fw"},
			want:  []string{"in the clear"},
			not:   []string{"certificate", "'tls'"},
		},
		"rows for a rule without a host": {
			edits: []string{`"gone.home.example"`, `""`, `["www.shop.example"`, `[null`}, status: 2,
			want: []string{"row or alias with no name"},
			not:  []string{"cannot serve"},
		},
		"no store in the files": {
			edits: []string{"controller-store", "other"}, status: 2,
			want: []string{"add it with another -f", "'domains':['home.example','shop.example']", "'adopt'"},
		},
		"no Ingress in the files": {
			edits: []string{"  name: admin", "  name: other"},
			want:  []string{"not found: office/admin.", "'trustedNamespaces':['infra']"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := importKPC(t, kpcWith(t, test.edits...), test.flags...)
			result.Want(t, test.status, test.want...)
			for _, unwanted := range test.not {
				if strings.Contains(result.Stdout, unwanted) {
					t.Errorf("the output has %q:\n%s", unwanted, result.Stdout)
				}
			}
		})
	}
}

func TestKPCImportDropsNoFilterUnasked(t *testing.T) {
	for key, edits := range map[string][]string{
		"pfsense-dns-ingresses.allowedHostRegex":    {kpcIngressRegex, `'/^(?!admin)/'`},
		"haproxy-ingress-proxy.allowedHostRegex":    {`'/\.shop\.example$$/i'`, `shop`},
		"pfsense-dns-services.serviceFieldSelector": {kpcServiceLabel, "serviceFieldSelector: metadata.name!=private"},
		"Ingress/infra/rest": {
			`'/\.shop\.example$$/i'`, "", "# An inst",
			"{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {namespace: infra, name: rest}, spec: {defaultBackend: {}}}\n---\n#",
		},
		"metallb.nodeLabelSelector":               {`"!edge"`, "rack>2"},
		"metallb.options.frr.template.md5sigpass": {kpcTemplate, "md5sigpass: hush"},
		"metallb.options.frr.template.row":        {kpcTemplate, "row: [{parameters: hush}]"},
	} {
		result := importKPC(t, kpcWith(t, edits...))
		if result.Want(t, 1, "--accept "+key); result.Stdout != "" {
			t.Errorf("%s: printed %s", key, result.Stdout)
		}
		importKPC(t, kpcWith(t, edits...), "--accept", key).Want(t, 2, key, "(accepted)", "Router kpc")
	}
}

func TestKPCImportNamesTheCauseOfAFailure(t *testing.T) {
	for cause, edits := range map[string][]string{
		"no credentials or query":              {"https://fw", "https://admin:hush@fw"},
		"is not YAML: line":                    {"password: hush-bgp,", "password: [hush-bgp,"},
		"is not YAML: unknown anchor.":         {"password: hush-bgp,", "password: *hush,"},
		"password must be printable":           {"hush-bgp", `"hush hush"`},
		"a mapping called plugins":             {"  config: |", "  config.yaml: |"},
		"configuration, ConfigMap kube-system": {"controller-config", "other"},
		"not the JSON that kpc writes":         {`{"frr"`, `["frr"`},
		"--owner":                              {"controller-id: lab", ""},
		"spec.owner":                           {"controller-id: lab", "controller-id: my lab"},
		"--release-namespace":                  {"{namespace: kube-system, name: kubernetes-pfsense-controller}", "{name: kpc}"},
		"PFSENSE_INSECURE is unknown":          {`value: "True"`, "valueFrom: {configMapKeyRef: {name: absent, key: insecure}}"},
		"serviceLabelSelector must be a text":  {kpcServiceLabel, kpcServiceLabel + " {a: b}"},
		"is not a label selector":              {kpcServiceLabel, kpcServiceLabel + " a in b"},
		"dnsBackends must be a mapping":        {"{unbound: {enabled: true}, dnsmasq: {enabled: false}}", "[unbound]"},
		"a DNSTarget must; name them with":     {"allowedHostRegex", "#", "managed_hosts", "other"},
		"add it with another -f":               {"allowedHostRegex", "#", "controller-store", "other"},
		"found no Deployment that runs kpc":    {"kind: Deployment", "kind: StatefulSet"},
	} {
		importKPC(t, kpcWith(t, edits...)).Want(t, 1, cause)
	}
}

func TestKPCImportPrintsOneStoreOnce(t *testing.T) {
	input := kpcWith(t) + `---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: lab, name: backup}, spec: {template: {spec: {containers: [
  {name: backup, env: [{name: PFSENSE_URL, value: "https://fw.home.example"}, {name: PFSENSE_PASSWORD, value: hush}]}]}}}}`
	result := importKPC(t, input)
	if result.Want(t, 1, "as Deployment lab/backup", "name the one that runs kpc"); result.Stdout != "" {
		t.Errorf("printed %s", result.Stdout)
	}
	importKPC(t, input, "kubernetes-pfsense-controller").Want(t, 0, "Router kpc-")
}

func TestKPCImportFailsForOneInstallationAlone(t *testing.T) {
	input := kpcWith(t) + `---
{apiVersion: apps/v1, kind: Deployment, metadata: {namespace: lab, name: second}, spec: {template: {spec: {containers: [
  {name: kubernetes-pfsense-controller, env: [{name: CONTROLLER_NAME, value: second}]}]}}}}`
	importKPC(t, input).Want(t, 1, "Deployment lab/second was not imported", "second-config", "Router kpc-")
	importKPC(t, input, "kubernetes-pfsense-controller").Want(t, 0, "Router kpc-")
	importKPC(t, input, "typo").Want(t, 1, "lab/second]")
}
