package externaldns

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
)

const (
	token      = `valueFrom: {secretKeyRef: {name: keys, key: token}}`
	unifiImage = "external-dns-unifi-webhook"
	unifiEnv   = `{name: UNIFI_HOST, value: "https://192.0.2.1"}, {name: UNIFI_API_KEY, ` + token + `}`
)

func withProvider(t *testing.T, image, env string) appsv1.Deployment {
	t.Helper()
	return withPod(t, `containers: [{name: webhook, image: "registry.example/someone/`+image+`:v1", env: [`+env+`]}]`)
}

func TestProvidersBecomeBackends(t *testing.T) {
	for image, test := range map[string]struct{ env, want string }{
		unifiImage: {
			unifiEnv + `, {name: DOMAIN_FILTER, value: "lab.home.example,other.example"}, {name: EXCLUDE_DOMAIN_FILTER, value: x.lab.home.example}`,
			`[{spec: {ttl: 1s, domains: [lab.home.example], select: {excludeHostRegex: '(^|\.)x\.lab\.home\.example$'}, adopt: {unmarked: null},
  unifi: {url: "https://192.0.2.1", tls: {insecureSkipVerify: true}, secretRef: {name: keys, keys: {apiKey: token}}}}}]`,
		},
		"external-dns-pihole-webhook": {
			`{name: PIHOLE_PASSWORD, value: hunter2}`,
			`[{spec: {pihole: {url: "http://pi.hole", secretRef: {name: lan-password}}, adopt: {unmarked: IfIdentical, externalDNS: null}}}]`,
		},
		"external-dns-provider-adguard": {
			`{name: ADGUARD_URL, value: "https://192.0.2.2/control/"}, {name: ADGUARD_USER, value: admin}, {name: ADGUARD_PASSWORD, ` + token + `}`,
			`[{spec: {adguard: {url: "https://192.0.2.2", tls: null, secretRef: {name: lan-credentials}}, adopt: {externalDNS: {owner: default}}}}]`,
		},
		"external-dns-opnsense-webhook": {
			`{name: OPNSENSE_HOST, value: "https://192.0.2.1"}, {name: OPNSENSE_SKIP_TLS_VERIFY, value: "false"},
  {name: OPNSENSE_API_KEY, valueFrom: {secretKeyRef: {name: keys, key: apiKey}}}, {name: OPNSENSE_API_SECRET, ` + token + `}`,
			`[{spec: {router: {name: lan}, ttl: 1h0m0s, select: {recordTypes: [A, AAAA]}, adopt: {unmarked: IfIdentical}}},
  {kind: Router, metadata: {name: lan}, spec: {opnsense: {url: "https://192.0.2.1", tls: null, secretRef: {name: keys, keys: {apiSecret: token}}}}}]`,
		},
		"external-dns-pfsense-webhook": {
			`{name: APP_PFSENSE_URL, value: "https://192.0.2.1"}, {name: APP_PFSENSE_USERNAME, value: admin}, {name: APP_PFSENSE_PASSWORD, ` + token + `}`,
			`[{spec: {router: {name: lan}, select: {recordTypes: [A]}}}, {spec: {pfsense: {secretRef: {name: keys, keys: {password: token}}}}}]`,
		},
	} {
		t.Run(image, func(t *testing.T) {
			from := withProvider(t, image, test.env)
			result := run(t, Options{}, from)[0]
			wantFields(t, result.Objects(), test.want)
			wantFields(t, result.Values, `sidecars: null`)
			wantFields(t, run(t, Options{KeepSidecars: true}, from)[0].Values, `sidecars: [{name: lan-webhook}]`)
		})
	}
}

func TestAProviderStaysWhereTheBackendWouldDoLess(t *testing.T) {
	withTXT := withProvider(t, unifiImage, unifiEnv)
	controller := &withTXT.Spec.Template.Spec.Containers[1]
	controller.Args = append(controller.Args, "--managed-record-types=TXT")
	for words, from := range map[string]appsv1.Deployment{
		"no TXT records":        withTXT,
		"UNIFI_API_KEY":         withProvider(t, unifiImage, `{name: UNIFI_HOST, value: "https://192.0.2.1"}, {name: UNIFI_PASS, value: hunter2}`),
		"UNIFI_CONSOLE_ID":      withProvider(t, unifiImage, unifiEnv+`, {name: UNIFI_CONSOLE_ID, value: abc}`),
		"REGEXP_DOMAIN_FILTER":  withProvider(t, unifiImage, unifiEnv+`, {name: REGEXP_DOMAIN_FILTER, value: lab}`),
		"no user, password":     withProvider(t, unifiImage, unifiEnv+`, {name: UNIFI_HOST, value: "https://me:hunter2@192.0.2.1"}`),
		"UNIFI_HOST is unknown": withProvider(t, unifiImage, unifiEnv+`, {name: UNIFI_HOST, valueFrom: {secretKeyRef: {name: gone, key: host}}}`),
	} {
		result := run(t, Options{}, from)[0]
		wantSpec(t, result, `{unifi: null, webhook: {url: "http://localhost:8888"}}`)
		wantNote(t, result, ToDo, "", words)
	}
}

func TestANamedRouterKeepsTheProvidersTTL(t *testing.T) {
	for image, ttl := range map[string]string{"external-dns-opnsense-webhook": "1h0m0s", "other": "2m0s"} {
		from := withProvider(t, image, "")
		controller := &from.Spec.Template.Spec.Containers[1]
		controller.Args = append(controller.Args, "--min-ttl=2m")
		wantFields(t, run(t, Options{Router: "mine"}, from)[0].Objects(), `[{spec: {router: {name: mine}, ttl: `+ttl+`}}]`)
	}
}
