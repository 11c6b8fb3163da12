//go:build integration

// Package clusterdns runs the operator's clusterdns part against a real API server, with the chart's rights.
// The pods are real CoreDNS processes on loopback, started by a stand-in for the kubelet.
package clusterdns

import (
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestMain(m *testing.M) {
	// Each check of a property is a roll-out here. -rapid.checks asks for more.
	if err := flag.Set("rapid.checks", "25"); err != nil {
		panic(err)
	}
	harness.Main(m)
}

const (
	user      = "operator"
	nodeHosts = "192.0.2.1 node.example\n"
)

// shared is an API server and an operator, which the sandboxes share.
type shared struct {
	cluster  *cluster.Cluster
	proxy    *cluster.Proxy
	operator *harness.Operator
	// By namespace, kubelets holds a *kubelet, and looks an *atomic.Int32 that counts the operator's reads.
	kubelets, looks sync.Map
}

func newShared(t *testing.T) *shared {
	w := &shared{cluster: cluster.Start(t)}
	config, _ := w.cluster.User(t, user)
	harness.Must(t, w.cluster.Grant(t.Context(), user, []string{"clusterdns"}))
	w.proxy = cluster.NewProxy(t, config)
	w.proxy.Intercept(w.serve)
	w.operator = harness.Run(t, "--kubeconfig", w.proxy.Kubeconfig, "--parts=clusterdns", "--leader-elect=false")
	return w
}

func (w *shared) serve(reply http.ResponseWriter, r *http.Request, api http.Handler) {
	if strings.HasSuffix(r.URL.Path, "/log") {
		if found, ok := w.kubelets.Load(strings.Split(r.URL.Path, "/")[4]); ok {
			found.(*kubelet).serveLog(reply, r)
			return
		}
	}
	if strings.HasSuffix(r.URL.Path, "/deployments") {
		w.looksAt(strings.Split(r.URL.Path, "/")[5]).Add(1)
	}
	api.ServeHTTP(reply, r)
}

// sandbox is one CoreDNS in a namespace of its own, and a ClusterDNS of the same name.
type sandbox struct {
	*harness.Sandbox

	shared    *shared
	namespace string
	port      int32
	// original is the platform's Corefile, which forwards to upstream.
	original, upstream string
}

// newSandbox makes CoreDNS's objects, but no pod.
func newSandbox(t testing.TB, w *shared, namespace string) *sandbox {
	s := &sandbox{Sandbox: &harness.Sandbox{TB: t, Cluster: w.cluster}, shared: w, namespace: namespace}
	s.port = int32(netip.MustParseAddrPort(program.FreeAddress(t)).Port())
	s.upstream = s.serve("www.outside.example", "198.51.100.7")
	s.original = fmt.Sprintf(".:%d {\n    bind {$POD_IP}\n    errors\n    import NodeHosts.conf\n"+
		"    forward . %s\n    loop\n    reload 2s 1s\n}\nimport custom/*.server\n", s.port, s.upstream)
	s.Put(
		&corev1.ConfigMap{
			ObjectMeta: s.named("coredns"), Data: map[string]string{"Corefile": s.original, "NodeHosts.conf": "hosts {\n" + nodeHosts + "fallthrough\n}\n"},
		},
		&corev1.Service{ObjectMeta: s.named("kube-dns"), Spec: corev1.ServiceSpec{
			Selector: s.replica("").Labels,
			Ports:    []corev1.ServicePort{{Name: "dns", Port: 53, Protocol: corev1.ProtocolUDP, TargetPort: intstr.FromInt32(s.port)}},
		}},
		&appsv1.Deployment{ObjectMeta: s.named("coredns"), Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: s.replica("").Labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: s.replica("").Labels}, Spec: s.replica("").Spec},
		}},
		s.binding(),
	)
	return s
}

// binding gives the operator the rights that the chart gives it in kube-system.
func (s *sandbox) binding() *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		ObjectMeta: s.named("portico"), Subjects: []rbacv1.Subject{{Kind: "User", Name: user}},
		RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: user + "-clusterdns:kube-system"},
	}
}

// serve starts a name server that knows one host, and denies all others.
func (s *sandbox) serve(host, address string) string {
	return s.handle(func(w dns.ResponseWriter, query *dns.Msg) {
		reply := new(dns.Msg).SetRcode(query, dns.RcodeNameError)
		if name := query.Question[0].Name; name == host+"." {
			reply.Rcode, reply.Answer = dns.RcodeSuccess, []dns.RR{&dns.A{
				Hdr: dns.RR_Header{Name: name, Rrtype: dns.TypeA, Class: dns.ClassINET}, A: net.ParseIP(address),
			}}
		}
		_ = w.WriteMsg(reply) // The pod may be gone.
	})
}

func (s *sandbox) handle(handler dns.HandlerFunc) string {
	socket, err := net.ListenPacket("udp", program.FreeAddress(s))
	harness.Must(s, err)
	go func() { _ = (&dns.Server{PacketConn: socket, Handler: handler}).ActivateAndServe() }() // It returns when closed.
	s.Cleanup(func() { _ = socket.Close() })
	return socket.LocalAddr().String()
}

func (s *sandbox) named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.namespace, Name: name}
}

func (s *sandbox) replica(name string) *corev1.Pod {
	volume := func(name string) corev1.Volume {
		source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: name}, Optional: new(name != "coredns")}
		return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{ConfigMap: source}}
	}
	pod := &corev1.Pod{ObjectMeta: s.named(name), Spec: corev1.PodSpec{
		DNSPolicy: corev1.DNSDefault, Volumes: []corev1.Volume{volume("coredns"), volume("coredns-custom")},
		Containers: []corev1.Container{{
			Name: "coredns", Image: "example.test/fixtures/coredns:1", Args: []string{"-conf", "/etc/coredns/Corefile"},
			Env:          []corev1.EnvVar{{Name: "POD_IP", ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: "status.podIP"}}}},
			VolumeMounts: []corev1.VolumeMount{{Name: "coredns", MountPath: "/etc/coredns"}, {Name: "coredns-custom", MountPath: "/etc/coredns/custom"}},
		}},
	}}
	pod.Labels = map[string]string{"k8s-app": "kube-dns"}
	return pod
}

