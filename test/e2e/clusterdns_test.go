//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/node"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// TestClusterDNS changes real CoreDNS pods, for better and for worse, while a client keeps querying their Service.
func TestClusterDNS(t *testing.T) {
	const outside, corporate = "198.51.100.7", "198.51.100.8"
	upstream, corp, bouncer := serveToPods(t, everythingIs(outside)), serveToPods(t, everythingIs(corporate)), serveToPods(t, backToSender)
	original := fmt.Sprintf(platformCorefile, upstream)
	installPortico(t, "replicas=1", "parts.clusterdns.enabled=true", "dnsService.clusterIP=10.96.0.53")
	runCoreDNS(t, original)
	program.Eventually(t, func() error { return hasTwoDNSEndpoints(t) }) // The EndpointSlice follows the pods.

	var answered atomic.Int64
	untilCleanup(t, func(context.Context) {
		if err := errors.Join(
			harness.Answers(dnsService, "kubernetes.default.svc.cluster.local", "A", "10.96.0.1"),
			harness.Answers(dnsService, "www.outside.example", "A", outside),
		); err != nil {
			t.Errorf("after %d answers a query failed: %v", answered.Load(), err)
		}
		answered.Add(2)
		time.Sleep(5 * time.Millisecond) // The nodes need the same cores.
	})

	zones := []v1alpha1.ClusterDNSZone{
		{Name: "corp.example", Forward: []string{corp}},
		{Name: "lab.example", Hosts: map[string][]string{"nas.lab.example": {"192.0.2.9"}}},
	}
	servesZones := func() {
		t.Helper()
		everyReplicaAnswers(t, "git.corp.example", corporate)
		everyReplicaAnswers(t, "nas.lab.example", "192.0.2.9")
		everyReplicaAnswers(t, "other.lab.example", outside)
	}
	object := &v1alpha1.ClusterDNS{
		ObjectMeta: metav1.ObjectMeta{Name: "default"},
		Spec:       v1alpha1.ClusterDNSSpec{Zones: zones, Mode: v1alpha1.ClusterDNSModeCorefile, DeletionPolicy: v1alpha1.ClusterDNSRestore},
	}
	cluster.Create(t, object)
	waitForClusterDNS(t, object, "Ready=True")
	servesZones()

	good := strings.Replace(original, "    errors\n", "    errors\n\trewrite name alias.example node.example # {{ \"kept\" }} ---\n", 1)
	change := func(corefile string, rollout v1alpha1.ClusterDNSRollout) {
		t.Helper()
		before := client.MergeFrom(object.DeepCopy())
		object.Spec.Corefile, object.Spec.Zones, object.Spec.Rollout = corefile, nil, rollout
		must(t, cluster.Client.Patch(t.Context(), object, before))
	}
	change(good, v1alpha1.RolloutCanary)
	waitForClusterDNS(t, object, "Ready=True")
	everyReplicaAnswers(t, "alias.example", node.Address)
	inForce := coreDNSConfigMap(t, "coredns")
	if !strings.HasPrefix(inForce.Data["Corefile"], good) || object.Status.ServingReplicas != 2 {
		t.Fatalf("the status is %+v, and the Corefile\n%s", object.Status, inForce.Data["Corefile"])
	}

	// The static checks do not read the variables of a template.
	badOption := strings.Replace(good, "    loop\n", "    loop\n    template IN A bad.example {\n        var 1x 2\n    }\n", 1)
	for _, bad := range []struct{ corefile, state, fragment string }{
		{strings.Replace(good, "}\nimport", "import", 1), "Ready=False/CheckFailed", "line 1"},
		{badOption, "Ready=False/CanaryFailed", "plugin/template"},
		{strings.Replace(good, upstream, dnsService, 1), "Ready=False/CheckFailed", "ForwardLoop"},
		{strings.Replace(good, upstream, bouncer, 1), "Ready=False/CanaryFailed", "plugin/loop: Loop"},
	} {
		change(bad.corefile, v1alpha1.RolloutCanary)
		waitForClusterDNS(t, object, bad.state, bad.fragment)
		if now := coreDNSConfigMap(t, "coredns"); now.ResourceVersion != inForce.ResourceVersion {
			t.Fatalf("a bad change (%s) reached the ConfigMap:\n%s", bad.fragment, now.Data["Corefile"])
		}
	}
	change(badOption, v1alpha1.RolloutDirect)
	waitForClusterDNS(t, object, "Ready=False/RolledBack", "reload failed", "plugin/template")
	if now := coreDNSConfigMap(t, "coredns").Data["Corefile"]; now != inForce.Data["Corefile"] {
		t.Fatalf("the last good text is not back:\n%s", now)
	}

	change(good, v1alpha1.RolloutCanary)
	remove(t, object)
	restored := coreDNSConfigMap(t, "coredns")
	if restored.Data["Corefile"] != original || restored.Data["NodeHosts"] != nodeHosts {
		t.Fatalf("the ConfigMap was restored to %q", restored.Data)
	}
	everyReplicaAnswers(t, "alias.example", outside)
	// CoreDNS never loads an imported file that arrives during a reload, so the last reload must be over.
	revision := corefile.RevisionOf(original)
	for _, pod := range cluster.RolledOut(t, metav1.NamespaceSystem, "coredns") {
		program.Eventually(t, func() error {
			reply, err := dns.Exchange(corefile.RevisionQuery(revision), pod.Status.PodIP+":53")
			if corefile.ServesRevision(reply, revision) {
				return fmt.Errorf("%s still has the revision block", pod.Name)
			}
			return err
		})
	}

	// The example leaves the mode to Portico, which finds that this CoreDNS imports coredns-custom.
	example := manifest.Read([]string{root + "/examples/clusterdns"}, nil)
	target, object := &v1alpha1.DNSTarget{}, &v1alpha1.ClusterDNS{}
	must(t, errors.Join(append(example.Errors, example.Objects[0].Decode(target), example.Objects[1].Decode(object))...))
	object.Spec.Zones = append(object.Spec.Zones, zones...)
	app := harness.Ingress(cluster.Namespace(t), "app", steadyHost)
	cluster.Create(t, app, target, object)
	must(t, setAddress(t.Context(), app, steadyAddress))
	waitForClusterDNS(t, object, "Ready=True")
	servesZones()
	harness.WaitA(t, dnsService, steadyHost, steadyAddress)
	remove(t, object)
	everyReplicaAnswers(t, "nas.lab.example", outside)
	if custom := coreDNSConfigMap(t, "coredns-custom"); len(custom.Data) > 0 || coreDNSConfigMap(t, "coredns").ResourceVersion != restored.ResourceVersion {
		t.Errorf("mode Custom wrote to the main ConfigMap, or left %q behind", custom.Data)
	}

	for _, pod := range cluster.RolledOut(t, metav1.NamespaceSystem, "coredns") {
		if restarts := pod.Status.ContainerStatuses[0].RestartCount; restarts > 0 {
			t.Errorf("%s restarted %d times", pod.Name, restarts)
		}
	}
	t.Logf("%d queries were answered", answered.Load())
}

