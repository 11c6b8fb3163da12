package externaldns

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/test/fixtures/golden"
)

const (
	tokenVariable = `env: [{name: CF_API_TOKEN, valueFrom: {secretKeyRef: {name: keys, key: token}}}]`
	noDomains     = "--source=ingress --policy=sync --provider=webhook "
)

// Each input is the container of a Deployment. Its image is v0.22.0 unless it says otherwise.
func TestFlagsAreCarried(t *testing.T) {
	golden.Each(t, "testdata/*.yaml", func(t *testing.T, input string) string {
		container, err := os.ReadFile(input)
		must(t, err)
		result := run(t, Options{}, deployment(t, "", string(container)))[0]
		if result.Target == nil {
			t.Fatalf("not imported: %v", result.With(Failed))
		}
		got, err := yaml.Marshal(result.Target.Spec)
		must(t, err)
		for _, note := range result.Notes {
			got = fmt.Appendf(got, "# %s: %s\n", strings.TrimSpace(string(note.Verdict)+" "+note.Flag), note.Message)
		}
		return string(got)
	})
}

func TestWhatCannotBeKnownFails(t *testing.T) {
	for name, test := range map[string]struct{ args, more, flag, words string }{
		"unreadable envFrom": {webhook, `envFrom: [{secretRef: {name: gone}}]`, "", "Secret dns/gone cannot be read"},
		"unreadable filter": {
			webhook, `env: [{name: EXTERNAL_DNS_NAMESPACE, valueFrom: {configMapKeyRef: {name: vars, key: gone}}}]`,
			"namespace", "the key gone of ConfigMap dns/vars",
		},
		"undefined reference": {webhook + "--label-filter=$(GONE)", "", "label-filter", "$(GONE)"},
		"shell":               {"", `command: [sh, -c, "external-dns --source=ingress --pdns-api-key=hunter2"]`, "", "another program"},
		"file of flags":       {webhook + "@/etc/flags", "", "", "argument 5 is not a flag"},
		"stray word":          {webhook + "--events hunter2", "", "", "argument 6 is not a flag"},
		"switch with a value": {webhook + "--events=true", "", "", "--no-events"},
		"flag twice":          {webhook + "--namespace=a --namespace=b", "", "", "given twice"},
		"other provider":      {basics + "--provider=ovh", "", "provider", "--webhook-server"},
		"Cloud Map":           {basics + "--provider=aws-sd", "", "provider", "another service"},
		"Pi-hole 5":           {basics + "--provider=pihole", "image: external-dns:v0.18.0", "pihole-api-version", "upgrade Pi-hole"},
		"no azure.json":       {basics + "--provider=azure", "", "provider", "--azure-subscription-id"},
		"unset variable":      {webhook + "--txt-prefix=${CLUSTER}", "", "txt-prefix", "--var CLUSTER="},
		"password in a URL":   {webhook + "--webhook-provider-url=http://me:hunter2@localhost", "", "webhook-provider-url", "no user"},
		"no domain":           {noDomains, "", "", "--domain"},
		"regex with no bound": {noDomains + `--regex-domain-filter=home\.example$`, "", "", "--domain"},
		"list in one flag":    {noDomains + "--domain-filter=a.example,b.example", "", "domain-filter", "repeat the flag"},
		"refused by the CRD":  {webhook + "--txt-prefix=a --txt-suffix=b", "", "", "not both"},
	} {
		t.Run(name, func(t *testing.T) {
			wantNote(t, run(t, Options{}, deployment(t, test.args, test.more))[0], Failed, test.flag, test.words)
		})
	}
}

