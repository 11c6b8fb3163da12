//go:build integration

package operator_test

import (
	"encoding/json"
	"net/http"
	"strings"

	"github.com/miekg/dns"
	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/dnsquery"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func replicas(s *sandbox) {
	user, kubeconfig := s.User(s, s.namespace)
	s.grant()
	s.Put(harness.Target("lan", s.domain, harness.Builtin), s.ingress("one", "192.0.2.1"))
	metrics := program.FreeAddress(s)
	leader := s.Operate("--kubeconfig", kubeconfig, "--leader-elect", "--metrics-listen", metrics)
	s.waitHTTP("http://"+metrics+"/metrics", http.StatusOK, `leader_election_master_status{name="portico"} 1`)
	harness.WaitA(s, s.DNS, s.host("one"), "192.0.2.1")

	// The second replica may not read the stored records yet.
	s.withhold(user, "configmaps", &corev1.ConfigMapList{})
	second, health := program.FreeAddress(s), program.FreeAddress(s)
	follower := s.Operate("--kubeconfig", kubeconfig, "--leader-elect", "--dns-listen", second, "--health-listen", health)
	s.waitHTTP("http://"+health+"/healthz", http.StatusOK)
	s.waitHTTP("http://"+health+"/readyz", http.StatusServiceUnavailable)
	if reply, err := dnsquery.Ask(second, s.host("one"), dns.TypeA); err != nil || reply.Rcode != dns.RcodeServerFailure {
		s.Fatalf("before reading its records the replica answered %v, %v", reply, err)
	}
	s.grant()
	s.waitHTTP("http://"+health+"/readyz", http.StatusOK)
	harness.Must(s, harness.Answers(second, s.host("one"), "A", "192.0.2.1"))

	s.Put(s.ingress("two", "192.0.2.2"))
	harness.WaitA(s, second, s.host("two"), "192.0.2.2")
	if strings.Contains(follower.Output(), "Published") {
		s.Fatal("the follower wrote")
	}

	leader.Terminate()
	harness.Must(s, harness.Answers(second, s.host("two"), "A", "192.0.2.2"))
	s.Put(s.ingress("three", "192.0.2.3"))
	harness.WaitA(s, second, s.host("three"), "192.0.2.3")
}

func observability(s *sandbox) {
	proxy, metrics := cluster.NewProxy(s, s.Config), program.FreeAddress(s)
	target := harness.Target("lan", s.domain, harness.Builtin)
	app := s.ingress("app", "192.0.2.1")
	s.Put(target, app, s.ingress("other", "192.0.2.2"))
	operator := s.Operate("--kubeconfig", proxy.Kubeconfig, "--metrics-listen", metrics, "--log-format=json", "--resync=100ms")
	s.WaitEvent(app, "Published", s.host("app")+" is A 192.0.2.1")
	s.WaitEvent(target, "Published", "names are published")
	s.waitHTTP("http://"+metrics+"/metrics", http.StatusOK,
		`portico_dns_publish_delay_seconds_count{target="lan"} 2`, `portico_dns_changes_total{action="create",target="lan"} 2`,
		`portico_dns_names{target="lan"} 2`, `portico_dns_ready{target="lan"} 1`, "controller_runtime_reconcile_total",
		"rest_client_requests_total", "go_goroutines", "process_start_time_seconds")
	for line := range strings.Lines(operator.Output()) {
		if strings.HasPrefix(line, "{") != json.Valid([]byte(line)) || strings.HasPrefix(line, "time=") {
			s.Fatalf("not a JSON log line: %s", line)
		}
	}

	// Neither a restart nor ten reads of the backend may write anything.
	operator.Kill()
	writes := len(proxy.Writes())
	operator.Start()
	s.waitHTTP("http://"+metrics+"/metrics", http.StatusOK, `portico_dns_ready{target="lan"} 1`)
	s.waitHTTP("http://"+metrics+"/metrics", http.StatusOK, `{call="read",result="ok",target="lan"} \d\d`)
	s.Command("plan").Want(s, 0, "No changes")
	if later := proxy.Writes()[writes:]; len(later) > 0 {
		s.Fatalf("an idle operator wrote %q", later)
	}

	s.Edit("lan", func(spec *v1alpha1.DNSTargetSpec) { spec.Select = &v1alpha1.Selection{OptIn: true} })
	s.waitHTTP("http://"+metrics+"/metrics", http.StatusOK, `portico_dns_held_removals{target="lan"} 2`)
}
