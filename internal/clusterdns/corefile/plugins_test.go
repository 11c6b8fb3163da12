package corefile_test

import (
	"fmt"
	"net/netip"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
)

// In these files, ; stands for a line break.
func lines(text string) string { return strings.ReplaceAll(text, ";", "\n") }

func TestOptionsAndArguments(t *testing.T) {
	for text, wanted := range map[string]string{
		"cache 0":                                           "InvalidOption@2",
		"cache 30 a {;prefetch 2 1m 10%;}":                  "",
		"cache {;prefetch 2 1m 5%;}":                        "InvalidOption@3",
		"cache {;keep_longer 100;}":                         "InvalidOption@3",
		"cache {;serve_stale_policy x;}":                    "InvalidOption@3 InvalidOption@3",
		"cache {;servfail {$TIME};}":                        "",
		"health { lameduck 5s }":                            "InvalidOption@2",
		"forward . ::2 { max_concurrent 10 }":               "",
		"forward . ::2 {;max_age 5s;}":                      "InvalidOption@3",
		"forward . http://10.0.0.1":                         "InvalidForward@2",
		"forward . ns.example":                              "Unverified@2",
		"secondary a {;transfer from ::2 {;fallthrough;};}": "",
		"kubernetes a {;startup_timeout 0;};forward . ::2":  "InvalidOption@3",
		"file db a {;reload -5s;}":                          "InvalidOption@3",
		"loadbalance weighted w {;reload -5s;}":             "InvalidOption@3",
		"reload 1s":                                         "InvalidOption@2",
		"loop {;}":                                          "InvalidOption@2",
		"log;{;class error;}":                               "StrayBrace@3",
		"health :99999":                                     "InvalidOption@2",
		"health;prometheus 0.0.0.0:8080":                    "SharedPort@3",
		"hosts {;fallthrough;10.0.0.1 a;}":                  "InvalidOption@4",
		"k8s_external a":                                    "InvalidOption@2",
		"rewrite name a":                                    "InvalidOption@2",
		"rewrite name regex ( a":                            "InvalidOption@2",
		"rewrite name regex a {1}":                          "InvalidOption@2",
		"rewrite STOP {;name suffix a b;}":                  "",
		"template IN A a {;answer \"{{ .\";}":               "InvalidOption@3",
		"acl {;Block type A net 10.0.0.0/8;}":               "",
		"acl {;block 10.0.0.0/8;}":                          "InvalidOption@3",
		"kubernetes 10.0.0.0/8;forward . ::2":               "InvalidOption@2 MissingKubernetes@2",
		"route53 a:Z1 {;anything at all;}":                  "",
		"forward . " + repeat(16, "10.0.0.%d "):             "InvalidForward@2",
	} {
		t.Run(text, func(t *testing.T) {
			want(t, corefile.Check(lines(". {;"+text+";}"), corefile.Context{Version: corefile.Newest}), wanted)
		})
	}
}

