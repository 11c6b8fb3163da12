package k8sgateway

import (
	"maps"
	"slices"
	"testing"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin/upstream"
)

// A Corefile is imported only with the plugin, with no guard, and with upstreams that Portico can ask.
func FuzzGatewayCorefile(f *testing.F) {
	f.Add(".:1053 {\nk8s_gateway a.example b.example {\nttl 5\nresources Ingress Node\nfallthrough a.example\n}\nforward . 192.0.2.53 dns://[::1]:53\n}")
	f.Add("a.example {\nk8s_gateway {\nfallthrough\nsecondary b\n}\nacl {\nblock\n}\nforward . /etc/resolv.conf {\nexcept b\n}\n}")
	f.Fuzz(func(t *testing.T, text string) {
		imported := &translation{installation: &installation{corefile: text}}
		plugins := imported.readCorefile()
		if len(imported.Failures) > 0 {
			return
		}
		blocks, err := corefile.Blocks(text, corefile.Context{})
		if err != nil || len(plugins) == 0 {
			t.Fatalf("it passed with %d uses of the plugin: %v", len(plugins), err)
		}
		for _, block := range blocks {
			if slices.ContainsFunc(block.Plugins, func(plugin corefile.Plugin) bool { return plugin.Name == "acl" }) {
				t.Error("it passed with acl")
			}
		}
		for _, read := range plugins {
			for _, address := range slices.Concat(slices.Collect(maps.Values(read.upstreams))...) {
				if _, err := upstream.ParseAddress(address); err != nil || len(read.domains) == 0 {
					t.Errorf("it passed with the domains %q and the upstream %q: %v", read.domains, address, err)
				}
			}
		}
	})
}
