package controller

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	platform = ".:53 {\n    kubernetes cluster.local\n    forward . 192.0.2.53\n    reload\n}\n"
	zones    = "zones: [{name: corp.example, forward: [192.0.2.54]}]"
	// settle is long enough for a roll-out to pods that reload at once.
	settle = 10 * time.Second
)

// cluster is an API server and the PodNetwork of its CoreDNS pods, which serve whatever their ConfigMap holds.
type cluster struct {
	*parttest.Cluster
	*testing.T

	mutex sync.Mutex
	// namespaces holds that of each pod address.
	namespaces map[string]string
	// stale are the addresses of the pods that do not reload, and hung of those at which a query never ends.
	stale, hung map[string]bool
}

func inCluster(t *testing.T, test func(c *cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := &cluster{Cluster: parttest.New(t), T: t, namespaces: map[string]string{}, stale: map[string]bool{}, hung: map[string]bool{}}
		c.installCoreDNS("kube-system", "10.244.0.1")
		test(c)
	})
}

func (c *cluster) start() (stop func()) {
	stop = c.Go(func(ctx context.Context) { Run(ctx, c.Env, c) })
	parttest.Advance(settle)
	return stop
}

func (c *cluster) installCoreDNS(namespace, address string) {
	c.Apply(fmt.Sprintf(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns, namespace: %[1]s}, data: {Corefile: %[2]q}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: coredns, namespace: %[1]s}
spec:
  selector: {matchLabels: {app: coredns}}
  template:
    metadata: {labels: {app: coredns}}
    spec:
      dnsPolicy: Default
      containers: [{name: coredns, volumeMounts: [{name: config, mountPath: /etc/coredns}]}]
      volumes: [{name: config, configMap: {name: coredns}}]
`, namespace, platform))
	c.runPod(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "replica", Labels: map[string]string{"app": "coredns"}}}, address)
}

// runPod does the kubelet's part. It creates the pod unless that was read from the server.
func (c *cluster) runPod(pod *corev1.Pod, address string) {
	c.Helper()
	c.mutex.Lock()
	c.namespaces[address] = pod.Namespace
	c.mutex.Unlock()
	if pod.UID == "" {
		program.Must(c, c.Client.Create(c.Context(), pod))
	}
	now := metav1.Now()
	pod.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, PodIP: address,
		Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: now}},
		ContainerStatuses: []corev1.ContainerStatus{
			{Name: "coredns", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}},
		},
	}
	program.Must(c, c.Client.Status().Update(c.Context(), pod))
}

func (c *cluster) afflictFirst(fault map[string]bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	fault["10.244.0.1"] = true
}

const canaryAddress = "10.244.0.99"

func (c *cluster) Exchange(ctx context.Context, address string, query *dns.Msg) *dns.Msg {
	host, _, _ := net.SplitHostPort(address)
	c.mutex.Lock()
	namespace, stale, hung := c.namespaces[host], c.stale[host], c.hung[host]
	c.mutex.Unlock()
	if hung {
		<-ctx.Done()
		return nil
	}
	loaded := c.corefile(namespace)
	if running := canary(); host == canaryAddress && c.Exists(running) {
		loaded = running.Annotations["portico.dev/text"]
	}
	answer := new(dns.Msg).SetReply(query)
	// The revision block is a hosts file with one line.
	name := query.Question[0].Name
	for line := range strings.Lines(loaded) {
		if fields := strings.Fields(line); !stale && len(fields) == 2 && fields[1]+"." == name {
			answer.Authoritative = true
			answer.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: name}, A: net.ParseIP(fields[0])}}
		}
	}
	return answer
}

func (c *cluster) Listens(context.Context, string) bool { return true }

func (c *cluster) corefile(namespace string) string {
	main := configMap(namespace, "coredns")
	c.Exists(main)
	return main.Data["Corefile"]
}

func (c *cluster) wantZones(present bool) {
	c.Helper()
	text := c.corefile("kube-system")
	_, revision := corefile.SplitRevision(text)
	if hasZones := revision != "" && strings.Contains(text, "corp.example:53"); hasZones != present || (!present && text != platform) {
		c.Fatalf("want zones to be %t, and the Corefile is\n%s", present, text)
	}
}

func clusterDNS(name, spec string) string {
	return "{apiVersion: portico.dev/v1alpha1, kind: ClusterDNS, metadata: {name: " + name + "}, spec: {" + spec + "}}\n---\n"
}

func named(name string) *v1alpha1.ClusterDNS {
	return &v1alpha1.ClusterDNS{ObjectMeta: metav1.ObjectMeta{Name: name}}
}

func configMap(namespace, name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
}

func canary() *corev1.Pod {
	return &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "portico-coredns-canary"}}
}
