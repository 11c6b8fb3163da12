package cli_test

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/adguard"
	"github.com/portico-k8s/portico/test/fixtures/cloudflare"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pihole"
	"github.com/portico-k8s/portico/test/fixtures/route53"
	"github.com/portico-k8s/portico/test/fixtures/unifi"
)

const (
	movedName = "app.home.example"
	movedMark = `"heritage=external-dns,external-dns/owner=lab,external-dns/resource=ingress/apps/app"`
	movedApp  = `{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: app, namespace: apps},
  spec: {rules: [{host: app.home.example}]}, status: {loadBalancer: {ingress: [{ip: 198.51.100.1}]}}}`
)

func helmRelease(chart, values string) string {
	return `{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: dns, namespace: portico-system},
  spec: {chart: {spec: {chart: ` + chart + `, version: 1.21.1}}, ` + values + "}}\n---\n"
}

func fromKeys(variable, key string) string {
	return fmt.Sprintf("{name: %s, valueFrom: {secretKeyRef: {name: keys, key: %s}}}", variable, key)
}

func sidecarValues(image, env string) string {
	return `domainFilters: [home.example], provider: {name: webhook, webhook: {image: {repository: ` + image + `, tag: v1}, env: [` + env + `]}}`
}

// Each starts a backend as external-dns left it, and returns the chart's values and the credential, as SECRET or USER:SECRET.
var moves = map[string]func(t *testing.T) (values, secret string){
	"UniFi": func(t *testing.T) (string, string) {
		server := unifi.Start(t, "home.example")
		server.Set(movedName, unifi.Record{Enabled: true, Type: "A", Value: "198.51.100.1"})
		server.Set("k8s.a-"+movedName, unifi.Record{Enabled: true, Type: "TXT", Value: movedMark})
		return sidecarValues("external-dns-unifi-webhook", `{name: UNIFI_HOST, value: "`+server.URL+`"}, `+fromKeys("UNIFI_API_KEY", "secret")), server.APIKey
	},
	"AdGuard Home": func(t *testing.T) (string, string) {
		server := adguard.Start(t, "home.example")
		server.Edit(func(state *adguard.State) {
			state.Rules = []string{
				"|" + movedName + "^$dnsrewrite=NOERROR;A;198.51.100.1,important",
				"|k8s.a-" + movedName + "^$dnsrewrite=NOERROR;TXT;" + movedMark + ",important",
			}
		})
		env := `{name: ADGUARD_URL, value: "` + withoutTLS(t, server.URL) + `"}, ` +
			fromKeys("ADGUARD_USER", "user") + ", " + fromKeys("ADGUARD_PASSWORD", "secret")
		return sidecarValues("external-dns-provider-adguard", env), adguard.Username + ":" + server.Password
	},
	"Pi-hole": func(t *testing.T) (string, string) {
		server := pihole.Start(t, "home.example")
		server.SetAddress(movedName, "198.51.100.1")
		return `domainFilters: [home.example], provider: pihole, env: [` + fromKeys("EXTERNAL_DNS_PIHOLE_PASSWORD", "secret") + `],
  extraArgs: {pihole-api-version: 6, pihole-tls-skip-verify: true, pihole-server: "` + server.URL + `"}`, server.Password
	},
	"Route 53 with no domain filter or zone type": func(t *testing.T) (string, string) {
		server := route53.Start(t, "home.example")
		server.Put(route53.Plain(movedName, "A", "198.51.100.1"), route53.Plain("k8s.a-"+movedName, "TXT", movedMark))
		return `env: [{name: AWS_ENDPOINT_URL, value: "` + server.URL + `"}, ` + fromKeys("AWS_ACCESS_KEY_ID", "user") + ", " +
			fromKeys("AWS_SECRET_ACCESS_KEY", "secret") + `]`, server.AccessKeyID + ":" + server.SecretAccessKey
	},
	"Cloudflare with no domain filter": func(t *testing.T) (string, string) {
		server := cloudflare.Start(t, "home.example")
		server.Add(cloudflare.Record{Name: movedName, Type: "A", Content: "198.51.100.1", TTL: 1},
			cloudflare.Record{Name: "k8s.a-" + movedName, Type: "TXT", Content: movedMark})
		return `provider: cloudflare, env: [{name: CLOUDFLARE_BASE_URL, value: "` + server.URL + `"}, ` + fromKeys("CF_API_TOKEN", "secret") + `]`, server.Token
	},
}

// withoutTLS stands before a device with a certificate of its own, for a provider that cannot skip the check.
func withoutTLS(t *testing.T, address string) string {
	device, err := url.Parse(address)
	harness.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(device)
	proxy.Transport = &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}
	server := httptest.NewServer(proxy)
	t.Cleanup(server.Close)
	return server.URL
}

