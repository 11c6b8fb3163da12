//go:build integration

package clusterdns

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestRollouts(t *testing.T) {
	t.Parallel()
	w := newShared(t)
	// The sandboxes mostly wait for CoreDNS, so they run at once however few the cores are.
	var running sync.WaitGroup
	for name, run := range map[string]func(*sandbox){
		"kube-system": wholeFile, "zones": zonesInTheCorefile, "custom": zonesInCustom, "bad-changes": badChanges, "silent-loop": silentLoop,
		"direct": direct, "rival": rival, "two-objects": twoObjects, "no-rights": noRights, "schema": schema,
		"kubeadm": kubeadmUpgrade, "refused-edit": refusedEdit, "daemonset": asDaemonSet,
	} {
		running.Go(func() { t.Run(name, func(t *testing.T) { run(newSandbox(t, w, name)) }) })
	}
	t.Run("byte-for-byte", func(t *testing.T) { arrivesByteForByte(t, w) })
	running.Wait()
}

var labZone = []v1alpha1.ClusterDNSZone{{Name: "lab.example", Hosts: map[string][]string{"nas.lab.example": {"192.0.2.9"}}}}

// with returns the platform's Corefile with more lines in its block.
func (s *sandbox) with(lines string) string {
	return strings.Replace(s.original, "    errors\n", "    errors\n"+lines+"\n", 1)
}

const (
	alias = "\trewrite name alias.example node.example  # {{ .Values }} \"---\""
	// The static checks do not read the variables of a template.
	badOption = "    template IN A bad.example {\n        var 1x 2\n    }"
)

func (s *sandbox) canary() *corev1.Pod {
	return &corev1.Pod{ObjectMeta: s.named("portico-coredns-canary")}
}

func wholeFile(s *sandbox) {
	s.startReplicas()
	other := s.configMap("coredns").Data["NodeHosts.conf"]
	object := s.clusterDNS(v1alpha1.ClusterDNSSpec{Corefile: s.with(alias), DeletionPolicy: v1alpha1.ClusterDNSRestore})
	s.Put(object)
	status := s.wait("Ready=True/Serving").Status
	harness.Must(s, s.answers("alias.example", "192.0.2.1"))
	if status.Mode != v1alpha1.ClusterDNSModeCorefile || status.Replicas != 2 || status.ServingReplicas != 2 ||
		!strings.Contains(s.corefile(), status.Revision+".revision") {
		s.Errorf("the status is %+v, and the Corefile\n%s", status, s.corefile())
	}
	s.WaitGone(s.canary())
	s.wantRest()

	s.Delete(object)
	s.WaitGone(object)
	s.wantCorefile(s.original)
	harness.Must(s, s.answers("alias.example"))
	s.WaitGone(&corev1.ConfigMap{ObjectMeta: s.named("portico-coredns")})
	if now := s.configMap("coredns").Data; len(now) != 2 || now["NodeHosts.conf"] != other {
		s.Errorf("the ConfigMap holds %q", now)
	}
}

func zonesInTheCorefile(s *sandbox) {
	s.startReplicas()
	corp := v1alpha1.ClusterDNSZone{Name: "corp.example", Forward: []string{s.serve("git.corp.example", "192.0.2.20")}}
	object := s.clusterDNS(v1alpha1.ClusterDNSSpec{Zones: append([]v1alpha1.ClusterDNSZone{corp}, labZone...), Mode: v1alpha1.ClusterDNSModeCorefile})
	s.Put(object)
	s.wait("Ready=True")
	harness.Must(s, s.answers("git.corp.example", "192.0.2.20"))
	harness.Must(s, s.answers("nas.lab.example", "192.0.2.9"))
	harness.Must(s, s.answers("www.outside.example", "198.51.100.7"))

	// The rest of the file is others' to edit.
	edited := strings.Replace(s.corefile(), s.original, s.with(alias), 1)
	s.overwrite("kubectl-edit", edited)
	s.wantRest()
	s.wait("Ready=True")
	s.wantCorefile(edited)

	s.edit(func(spec *v1alpha1.ClusterDNSSpec) { spec.Mode = v1alpha1.ClusterDNSModeCustom })
	s.wait("Ready=False/ModeChanged", "mode Corefile")
	s.Delete(object)
	s.WaitGone(object)
	s.wantCorefile(edited)
}

