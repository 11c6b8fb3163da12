//go:build integration

package router_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ownership/kpc"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func unknownSources(s *sandbox) {
	installByHand(s.firewall)
	installPeerGroup(s.firewall)
	s.putDeclared()
	s.Put(ingress("shop", "shop", "shop.example"), ingress("shop", "gone", "gone.example"))
	s.connect(mirroring, peering, func(spec *v1alpha1.RouterSpec) { spec.DeletionLimit = new(int32(1000)) })
	operator := s.operate()
	s.waitSettled(6, "FlagIsOff web")
	operator.Kill()
	s.Delete(ingress("shop", "gone", ""))

	for _, withheld := range [][]string{{"ingresses", "services"}, {"nodes"}} {
		operator.Kill()
		s.withhold(withheld...)
		s.wantQuiet(func() {
			operator.Start()
			s.waitCondition("SourcesReadable=False", fmt.Sprintf(`resources: [%q], verbs: [list, watch]`, withheld[0]))
			s.waitCondition("Ready=False")
		})
	}
	s.Put(ingress("shop", "new", "new.example"))
	s.waitAnswers(request{lan, "new.example", "/", blue}, request{lan, "gone.example", "/", blue})
	s.grant()
	s.waitSettled(6, "FlagIsOff web")
	s.waitAnswers(request{lan, "gone.example", "/", refused})
}

func heldRemovals(s *sandbox) {
	installByHand(s.firewall)
	put := func(names ...string) {
		for _, name := range names {
			s.Put(ingress("shop", name, name+".example"))
		}
	}
	remove := func(names ...string) {
		for _, name := range names {
			s.Delete(ingress("shop", name, ""))
		}
	}
	put("a", "b", "c", "d", "e", "f", "g", "h")
	s.connect(mirroring)
	operator := s.operate()
	s.waitSettled(8)
	remove("a", "b", "c", "d", "e") // Seen to happen, and too few for a burst.
	s.waitSettled(3)

	operator.Kill()
	remove("f", "g")
	operator.Start()
	s.waitCondition("DeletionsHeld=True", "portico approve router/firewall")
	held := s.router().Status.HeldRemovals
	if !slices.Equal(held.Names, []string{"frontend/lan-shop-f-lab", "frontend/lan-shop-g-lab"}) {
		s.Fatalf("held: %+v", held)
	}
	s.wantQuiet(operator.Restart)
	s.Command("plan").Want(s, 2, "- remove frontend lan-shop-f-lab  Ingress/shop/f (held for `portico approve router/firewall`)")
	s.Command("approve", "firewall").Want(s, 2, "Router firewall holds these removals (2, id "+held.ID)
	s.Command("approve", "router/firewall", "--yes", "--id", held.ID).Want(s, 0, "Approved")
	s.waitSettled(1)
	s.waitAnswers(request{lan, "f.example", "/", refused}, request{lan, "h.example", "/", blue})

	s.edit(func(spec *v1alpha1.RouterSpec) { spec.DeleteAfter = harness.Duration(time.Hour) })
	s.waitSettled(1)
	s.wantQuiet(func() { remove("h") })
}

func deletingRouter(s *sandbox) {
	s.firewall.InstallHAProxy()
	installPeerGroup(s.firewall)
	s.putDeclared()
	s.Put(ingress("infra", "app", "app.example", "frontend=web", "backend=nodes"))
	removing := func(spec *v1alpha1.RouterSpec) { spec.DeletionPolicy = v1alpha1.DeletionPolicyDelete }
	s.connect(mirroring, peering, removing)
	operator := s.operate()
	s.waitSettled(5, "FlagIsOff web")

	// Retain releases it even with no firewall to call, and with the part off.
	s.Delete(harness.Secret("firewall", nil))
	s.waitCondition("Ready=False/InvalidSecret")
	s.Delete(firewallObject())
	s.waitCondition("Ready=False/Deleting", "no Secret firewall", "Retain")
	operator.Kill()
	other := s.Operate("--parts=dns")
	s.edit(func(spec *v1alpha1.RouterSpec) { spec.DeletionPolicy = v1alpha1.DeletionPolicyRetain })
	s.WaitGone(firewallObject())
	other.Kill()

	// A new Router, as in a rebuilt cluster, only puts its id into the marks.
	reloads := s.firewall.HAProxyReloads()
	s.connect(mirroring, peering, removing)
	operator.Start()
	s.waitSettled(5, "FlagIsOff web")
	if s.firewall.HAProxyReloads() != reloads {
		s.Fatal("taking the items back reloaded HAProxy")
	}
	s.Delete(firewallObject())
	s.WaitGone(firewallObject())
	if left := slices.Concat(s.firewall.Items(pfsense.Frontends), s.firewall.Items(pfsense.Backends), s.firewall.Items(pfsense.Neighbors)); len(left) != 1 {
		s.Fatalf("more than the peer group is left: %v", left)
	}
	s.waitAnswers(request{web, "app.example", "/", refused})
}

