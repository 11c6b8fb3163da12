//go:build integration

package explain_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestMain(m *testing.M) { harness.Main(m) }

// await waits for an exit status with exactly these links that are broken, unknown or skipped.
// It spells out the JSON, because that output is a contract.
func await(s *harness.Sandbox, args []string, status int, want string) {
	s.Helper()
	program.Eventually(s, func() error {
		result := harness.Command(s, "", slices.Concat([]string{"explain", "-o", "json"}, s.Flags(), args)...)
		var explanation struct {
			Verdict string `json:"verdict"`
			Links   []struct {
				Link     string `json:"link"`
				State    string `json:"state"`
				Findings []struct {
					Code string `json:"code"`
				} `json:"findings"`
			} `json:"links"`
		}
		if err := json.Unmarshal([]byte(result.Stdout), &explanation); err != nil {
			s.Fatalf("%v:\n%+v", err, result)
		}
		var got []string
		for _, link := range explanation.Links {
			switch link.State {
			case "broken":
				got = append(got, link.Link+" "+link.Findings[0].Code)
			case "unknown", "skipped":
				got = append(got, link.Link+" "+link.State)
			}
		}
		if result.Status != status || explanation.Verdict != []string{"fine", "unknown", "broken"}[status] || strings.Join(got, ", ") != want {
			return fmt.Errorf("want status %d and %q, got status %d and %q:\n%s", status, want, result.Status, got, result.Stdout)
		}
		return nil
	})
}

func TestCluster(t *testing.T) {
	running := cluster.Start(t)
	harness.Must(t, running.Apply(t.Context(), shopFile))
	address := client.RawPatch(types.MergePatchType, []byte(`{"status":{"loadBalancer":{"ingress":[{"ip":"10.0.0.80"}]}}}`))
	harness.Must(t, running.Client.Status().Patch(t.Context(), &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: "edge", Name: "proxy"}}, address))
	harness.Must(t, running.Client.Status().Patch(t.Context(), &networkingv1.Ingress{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "site"}}, address))
	running.InstallGatewayAPI(t, "gateways", "httproutes")

	t.Run("Backend", func(t *testing.T) { backend(harness.NewSandbox(t, running)) })
	t.Run("Firewall", func(t *testing.T) { firewall(harness.NewSandbox(t, running)) })
	t.Run("OneNamespace", func(t *testing.T) { oneNamespace(harness.NewSandbox(t, running)) })
	// It takes the CRDs away, so it comes last and has no DNSTargets to clean up.
	t.Run("NotInstalled", func(t *testing.T) { notInstalled(&harness.Sandbox{TB: t, Cluster: running}) })
}

func backend(s *harness.Sandbox) {
	lookups := countLookups(s)
	server := bind.Start(s, "home.example")
	s.Put(harness.Target("lan", "home.example", s.BIND("tsig", server)))
	await(s, []string{shopURL}, 2, "dns NameDiffers")
	operator := s.Operate("--parts=dns")
	await(s, []string{shopURL}, 0, "")
	hiddenWildcard(s, server)
	s.WaitCondition("lan", "BackendReachable=True")
	operator.Terminate()
	otherNamespace(s)

	server.Remove("shop.home.example. 60 IN A 10.0.0.80")
	server.Add("shop.home.example. 60 IN A 10.0.0.66")
	s.Command("explain", shopURL).Want(s, 2, "should answer A 10.0.0.80, and answers A 10.0.0.66", "First broken link: dns.")
	server.Stop()
	// The operator last reported that it reaches the server, so the fault may be this machine's alone.
	await(s, []string{shopURL}, 1, "dns unknown")
	if output := s.Command("explain", shopURL, "-o", "json"); strings.Contains(output.Stdout+output.Stderr, server.Secret) {
		s.Errorf("the output has the TSIG secret: %+v", output)
	}
	if count := lookups.Load(); count > 0 {
		s.Errorf("the resolver was asked %d times without --probe", count)
	}
}

func hiddenWildcard(s *harness.Sandbox, server *bind.Server) {
	wildcard := harness.Ingress("shop", "wildcard", "*.apps.home.example", "10.0.0.80")
	wildcard.Spec.IngressClassName = new("public")
	wildcard.Spec.DefaultBackend = &networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{
		Name: "web", Port: networkingv1.ServiceBackendPort{Name: "http"},
	}}
	s.Put(wildcard)
	defer s.Delete(wildcard)
	server.Add("old.apps.home.example. 60 IN A 10.0.0.66")
	await(s, []string{"new.apps.home.example"}, 0, "")
	await(s, []string{"old.apps.home.example"}, 2, "dns NameConflict")
}

