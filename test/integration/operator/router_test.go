//go:build integration

package operator_test

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func (s *sandbox) router(name string) *v1alpha1.Router {
	s.Helper()
	router := &v1alpha1.Router{}
	harness.Must(s, s.Client.Get(s.Context(), client.ObjectKey{Name: name}, router))
	return router
}

func (s *sandbox) waitRouter(name, condition string, fragments ...string) {
	s.Helper()
	program.Eventually(s, func() error {
		if status := s.router(name).Status; !harness.HasCondition(status.Conditions, condition, fragments...) {
			return fmt.Errorf("Router %s has the status %+v", name, status)
		}
		return nil
	})
}

func lateReply(s *sandbox) {
	firewall := pfsense.Start(s, pfsense.Options{})
	firewall.AddHost(pfsense.Resolver, pfsense.Row{Host: "nas", Domain: s.domain, IP: "192.0.2.9"})
	s.Put(harness.Target("lan", s.domain, s.PfSense("pfsense", firewall, pfsense.Resolver)), s.ingress("first", "192.0.2.1"))
	router := s.router("pfsense")
	router.Spec.PfSense.Timeout = harness.Duration(5 * time.Second)
	s.Put(router)
	metrics := program.FreeAddress(s)
	s.Operate("--metrics-listen", metrics)
	s.WaitStatus("lan", func(status *v1alpha1.DNSTargetStatus) bool { return status.Names == 1 })

	saves := firewall.Saves()
	firewall.InjectFault(pfsense.LateReply)
	s.Put(s.ingress("late", "192.0.2.2"))
	s.WaitStatus("lan", func(status *v1alpha1.DNSTargetStatus) bool {
		return status.Names == 2 && harness.HasCondition(status.Conditions, "Ready=True")
	})
	if rows := firewall.Rows(pfsense.Resolver); len(rows) != 3 || firewall.Saves() != saves+1 {
		s.Fatalf("%d more saves left the rows %+v", firewall.Saves()-saves, rows)
	}
	s.waitHTTP("http://"+metrics+"/metrics", http.StatusOK, `portico_dns_backend_calls_total{call="write",result="error",target="lan"} 1`)

	firewall.InjectFault(pfsense.FailApply)
	s.Put(s.ingress("unserved", "192.0.2.3"))
	harness.WaitA(s, firewall.ResolverAddress, s.host("unserved"), "192.0.2.3")
}

func wrongPassword(s *sandbox) {
	firewall := pfsense.Start(s, pfsense.Options{})
	s.Put(
		harness.Target("resolver", s.domain, s.PfSense("pfsense", firewall, pfsense.Resolver)),
		harness.Target("forwarder", s.domain, s.PfSense("second-router", firewall, pfsense.Forwarder)),
		s.ingress("app", "192.0.2.1"),
	)
	const right = "the-right one&<"
	firewall.SetPassword(right)
	operator := s.Operate()
	for round := range 3 {
		for _, name := range []string{"resolver", "forwarder"} {
			// A new generation makes sure that the condition is this process's.
			s.Edit(name, func(spec *v1alpha1.DNSTargetSpec) { spec.DeletionLimit = new(int32(round)) })
			s.WaitCondition(name, "BackendReachable=False/AuthenticationFailed")
		}
		s.Command("plan").Want(s, 1, "could not tell")
		operator.Restart()
	}
	s.waitRouter("pfsense", "Ready=False/AuthenticationFailed")
	if firewall.FailedLogins() != 1 {
		s.Fatalf("%d logins failed", firewall.FailedLogins())
	}

	for _, name := range []string{"pfsense", "second-router"} {
		s.Put(harness.Secret(name, map[string]string{"username": firewall.Username, "password": right + "\r\n", "ca.crt": string(firewall.CA)}))
	}
	harness.WaitA(s, firewall.ResolverAddress, s.host("app"), "192.0.2.1")
	harness.WaitA(s, firewall.ForwarderAddress, s.host("app"), "192.0.2.1")
	s.waitRouter("pfsense", "Ready=True")
	if version := s.router("pfsense").Status.Version; !strings.HasPrefix(version, "2.8") {
		s.Fatalf("the Router's version is %q", version)
	}
	if output := operator.Output(); strings.Contains(output, right) || strings.Contains(output, firewall.Password) {
		s.Fatalf("the log holds a password:\n%s", output)
	}

	firewall.SetEnabled(pfsense.Forwarder, false)
	saves := firewall.Saves()
	s.Put(s.ingress("app", "192.0.2.2"))
	s.WaitCondition("forwarder", "Ready=False/ServiceDisabled")
	harness.WaitA(s, firewall.ResolverAddress, s.host("app"), "192.0.2.2")
	if firewall.Saves() != saves+1 {
		s.Fatalf("%d saves for one service that is on", firewall.Saves()-saves)
	}
}

// deadBackend has a router that takes connections and never answers.
func deadBackend(s *sandbox) {
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(s, err)
	s.Cleanup(func() { harness.Must(s, silent.Close()) })
	firewall := pfsense.Start(s, pfsense.Options{})
	s.Put(harness.Target("dead", s.domain, s.PfSense("pfsense", firewall, pfsense.Resolver)), harness.Target("lan", s.domain, harness.Builtin))
	router := s.router("pfsense")
	router.Spec.PfSense.URL, router.Spec.PfSense.Timeout = "https://"+silent.Addr().String(), harness.Duration(10*time.Minute)
	s.Put(router, s.ingress("app", "192.0.2.1"))
	s.Operate()
	harness.WaitA(s, s.DNS, s.host("app"), "192.0.2.1")
	s.WaitCondition("lan", "Ready=True")

	router = s.router("pfsense")
	router.Spec.PfSense.URL = firewall.URL
	s.Put(router)
	harness.WaitA(s, firewall.ResolverAddress, s.host("app"), "192.0.2.1")
}

// flappingAddress has what made kubernetes-pfsense-controller restart unbound every few seconds.
func flappingAddress(s *sandbox) {
	firewall := pfsense.Start(s, pfsense.Options{})
	s.Put(harness.Target("lan", s.domain, s.PfSense("pfsense", firewall, pfsense.Resolver)), s.ingress("app", "192.0.2.1", "192.0.2.2"))
	s.Operate()
	s.WaitStatus("lan", func(status *v1alpha1.DNSTargetStatus) bool { return status.Names == 1 })
	saves, pid := firewall.Saves(), firewall.PID(pfsense.Resolver)
	for round := range 10 {
		touched := s.ingress("app", "192.0.2.2", "192.0.2.1")
		touched.SetAnnotations(map[string]string{"portico.dev/ttl": fmt.Sprint(60 + round)})
		s.Put(s.ingress("app"), touched)
	}
	s.Put(s.ingress("after", "192.0.2.3"))
	harness.WaitA(s, firewall.ResolverAddress, s.host("after"), "192.0.2.3")
	if firewall.Saves() != saves+1 || firewall.Reloads() != 0 || firewall.PID(pfsense.Resolver) != pid {
		s.Fatalf("%d saves and %d reloads for one new name", firewall.Saves()-saves, firewall.Reloads())
	}
}
