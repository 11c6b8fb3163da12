package controller_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/dns/connect"
	"github.com/portico-k8s/portico/internal/dns/controller"
	"github.com/portico-k8s/portico/internal/kube/state/configmaps"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
	"github.com/portico-k8s/portico/test/fixtures/route53"
)

const (
	awsZone      = "apps.example"
	loadBalancer = "k8s-web-1.eu-west-1.elb.amazonaws.com"
	externalDNS  = "external-dns.alpha.kubernetes.io/"
)

// account is the controller with the DNSTarget aws, on the stand-in of Route 53.
type account struct {
	*parttest.Cluster
	*route53.Server

	t *testing.T
}

func onRoute53(t *testing.T, test func(*account)) {
	server := route53.Start(t, awsZone) // Its sockets must be outside the bubble.
	synctest.Test(t, func(t *testing.T) {
		a := &account{Cluster: parttest.New(t), Server: server, t: t}
		a.InstallCRD("externaldns.k8s.io", "DNSEndpoint", "dnsendpoints", "v1alpha1")
		encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
		a.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: aws, namespace: portico-system}, data: {accessKeyID: %s, secretAccessKey: %s}}`,
			encode(server.AccessKeyID), encode(server.SecretAccessKey)))
		shared := &connect.Shared{Transport: server, Builtin: builtin.NewStorage(configmaps.Records(a.Env.Store), nil)}
		a.Go(func(ctx context.Context) { controller.Run(ctx, a.Env, controller.Options{Shared: shared}) })
		test(a)
	})
}

func (a *account) publish(preferCNAME bool) {
	a.Apply(fmt.Sprintf(`{apiVersion: portico.dev/v1alpha1, kind: DNSTarget, metadata: {name: aws}, spec: {owner: home, domains: [%s], ttl: 300s,
  select: {kinds: [Ingress, DNSEndpoint]}, adopt: {externalDNS: {owner: old}}, route53: {endpoint: %q, secretRef: {name: aws}, preferCNAME: %t}}}`,
		awsZone, a.URL, preferCNAME))
}

func awsHost(label string) string { return strings.TrimPrefix(label+"."+awsZone, "apex.") }

func (a *account) claim(label, target, annotations string) {
	a.Apply(fmt.Sprintf(`{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: %s, namespace: apps, annotations: {%s}},
  spec: {rules: [{host: %q}]}, status: {loadBalancer: {ingress: [{hostname: %s}]}}}`,
		strings.Replace(label, "*", "any", 1), annotations, awsHost(label), target))
}

// want takes, by label, the types that point the name somewhere. An alias record's is followed by ">".
func (a *account) want(want map[string]string, problems ...string) {
	a.t.Helper()
	parttest.Advance(time.Minute)
	got := map[string]string{}
	for label := range want {
		got[label] = ""
		for _, set := range a.At(awsHost(label)) {
			if set.Alias != nil {
				got[label] += set.Type + ">"
			} else if set.Type == "CNAME" {
				got[label] += set.Type
			}
		}
	}
	var reported []string
	for _, problem := range parttest.Get(a.Cluster, target("aws")).Status.Problems {
		reported = append(reported, strings.TrimSuffix(problem.Name, "."+awsZone)+" "+problem.Reason)
	}
	slices.Sort(reported)
	if diff := cmp.Diff(want, got) + cmp.Diff(problems, reported); diff != "" {
		a.t.Fatalf("(-want +got):\n%s", diff)
	}
}

func TestLoadBalancersGetAliasRecords(t *testing.T) {
	onRoute53(t, func(a *account) {
		a.publish(false)
		a.claim("web", loadBalancer, "")
		a.claim("apex", loadBalancer, "")
		a.claim("other", "lb.elsewhere.example", "")
		a.claim("asks", loadBalancer, externalDNS+`alias: "true"`)
		a.claim("declines", loadBalancer, `portico.dev/alias: "false"`)
		a.claim("silent", loadBalancer, externalDNS+`alias: "false"`)
		a.Apply(`{apiVersion: externaldns.k8s.io/v1alpha1, kind: DNSEndpoint, metadata: {name: typed, namespace: apps}, spec: {endpoints: [
  {dnsName: typed.apps.example, recordType: A, targets: [` + loadBalancer + `], providerSpecific: [{name: alias, value: "true"}]}]}}`)
		want := map[string]string{
			"web": "A>AAAA>", "apex": "A>AAAA>", "other": "CNAME", "asks": "A>AAAA>", "declines": "CNAME", "silent": "A>AAAA>", "typed": "A>AAAA>",
		}
		a.want(want)
		a.publish(true)
		want["web"], want["silent"] = "CNAME", "CNAME"
		a.want(want)
	})
}

func TestWhatAsksForMoreThanPlainRecordsIsNotPublished(t *testing.T) {
	onRoute53(t, func(a *account) {
		a.Put(route53.Set{Name: awsHost("shared"), Type: "A", SetIdentifier: "blue", Weight: 1, TTL: 60, Values: []string{"192.0.2.1"}})
		a.publish(false)
		a.claim("shared", loadBalancer, "")
		a.claim("weighted", loadBalancer, externalDNS+`aws-weight: "10"`)
		a.claim("pinned", loadBalancer, externalDNS+"aws-hosted-zone-id: ZPRIVATE")
		a.claim("unclear", loadBalancer, "portico.dev/alias: maybe")
		a.want(map[string]string{"shared": "", "weighted": "", "pinned": "", "unclear": ""},
			"pinned InvalidAnnotation", "shared Reserved", "unclear InvalidAnnotation", "weighted RoutingPolicy")
	})
}

func TestWhatRoute53WouldRefuseIsNotPlanned(t *testing.T) {
	onRoute53(t, func(a *account) {
		a.Put(route53.Plain(awsHost("lab"), "NS", "ns.elsewhere.example."), route53.Plain(awsHost("host"), "A", "192.0.2.1"))
		a.publish(false)
		a.claim("app.lab", loadBalancer, "")
		a.claim("far", "lb.elsewhere.example", `portico.dev/alias: "true"`)
		a.claim("near", awsHost("host"), `portico.dev/alias: "true"`)
		a.Apply(fmt.Sprintf(`{apiVersion: externaldns.k8s.io/v1alpha1, kind: DNSEndpoint, metadata: {name: texts, namespace: apps}, spec: {endpoints: [
  {dnsName: fits.apps.example, recordType: TXT, targets: [%[1]s]}, {dnsName: long.apps.example, recordType: TXT, targets: [%[1]sx]}]}}`,
			strings.Repeat("x", 3953)))
		a.want(map[string]string{"app.lab": "", "far": "", "near": "A>"}, "app.lab Reserved", "far Unsupported", "long Unsupported")
	})
}

func TestExternalDNSIsAdoptedOnRoute53WithNoChangeOfAnswers(t *testing.T) {
	testAdoptionOnRoute53(t, false)
	testAdoptionOnRoute53(t, true)
}

// The records follow the source of external-dns, whose marks for an alias record have had three forms.
func testAdoptionOnRoute53(t *testing.T, preferCNAME bool) {
	onRoute53(t, func(a *account) {
		alias := func(label string, families ...string) {
			for _, family := range families {
				target := &route53.Alias{HostedZoneID: "Z32O12XQLNTSW2", DNSName: loadBalancer, EvaluateTargetHealth: true}
				a.Put(route53.Set{Name: awsHost(label), Type: family, Alias: target})
			}
			a.claim(label, loadBalancer, "")
		}
		mark := func(owner string, labels ...string) {
			for _, label := range labels {
				a.Put(route53.Plain(awsHost(label), "TXT", `"heritage=external-dns,external-dns/owner=`+owner+`"`))
			}
		}
		alias("apex", "A")
		alias("untyped", "A")
		alias("older", "A", "AAAA")
		alias("newer", "A", "AAAA")
		alias("*.wild", "A")
		alias("mixed", "A", "AAAA")
		a.Put(route53.Plain(awsHost("plain"), "CNAME", loadBalancer))
		a.claim("plain", loadBalancer, "")
		mark("old", "apex", "untyped", "cname-older", "aaaa-older", "a-newer", "aaaa-newer", "cname-*.wild", "cname-plain", "a-mixed")
		mark("another", "aaaa-mixed", "cname-newer")
		before := a.Sets()

		want := map[string]string{"apex": "A>", "untyped": "A>", "older": "A>AAAA>", "newer": "A>AAAA>", "*.wild": "A>", "plain": "CNAME"}
		a.publish(preferCNAME)
		a.want(want, "mixed OwnedByOther")
		after := slices.DeleteFunc(a.Sets(), func(set route53.Set) bool { return strings.Contains(set.Name, "._portico.") })
		if diff := cmp.Diff(before, after); diff != "" || len(a.Sets()) != len(before)+len(want) || a.Writes() != 1 {
			a.t.Errorf("%d writes made %d marks, and changed:\n%s", a.Writes(), len(a.Sets())-len(after), diff)
		}

		a.claim("plain", "k8s-web-2.eu-west-1.elb.amazonaws.com", "")
		a.want(want, "mixed OwnedByOther")
		a.claim("plain", loadBalancer, `portico.dev/alias: "true"`)
		want["plain"] = "A>AAAA>"
		a.want(want, "mixed OwnedByOther")
	})
}