// otherNamespace shows that the backend's Secret is looked for beside the operator, whatever -n says.
func otherNamespace(s *harness.Sandbox) {
	labels := map[string]string{"app.kubernetes.io/name": "portico"}
	deployment := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "portico", Labels: labels},
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "portico", Image: "portico", Args: []string{"run"}}}},
		}},
	}
	s.Put(deployment)
	defer s.Delete(deployment)
	await(s, []string{shopURL, "-n", "shop"}, 0, "")

	// Someone who sees the DNSTargets, and the Secrets of their own namespace only.
	name, subjects := metav1.ObjectMeta{Namespace: "shop", Name: "owner"}, []rbacv1.Subject{{Kind: "User", Name: "owner"}}
	everywhere := metav1.ObjectMeta{Name: name.Name}
	s.Put(
		&rbacv1.RoleBinding{ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "cluster-admin"}, Subjects: subjects},
		&rbacv1.ClusterRole{
			ObjectMeta: everywhere, Rules: []rbacv1.PolicyRule{{APIGroups: []string{"portico.dev"}, Resources: []string{"*"}, Verbs: []string{"list"}}},
		},
		&rbacv1.ClusterRoleBinding{ObjectMeta: everywhere, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}, Subjects: subjects},
	)
	_, kubeconfig := s.User(s, name.Name)
	await(s, []string{shopURL, "-n", "shop", "--kubeconfig", kubeconfig}, 1, "claim unknown, dns unknown, load-balancer unknown, controller unknown")
}

func oneNamespace(s *harness.Sandbox) {
	name := metav1.ObjectMeta{Namespace: "shop", Name: "developer"}
	s.Put(
		&rbacv1.Role{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{
			APIGroups: []string{"*"}, Resources: []string{"ingresses", "services", "endpointslices", "httproutes"}, Verbs: []string{"get", "list"},
		}}},
		&rbacv1.RoleBinding{
			ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: name.Name}},
		},
	)
	_, kubeconfig := s.User(s, name.Name)
	as := func(args ...string) []string { return append(args, "--kubeconfig", kubeconfig) }
	const unseen = "claim unknown, dns unknown, router unknown, load-balancer unknown, policy unknown, controller unknown"
	await(s, as(shopURL, "-n", "shop"), 1, unseen)
	await(s, as("https://shop.home.example", "-n", "shop"), 1, unseen+", certificate unknown")
	await(s, as(shopURL+"/api", "-n", "shop"), 2, unseen+", service ServiceMissing")
	await(s, as("other.home.example", "-n", "shop"), 1, "claim unknown, dns unknown")
	await(s, as(shopURL, "-n", "edge"), 1, "claim unknown, dns unknown")

	config, err := clientcmd.LoadFromFile(kubeconfig)
	harness.Must(s, err)
	config.Contexts[config.CurrentContext].Namespace = "shop"
	harness.Must(s, clientcmd.WriteToFile(*config, kubeconfig))
	result := harness.Command(s, "", as("explain", shopURL, "--state-dir", s.TempDir())...)
	result.Want(s, 1, "not seen: DNSTargets: forbidden", "1 of 1 ready", "Could not tell.")
	harness.Command(s, "", as("explain", "other.home.example", "--state-dir", s.TempDir())...).Want(s, 1, "-n names the namespace to look in")
}

func notInstalled(s *harness.Sandbox) {
	var all apiextensionsv1.CustomResourceDefinitionList
	harness.Must(s, s.Client.List(s.Context(), &all))
	for _, definition := range all.Items {
		s.Delete(&definition)
		s.WaitGone(&definition)
	}
	program.Eventually(s, func() error {
		if result := s.Command("explain", shopURL); result.Status != 0 {
			return fmt.Errorf("explain: %+v", result)
		}
		return nil
	})
	await(s, []string{shopURL}, 0, "dns skipped")
	await(s, []string{"shop.home.example"}, 2, "dns skipped, certificate CertificateMissing")
	await(s, []string{"other.home.example"}, 2, "claim NameUnclaimed")
}
