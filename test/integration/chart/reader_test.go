//go:build integration

package chart_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/helm"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/fixtures/webhook"
)

const podIP = "192.0.2.7"

// laptop is a release whose operator alone is meant to reach a provider and a firewall.
type laptop struct {
	*sandbox

	// reader is the operator's port.
	reader string
	// calls counts the provider's.
	calls *atomic.Int32
}

func TestCommandsHaveTheOperatorRead(t *testing.T) {
	t.Parallel()
	l := laptop{reader: program.FreeAddress(t), calls: &atomic.Int32{}}
	running := cluster.StartWith(t, cluster.Options{APIServerFlags: []string{cluster.PodNetwork(t, map[string]string{podIP + ":7980": l.reader})}})
	l.sandbox = &sandbox{Sandbox: &harness.Sandbox{TB: t, Cluster: running}, helm: helm.New(t, running.Kubeconfig)}
	l.Put(&corev1.Namespace{ObjectMeta: named(namespace)})
	l.release(chart, "--set=crds.install=false,parts.router.enabled=true")
	l.putBackends()
	// Another replica leads, so this one calls a backend only when it is asked to.
	l.leadElsewhere()
	operator := harness.Run(t, append(l.command(l.operatorPod())[1:], "--metrics-listen=", "--health-listen=", "--reader-listen", l.reader)...)
	l.actAsKubelet()

	allowed := l.user("allowed", get(l.sandbox, "portico-reader", &rbacv1.Role{}).Rules...)
	program.Eventually(t, func() error {
		if result := allowed("plan"); result.Status != 2 {
			return fmt.Errorf("%+v", result)
		}
		return nil
	})
	for _, command := range [][]string{{"plan"}, {"plan", "-o", "json"}, {"names", "-o", "json"}} {
		if asked, direct := allowed(command...), l.Command(append(command, "--direct")...); asked != direct {
			t.Errorf("through the operator, %q gives\n%+v\nand from here\n%+v", command, asked, direct)
		}
	}
	allowed("plan").Want(t, 2, "+ create  app.home.example", "taken.home.example", "+ create neighbor 192.0.2.11", "DNSTarget own (builtin)")
	allowed("doctor").Want(t, 2, "app.home.example in DNSTarget/sidecar has no record", "NameConflict")
	allowed("map", "-o", "json").Want(t, 2, "A 192.0.2.99")

	before := l.calls.Load()
	l.withoutRights()
	l.strangers()
	operator.Kill()
	l.Command("names").Want(t, 1, "the API server cannot reach the Service portico-reader", "--direct")
	if calls := l.calls.Load() - before; calls > 0 {
		t.Errorf("the provider was called %d times for those who may not ask", calls)
	}
}

func (l laptop) putBackends() {
	provider := webhook.Start(l, "home.example", webhook.Quirks{Status: func(*http.Request) int { l.calls.Add(1); return 0 }})
	provider.Put(webhook.Endpoint{Name: "taken.home.example", Type: "A", Targets: []string{"192.0.2.99"}})
	firewall := pfsense.Start(l, pfsense.Options{})
	firewall.InstallFRR()
	firewall.AddItems(pfsense.Neighbors, pfsense.Item{"peer": "nodes", "asnum": "64512"})
	secret := harness.Secret("fw", map[string]string{
		"username": firewall.Username, "password": firewall.Password, "ca.crt": string(firewall.CA), "secret": "c2VjcmV0",
	})
	secret.Namespace = namespace
	ref := v1alpha1.SecretRef{Name: secret.Name}
	own := harness.Target("own", "home.example", harness.Builtin)
	own.Spec.Builtin.Transfer = &v1alpha1.ZoneTransfer{TSIG: v1alpha1.TSIG{KeyName: "transfer", SecretRef: ref}}
	l.Put(
		secret, own, harness.Target("sidecar", "home.example", harness.Webhook(provider.URL)),
		harness.Target("resolver", "home.example", harness.OnRouter("fw", v1alpha1.RouterServiceResolver)),
		harness.LoadBalancer("shop", "app", "app.home.example", "192.0.2.1"), harness.LoadBalancer("shop", "taken", "taken.home.example", "192.0.2.2"),
	)
	l.apply(fmt.Sprintf(`{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: fw},
spec: {owner: homelab, pfsense: {url: %q, secretRef: {name: fw}}, bgp: {peerGroup: nodes}}}
---
{apiVersion: v1, kind: Node, metadata: {name: one}}`, firewall.URL))
	l.setStatus(&corev1.Node{ObjectMeta: named("one")}, `{"addresses":[{"type":"InternalIP","address":"192.0.2.11"}]}`)
}

func (l laptop) apply(manifests string) {
	path := filepath.Join(l.TempDir(), "objects.yaml")
	harness.Must(l, os.WriteFile(path, []byte(manifests), 0o600))
	harness.Must(l, l.Apply(l.Context(), path))
}

