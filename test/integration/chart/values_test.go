//go:build integration

package chart_test

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/helm"
)

func render(t *testing.T, flags ...string) string {
	t.Helper()
	return helm.New(t, "").Run(append([]string{"template", "portico", chart, anyImage}, flags...)...)
}

func TestLint(t *testing.T) {
	t.Parallel()
	helm.New(t, "").Run("lint", "--strict", chart, anyImage, "--set=replicas=2,dnsService.enabled=true,serviceMonitor.enabled=true,prometheusRule.enabled=true",
		"--set=grafanaDashboard.enabled=true")
}

func TestBadValuesAreRefused(t *testing.T) {
	t.Parallel()
	const image = "image: {repository: example.test/portico, tag: v1}\n"
	for values, want := range map[string]string{
		"{}":                      "make publish",
		image + "replicaCount: 2": "replicaCount",
		image + "dnsService: {loadbalancerIP: 192.0.2.53}":                                              "loadbalancerIP",
		image + "dnsService: {loadBalancerIP: 192.0.2.533}":                                             "loadBalancerIP",
		image + "dnsService: {loadBalancerSourceRanges: []}":                                            "loadBalancerSourceRanges",
		image + "dnsService: {enabled: true, type: NodePort, loadBalancerSourceRanges: [192.0.2.0/24]}": "needs dnsService.type LoadBalancer",
		image + "parts: {dns: {enabled: false}}":                                                        "no part is switched on",
		image + `parts: {dns: {enabled: "false"}}`:                                                      "enabled",
		image + "parts: {dsn: {enabled: false}}":                                                        "parts.dsn is not a part",
		image + "parts: {uninstall: {enabled: true}}":                                                   "parts.uninstall is not a part",
		image + "sidecars: [{name: provider}]":                                                          "image",
	} {
		if _, err := helm.New(t, "").Try("template", "portico", chart, valuesFile(t, values)); err == nil || !strings.Contains(afterCommand(err), want) {
			t.Errorf("%s\ngave %v, want an error with %q", values, err, want)
		}
	}
}

// afterCommand leaves out the error's first line, which repeats the arguments.
func afterCommand(err error) string {
	_, message, _ := strings.Cut(err.Error(), "\n")
	return message
}

func TestWorkloadIdentityCanBeSetUp(t *testing.T) {
	t.Parallel()
	const role = "arn:aws:iam::123456789012:role/portico"
	rendered := render(t, valuesFile(t, `{serviceAccount: {annotations: {eks.amazonaws.com/role-arn: "`+role+`"}},
  podLabels: {azure.workload.identity/use: "true"}}`))
	var (
		account    corev1.ServiceAccount
		deployment appsv1.Deployment
	)
	decode(t, rendered, "ServiceAccount", "portico", &account)
	decode(t, rendered, "Deployment", "portico", &deployment)
	pod := deployment.Spec.Template
	if account.Annotations["eks.amazonaws.com/role-arn"] != role || pod.Spec.ServiceAccountName != account.Name ||
		pod.Labels["azure.workload.identity/use"] != "true" {
		t.Errorf("the ServiceAccount has %v, and the pod runs as %s with %v", account.Annotations, pod.Spec.ServiceAccountName, pod.Labels)
	}
}

func TestTheDNSServiceTakesAddressesOfBothFamilies(t *testing.T) {
	t.Parallel()
	const values = `dnsService: {enabled: true, externalIPs: ["2001:db8::53"], ipFamilyPolicy: RequireDualStack, ipFamilies: [IPv6, IPv4]}`
	var service corev1.Service
	decode(t, render(t, valuesFile(t, values)), "Service", "portico-dns", &service)
	if spec := service.Spec; !slices.Equal(spec.ExternalIPs, []string{"2001:db8::53"}) || len(spec.IPFamilies) != 2 || spec.IPFamilyPolicy == nil {
		t.Errorf("got %+v", spec)
	}
}

