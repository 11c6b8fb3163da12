package corefile_test

import (
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
)

func TestStockFilesPass(t *testing.T) {
	for _, platform := range platforms {
		t.Run(platform, func(t *testing.T) {
			text, c := stock(t, platform), cluster(t, nil)
			want(t, corefile.Check(text, corefile.Context{}), "")
			want(t, corefile.Check(text, c), "")
			want(t, corefile.Check("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"), c), "")
			c.Previous = stock(t, "kubeadm")
			want(t, corefile.Check(text, c), "")
			if domain := corefile.ClusterDomain(text, c); domain != "cluster.local" {
				t.Errorf("the domain is %q", domain)
			}
			if got := corefile.ImportsCustom(text); got != (platform == "k3s" || platform == "aks") {
				t.Errorf("ImportsCustom is %v", got)
			}
			if !corefile.Uses(text, c, "reload") || corefile.Uses(text, c, "lameduck") {
				t.Error("Uses does not tell a plugin from an option")
			}
		})
	}
}

// In these files, ; stands for a line break.
func TestFileAlone(t *testing.T) {
	for text, wanted := range map[string]string{
		"":                                       "Empty@0",
		" ;# nothing;":                           "Empty@0",
		". {;}":                                  "Empty@0",
		"some words":                             "Empty@0",
		"(a) {;log;}":                            "Empty@0",
		"{;log;}":                                "Empty@0",
		"import conf.d/*":                        "",
		".;log":                                  "",
		". {;log":                                "UnbalancedBraces@1",
		". {;log;};}":                            "StrayBrace@4",
		". {;log;};};a {;log;}":                  "UnbalancedBraces@4",
		".;log;}":                                "StrayBrace@3",
		"a {;log;};b{;log;}":                     "StrayBrace@4",
		". {;log}":                               "UnbalancedBraces@2",
		". {;  cache {;    prefetch 2;  log;}":   "UnbalancedBraces@2",
		". {;  cache;    prefetch 2;  };  log;}": "UnbalancedBraces@4",
		". {;log # };template ANY A {;answer \"} {\";};}": "",
		". {\rlog\r}":                 "Syntax@1",
		". { log }":                   "Syntax@1",
		". {;log \"open;};":           "Syntax@2",
		". {;log \"two;lines\";x;}":   "UnknownPlugin@4",
		"a, {;log;}":                  "Syntax@1",
		"a,;b;{;log;}":                "",
		". {;forwrad . x;proxy . y;}": "UnknownPlugin@2 UnknownPlugin@3",
		". {;hosts;log;log;hosts;}":   "RepeatedPlugin@5",

		". {;on startup true;}":                  "RunsCommand@2",
		". {;\"on\" startup true;}":              "RunsCommand@2",
		". {;o{$UNSET}n startup true;}":          "RunsCommand@2",
		"(a) {;on startup true;};. {;import a;}": "RunsCommand@2",
		". {;{$PLUGIN};}":                        "UnknownPlugin@2",
		". {;hosts {;on;};}":                     "NoEffect@3",

		"(a) {;cache;};x {;import a;};y {;import a;}":       "",
		"(a) {;cache;};x {;import a;import a;}":             "RepeatedPlugin@2",
		"(a) {;x {;log;};};import a;import a":               "DuplicateZone@2",
		"(a) {;except x;};. {;forward . ::2 {;import a;};}": "",
		"(a) {;};(a) {;}":  "Syntax@3",
		"(a) {;import a;}": "Syntax@2",
		"(a) {;import b;};(b) {;import a;};. {;import a;}": "TooLarge@5",
		". {;import a;};(a) {;log;}":                       "UnresolvedImport@2",
		". {;import;}":                                     "Syntax@2",
		". {;import a b;}":                                 "Syntax@2",
		". {;import */*;}":                                 "Syntax@2",

		". {;log;};.:53 {;log;}":                         "DuplicateZone@4",
		"dns://a.example.:053 {;log;};a.example {;log;}": "DuplicateZone@4",
		"a a {;log;}":                                   "DuplicateZone@1",
		". {;log;};.:54 tls://. {;log;}":                "",
		"tls://.:853 tls://. {;log;}":                   "DuplicateZone@1",
		"10.0.0.0/15 {;log;};1.10.in-addr.arpa {;log;}": "DuplicateZone@4",
		"10.0.0.0/15 {;log;};2.10.in-addr.arpa {;log;}": "",
		"fd00::/7:53 {;log;};c.f.ip6.arpa {;log;}":      "DuplicateZone@4",
		". {;bind 10.0.0.1;};. {;bind 10.0.0.2;}":       "",
		". {;bind 10.0.0.1;};. {;log;}":                 "DuplicateZone@4",
		". {;view a {;expr true;};};. {;log;}":          "",
		". {;log;};. {;view a {;expr true;};}":          "",
		". {;log;};. {;bind lo;view a {;expr true;};}":  "DuplicateZone@4",
		". {;cache;{;};}":                               "Syntax@3",
		"{$A} {;log;};{$B}:{$PORT} {;log;}":             "",
		"a..b {;log;};c: d:70000 {;log;}":               "InvalidZone@1 InvalidZone@4 InvalidZone@4",

		". {;forward .;}":                                                                                 "InvalidForward@2",
		". {;forward . 10.0.0.300;}":                                                                      "InvalidForward@2",
		". {;forward . 10.0.0.1, 10.0.0.2;}":                                                              "InvalidForward@2",
		". {;forward . {$UPSTREAM} tls://10.0.0.1 [fd00::1]:53;}":                                         "",
		". {;forward . 10.0.0.1 127.0.0.1;}":                                                              "ForwardLoop@2",
		". {;forward corp [::1]:53;}":                                                                     "ForwardLoop@2",
		". {;forward . 127.0.0.1:54;}":                                                                    "",
		". {;forward . 127.0.0.1:54;};.:54 {;forward . 127.0.0.1;}":                                       "ForwardLoop@5",
		". {;forward . 127.0.0.1:54;};.:54 {;forward . 10.0.0.1;}":                                        "",
		". {;forward . 127.0.0.1:54;};a:54 {;forward . 127.0.0.1;}":                                       "ForwardLoop@2",
		". {;forward . 127.0.0.1:54 {;except a;};};a:54 {;forward . 127.0.0.1;}":                          "",
		". {;forward a 127.0.0.1;};a {;whoami;}":                                                          "NoEffect@2",
		". {;bind 10.0.0.1;forward . 127.0.0.1;}":                                                         "",
		". {;bind 10.0.0.1;forward . 10.0.0.1;}":                                                          "ForwardLoop@3",
		"a {;rewrite name suffix .a .b;forward . 127.0.0.1;}":                                             "",
		". {;rewrite name a b;forward . 127.0.0.1;}":                                                      "ForwardLoop@3",
		"a {;hosts;forward . 127.0.0.1;}":                                                                 "NoEffect@3",
		"a {;hosts {;fallthrough;};forward . 127.0.0.1;}":                                                 "ForwardLoop@5",
		". {;view far {;expr client_ip() != '127.0.0.1';};forward . 127.0.0.1;};. {;forward . 10.0.0.1;}": "",
	} {
		t.Run(text, func(t *testing.T) {
			want(t, corefile.Check(strings.ReplaceAll(text, ";", "\n"), corefile.Context{}), wanted)
		})
	}
}

