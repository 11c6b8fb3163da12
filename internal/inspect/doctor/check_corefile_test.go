package doctor_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
)

const (
	coreDNS = `
apiVersion: v1
kind: ConfigMap
metadata: {name: coredns, namespace: kube-system}
data:
  Corefile: |
    .:53 {
        health
        kubernetes cluster.local
        cache
        reload
        forward . /etc/resolv.conf
    }
    import custom/*.server
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns-custom, namespace: kube-system}, data: {corp.server: "corp {\nwhoami\n}"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: kube-system}
spec:
  selector: {matchLabels: {k8s-app: kube-dns}}
  template:
    metadata: {labels: {k8s-app: kube-dns}}
    spec:
      dnsPolicy: Default
      containers:
      - name: coredns
        livenessProbe: {httpGet: {path: /health, port: 8080}}
        volumeMounts: [{name: main, mountPath: /etc/coredns}, {name: custom, mountPath: /etc/coredns/custom}]
      volumes: [{name: main, configMap: {name: coredns}}, {name: custom, configMap: {name: coredns-custom}}]
---
apiVersion: v1
kind: Service
metadata: {name: kube-dns, namespace: kube-system}
spec: {clusterIP: 10.96.0.10, selector: {k8s-app: kube-dns}, ports: [{port: 53}]}
---
`
	clusterDNS = `
apiVersion: portico.dev/v1alpha1
kind: ClusterDNS
metadata: {name: default}
spec: {zones: [{name: lab.example, forward: [192.0.2.53]}]}
status: {conditions: [{type: Ready, status: "True", reason: Canary, message: it exited, lastTransitionTime: "2030-01-01T00:00:00Z"}]}
---
`
)

func TestCorefile(t *testing.T) {
	noReload := edit(t, coreDNS, "        reload\n", "")
	for _, test := range []struct{ text, want string }{
		{
			edit(t, coreDNS, "        health\n", ""),
			"CorefileBroken ConfigMap/kube-system/coredns: Corefile, line 1: the pods are probed at /health on port 8080",
		},
		{noReload, "CorefileDoubtful ConfigMap/kube-system/coredns: Corefile, line 1: without the reload plugin"},
		{noReload + edit(t, clusterDNS, "spec: {", "spec: {acceptWarnings: [MissingReload], "), ""},
		{strings.Replace(noReload, "metadata: {", "metadata: {annotations: {portico.dev/ignore: CorefileDoubtful}, ", 1), ""},
		{coreDNS + edit(t, clusterDNS, `"True"`, `"False"`), "NotReady ClusterDNS/default: Canary: it exited"},
		{
			strings.ReplaceAll(edit(t, coreDNS, "cache", "cache {"), "name: coredns,", "name: rke2-coredns-rke2-coredns,"),
			"CorefileBroken ConfigMap/kube-system/rke2-coredns-rke2-coredns: Corefile, line 4",
		},
		{
			strings.ReplaceAll(noReload, "kube-system", "dns") + edit(t, clusterDNS, "spec: {", "spec: {configMap: {namespace: dns}, "),
			"CorefileDoubtful ConfigMap/dns/coredns",
		},
	} {
		for _, from := range []doctor.Source{asCluster(healthy(t) + test.text), asFiles(healthy(t) + test.text)} {
			want(t, diagnose(t, from, doctor.Suppression{}), slices.DeleteFunc([]string{test.want}, func(s string) bool { return s == "" })...)
		}
	}
}

func TestCorefileOfAClusterDNSInFiles(t *testing.T) {
	text := coreDNS + edit(t, clusterDNS, "spec: {", `spec: {corefile: ". {\nkubernetes cluster.local\nforward . 192.0.2.53\nreload\n}", `)
	want(t, diagnose(t, asFiles(text), doctor.Suppression{}), "CorefileBroken ClusterDNS/default: spec.corefile, line 1: the pods are probed at /health")
}

func TestUnreadableCorefile(t *testing.T) {
	report := func(text string, err error) doctor.Report {
		server, from := inCluster(t, text)
		server.Intercept(func(_ context.Context, request apiserver.Request) error {
			if request.Verb == "get" && request.Namespace == "kube-system" {
				return err
			}
			return nil
		})
		return doctor.Diagnose(doctor.Read(t.Context(), from, time.Now()), doctor.Suppression{})
	}
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "configmaps"}, "coredns", errors.New("no role"))
	tenant := report(coreDNS, forbidden)
	want(t, tenant)
	if !slices.ContainsFunc(tenant.Skipped, func(gap doctor.Gap) bool { return gap.Subject() == "corefile" }) {
		t.Errorf("the report does not say that the Corefile was skipped: %v", tenant.Skipped)
	}
	want(t, report(coreDNS+clusterDNS, forbidden), "? corefile: reading ConfigMap kube-system/coredns")
	want(t, report(coreDNS, apierrors.NewServiceUnavailable("timeout")), "? corefile", "? corefile")
}

const nodeLocal = `
apiVersion: v1
kind: ConfigMap
metadata: {name: node-local-dns, namespace: kube-system}
data: {Corefile.base: "cluster.local lab.example {\nforward . 10.96.0.10\n}\n. {\nforward . /etc/resolv.conf\n}"}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: node-local-dns, namespace: kube-system}
spec:
  template:
    spec:
      containers: [{name: node-cache, args: [-localip=169.254.20.10], volumeMounts: [{name: config, mountPath: /etc/coredns}]}]
      volumes: [{name: config, configMap: {name: node-local-dns}}]
---
`

func TestNodeLocal(t *testing.T) {
	for _, as := range []func(string) doctor.Source{asCluster, asFiles} {
		want(t, diagnose(t, as(coreDNS+clusterDNS+nodeLocal), doctor.Suppression{}))
		want(t, diagnose(t, as(coreDNS+clusterDNS+edit(t, nodeLocal, "Corefile.base", "other")), doctor.Suppression{}), "? corefile: it is not known")
	}
	// Files need not hold CoreDNS's Service.
	want(t, diagnose(t, asFiles(clusterDNS+nodeLocal), doctor.Suppression{}))
}
