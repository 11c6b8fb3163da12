//go:build integration

package router_test

import (
	"net/url"
	"reflect"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
)

// oddPaths gives HAProxy paths that mean something in haproxy.cfg, in PHP or in XML.
func oddPaths(s *sandbox) {
	installByHand(s.firewall)
	paths := []string{
		"/a b", `/"quoted`, "/it's", "/x#y", "/$HOME", "/${PATH}", `/back\slash`, "/x\n\tuse_backend green_ipvANY", "/{ always_true }",
		"/x -m beg /", "/x || TRUE", "/100%s", "/<&]]>", "/café", "/a+b", "/-f",
	}
	var details []string
	requests := []request{
		{lan, "odd.example", "/", refused}, {lan, "odd.example", "/a", refused}, {lan, "odd.example", "/x", refused}, {lan, "other.example", "/", refused},
	}
	for _, path := range paths {
		details = append(details, "Exact "+path)
		sent := (&url.URL{Path: path}).EscapedPath()
		requests = append(requests, request{lan, "odd.example", sent, blue}, request{lan, "odd.example", sent + "z", refused})
	}
	s.Put(ingress("shop", "odd", "odd.example", details...))
	s.connect(mirroring)
	s.operate()
	s.waitSettled(1)
	s.waitAnswers(requests...)
	if s.firewall.Restores() > 0 {
		s.Fatal("config.xml became unreadable")
	}
	s.wantQuiet(func() {})
}

const denyAdmin = `frontendDefinitionTemplate={"ha_acls": {"item": [{"name": "admin", "expression": "path_starts_with", "value": "/admin"}]},
	"a_actionitems": {"item": [{"action": "http-request_deny", "acl": "admin lan-infra-templated-lab-rule-0"}]}}`

func namespaces(s *sandbox) {
	installByHand(s.firewall)
	installTunnel(s.firewall)
	older := ingress("blog", "older", "blog.example", "Prefix /")
	s.Put(older, ingress("shop", "shop", "shop.example", "Prefix /"), ingress("infra", "templated", "infra.example", "Prefix /", denyAdmin))
	s.connect(mirroring)
	operator := s.operate()
	s.waitSettled(3)

	// The host stays with its holder even against an older Ingress, and across a restart.
	operator.Kill()
	older = ingress("blog", "older", "shop.example", "Prefix /login", "backend=green")
	elsewhere := ingress("blog", "elsewhere", "shop.example", "frontend=sni", "backend=tunnel")
	outward := ingress("blog", "outward", "blog.example", "frontend=wan")
	declared := declaring("blog", "declared", "resources: [{type: backend, definition: {name: mine}}]")
	s.Put(older, elsewhere, outward, declared,
		ingress("blog", "sharing", "shop.example", "Prefix /blog"),
		ingress("blog", "templated", "templated.example", denyAdmin),
		ingress("blog", "inward", "inward.example", "backend=firewall-gui"),
		ingress("blog", "hostless", "", "Prefix /"),
		ingress("blog", "wildcard", "*.example", "frontend=sni", "backend=tunnel"),
	)
	s.edit(func(spec *v1alpha1.RouterSpec) { spec.DeletionLimit = new(int32(5)) })
	operator.Start()
	s.waitSettled(4, "HostTaken older", "HostTaken elsewhere",
		"NotAllowed outward", "NotAllowed declared", "NotAllowed templated", "NotAllowed inward", "NotAllowed hostless")
	s.waitAnswers([]request{
		{lan, "shop.example", "/login", blue},
		{sni, "shop.example", "/", refused},
		{sni, "unnamed.example", "/", tunnel},
		{wan, "blog.example", "/", refused},
		{lan, "templated.example", "/", refused},
		{lan, "unnamed.example", "/", refused},
		{lan, "infra.example", "/", blue},
		{lan, "infra.example", "/admin", "403"},
		{lan, "shop.example", "/admin", blue},
	}...)
	s.WaitEvent(older, "HostTaken", "the namespace shop holds this host")
	s.WaitEvent(outward, "NotAllowed", "allowedFrontends")
	s.WaitEvent(declared, "NotAllowed", "trustedNamespaces")

	// The primary lan comes before sni, so this would have the backend expect plain HTTP.
	mixing := ingress("shop", "mixing", "mixing.example", "backend=tunnel")
	s.Put(mixing)
	s.WaitEvent(mixing, "FrontendUnusable", "one backend for HTTP")
	s.waitAnswers(request{sni, "unnamed.example", "/", tunnel})

	s.Delete(ingress("shop", "shop", ""))
	s.WaitEvent(older, "NameHeld", "portico approve router/firewall")
	s.waitCondition("DeletionsHeld=True")
	s.waitAnswers(request{lan, "shop.example", "/login", blue})
	s.Command("approve", "firewall", "--yes").Want(s, 0, "(1, id", "frontend/lan-shop-shop-lab")
	s.waitAnswers(request{lan, "shop.example", "/login", green})
}

