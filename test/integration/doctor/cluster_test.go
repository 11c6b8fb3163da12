//go:build integration

package doctor_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestMain(m *testing.M) { harness.Main(m) }

// await waits for an exit status with exactly these "Code Object" findings and "? check" gaps.
// It spells out the JSON, because that output is a contract.
func await(s *harness.Sandbox, flags []string, status int, want ...string) {
	s.Helper()
	program.Eventually(s, func() error {
		result := harness.Command(s, "", slices.Concat([]string{"doctor", "-o", "json"}, s.Flags(), flags)...)
		var report struct {
			Findings []struct {
				Code   string `json:"code"`
				Object string `json:"object"`
			} `json:"findings"`
			NotChecked []struct {
				Checks []string `json:"checks"`
			} `json:"notChecked"`
		}
		if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil {
			s.Fatalf("%v:\n%+v", err, result)
		}
		var got []string
		for _, finding := range report.Findings {
			got = append(got, finding.Code+" "+finding.Object)
		}
		for _, gap := range report.NotChecked {
			got = append(got, "? "+strings.Join(gap.Checks, " "))
		}
		if result.Status != status || !slices.Equal(got, want) {
			return fmt.Errorf("want status %d and %q, got status %d:\n%s", status, want, result.Status, result.Stdout)
		}
		return nil
	})
}

func TestCluster(t *testing.T) {
	running := cluster.Start(t)
	harness.Must(t, running.Apply(t.Context(), healthy))
	(&harness.Sandbox{TB: t, Cluster: running}).Put(harness.Certificate(t, "shop", "good", "*.home.example"))
	for _, test := range []struct {
		name string
		run  func(*harness.Sandbox)
	}{
		{"Faults", faults},
		{"ForbiddenKinds", forbiddenKinds},
		{"OptionalRights", optionalRights},
		{"OneNamespace", oneNamespace},
		{"Permissions", permissions},
		{"NamesAndBackends", namesAndBackends},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := harness.NewSandbox(t, running)
			await(s, nil, 0)
			test.run(s)
		})
	}
	// It takes the CRDs away, so it comes last and has no DNSTargets to clean up.
	t.Run("NotInstalled", func(t *testing.T) { notInstalled(&harness.Sandbox{TB: t, Cluster: running}) })
}

func hijacker() *corev1.Service {
	return &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Namespace: "zoo", Name: "hijack"},
		Spec:       corev1.ServiceSpec{ExternalIPs: []string{"198.51.100.1"}, Ports: []corev1.ServicePort{{Port: 53}}},
	}
}

func faults(s *harness.Sandbox) {
	// These push the faulty Service onto the second page.
	for i := range 500 {
		harness.Must(s, s.Client.Create(s.Context(), &corev1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: fmt.Sprint("alias-", i)},
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: "db.home.example"},
		}))
	}
	classless := harness.Ingress("zoo", "classless", "zoo.home.example")
	s.Put(hijacker(), classless)
	defer s.Delete(hijacker(), classless)
	await(s, []string{"--policy", noIPs}, 2,
		"PolicyViolated Service/zoo/hijack", "ExternalIPsUsed Service/zoo/hijack", "IngressWithoutClass Ingress/zoo/classless")

	classless.Annotations = map[string]string{"portico.dev/ignore": "IngressWithoutClass"}
	s.Put(classless)
	s.Command("doctor", "--ignore", "ExternalIPsUsed").Want(s, 0, "No findings. Ignored: 2.")
}