// uninstall deletes the CRD, which deletes a Router that would take its items with it.
func uninstall(s *sandbox) {
	installByHand(s.firewall)
	s.Put(ingress("shop", "shop", "shop.example"))
	s.connect(mirroring, func(spec *v1alpha1.RouterSpec) { spec.DeletionPolicy = v1alpha1.DeletionPolicyDelete })
	s.operate()
	s.waitSettled(1)

	crd := &apiextensionsv1.CustomResourceDefinition{}
	harness.Must(s, s.Client.Get(s.Context(), client.ObjectKey{Name: "routers.portico.dev"}, crd))
	s.Delete(crd)
	s.WaitGone(crd)
	if s.item(pfsense.Frontends, "lan-shop-shop-lab") == nil {
		s.Error("uninstalling removed the frontend")
	}

	// The clean-up needs the kind.
	s.Put(&apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: crd.Name}, Spec: crd.Spec})
	program.Eventually(s, func() error { return s.Client.DeleteAllOf(s.Context(), firewallObject()) })
}

func kpcFrontend(name, host string) pfsense.Item {
	return pfsense.Item{
		"name": name, "desc": "created by kpc - do not edit", "status": "active", "secondary": "yes", "primary_frontend": "lan",
		"ha_acls": pfsense.Table(pfsense.Item{"name": name + "-rule-0", "expression": "custom", "value": "hdr(host) -m reg -i ^" + host +
			"$ path -m beg /"}),
		"a_actionitems": pfsense.Table(pfsense.Item{"action": "use_backend", "use_backendbackend": "blue", "acl": name + "-rule-0"}),
	}
}

func adoption(s *sandbox) {
	installByHand(s.firewall)
	installPeerGroup(s.firewall)
	s.firewall.AddItems(pfsense.Frontends,
		kpcFrontend("old-shop-shop", "shop.example"), kpcFrontend("old-shop-gone", "gone.example"), kpcFrontend("another-cluster", "another.example"))
	s.firewall.AddItems(pfsense.Neighbors, pfsense.Item{"peer": "192.0.2.21", "descr": "kpc-192.0.2.21", "peergroup": "metallb", "password": "kept"})
	s.putNode("one", "192.0.2.21")
	labels := map[string]string{"app": "kpc"}
	running := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: "infra", Name: kpc.DefaultName}, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Name: "kpc", Image: kpc.DefaultName, Env: []corev1.EnvVar{{Name: "CONTROLLER_NAMESPACE", Value: "infra"}}},
		}}},
	}}
	store := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "infra", Name: kpc.DefaultName + "-store"}, Data: map[string]string{
		kpc.PluginIngressProxy: `{"managed_frontends": {"old-shop-shop": {"resource": {"namespace": "shop", "name": "shop"}},
			"old-shop-gone": {"resource": {"namespace": "shop", "name": "gone"}}}}`,
		kpc.PluginDeclarative: `{"managed_backends": {"green": {"resource": {"namespace": "infra", "name": "green"}}}, "managed_frontends": []}`,
		kpc.PluginBGP:         `{"frr": {"managed_neighbors": {"kpc-192.0.2.21": {"resource": {"name": "one"}}}}}`,
	}}
	s.Put(running, ingress("shop", "shop", "shop.example"), declaring("infra", "green", `resources: [{type: backend, definition: {name: green},
  ha_servers: [{type: node-static, definition: {name: one, status: active, address: 192.0.2.11, port: 80}}]}]`))
	s.connect(mirroring, peering, func(spec *v1alpha1.RouterSpec) {
		spec.Adopt = &v1alpha1.RouterAdoption{KPC: &v1alpha1.KPCAdoption{Namespace: "infra"}}
	})
	s.wantQuiet(func() {
		s.Operate("--parts=router", "--resync=500ms")
		s.waitCondition("Ready=False/KPCUnreadable", "does not exist")
		s.Put(store)
		s.waitCondition("Ready=False/KPCRunning", "--replicas=0")
	})
	s.Command("plan").Want(s, 2, "~ update frontend old-shop-shop  Ingress/shop/shop (adopted)",
		"~ update backend green  ConfigMap/infra/green (only the ownership mark)", "kpc still runs")

	// With one reload there is no third configuration, between kpc's and Portico's, that could lack a host.
	s.waitAnswers(request{lan, "shop.example", "/", blue})
	s.Delete(running)
	s.waitSettled(3)
	s.waitAnswers(request{lan, "shop.example", "/", blue}, request{lan, "gone.example", "/", blue})
	if s.firewall.HAProxyReloads() != 1 {
		s.Fatalf("the adoption took %d reloads", s.firewall.HAProxyReloads())
	}
	s.waitCondition("DeletionsHeld=True")
	s.Command("approve", "firewall", "--yes").Want(s, 0, "(1, id", "frontend/old-shop-gone")
	s.waitAnswers(request{lan, "gone.example", "/", refused}, request{lan, "shop.example", "/", blue}, request{lan, "another.example", "/", blue})
	adopted := s.firewall.Items(pfsense.Frontends)[3]
	if adopted["name"] != "old-shop-shop" || adopted["desc"] != nil || strings.Contains(fmt.Sprint(adopted), "hdr(host) -m reg -i ^shop.example$ path") ||
		s.item(pfsense.Frontends, "another-cluster")["descr"] != nil || s.item(pfsense.Neighbors, "192.0.2.21")["password"] != "kept" {
		s.Fatalf("config.xml is:\n%s", s.firewall.ConfigXML())
	}
}
