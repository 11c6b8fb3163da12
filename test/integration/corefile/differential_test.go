//go:build integration

package corefile_test

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/miekg/dns"
	"pgregory.net/rapid"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/test/fixtures/coredns"
	"github.com/portico-k8s/portico/test/fixtures/dnsquery"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

// upstream answers every name with that address.
func upstream(t *testing.T, address string) string {
	return coredns.Start(t, ". {\nbind 127.0.0.1\ntemplate IN A {\nanswer \"{{ .Name }} 60 IN A "+address+"\"\n}\n}").Address
}

// trial is one file, at an address of its own.
type trial struct {
	address, text string
	files         map[string]string
	context       corefile.Context
}

// newTrial writes out the shorthand of the tables: ; for a line break, @ for binding to loopback, and two ports.
func newTrial(t *testing.T, text string, files map[string]string) trial {
	one := trial{address: program.FreeAddress(t), files: map[string]string{}}
	_, port, err := net.SplitHostPort(one.address)
	must(t, err)
	_, second, err := net.SplitHostPort(program.FreeAddress(t))
	must(t, err)
	number, err := strconv.ParseUint(port, 10, 16)
	must(t, err)
	expand := strings.NewReplacer(";", "\n", "@", "bind 127.0.0.1", "PORT", port, "SECOND", second).Replace
	one.text = expand(text)
	one.context = corefile.Context{Port: uint16(number), Path: "/conf/Corefile", Files: map[string]string{}, Mounts: map[string]bool{"/conf": true}}
	one.context.Version = corefile.Newest
	for name, text := range files {
		one.files[name], one.context.Files["/conf/"+name] = expand(text), expand(text)
	}
	return one
}

func (one trial) check() []corefile.Finding { return corefile.Check(one.text, one.context) }

func (one trial) run(t *testing.T) (*coredns.Server, error) {
	return coredns.TryAt(t, one.address, one.text, one.files)
}

func (one trial) compare(t *testing.T) error {
	server, refusal := one.run(t)
	server.Kill()
	findings := one.check()
	if (refusal == nil) != (len(corefile.Blocking(findings, []corefile.Code{corefile.NoEffect, corefile.PartlyAnswered})) == 0) {
		return fmt.Errorf("the checks say %v, and CoreDNS says %w, of\n%s", findings, refusal, one.text)
	}
	// Where CoreDNS names an unknown plugin's line, Portico names the same.
	if line := regexp.MustCompile(`:(\d+) - Error during parsing: Unknown directive`).FindStringSubmatch(fmt.Sprint(refusal)); line != nil &&
		!slices.ContainsFunc(findings, func(f corefile.Finding) bool { return strconv.Itoa(f.Line) == line[1] }) {
		return fmt.Errorf("the lines differ in %v and %w", findings, refusal)
	}
	return nil
}

func TestVerdictsAgree(t *testing.T) {
	t.Parallel()
	files := map[string]string{
		"custom/a.server": "corp {;@;log;}", "custom/a.override": "cache", "nested/a": "import b", "nested/b": "log", "broken": "log {",
	}
	for _, text := range []string{
		". {;@;}", ".;@;log", ".;{;@;}", "\ufeff. {\r;@\r;}\r;", "a,;b c {;@;}", "\"a\" {;\"bind\" \"127.0.0.1\" # };}", "{;log;};. {;@;}",
		". {;@;log . \"two;lines } \\\" {\";}", ". {;@;log . \"two;lines\";lgo;}", ". {;@;hosts /dev/null {;};}", ". {;@;proxy . x;}",
		". {;@", ". {;@;cache {;log", ". {;@;log }", ". { @ }", ". {;@;log \"open;}", "a, {;@;}", ". {;@;};a,", ". {;@;{;};}",

		"(s) {;@;};a {;import s;};b {;import s;}", "(s) { @ };. {;import s;}", "(s) {;a {;@;};};import s", "(s) {;a {;@;};};import s;import s",
		"(s) {;};(s) {;};. {;@;}", "(s) {;import s;};. {;@;}", ". {;@;import s;};(s) {;log;}", "(s);. {;@;}",
		"(s) {;prefetch 2;};. {;@;cache {;import s;};}", "(s) {;cache;};. {;@;import s;cache;}",
		". {;@;import custom/*.override;};import custom/*.server", ". {;@;cache;import custom/*.override;}", "corp {;@;};import custom/*.server",
		". {;@;import none/*;};import none/*", ". {;@;import none;}", ". {;@;import nested/a;}", ". {;@;import */*;}", ". {;@;import;}", ". {;@;import a b;}",
		". {;@;import broken;log", ". {;@;};. {;view a {;expr true;};}",

		". {;@;};.:PORT {;@;}", ". {;@;};.:SECOND {;@;}", "dns://A.example. {;@;};a.example:0PORT {;@;}", "a a {;@;}",
		". {;@;};. {;bind 127.0.0.2;}", ". {;bind 127.0.0.2 127.0.0.1;};. {;@;}", ". {;@;@;}", ". {;bind 127.0.0.2 127.0.0.1 {;except 127.0.0.1;};};. {;@;}",
		". {;@;};. {;log;}", ". {;log;};. {;@;}",
		". {;@;view a {;expr true;};};. {;@;}", ". {;@;};. {;@;view a {;expr true;};}", ". {;@;view a {;expr true;};};. {;@;view b {;expr true;};}",
		"10.0.0.0/8 {;@;};10.in-addr.arpa {;@;}", "10.0.0.9/15 {;@;};1.10.in-addr.arpa {;@;}", "10.0.0.0/15 {;@;};2.10.in-addr.arpa {;@;}",
		"10.0.0.0/31 {;@;};10.0.0.1/32 {;@;}", "0.0.0.0/0 {;@;};in-addr.arpa {;@;}", "fd00::/7 {;@;};c.f.ip6.arpa {;@;}", "fd00::/8 {;@;};c.f.ip6.arpa {;@;}",
		"::/0 {;@;}", "a..b {;@;}", "a: {;@;}", "a:70000 {;@;}", strings.Repeat("a", 64) + " {;@;}", "_a.*.b {;@;}",

		". {;@;log;log;}", ". {;@;errors;errors;}", ". {;@;hosts /dev/null;hosts /dev/null;}", ". {;@;forward;}", ". {;@;forward .;}",
		". {;@;forward a..b 127.0.0.1:SECOND;}", ". {;@;forward a 127.0.0.1:SECOND;forward b 127.0.0.1:SECOND;};.:SECOND {;@;whoami;}",
	} {
		t.Run(text, func(t *testing.T) { must(t, newTrial(t, text, files).compare(t)) })
	}
}