func forbiddenKinds(s *harness.Sandbox) {
	s.Put(hijacker())
	defer s.Delete(hijacker())
	const found = "ExternalIPsUsed Service/zoo/hijack"
	readable := []string{
		"services", "ingresses", "ingressclasses", "endpointslices", "secrets", "deployments",
		"dnstargets", "routers", "ingresscontrollers", "exposurepolicies",
	}
	without := func(resource string) []string {
		name := metav1.ObjectMeta{Name: "no-" + resource}
		resources := slices.DeleteFunc(slices.Clone(readable), func(other string) bool { return other == resource })
		s.Put(
			&rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: resources, Verbs: []string{"get", "list"}}}},
			&rbacv1.ClusterRoleBinding{
				ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: name.Name}},
			},
		)
		_, kubeconfig := s.User(s, name.Name)
		return []string{"--kubeconfig", kubeconfig}
	}
	await(s, without("services"), 1, "? services announcements ports routes guards pods")
	await(s, without("endpointslices"), 1, found, "? routes")
	await(s, without("dnstargets"), 1, found, "? backends names")
	noSecrets := without("secrets")
	await(s, noSecrets, 1, found, "? certificates")
	await(s, append(noSecrets, "--ignore=CertificateMissing,CertificateInvalid,CertificateExpired,CertificateWrongHost,CertificateExpiring"), 2, found)
}

// optionalRights has a user with a role that was made before doctor read Gateways, Namespaces and CoreDNS.
func optionalRights(s *harness.Sandbox) {
	s.InstallGatewayAPI(s, "gateways", "httproutes")
	name := metav1.ObjectMeta{Name: "auditor"}
	rule := func(verb, group string, resources ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{Verbs: []string{verb}, APIGroups: []string{group}, Resources: resources}
	}
	ofIngresses := rule("get", "", "secrets")
	ofIngresses.ResourceNames = []string{"good"}
	s.Put(
		&rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
			rule("list", "", "services"), rule("list", "networking.k8s.io", "ingresses", "ingressclasses"), rule("list", "discovery.k8s.io", "endpointslices"),
			rule("list", "portico.dev", "dnstargets", "routers", "ingresscontrollers", "exposurepolicies"), ofIngresses,
			rule("list", "apps", "deployments"), rule("create", "authorization.k8s.io", "subjectaccessreviews"),
		}},
		&rbacv1.ClusterRoleBinding{
			ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: name.Name}},
		},
	)
	_, kubeconfig := s.User(s, name.Name)
	run := func(args ...string) harness.Result {
		return harness.Command(s, "", slices.Concat(args, s.Flags(), []string{"--kubeconfig", kubeconfig})...)
	}
	// These have no operator, which is not the point here.
	quiet := map[string]string{"portico.dev/ignore": "NotReconciled"}
	controller := &v1alpha1.IngressController{ObjectMeta: metav1.ObjectMeta{Name: "edge", Annotations: quiet}}
	controller.Spec.DefaultCertificate = &v1alpha1.CertificateRef{Name: "default"}
	router := &v1alpha1.Router{ObjectMeta: metav1.ObjectMeta{Name: "firewall", Annotations: quiet}, Spec: v1alpha1.RouterSpec{
		Owner: "lab", PfSense: &v1alpha1.RouterEndpoint{URL: "https://127.0.0.1:1", SecretRef: v1alpha1.SecretRef{Name: "none"}},
		HAProxy: &v1alpha1.RouterHAProxy{Ingresses: &v1alpha1.HAProxyIngresses{Frontends: []v1alpha1.HAProxyName{"wan"}, Backend: "edge"}},
	}}
	router.Spec.HAProxy.Ingresses.Select = &v1alpha1.IngressSelection{NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"public": "yes"}}}
	s.Put(controller, router)
	defer s.Delete(controller, router)

	await(s, []string{"--kubeconfig", kubeconfig}, 0)
	run("doctor").Want(s, 0, "skipped (routes): you may not list HTTPRoutes, so they are not checked", "the Secrets that IngressControllers name",
		"the Namespaces that a Router selects", "No findings. Not fully checked: certificates, ")
	run("map", "-o", "json").Want(s, 1, "httproutes")
	run("explain", "shop.home.example").Want(s, 1, "HTTPRoute: forbidden")
	s.Put(hijacker())
	defer s.Delete(hijacker())
	await(s, []string{"--kubeconfig", kubeconfig}, 2, "ExternalIPsUsed Service/zoo/hijack")
}

