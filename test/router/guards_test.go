package router_test

import (
	"net/url"
	"reflect"
	"strings"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/harness"
	"github.com/portico-k8s/portico/test/pfsense"
)

// oddPaths gives HAProxy paths that mean something in haproxy.cfg, in PHP or in XML.
func oddPaths(s *site) {
	installByHand(s.firewall)
	paths := []string{
		"/a b", `/"quoted`, "/it's", "/x#y", "/$HOME", "/${PATH}", `/back\slash`, "/x\n\tuse_backend green_http", "/{ always_true }",
		"/x -m beg /", "/x || TRUE", "/100%s", "/<&]]>", "/café", "/a+b", "/-f",
	}
	var details []string
	requests := []request{{lan, "odd.example", "/", refused}, {lan, "odd.example", "/a", refused}, {lan, "odd.example", "/x", refused}, {lan, "other.example", "/", refused}}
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

func namespaces(s *site) {
	installByHand(s.firewall)
	older := ingress("blog", "older", "blog.example", "Prefix /")
	s.Put(older, ingress("shop", "shop", "shop.example", "Prefix /"), ingress("infra", "templated", "infra.example", "Prefix /", denyAdmin))
	s.connect(mirroring)
	operator := s.operate()
	s.waitSettled(3)

	// The host stays with its holder even against an older Ingress, and across a restart.
	operator.Kill()
	older = ingress("blog", "older", "shop.example", "Prefix /login", "backend=green")
	elsewhere := ingress("blog", "elsewhere", "shop.example", "frontend=sni")
	outward := ingress("blog", "outward", "blog.example", "frontend=wan")
	declared := declaring("blog", "declared", "resources: [{type: backend, definition: {name: mine}}]")
	s.Put(older, elsewhere, outward, declared,
		ingress("blog", "sharing", "shop.example", "Prefix /blog"),
		ingress("blog", "templated", "templated.example", denyAdmin),
		ingress("blog", "inward", "inward.example", "backend=firewall-gui"),
		ingress("blog", "hostless", "", "Prefix /"),
		ingress("blog", "wildcard", "*.example", "frontend=sni"),
	)
	s.edit(func(spec *v1alpha1.RouterSpec) { spec.DeletionLimit = new(int32(5)) })
	operator.Start()
	s.waitSettled(4, "HostTaken older", "HostTaken elsewhere",
		"NotAllowed outward", "NotAllowed declared", "NotAllowed templated", "NotAllowed inward", "NotAllowed hostless")
	s.waitAnswers([]request{
		{lan, "shop.example", "/login", blue},
		{sni, "shop.example", "/", refused},
		{sni, "unnamed.example", "/", blue},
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

	s.Delete(ingress("shop", "shop", ""))
	s.waitAnswers(request{lan, "shop.example", "/login", green})
}

const (
	badAction = `frontendDefinitionTemplate={"a_actionitems": {"item": [{"action": "custom", "customcustomaction": "no-such-keyword"}]}}`
	listening = `resources: [{type: frontend, definition: {name: extra, status: active, type: http, backend_serverpool: green,
  a_extaddr: {item: [{extaddr: lan_ipv4, extaddr_port: 8080}]}}}]`
)

func badObjects(s *site) {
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
	problems := []string{"Rejected turns-bad", "Rejected bad-backend", "BackendNotFound to-red", "InvalidDefinition no-json", "FrontendUnusable no-primary", "InvalidDefinition no-yaml"}
	s.waitSettled(3, problems...)
	s.waitAnswers(request{lan, "before.example", "/", blue}, request{lan, "after.example", "/", blue}, request{lan, "bad.example", "/", blue})
	s.WaitEvent(bad, "Rejected", "unknown keyword 'no-such-keyword'")
	s.WaitEvent(badBackend, "Rejected", "balance")
	if now := s.item(pfsense.Frontends, "lan-infra-turns-bad-lab"); !reflect.DeepEqual(now, lastGood) || s.firewall.Saves() != saves+1 {
		s.Fatalf("after %d saves, the last good frontend is %v", s.firewall.Saves()-saves, now)
	}

	// Only a start shows that a port is taken.
	s.firewall.Occupy(pfsense.LANAddress + ":8080")
	s.Put(declaring("infra", "port-taken", listening))
	s.waitSettled(3, append(problems, "Rejected port-taken")...)
	if s.item(pfsense.Frontends, "extra") != nil {
		s.Fatal("a frontend with which HAProxy cannot start is still saved")
	}
	s.wantQuiet(func() {})

	s.Put(ingress("infra", "turns-bad", "renamed.example"), declaring("infra", "port-taken", strings.Replace(listening, "8080", "8081", 1)))
	s.waitAnswers(request{lan, "renamed.example", "/", blue}, request{lan, "bad.example", "/", refused}, request{pfsense.LANAddress + ":8081", "any", "/", green})

	// What is broken on the firewall is not the objects' fault.
	s.firewall.EditPackages(`$packages['haproxy']['ha_pools']['item'][0]['balance'] = 'by-hand';`)
	s.waitCondition("HAProxyReady=False/ConfigurationInvalid", "even without Portico's changes", "balance")
}

func packageStates(s *site) {
	s.Put(ingress("shop", "shop", "shop.example"))
	s.putNode("one", "192.0.2.21")
	s.connect(mirroring, peering)
	operator := s.Operate("--parts=dns")
	s.waitCondition("Ready=False/PartDisabled", "--parts")
	operator.Kill()

	s.Operate("--parts=dns,router", "--resync=500ms")
	s.waitCondition("HAProxyReady=False/PackageMissing", "Package Manager")
	s.waitCondition("BGPReady=False/PackageMissing", "frr")
	s.Command("plan").Want(s, 1, "the package haproxy is not installed")

	s.firewall.InstallFRR()
	s.waitCondition("BGPReady=False/InvalidSpec", `no peer group "metallb"`)
	s.firewall.AddItems(pfsense.Neighbors, peerGroup)
	s.waitCondition("BGPReady=True") // One package does not wait for the other.
	s.waitCondition("Ready=False/PackageMissing")

	installByHand(s.firewall)
	s.waitSettled(2)
	s.firewall.StopHAProxy()
	s.waitCondition("HAProxyReady=False/NotServed", "not running")
	s.firewall.EditPackages(`unset($packages['haproxy']['enable']); $packages['frrglobalraw']['config'] = [['frr' => 'IQ==']];`)
	s.waitCondition("HAProxyReady=False/ServiceDisabled", "Services > HAProxy")
	s.waitCondition("BGPReady=False/ServiceDisabled", "raw configuration")

	s.edit(func(spec *v1alpha1.RouterSpec) { spec.HAProxy, spec.BGP = nil, nil })
	s.waitStatus(func(status *v1alpha1.RouterStatus) bool {
		return len(status.Conditions) == 1 && harness.HasCondition(status.Conditions, "Ready=True/LoggedIn") && status.Items == 0 && status.Frontends == nil
	})
	if s.item(pfsense.Neighbors, "192.0.2.21") == nil {
		s.Fatal("dropping spec.bgp removed the neighbour")
	}
}

func failedWrites(s *site) {
	installByHand(s.firewall)
	installPeerGroup(s.firewall)
	s.connect(mirroring, peering)
	operator := s.operate()
	s.waitSettled(0)
	for i, fault := range []pfsense.Fault{pfsense.FailApply, pfsense.FailSave, pfsense.LoseSave, pfsense.Garbage} {
		name, reloads := strings.ToLower(string(fault)), s.firewall.HAProxyReloads()
		s.firewall.InjectFault(fault)
		s.Put(ingress("shop", name, name+".example"))
		s.waitAnswers(request{lan, name + ".example", "/", blue})
		s.waitSettled(int32(i + 1))
		if got := s.firewall.HAProxyReloads() - reloads; got != 1 {
			s.Fatalf("%s led to %d reloads", fault, got)
		}
	}
	s.firewall.InjectFault(pfsense.FailApply)
	s.putNode("one", "192.0.2.21")
	s.waitSettled(5)
	if !strings.Contains(s.firewall.File("frr/frr.conf"), "neighbor 192.0.2.21 activate") {
		s.Fatal("frr.conf was not written again")
	}

	// A reload that fails for a while is still owed after a restart, when there is nothing left to save.
	s.firewall.Occupy(pfsense.LANAddress + ":81")
	s.firewall.EditPackages(`$packages['haproxy']['ha_backends']['item'][1]['a_extaddr']['item'][] = ['extaddr' => 'lan_ipv4', 'extaddr_port' => '81'];`)
	s.Put(ingress("shop", "owed", "owed.example"))
	s.waitCondition("Ready=False/NotServed", "is saved, but HAProxy does not start")
	operator.Kill()
	s.firewall.EditPackages(`array_pop($packages['haproxy']['ha_backends']['item'][1]['a_extaddr']['item']);`)
	s.Command("plan").Want(s, 2, "repair: haproxy")
	saves := s.firewall.Saves()
	operator.Start()
	s.waitAnswers(request{lan, "owed.example", "/", blue})
	s.waitSettled(6)
	if s.firewall.Saves() != saves {
		s.Fatal("the repair saved")
	}
}