func TestTheVersionDecides(t *testing.T) {
	const upstream, disable = "kubernetes a {;upstream;};forward . ::2", "cache {;disable denial;}"
	for _, test := range []struct{ image, text, want, says string }{
		{"coredns:1.6.7", upstream, "", ""},
		{"registry.example:5000/coredns/coredns:v1.7.0", upstream, "InvalidOption@3", "was removed in CoreDNS 1.7.0"},
		{"eks/coredns:v1.9.3-eksbuild.7", disable, "InvalidOption@3", "came with CoreDNS 1.9.4, so 1.9.3 would not start"},
		{"mirrored-coredns-coredns:1.9.4@sha256:0", disable, "", ""},
		{"coredns:1.9.3", "forward a ::2;forward . ::2", "RepeatedPlugin@3", "once"},
		{"coredns:1.11.3", "ready {;monitor continuously;}", "InvalidOption@2", "reads no block"},
		{"coredns:1.11.3", "multisocket", "UnknownPlugin@2", "CoreDNS 1.11.3"},
		{"coredns:1.11.3", "forward . ns.example", "InvalidForward@2", "came with CoreDNS 1.14.4"},
		{"coredns@sha256:0", upstream, "UnknownOption@3", "1.15.0, which is assumed"},
		{"k8s-dns-node-cache:1.8.0", disable, "", ""},
		{"coredns:latest", "local {;localhost_prefix x;}", "UnknownOption@3", "assumed"},
		{"coredns:latest", "cache 0", "InvalidOption@2", "does not take"},
		{"coredns:1.99.0", "cache {;novel;}", "UnknownOption@3", "not 1.99.0"},
		{"coredns:1.99.0", "cache;cache", "UnknownOption@3", "not 1.99.0"},
		{"coredns:1.99.0", "forward . novel://192.0.2.53", "UnknownOption@2", "not 1.99.0"},
		{"coredns:1.99.0", "k8s_external a", "UnknownOption@2", "not 1.99.0"},
		{"coredns:latest", "k8s_external a", "UnknownOption@2", "from 1.11.0 on"},
	} {
		t.Run(test.image+" "+test.text, func(t *testing.T) {
			c := corefile.ContextOf(&corev1.PodSpec{DNSPolicy: corev1.DNSDefault, Containers: []corev1.Container{{Image: test.image}}}, nil, nil, nil)
			findings := corefile.Check(lines(". {;"+test.text+";}"), c)
			if want(t, findings, test.want); !strings.Contains(fmt.Sprint(findings), test.says) {
				t.Errorf("%v does not say %q", findings, test.says)
			}
		})
	}
}

func TestAZoneWithCapitalsIsServedOnlyByLaterReleases(t *testing.T) {
	for version, wanted := range map[string]string{"1.15.0": "", "1.11.3": "NoEffect@1 PartlyAnswered@5", "": "NoEffect@1 PartlyAnswered@5"} {
		text := lines("Cluster.Local:53 {;kubernetes cluster.local;};. {;rewrite name substring svc x;kubernetes cluster.local;forward . ::2;}")
		findings := corefile.Check(text, corefile.Context{Version: corefile.ParseVersion(version)})
		want(t, findings, wanted)
	}
}

func TestQueriesReachTheirPlugin(t *testing.T) {
	const both = "SwallowedQueries@2 SwallowedQueries@2"
	// The first part joins the root block at line 2, and the second follows it.
	for text, wanted := range map[string]string{
		"hosts {;10.0.0.1 a;}":                      both,
		"hosts {;fallthrough;}":                     "",
		"hosts { fallthrough }":                     both,
		"hosts {;fallthrough cluster.local;}":       "SwallowedQueries@2",
		"hosts /etc/hosts corp":                     "",
		"hosts {;import /in/the/image/*;}":          "UnresolvedImport@3",
		"hosts {;{$ADDRESS} a;}":                    both,
		"hosts {;fallthrough {$ZONE};}":             "",
		"file db":                                   "SwallowedQueries@2",
		"file db corp":                              "",
		"template ANY AAAA {;rcode NOERROR;}":       "",
		"template IN A {;match corp;}":              both,
		"template IN A {;match corp;fallthrough;}":  "",
		"template IN A {;match ^kub;fallthrough;}":  "PartlyAnswered@2",
		"k8s_external local":                        "SwallowedQueries@2",
		"etcd":                                      "PartlyAnswered@2",
		"acl local {;block;}":                       "SwallowedQueries@2",
		"acl {;allow net 10.0.0.0/8;block;}":        "",
		"acl local {;allow net 10.9.0.0/16;block;}": "PartlyAnswered@2",
		"acl local {;block net 10.244.0.0/16;}":     "PartlyAnswered@2",
		"rewrite name suffix .local .corp":          "PartlyAnswered@2",
		"rewrite name a.corp b.corp":                "",
		"forward cluster.local ::2":                 "NoEffect@2",
		"forward . ::2":                             "NoEffect@13",
		"forward . ::2 {;next NXDOMAIN;}":           "",
		"whoami":                                    "NoEffect@2",
		"autopath @kubernetes":                      "NoEffect@2",
		"autopath /etc/coredns/none":                "InvalidOption@2",
		"bind eht0":                                 "Unverified@2",
		"bind 10.9.9.9":                             "Unverified@2",

		"log|cluster.local {;}":                            "SwallowedQueries@19",
		"log|cluster.local {;forward . ::2;}":              "PartlyAnswered@19",
		"log|local {;kubernetes cluster.local;}":           "",
		"log|corp {;forward lab ::2;}":                     "NoEffect@20",
		"log|corp {;bind 10.244.0.5;forward . ::2;}":       "SwallowedQueries@8 SwallowedQueries@13",
		"log|corp {;bind 0.0.0.0;forward . ::2;}":          "SharedPort@19",
		"log|local {;view a {;expr true;};forward . ::2;}": "PartlyAnswered@19",
	} {
		t.Run(text, func(t *testing.T) {
			inside, after, _ := strings.Cut(lines(text), "|")
			c := cluster(t, nil)
			c.Previous = stock(t, "eks")
			want(t, corefile.Check(edit(t, c.Previous, ".:53 {\n", ".:53 {\n"+inside+"\n")+after, c), wanted)
		})
	}
}