func TestWhatTheClusterReliesOn(t *testing.T) {
	const kubernetes = "    kubernetes cluster.local in-addr.arpa ip6.arpa {\n      pods insecure\n      fallthrough in-addr.arpa ip6.arpa\n    }\n"
	for _, test := range []struct{ before, after, want string }{
		{"    health\n", "", "MissingHealth@1"},
		{"    health\n", "    health :8081\n", "MissingHealth@3"},
		{"    health\n", "    health localhost:8080\n", "MissingHealth@3"},
		{"    health\n", "    health 0.0.0.0:8080\n", ""},
		{"    ready\n", "", "MissingReady@1"},
		{"    reload\n", "", "MissingReload@1"},
		{"    forward . /etc/resolv.conf\n", "", "MissingForward@1"},
		{"forward .", "forward corp.example", "MissingForward@1"},
		{kubernetes, "", "MissingKubernetes@1"},
		{"cluster.local", "cluster.example", "MissingKubernetes@5"},
		{"import /etc/coredns/custom/*.server", "svc.cluster.local {\nwhoami\n}", "SwallowedQueries@22"},
		{".:53", ".:5353", "PortNotServed@1"},
		{"errors", "bind 127.0.0.1", "PortNotServed@1"},
		{"/etc/resolv.conf", "10.96.0.10", "ForwardLoop@20"},
		{"/etc/resolv.conf", "dns://[fd00::a]:53", "ForwardLoop@20"},
		{"/etc/resolv.conf", "10.244.0.5", "ForwardLoop@20"},
		{"/etc/resolv.conf", "10.96.0.10:5353 10.96.0.11", ""},
		{"import /etc/coredns/custom/*.server", "corp {\nforward . 10.96.0.10\n}", "ForwardLoop@23"},
		{"custom/*.server", "custom/one.server", "MissingImport@22"},
		{"/etc/coredns/custom/*.server", "/in/the/image/*", "UnresolvedImport@22"},
	} {
		t.Run(test.before+" to "+test.after, func(t *testing.T) {
			c := cluster(t, nil)
			c.Previous = stock(t, "k3s")
			want(t, corefile.Check(edit(t, c.Previous, test.before, test.after), c), test.want)
		})
	}
}