func zonesInCustom(s *sandbox) {
	theirs := fmt.Sprintf("theirs.example:%d {\n  bind {$POD_IP}\n  whoami\n}\n", s.port)
	s.Put(&corev1.ConfigMap{ObjectMeta: s.named("coredns-custom"), Data: map[string]string{"theirs.server": theirs}})
	s.startReplicas()
	main := s.configMap("coredns").ResourceVersion
	object := s.clusterDNS(v1alpha1.ClusterDNSSpec{
		Zones: []v1alpha1.ClusterDNSZone{{Name: "theirs.example", Forward: []string{s.upstream}}}, DeletionPolicy: v1alpha1.ClusterDNSRestore,
	})
	s.Put(object)
	s.wait("Ready=False/CheckFailed", "DuplicateZone", "theirs.server")
	s.edit(func(spec *v1alpha1.ClusterDNSSpec) { spec.Zones = labZone })
	if mode := s.wait("Ready=True").Status.Mode; mode != v1alpha1.ClusterDNSModeCustom {
		s.Errorf("Auto chose %s", mode)
	}
	harness.Must(s, s.answers("nas.lab.example", "192.0.2.9"))
	s.wantRest()

	s.Delete(object)
	s.WaitGone(object)
	harness.Must(s, s.answers("nas.lab.example"))
	if left := s.configMap("coredns-custom").Data; len(left) != 1 || left["theirs.server"] != theirs || s.configMap("coredns").ResourceVersion != main {
		s.Errorf("the main ConfigMap was written, or coredns-custom holds %q", left)
	}
}

// bouncer starts a name server that hands each query to the canary, which makes a loop that the file does not show.
func (s *sandbox) bouncer() string {
	found, _ := s.shared.kubelets.Load(s.namespace)
	return s.handle(func(w dns.ResponseWriter, query *dns.Msg) {
		if address := found.(*kubelet).addressOf(s.canary().Name); address != "" {
			if reply, err := dns.Exchange(query, fmt.Sprintf("%s:%d", address, s.port)); err == nil {
				_ = w.WriteMsg(reply) // The canary may be gone.
			}
		}
	})
}

func badChanges(s *sandbox) {
	s.startReplicas()
	untouched := s.configMap("coredns").ResourceVersion
	s.Put(s.clusterDNS(v1alpha1.ClusterDNSSpec{Corefile: s.with("cache {")}))
	s.wait("Ready=False/CheckFailed", "line 1", "UnbalancedBraces")
	for _, bad := range []struct{ corefile, reason, fragment string }{
		{s.with("on startup reboot"), "CheckFailed", "RunsCommand"},
		{strings.Replace(s.original, s.upstream, s.bouncer(), 1), "CanaryFailed", "plugin/loop: Loop"},
		{s.with(badOption), "CanaryFailed", "plugin/template"},
		{s.with("frobnicate"), "CheckFailed", "spec.acceptWarnings"},
	} {
		s.edit(func(spec *v1alpha1.ClusterDNSSpec) { spec.Corefile = bad.corefile })
		s.wait("Degraded=True/"+bad.reason, bad.fragment)
	}
	s.edit(func(spec *v1alpha1.ClusterDNSSpec) { spec.AcceptWarnings = []string{"UnknownPlugin"} })
	object := s.wait("Ready=False/CanaryFailed", "Unknown directive 'frobnicate'")
	s.WaitEvent(object, "CanaryFailed", "frobnicate")
	s.WaitGone(s.canary())
	s.wantRest()
	if s.configMap("coredns").ResourceVersion != untouched {
		s.Errorf("a bad change reached the ConfigMap:\n%s", s.corefile())
	}
}

// silentLoop has no loop plugin to end the canary, so only the operator's query shows the loop.
func silentLoop(s *sandbox) {
	s.startReplicas()
	zone := fmt.Sprintf("corp.example:%d {\n  bind {$POD_IP}\n  forward . %s {\n    max_concurrent 5\n  }\n}\n", s.port, s.bouncer())
	s.Put(s.clusterDNS(v1alpha1.ClusterDNSSpec{Corefile: s.original + zone}))
	s.wait("Ready=False/CanaryFailed", `zone "corp.example."`, "forwarding loops")
	s.wantCorefile(s.original)
}

func direct(s *sandbox) {
	s.startReplicas()
	s.Put(s.clusterDNS(v1alpha1.ClusterDNSSpec{Corefile: s.with(alias), Rollout: v1alpha1.RolloutDirect}))
	revision := s.wait("Ready=True").Status.Revision
	good := s.corefile()
	s.edit(func(spec *v1alpha1.ClusterDNSSpec) { spec.Corefile = s.with(badOption) })
	if status := s.wait("Ready=False/RolledBack", "reload failed", "plugin/template").Status; status.Revision != revision {
		s.Errorf("the status is %+v, want revision %s", status, revision)
	}
	s.wantCorefile(good)
	s.wantRest()
	harness.Must(s, s.answers("alias.example", "192.0.2.1"))
	if writes := strings.Join(s.writes(), "\n"); strings.Contains(writes, "/pods") {
		s.Errorf("Direct started a canary:\n%s", writes)
	}
}

