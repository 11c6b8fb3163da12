//go:build integration

// Package router_test runs the part router against a real API server, and the pfSense stand-in with a real HAProxy.
package router_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	mirrorrule "github.com/portico-k8s/portico/internal/source/ingress/mirroring"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestMain(m *testing.M) { harness.Main(m) }

// What the hand-made primaries listen on, and what the hand-made backends answer.
const (
	lan = pfsense.LANAddress + ":80"
	wan = pfsense.WANAddress + ":80"
	sni = pfsense.WANAddress + ":443"

	blue    = "blue 192.0.2.10:80"
	green   = "green 192.0.2.11:80"
	tunnel  = "tunnel 192.0.2.12:80"
	refused = pfsense.Refused
)

// sandbox is one test's turn on the cluster, with a firewall of its own. Its Router is named firewall, and trusts infra.
type sandbox struct {
	*harness.Sandbox

	firewall *pfsense.Firewall
}

type scenario struct {
	name string
	run  func(*sandbox)
}

func TestRules(t *testing.T) {
	runInTurn(t, []scenario{
		{"validation", validation},
		{"routing", routing},
		{"odd-paths", oddPaths},
		{"namespaces", namespaces},
		{"bad-objects", badObjects},
		{"edits-by-hand", editsByHand},
		{"pending-edit", pendingEdit},
		{"declared", declared},
		{"offloading", offloading},
		{"neighbors", neighbors},
		{"package-states", packageStates},
		{"misread-field", misreadField},
	})
}

func TestFaultsAndRemovals(t *testing.T) {
	runInTurn(t, []scenario{
		{"silent-firewall", silentFirewall},
		{"failed-writes", failedWrites},
		{"unknown-sources", unknownSources},
		{"held-removals", heldRemovals},
		{"deleting-router", deletingRouter},
		{"adoption", adoption},
		{"uninstall", uninstall}, // Last, as it takes the CRD away.
	})
}

// runInTurn gives scenarios one cluster, which is dear to start, and runs them beside those of other tests.
func runInTurn(t *testing.T, scenarios []scenario) {
	t.Helper()
	t.Parallel()
	running := cluster.Start(t)
	for _, test := range scenarios {
		t.Run(test.name, func(t *testing.T) {
			s := &sandbox{Sandbox: harness.NewSandbox(t, running), firewall: pfsense.Start(t, pfsense.Options{})}
			t.Cleanup(s.clear)
			test.run(s)
		})
	}
}

