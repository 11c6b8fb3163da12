//go:build integration

package doctor_test

import (
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func oneNamespace(s *harness.Sandbox) {
	own := hijacker()
	own.Namespace = "shop"
	s.Put(own, hijacker())
	defer s.Delete(own, hijacker())

	// An administrator's -n narrows the findings, and the map.
	await(s, []string{"-n", "shop"}, 2, "ExternalIPsUsed Service/shop/hijack")
	s.Command("doctor", "-n", "empty").Want(s, 0, "findings outside the namespace empty: 2")
	await(s, []string{"-n", "portico-system"}, 2, "ExternalIPsUsed Service/shop/hijack", "ExternalIPsUsed Service/zoo/hijack")
	if result := s.Command("map", "-o", "json", "-n", "zoo"); !strings.Contains(result.Stdout, "Service/zoo/hijack") || strings.Contains(result.Stdout, "/shop/") {
		s.Errorf("the map of zoo is\n%s", result.Stdout)
	}

	for name, resources := range map[string][]string{"owner": {"*"}, "developer": {"services", "ingresses", "endpointslices", "secrets"}} {
		meta := metav1.ObjectMeta{Namespace: "shop", Name: name}
		s.Put(
			&rbacv1.Role{ObjectMeta: meta, Rules: []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: resources, Verbs: []string{"get", "list"}}}},
			&rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: name}}},
		)
		asUserOfShop(s, name)
	}
}

func asUserOfShop(s *harness.Sandbox, name string) {
	config, kubeconfig := s.User(s, name)
	as, err := client.New(config, client.Options{})
	harness.Must(s, err)
	program.Eventually(s, func() error { return as.List(s.Context(), &corev1.ServiceList{}, client.InNamespace("shop")) })
	run := func(args ...string) harness.Result {
		return harness.Command(s, "", append(args, "--kubeconfig", kubeconfig, "--state-dir", s.TempDir())...)
	}
	want := func(result harness.Result, findings string) {
		s.Helper()
		var report struct {
			Findings   []struct{ Code, Object string }
			NotChecked []struct{ Cause string }
		}
		harness.Must(s, json.Unmarshal([]byte(result.Stdout), &report))
		result.Want(s, 1, "you may read only the namespace shop. Not seen: other namespaces, and ", "ingressclasses")
		if fmt.Sprint(report.Findings) != findings || len(report.NotChecked) != 1 {
			s.Errorf("%s is told\n%s", name, result.Stdout)
		}
	}
	const found = "{ExternalIPsUsed Service/shop/hijack}"
	run("doctor").Want(s, 1, "in the namespace default; name yours with -n")
	want(run("doctor", "-o", "json", "-n", "shop"), "["+found+"]")
	want(run("doctor", "-o", "json", "-n", "shop", "--ignore", "ExternalIPsUsed"), "[]")
	want(run("doctor", "-o", "json", "-n", "shop", "--policy", noIPs), "[{PolicyViolated Service/shop/hijack} "+found+"]")

	file, err := clientcmd.LoadFromFile(kubeconfig)
	harness.Must(s, err)
	file.Contexts[file.CurrentContext].Namespace = "shop"
	harness.Must(s, clientcmd.WriteToFile(*file, kubeconfig))
	want(run("doctor", "-o", "json"), "["+found+"]")
	drawn := run("map", "-o", "json")
	want(drawn, "["+found+"]")
	drawn.Want(s, 1, "shop.home.example", "Service/shop/web")
}