func rival(s *sandbox) {
	s.startReplicas()
	object := s.clusterDNS(v1alpha1.ClusterDNSSpec{Zones: labZone, Mode: v1alpha1.ClusterDNSModeCorefile, Rollout: v1alpha1.RolloutDirect})
	s.Put(object)
	s.wait("Ready=True")
	upgraded := s.with(alias)
	s.overwrite("kubeadm", upgraded)
	s.WaitEvent(object, "RivalWriter", `"kubeadm"`)
	s.wait("Ready=True", `"kubeadm"`)
	harness.Must(s, s.answers("alias.example", "192.0.2.1"))
	harness.Must(s, s.answers("nas.lab.example", "192.0.2.9"))

	s.overwrite("addon-manager", upgraded)
	s.wait("Ready=False/RivalWriter", `"addon-manager"`, v1alpha1.RetryAnnotation)
	s.wantRest()
	s.wantCorefile(upgraded)
	program.Eventually(s, func() error { return s.answers("nas.lab.example") })

	s.patch(object.Name, func(object *v1alpha1.ClusterDNS) { object.Annotations[v1alpha1.RetryAnnotation] = "1" })
	s.wait("Ready=True")
	harness.Must(s, s.answers("nas.lab.example", "192.0.2.9"))
}

func twoObjects(s *sandbox) {
	s.startReplicas()
	first := s.clusterDNS(v1alpha1.ClusterDNSSpec{Corefile: s.with(alias), Rollout: v1alpha1.RolloutDirect})
	s.Put(first)
	s.wait("Ready=True")
	inForce := s.corefile()
	second := s.clusterDNS(v1alpha1.ClusterDNSSpec{Zones: labZone, Rollout: v1alpha1.RolloutDirect, DeletionPolicy: v1alpha1.ClusterDNSRestore})
	second.Name = "a-second"
	s.Put(second)
	s.waitFor(second.Name, "Ready=False/Conflict", first.Name)
	s.Delete(second)
	s.WaitGone(second)
	s.wantCorefile(inForce)

	// Once the first has gone, its file is what the second adds to.
	s.Put(second)
	s.Delete(first)
	s.poke(second.Name)
	s.waitFor(second.Name, "Ready=True")
	harness.Must(s, s.answers("alias.example", "192.0.2.1"))
	harness.Must(s, s.answers("nas.lab.example", "192.0.2.9"))
}

func noRights(s *sandbox) {
	object := s.clusterDNS(v1alpha1.ClusterDNSSpec{Zones: labZone, DeletionPolicy: v1alpha1.ClusterDNSRestore})
	object.Spec.ConfigMap.Name = "another"
	s.Put(object)
	s.wait("Ready=False/ReadFailed", "forbidden", "needs a Role")
	s.Delete(object)
	s.wait("Ready=False/ReadFailed", "deletionPolicy Retain")
	s.edit(func(spec *v1alpha1.ClusterDNSSpec) { spec.DeletionPolicy = v1alpha1.ClusterDNSRetain })
	s.WaitGone(object)
}

func schema(s *sandbox) {
	forward := func(name, address string) v1alpha1.ClusterDNSSpec {
		return v1alpha1.ClusterDNSSpec{Zones: []v1alpha1.ClusterDNSZone{{Name: name, Forward: []string{address}}}}
	}
	for fragment, spec := range map[string]v1alpha1.ClusterDNSSpec{
		"set corefile, zones or both": {},
		"mode Custom only adds zones": {Corefile: ".", Mode: v1alpha1.ClusterDNSModeCustom},
		"set forward, hosts or both":  {Zones: []v1alpha1.ClusterDNSZone{{Name: "a.example"}}},
		"between 1s and 1h":           {Corefile: ".", Timeout: &metav1.Duration{}},
		"zones[0].name":               forward("a.example {", "192.0.2.53"),
		"zones[0].forward[0]":         forward("a.example", "/etc/resolv.conf"),
	} {
		if err := s.Client.Create(s.Context(), s.clusterDNS(spec)); err == nil || !strings.Contains(err.Error(), fragment) {
			s.Fatalf("got %v, want %q", err, fragment)
		}
	}
	s.Put(s.clusterDNS(forward("a.example", "192.0.2.999")))
	object := s.wait("Ready=False/InvalidSpec", "zones[0].forward", "192.0.2.999")
	object.Spec.ConfigMap.Name = "another"
	if err := s.Client.Update(s.Context(), object); err == nil || !strings.Contains(err.Error(), "immutable") {
		s.Errorf("changing configMap gave %v", err)
	}
}
