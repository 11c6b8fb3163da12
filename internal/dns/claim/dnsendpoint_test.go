package claim_test

import (
	"fmt"
	"strings"
	"testing"
)

func endpoint(entries ...string) []string {
	return of(`{apiVersion: externaldns.k8s.io/v1alpha1, kind: DNSEndpoint, metadata: {name: app}, spec: {endpoints: [` + strings.Join(entries, ", ") + `]}}`)
}

func entry(recordType, targets string) string {
	return fmt.Sprintf("{dnsName: App.example., recordType: %s, targets: [%s]}", recordType, targets)
}

func TestDNSEndpoints(t *testing.T) {
	address, invalid := entry("A", "192.0.2.1"), of("app.example !InvalidRecord")
	check(t, map[string]example{
		"all that one name can hold": {
			"", endpoint(address, entry("A", "192.0.2.2"), entry("AAAA", `"2001:DB8::1"`), entry("MX", "010  Mail.example."), entry("txt", `'a "b"; c'`)),
			of(`app.example A 192.0.2.1,192.0.2.2 AAAA 2001:db8::1 MX 10 mail.example TXT a "b"; c`),
		},
		"CNAME":              {"", endpoint(entry("CNAME", "lb.example.net.")), of("app.example CNAME lb.example.net")},
		"SRV":                {"", endpoint(entry("SRV", "0 5 443 host.example., 0 0 0 .")), of("app.example SRV 0 0 0 .,0 5 443 host.example")},
		"TXT in quotes":      {"", endpoint(entry("TXT", `'"v=DKIM1; " "p=\"k\""'`)), of(`app.example TXT v=DKIM1; p="k"`)},
		"no targets":         {"", endpoint(entry("A", ""), "null"), of("app.example")},
		"one type with none": {"", endpoint(entry("A", ""), entry("TXT", "x")), of("app.example")},
		"recordTypes":        {"select: {recordTypes: [A]}", endpoint(address, entry("TXT", "x"), entry("NS", "ns.example")), of(app)},
		"an unknown type":    {"", endpoint(address, entry("NS", "ns.example")), of(app, `"App.example." !InvalidRecord`)},

		"a mistyped type":      {"", endpoint(entry("AAA", "192.0.2.1")), invalid},
		"the wrong family":     {"", endpoint(entry("AAAA", "192.0.2.1")), invalid},
		"an address as alias":  {"", endpoint(entry("CNAME", "192.0.2.1")), invalid},
		"two aliases":          {"", endpoint(entry("CNAME", "a.example, b.example")), invalid},
		"alias and address":    {"", endpoint(entry("CNAME", "a.example"), address), invalid},
		"a port out of range":  {"", endpoint(entry("SRV", "0 5 70000 host.example")), invalid},
		"a mark as text":       {"", endpoint(entry("TXT", "portico/v1 owner=home target=lan for=Ingress/a/b")), invalid},
		"an owner as text":     {"", endpoint(entry("TXT", `'"heritage=external-dns,external-dns/owner=default"'`)), invalid},
		"a value of bad type":  {"", endpoint(`{dnsName: app.example, recordType: A, targets: 192.0.2.1}`), invalid},
		"a negative recordTTL": {"", endpoint(`{dnsName: app.example, recordType: A, targets: [192.0.2.1], recordTTL: -1}`), invalid},
		"a routing policy": {
			"", endpoint(`{dnsName: app.example, recordType: A, targets: [192.0.2.1], setIdentifier: blue}`),
			of("app.example !RoutingPolicy"),
		},
		"an item of bad type": {"", endpoint("7", address), of(app, `"" !InvalidRecord`)},
		"a bad entry holds back its own name alone": {
			"", endpoint(entry("MX", "mail.example"), address, `{dnsName: b.example, recordType: A, targets: [192.0.2.2]}`),
			of("app.example !InvalidRecord", "b.example A 192.0.2.2"),
		},
	})
}

func TestAnEntryHasItsOwnSettings(t *testing.T) {
	claimed := read(t, "", endpoint(entry("TXT", "x"), `{dnsName: app.example, recordType: A, targets: [192.0.2.1], recordTTL: 300, providerSpecific: [
  {name: external-dns.alpha.kubernetes.io/cloudflare-proxied, value: "true"}, {name: webhook/comment, value: a&b}]}`)...).Claims[0]
	address, text := claimed.Records[0], claimed.Records[1]
	if address.TTL != 300 || address.Properties != "webhook%2Fcomment=a%26b" || claimed.Proxied == nil || !*claimed.Proxied {
		t.Errorf("the entry's settings were lost: %+v", claimed)
	}
	if text.TTL != 60 || text.Properties != "" {
		t.Errorf("the entry's settings reached another: %+v", text)
	}
}
