package claim_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

var families = []string{"portico.dev/", "external-dns.kubernetes.io/", "external-dns.alpha.kubernetes.io/", "dns.pfsense.org/"}

func TestEachFamilyIsReadAndTheStrongestWins(t *testing.T) {
	for strongest := range families {
		var annotations []string
		for rank := strongest; rank < len(families); rank++ {
			annotations = append(annotations, fmt.Sprintf(
				`%[1]shostname: name%[2]d.example, %[1]starget: 198.51.100.%[2]d, %[1]sttl: "1%[2]d", %[1]swebhook-tag: "%[2]d"`, families[rank], rank))
		}
		result := read(t, "", ingressWith("app", "annotations: {"+strings.Join(annotations, ", ")+"}", ""))
		if got, want := lines(result), of(fmt.Sprintf("name%[1]d.example A 198.51.100.%[1]d", strongest)); !slices.Equal(got, want) {
			t.Fatalf("%s gives %q, want %q", families[strongest], got, want)
		}
		if set := result.Claims[0].Records[0]; int(set.TTL) != 10+strongest || set.Properties != fmt.Sprint("webhook%2Ftag=", strongest) {
			t.Errorf("%s gives %+v", families[strongest], set)
		}
	}
}

func TestAnnotations(t *testing.T) {
	const long = "a-name-that-is-longer-than-any-label-value-can-be-when-put-together.example"
	check(t, map[string]example{
		"each key has its own winner": {
			"", annotated(`portico.dev/hostname: b.example, dns.pfsense.org/target: 192.0.2.9`),
			of("app.example A 192.0.2.9", "b.example A 192.0.2.9"),
		},
		"an empty value hides a weaker one": {"", annotated(`portico.dev/target: "", external-dns.kubernetes.io/target: 192.0.2.9`), of(app)},
		"lists as users write them": {
			"", annotated(`portico.dev/hostname: " b.example ,c.example,\r\n` + long[5:] + `\n"`),
			of(app, "b.example A 192.0.2.1", "c.example A 192.0.2.1", long[5:]+" A 192.0.2.1"),
		},
		"targetFrom Status": {"targetFrom: Status", annotated(`portico.dev/target: tunnel.example.net`), of(app)},

		"an alias": {"", annotated(`portico.dev/target: Tunnel.example.net.`), of("app.example CNAME tunnel.example.net")},
		"both families": {
			"", annotated(`portico.dev/target: "2001:DB8::0:1,::ffff:192.0.2.9,192.0.2.9"`),
			of("app.example A 192.0.2.9 AAAA 2001:db8::1"),
		},
		"addresses beat alias": {"", annotated(`portico.dev/target: "lb.example.net,192.0.2.9"`), of("app.example A 192.0.2.9")},
		"two aliases":          {"", annotated(`portico.dev/target: "b.example,a.example"`), of("app.example CNAME a.example !InvalidTarget")},
		"a mistyped address":   {"", annotated(`portico.dev/target: "192.0.2.9,192.0.2.300"`), of("app.example !InvalidTarget")},
		"an address with zone": {"", annotated(`portico.dev/target: "fe80::1%eth0"`), of("app.example !InvalidTarget")},

		"opted out":             {"", annotated(`portico.dev/dns: "false"`), nil},
		"another controller":    {"", annotated(`external-dns.alpha.kubernetes.io/controller: none`), nil},
		"the usual controller":  {"", annotated(`external-dns.kubernetes.io/controller: dns-controller`), of(app)},
		"disabled for pfSense":  {"", annotated(`dns.pfsense.org/enabled: "false"`), nil},
		"dns beats the others":  {"", annotated(`portico.dev/dns: "true", external-dns.kubernetes.io/controller: none`), of(app)},
		"unclear consent":       {"", annotated(`portico.dev/dns: "nope"`), of("app.example !InvalidAnnotation")},
		"among the dns-targets": {"", append(annotated(`portico.dev/dns-targets: "public, lan"`), otherTarget("")), of(app)},
		"for another target":    {"", append(annotated(`portico.dev/dns-targets: public`), otherTarget("")), nil},

		"a bad ttl":        {"", annotated(`portico.dev/ttl: soon`), of(app + " !InvalidAnnotation")},
		"unclear proxying": {"", annotated(`external-dns.kubernetes.io/cloudflare-proxied: "yes"`), of("app.example !InvalidAnnotation")},
		"a routing policy": {"", annotated(`external-dns.kubernetes.io/set-identifier: blue`), of("app.example !RoutingPolicy")},

		"annotation-only": {
			"", annotated(`portico.dev/hostname: b.example, external-dns.kubernetes.io/ingress-hostname-source: annotation-only`),
			of("b.example A 192.0.2.1"),
		},
		"defined-hosts-only": {
			"", annotated(`portico.dev/hostname: b.example, external-dns.kubernetes.io/ingress-hostname-source: defined-hosts-only`),
			of(app, `"" !NoEffect`),
		},
		"an unclear source": {"", annotated(`external-dns.kubernetes.io/ingress-hostname-source: both`), of("app.example !InvalidAnnotation")},
	})
}

func TestTTL(t *testing.T) {
	for value, want := range map[string]uint32{"30": 30, "5m": 300, "1h": 3600, "0": 120, "-1": 120, "500ms": 120, "2147483648": 120} {
		if got := read(t, "ttl: 2m", annotated(`portico.dev/ttl: "`+value+`"`)...).Claims[0].Records[0].TTL; got != want {
			t.Errorf("%q gives %d s, want %d", value, got, want)
		}
	}
}

func TestOddNames(t *testing.T) {
	longest := strings.Repeat("a", 63) + ".example"
	for written, want := range map[string]string{
		"APP.Example.":      "app.example",
		"bücher.example":    "xn--bcher-kva.example",
		"*.pages.example":   "*.pages.example",
		"_acme.app.example": "_acme.app.example",
		longest:             longest,
		"a" + longest:       "",
		"a.*.example":       "",
		"two words.example": "",
		"a..example":        "",
		"https://a.example": "",
		"192.0.2.1":         "",
	} {
		line := want + " A 192.0.2.1"
		if want == "" {
			line = fmt.Sprintf("%q !InvalidName", written)
		}
		// The object's other name is never held up, and two spellings of one name are one claim.
		got := lines(read(t, "", annotated(fmt.Sprintf("portico.dev/hostname: %q", written))...))
		if want := slices.Compact(slices.Sorted(slices.Values(of(app, line)))); !slices.Equal(got, want) {
			t.Errorf("%q gives %q, want %q", written, got, want)
		}
	}
}
