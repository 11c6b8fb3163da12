//go:build integration

package ingress

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/routing/compare"
	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/test/fixtures/enginetest"
)

// generator makes sets of Ingresses that get in each other's way, and requests for them. All its addresses are on loopback.
type generator struct {
	*rand.Rand

	// annotations are those to choose from. NS stands for the Ingress's namespace.
	annotations []string
	services    []string
	// authURL is the service that knows the sessions.
	authURL string
}

var (
	seed       = flag.Uint64("model-seed", 1, "The seed of the Ingresses and requests to which the models are held")
	namespaces = []string{"red", "blue"}
)

func newGenerator(t testing.TB, authURL string, annotations ...string) *generator {
	return &generator{
		Rand: rand.New(rand.NewPCG(*seed, uint64(len(t.Name())))), authURL: authURL,
		services: slices.Concat(enginetest.Services, enginetest.Services, []string{"gone"}),
		annotations: append([]string{
			"allowlist-source-range: 127.1.0.0/16", "whitelist-source-range: 127.1.0.0/16,127.2.0.5", "denylist-source-range: 127.1.1.0/24",
			"auth-type: basic|auth-secret: users", "auth-type: basic|auth-secret: gone", "auth-url: " + authURL,
			"satisfy: any|allowlist-source-range: 127.1.0.0/16|auth-type: basic|auth-secret: users", "proxy-body-size: 1k",
			"use-regex: true", "rewrite-target: /new", "rewrite-target: /new/$2", "rewrite-target: /$2",
			"permanent-redirect: https://elsewhere.example$request_uri",
			"app-root: /start", "server-alias: alias.example", "default admin",
		}, annotations...),
	}
}

func pick[T any](g *generator, options ...T) T { return options[g.IntN(len(options))] }

func (g *generator) ingresses() (made []*networkingv1.Ingress) {
	for i := range 6 + g.IntN(8) {
		namespace, lines := pick(g, namespaces...), []string(nil)
		for range g.IntN(3) {
			lines = append(lines, strings.Split(strings.ReplaceAll(pick(g, g.annotations...), "NS", namespace), "|")...)
		}
		all := strings.Join(lines, "\n")
		paths := []string{"/", "/", "/api", "/api/", "/api/metrics", "/admin", "/a", "/wp.login", "/.well-known/acme-challenge/t"}
		if strings.Contains(all, "use-regex") || strings.Contains(all, "$2") {
			paths = append(paths, "/app(/|$)(.*)", "/api(/|$)(.*)", "/v[0-9]+/([^/]+)/(.*)", "/[a-z]{3}$", "/(admin)(.*)")
		}
		rules := 1 + g.IntN(3)
		if strings.Contains(all, "default admin") && g.IntN(4) == 0 {
			rules = 0
		}
		for range rules {
			host := pick(g, "one.example", "one.example", "two.example", "www.three.example", "a.wild.example", "pay.wild.example", "*.wild.example", "")
			lines = append(lines, host+pick(g, paths...)+" "+pick(g, "Prefix", "Prefix", "Exact", "ImplementationSpecific")+" "+pick(g, g.services...))
		}
		made = append(made, enginetest.Ingress(fmt.Sprintf("%s/ingress%d", namespace, i), lines...))
	}
	return made
}

func (g *generator) requests(ingresses []*networkingv1.Ingress, count int) (requests []traffic.Request) {
	byHost := compare.PathsByHost(ingresses)
	byHost["192.0.2.1"] = []string{"/healthz"}
	hosts := slices.Sorted(maps.Keys(byHost))
	for range count {
		request := traffic.Request{HTTPS: g.IntN(2) == 0, Host: pick(g, hosts...)}
		request.Client = netip.MustParseAddr(pick(g, "127.1.0.5", "127.1.1.5", "127.2.0.5", "127.3.0.5"))
		request.Path = pick(g, byHost[request.Host]...)
		if g.IntN(10) == 0 {
			request.Path = pick(g, "/", "/x/..", "/.", "/%2F") + strings.Replace(request.Path, "a", "%61", 1)
		}
		if g.IntN(4) == 0 {
			request.Proxy = netip.MustParseAddr(pick(g, frontProxy, frontProxy, "127.1.0.9"))
		}
		request.Password, request.Certificate = pick(g, "", "red/users", "blue/users"), pick(g, "", "red/ca", "blue/ca")
		request.Session, request.BodyBytes = pick(g, "", g.authURL), pick[int64](g, 0, 0, 0, 1024, 1025, 2049)
		request.TLSVersion = pick(g, "", "", "", "", v1alpha1.TLS11, v1alpha1.TLS12)
		requests = append(requests, request)
	}
	return requests
}
