//go:build integration

package map_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestMain(m *testing.M) { harness.Main(m) }

// await waits for a map that has some lines in its summary.
func await(s *harness.Sandbox, flags []string, wantStatus int, lines ...string) (got output) {
	s.Helper()
	program.Eventually(s, func() error {
		var status int
		got, status = mapOf(s, "", append(s.Flags(), flags...)...)
		if summary := got.summary(); status != wantStatus || slices.ContainsFunc(lines, func(line string) bool { return !slices.Contains(summary, line) }) {
			return fmt.Errorf("want status %d and %q, got status %d and %q; not checked: %v", wantStatus, lines, status, summary, got.NotChecked)
		}
		return nil
	})
	return got
}

func TestCluster(t *testing.T) {
	t.Parallel()
	running := cluster.Start(t)
	running.InstallGatewayAPI(t, "gateways", "httproutes")
	harness.Must(t, running.Apply(t.Context(), "testdata/gateway.yaml"))
	s := harness.NewSandbox(t, running)
	mqtt := harness.LoadBalancer("home", "mqtt", "mqtt.home.example", "10.0.0.7")
	target := harness.Target("lan", "home.example", harness.Builtin)
	target.Spec.Policy = "UpsertOnly"
	s.Put(target, mqtt, harness.Ingress("web", "site", "www.home.example", "203.0.113.1"))
	s.Operate("--parts", "dns")

	const www, route = "www.home.example public 203.0.113.1 IngressWithoutClass@name", "shop.home.example public 203.0.113.9"
	got := await(s, nil, 2, www, route, "mqtt.home.example internal 10.0.0.7")
	want(t, "the route's controller", got.Ways[0].Controller, "Gateway/shop/edge")
	want(t, "the route's Service", got.Ways[0].Backends[0].Service, "Service/shop/shop")
	want(t, "the route's DNS", fmt.Sprint(got.Ways[0].DNS), "[{lan Published A 203.0.113.9}]")
	if !strings.HasSuffix(strings.TrimSuffix(running.Config.Host, "/"), "//"+got.Source) {
		t.Errorf("the source is %q, and the API server %s", got.Source, running.Config.Host)
	}

	t.Run("a record that outlives its object", func(t *testing.T) {
		s.Delete(mqtt)
		got := await(harness.NewSandbox(t, running), nil, 2, "mqtt.home.example internal 10.0.0.7")
		want(t, "its object", got.Ways[len(got.Ways)-1].Object, "DNSTarget/lan")
	})
	for resource, remains := range map[string]string{"ingresses": route, "httproutes": www} {
		t.Run("without the right to list "+resource, func(t *testing.T) {
			name := metav1.ObjectMeta{Name: "no-" + resource}
			readable := slices.DeleteFunc([]string{
				"services", "ingresses", "ingressclasses", "endpointslices", "secrets", "deployments", "gateways", "httproutes",
				"dnstargets", "routers", "ingresscontrollers", "exposurepolicies",
			}, func(other string) bool { return other == resource })
			s.Put(
				&rbacv1.ClusterRole{
					ObjectMeta: name, Rules: []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: readable, Verbs: []string{"get", "list"}}},
				},
				&rbacv1.ClusterRoleBinding{
					ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name},
					Subjects: []rbacv1.Subject{{Kind: "User", Name: name.Name}},
				},
			)
			_, kubeconfig := s.User(t, name.Name)
			got := await(&harness.Sandbox{TB: t, Cluster: running}, []string{"--kubeconfig", kubeconfig}, 1, remains)
			if gaps := fmt.Sprint(got.NotChecked); !strings.Contains(gaps, resource) {
				t.Errorf("the map does not say what it lacks: %s", gaps)
			}
		})
	}
}