func (s *sandbox) clear() {
	ctx := s.Lasting()
	for _, namespace := range []string{"infra", "shop", "blog"} {
		for _, kind := range []client.Object{&networkingv1.Ingress{}, &corev1.ConfigMap{}, &corev1.Service{}} {
			harness.Must(s, s.Client.DeleteAllOf(ctx, kind, client.InNamespace(namespace)))
		}
	}
	harness.Must(s, s.Client.DeleteAllOf(ctx, &corev1.Node{}))
	harness.Must(s, client.IgnoreNotFound(s.Client.Patch(ctx, firewallObject(),
		client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`)))))
}

func firewallObject() *v1alpha1.Router {
	return &v1alpha1.Router{ObjectMeta: metav1.ObjectMeta{Name: "firewall"}}
}

func handBackend(name, address string) pfsense.Item {
	return pfsense.Item{"name": name, "ha_servers": pfsense.Table(pfsense.Item{"name": "one", "status": "active", "address": address, "port": "80"})}
}

func handFrontend(name, kind, address, port string) pfsense.Item {
	return pfsense.Item{"name": name, "status": "active", "type": kind, "a_extaddr": pfsense.Table(pfsense.Item{"extaddr": address, "extaddr_port": port})}
}

// installByHand gives the firewall the primaries lan, wan and sni, and the backends blue and green.
func installByHand(firewall *pfsense.Firewall) {
	firewall.InstallHAProxy()
	firewall.AddItems(pfsense.Frontends,
		handFrontend("lan", "http", "lan_ipv4", "80"), handFrontend("wan", "http", "wan_ipv4", "80"), handFrontend("sni", "https", "wan_ipv4", "443"))
	firewall.AddItems(pfsense.Backends, handBackend("blue", "192.0.2.10"), handBackend("green", "192.0.2.11"))
}

// installTunnel adds a backend for the primary sni.
func installTunnel(firewall *pfsense.Firewall) {
	firewall.AddItems(pfsense.Backends, handBackend("tunnel", "192.0.2.12"))
}

// mirroring sends Ingresses from lan to blue, and lets them choose sni, green and tunnel.
func mirroring(spec *v1alpha1.RouterSpec) {
	spec.HAProxy = &v1alpha1.RouterHAProxy{
		TrustedNamespaces: []string{"infra"}, Declared: &v1alpha1.HAProxyDeclared{},
		Ingresses: &v1alpha1.HAProxyIngresses{
			Frontends: []v1alpha1.HAProxyName{"lan"}, Backend: "blue",
			AllowedFrontends: []v1alpha1.HAProxyName{"sni"}, AllowedBackends: []v1alpha1.HAProxyName{"green", "tunnel"},
		},
	}
}

// connect makes the Router, which removes with no delay.
func (s *sandbox) connect(edits ...func(*v1alpha1.RouterSpec)) {
	s.Helper()
	s.PfSense("firewall", s.firewall, pfsense.Resolver)
	s.edit(func(spec *v1alpha1.RouterSpec) {
		spec.Owner, spec.DeleteAfter = "lab", harness.Duration(0)
		for _, edit := range edits {
			edit(spec)
		}
	})
}

func (s *sandbox) router() *v1alpha1.Router {
	s.Helper()
	firewall := firewallObject()
	harness.Must(s, s.Client.Get(s.Context(), client.ObjectKeyFromObject(firewall), firewall))
	return firewall
}

func (s *sandbox) edit(edit func(*v1alpha1.RouterSpec)) {
	s.Helper()
	before := s.router()
	after := before.DeepCopy()
	edit(&after.Spec)
	harness.Must(s, s.Client.Patch(s.Context(), after, client.MergeFrom(before)))
}

// operate starts only this part, with only the rights that the chart gives it.
func (s *sandbox) operate() *harness.Operator {
	s.Helper()
	s.grant()
	_, kubeconfig := s.User(s, "router")
	return s.Operate("--parts=router", "--resync=500ms", "--kubeconfig", kubeconfig)
}

func (s *sandbox) grant(withheld ...string) {
	s.Helper()
	harness.Must(s, s.Grant(s.Context(), "router", []string{"router"}, withheld...))
}

// withhold returns once the API server refuses the operator a list of the first of these resources.
func (s *sandbox) withhold(resources ...string) {
	s.Helper()
	s.grant(resources...)
	program.Eventually(s, func() error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "router", ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "list", Resource: resources[0]},
		}}
		if resources[0] == "ingresses" {
			review.Spec.ResourceAttributes.Group = networkingv1.GroupName
		}
		harness.Must(s, s.Client.Create(s.Context(), review))
		if review.Status.Allowed {
			return fmt.Errorf("%s may still be listed", resources[0])
		}
		return nil
	})
}

func (s *sandbox) waitStatus(check func(*v1alpha1.RouterStatus) bool) {
	s.Helper()
	program.Eventually(s, func() error {
		if firewall := s.router(); firewall.Status.ObservedGeneration != firewall.Generation || !check(&firewall.Status) {
			return fmt.Errorf("at generation %d, the status is %+v", firewall.Generation, firewall.Status)
		}
		return nil
	})
}

func (s *sandbox) waitCondition(want string, fragments ...string) {
	s.Helper()
	s.waitStatus(func(status *v1alpha1.RouterStatus) bool {
		return harness.HasCondition(status.Conditions, want, fragments...)
	})
}

// waitSettled waits for so many items, nothing pending, and exactly these problems, each as "Reason name-of-its-object".
func (s *sandbox) waitSettled(items int32, problems ...string) {
	s.Helper()
	slices.Sort(problems)
	s.waitStatus(func(status *v1alpha1.RouterStatus) bool {
		var found []string
		for _, problem := range status.Problems {
			found = append(found, problem.Reason+" "+problem.Object[strings.LastIndex(problem.Object, "/")+1:])
		}
		slices.Sort(found)
		return harness.HasCondition(status.Conditions, "Ready=True") && status.Items == items && status.PendingChanges == 0 && slices.Equal(found, problems)
	})
}

// request is one row of a routing table.
type request struct{ bind, host, path, want string }

func waitAnswers(t testing.TB, firewall *pfsense.Firewall, requests ...request) {
	t.Helper()
	program.Eventually(t, func() error {
		for _, r := range requests {
			get := firewall.Get
			if strings.HasSuffix(r.bind, ":443") {
				get = firewall.GetTLS
			}
			if got := get(r.bind, r.host, r.path); got != r.want {
				return fmt.Errorf("%q %q at %s gave %q, want %q, with:\n%s", r.host, r.path, r.bind, got, r.want, firewall.File("haproxy/test.cfg"))
			}
		}
		return nil
	})
}

func (s *sandbox) waitAnswers(requests ...request) {
	s.Helper()
	waitAnswers(s, s.firewall, requests...)
}

// wantQuiet demands that the operator reads the firewall several times, and neither saves nor reloads.
func (s *sandbox) wantQuiet(meanwhile func()) {
	s.Helper()
	count := func() [3]int { return [3]int{s.firewall.Saves(), s.firewall.HAProxyReloads(), s.firewall.FRRReloads()} }
	before := count()
	meanwhile()
	calls := len(s.firewall.Scripts())
	program.Eventually(s, func() error {
		if len(s.firewall.Scripts()) < calls+4 {
			return fmt.Errorf("the firewall had %d calls", len(s.firewall.Scripts())-calls)
		}
		return nil
	})
	if after := count(); after != before {
		s.Fatalf("saves and reloads went from %v to %v", before, after)
	}
}

// ingress returns one with a rule for a host. A path is written as "Prefix /api", and an annotation as "backend=green".
func ingress(namespace, name, host string, details ...string) *networkingv1.Ingress {
	made := harness.Ingress(namespace, name, host)
	var paths []networkingv1.HTTPIngressPath
	for _, detail := range details {
		if key, value, _ := strings.Cut(detail, "="); !strings.Contains(key, " ") {
			metav1.SetMetaDataAnnotation(&made.ObjectMeta, mirrorrule.AnnotationPrefix+key, value)
			continue
		}
		kind, path, _ := strings.Cut(detail, " ")
		paths = append(paths, networkingv1.HTTPIngressPath{Path: path, PathType: new(networkingv1.PathType(kind)), Backend: *someService()})
	}
	if paths != nil {
		made.Spec.Rules[0].HTTP = &networkingv1.HTTPIngressRuleValue{Paths: paths}
	}
	return made
}

func someService() *networkingv1.IngressBackend {
	return &networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: 80}}}
}

func declaring(namespace, name, text string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"pfsense.org/type": "declarative"}},
		Data:       map[string]string{"data": text},
	}
}

// putNode creates or replaces a node that is ready, with these InternalIPs.
func (s *sandbox) putNode(name string, addresses ...string) *corev1.Node {
	s.Helper()
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"bgp": "yes"}}}
	harness.Must(s, client.IgnoreAlreadyExists(s.Client.Create(s.Context(), node)))
	harness.Must(s, s.Client.Get(s.Context(), client.ObjectKeyFromObject(node), node))
	node.Status = corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}
	for _, address := range addresses {
		node.Status.Addresses = append(node.Status.Addresses, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: address})
	}
	harness.Must(s, s.Client.Status().Update(s.Context(), node))
	return node
}

// item returns a row by its name or peer, or nil.
func (s *sandbox) item(list pfsense.List, name string) pfsense.Item {
	s.Helper()
	for _, row := range s.firewall.Items(list) {
		if row["name"] == name || row["peer"] == name {
			return row
		}
	}
	return nil
}
