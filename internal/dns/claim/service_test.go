package claim_test

import (
	"fmt"
	"testing"
)

// service returns the Service app, which claims app.example.
func service(spec, annotations string) string {
	return namelessService(spec, "portico.dev/hostname: app.example, "+annotations)
}

func namelessService(spec, annotations string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: app, annotations: {%s}}, spec: {%s}}`, annotations, spec)
}

func balanced(service string) string {
	return service[:len(service)-1] + ", status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}"
}

func slice(name, family, endpoints string) string {
	return fmt.Sprintf(`{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, metadata: {name: %s, labels: {kubernetes.io/service-name: app}},
  addressType: %s, endpoints: [%s]}`, name, family, endpoints)
}

var nodes = []string{
	`{apiVersion: v1, kind: Node, metadata: {name: one}, status: {addresses: [{type: InternalIP, address: 192.0.2.1}, {type: Hostname, address: one}]}}`,
	`{apiVersion: v1, kind: Node, metadata: {name: two},
  status: {addresses: [{type: InternalIP, address: 192.0.2.2}, {type: ExternalIP, address: 198.51.100.2}]}}`,
	`{apiVersion: v1, kind: Node, metadata: {name: cordoned}, spec: {unschedulable: true}, status: {addresses: [{type: InternalIP, address: 192.0.2.3}]}}`,
}

func onNodes(objects ...string) []string { return append(objects, nodes...) }

func TestServices(t *testing.T) {
	const internal = "external-dns.alpha.kubernetes.io/internal-hostname: in.example"
	const clusterIP = "clusterIP: 10.96.0.9"
	check(t, map[string]example{
		"LoadBalancer": {"", of(balanced(service("type: LoadBalancer, "+clusterIP, internal))), of(app, "in.example A 10.96.0.9")},
		"externalIPs":  {"", of(balanced(service("type: LoadBalancer, externalIPs: [192.0.2.9]", ""))), of("app.example A 192.0.2.9")},
		"no name":      {"", of(balanced(namelessService("type: LoadBalancer", ""))), nil},
		"ExternalName": {
			"", of(service("type: ExternalName, externalName: DB.example.net.", "")),
			of("app.example CNAME db.example.net"),
		},
		"ClusterIP":                            {"", of(service(`clusterIPs: [10.96.0.9, "fd00::9"]`, "")), of("app.example A 10.96.0.9 AAAA fd00::9")},
		"clusterIPs InternalHostname":          {"select: {clusterIPs: InternalHostname}", of(service(clusterIP, internal)), of("in.example A 10.96.0.9")},
		"a target annotation is no cluster IP": {"select: {clusterIPs: InternalHostname}", of(service(clusterIP, "portico.dev/target: 192.0.2.1")), of(app)},
		"targetFrom Status": {
			"targetFrom: Status",
			of(balanced(service("type: LoadBalancer", "portico.dev/target: 198.51.100.1"))), of(app),
		},
		"serviceTypes admits":  {"select: {serviceTypes: [LoadBalancer]}", of(balanced(service("type: LoadBalancer", ""))), of(app)},
		"serviceTypes refuses": {"select: {serviceTypes: [LoadBalancer]}", of(service("clusterIP: None", "")), nil},
	})
}

func TestNodePorts(t *testing.T) {
	const (
		nodePort    = "type: NodePort, ports: [{port: 53, nodePort: 30053, protocol: UDP}, {port: 80, nodePort: 30080}]"
		private     = "external-dns.kubernetes.io/access: private"
		ready       = "{addresses: [10.244.0.1], nodeName: one},"
		unready     = "{addresses: [10.244.0.1], nodeName: one, conditions: {ready: false}},"
		terminating = "{addresses: [10.244.0.2], nodeName: two, conditions: {ready: false, serving: true, terminating: true}},"
	)
	local := service(nodePort+", externalTrafficPolicy: Local", private)
	check(t, map[string]example{
		"external addresses first": {"", onNodes(service(nodePort, "")), of("app.example A 198.51.100.2")},
		"else internal ones":       {"", of(service(nodePort, ""), nodes[0]), of(app)},
		"access private":           {"", onNodes(service(nodePort, private)), of("app.example A 192.0.2.1,192.0.2.2")},
		"access public":            {"", of(service(nodePort, "portico.dev/access: public"), nodes[0]), of("app.example")},
		"access mistyped":          {"", onNodes(service(nodePort, "portico.dev/access: privat")), of("app.example !InvalidAnnotation")},
		"local and ready":          {"", onNodes(local, slice("a", "IPv4", ready+terminating)), of(app)},
		"local and terminating":    {"", onNodes(local, slice("a", "IPv4", unready+terminating)), of("app.example A 192.0.2.2")},
		"local and unready":        {"", onNodes(local, slice("a", "IPv4", unready)), of(app)},
		"local with no endpoint":   {"", onNodes(local), of("app.example")},
		"SRV when asked for": {
			"select: {recordTypes: [A, SRV]}", of(service(nodePort, ""), nodes[0]),
			of(app, "_app._tcp.app.example SRV 0 50 30080 app.example", "_app._udp.app.example SRV 0 50 30053 app.example"),
		},
	})
}

func TestHeadlessServices(t *testing.T) {
	members := slice("a", "IPv4", `{addresses: [10.244.0.1, 10.244.9.9], hostname: db-0, nodeName: two},
  {addresses: [10.244.0.2], hostname: db-1, conditions: {ready: false}}`)
	headless := func(annotations string) string { return service("clusterIP: None", annotations) }
	check(t, map[string]example{
		"an unready member holds its name": {
			"", of(headless(""), members),
			of("app.example A 10.244.0.1", "db-0.app.example A 10.244.0.1", "db-1.app.example"),
		},
		"publishNotReadyAddresses": {
			"", of(service("clusterIP: None, publishNotReadyAddresses: true", ""), members),
			of("app.example A 10.244.0.1,10.244.0.2", "db-0.app.example A 10.244.0.1", "db-1.app.example A 10.244.0.2"),
		},
		"a slice for each family": {
			"", of(headless(""),
				slice("a", "IPv4", "{addresses: [10.244.0.1]}"), slice("b", "IPv6", `{addresses: ["fd00::1"]}`),
				slice("c", "FQDN", "{addresses: [db.example.net]}")),
			of("app.example A 10.244.0.1 AAAA fd00::1"),
		},
		"NodeExternalIP": {
			"", onNodes(headless("portico.dev/endpoints-type: NodeExternalIP"), members),
			of("app.example A 198.51.100.2", "db-0.app.example A 198.51.100.2", "db-1.app.example"),
		},
		"HostIP": {
			"", onNodes(headless("portico.dev/endpoints-type: HostIP"), members),
			of("app.example A 192.0.2.2", "db-0.app.example A 192.0.2.2", "db-1.app.example"),
		},
		"a target annotation":      {"", of(headless("portico.dev/target: 192.0.2.1"), members), of(app)},
		"nothing below a wildcard": {"", of(namelessService("clusterIP: None", `portico.dev/hostname: "*.example"`), members), of("*.example A 10.244.0.1")},
	})
}

func TestNodes(t *testing.T) {
	const selected = "select: {kinds: [Node]}"
	check(t, map[string]example{
		"their own names": {selected, nodes, of("one A 192.0.2.1", "two A 198.51.100.2")},
		"the template":    {selected + `, nameTemplate: "{{.Name}}.example"`, nodes, of("one.example A 192.0.2.1", "two.example A 198.51.100.2")},
		"annotations": {
			selected,
			of(`{apiVersion: v1, kind: Node, metadata: {name: one, annotations: {portico.dev/hostname: app.example, portico.dev/target: 192.0.2.1}}}`),
			of(app),
		},
		"no address": {selected, of(`{apiVersion: v1, kind: Node, metadata: {name: new}}`, nodes[0]), of("new", "one A 192.0.2.1")},
	})
}

func TestServicesReadNoMoreThanTheyNeed(t *testing.T) {
	for _, service := range []string{
		namelessService("type: NodePort", ""),
		namelessService("clusterIP: None", ""),
		service("type: NodePort", "portico.dev/target: 192.0.2.1"),
		service("type: LoadBalancer, externalTrafficPolicy: Local", ""),
	} {
		if read := read(t, "", service).Read; len(read) > 0 {
			t.Errorf("%s reads %v", service, read)
		}
	}
}
