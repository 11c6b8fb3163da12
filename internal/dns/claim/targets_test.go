package claim_test

import "testing"

func TestOneFamilyIsReplaced(t *testing.T) {
	const v4, v6 = "portico.dev/target-ipv4: 203.0.113.7,", `portico.dev/target-ipv6: "2001:db8::7",`
	dualStack := func(annotations string) []string {
		return of(service(`type: LoadBalancer, externalIPs: [192.0.2.1, "2001:db8::1"]`, annotations))
	}
	check(t, map[string]example{
		"IPv4":               {"", dualStack(v4), of("app.example A 203.0.113.7 AAAA 2001:db8::1")},
		"IPv6":               {"", dualStack(v6), of("app.example A 192.0.2.1 AAAA 2001:db8::7")},
		"both":               {"", dualStack(v4 + v6), of("app.example A 203.0.113.7 AAAA 2001:db8::7")},
		"one that it lacks":  {"", annotated(v6), of("app.example A 192.0.2.1 AAAA 2001:db8::7")},
		"of target":          {"", dualStack(v4 + `portico.dev/target: "192.0.2.9,2001:db8::9"`), of("app.example A 203.0.113.7 AAAA 2001:db8::9")},
		"targetFrom Status":  {"targetFrom: Status", dualStack(v4), of("app.example A 192.0.2.1 AAAA 2001:db8::1")},
		"the other family":   {"", dualStack(`portico.dev/target-ipv4: "2001:db8::7"`), of("app.example !InvalidTarget")},
		"a host name":        {"", annotated(`portico.dev/target-ipv6: lb.example.net`), of("app.example !InvalidTarget")},
		"only Portico's key": {"", annotated("external-dns.kubernetes.io/target-ipv4: 203.0.113.7"), of(app)},
		"NodePort":           {"", of(service("type: NodePort", v6), nodes[0]), of("app.example A 192.0.2.1 AAAA 2001:db8::7")},
		"headless": {
			"", of(service("clusterIP: None", v4), slice("a", "IPv4", `{addresses: [10.244.0.1], hostname: db-0},
  {addresses: [10.244.0.2], hostname: db-1, conditions: {ready: false}}`)),
			of("app.example A 203.0.113.7", "db-0.app.example A 203.0.113.7", "db-1.app.example"),
		},
	})
}

func TestARoutesTargetBeatsItsGateways(t *testing.T) {
	with := func(onGateway, onRoute string) []string {
		return of(
			gatewayAPI("Gateway", "name: main, annotations: {"+onGateway+"}", "listeners: ["+web+"]", `addresses: [{value: 192.0.2.1}, {value: "2001:db8::1"}]`),
			route("annotations: {"+onRoute+"}", "{name: main}"))
	}
	const own, tunnel = "portico.dev/target: 203.0.113.7", "external-dns.kubernetes.io/target: tunnel.example.net"
	check(t, map[string]example{
		"its status":         {"", with("", own), of("app.example A 203.0.113.7")},
		"its annotation":     {"", with(tunnel, own), of("app.example A 203.0.113.7")},
		"not external-dns's": {"", with("", tunnel), of("app.example A 192.0.2.1 AAAA 2001:db8::1")},
		"targetFrom Status":  {"targetFrom: Status", with(tunnel, own), of("app.example A 192.0.2.1 AAAA 2001:db8::1")},
		"a family from each": {
			"", with(`portico.dev/target-ipv6: "2001:db8::7"`, "portico.dev/target-ipv4: 203.0.113.7"), of("app.example A 203.0.113.7 AAAA 2001:db8::7"),
		},
		"only on a selected Gateway": {"select: {gateways: [{name: other}]}", with("", own), nil},
		"only once accepted":         {"", of(gateway(web), route("uid: 8c1f, annotations: {"+own+"}", "{name: main}")), of("app.example")},
	})
}

func TestAClusterIPIsPublishedOnlyWhenAskedFor(t *testing.T) {
	const hostname = "external-dns.alpha.kubernetes.io/hostname: DB.example,"
	const published, skipped = "db.example A 10.96.0.9 AAAA fd00::9", `"db.example" !ClusterIPNotSelected`
	with := func(annotations string) []string {
		return of(namelessService(`clusterIPs: [10.96.0.9, "fd00::9"]`, annotations))
	}
	check(t, map[string]example{
		"external-dns's old prefix": {"", with(hostname), of(skipped)},
		"external-dns's new prefix": {"", with("external-dns.kubernetes.io/hostname: db.example"), of(skipped)},
		"kpc's prefix":              {"", with("dns.pfsense.org/hostname: db.example"), of(skipped)},
		"serviceTypes does not ask": {"select: {serviceTypes: [ClusterIP]}", with(hostname), of(skipped)},
		"a target that is not read": {"targetFrom: Status", with(hostname + "portico.dev/target: 192.0.2.1"), of(skipped)},
		"the other family":          {"", with(hostname + "portico.dev/target-ipv4: 192.0.2.1"), of("db.example A 192.0.2.1")},

		"clusterIPs All":    {"select: {clusterIPs: All}", with(hostname), of(published)},
		"Portico's prefix":  {"", with("portico.dev/hostname: db.example"), of(published)},
		"internal-hostname": {"", with(hostname + "external-dns.kubernetes.io/internal-hostname: db.example"), of(published)},
		"a target":          {"", with(hostname + "external-dns.kubernetes.io/target: 192.0.2.1"), of("db.example A 192.0.2.1")},
		"the template": {
			`nameTemplate: "{{.Name}}.example", nameTemplateAlways: true`, with(hostname), of("app.example A 10.96.0.9 AAAA fd00::9", skipped),
		},

		"no report where the DNSTarget has chosen": {"select: {clusterIPs: InternalHostname}", with(hostname), nil},
		"none for another type":                    {"select: {serviceTypes: [LoadBalancer]}", with(hostname), nil},
		"none for another domain":                  {"", with("external-dns.kubernetes.io/hostname: db.test"), nil},
		"none for another name":                    {"select: {excludeHostRegex: ^db}", with(hostname), nil},
		"none for another record type":             {"select: {recordTypes: [CNAME]}", with(hostname), nil},
	})
}
