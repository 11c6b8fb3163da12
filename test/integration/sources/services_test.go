//go:build integration

package sources_test

import (
	"fmt"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func node(name, address string, cordoned bool) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Node
metadata: {name: %s}
spec: {unschedulable: %t}
status: {addresses: [{type: InternalIP, address: %s}]}`, name, cordoned, address)
}

func service(name, spec string) string {
	return fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {namespace: $NAMESPACE, name: %[1]s, annotations: {portico.dev/hostname: %[1]s.$DOMAIN}}
spec: {%s}`, name, spec)
}

func slice(service, endpoints string) string {
	return fmt.Sprintf(`
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {namespace: $NAMESPACE, name: %[1]s-x7k2p, labels: {kubernetes.io/service-name: %[1]s}}
addressType: IPv4
endpoints: [%s]`, service, endpoints)
}

func (s *sandbox) waitWatches(resource string, want int) {
	s.Helper()
	program.Eventually(s, func() error {
		if got := s.proxy.Watches(resource); got != want {
			return fmt.Errorf("%d watches on %s, want %d", got, resource, want)
		}
		return nil
	})
}

func nodePorts(s *sandbox) {
	s.target("lan", harness.Builtin, func(spec *v1alpha1.DNSTargetSpec) { spec.Select.RecordTypes = []string{"A", "SRV"} })
	s.apply(
		node("one", "192.0.2.1", false), node("two", "192.0.2.2", false),
		service("all", "type: NodePort, ports: [{port: 80, nodePort: 30080}]"),
		service("local", "type: NodePort, externalTrafficPolicy: Local, ports: [{port: 80}]"),
		slice("local", "{addresses: [10.244.2.1], nodeName: two}"),
	)
	s.operate()
	s.wait("all", "A", "192.0.2.1", "192.0.2.2")
	s.wait("_all._tcp.all", "SRV", "0 50 30080 "+s.host("all"))
	s.wait("local", "A", "192.0.2.2")

	s.apply(node("three", "192.0.2.3", false), node("one", "192.0.2.1", true), slice("local", "{addresses: [10.244.3.1], nodeName: three}"))
	s.wait("all", "A", "192.0.2.2", "192.0.2.3")
	s.wait("local", "A", "192.0.2.3")
	s.Delete(s.object(node("two", "192.0.2.2", false)))
	s.wait("all", "A", "192.0.2.3")
}

func headless(s *sandbox) {
	s.target("lan", harness.Builtin)
	s.apply(service("outside", "type: ExternalName, externalName: db.example.net."))
	s.operate()
	s.wait("outside", "CNAME", "db.example.net")
	s.waitWatches("endpointslices", 0)

	const first = "{addresses: [10.244.0.1], hostname: db-0}"
	s.apply(service("db", "clusterIP: None"), slice("db", first+", {addresses: [10.244.0.2], hostname: db-1}"))
	s.wait("db", "A", "10.244.0.1", "10.244.0.2")
	s.wait("db-1.db", "A", "10.244.0.2")
	s.waitWatches("endpointslices", 1)
	s.waitWatches("nodes", 0)
	s.waitWatches("pods", 0)

	s.apply(slice("db", first))
	s.wait("db", "A", "10.244.0.1")
	s.waitHeld(1)
	s.still("db-1.db", "10.244.0.2")

	s.Delete(s.object(service("db", "")))
	s.wait("db-0.db", "A")
	s.waitWatches("endpointslices", 0)
}

// nameTemplate shows that the owner of an object learns from kubectl which name the template gave it.
func nameTemplate(s *sandbox) {
	s.target("lan", harness.Builtin, func(spec *v1alpha1.DNSTargetSpec) {
		spec.Select.Kinds = []v1alpha1.SourceKind{"Service", "Node"}
		spec.NameTemplate = "{{.Name}}.{{toLower .Kind}}." + s.domain
	})
	const nameless = `
apiVersion: v1
kind: Service
metadata: {namespace: $NAMESPACE, name: cache}
spec: {clusterIP: 10.96.0.77, ports: [{port: 6379}]}`
	s.apply(nameless, node("worker", "192.0.2.7", false))
	s.operate()
	s.wait("cache.service", "A", "10.96.0.77")
	s.wait("worker.node", "A", "192.0.2.7")
	s.WaitEvent(s.object(nameless), "Published", s.host("cache.service")+" is A 10.96.0.77")

	s.Edit("lan", func(spec *v1alpha1.DNSTargetSpec) { spec.NameTemplate = "{{.Host}}." + s.domain })
	s.WaitCondition("lan", "Ready=False/InvalidSpec", "spec.nameTemplate", "Host")
	s.still("cache.service", "10.96.0.77")
}

func dnsEndpoint(name, entries string) string {
	return fmt.Sprintf(`
apiVersion: externaldns.k8s.io/v1alpha1
kind: DNSEndpoint
metadata: {namespace: $NAMESPACE, name: %s}
spec: {endpoints: %s}`, name, entries)
}

func dnsEndpoints(s *sandbox) {
	s.InstallDNSEndpoint(s)
	s.target("lan", harness.Builtin, func(spec *v1alpha1.DNSTargetSpec) { spec.TrustedNamespaces = []string{s.namespace} })
	s.apply(dnsEndpoint("broken", "7"), dnsEndpoint("mail", `[
  {dnsName: mail.$DOMAIN, recordType: A, targets: [192.0.2.25]},
  {dnsName: mail.$DOMAIN, recordType: MX, targets: [10 mail.$DOMAIN.]},
  {dnsName: mail.$DOMAIN, recordType: TXT, targets: ['"v=spf1 mx -all"']},
  {dnsName: _imaps._tcp.$DOMAIN, recordType: SRV, targets: [0 1 993 mail.$DOMAIN.]}]`))
	s.operate()
	s.wait("mail", "MX", "10 "+s.host("mail"))
	s.wait("mail", "TXT", "v=spf1 mx -all")
	s.wait("_imaps._tcp", "SRV", "0 1 993 "+s.host("mail"))
	s.WaitEvent(s.object(dnsEndpoint("broken", "7")), "InvalidRecord", "spec.endpoints must be a list")

	s.apply(dnsEndpoint("mail", `[{dnsName: mail.$DOMAIN, recordType: A, targets: [192.0.2.26], recordTTL: "60"}]`))
	s.WaitProblem("lan", s.host("mail"), "InvalidRecord")
	s.wait("_imaps._tcp", "SRV")
	s.still("mail", "192.0.2.25")
}

func ingressController(s *sandbox) {
	const controller = `
apiVersion: portico.dev/v1alpha1
kind: IngressController
metadata: {name: public}
spec: {domain: apps.$DOMAIN}
status: {addresses: [192.0.2.80]}`
	s.target("lan", harness.Builtin)
	s.apply(controller)
	s.operate()
	s.wait("anything.apps", "A", "192.0.2.80")
	s.Delete(s.object(controller))
	s.wait("anything.apps", "A")
}