var replicaNames = []string{"coredns-a", "coredns-b"}

func (s *sandbox) startReplicas() {
	s.Helper()
	s.shared.kubelets.Store(s.namespace, startKubelet(s))
	for _, name := range replicaNames {
		s.Put(s.replica(name))
	}
	program.Eventually(s, func() error { return s.answers("node.example", "192.0.2.1") })
}

// answers asks each replica.
func (s *sandbox) answers(host string, addresses ...string) error {
	for _, name := range replicaNames {
		pod := s.replica(name)
		if err := s.Client.Get(s.Context(), client.ObjectKeyFromObject(pod), pod); err != nil || pod.Status.PodIP == "" {
			return fmt.Errorf("pod %s has no address: %w", name, err)
		}
		if err := harness.Answers(net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(int(s.port))), host, "A", addresses...); err != nil {
			return err
		}
	}
	return nil
}

func (s *sandbox) configMap(name string) *corev1.ConfigMap {
	s.Helper()
	configMap := &corev1.ConfigMap{}
	harness.Must(s, s.Client.Get(s.Context(), client.ObjectKey{Namespace: s.namespace, Name: name}, configMap))
	return configMap
}

func (s *sandbox) corefile() string { return s.configMap("coredns").Data["Corefile"] }

func (s *sandbox) wantCorefile(want string) {
	s.Helper()
	if got := s.corefile(); got != want {
		s.Fatalf("the Corefile is\n%s\nwant\n%s", got, want)
	}
}

// overwrite writes the Corefile as another program would.
func (s *sandbox) overwrite(manager, corefile string) {
	s.Helper()
	before := s.configMap("coredns")
	after := before.DeepCopy()
	after.Data["Corefile"] = corefile
	harness.Must(s, s.Client.Patch(s.Context(), after, client.MergeFrom(before), client.FieldOwner(manager)))
	s.poke(s.namespace)
}

// poke spares the wait for the operator's next look.
func (s *sandbox) poke(name string) {
	s.Helper()
	s.patch(name, func(object *v1alpha1.ClusterDNS) {
		metav1.SetMetaDataAnnotation(&object.ObjectMeta, "poke", time.Now().String())
	})
}

func (s *sandbox) clusterDNS(spec v1alpha1.ClusterDNSSpec) *v1alpha1.ClusterDNS {
	spec.ConfigMap.Namespace = s.namespace
	return &v1alpha1.ClusterDNS{ObjectMeta: metav1.ObjectMeta{Name: s.namespace}, Spec: spec}
}

func (s *sandbox) get(name string) *v1alpha1.ClusterDNS {
	s.Helper()
	object := &v1alpha1.ClusterDNS{}
	harness.Must(s, s.Client.Get(s.Context(), client.ObjectKey{Name: name}, object))
	return object
}

func (s *sandbox) patch(name string, edit func(*v1alpha1.ClusterDNS)) {
	s.Helper()
	before := s.get(name)
	after := before.DeepCopy()
	edit(after)
	harness.Must(s, s.Client.Patch(s.Context(), after, client.MergeFrom(before)))
}

func (s *sandbox) edit(edit func(*v1alpha1.ClusterDNSSpec)) {
	s.Helper()
	s.patch(s.namespace, func(object *v1alpha1.ClusterDNS) { edit(&object.Spec) })
}

// wait takes a condition as harness.HasCondition does.
func (s *sandbox) wait(want string, fragments ...string) *v1alpha1.ClusterDNS {
	s.Helper()
	return s.waitFor(s.namespace, want, fragments...)
}

func (s *sandbox) waitFor(name, want string, fragments ...string) (object *v1alpha1.ClusterDNS) {
	s.Helper()
	program.Eventually(s, func() error {
		if object = s.get(name); object.Status.ObservedGeneration != object.Generation || !harness.HasCondition(object.Status.Conditions, want, fragments...) {
			time.Sleep(100 * time.Millisecond) // Many sandboxes wait at once.
			return fmt.Errorf("want %s with %q, and the status is %+v", want, fragments, object.Status)
		}
		return nil
	})
	return object
}

// writes returns the operator's writes to this sandbox's objects.
func (s *sandbox) writes() []string {
	return slices.DeleteFunc(s.shared.proxy.Writes(), func(write string) bool { return !strings.Contains(write+"/", "/"+s.namespace+"/") })
}

// wantRest has the operator look again and again, and demands that it writes nothing.
func (s *sandbox) wantRest() {
	s.Helper()
	s.look()
	s.look()
	before := s.writes()
	for range 3 {
		s.look()
	}
	if after := s.writes(); len(after) > len(before) {
		s.Fatalf("with nothing to do, the operator wrote %q", after[len(before):])
	}
}

func (s *sandbox) look() {
	s.Helper()
	before := s.shared.looksAt(s.namespace).Load()
	s.poke(s.namespace)
	program.Eventually(s, func() error {
		if s.shared.looksAt(s.namespace).Load() == before {
			return errors.New("the operator has not looked again")
		}
		return nil
	})
}

func (w *shared) looksAt(namespace string) *atomic.Int32 {
	count, _ := w.looks.LoadOrStore(namespace, new(atomic.Int32))
	return count.(*atomic.Int32)
}