// Blocks with zones, ports, addresses and views at random meet the rules on serving a zone twice in every order.
func TestVerdictsOnRandomBlocksAgree(t *testing.T) {
	t.Parallel()
	key := rapid.SampledFrom([]string{".", "a", "A.", "dns://a:PORT", "a:SECOND", "b", "10.0.0.0/23", "1.0.10.in-addr.arpa"})
	line := rapid.SampledFrom([]string{"log", "cache", "import s", "view v {;expr true;}", "# }", "errors"})
	bind := rapid.SampledFrom([]string{"@", "bind 127.0.0.2", "bind 127.0.0.3 127.0.0.1"})
	block := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(key, 1, 2).Draw(t, "keys"), " ") + " {;" + bind.Draw(t, "bind") + ";" +
			strings.Join(rapid.SliceOfN(line, 0, 2).Draw(t, "lines"), ";") + ";};"
	})
	verdicts := map[bool]int{}
	for seed := range 60 {
		one := newTrial(t, "(s) {;errors;};"+strings.Join(rapid.SliceOfN(block, 2, 3).Example(seed), ""), nil)
		must(t, one.compare(t))
		verdicts[len(one.check()) == 0]++
	}
	if verdicts[true] < 10 || verdicts[false] < 10 {
		t.Errorf("the files are one-sided: %v", verdicts)
	}
}

func TestPorticoWarnsOfWhatCoreDNSServesWrongly(t *testing.T) {
	t.Parallel()
	for text, code := range map[string]corefile.Code{
		". {;@;cache {;prefetch 2;}": corefile.StrayBrace,
		"a{;@;whoami;}":              corefile.StrayBrace,
	} {
		one := newTrial(t, text, nil)
		_, refusal := one.run(t)
		if findings := one.check(); refusal != nil || len(findings) != 1 || findings[0].Code != code {
			t.Errorf("%s: Portico says %v, and CoreDNS says %v", text, findings, refusal)
		}
	}
}

// The loop plugin is the judge: it ends CoreDNS when its own query comes back.
func TestLoopsAgree(t *testing.T) {
	t.Parallel()
	outside := upstream(t, "192.0.2.1")
	for text, loops := range map[string]bool{
		". {;@;loop;forward . 127.0.0.1:PORT;}":                                                             true,
		"a {;@;loop;forward . dns://127.0.0.1:PORT;};. {;@;forward . OUTSIDE;}":                             true,
		". {;@;loop;forward . 127.0.0.1:SECOND;};.:SECOND {;@;forward . 127.0.0.1:PORT;}":                   true,
		"a {;@;loop;hosts /dev/null {;fallthrough;};forward . 127.0.0.1:PORT;}":                             true,
		". {;@;loop;forward . 127.0.0.1:SECOND;};.:SECOND {;@;forward . OUTSIDE;}":                          false,
		"a {;@;loop;rewrite name suffix .a. .b.;forward . 127.0.0.1:PORT;};. {;@;forward . OUTSIDE;}":       false,
		"a {;@;loop;forward . 127.0.0.1:SECOND;};a:SECOND {;@;forward a OUTSIDE;forward . 127.0.0.1:PORT;}": false,
		"a {;@;loop;forward . 127.0.0.2:PORT;};a {;bind 127.0.0.2;forward . OUTSIDE;}":                      false,
	} {
		t.Run(text, func(t *testing.T) {
			one := newTrial(t, strings.ReplaceAll(text, "OUTSIDE", outside), nil)
			findings := corefile.Blocking(one.check(), []corefile.Code{corefile.NoEffect})
			if loops != (len(findings) > 0) || loops && findings[0].Code != corefile.ForwardLoop {
				t.Errorf("got %v", findings)
			}
			server, _ := one.run(t) // A loop may end it before it has started.
			program.Eventually(t, func() error {
				if loops && strings.Contains(server.Output(), "plugin/loop: Loop") {
					return nil
				}
				if loops {
					return fmt.Errorf("CoreDNS has seen no loop: %s", server.Output())
				}
				return answers(one.address, "x.a", dns.TypeA, "192.0.2.1")
			})
		})
	}
}

func answers(address, name string, qtype uint16, want ...string) error {
	got, err := dnsquery.Values(address, name, dns.Type(qtype).String())
	if err == nil && !slices.Equal(got, want) {
		return fmt.Errorf("%s has %v, want %v", name, got, want)
	}
	return err
}