func TestWhatWasNeverThereIsNotRemoved(t *testing.T) {
	const text = ". {\nhealth\nready\n}"
	c := cluster(t, nil)
	want(t, corefile.Check(text, c), "MissingReload@1 MissingKubernetes@1")
	c.Previous = text
	want(t, corefile.Check(text, c), "")
}

// The liveness probe starts later than a canary ends, so only this check keeps health in the file.
func TestAHiddenImportHidesNoRemoval(t *testing.T) {
	const hidden = ". {\nimport /in/the/image/*\n"
	c := cluster(t, nil)
	c.Previous = hidden + "health\nreload\n}"
	want(t, corefile.Check(c.Previous, c), "UnresolvedImport@2")
	want(t, corefile.Check(hidden+"}", c), "MissingHealth@1 MissingReload@1 UnresolvedImport@2")
	want(t, corefile.Check("import /in/the/image/*", c), "MissingHealth@0 MissingReload@0 UnresolvedImport@1")
}

func TestOnlyARewriteOfTheZoneEndsALoop(t *testing.T) {
	for rule, wanted := range map[string]string{
		"name suffix .corp .svc.cluster.local":                  "",
		"stop {\nname regex (.*).corp {1}.svc.cluster.local\n}": "",
		"name exact corp app.svc.cluster.local":                 "",
		"name app.corp app.svc.cluster.local":                   "ForwardLoop@2",
		"continue edns0 subnet set 24 56":                       "ForwardLoop@2",
	} {
		c := corefile.Context{Services: []netip.AddrPort{netip.MustParseAddrPort("10.96.0.10:53")}}
		want(t, corefile.Check("corp {\nforward . 10.96.0.10\nrewrite "+rule+"\n}", c), wanted)
	}
}

func TestTheServiceDoesNotLeadToANodesCache(t *testing.T) {
	c := corefile.Context{Services: []netip.AddrPort{netip.MustParseAddrPort("10.96.0.10:53")}}
	want(t, corefile.Check("cluster.local {\nforward . 10.96.0.10\nbind 169.254.20.10\n}", c), "")
	want(t, corefile.Check("cluster.local {\nforward . 10.96.0.10\nbind 169.254.20.10 10.96.0.10\n}", c), "ForwardLoop@2")
}

func TestANodesCacheMayHavePlaceholders(t *testing.T) {
	const forward = ". {\nforward . " + corefile.UpstreamsPlaceholder
	want(t, corefile.Check(forward+"\nbind 169.254.20.10\n}", corefile.Context{}), "")
	want(t, corefile.Check(forward+"\n}", corefile.Context{}), "Unverified@2")
}