func permissions(s *harness.Sandbox) {
	const account = "system:serviceaccount:" + cluster.Namespace + ":portico"
	labels := map[string]string{"app.kubernetes.io/name": "portico"}
	deployment := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "portico", Labels: labels},
		Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec: corev1.PodSpec{
				ServiceAccountName: "portico",
				Containers:         []corev1.Container{{Name: "portico", Image: "portico", Args: []string{"run", "--parts=dns"}}},
			},
		}},
	}
	harness.Must(s, s.Grant(s.Context(), account, []string{"dns"}))
	s.Put(deployment)
	defer s.Delete(deployment)
	available := client.RawPatch(types.MergePatchType, []byte(`{"status":{"replicas":1,"readyReplicas":1,"availableReplicas":1}}`))
	harness.Must(s, s.Client.Status().Patch(s.Context(), deployment.DeepCopy(), available))
	await(s, nil, 0)

	harness.Must(s, s.Grant(s.Context(), account, []string{"dns"}, "ingresses"))
	await(s, nil, 2, "PermissionMissing Deployment/portico-system/portico")
	s.Command("doctor").Want(s, 2, "the ServiceAccount portico may not list, watch ingresses.networking.k8s.io")
}

func namesAndBackends(s *harness.Sandbox) {
	server := bind.Start(s, "lab.example")
	wiki := harness.LoadBalancer("wiki", "wiki", "wiki.lab.example", "192.0.2.10")
	target := harness.Target("lab", "lab.example", s.BIND("tsig", server))
	s.Put(wiki, target)
	await(s, nil, 2, "NameOutsideTargets Ingress/shop/site", "NameDiffers Service/wiki/wiki")
	inside := []string{"--ignore", "NameOutsideTargets"}

	server.Stop()
	await(s, inside, 1, "BackendUnreachable DNSTarget/lab", "? names")
	server.Restart()
	s.Put(harness.Secret("tsig", map[string]string{"secret": "bm90IHRoZSBrZXk="}))
	await(s, inside, 1, "BackendRefusesLogin DNSTarget/lab", "? names")
	s.BIND("tsig", server)

	operator := s.Operate("--parts=dns")
	s.WaitStatus("lab", func(status *v1alpha1.DNSTargetStatus) bool { return status.Names == 1 })
	await(s, inside, 0)
	operator.Terminate()

	rival := harness.LoadBalancer("zoo", "rival", "wiki.lab.example", "192.0.2.66")
	s.Put(rival)
	await(s, inside, 2, "NameConflict Service/zoo/rival")
	s.Delete(rival)
	s.Put(harness.LoadBalancer("wiki", "wiki", "wiki.lab.example"))
	await(s, inside, 2, "LoadBalancerPending Service/wiki/wiki", "NameStale Service/wiki/wiki")
	s.Put(harness.LoadBalancer("wiki", "wiki", "wiki.lab.example", "192.0.2.11"))
	s.Command("doctor").Want(s, 2, "wiki.lab.example in DNSTarget/lab has A 192.0.2.10, and should have A 192.0.2.11")
	s.Delete(wiki)
}

func notInstalled(s *harness.Sandbox) {
	var all apiextensionsv1.CustomResourceDefinitionList
	harness.Must(s, s.Client.List(s.Context(), &all))
	for _, definition := range all.Items {
		s.Delete(&definition)
		s.WaitGone(&definition)
	}
	program.Eventually(s, func() error {
		if result := s.Command("names"); !strings.Contains(result.Stderr, "lacks Portico's CRDs") {
			return fmt.Errorf("names: %+v", result)
		}
		return nil
	})
	await(s, nil, 0)
	s.Put(hijacker())
	await(s, []string{"--policy", noIPs}, 2, "PolicyViolated Service/zoo/hijack", "ExternalIPsUsed Service/zoo/hijack")
}
