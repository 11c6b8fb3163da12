package cli_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
)

// k8sGatewayInput joins files of the import's testdata, with some replacements, each of which must apply.
func k8sGatewayInput(t *testing.T, files string, edits ...string) (text string) {
	t.Helper()
	for file := range strings.FieldsSeq(files) {
		data, err := os.ReadFile("../migrate/k8sgateway/testdata/" + file + ".yaml")
		harness.Must(t, err)
		text += string(data) + "---\n"
	}
	for pair := range slices.Chunk(edits, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("the input lacks %q", pair[0])
		}
		text = strings.Replace(text, pair[0], pair[1], 1)
	}
	return text
}

func TestK8sGatewayImport(t *testing.T) {
	const (
		running = "installation objects"
		option  = "ttl 30"
		plugin  = "      errors"
		through = option + "\n        fallthrough"
		domain  = "--var=DOMAIN=home.example"
		accept  = "--accept=forward"
		end     = "apiVersion: externaldns"
		chart   = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop}}\n---\n"
		kubeDNS = `{apiVersion: v1, kind: Service, metadata: {name: kube-dns, namespace: kube-system, labels: {k8s-app: kube-dns}},
  spec: {clusterIP: 10.96.0.10, ports: [{port: 53, protocol: UDP}]}}` + "\n---\n"
	)
	ingress := func(namespace, host, status string) string {
		return `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: more, namespace: ` + namespace + `},
  spec: {ingressClassName: lan, rules: [{host: "` + host + `"}]}, status: {loadBalancer: {ingress: [` + status + "]}}}\n---\n"
	}
	for name, test := range map[string]struct {
		files        string
		edits, flags []string
		status       int
		want         []string
	}{
		"no answer changes": {running, nil, nil, 0, []string{"Names compared: 10. Answers that change: 0.", "conventions: K8sGateway", "ttl: 30s", "dryRun: true"}},
		"values": {running, nil, []string{"--values"}, 0, []string{"dnsService:\n  annotations:\n    coredns.io/hostname: gateway.network\n" +
			"    metallb.io/address-pool: lan\n  enabled: true\n  labels:\n    pool: lan\n  loadBalancerIP: 192.0.2.2\n" +
			"  loadBalancerSourceRanges:\n    - 192.0.2.0/24\n  type: LoadBalancer\n"}},
		"json":       {running, nil, []string{"-o=json"}, 0, []string{`"kind": "List"`, `"compared": 10`, `"loadBalancerIP": "192.0.2.2"`}},
		"no address": {running, []string{"status: {loadBalancer: {ingress: [{ip: 192.0.2.2}]}}", ""}, nil, 2, []string{"asks for no address"}},
		"other port": {running, []string{"port: 53", "port: 5353"}, nil, 2, []string{"has port 5353"}},
		"a token":    {running, []string{"metallb.io/address-pool: lan", "lb.example/token: hush"}, nil, 2, []string{"may be a credential"}},

		"fallthrough": {
			running,
			[]string{option, through, plugin, "      forward home.example 192.0.2.1 dns://192.0.2.3:54"},
			nil, 0,
			[]string{"upstreams:\n      - 192.0.2.1\n      - 192.0.2.3:54\n"},
		},
		"to the cluster's DNS": {
			running,
			[]string{option, through, plugin, "      forward . /etc/resolv.conf", end, kubeDNS + end},
			[]string{accept},
			0,
			[]string{"upstreams:\n      - 10.96.0.10\n"},
		},
		"to an unknown server": {running, []string{option, through, plugin, "      forward . /etc/resolv.conf"}, nil, 1, []string{"--upstream"}},
		"over TLS":             {running, []string{option, through, plugin, "      forward . tls://192.0.2.1"}, nil, 1, []string{"over TLS"}},
		"in one of two domains": {
			running,
			[]string{option, through + " shop.example", "home.example {", "home.example shop.example {"},
			[]string{"--upstream=192.0.2.1"},
			0,
			[]string{"  builtin: {}\n", "name: gateway-2", "- 192.0.2.1\n"},
		},
		"an open resolver": {running, []string{plugin, "      forward . 192.0.2.1"}, nil, 2, []string{"names outside its domains", "builtin: {}"}},
		"acl":              {running, []string{plugin, "      acl {\n        block net hush\n      }"}, nil, 1, []string{"--accept acl"}},
		"hosts":            {running, []string{plugin, "      hosts hush"}, nil, 2, []string{`the plugin "hosts"`}},
		"root zone":        {running, []string{"home.example {", "{"}, nil, 1, []string{"--domain"}},
		"unknown option":   {running, []string{option, "filter hush"}, nil, 1, []string{`"filter" is not known`}},
		"Service selector": {running, []string{option, "serviceLabelSelectors a=b"}, nil, 1, []string{"one selector"}},
		"secondary":        {running, []string{option, "secondary other.network"}, nil, 2, []string{"one NS record"}},
		"narrower block":   {running, []string{".:1053", "lab.home.example:1053"}, nil, 1, []string{"only some of the queries for home.example"}},
		"idle flags":       {running, nil, []string{"--upstream=192.0.2.1", "--domain=a.example"}, 2, []string{"--upstream: it does not", "--domain: it does not"}},
		"no Corefile":      {running, []string{"configMap: {name: gateway}", "configMap: {name: lost}"}, nil, 1, []string{"ConfigMap network/lost"}},

		"names beyond --domain": {
			running,
			[]string{"home.example {", "{", end, ingress("shop", "shop.example", "{ip: 192.0.2.99}") + end},
			[]string{"--domain=home.example"},
			2,
			[]string{"shop.example: 192.0.2.99 becomes no answer", "plain.apps: 192.0.2.30 becomes no answer"},
		},
		"the name server's name": {running, []string{
			"host: wiki.home.example}", `host: "*.home.example"}`,
			end, ingress("shop", "ns.home.example", "{ip: 192.0.2.20}") + end,
		}, nil, 2, []string{"ns.home.example: 192.0.2.20 becomes no answer"}},
		"a second Service": {running, []string{end, `{apiVersion: v1, kind: Service, metadata: {name: tcp, namespace: network},
  spec: {type: LoadBalancer, selector: {app: gateway}, ports: [{port: 53}]}}` + "\n---\n" + end}, nil, 2, []string{"Service network/tcp leads to it too"}},
		"a cluster IP": {
			"installation",
			[]string{"type: LoadBalancer", "clusterIP: 10.96.0.53"},
			nil, 0,
			[]string{"clusterIP: 10.96.0.53", "4. At once, delete Service portico-dns"},
		},
		"two namespaces": {
			running,
			[]string{end, ingress("shop", "wiki.home.example", "{ip: 192.0.2.99}") + end},
			nil, 2,
			[]string{"wiki.home.example: 192.0.2.20 and 192.0.2.99 becomes 192.0.2.20; Ingress/shop/more"},
		},
		"rejected route": {running, []string{`status: "True"`, `status: "False"`}, nil, 2, []string{"app.home.example: 192.0.2.10 becomes 192.0.2.20"}},
		"host name": {
			running,
			[]string{end, ingress("shop", "shop.home.example", "{hostname: lb.example}") + end},
			nil, 2,
			[]string{"lb.example becomes only an alias of lb.example"},
		},
		"host name with upstreams": {
			running,
			[]string{option, through, end, ingress("shop", "shop.home.example", "{hostname: lb.example}") + end},
			[]string{"--upstream=192.0.2.1"},
			0,
			[]string{"compared: 11."},
		},
		"wildcard": {
			running,
			[]string{end, ingress("shop", "*.home.example", "") + end},
			nil, 2,
			[]string{`*.*.home.example: no answer becomes the address of the ingress class "lan"`, "trustedNamespaces:\n    - shop\n"},
		},
		"wildcard before 1.2": {
			running,
			[]string{":1.8.2", ":v1.1.0", end, ingress("shop", "*.home.example", "") + end},
			nil, 0,
			[]string{"excludeHostRegex", "compared: 11."},
		},

		"release": {"release", nil, []string{domain, accept}, 0, []string{
			"From Helm release network/lan", "ttl: 1s", "- Ingress\n      - Service\n", "lbipam.cilium.io/ips: 192.0.2.2", "externalTrafficPolicy: Local",
			"delete Service network/lan-k8s-gateway",
		}},
		"release of chart 2": {"release", []string{"3.7.2", "2.4.0"}, []string{domain}, 2, []string{"- HTTPRoute\n", "--accept forward"}},
		"Application": {
			"objects",
			[]string{end, `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: lan}, spec: {destination: {namespace: network},
  source: {repoURL: "https://charts.example", chart: k8s-gateway, targetRevision: 3.7.2,
    helm: {valuesObject: {domain: home.example, service: {loadBalancerIP: 192.0.2.2}}}}}}` + "\n---\n" + end},
			[]string{accept},
			0,
			[]string{"ttl: 5m0s", "loadBalancerIP: 192.0.2.2"},
		},
		"unset variable": {"release", nil, nil, 1, []string{"--var DOMAIN=VALUE"}},
		"unknown values": {"release", []string{"name: shared}]", "name: lost}]"}, []string{domain}, 1, []string{"ConfigMap lost cannot be read"}},
		"another chart": {
			"release",
			[]string{"apiVersion: v1\n", chart + "apiVersion: v1\n"},
			[]string{domain, accept},
			2,
			[]string{"Not compared", "such as HelmRelease/default/shop"},
		},
		"a fault elsewhere": {
			running,
			[]string{end, "{apiVersion: apps/v1, kind: Deploymnet, metadata: {name: shop}}\n---\n" + end},
			nil, 2,
			[]string{"Not compared", "kind: DNSTarget"},
		},
		"a second Corefile": {running, []string{
			"configMap: {name: gateway}", "configMap: {name: conf}", "ConfigMap\nmetadata: {name: gateway", "ConfigMap\nmetadata: {name: conf",
			end, "{apiVersion: v1, kind: ConfigMap, metadata: {name: conf, namespace: network}, data: {Corefile: other}}\n---\n" + end,
		}, nil, 1, []string{"its Corefile cannot be read", "ConfigMap/network/conf"}},
		"a range as a key": {
			"installation",
			[]string{".:1053 {", "home.example:1053 192.0.2.0/24:1053 {", "k8s_gateway home.example {", "k8s_gateway {"},
			nil, 0,
			[]string{"2.0.192.in-addr.arpa"},
		},
		"two installations": {"installation release", nil, []string{domain, "--values"}, 1, []string{"for one installation"}},
		"none, and a fault": {"objects", []string{"kind: Gateway", "kind: 7"}, nil, 1, []string{"found no Deployment"}},
		"none":              {"objects", nil, nil, 1, []string{"found no Deployment"}},
	} {
		t.Run(name, func(t *testing.T) {
			result := harness.Command(t, k8sGatewayInput(t, test.files, test.edits...), append([]string{"import", "k8s-gateway", "-f", "-"}, test.flags...)...)
			result.Want(t, test.status, test.want...)
			if output := result.Stdout + result.Stderr; strings.Contains(output, "hush") || (test.status == 1 && result.Stdout != "") {
				t.Errorf("too much is printed:\n%s", output)
			}
		})
	}
}