func hasTwoDNSEndpoints(t *testing.T) error {
	t.Helper()
	var slices discoveryv1.EndpointSliceList
	must(t, cluster.Client.List(t.Context(), &slices, client.InNamespace(metav1.NamespaceSystem),
		client.MatchingLabels{discoveryv1.LabelServiceName: "kube-dns"}))
	if len(slices.Items) != 1 || len(slices.Items[0].Endpoints) != 2 {
		return fmt.Errorf("the DNS Service has the endpoints %+v", slices.Items)
	}
	return nil
}

// waitForClusterDNS also sees to it that the DNS Service never has more than the two replicas.
func waitForClusterDNS(t *testing.T, object *v1alpha1.ClusterDNS, want string, fragments ...string) {
	t.Helper()
	program.Eventually(t, func() error {
		must(t, hasTwoDNSEndpoints(t))
		must(t, cluster.Client.Get(t.Context(), client.ObjectKeyFromObject(object), object))
		if object.Status.ObservedGeneration != object.Generation || !harness.HasCondition(object.Status.Conditions, want, fragments...) {
			return fmt.Errorf("want %s with %q, and the status is %+v", want, fragments, object.Status)
		}
		return nil
	})
	t.Logf("%s: %s", want, object.Status.Conditions[0].Message)
}

// everyReplicaAnswers does not wait: Ready promises it.
func everyReplicaAnswers(t *testing.T, host, address string) {
	t.Helper()
	for _, pod := range cluster.RolledOut(t, metav1.NamespaceSystem, "coredns") {
		must(t, harness.Answers(pod.Status.PodIP+":53", host, "A", address))
	}
}

func coreDNSConfigMap(t *testing.T, name string) *corev1.ConfigMap {
	t.Helper()
	configMap := &corev1.ConfigMap{}
	must(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: metav1.NamespaceSystem, Name: name}, configMap))
	return configMap
}