func (l laptop) setStatus(object client.Object, status string) {
	harness.Must(l, l.Client.Status().Patch(l.Context(), object, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`))))
}

func (l laptop) leadElsewhere() {
	l.apply(`{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: portico, namespace: "` + namespace + `"},
spec: {holderIdentity: another-pod_1, leaseDurationSeconds: 3600}}`)
}

// actAsKubelet also does what the controllers would.
func (l laptop) actAsKubelet() {
	pod, port := l.createPod(l.operatorPod()), get(l.sandbox, "portico-reader", &corev1.Service{}).Spec.Ports[0]
	l.setStatus(pod, `{"podIP":"`+podIP+`"}`)
	l.setStatus(get(l.sandbox, "portico", &appsv1.Deployment{}), `{"replicas":1,"readyReplicas":1,"availableReplicas":1}`)
	ports := pod.Spec.Containers[0].Ports
	number := ports[slices.IndexFunc(ports, func(one corev1.ContainerPort) bool { return one.Name == port.TargetPort.StrVal })].ContainerPort
	l.apply(fmt.Sprintf(`{apiVersion: v1, kind: Endpoints, metadata: {name: portico-reader, namespace: %[1]q},
subsets: [{ports: [{name: %[2]s, port: %[3]d}], addresses: [{ip: %[4]s, targetRef: {kind: Pod, namespace: %[1]q, name: %[5]s}}]}]}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: IPv4, ports: [{name: %[2]s, port: %[3]d}],
metadata: {name: portico-reader, namespace: %[1]q, labels: {kubernetes.io/service-name: portico-reader}},
endpoints: [{addresses: [%[4]s], targetRef: {kind: Pod, namespace: %[1]q, name: %[5]s}}]}`, namespace, port.Name, number, podIP, pod.Name))
}

// user may list everything, get no Secret, and do this in the operator's namespace. The result runs a command with no flag.
func (l laptop) user(name string, rules ...rbacv1.PolicyRule) func(...string) harness.Result {
	subjects, here := []rbacv1.Subject{{Kind: "User", Name: name}}, metav1.ObjectMeta{Namespace: namespace, Name: name}
	l.Put(
		&rbacv1.Role{ObjectMeta: here, Rules: rules},
		&rbacv1.RoleBinding{ObjectMeta: here, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}, Subjects: subjects},
		&rbacv1.ClusterRole{ObjectMeta: named(name), Rules: []rbacv1.PolicyRule{
			{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"list"}},
			{APIGroups: []string{"*"}, Resources: []string{"subjectaccessreviews", "customresourcedefinitions", "configmaps"}, Verbs: []string{"create", "get"}},
		}},
		&rbacv1.ClusterRoleBinding{ObjectMeta: named(name), RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name}, Subjects: subjects},
	)
	config, kubeconfig := l.User(l, name)
	as, err := client.New(config, client.Options{})
	harness.Must(l, err)
	program.Eventually(l, func() error { return as.List(l.Context(), &corev1.ServiceList{}) })
	return func(args ...string) harness.Result {
		return harness.Command(l, "", append(args, "--kubeconfig", kubeconfig, "--state-dir", l.TempDir())...)
	}
}

func (l laptop) withoutRights() {
	rules := get(l.sandbox, "portico-reader", &rbacv1.Role{}).Rules
	noToken := l.user("no-token", rules[0])
	program.Eventually(l, func() error { // Its Role may not be in force yet.
		if result := noToken("plan"); result.Status != 1 || !strings.Contains(result.Stdout, "you may not create serviceaccounts/token named portico-reader") {
			return fmt.Errorf("%+v", result)
		}
		return nil
	})
	noProxy := l.user("no-proxy", rules[1])
	noProxy("plan").Want(l, 1, "you may not get services/proxy named https:portico-reader:reader", "the Role portico-reader")
	if result := noProxy("doctor"); result.Status != 1 || strings.Contains(result.Stdout, "error Backend") {
		l.Errorf("a backend that was not read is judged:\n%s", result.Stdout)
	}
}

// strangers reach the operator's port, as another pod can.
func (l laptop) strangers() {
	token := func(in, account string, audiences ...string) string {
		owner := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: in, Name: account}}
		harness.Must(l, client.IgnoreAlreadyExists(l.Client.Create(l.Context(), owner.DeepCopy())))
		request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{Audiences: audiences}}
		harness.Must(l, l.Client.SubResource("token").Create(l.Context(), owner, request))
		return request.Status.Token
	}
	const audience = "portico.dev/reader"
	pod := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	want := func(status int, method, path, token string) {
		request, err := http.NewRequestWithContext(l.Context(), method, "https://"+l.reader+"/v1/"+path, http.NoBody)
		harness.Must(l, err)
		request.Header.Set("Portico-Token", token)
		response, err := pod.Do(request)
		harness.Must(l, err)
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); response.StatusCode != status {
			l.Errorf("%s %s: %s, want %d: %s", method, path, response.Status, status, body)
		}
	}
	for _, token := range []string{
		"", "made-up", token("shop", "portico-reader", audience), token(namespace, "portico", audience), token(namespace, "portico-reader"),
	} {
		for _, path := range []string{"dnstargets/sidecar", "dnstargets/none", "routers/fw"} {
			want(http.StatusForbidden, http.MethodGet, path, token)
		}
	}
	valid := token(namespace, "portico-reader", audience)
	want(http.StatusOK, http.MethodGet, "dnstargets/own", valid)
	want(http.StatusNotFound, http.MethodGet, "dnstargets/none", valid)
	want(http.StatusNotFound, http.MethodPost, "dnstargets/sidecar", valid)
}