func TestUsersTextStaysData(t *testing.T) {
	t.Parallel()
	const text = "a: {{ fail \"run\" }} # 'b' \"c\"\n---\nkind: Secret\n  - \\n é\n"
	notes := map[string]string{"note": text, "number": "010", "yes": "no"}
	variables := []corev1.EnvVar{{Name: "TEXT", Value: text}}
	type object = map[string]any
	values, err := yaml.Marshal(object{
		"extraArgs": []string{text}, "extraEnv": variables, "podAnnotations": notes, "nodeSelector": notes, "priorityClassName": text,
		"podLabels":  object{"app.kubernetes.io/component": "mine", "team": "true"},
		"dnsService": object{"enabled": true, "annotations": notes, "loadBalancerClass": text},
		"sidecars":   []corev1.Container{{Name: "provider", Image: "example.test/provider:1", Env: variables}},
	})
	harness.Must(t, err)
	rendered := render(t, valuesFile(t, string(values)))
	var (
		deployment appsv1.Deployment
		service    corev1.Service
	)
	decode(t, rendered, "Deployment", "portico", &deployment)
	decode(t, rendered, "Service", "portico-dns", &service)

	pod := deployment.Spec.Template
	operator := pod.Spec.Containers[0]
	for place, got := range map[string]string{
		"extraArgs": operator.Args[len(operator.Args)-1], "extraEnv": operator.Env[0].Value, "sidecars": pod.Spec.Containers[1].Env[0].Value,
		"podAnnotations": pod.Annotations["note"], "nodeSelector": pod.Spec.NodeSelector["note"], "priorityClassName": pod.Spec.PriorityClassName,
		"dnsService.annotations": service.Annotations["note"], "loadBalancerClass": *service.Spec.LoadBalancerClass,
	} {
		if got != text {
			t.Errorf("%s became %q", place, got)
		}
	}
	got := []string{service.Annotations["number"], service.Annotations["yes"], pod.Labels["team"], pod.Labels["app.kubernetes.io/component"]}
	if want := []string{"010", "no", "true", "operator"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAnOldChartsImageIsNotReused(t *testing.T) {
	t.Parallel()
	_, err := helm.New(t, "").Try("template", chart, "--is-upgrade", "--set=crds.install=false,grafanaDashboard=null,image.repository=a/b,image.tag=v1@sha256:0")
	if err == nil || !strings.Contains(err.Error(), "once with --reset-then-reuse-values") {
		t.Errorf("an older chart's defaults gave %v", err)
	}
}

// A rollback to a first install, and `helm template` without --api-versions, leave the policy to an operator that starts.
func TestAskingForThePolicyReplacesThePods(t *testing.T) {
	t.Parallel()
	const part = "--set=crds.install=false,parts.policy.enabled=true"
	var off, on appsv1.Deployment
	decode(t, render(t, part), "Deployment", "portico", &off)
	decode(t, render(t, part, "--set=policy.noExternalIPs=true"), "Deployment", "portico", &on)
	if reflect.DeepEqual(off.Spec.Template, on.Spec.Template) {
		t.Error("the pods are the same, so a running operator would never make the policy")
	}
}

// Argo CD renders with `helm template`, and passes the cluster's APIs with --api-versions.
func TestIDsAreLeftToOpenShift(t *testing.T) {
	t.Parallel()
	const (
		sidecar   = "sidecars: [{name: provider, image: provider}]\n"
		openShift = "security.openshift.io/v1"
	)
	for _, test := range []struct{ values, api, want string }{
		{"{}", "v1", ""},
		{sidecar, openShift, ""},
		{sidecar, "v1", "fsGroup runAsGroup runAsUser"},
		{"extraVolumes: [{name: key, secret: {secretName: key, defaultMode: 288}}]", "v1", "fsGroup runAsGroup runAsUser"},
		{sidecar + "podSecurityContext: {fsGroup: null, runAsGroup: null}", "v1", "runAsUser"},
		{"podSecurityContext: {runAsUser: 1000}", openShift, "runAsUser"},
	} {
		rendered := render(t, valuesFile(t, test.values), "--api-versions", test.api, "--set=crds.install=false")
		var (
			deployment appsv1.Deployment
			hook       batchv1.Job
		)
		decode(t, rendered, "Deployment", "portico", &deployment)
		decode(t, rendered, "Job", "portico-uninstall", &hook)
		for _, pod := range []corev1.PodSpec{deployment.Spec.Template.Spec, hook.Spec.Template.Spec} {
			text, err := yaml.Marshal(pod)
			harness.Must(t, err)
			if got := strings.Join(idField.FindAllString(string(text), -1), " "); got != test.want || !*pod.SecurityContext.RunAsNonRoot {
				t.Errorf("%s with %s sets %q, want %q and runAsNonRoot", test.values, test.api, got, test.want)
			}
		}
	}
}

var idField = regexp.MustCompile("fsGroup|runAsGroup|runAsUser")