func TestASecondServiceLeadsToItsOwnPort(t *testing.T) {
	c := corefile.ContextOf(nil, []corev1.Service{
		decode[corev1.Service](t, `{metadata: {name: external}, spec: {clusterIP: 10.96.0.20,
      ports: [{port: 53, targetPort: 1053}, {port: 54, targetPort: 53}]}}`),
		decode[corev1.Service](t, `{metadata: {name: kube-dns}, spec: {clusterIP: 10.96.0.10, ports: [{port: 53}]}}`),
	}, nil, nil)
	if port := c.DNSPort(); port != 53 {
		t.Errorf("zones would be added on port %d", port)
	}
	for upstream, wanted := range map[string]string{"10.96.0.10": "ForwardLoop@2", "10.96.0.20:54": "ForwardLoop@2", "10.96.0.20": ""} {
		want(t, corefile.Check(". {\nforward . "+upstream+"\nkubernetes cluster.local\nreload\n}\n.:1053 {\nwhoami\n}", c), wanted)
	}
}

func TestCustomKeysAreCheckedWhereTheyAreImported(t *testing.T) {
	c := cluster(t, map[string]string{
		"a.override": "# names\nhosts {\n}", "b.server": "corp {\nforward . 10.96.0.10\n}", "c.server": "corp:53 {\non startup true\n}", "d.txt": "{",
	})
	want(t, corefile.Check(stock(t, "k3s"), c),
		"RepeatedPlugin@/etc/coredns/custom/a.override:2 ForwardLoop@/etc/coredns/custom/b.server:2 "+
			"DuplicateZone@/etc/coredns/custom/c.server:1 RunsCommand@/etc/coredns/custom/c.server:2")
	want(t, corefile.Check(stock(t, "aks"), cluster(t, map[string]string{"a.server": "corp {\nlog"})), "UnbalancedBraces@/etc/coredns/custom/a.server:1")
	want(t, corefile.Check(stock(t, "aks"), cluster(t, map[string]string{"a.server": "import *.server"})), "TooLarge@/etc/coredns/custom/a.server:1")
}

func TestCustomKeysWithoutThePod(t *testing.T) {
	custom := decode[corev1.ConfigMap](t, `{metadata: {name: coredns-custom}, data: {a.override: "hosts /dev/null lan", b.server: "corp {\nlgo\n}"}}`)
	want(t, corefile.CheckCustom(custom.Data, 0), "UnknownPlugin@/etc/coredns/custom/b.server:2")
	want(t, corefile.CheckCustom(nil, 0), "")
	want(t, corefile.Check(stock(t, "k3s"), corefile.ContextOf(nil, nil, nil, []corev1.ConfigMap{custom})),
		"RepeatedPlugin@/etc/coredns/custom/a.override:1 UnknownPlugin@/etc/coredns/custom/b.server:2")
}

func TestForwardedZones(t *testing.T) {
	const text = ". {\nforward corp 10.0.0.1\nforward . 10.0.0.2\n}\nlab {\nforward . 10.0.0.3\nforward other 10.0.0.4\n}\nfar:54 {\nforward . 10.0.0.5\n}"
	if got := strings.Join(corefile.ForwardedZones(text, corefile.Context{}), " "); got != ". corp. lab." {
		t.Errorf("got %q", got)
	}
}

func TestPodSpec(t *testing.T) {
	for _, test := range []struct{ before, after, upstream, want string }{
		{"dnsPolicy: Default", "", "/etc/resolv.conf", "ForwardLoop@20"},
		{"dnsPolicy: Default", "hostNetwork: true", "/etc/resolv.conf", ""},
		{"dnsPolicy: Default", "dnsPolicy: None\ndnsConfig: {nameservers: [10.0.0.1, 10.96.0.10]}", "/etc/resolv.conf", "ForwardLoop@20"},
		{"- name: coredns", "- name: coredns\n  env: [{name: UP, value: 10.96.0.10}]", "{$UP}", "ForwardLoop@20"},
		{"- name: coredns", "- {name: sidecar}\n- name: dns", "10.0.0.1", ""},
		{"containerPort: 53", "containerPort: 1053", "10.0.0.1", "PortNotServed@1"},
		{"configMap: {name: coredns-custom, optional: true}", "projected: {sources: [{configMap: {name: coredns-custom}}]}", "10.0.0.1", ""},
		{"configMap: {name: coredns-custom, optional: true}", "emptyDir: {}", "10.0.0.1", "UnresolvedImport@19 UnresolvedImport@22"},
		{"{name: coredns-custom, ", "{name: other, ", "10.0.0.1", "UnresolvedImport@19 UnresolvedImport@22"},
	} {
		t.Run(test.after, func(t *testing.T) {
			spec := decode[corev1.PodSpec](t, edit(t, pod, test.before, test.after))
			c := corefile.ContextOf(&spec, []corev1.Service{decode[corev1.Service](t, service)}, nil, nil)
			want(t, corefile.Check(edit(t, stock(t, "k3s"), "/etc/resolv.conf", test.upstream), c), test.want)
		})
	}
	spec := decode[corev1.PodSpec](t, `
containers: [{name: dns, args: [-conf=/conf/main, -dns.port, "1053"], volumeMounts: [{name: v, mountPath: /conf/extra, subPath: renamed}]}]
volumes: [{name: v, configMap: {name: m, items: [{key: a, path: renamed}]}}]`)
	c := corefile.ContextOf(&spec, nil, nil, []corev1.ConfigMap{decode[corev1.ConfigMap](t, `{metadata: {name: m}, data: {a: ".:1053", b: "{"}}`)})
	want(t, corefile.Check(". {\nlog\n}\nimport extra", c), "DuplicateZone@/conf/extra:1")
}