const (
	badAction = `frontendDefinitionTemplate={"a_actionitems": {"item": [{"action": "custom", "customcustomaction": "no-such-keyword"}]}}`
	listening = `resources: [{type: frontend, definition: {name: extra, status: active, type: http, backend_serverpool: green,
  a_extaddr: {item: [{extaddr: lan_ipv4, extaddr_port: 8080}]}}}]`
)

func badObjects(s *sandbox) {
	installByHand(s.firewall)
	s.Put(ingress("infra", "turns-bad", "bad.example"))
	s.connect(mirroring)
	operator := s.operate()
	s.waitSettled(1)
	lastGood := s.item(pfsense.Frontends, "lan-infra-turns-bad-lab")

	operator.Kill()
	bad := ingress("infra", "turns-bad", "renamed.example", badAction)
	badBackend := declaring("infra", "bad-backend", "resources: [{type: backend, definition: {name: red, balance: no-such-algorithm}}]")
	s.Put(ingress("shop", "before", "before.example"), bad, badBackend, ingress("shop", "zafter", "after.example"),
		ingress("infra", "to-red", "red.example", "backend=red"),
		ingress("infra", "no-json", "json.example", "frontendDefinitionTemplate={"),
		ingress("infra", "no-primary", "primary.example", "frontend=missing"),
		declaring("infra", "no-yaml", "resources: ["),
	)
	s.Command("plan").Want(s, 2, "Rejected (Ingress/infra/turns-bad)", "+ create frontend lan-shop-before-lab", "2 to create")
	saves := s.firewall.Saves()
	operator.Start()
	problems := []string{
		"Rejected turns-bad", "Rejected bad-backend", "BackendNotFound to-red", "InvalidDefinition no-json", "FrontendUnusable no-primary",
		"InvalidDefinition no-yaml",
	}
	s.waitSettled(3, problems...)
	s.waitAnswers(request{lan, "before.example", "/", blue}, request{lan, "after.example", "/", blue}, request{lan, "bad.example", "/", blue})
	s.WaitEvent(bad, "Rejected", "unknown keyword 'no-such-keyword'")
	s.WaitEvent(badBackend, "Rejected", "balance")
	if now := s.item(pfsense.Frontends, "lan-infra-turns-bad-lab"); !reflect.DeepEqual(now, lastGood) || s.firewall.Saves() != saves+1 {
		s.Fatalf("after %d saves, the last good frontend is %v", s.firewall.Saves()-saves, now)
	}

	sharing := declaring("infra", "port-taken", strings.Replace(listening, "8080", "80", 1))
	s.Put(sharing)
	s.WaitEvent(sharing, "Rejected", "the frontend lan listens on "+lan)

	// Only a start shows that a port is taken.
	s.firewall.Occupy(pfsense.LANAddress + ":8080")
	s.Put(declaring("infra", "port-taken", listening))
	s.WaitEvent(sharing, "Rejected", "HAProxy does not start")
	s.waitSettled(3, append(problems, "Rejected port-taken")...)
	if s.item(pfsense.Frontends, "extra") != nil {
		s.Fatal("a frontend with which HAProxy cannot start is still saved")
	}
	s.wantQuiet(func() {})

	s.Put(ingress("infra", "turns-bad", "renamed.example"), declaring("infra", "port-taken", strings.Replace(listening, "8080", "8081", 1)))
	s.waitAnswers(request{lan, "renamed.example", "/", blue}, request{lan, "bad.example", "/", refused},
		request{pfsense.LANAddress + ":8081", "any", "/", green})

	// What is broken on the firewall is not the objects' fault.
	s.firewall.EditPackages(`$packages['haproxy']['ha_pools']['item'][0]['balance'] = 'by-hand';`)
	s.waitCondition("HAProxyReady=False/ConfigurationInvalid", "even without Portico's changes", "balance")
}
