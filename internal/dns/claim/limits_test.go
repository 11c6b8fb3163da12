package claim_test

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/claim"
)

// numbered joins count texts of a form with commas.
func numbered(count int, form string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(form, i)
	}
	return strings.Join(items, ",")
}

// addresses is numbered with an IPv4 address in place of the number.
func addresses(count int, form string) string {
	items, next := make([]string, count), netip.MustParseAddr("10.0.0.0")
	for i := range items {
		items[i], next = fmt.Sprintf(form, next), next.Next()
	}
	return strings.Join(items, ",")
}

func pointing(names, targets int) string {
	return ingressWith("app", `annotations: {portico.dev/target: "`+addresses(targets, "%s")+`"}`, "rules: ["+numbered(names, "{host: h%d.example}")+"]")
}

func headless(names int, endpoints string) []string {
	return of(namelessService("clusterIP: None", `portico.dev/hostname: "`+numbered(names, "h%d.example")+`"`), slice("app", "IPv4", endpoints))
}

func TestWhatIsOverALimitIsRefusedAndCountsAsNotRead(t *testing.T) {
	const (
		names, records = `"" !TooManyNames`, `"" !TooManyRecords`
		other          = "{dnsName: other.example, recordType: A, targets: [192.0.2.1]}"
		otherLine      = "other.example A 192.0.2.1"
	)
	large := strings.Repeat("x", 3000)
	for name, example := range map[string]example{
		"names":         {"", of(pointing(claim.MaxNames+1, 1)), of(names)},
		"invalid names": {"", of(ingressWith("app", "", "rules: ["+numbered(claim.MaxNames+1, "{host: h%d..example}")+"]")), of(names)},
		"an Ingress":    {"", of(pointing(101, 1000)), of(records)},
		"a Service":     {"", headless(101, addresses(1000, "{addresses: [%s]}")), of(records)},
		"members that are not ready": {
			"", headless(1000, numbered(1000, "{addresses: [192.0.2.1], hostname: m%d, conditions: {ready: false}}")), of(names),
		},
		"members that are not selected": {
			"select: {recordTypes: [TXT]}", headless(1000, numbered(1000, "{addresses: [192.0.2.1], hostname: m%d}")), of(records),
		},
		"a route": {"", of(
			gatewayAPI("Gateway", "name: main", "listeners: ["+web+"]", "addresses: ["+addresses(1000, "{value: %s}")+"]"),
			route(`annotations: {portico.dev/hostname: "`+numbered(100, "h%d.example")+`"}`, "{name: main}"),
		), of(records)},
		"a mirrored Ingress": {
			"mirrored: {router: fw, frontends: [{name: lan, targets: [" + addresses(11, "%s") + "]}]}", of(pointing(claim.MaxNames, 1), firewall("")), of(records),
		},
		"a DNSEndpoint": {
			"", endpoint(numbered(101, "{dnsName: h%d.example, recordType: A, targets: ["+addresses(1000, "%s")+"]}")), of(records),
		},
		"targets":           {"", of(pointing(1, claim.MaxTargets+1)), of(`"h0.example" !TooManyTargets`)},
		"targets, by entry": {"", endpoint(addresses(claim.MaxTargets+1, entry("A", "%s")), other), of(`"app.example" !TooManyTargets`, otherLine)},
		"properties":        {"", annotated("portico.dev/webhook-note: " + large), of(`"app.example" !PropertiesTooLarge`)},
		"an entry's properties": {
			"", endpoint("{dnsName: app.example, recordType: TXT, targets: [x], providerSpecific: [{name: note, value: "+large+"}]}", entry("A", "192.0.2.1"), other),
			of(`"app.example" !PropertiesTooLarge`, otherLine),
		},
	} {
		result := read(t, example.spec, example.objects...)
		if got, want := strings.Join(lines(result), "\n"), strings.Join(example.want, "\n"); got != want || !result.PartlyRead {
			t.Errorf("%s: partly read is %t, and the lines are %.200q; want %q", name, result.PartlyRead, got, want)
		}
	}
}

func TestRealUseIsWithinTheLimits(t *testing.T) {
	cluster := strings.Split(addresses(claim.MaxTargets, "%s"), ",")
	for i, address := range cluster {
		cluster[i] = fmt.Sprintf(`{apiVersion: v1, kind: Node, metadata: {name: n%d}, status: {addresses: [{type: InternalIP, address: %s}]}}`, i, address)
	}
	for name, test := range map[string]struct {
		objects []string
		records int
	}{
		"the most names and records": {of(pointing(claim.MaxNames, 10)), claim.MaxRecords},
		"a host in many rules":       {of(strings.ReplaceAll(pointing(2000, 100), "{host: h", "{host: app.example, x: h")), 100},
		"a target in each entry":     {endpoint(addresses(1000, entry("A", "%s"))), 1000},
		"a large headless Service":   {headless(3, addresses(1000, "{addresses: [%s], hostname: m}")), 6000},
		"node ports on 5,000 nodes":  {append(cluster, service("type: NodePort", "")), claim.MaxTargets},
	} {
		result, records := read(t, "", test.objects...), 0
		for _, claimed := range result.Claims {
			records += claimed.Records.Count()
		}
		if records != test.records || len(result.Problems) > 0 {
			t.Errorf("%s: got %d records and the problems %v; want %d records", name, records, result.Problems, test.records)
		}
	}
}

func TestNoMessageRepeatsAHugeInput(t *testing.T) {
	huge := strings.Repeat("x", 100_000)
	result := read(t, "", annotated(fmt.Sprintf("portico.dev/hostname: %s, portico.dev/ttl: %[1]s, portico.dev/target: %[1]s", huge))...)
	problems := slices.Concat(result.Problems, result.Claims[0].Problems)
	if len(problems) != 3 {
		t.Fatalf("got %d problems, want 3", len(problems))
	}
	for _, problem := range problems {
		if size := len(problem.Name) + len(problem.Message); size > 1000 || strings.HasSuffix(problem.Message, "x") {
			t.Errorf("%s takes %d bytes, and ends in %q", problem.Reason, size, problem.Message[len(problem.Message)-20:])
		}
	}
}
