package corefile_test

import (
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
)

var platforms = []string{"kubeadm", "k3s", "rke2", "eks", "kops", "aks", "talos"}

// failer is a test or a property.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func stock(t failer, platform string) string {
	text, err := os.ReadFile("testdata/stock/" + platform)
	must(t, err)
	return string(text)
}

func decode[T any](t failer, text string) (value T) {
	must(t, yaml.UnmarshalStrict([]byte(text), &value))
	return value
}

const pod = `
dnsPolicy: Default
containers:
- name: coredns
  args: [-conf, /etc/coredns/Corefile]
  ports: [{name: dns, containerPort: 53}, {name: liveness, containerPort: 8080}]
  livenessProbe: {httpGet: {path: /health, port: liveness}}
  readinessProbe: {httpGet: {path: /ready, port: 8181}}
  volumeMounts: [{name: config, mountPath: /etc/coredns}, {name: custom, mountPath: /etc/coredns/custom}]
volumes:
- {name: config, configMap: {name: coredns}}
- {name: custom, configMap: {name: coredns-custom, optional: true}}
`

const service = `spec: {clusterIP: 10.96.0.10, clusterIPs: [10.96.0.10, "fd00::a"],
  ports: [{name: dns, port: 53, targetPort: dns}, {name: metrics, port: 9153}]}`

// cluster is CoreDNS as k3s runs it, with these keys in coredns-custom.
func cluster(t failer, custom map[string]string) corefile.Context {
	configMaps := []corev1.ConfigMap{decode[corev1.ConfigMap](t, "metadata: {name: coredns}")}
	if custom != nil {
		configMaps = append(configMaps, decode[corev1.ConfigMap](t, "metadata: {name: coredns-custom}"))
		configMaps[1].Data = custom
	}
	return corefile.ContextOf(new(decode[corev1.PodSpec](t, pod)), []corev1.Service{decode[corev1.Service](t, service)},
		[]netip.Addr{netip.MustParseAddr("10.244.0.5")}, configMaps)
}

func edit(t failer, text, before, after string) string {
	t.Helper()
	if strings.Count(text, before) != 1 {
		t.Fatalf("%q is not there exactly once", before)
	}
	return strings.Replace(text, before, after, 1)
}

// want demands these findings, each as "Code@line" or "Code@file:line".
func want(t *testing.T, findings []corefile.Finding, wanted string) {
	t.Helper()
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprintf("%s@%s", f.Code, strings.TrimPrefix(fmt.Sprintf("%s:%d", f.File, f.Line), ":")))
	}
	if !slices.Equal(got, strings.Fields(wanted)) {
		t.Errorf("got %v, want %s\n%v", got, wanted, findings)
	}
}