func TestAfterAnImportThePlanOnlyAdopts(t *testing.T) {
	for name, start := range moves {
		t.Run(name, func(t *testing.T) {
			values, login := start(t)
			user, credential, hasUser := strings.Cut(login, ":")
			if !hasUser {
				user, credential = "", login
			}
			secret := fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: keys, namespace: portico-system}, stringData: {user: %q, secret: %q}}",
				user, credential)
			imported := harness.Command(t, helmRelease("external-dns", "values: {txtOwnerId: lab, txtPrefix: k8s., "+values+"}")+secret,
				"import", "external-dns", "-f", "-")
			if imported.Want(t, 0); strings.Contains(imported.Stdout, credential) || strings.Contains(imported.Stdout, "sidecars") {
				t.Errorf("there is a credential or a sidecar in:\n%s", imported.Stdout)
			}
			planned := harness.Command(t, imported.Stdout+"---\n"+secret+"\n---\n"+movedApp, "plan", "-f", "-", "--state-dir", t.TempDir())
			if planned.Want(t, 2, "A 198.51.100.1 (only the ownership mark)"); strings.Contains(planned.Stdout, "!") {
				t.Errorf("the plan has a problem:\n%s", planned.Stdout)
			}
		})
	}
}

func TestImportReadsAChartsValuesWhereverTheyAre(t *testing.T) {
	const base, last = "{provider: {name: webhook}, domainFilters: [home.example], txtOwnerId: first}", "{txtOwnerId: last}"
	for name, files := range map[string]map[string]string{
		"HelmRelease": {"dns.yaml": helmRelease("external-dns", "values: "+last+", valuesFrom: [{kind: ConfigMap, name: base},\n"+
			"  {kind: ConfigMap, name: base, valuesKey: more}]") +
			`{apiVersion: v1, kind: ConfigMap, metadata: {name: base, namespace: portico-system}, data: {more: "# none", values.yaml: "` + base + `"}}`},
		"Application": {"dns.yaml": `{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: dns}, spec: {source: {chart: external-dns,
  repoURL: "https://charts.example", targetRevision: 1.19.0, helm: {values: "` + strings.Replace(base, "first", "last", 1) + `"}}}}`},
		"kustomization": {
			"kustomization.yaml": "helmCharts: [{name: external-dns, releaseName: dns, valuesFile: base.yaml, valuesInline: " + last + "}]", "base.yaml": base,
		},
		"wrapping chart": {
			"Chart.yaml":  "{apiVersion: v2, name: dns, version: 1.0.0, dependencies: [{name: external-dns, alias: lan, version: 1.19.0}]}",
			"values.yaml": "lan: " + strings.Replace(base, "first", "last", 1),
		},
	} {
		t.Run(name, func(t *testing.T) {
			folder := t.TempDir()
			for file, text := range files {
				harness.Must(t, os.WriteFile(filepath.Join(folder, file), []byte(text), 0o600))
			}
			spec := importedTargets(t, harness.Command(t, "", "import", "external-dns", "-f", folder), 1)[0].Spec
			if got := fmt.Sprint(spec.Owner, " ", spec.Policy, spec.Domains, spec.Select.Kinds); got != "last UpsertOnly[home.example] [Service Ingress]" {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestImportGuessesAtNoChart(t *testing.T) {
	for words, input := range map[string]string{
		"ConfigMap gone cannot be read": helmRelease("external-dns", "valuesFrom: [{kind: ConfigMap, name: gone}]"),
		"postRenderers":                 helmRelease("external-dns", "postRenderers: [{kustomize: {}}]"),
		"only Helm can fill in":         helmRelease("external-dns", `values: {extraArgs: ["--namespace={{ .Release.Name }}"]}`),
		"not external-dns's own":        helmRelease("any-app", "values: {image: registry.example/external-dns/external-dns}"),
	} {
		harness.Command(t, input, "import", "external-dns", "--offline", "-f", "-").Want(t, 1, words, "helm template dns")
	}
}

func TestImportIsHeldUpOnlyByWhatMayBearOnIt(t *testing.T) {
	release := helmRelease("external-dns", "values: {provider: webhook, domainFilters: [home.example]}")
	twice := func(apiVersion, kind string) string {
		const text = "{apiVersion: %s, kind: %s, metadata: {name: same, namespace: portico-system, labels: {copy: %s}}}\n---\n"
		return fmt.Sprintf(text, apiVersion, kind, "a") + fmt.Sprintf(text, apiVersion, kind, "b")
	}
	const unset = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: other}, spec: {template: {spec: {containers: [{name: %s, image: "${IMAGE}"}]}}}}`
	for others, status := range map[string]int{
		twice("v1", "Service") + fmt.Sprintf(unset, "app"): 0, twice("v1", "Secret"): 1, fmt.Sprintf(unset, "external-dns"): 1,
		strings.ReplaceAll(twice("v1", "Secret"), "portico-system", "shop"):        0,
		strings.Replace(release, "name: dns,", "name: dns, labels: {copy: b},", 1): 0,
		strings.Replace(release, "home.example", "other.example", 1):               1,
	} {
		harness.Command(t, release+others, "import", "external-dns", "-f", "-").Want(t, status)
	}
	for listed, status := range map[string]int{"resources: [dns.yaml, gone.yaml]": 0, "{resources: [dns.yaml], patches: [{path: gone.yaml}]}": 1} {
		folder := t.TempDir()
		for file, text := range map[string]string{"kustomization.yaml": listed, "dns.yaml": release} {
			harness.Must(t, os.WriteFile(filepath.Join(folder, file), []byte(text), 0o600))
		}
		harness.Command(t, "", "import", "external-dns", "-f", folder).Want(t, status, "passed over 1 ")
	}
}

func TestImportTakesADevicesDomainsFromTheHosts(t *testing.T) {
	release := helmRelease("external-dns", `values: {provider: pihole, extraArgs: [--pihole-api-version=6, "--pihole-server=http://127.0.0.1:1",
  "--label-filter=!public"]}`)
	public := strings.NewReplacer("name: app,", "name: shop, labels: {public: x},", "home.example", "shop.example").Replace(movedApp)
	imported := harness.Command(t, release+movedApp+"\n---\n"+public, "import", "external-dns", "--offline", "-f", "-")
	if domains := importedTargets(t, imported, 1)[0].Spec.Domains; fmt.Sprint(domains) != "[home.example]" {
		t.Errorf("the domains are %v", domains)
	}
	harness.Command(t, release, "import", "external-dns", "--offline", "-f", "-").Want(t, 1, "--domain")
}

func TestImportReadsAppTemplatesValues(t *testing.T) {
	release := helmRelease("app-template", `values: {controllers: {main: {
  containers: {app: {image: {repository: registry.example/external-dns/external-dns, tag: v0.22.0}, env: {EXTERNAL_DNS_TXT_OWNER_ID: 7},
    args: [--provider=webhook, --policy=sync, --source=ingress, --domain-filter=home.example]}},
  initContainers: {webhook: {image: {repository: external-dns-unifi-webhook, tag: v1}, restartPolicy: Always,
    env: {UNIFI_HOST: "https://127.0.0.1:1", UNIFI_API_KEY: {valueFrom: {secretKeyRef: {name: "{{ .Release.Name }}-keys", key: apiKey}}}}}}}}}`)
	spec := importedTargets(t, harness.Command(t, release, "import", "external-dns", "--offline", "-f", "-"), 1)[0].Spec
	if spec.Owner != "7" || spec.UniFi == nil || spec.UniFi.SecretRef.Name != "dns-keys" {
		t.Errorf("got %+v", spec)
	}
	for _, edit := range [][2]string{
		{"--policy=sync", `"--namespace={{ .Release.Namespace }}"`},
		{"controllers:", "persistence: {config: {}}, controllers:"},
		{"args:", "envFrom: [{secret: flags}], args:"},
		{"main: {", "main: {defaultContainerOptions: {env: {A: b}},"},
	} {
		harness.Command(t, strings.Replace(release, edit[0], edit[1], 1), "import", "external-dns", "--offline", "-f", "-").Want(t, 1, "helm template dns")
	}
}

func TestImportPrintsTheValuesOfAnIdentity(t *testing.T) {
	const account = `{apiVersion: v1, kind: ServiceAccount, metadata: {name: own, annotations: {iam.gke.io/gcp-service-account: dns@shop.example}}}`
	release := helmRelease("external-dns", "values: {provider: google, domainFilters: [home.example], serviceAccount: {create: false, name: own}}")
	result := harness.Command(t, release+account, "import", "external-dns", "--offline", "--values", "-f", "-")
	if want := "serviceAccount:\n  annotations:\n    iam.gke.io/gcp-service-account: dns@shop.example\n"; result.Stdout != want {
		t.Errorf("got %q and %q, want %q", result.Stdout, result.Stderr, want)
	}
	importedTargets(t, harness.Command(t, release+account, "import", "external-dns", "--offline", "-f", "-"), 2)
}