func TestLossesNeedConsent(t *testing.T) {
	for flag, args := range map[string]string{
		"new-filter":                 webhook + "--new-filter=hunter2",
		"ignore-hostname-annotation": webhook + "--ignore-hostname-annotation",
		"annotation-prefix":          webhook + "--annotation-prefix=internal.example/",
		"gateway-listener-sets":      webhook + "--source=gateway-httproute --no-gateway-listener-sets",
		"label-filter":               webhook + "--label-filter=tier>1",
		"exclude-target-net":         webhook + "--exclude-target-net=10.0.0.0/8",
		"fqdn-template":              webhook + "--fqdn-template={{.Spec.Type}}.home.example",
		"zone-id-filter":             cloudflare + "--zone-id-filter=abc --domain-filter=lab.example",
		"aws-zone-tags":              basics + "--provider=aws --aws-zone-tags=team=shop",
		"openshift-router-name":      webhook + "--source=openshift-route --openshift-router-name=inside",
		"rfc2136-use-tls":            unsigned + "--rfc2136-use-tls",
		"policy":                     strings.Replace(webhook, "=sync", "=create-only", 1),
	} {
		t.Run(flag, func(t *testing.T) {
			from := deployment(t, args, tokenVariable)
			wantNote(t, run(t, Options{}, from)[0], Failed, flag, "--ignore-flag "+flag)
			accepted := run(t, Options{IgnoreFlags: []string{flag}}, from)[0]
			wantSpec(t, accepted, "dryRun: true")
			wantNote(t, accepted, NotCarried, flag, "accepted")
		})
	}
}

func TestEveryFlagIsReported(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(flags)) {
		arg := "--" + name
		if strings.Contains(webhook, arg+"=") || name == "webhook-server" { // That is no controller.
			continue
		}
		if flags[name].shape != toggle {
			arg += "=x"
		}
		result := run(t, Options{}, deployment(t, webhook+arg, ""))[0]
		if !slices.ContainsFunc(result.Notes, func(note Note) bool { return note.Flag == name }) {
			t.Errorf("nothing is said of %s: %v", arg, result.Notes)
		}
	}
}

func TestSeveralInstallations(t *testing.T) {
	first, second, broken := deployment(t, cloudflare, tokenVariable), deployment(t, cloudflare, tokenVariable), deployment(t, "x", "")
	second.Namespace, broken.Name = "edge", "broken"
	results := run(t, Options{}, second, deployment(t, "", "image: nginx"), broken, first)
	wantFields(t, results, `[{Deployment: dns/broken, Target: null},
  {Target: {metadata: {name: dns-lan}, spec: {cloudflare: {secretRef: {name: dns-lan-keys}}}}},
  {Target: {metadata: {name: edge-lan}, spec: {cloudflare: {secretRef: {name: edge-lan-keys}}}}}]`)
	wantNote(t, results[2], ToDo, "", "Copy Secret edge/keys to portico-system/edge-lan-keys")
	wantFields(t, run(t, Options{Names: []string{"edge/lan"}}, first, second), `[{Target: {metadata: {name: edge-lan}}}]`)
}

func TestSplitByTheUsualPrefixesFails(t *testing.T) {
	lan, public := deployment(t, webhook+"--annotation-prefix="+source.ExternalDNSAlphaPrefix, ""), deployment(t, cloudflare, tokenVariable)
	public.Name = "public"
	wantNote(t, run(t, Options{}, lan, public)[1], Failed, "annotation-prefix", "dns/lan")
	wantNote(t, run(t, Options{Names: []string{"public"}}, lan, public)[0], Failed, "annotation-prefix", "dns/lan")
	wantSpec(t, run(t, Options{}, lan)[0], "dryRun: true")
}

func TestSplitByDefaultPrefixesFails(t *testing.T) {
	const services = "--source=service --policy=sync --domain-filter=home.example "
	lan := deployment(t, services+"--provider=webhook", "")
	public := deployment(t, services+"--provider=cloudflare", "{image: 'external-dns:v0.21.0', "+tokenVariable+"}")
	public.Name = "public"
	results := run(t, Options{}, lan, public)
	wantNote(t, results[0], Failed, "annotation-prefix", "dns/public")
	wantNote(t, results[1], Failed, "annotation-prefix", "dns/lan")
	wantSpec(t, run(t, Options{IgnoreFlags: []string{"annotation-prefix"}}, lan, public)[1], "dryRun: true")

	ingressesOnly := deployment(t, webhook, "")
	wantSpec(t, run(t, Options{}, ingressesOnly, public)[1], "dryRun: true")
}

func TestOptionsSupplyDomainAndOwner(t *testing.T) {
	result := run(t, Options{Domains: []string{"Lab.Example."}, Owner: "mine"}, deployment(t, noDomains, ""))[0]
	wantSpec(t, result, `{owner: mine, domains: [lab.example], adopt: {externalDNS: {owner: default}}}`)
}
