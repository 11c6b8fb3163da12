//go:build e2e

package e2e

import (
	"context"
	"fmt"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/miekg/dns"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/hack/release/image"
	"github.com/portico-k8s/portico/test/fixtures/coredns"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/node"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const (
	dnsService = node.ClusterDNS + ":53"
	// platformCorefile is laid out as k3s's is. It takes the address of its upstream.
	platformCorefile = `.:53 {
    errors
    health
    ready
    kubernetes cluster.local in-addr.arpa ip6.arpa {
        fallthrough in-addr.arpa ip6.arpa
    }
    hosts /etc/coredns/NodeHosts {
        fallthrough
    }
    forward . %s
    loop
    reload 2s 1s
}
import /etc/coredns/custom/*.server
`
	nodeHosts = node.Address + " node.example\n"
)

var (
	coreDNSImage = declare(node.ProgramImage("example.test/fixtures/coredns:1", func(context.Context) (image.Program, error) {
		path, err := coredns.Build()
		return image.Program{Path: path}, err
	}))
	coreDNSLabels = map[string]string{"k8s-app": "kube-dns"}
)

// runCoreDNS runs two replicas behind the DNS Service until the test ends.
func runCoreDNS(t *testing.T, corefile string) {
	t.Helper()
	cluster.Load(t, coreDNSImage)
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name}
	}
	volume := func(name string, source corev1.ConfigMapVolumeSource) corev1.Volume {
		source.Name = name
		return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{ConfigMap: &source}}
	}
	probe := func(path string, port int32) corev1.ProbeHandler {
		return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(port)}}
	}
	t.Cleanup(func() {
		remove(t, &corev1.ConfigMap{ObjectMeta: named("coredns-custom")}, &corev1.ConfigMap{ObjectMeta: named("portico-coredns")})
	})
	cluster.Create(t,
		&corev1.ServiceAccount{ObjectMeta: named("coredns")},
		&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "coredns"}, Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{"", "discovery.k8s.io"}, Resources: []string{"services", "namespaces", "endpointslices"}, Verbs: []string{"list", "watch"},
		}}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: "coredns"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "coredns"},
			Subjects: []rbacv1.Subject{{Kind: "ServiceAccount", Namespace: metav1.NamespaceSystem, Name: "coredns"}},
		},
		&corev1.ConfigMap{ObjectMeta: named("coredns"), Data: map[string]string{"Corefile": corefile, "NodeHosts": nodeHosts}},
		&corev1.Service{
			ObjectMeta: named("kube-dns"),
			Spec: corev1.ServiceSpec{ClusterIP: node.ClusterDNS, Selector: coreDNSLabels, Ports: []corev1.ServicePort{
				{Name: "dns", Port: 53, Protocol: corev1.ProtocolUDP}, {Name: "dns-tcp", Port: 53},
			}},
		},
		&appsv1.Deployment{ObjectMeta: named("coredns"), Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(2)), Selector: &metav1.LabelSelector{MatchLabels: coreDNSLabels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: coreDNSLabels}, Spec: corev1.PodSpec{
				ServiceAccountName: "coredns", DNSPolicy: corev1.DNSDefault, PriorityClassName: "system-cluster-critical",
				SecurityContext: &corev1.PodSecurityContext{Sysctls: []corev1.Sysctl{{Name: "net.ipv4.ip_unprivileged_port_start", Value: "53"}}},
				Volumes: []corev1.Volume{
					volume("coredns", corev1.ConfigMapVolumeSource{Items: []corev1.KeyToPath{
						{Key: "Corefile", Path: "Corefile"}, {Key: "NodeHosts", Path: "NodeHosts"},
					}}),
					volume("coredns-custom", corev1.ConfigMapVolumeSource{Optional: new(true)}),
				},
				Containers: []corev1.Container{{
					Name: "coredns", Image: coreDNSImage.Name, ImagePullPolicy: corev1.PullNever, Args: []string{"-conf", "/etc/coredns/Corefile"},
					VolumeMounts: []corev1.VolumeMount{
						{Name: "coredns", MountPath: "/etc/coredns", ReadOnly: true},
						{Name: "coredns-custom", MountPath: "/etc/coredns/custom", ReadOnly: true},
					},
					LivenessProbe:  &corev1.Probe{ProbeHandler: probe("/health", 8080), TimeoutSeconds: 5, FailureThreshold: 5},
					ReadinessProbe: &corev1.Probe{ProbeHandler: probe("/ready", 8181), TimeoutSeconds: 5, PeriodSeconds: 2},
				}},
			}},
		}},
	)
	replicas := cluster.RolledOut(t, metav1.NamespaceSystem, "coredns")
	program.Eventually(t, func() error { return harness.Answers(dnsService, "node.example", "A", node.Address) })

	// A kubelet refreshes a pod's files once a minute, and whenever the pod changes.
	untilCleanup(t, func(ctx context.Context) {
		nudge := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{"nudge":"%d"}}}`, time.Now().UnixNano()))
		for _, pod := range replicas {
			_ = cluster.Client.Patch(ctx, &pod, nudge) // The next one will do.
		}
		time.Sleep(time.Second)
	})
}

// untilCleanup repeats a step in the background.
func untilCleanup(t *testing.T, step func(context.Context)) {
	var running sync.WaitGroup
	running.Go(func() {
		for t.Context().Err() == nil {
			step(t.Context())
		}
	})
	t.Cleanup(running.Wait)
}

// serveToPods answers DNS on loopback, and returns the address at which pods reach that.
func serveToPods(t *testing.T, handler dns.HandlerFunc) string {
	t.Helper()
	socket, err := net.ListenPacket("udp", program.FreeAddress(t))
	must(t, err)
	go func() { _ = (&dns.Server{PacketConn: socket, Handler: handler}).ActivateAndServe() }() // It returns when closed.
	t.Cleanup(func() { _ = socket.Close() })
	return cluster.Expose(t, socket.LocalAddr().String())
}

// everythingIs answers every name with one address.
func everythingIs(address string) dns.HandlerFunc {
	return func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetReply(query)
		if question := query.Question[0]; question.Qtype == dns.TypeA {
			reply.Answer = []dns.RR{&dns.A{Hdr: dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.ParseIP(address)}}
		}
		_ = w.WriteMsg(reply) // The pod may be gone.
	}
}

// backToSender asks the pod that asked. That makes a loop which no check of the file can see.
func backToSender(w dns.ResponseWriter, query *dns.Msg) {
	pod := &net.UDPAddr{IP: w.RemoteAddr().(*net.UDPAddr).IP, Port: 53}
	if reply, err := dns.Exchange(query, pod.String()); err == nil {
		_ = w.WriteMsg(reply) // The pod may be gone.
	}
}
