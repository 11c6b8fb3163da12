//go:build integration

package clusterdns

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/coredns/corefile-migration/migration"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/coredns"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// kubeadmUpgrade rewrites the Corefile with the library that kubeadm and Cluster API use.
func kubeadmUpgrade(s *sandbox) {
	migrated := func(text string) string {
		text, err := migration.Migrate("1.11.3", "1.15.0", text, false)
		harness.Must(s, err)
		return text
	}
	s.startReplicas()
	object := s.clusterDNS(v1alpha1.ClusterDNSSpec{
		Zones: labZone, Mode: v1alpha1.ClusterDNSModeCorefile, Rollout: v1alpha1.RolloutDirect, DeletionPolicy: v1alpha1.ClusterDNSRestore,
	})
	s.Put(object)
	s.wait("Ready=True")
	stripped := migrated(s.corefile())
	s.overwrite("kubeadm", stripped)
	s.wantRest()
	s.wait("Ready=True")
	s.wantCorefile(stripped)

	s.edit(func(spec *v1alpha1.ClusterDNSSpec) {
		spec.Zones[0].Hosts = map[string][]string{"nas.lab.example": {"192.0.2.10"}}
	})
	s.wait("Ready=True")
	harness.Must(s, s.answers("nas.lab.example", "192.0.2.10"))
	s.overwrite("kubeadm", migrated(s.corefile()))
	s.Delete(object)
	s.WaitGone(object)
	s.wantCorefile(migrated(s.original) + "\n")
	harness.Must(s, s.answers("nas.lab.example"))
}

// refusedEdit has another writer break the file in a way that only CoreDNS can tell.
func refusedEdit(s *sandbox) {
	s.startReplicas()
	s.Put(s.clusterDNS(v1alpha1.ClusterDNSSpec{Zones: labZone, Mode: v1alpha1.ClusterDNSModeCorefile, Rollout: v1alpha1.RolloutDirect}))
	s.wait("Ready=True")
	lookUntil := func(want string, fragments ...string) {
		s.Helper()
		program.Eventually(s, func() error {
			time.Sleep(300 * time.Millisecond)
			if s.look(); !harness.HasCondition(s.get(s.namespace).Status.Conditions, want, fragments...) {
				return fmt.Errorf("want %s, and the status is %+v", want, s.get(s.namespace).Status)
			}
			return nil
		})
	}
	good := s.corefile()
	// The port is taken by the upstream.
	s.overwrite("kubectl-edit", fmt.Sprintf("taken.example:%d {\n  bind 127.0.0.1\n  whoami\n}\n", netip.MustParseAddrPort(s.upstream).Port())+good)
	lookUntil("Ready=False/NotServed", `"kubectl-edit"`, "reload failed")
	s.overwrite("kubectl-edit", good)
	lookUntil("Ready=True")
}

func (s *sandbox) daemonSet(name string, pod *corev1.Pod) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: s.named(name), Spec: appsv1.DaemonSetSpec{
		Selector:       &metav1.LabelSelector{MatchLabels: pod.Labels},
		Template:       corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: pod.Labels}, Spec: pod.Spec},
		UpdateStrategy: appsv1.DaemonSetUpdateStrategy{Type: appsv1.OnDeleteDaemonSetStrategyType},
	}}
}

func asDaemonSet(s *sandbox) {
	s.Delete(&appsv1.Deployment{ObjectMeta: s.named("coredns")})
	pod := s.replica("")
	pod.Spec.HostNetwork = true
	s.Put(s.daemonSet("coredns", pod))
	s.startReplicas()
	s.Put(s.clusterDNS(v1alpha1.ClusterDNSSpec{Corefile: s.with(alias)}))
	if status := s.wait("Ready=True").Status; status.ServingReplicas != 2 || !strings.Contains(strings.Join(s.writes(), "\n"), "/pods") {
		s.Errorf("the status is %+v, after the writes %q", status, s.writes())
	}
	harness.Must(s, s.answers("alias.example", "192.0.2.1"))
	good := s.corefile()
	s.edit(func(spec *v1alpha1.ClusterDNSSpec) {
		spec.Corefile, spec.Rollout = s.with(badOption), v1alpha1.RolloutDirect
	})
	s.wait("Ready=False/RolledBack", "reload failed")
	s.wantCorefile(good)
}

// behindNodeLocal needs a ClusterDNS that serves labZone and a corefile, and leaves the cache mended.
// CoreDNS stands in for node-cache, which is built on it.
func behindNodeLocal(s *sandbox) {
	listen := netip.MustParseAddrPort(program.FreeAddress(s))
	port := strconv.Itoa(int(listen.Port()))
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"k8s-app": "node-local-dns"}}, Spec: corev1.PodSpec{
		Containers: []corev1.Container{{
			Name: "node-cache", Image: "example.test/k8s-dns-node-cache:1", Args: []string{"-dns.port", port},
			VolumeMounts: []corev1.VolumeMount{{Name: "config", MountPath: "/etc/coredns"}},
		}},
		Volumes: []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: "node-local-dns"}, Items: []corev1.KeyToPath{{Key: "Corefile", Path: "Corefile.base"}},
		}}}},
	}}
	found, _ := s.shared.kubelets.Load(s.namespace)
	fillIn := strings.NewReplacer("__PILLAR__UPSTREAM__SERVERS__", s.upstream,
		"__PILLAR__CLUSTER__DNS__", fmt.Sprintf("%s:%d", found.(*kubelet).addressOf(replicaNames[0]), s.port))
	install := func(text string, addresses ...string) {
		s.Helper()
		s.Put(&corev1.ConfigMap{ObjectMeta: s.named("node-local-dns"), Data: map[string]string{"Corefile": text}})
		path := filepath.Join(s.TempDir(), "Corefile")
		harness.Must(s, os.WriteFile(path, []byte(fillIn.Replace(text)), 0o600))
		defer program.Start(s, exec.Command(coredns.Path(s), "-conf", path)).Kill()
		program.Eventually(s, func() error { return harness.Answers(listen.String(), "www.outside.example", "A", "198.51.100.7") })
		program.Eventually(s, func() error { return harness.Answers(listen.String(), "nas.lab.example", "A", addresses...) })
	}

	const form = "%s:%s {\n  bind %s\n  forward . %s\n}\n"
	cluster := fmt.Sprintf(form, "cluster.local", port, listen.Addr(), "__PILLAR__CLUSTER__DNS__")
	install(cluster + fmt.Sprintf(form, ".", port, listen.Addr(), "__PILLAR__UPSTREAM__SERVERS__"))
	s.Put(s.daemonSet("node-local-dns", pod))
	s.poke(s.namespace)
	message := s.wait("Ready=False/NodeLocalBypass", "lab.example").Status.Conditions[0].Message
	_, block, _ := strings.Cut(message, "\n")
	printed := strings.ReplaceAll("\n"+strings.TrimSpace(block), "\n", "\n      ")
	s.Command("plan").Want(s, 2, "! NodeLocalBypass", printed)
	s.Command("doctor").Want(s, 2, "NodeLocalBypass", printed)

	install(cluster+block, "192.0.2.9")
	s.poke(s.namespace)
	s.wait("Ready=True")
}
