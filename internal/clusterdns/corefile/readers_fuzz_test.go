package corefile_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/coredns/caddy/caddyfile"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
)

// readsMore reports whether CoreDNS's parser would read files or the environment for a text.
func readsMore(text string) bool {
	plain := strings.ReplaceAll(text, "\r", "")
	return slices.ContainsFunc([]string{"import", "{$", "{%"}, func(s string) bool { return strings.Contains(plain, s) })
}

// A cache that is given the block which Portico suggests passes that zone on.
func FuzzNodeLocal(f *testing.F) {
	const upstream = "10.96.0.10"
	f.Add("cluster.local:53 {\nbind __PILLAR__LOCAL__DNS__ 10.0.0.1\nforward . __PILLAR__CLUSTER__DNS__ {\nforce_tcp\n}\nhealth :8080\n}\n" +
		".:53 {\nreload\nbind __PILLAR__LOCAL__DNS__\nforward . /etc/resolv.conf {\nexcept b.example\n}\n}\n")
	f.Add("example {\nhosts\n}\n. {\nforward . 10.96.0.10:53\n}")
	values := map[string][]string{corefile.ClusterDNSPlaceholder: {upstream}, corefile.LocalPlaceholder: {"169.254.20.10"}}
	zone := corefile.Zone{Name: "corp.example", Forward: []string{"192.0.2.53"}}
	// The file may have the zone already, and a bind with a body has addresses that are not known.
	undecided := regexp.MustCompile(`(?i)corp|bind[^\n]*\{`)
	f.Fuzz(func(t *testing.T, text string) {
		cache, err := corefile.ReadCache(text, corefile.Context{}, values, []string{upstream})
		if err != nil || undecided.MatchString(text) || readsMore(text) {
			return
		}
		if _, err := caddyfile.Parse("Corefile", strings.NewReader(text), nil); err != nil {
			t.Fatalf("it was read, but CoreDNS says %v", err)
		}
		mended := cache.Block([]string{zone.Name}, upstream) + "\n" + text
		if cache, err = corefile.ReadCache(mended, corefile.Context{}, values, []string{upstream}); err != nil || len(cache.Bypasses(zone)) > 0 {
			t.Errorf("the zone is still not passed on (%v) by:\n%s", err, mended)
		}
	})
}

// Blocks has the keys and the plugins that CoreDNS's own parser finds.
func FuzzBlocks(f *testing.F) {
	f.Add(stock(f, "kubeadm"))
	f.Add("a.example:1053, b {\nk8s_gateway \"a.example\" { # c\nttl 5\nfallthrough\n}\nlog\n}")
	f.Add("{\nk8s_gateway a.example\n}")
	f.Fuzz(func(t *testing.T, text string) {
		blocks, err := corefile.Blocks(text, corefile.Context{})
		if err != nil || readsMore(text) {
			return
		}
		coreDNS, err := caddyfile.Parse("Corefile", strings.NewReader(text), nil)
		if err != nil || !slices.EqualFunc(blocks, coreDNS, func(ours corefile.Block, theirs caddyfile.ServerBlock) bool {
			names := map[string]bool{}
			for _, plugin := range ours.Plugins {
				names[plugin.Name] = true
			}
			return slices.Equal(ours.Keys, theirs.Keys) && slices.Equal(slices.Sorted(maps.Keys(names)), slices.Sorted(maps.Keys(theirs.Tokens)))
		}) {
			t.Errorf("got %+v, and CoreDNS %+v: %v", blocks, coreDNS, err)
		}
	})
}

// WithComments adds nothing but comments and white space.
func FuzzStripped(f *testing.F) {
	written := complete(f, stock(f, "kubeadm"), someZones, "0123456789abcdef")
	f.Add(regexp.MustCompile(`(?m)^#.*\n`).ReplaceAllString(written, ""))
	words := func(text string) (all []string) {
		for tokens := caddyfile.NewDispenser("", strings.NewReader(text)); tokens.Next(); {
			all = append(all, tokens.Val())
		}
		return slices.Sorted(slices.Values(all))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if marked := corefile.WithComments(text, corefile.Context{}, someZones, written); !slices.Equal(words(marked), words(text)) {
			t.Errorf("it became:\n%s", marked)
		}
	})
}
