//go:build integration

package migration_test

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// kpcTargets are those that the import prints, each with the number of names that it takes over.
var kpcTargets = map[string]int32{"kpc-resolver": 4, "kpc-resolver-services": 1, "kpc-forwarder": 4}

// kpcSandbox is a cluster with a full installation of kpc, and its firewall.
type kpcSandbox struct {
	sandbox

	firewall *pfsense.Firewall
}

func TestMoveFromKPC(t *testing.T) {
	t.Parallel()
	s := kpcSandbox{sandbox{harness.NewSandbox(t, cluster.Start(t))}, kpcFirewall(t)}
	installation, err := os.ReadFile("../../../internal/migrate/fromkpc/testdata/kpc.yaml")
	harness.Must(t, err)
	s.applyText(strings.Replace(string(installation), "https://fw.home.example", s.firewall.URL, 1))
	// Another cluster's kpc made this name.
	s.Put(harness.Ingress("wiki", "theirs", "theirs.home.example", "192.0.2.80"))
	deployment := &appsv1.Deployment{ObjectMeta: inKubeSystem(kpc.DefaultName)}
	harness.Must(t, s.Client.Get(t.Context(), client.ObjectKeyFromObject(deployment), deployment))
	pod := &corev1.Pod{ObjectMeta: inKubeSystem("kpc-pod"), Spec: deployment.Spec.Template.Spec}
	s.Put(pod)

	daemons := func() [2]int { return [2]int{s.firewall.PID(pfsense.Resolver), s.firewall.PID(pfsense.Forwarder)} }
	before, started := configurationOf(s.firewall), daemons()
	harness.Must(t, serving(s.firewall)())
	stop := harness.Throughout(serving(s.firewall))

	s.importInDryRun()
	s.Command("plan").Want(t, 2, "kpc still runs", "http-80-shop-www-lab", "mqtt.iot.example")
	s.wantOnlyAdoptions("kpc-resolver", "wiki.home.example", "www.shop.example", "api.shop.example", "admin.shop.example")

	s.patchAll(`{"spec": {"dryRun": false}}`)
	s.waitAll("Ready=False/KPCRunning", "--replicas=0")
	s.patch(deployment, `{"spec": {"replicas": 0}}`)
	s.waitAll("Ready=False/KPCRunning", "kpc-pod")
	if saves := s.firewall.Saves(); saves > 0 {
		t.Fatalf("%d saves while kpc ran", saves)
	}

	s.Delete(pod)
	s.waitTakenOver()
	s.WaitProblem("kpc-resolver", "gone.home.example", "NotAdopted")
	s.WaitProblem("kpc-resolver", "theirs.home.example", "ForeignRecord")
	s.wantOnlyTheMove(before, configurationOf(s.firewall))
	harness.Must(t, s.firewall.CheckFRR())
	if reloads := s.firewall.HAProxyReloads(); reloads != 1 || daemons() != started {
		t.Errorf("HAProxy was reloaded %d times, and the DNS daemons went from the processes %v to %v", reloads, started, daemons())
	}
	if got := s.firewall.Get(lanBind, "api.shop.example", "/v2"); got != pfsense.Refused {
		t.Errorf("a path that no rule has gave %q", got)
	}

	saves := s.firewall.Saves()
	s.patchAll(`{"spec": {"adopt": null}}`)
	s.Delete(deployment, &corev1.ConfigMap{ObjectMeta: inKubeSystem(kpc.DefaultName + "-store")},
		&rbacv1.RoleBinding{ObjectMeta: inKubeSystem("portico-adopt-kpc")})
	s.waitTakenOver()
	if more := s.firewall.Saves() - saves; more > 0 {
		t.Errorf("uninstalling kpc caused %d saves", more)
	}
	harness.Must(t, stop())

	s.followsTheCluster()
}

func inKubeSystem(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "kube-system", Name: name}
}

// importInDryRun runs the operator with the chart's rights, and with those that the import prints.
func (s kpcSandbox) importInDryRun() {
	imported := s.Command("import", "kpc")
	imported.Want(s, 0)
	if strings.Contains(imported.Stdout, "hush") {
		s.Fatalf("a password is printed:\n%s", imported.Stdout)
	}
	s.Put(harness.Secret("kpc", map[string]string{"password": s.firewall.Password, "bgp-password": "hush-bgp"}))
	s.applyText(imported.Stdout)
	const account = "system:serviceaccount:" + cluster.Namespace + ":portico"
	harness.Must(s, s.Grant(s.Context(), account, []string{"dns", "router"}))
	_, kubeconfig := s.User(s, account)
	s.Operate("--parts=dns,router", "--kubeconfig", kubeconfig)
	for target, names := range kpcTargets {
		s.waitDryRun(target, int(names))
	}
	s.waitRouter(func(status *v1alpha1.RouterStatus) bool { return status.PendingChanges == 8 })
}

