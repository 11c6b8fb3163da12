//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// TestChart follows one installation through its life. Each step also works alone.
func TestChart(t *testing.T) {
	s := newSandbox(t)
	t.Run("Publish", s.testPublish)
	t.Run("ReadThroughOperator", s.testReadThroughOperator)
	t.Run("KillLeader", s.testKillLeader)
	t.Run("Upgrade", s.testUpgrade)
	t.Run("RotateCredential", s.testRotateCredential)
	t.Run("Uninstall", s.testUninstall)
}

func (s *sandbox) testPublish(t *testing.T) {
	const host, address = "new." + zone, "198.51.100.2"
	ingress := harness.Ingress(s.steady.Namespace, "new", host)
	cluster.Create(t, ingress)
	must(t, setAddress(t.Context(), ingress, address))
	program.Eventually(t, func() error { return s.answers(host, address) })
	waitForTarget(t, s.builtinTarget, isReady)
	waitForTarget(t, s.bindTarget, isReady)

	pods := cluster.RolledOut(t, porticoNamespace, porticoName)
	for _, pod := range pods {
		harness.WaitA(t, pod.Status.PodIP+":5353", host, address)
	}
	remove(t, ingress)
	harness.WaitA(t, builtinServer, host)
	harness.WaitA(t, s.bind.Address, host)
	for _, pod := range pods {
		if log := cluster.Logs(t, &pod); strings.Contains(log, "forbidden") {
			t.Errorf("%s lacks a permission", pod.Name)
		}
	}
}

// testReadThroughOperator has a user with no right on Secrets or ConfigMaps, so only a pod can have read the backends.
func (s *sandbox) testReadThroughOperator(t *testing.T) {
	cluster.DumpOnFailure(t)
	name, subjects := metav1.ObjectMeta{Name: "viewer"}, []rbacv1.Subject{{Kind: "User", Name: "viewer"}}
	cluster.Create(t,
		&rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{"portico.dev", "networking.k8s.io", "discovery.k8s.io"}, Resources: []string{"*"}, Verbs: []string{"list"}},
			{APIGroups: []string{""}, Resources: []string{"services", "nodes", "pods", "namespaces"}, Verbs: []string{"list"}},
			{APIGroups: []string{"apiextensions.k8s.io"}, Resources: []string{"customresourcedefinitions"}, Verbs: []string{"get"}},
		}},
		&rbacv1.ClusterRoleBinding{ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}, Subjects: subjects},
		&rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: porticoNamespace, Name: name.Name},
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: "portico-reader"}, Subjects: subjects,
		},
	)
	program.Eventually(t, func() error {
		result := harness.Command(t, "", "names", "--as", name.Name, "--state-dir", t.TempDir())
		// The status is 2 until movingHost has an address.
		if result.Status == 1 || strings.Count(result.Stdout, "A "+steadyAddress) != 2 {
			return fmt.Errorf("names: %+v", result)
		}
		return nil
	})
}

func (s *sandbox) testRotateCredential(t *testing.T) {
	cluster.DumpOnFailure(t)
	before := cluster.RolledOut(t, porticoNamespace, porticoName)
	oldSecret, newSecret := string(s.secret.Data["secret"]), s.newKey(t)
	s.bind.Restart()

	// Until Portico has the new secret, BIND keeps its records and the other target goes on.
	address, err := s.move(t.Context())
	must(t, err)
	waitForTarget(t, s.bindTarget, func(conditions []metav1.Condition) bool {
		return slices.ContainsFunc(conditions, func(c metav1.Condition) bool { return c.Reason == "AuthenticationFailed" })
	})
	harness.WaitA(t, builtinServer, movingHost, address)
	must(t, s.answers(steadyHost, steadyAddress))

	s.secret.Data["secret"] = []byte(newSecret)
	must(t, cluster.Client.Update(t.Context(), s.secret))
	harness.WaitA(t, s.bind.Address, movingHost, address)
	waitForTarget(t, s.bindTarget, isReady)

	after := cluster.RolledOut(t, porticoNamespace, porticoName)
	if diff := cmp.Diff(containerIDs(before), containerIDs(after)); diff != "" {
		t.Errorf("the new secret took a restart:\n%s", diff)
	}
	var events corev1.EventList
	must(t, cluster.Client.List(t.Context(), &events))
	shown := events.String()
	for _, pod := range after {
		shown += cluster.Logs(t, &pod)
	}
	if strings.Contains(shown, oldSecret) || strings.Contains(shown, newSecret) {
		t.Error("a secret is in a log or an Event")
	}
}

func containerIDs(pods []corev1.Pod) (ids []string) {
	for _, pod := range pods {
		ids = append(ids, pod.Status.ContainerStatuses[0].ContainerID)
	}
	return ids
}

func (s *sandbox) testUninstall(t *testing.T) {
	cluster.DumpOnFailure(t)
	// The release's own Service has a name too, and Helm deletes that Service.
	program.Eventually(t, func() error { return s.answers(serverHost, builtinAddress) })
	for _, target := range []*v1alpha1.DNSTarget{s.builtinTarget, s.bindTarget} {
		waitForTarget(t, target, isReady)
		if !slices.Contains(target.Finalizers, v1alpha1.RecordsFinalizer) {
			t.Fatalf("the DNSTarget %s has no finalizer to get stuck on", target.Name)
		}
	}
	inBIND, stored := s.bind.Dump(zone), storedRecords(t)

	uninstaller(t)()
	var pods corev1.PodList
	must(t, cluster.Client.List(t.Context(), &pods, client.InNamespace(porticoNamespace)))
	for _, pod := range pods.Items {
		if pod.Status.Phase == corev1.PodRunning {
			t.Errorf("the pod %s still runs", pod.Name)
		}
	}
	remove(t, s.bindTarget)
	crds, err := manifest.CRDs()
	must(t, err)
	var definitions []client.Object
	for _, crd := range crds {
		definitions = append(definitions, crd)
	}
	remove(t, definitions...)
	if diff := cmp.Diff(inBIND, s.bind.Dump(zone)); diff != "" {
		t.Errorf("BIND's zone changed:\n%s", diff)
	}
	if diff := cmp.Diff(stored, storedRecords(t)); diff != "" {
		t.Errorf("the built-in server's records changed:\n%s", diff)
	}
}

func storedRecords(t *testing.T) map[string]string {
	t.Helper()
	var list corev1.ConfigMapList
	must(t, cluster.Client.List(t.Context(), &list, client.InNamespace(porticoNamespace), client.MatchingLabels{"portico.dev/state": "records"}))
	if len(list.Items) == 0 {
		t.Fatal("the built-in server has no stored records")
	}
	documents := map[string]string{}
	for _, item := range list.Items {
		documents[item.Name] = item.Data["data.json"]
	}
	return documents
}
