//go:build integration

package sources_test

import (
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const acceptance = `[{type: Accepted, status: "True", reason: Accepted, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]`

func gateway(name, annotations string, addresses ...string) string {
	for i, address := range addresses {
		addresses[i] = "{value: " + address + "}"
	}
	return fmt.Sprintf(`
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {namespace: $NAMESPACE, name: %s, annotations: {%s}}
spec:
  gatewayClassName: envoy
  allowedListeners: {namespaces: {from: Same}}
  listeners:
    - {name: http, protocol: HTTP, port: 80, hostname: "*.$DOMAIN"}
    - {name: tls, protocol: TLS, port: 443, tls: {mode: Passthrough}}
    - {name: tcp, protocol: TCP, port: 5432}
    - {name: udp, protocol: UDP, port: 27015}
status: {addresses: [%s]}`, name, annotations, strings.Join(addresses, ", "))
}

// route returns one that claims its own name, and that these Gateways have accepted.
func route(kind, name string, gateways ...string) string {
	var parents, verdicts []string
	for _, gateway := range gateways {
		parents = append(parents, "{name: "+gateway+"}")
		verdicts = append(verdicts, "{parentRef: {name: "+gateway+"}, controllerName: example.com/gateway, conditions: "+acceptance+"}")
	}
	annotations, hostnames := "", "hostnames: ["+name+".$DOMAIN]"
	if kind == "TCPRoute" || kind == "UDPRoute" {
		annotations, hostnames = "external-dns.alpha.kubernetes.io/hostname: "+name+".$DOMAIN", ""
	}
	return fmt.Sprintf(`
apiVersion: gateway.networking.k8s.io/v1
kind: %s
metadata: {namespace: $NAMESPACE, name: %s, annotations: {%s}}
spec:
  parentRefs: [%s]
  rules: [{backendRefs: [{name: app, port: 80}]}]
  %s
status: {parents: [%s]}`, kind, name, annotations, strings.Join(parents, ", "), hostnames, strings.Join(verdicts, ", "))
}

func onGateway(name string) func(*v1alpha1.DNSTargetSpec) {
	return func(spec *v1alpha1.DNSTargetSpec) { spec.Select.Gateways = []v1alpha1.GatewayRef{{Name: name}} }
}

func splitGateways(s *sandbox) {
	s.InstallGatewayAPI(s)
	public := bind.Start(s, "home.example")
	s.target("lan", harness.Builtin, func(spec *v1alpha1.DNSTargetSpec) { spec.TargetFrom = v1alpha1.TargetFromStatus })
	s.target("public", s.BIND("bind", public), onGateway("external"))
	s.apply(
		gateway("internal", "", "192.0.2.1"),
		gateway("external", "external-dns.alpha.kubernetes.io/target: 198.51.100.1", "192.0.2.2"),
		route("HTTPRoute", "private", "internal"), route("HTTPRoute", "open", "external"), route("HTTPRoute", "both", "internal", "external"),
	)
	s.operate()
	s.wait("private", "A", "192.0.2.1")
	s.wait("open", "A", "192.0.2.2")
	s.wait("both", "A", "192.0.2.1", "192.0.2.2")
	harness.WaitA(s, public.Address, s.host("open"), "198.51.100.1")
	harness.WaitA(s, public.Address, s.host("both"), "198.51.100.1")
	harness.Must(s, harness.Answers(public.Address, s.host("private"), "A"))
	s.WaitEvent(s.object(route("HTTPRoute", "both")), "Published", "198.51.100.1 on DNSTarget public")
	program.Eventually(s, func() error {
		if plan := s.Command("plan"); plan.Status != 0 {
			return fmt.Errorf("the plan is not empty: %+v", plan)
		}
		return nil
	})

	// A route's own edit or deletion needs no approval.
	s.apply(route("HTTPRoute", "both", "internal"))
	harness.WaitA(s, public.Address, s.host("both"))
	s.wait("both", "A", "192.0.2.1")
	s.Delete(s.object(route("HTTPRoute", "open")))
	harness.WaitA(s, public.Address, s.host("open"))
	s.wait("open", "A")
}

func everyRouteKind(s *sandbox) {
	s.InstallGatewayAPI(s)
	s.target("lan", harness.Builtin, onGateway("main"))
	s.operate()
	s.apply(gateway("main", "", "192.0.2.1", `"2001:db8::1"`))
	for _, kind := range []string{"HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"} {
		s.apply(route(kind, strings.ToLower(kind), "main"))
		s.wait(strings.ToLower(kind), "A", "192.0.2.1")
	}
	s.wait("httproute", "AAAA", "2001:db8::1")
	s.apply(`
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {namespace: $NAMESPACE, name: team}
spec:
  parentRef: {name: main}
  listeners: [{name: web, protocol: HTTP, port: 8080, hostname: team.$DOMAIN}]
status:
  conditions: `+acceptance+`
  listeners: [{name: web, attachedRoutes: 1, conditions: `+acceptance+`}]`, `
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {namespace: $NAMESPACE, name: team}
spec: {parentRefs: [{kind: ListenerSet, name: team}]}
status:
  parents: [{parentRef: {kind: ListenerSet, name: team}, controllerName: example.com/gateway, conditions: `+acceptance+`}]`)
	s.wait("team", "A", "192.0.2.1")

	s.apply(gateway("main", "", "192.0.2.9"))
	s.wait("team", "A", "192.0.2.9")
	s.wait("udproute", "A", "192.0.2.9")
}

// gatewayTrouble shows that what a Gateway or its controller does to many routes at once removes no name unasked.
func gatewayTrouble(s *sandbox) {
	s.InstallGatewayAPI(s)
	s.target("lan", harness.Builtin)
	s.apply(gateway("main", "", "192.0.2.1"), route("HTTPRoute", "one", "main"), route("HTTPRoute", "two", "main"))
	s.operate()
	s.wait("one", "A", "192.0.2.1")
	s.wait("two", "A", "192.0.2.1")

	s.apply(gateway("main", ""))
	s.WaitProblem("lan", s.host("one"), "Stale")
	s.still("one", "192.0.2.1")

	s.apply(strings.Replace(route("HTTPRoute", "one", "main"), `"True"`, `"False"`, 1))
	s.waitHeld(1)
	s.Delete(s.object(gateway("main", "")))
	s.waitHeld(2)
	s.still("one", "192.0.2.1")
	s.still("two", "192.0.2.1")

	s.apply(route("HTTPRoute", "one", "main"), gateway("main", "", "192.0.2.2"))
	s.wait("one", "A", "192.0.2.2")
	s.WaitCondition("lan", "DeletionsHeld=False")
}

func gatewaysForbidden(s *sandbox) {
	s.InstallGatewayAPI(s)
	s.target("lan", harness.Builtin, unlimited)
	s.apply(gateway("main", "", "192.0.2.1"), route("HTTPRoute", "web", "main"), route("HTTPRoute", "gone", "main"))
	s.Put(harness.Ingress(s.namespace, "other", s.host("other"), "192.0.2.2"))
	operator := s.operate()
	s.WaitStatus("lan", func(status *v1alpha1.DNSTargetStatus) bool { return status.Names == 3 })

	operator.Kill()
	s.grant("gateways")
	s.Delete(s.object(route("HTTPRoute", "gone")))
	const rule = `{apiGroups: ["gateway.networking.k8s.io"], resources: ["gateways"], verbs: [list, watch]}`
	program.Eventually(s, func() error {
		if names := s.asUser("names"); names.Status != 1 || !strings.Contains(names.Stdout+names.Stderr, rule) {
			return fmt.Errorf("names does not ask for the rule: %+v", names)
		}
		return nil
	})
	operator.Start()
	s.WaitCondition("lan", "SourcesReadable=False", rule)
	s.Put(harness.Ingress(s.namespace, "other", s.host("other"), "192.0.2.3"))
	s.wait("other", "A", "192.0.2.3")
	s.still("web", "192.0.2.1")
	s.still("gone", "192.0.2.1")

	s.grant()
	s.wait("gone", "A")
	s.still("web", "192.0.2.1")
}

func (s *sandbox) asUser(command string) harness.Result {
	return harness.Command(s, "", command, "--kubeconfig", s.proxy.Kubeconfig, "--state-dir", s.TempDir())
}