func TestK8sGatewayImportFromAKustomization(t *testing.T) {
	const (
		chart   = "helmCharts:\n- name: k8s-gateway\n  releaseName: lan\n  valuesFile: values.yaml\n"
		inline  = chart + "  valuesInline: {ttl: 7}\n"
		patched = "may patch what its chart makes"
	)
	patch := func(target string) string {
		return "patches: [{target: " + target + `, patch: '[{"op": "add", "path": "/spec/loadBalancerSourceRanges", "value": [192.0.2.0/24]}]'}]` + "\n"
	}
	for name, test := range map[string]struct {
		base, overlay string
		status        int
		want          string
	}{
		"inline values win":       {inline, "", 0, "ttl: 7s"},
		"or the file's":           {inline + "  valuesMerge: merge\n", "", 0, "ttl: 9s"},
		"or they stand alone":     {inline + "  valuesMerge: replace\n", "", 1, "no domain"},
		"its namespace":           {chart + "namespace: dns\n", "", 0, "coredns.io/hostname: lan-k8s-gateway.dns"},
		"the overlay's namespace": {chart, "namespace: dns\n", 0, "delete Service dns/lan-k8s-gateway"},
		"a patch":                 {chart + patch("{kind: Service}"), "", 1, patched},
		"the overlay's patch":     {chart, patch("{name: lan-k8s-gateway}"), 1, patched},
		"a component's patch":     {chart, "components: [../narrow]\n", 1, patched},
		"a patch for other kinds": {chart, patch("{kind: Ingress}"), 0, "ttl: 9s"},
		"or for another Service":  {chart, patch("{kind: Service, name: web}"), 0, "ttl: 9s"},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			files := map[string]string{
				"base/values.yaml": "{domain: home.example, ttl: 9, service: {loadBalancerIP: 192.0.2.2}}", "base/kustomization.yaml": test.base,
				"overlay/kustomization.yaml": "resources: [../base, web.yaml]\n" + test.overlay,
				"overlay/web.yaml":           "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}",
				"narrow/kustomization.yaml":  "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\n" + patch("{kind: Service}"),
			}
			for file, text := range files {
				harness.Must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, file)), 0o700))
				harness.Must(t, os.WriteFile(filepath.Join(folder, file), []byte(text), 0o600))
			}
			harness.Command(t, "", "import", "k8s-gateway", "--accept=forward", "-f", folder).Want(t, test.status, test.want)
		})
	}
}
