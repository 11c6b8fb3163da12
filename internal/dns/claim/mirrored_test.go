package claim_test

import (
	"strings"
	"testing"
)

// firewall mirrors Ingresses on the frontend lan, unless they name another.
func firewall(selection string) string {
	return `{apiVersion: portico.dev/v1alpha1, kind: Router, metadata: {name: fw},
  spec: {owner: home, pfsense: {url: "https://fw.example", secretRef: {name: fw}},
    haproxy: {ingresses: {frontends: [lan], backend: traefik, allowedFrontends: [wan, any, ` + longFrontend + `], select: {` + selection + `}}}},
  status: {frontends: [{name: lan, type: http, addresses: [10.0.0.1, "fd00::1"]}, {name: wan, type: http, addresses: [203.0.113.1]}, {name: any, type: http}]}}`
}

var longFrontend = strings.Repeat("f", 70)

func TestMirroredHostsPointAtTheirFrontend(t *testing.T) {
	const (
		onLAN = "mirrored: {router: fw, frontends: [{name: lan}]}"
		atLAN = "app.example A 10.0.0.1 AAAA fd00::1"
	)
	with := func(annotations string) []string { return append(annotated(annotations), firewall("")) }
	on := func(frontends string) []string {
		return with(`haproxy-ingress-proxy.pfsense.org/frontend: "` + frontends + `"`)
	}
	mirrored := func(fields string) string { return "mirrored: {router: fw, " + fields + "}" }
	dryRouter := append(annotated(""), strings.Replace(firewall(""), "owner: home,", "owner: home, dryRun: true,", 1))
	check(t, map[string]example{
		"not asked for":        {"", with(""), of(app)},
		"from the status":      {onLAN, with("portico.dev/target: 192.0.2.9"), of(atLAN)},
		"given addresses":      {mirrored("frontends: [{name: lan, targets: [10.0.0.9]}]"), with(""), of("app.example A 10.0.0.9")},
		"a host override":      {mirrored("frontends: [{name: lan, targets: [http-80.k8s]}]"), with(""), of("app.example CNAME http-80.k8s")},
		"the first frontend":   {mirrored("frontends: [{name: wan}, {name: lan}]"), on("lan, wan"), of("app.example A 203.0.113.1")},
		"a long annotation":    {onLAN, on(longFrontend + ",lan"), of(atLAN)},
		"another frontend":     {onLAN, on("wan"), of(app)},
		"only":                 {mirrored("frontends: [{name: lan}], only: true"), on("wan"), nil},
		"no address":           {mirrored("frontends: [{name: any}]"), on("any"), of("app.example !NotMirrored")},
		"a Router in dry run":  {onLAN, dryRouter, of("app.example !NotMirrored")},
		"both in dry run":      {onLAN + ", dryRun: true", dryRouter, of(atLAN)},
		"refused by a Router":  {onLAN, on("admin"), of("app.example !NotMirrored")},
		"the Router's regex":   {onLAN, append(annotated(""), firewall("hostRegex: ^www")), of(app)},
		"the Router's spaces":  {onLAN, append(annotated(""), firewall("namespaceSelector: {matchLabels: {a: b}}")), of(app)},
		"its own regex":        {mirrored("frontends: [{name: lan}], hostRegex: ^www"), with(""), of(app)},
		"select does not bind": {onLAN + ", select: {kinds: [Service], optIn: true, hostRegex: ^www}", with(""), of(atLAN)},
		"kpc's opt-out":        {onLAN, with(`dns.pfsense.org/enabled: "false"`), of(atLAN)},
		"Portico's opt-out":    {onLAN, with(`portico.dev/dns: "false"`), nil},
		"another target":       {onLAN, append(with("portico.dev/dns-targets: public"), otherTarget("")), nil},
		"other names stay":     {onLAN, with("portico.dev/hostname: extra.example"), of(atLAN, "extra.example A 192.0.2.1")},
	})
}

func TestAMirroredHostHasNoAddressOnceItsFrontendIsKnownToBeGone(t *testing.T) {
	for ready, want := range map[string]bool{"True": true, "False": false} {
		router := strings.NewReplacer("{name: lan, type", "{name: other, type", "status: {", `status: {conditions: [
  {type: HAProxyReady, status: "`+ready+`", reason: Some, message: some, lastTransitionTime: "2030-01-01T00:00:00Z"}], `).Replace(firewall(""))
		got := read(t, "mirrored: {router: fw, frontends: [{name: lan}]}", append(annotated(""), router)...)
		if lines := strings.Join(lines(got), ""); lines != "app.example !NotMirrored" || got.Claims[0].Addressless != want {
			t.Errorf("with HAProxyReady=%s, got %+v", ready, got.Claims)
		}
	}
}
