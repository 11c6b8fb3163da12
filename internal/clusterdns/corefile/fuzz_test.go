package corefile_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/coredns/caddy/caddyfile"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
)

func FuzzCheck(f *testing.F) {
	for _, platform := range platforms {
		f.Add(stock(f, platform))
	}
	for _, text := range []string{
		storedV1, ".\nlog", "\"\"\na { log\n}", "(a) {\nforward . 127.0.0.1 {\nexcept b\n}\n}\n10.0.0.0/9, tls://b:1 {\nimport a\nbind lo\n}",
		". {\nlog \"a\\\"\nb\" {$X}\n}",
	} {
		f.Add(text)
	}
	c := cluster(f, map[string]string{"a.server": "corp {\nlog\n}", "b.override": "log"})
	c.Previous = stock(f, "k3s")
	f.Fuzz(func(t *testing.T, text string) {
		for _, finding := range corefile.Check(text, c) {
			if finding.Message == "" || finding.Fix == "" || finding.File == "" && finding.Line > strings.Count(text, "\n")+1 {
				t.Errorf("got %#v", finding)
			}
		}
		findings := corefile.Check(text, corefile.Context{})
		// CoreDNS's parser would read files and the environment for these.
		plain := strings.ReplaceAll(text, "\r", "")
		if len(findings) > 0 || slices.ContainsFunc([]string{"import", "{$", "{%", "portico"}, func(s string) bool { return strings.Contains(plain, s) }) {
			return
		}
		before, err := caddyfile.Parse("Corefile", strings.NewReader(text), nil)
		if err != nil {
			t.Fatalf("passed, but CoreDNS says %v", err)
		}
		written := complete(t, text, someZones, "r")
		after, err := caddyfile.Parse("Corefile", strings.NewReader(written), nil)
		if err != nil || len(after) != len(before)+len(someZones)+1 {
			t.Fatalf("%d blocks became %d: %v", len(before), len(after), err)
		}
		if slices.ContainsFunc(after, func(b caddyfile.ServerBlock) bool { return b.Tokens["on"] != nil }) {
			t.Error("passed with the plugin on")
		}
		if back, _ := strip(t, written); back != text {
			t.Errorf("got back %q", back)
		}
	})
}