func (s kpcSandbox) patch(object client.Object, patch string) {
	s.Helper()
	harness.Must(s, s.Client.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (s kpcSandbox) patchAll(patch string) {
	s.Helper()
	s.patch(&v1alpha1.Router{ObjectMeta: metav1.ObjectMeta{Name: "kpc"}}, patch)
	for target := range kpcTargets {
		s.patch(s.Target(target), patch)
	}
}

func (s kpcSandbox) waitRouter(check func(*v1alpha1.RouterStatus) bool) {
	s.Helper()
	program.Eventually(s, func() error {
		var router v1alpha1.Router
		harness.Must(s, s.Client.Get(s.Context(), client.ObjectKey{Name: "kpc"}, &router))
		if router.Status.ObservedGeneration != router.Generation || !check(&router.Status) {
			return fmt.Errorf("the Router has the status %+v", router.Status)
		}
		return nil
	})
}

func (s kpcSandbox) waitAll(condition string, fragments ...string) {
	s.Helper()
	s.waitRouter(func(status *v1alpha1.RouterStatus) bool {
		return harness.HasCondition(status.Conditions, condition, fragments...)
	})
	for target := range kpcTargets {
		s.WaitCondition(target, condition, fragments...)
	}
}

func (s kpcSandbox) waitTakenOver() {
	s.Helper()
	s.waitAll("Ready=True")
	s.waitRouter(func(status *v1alpha1.RouterStatus) bool {
		return status.Items == 8 && status.PendingChanges == 0 && status.ProblemCount == 0
	})
	for target, names := range kpcTargets {
		s.WaitStatus(target, func(status *v1alpha1.DNSTargetStatus) bool {
			return status.Names == names && status.PendingChanges == 0
		})
	}
}

// wantOnlyTheMove demands that exactly these fields differ.
func (s kpcSandbox) wantOnlyTheMove(before, after configuration) {
	s.Helper()
	want := []string{"Resolver/wiki.home.example descr", "neighbor/192.0.2.21 descr", "neighbor/2001:db8::22 descr"}
	add := func(item string, fields ...string) {
		for _, field := range fields {
			want = append(want, item+" "+field)
		}
	}
	for _, service := range []string{"Resolver/", "Forwarder/"} {
		add(service+"mqtt.iot.example", "descr")
		for _, host := range []string{"www", "api", "admin"} {
			add(service+"http-80.k8s", "alias:"+host)
			add(service+host+".shop.example", "ip", "descr")
		}
	}
	add("backend/traefik", "descr")
	add("frontend/http-80", "descr")
	for _, frontend := range []string{"http-80-shop-www-lab", "http-80-shop-api-lab", "tls-443-shop-api-lab", "http-80-office-admin-lab"} {
		add("frontend/"+frontend, "descr", "desc", "ha_acls")
	}
	add("frontend/http-80-shop-api-lab", "a_actionitems") // These gain the test of their path.
	add("frontend/tls-443-shop-api-lab", "a_actionitems")

	fields := maps.Clone(before)
	maps.Copy(fields, after)
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		switch changed := before[field] != after[field]; {
		case strings.Contains(field, " portico"): // Portico's own bookkeeping.
			if item, _, _ := strings.Cut(field, " "); !slices.Contains(want, item+" descr") {
				s.Errorf("%s is on an item that the store does not list", field)
			}
		case changed != slices.Contains(want, field):
			s.Errorf("%s was %q, and is %q", field, before[field], after[field])
		case changed && strings.HasSuffix(field, " descr") && !strings.HasPrefix(after[field], "portico/v1 owner=lab"):
			s.Errorf("%s is %q, which is not the mark", field, after[field])
		}
	}
}

// followsTheCluster also gives up the host override that kpc needed, for the frontend's own address.
func (s kpcSandbox) followsTheCluster() {
	s.patchAll(`{"spec": {"deleteAfter": "0s"}}`)
	s.Edit("kpc-resolver", func(spec *v1alpha1.DNSTargetSpec) {
		spec.Mirrored.Frontends = []v1alpha1.MirroredFrontend{{Name: "tls-443"}, {Name: "http-80"}}
	})
	harness.WaitA(s, s.firewall.ResolverAddress, "api.shop.example", pfsense.WANAddress)
	s.waitTakenOver()

	s.Put(harness.Ingress("shop", "new", "new.shop.example", "192.0.2.80"))
	s.Delete(harness.Ingress("shop", "www", ""))
	for _, server := range []string{s.firewall.ResolverAddress, s.firewall.ForwarderAddress} {
		program.Eventually(s, answering(server, "new.shop.example A "+pfsense.LANAddress, "www.shop.example A", "status.shop.example A "+pfsense.LANAddress))
	}
	program.Eventually(s, func() error {
		if added, removed := s.firewall.Get(lanBind, "new.shop.example", "/"), s.firewall.Get(lanBind, "www.shop.example",
			"/"); added != traefik || removed != pfsense.Refused {
			return fmt.Errorf("the new host gives %q, and the removed one %q", added, removed)
		}
		return nil
	})
}