func TestNothingIsReadFromDiskOrEnvironment(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret")
	must(t, os.WriteFile(path, []byte("hunter2"), 0o600))
	t.Setenv("SECRET", "hunter2")
	t.Setenv("SELF", "{$SELF}")
	findings := corefile.Check(". {\nimport "+path+"\n{$SECRET}\n{%SECRET%}\n{$SELF}\n{$KNOWN}\n}",
		corefile.Context{Env: map[string]string{"KNOWN": "hunter2", "SELF": "{$SELF}"}})
	want(t, findings, "UnresolvedImport@2 UnknownPlugin@3 UnknownPlugin@4 UnknownPlugin@5 UnknownPlugin@6")
	if strings.Contains(fmt.Sprint(findings), "hunter2") {
		t.Errorf("a value shows in %v", findings)
	}
}

func TestOnlyWarningsCanBeOverridden(t *testing.T) {
	findings := corefile.Check(". {\n"+repeat(200, "extra%d\n")+"on startup true\n}", corefile.Context{})
	if len(findings) != 100 || len(corefile.Blocking(findings, nil)) != 100 {
		t.Errorf("got %d findings", len(findings))
	}
	want(t, corefile.Blocking(findings, append(corefile.Warnings(), corefile.RunsCommand)), "RunsCommand@202")
}

func repeat(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func TestLimits(t *testing.T) {
	doubling := "(s0) {\nlog\n}\n"
	for i := range 14 {
		doubling += fmt.Sprintf("(s%d) {\nimport s%d\nimport s%[2]d\n}\n", i+1, i)
	}
	for substring, text := range map[string]string{
		"larger than 1 MiB": strings.Repeat("#", corefile.MaxBytes+1),
		"200000 words":      "(a) {\n" + strings.Repeat("log\n", 1000) + "}\n. {\n" + strings.Repeat("import a\n", 200) + "}",
		"what it imports":   "(a) {\nlog " + strings.Repeat("x", 1<<16) + "\n}\n. {\n" + strings.Repeat("import a\n", 200) + "}",
		"nested more than":  strings.Repeat("a {\n", 17),
		"10000 imports":     doubling + ". {\nimport s14\n}",
		"10000 zones":       repeat(80, "%d.0.0.0/9 ") + "{\nlog\n}",
		"too many forwards": repeat(2000, "z%d ") + "{\n" + repeat(2000, "forward f%d 10.0.0.1\n") + "}",
		"bound address":     repeat(500, "z%d ") + "{\nbind " + repeat(500, "eth%d ") + "\n}",
	} {
		findings := corefile.Check(text, corefile.Context{})
		if len(findings) != 1 || findings[0].Code != corefile.TooLarge || !strings.Contains(findings[0].Message, substring) {
			t.Errorf("%s: got %v", substring, findings)
		}
	}
	want(t, corefile.Check(repeat(10_000, "zone%d.example:53 {\n    errors\n    cache 30\n    forward . 10.0.0.1 10.0.0.2\n}\n"), corefile.Context{}), "")
}
