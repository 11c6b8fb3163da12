//go:build integration

package router_test

import (
	"reflect"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
)

func routing(s *sandbox) {
	installByHand(s.firewall)
	installTunnel(s.firewall)
	withDefault := ingress("shop", "with-default", "default.example", "Prefix /a")
	withDefault.Spec.DefaultBackend = someService()
	s.Put(
		// The broader rules are the older ones, so their frontends come first.
		ingress("infra", "any-host", "", "Prefix /", "frontend=wan"),
		ingress("shop", "wildcard", "*.apps.example", "Prefix /", "frontend=lan, lan"),
		ingress("shop", "wildcard-tls", "*.apps.example", "Prefix /", "frontend=sni", "backend=tunnel"),
		ingress("shop", "front", "shop.example", "Prefix /", "Prefix /api/public"),
		ingress("shop", "api", "shop.example", "Prefix /api/", "backend=green"),
		ingress("shop", "health", "shop.example", "Exact /api/health"),
		ingress("blog", "exact", "blog.apps.example", "Prefix /posts", "Exact /feed", "backend=green"),
		ingress("blog", "exact-tls", "blog.apps.example", "Prefix /posts", "frontend=sni", "backend=tunnel"),
		ingress("infra", "named", "named.example", "Prefix /only", "frontend=wan,lan", "backend=green"),
		ingress("shop", "regex", "regex.example", "ImplementationSpecific /v1(/|$)(.*)", "ImplementationSpecific /files?/.*"),
		ingress("shop", "off", "off.example", "enabled=false"),
		withDefault,
	)
	s.connect(mirroring)
	s.operate()
	s.waitSettled(12)
	s.waitAnswers([]request{
		{lan, "shop.example", "/", blue},
		{lan, "SHOP.Example:8080", "/cart", blue},
		{lan, "shop.example.", "/", blue},
		{lan, "shop.example", "/api", green},
		{lan, "shop.example", "/api/", green},
		{lan, "shop.example", "/api/orders?x=1", green},
		{lan, "shop.example", "/%61pi/orders", green},
		{lan, "shop.example", "/apiary", blue},
		{lan, "shop.example", "/API", blue},
		{lan, "shop.example", "/api/public/x", blue},
		{lan, "shop.example", "/api/publicity", green},
		{lan, "shop.example", "/api/health", blue},
		{lan, "shop.example", "/api/health/", green},

		{lan, "one.apps.example", "/x", blue},
		{lan, "two.one.apps.example", "/", refused},
		{lan, "apps.example", "/", refused},
		{lan, "blog.apps.example", "/posts/1", green},
		{lan, "blog.apps.example", "/feed", green},
		{lan, "blog.apps.example", "/feed/", refused},
		{lan, "blog.apps.example", "/admin", refused},
		{lan, "blog.apps.example", "/posts/../admin", refused},
		{lan, "blog.apps.example", "/posts/%2e%2E%2fadmin", refused},
		{lan, "blog.apps.example", "/posts/..more", green},

		{lan, "default.example", "/elsewhere", blue},
		{lan, "regex.example", "/v1/x", blue},
		{lan, "regex.example", "/file/x", blue},
		{lan, "regex.example", "/v2", refused},
		{lan, "off.example", "/", refused},
		{lan, "shopxexample", "/", refused},
		{lan, "shop.example.org", "/", refused},
		{lan, "other.example,shop.example", "/", refused},
		{lan, "path.beg.example", "/", refused}, // kpc's ACL lets this one in.

		{wan, "whatever.example", "/x", blue},
		{wan, "named.example", "/only", green},
		{lan, "named.example", "/only", green},
		{wan, "named.example", "/other", refused},

		{sni, "one.apps.example", "/", tunnel},
		{sni, "Blog.apps.example", "/admin", tunnel},
		{sni, "two.one.apps.example", "/", refused},
		{sni, "one.apps.example.org", "/", refused},
		{sni, "shop.example", "/", refused},
	}...)

	want := []v1alpha1.PrimaryFrontend{
		{Name: "lan", Type: "http", Addresses: []string{pfsense.LANAddress}, Binds: []string{lan}},
		{Name: "sni", Type: "https", Addresses: []string{pfsense.WANAddress}, Binds: []string{sni}},
		{Name: "wan", Type: "http", Addresses: []string{pfsense.WANAddress}, Binds: []string{wan}},
	}
	if got := s.router().Status.Frontends; !reflect.DeepEqual(got, want) {
		s.Fatalf("the status has the frontends %+v", got)
	}
	s.Command("plan").Want(s, 0, "Router firewall\n  No changes.")

	// An address that comes and goes is no change to HAProxy.
	s.wantQuiet(func() {
		for _, points := range [][]networkingv1.IngressLoadBalancerIngress{{{IP: "192.0.2.80"}}, nil, {{IP: "192.0.2.81"}}} {
			withDefault.Status.LoadBalancer.Ingress = points
			s.Put(withDefault)
		}
	})

	s.Delete(ingress("blog", "exact", ""), ingress("blog", "exact-tls", ""), ingress("shop", "api", ""))
	s.waitSettled(9)
	s.waitAnswers(request{lan, "blog.apps.example", "/admin", blue}, request{lan, "shop.example", "/api", blue})
}
