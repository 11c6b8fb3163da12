package externaldns

import (
	"reflect"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/yaml"
)

// withPod adds the fields of a pod's spec to a Deployment with a webhook provider.
func withPod(t *testing.T, fields string) appsv1.Deployment {
	t.Helper()
	made := deployment(t, webhook, "")
	var pod corev1.PodSpec
	must(t, yaml.UnmarshalStrict([]byte(fields), &pod))
	pod.Containers = append(pod.Containers, made.Spec.Template.Spec.Containers...)
	made.Spec.Template.Spec = pod
	return made
}

func TestSidecarMovesWithItsVolumes(t *testing.T) {
	from := withPod(t, `
initContainers:
- {name: prepare, image: busybox}
- name: webhook
  image: provider:v1
  restartPolicy: Always
  envFrom: [{secretRef: {name: router}}]
  volumeMounts: [{name: ca, mountPath: /ca}]
  readinessProbe: {httpGet: {path: /healthz, port: 8080}}
volumes:
- {name: unused, emptyDir: {}}
- {name: ca, configMap: {name: router-ca}}`)
	other := *from.DeepCopy()
	other.Namespace, other.Name = "edge", strings.Repeat("long.", 12)+"lan"
	before := from.DeepCopy()
	results := run(t, Options{}, from, other)

	wantFields(t, results[0].Values, `
sidecars:
- {name: lan-webhook, image: "provider:v1", restartPolicy: null, envFrom: [{secretRef: {name: lan-router}}],
  volumeMounts: [{name: lan-ca, mountPath: /ca}], readinessProbe: {httpGet: {port: 8080}}}
extraVolumes: [{name: lan-ca, configMap: {name: lan-router-ca}}]`)
	for _, words := range []string{"Copy ConfigMap dns/router-ca to portico-system/lan-router-ca", "init container prepare", "localhost:8888 too"} {
		wantNote(t, results[0], ToDo, "", words)
	}
	if faults := validation.IsDNS1123Label(results[1].Values.Sidecars[0].Name); len(faults) > 0 {
		t.Errorf("the sidecar of a Deployment with a long name: %v", faults)
	}
	if !reflect.DeepEqual(&from, before) {
		t.Error("the import changed its input")
	}
}

func TestSidecarCredentialsAreNotPrinted(t *testing.T) {
	result := run(t, Options{}, withPod(t, `
containers:
- name: webhook
  command: [/provider, hunter2]
  args: [--debug, --port, "8888", --api-key=hunter2, -p, hunter2, -phunter2, "--user=$(USER)", --password, -hunter2]
  env:
  - {name: ROUTER_HOST, value: "https://192.0.2.1:8443"}
  - {name: SKIP_TLS_VERIFY, value: "true"}
  - {name: ROUTER_URL, value: "https://me:hunter2@192.0.2.1"}
  - {name: UNHEARD_OF, value: hunter2}
  livenessProbe: {exec: {command: [check, hunter2]}}
  readinessProbe: {httpGet: {port: 80, httpHeaders: [{name: Authorization, value: hunter2}]}}
  lifecycle: {preStop: {exec: {command: [logout, hunter2]}}}`))[0]

	wantFields(t, result.Values.Sidecars[0], `
command: [/provider, $(ARGUMENT_2)]
args: [--debug, --port, "8888", --api-key=$(ARGUMENT_6), -p, $(ARGUMENT_8), $(ARGUMENT_9), --user=$(USER), --password, $(ARGUMENT_12)]
env:
- {name: ROUTER_HOST, value: "https://192.0.2.1:8443"}
- {name: SKIP_TLS_VERIFY, value: "true"}
- {name: ROUTER_URL, valueFrom: {secretKeyRef: {name: lan-webhook-settings, key: ROUTER_URL}}}
- {name: UNHEARD_OF, valueFrom: {secretKeyRef: {name: lan-webhook-settings, key: UNHEARD_OF}}}
- {name: ARGUMENT_2, valueFrom: {secretKeyRef: {key: ARGUMENT_2}}}
- {name: ARGUMENT_6}
- {name: ARGUMENT_8}
- {name: ARGUMENT_9}
- {name: ARGUMENT_12}`)
	wantNote(t, result, ToDo, "", "Create Secret portico-system/lan-webhook-settings")
	wantNote(t, result, ToDo, "", "ARGUMENT_6 (word 6 of its command line, after --api-key)")
	wantNote(t, result, ToDo, "", "Copy by hand the hooks")
}

func TestCredentialsThatLookPlainAreNotPrinted(t *testing.T) {
	for fields, want := range map[string]string{
		`args: ["--server=admin:hunter2"]`:                          `args: [--server=$(ARGUMENT_1)]`,
		`args: ["--server=[admin:hunter2]"]`:                        `args: [--server=$(ARGUMENT_1)]`,
		`env: [{name: DUCK_URL, value: "https://admin:hunter2"}]`:   `env: [{name: DUCK_URL, value: null}]`,
		`args: [--password, --hunter2, --debug]`:                    `args: [--password, $(ARGUMENT_2), --debug]`,
		`args: [--password, --hunter2=x]`:                           `args: [--password, $(ARGUMENT_2)]`,
		`args: [-password, --hunter2]`:                              `args: [$(ARGUMENT_1), $(ARGUMENT_2)]`,
		`args: [--no-auth, --token, --hunter2-key, x]`:              `args: [--no-auth, $(ARGUMENT_2), $(ARGUMENT_3), $(ARGUMENT_4)]`,
		`args: [--password, "1", --token, $(TOKEN)]`:                `args: [--password, $(ARGUMENT_2), --token, $(TOKEN)]`,
		`args: ["--server=[2001:db8::1]:53,b:53", "--address=:80"]`: `args: ["--server=[2001:db8::1]:53,b:53", "--address=:80"]`,
	} {
		t.Run(fields, func(t *testing.T) {
			wantFields(t, run(t, Options{}, withPod(t, `containers: [{name: webhook, `+fields+`}]`))[0].Values.Sidecars[0], want)
		})
	}
}

func TestRouterReplacesOneProvider(t *testing.T) {
	options := Options{Router: "firewall"}
	from := withPod(t, `containers: [{name: webhook, env: [{name: PASSWORD, value: hunter2}]}]`)
	result := run(t, options, from)[0]
	wantSpec(t, result, `{router: {name: firewall}, ttl: 1h0m0s, webhook: null, adopt: {unmarked: IfIdentical, externalDNS: {owner: default}}}`)
	wantFields(t, result.Values, `sidecars: null`)

	for setting, fields := range map[string]string{
		"DOMAIN_FILTER":     `env: [{name: DOMAIN_FILTER, value: x}]`,
		"--exclude-domains": `args: [--exclude-domains=x]`,
		"may have a filter": `envFrom: [{secretRef: {name: gone}}]`,
	} {
		wantNote(t, run(t, options, withPod(t, `containers: [{name: webhook, `+fields+`}]`))[0], Failed, "provider", setting)
	}
	for words, deployments := range map[string][]appsv1.Deployment{"each have one": {from, from}, "leave it out": {deployment(t, unsigned, "")}} {
		if _, err := Import(deployments, lookup, options); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}