func TestWhatIsAskedFollowsTheCluster(t *testing.T) {
	text := edit(t, stock(t, "eks"), "errors", "template ANY AAAA local {\nrcode NOERROR\n}")
	want(t, corefile.Check(text, corefile.Context{Services: []netip.AddrPort{netip.MustParseAddrPort("[fd00::a]:53")}}), "SwallowedQueries@2")
	want(t, corefile.Check(edit(t, stock(t, "openshift"), "errors", "hosts /etc/hosts local"), corefile.Context{}), "SwallowedQueries@3")
	want(t, corefile.Check(edit(t, stock(t, "eks"), "forward .", "forward corp"), corefile.Context{}), "MissingForward@1")
}

func TestAFileMountedAmongTheConfigMapsIsNotMissing(t *testing.T) {
	c := corefile.Context{Mounts: map[string]bool{"/etc/coredns": true, "/etc/coredns/ca.pem": false}}
	want(t, corefile.Check(lines(". {;forward . tls://10.0.0.1 {;tls /etc/coredns/ca.pem;};}"), c), "")
	want(t, corefile.Check(lines(". {;forward . tls://10.0.0.1 {;tls /etc/coredns/other.pem;};}"), c), "InvalidOption@3")
}

func TestAnOverrideMayReplaceTheForwardOfK3s(t *testing.T) {
	want(t, corefile.Check(stock(t, "k3s"), cluster(t, map[string]string{"a.override": "forward . ::2"})), "")
	want(t, corefile.Check(stock(t, "aks"), cluster(t, map[string]string{"a.override": "forward . ::2"})), "NoEffect@/etc/coredns/custom/a.override:1")
	want(t, corefile.CheckCustom(map[string]string{"a.override": "template ANY ANY local"}, 0), "SwallowedQueries@/etc/coredns/custom/a.override:1")
}

func TestAZoneOfHostsPassesWithTheForwardsThatItCopies(t *testing.T) {
	text := lines(". {;forward corp ::2;forward . ::3;}")
	want(t, corefile.Check(complete(t, text, []corefile.Zone{{Name: "lab", Hosts: map[string][]string{"a.lab": {"::4"}}}}, "r"), corefile.Context{}), "")
}

func TestUTF16IsRefused(t *testing.T) {
	for _, text := range []string{"\xff\xfe.\x00", "\xfe\xff\x00.", ".\x00 \x00"} {
		want(t, corefile.Check(text, corefile.Context{}), "Syntax@1")
	}
}
