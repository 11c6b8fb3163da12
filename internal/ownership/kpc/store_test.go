package kpc_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/portico-k8s/portico/internal/ownership/kpc"
)

func TestAStoreIsReadWhole(t *testing.T) {
	const web = `{"resource":{"name":"web","namespace":"shop"}}`
	byWeb := func(name string) map[string]kpc.Resource {
		return map[string]kpc.Resource{name: {Namespace: "shop", Name: "web"}}
	}
	for name, test := range map[string]struct {
		data map[string]string
		want kpc.Store
	}{
		"new": {},
		"empty": {data: map[string]string{
			kpc.PluginServices: `{"managed_hosts":[]}`, kpc.PluginIngresses: "[]", kpc.PluginAliases: `{"managed_hosts": [ ]}`,
			kpc.PluginDeclarative: `{"managed_backends":[],"managed_frontends":[]}`, kpc.PluginIngressProxy: "null",
			kpc.PluginBGP: `{"frr":{"managed_neighbors":[]},"openbgp":[]}`,
		}},
		"full": {map[string]string{
			kpc.PluginServices:     `{"managed_hosts":{"db.home.example":` + web + `}}`,
			kpc.PluginIngresses:    `{"managed_hosts":{"web.home.example":` + web + `}}`,
			kpc.PluginAliases:      `{"managed_hosts":{"http-80.k8s":["shop.home.example",null]}}`,
			kpc.PluginDeclarative:  `{"managed_backends":{"traefik":` + web + `},"managed_frontends":{"http-80":` + web + `}}`,
			kpc.PluginIngressProxy: `{"managed_frontends":{"http-80-shop-web-lab":{"resource":{"name":"web","namespace":"shop"},"acls":[{"name":"a"}]}}}`,
			kpc.PluginBGP: `{"frr":{"managed_neighbors":{"kpc-10.0.0.1":{"resource":{"name":"n1"}}}},` +
				`"openbgp":{"managed_neighbors":{"kpc-10.0.0.2":{"resource":{"name":"n2"}}}}}`,
		}, kpc.Store{
			ServiceHosts: byWeb("db.home.example"), IngressHosts: byWeb("web.home.example"),
			Aliases:          map[string][]string{"http-80.k8s": {"shop.home.example", ""}},
			DeclaredBackends: byWeb("traefik"), DeclaredFrontends: byWeb("http-80"), IngressFrontends: byWeb("http-80-shop-web-lab"),
			FRRNeighbors:      map[string]kpc.Resource{"kpc-10.0.0.1": {Name: "n1"}},
			OpenBGPDNeighbors: map[string]kpc.Resource{"kpc-10.0.0.2": {Name: "n2"}},
		}},
	} {
		got, err := kpc.ParseStore(test.data)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := cmp.Diff(test.want, *got, cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestADamagedStoreIsNotEmpty(t *testing.T) {
	for _, text := range []string{"", `{"managed_hosts":{"a.example"`, `{"managed_hosts":["a.example"]}`, `{"managed_hosts":{"a.example":1}}`, "false"} {
		for _, plugin := range []string{kpc.PluginServices, kpc.PluginAliases} {
			if _, err := kpc.ParseStore(map[string]string{plugin: text}); err == nil || !strings.Contains(err.Error(), plugin) {
				t.Errorf("%s = %q: got %v", plugin, text, err)
			}
		}
	}
}
