//go:build integration

package router_test

import (
	"fmt"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

const declaredText = `
resources:
  - type: frontend
    definition:
      name: web
      descr: Café, owner=nobody
      type: http
      status: active
      forwardfor: yes
      dontlognull: "yes"
      backend_serverpool: balanced
      a_extaddr:
        item:
          - extaddr: lan_ipv4
            extaddr_port: 8080
  - type: backend
    definition:
      name: balanced
      a_acl:
      server_timeout: 10800000
      retries: 3
      stats_password: stats-s3cret
    ha_servers:
      - {type: node-service, serviceName: balancer, servicePort: 443, definition: {status: active, weight: }}
  - type: backend
    definition: {name: nodes}
    ha_servers:
      - {type: node-service, serviceNamespace: shop, serviceName: ports, servicePort: web, definition: {status: active}}
      - {type: node-static, definition: {name: spare, status: backup, address: 192.0.2.99, port: 80}}
`

const web = pfsense.LANAddress + ":8080"

func (s *sandbox) putDeclared() {
	s.Helper()
	ports := harness.LoadBalancer("shop", "ports", "")
	ports.Spec = corev1.ServiceSpec{Type: corev1.ServiceTypeNodePort, Ports: []corev1.ServicePort{{Name: "web", Port: 80, NodePort: 30080}}}
	s.Put(declaring("infra", "web", declaredText), harness.LoadBalancer("infra", "balancer", "", "192.0.2.80"), ports)
	s.putNode("one", "192.0.2.21")
}

func (s *sandbox) waitServers(backend string, want ...string) {
	s.Helper()
	program.Eventually(s, func() error {
		var got []string
		table, _ := s.item(pfsense.Backends, backend)["ha_servers"].(map[string]any)
		rows, _ := table["item"].([]any)
		for _, row := range rows {
			server := row.(map[string]any)
			got = append(got, fmt.Sprintf("%s=%s:%s", server["name"], server["address"], server["port"]))
		}
		if !reflect.DeepEqual(got, want) {
			return fmt.Errorf("the backend %s has the servers %q, want %q", backend, got, want)
		}
		return nil
	})
}

func declared(s *sandbox) {
	installByHand(s.firewall)
	s.firewall.EditPackages(`$packages['acme'] = ['key' => 'kept']; $packages['haproxy']['ha_pools']['item'][0]['future'] = ['deep' => ['er' => 'kept']];`)
	handMade := s.firewall.Items(pfsense.Backends)
	s.putDeclared()
	s.Put(declaring("infra", "clash", "resources: [{type: backend, definition: {name: blue}}, {type: backend, definition: {name: own}}]"))
	s.connect(mirroring, func(spec *v1alpha1.RouterSpec) { spec.DryRun = true })
	operator := s.operate()
	s.waitStatus(func(status *v1alpha1.RouterStatus) bool {
		return status.PendingChanges == 4 && harness.HasCondition(status.Conditions, "Ready=True/DryRun")
	})
	preview := s.Command("plan")
	preview.Want(s, 2, "Router firewall (dry run)", "+ create backend balanced  ConfigMap/infra/web", "+ stats_password: (hidden)",
		"+ ha_servers: {address: 192.0.2.80, name: balancer, port: 443, status: active}", "! NameTaken backend/blue (ConfigMap/infra/clash)")
	if strings.Contains(preview.Stdout+s.Command("plan", "-o", "json").Stdout+operator.Output(), "s3cret") ||
		s.firewall.Saves()+s.firewall.HAProxyReloads() > 0 {
		s.Fatal("a dry run showed a password, or wrote")
	}

	s.edit(func(spec *v1alpha1.RouterSpec) { spec.DryRun = false })
	s.waitSettled(4, "NameTaken clash", "FlagIsOff web")
	s.waitAnswers(request{web, "any", "/", "balanced 192.0.2.80:443"})
	s.waitServers("nodes", "one=192.0.2.21:30080", "spare=192.0.2.99:80")
	frontend, backend := s.item(pfsense.Frontends, "web"), s.item(pfsense.Backends, "balanced")
	if frontend["forwardfor"] != nil || frontend["dontlognull"] != "yes" || backend["server_timeout"] != "10800000" ||
		frontend["descr"] != "portico/v1 owner=lab target=firewall for=ConfigMap/infra/web id="+ownership.Installation(s.router().UID)+
			" item=web -- Café, owner=nobody" {
		s.Fatalf("stored as %v and %v", frontend, backend)
	}
	if s.firewall.Saves() != 1 || s.firewall.HAProxyReloads() != 1 {
		s.Fatalf("%d saves and %d reloads", s.firewall.Saves(), s.firewall.HAProxyReloads())
	}

	// What the web interface adds when it saves is no drift, and neither is a copy made there.
	s.wantQuiet(func() {
		s.firewall.EditPackages(`$pools = &$packages['haproxy']['ha_pools']['item']; $i = array_search('balanced', array_column($pools, 'name'));
			$pools[$i]['id'] = '101'; $pools[$i]['ha_servers']['item'][0] += ['id' => '102', 'weight' => '']; $pools[] = ['name' => 'copy'] + $pools[$i];`)
		operator.Restart()
	})
	s.putNode("two", "2001:db8::22")
	s.Put(declaring("infra", "web", strings.Replace(declaredText, "retries: 3", "", 1)), harness.LoadBalancer("infra", "balancer", "", "192.0.2.81"))
	s.waitServers("nodes", "one=192.0.2.21:30080", "two=2001:db8::22:30080", "spare=192.0.2.99:80")
	s.waitAnswers(request{web, "any", "/", "balanced 192.0.2.81:443"})
	program.Eventually(s, func() error {
		if backend := s.item(pfsense.Backends, "balanced"); backend["retries"] != nil || backend["id"] != "101" {
			return fmt.Errorf("a dropped field must go, and an unknown one stay: %v", backend)
		}
		return nil
	})
	s.wantQuiet(func() {
		s.Put(harness.LoadBalancer("infra", "balancer", ""))
		s.waitSettled(4, "NameTaken clash", "FlagIsOff web", "NoAddress web")
	})

	byHand := handFrontend("by-hand", "http", "lan_ipv4", "8081")
	byHand["backend_serverpool"] = "nodes"
	s.firewall.AddItems(pfsense.Frontends, byHand)
	s.Delete(declaring("infra", "web", ""), declaring("infra", "clash", ""))
	s.waitSettled(1, "InUse web")
	if now := s.firewall.Items(pfsense.Backends); len(now) != 4 || !reflect.DeepEqual(now[:2], handMade) ||
		!strings.Contains(s.firewall.ConfigXML(), "<key>kept</key>") || strings.Contains(s.firewall.ConfigXML(), "email_mailers") {
		s.Fatalf("config.xml is:\n%s", s.firewall.ConfigXML())
	}
}

// offloading mirrors an Ingress on a declared primary that ends TLS and listens on both families, in one save.
func offloading(s *sandbox) {
	s.firewall.InstallHAProxy()
	s.Put(declaring("infra", "tls", `
resources:
  - type: frontend
    definition:
      name: tls
      type: http
      status: active
      a_extaddr:
        item:
          - {extaddr: lan_ipv4, extaddr_port: 443, extaddr_ssl: "yes"}
          - {extaddr: lan_ipv6, extaddr_port: 443, extaddr_ssl: "yes"}
  - type: backend
    definition: {name: six}
    ha_servers: [{type: node-service, serviceName: six, servicePort: 443}]`),
		harness.LoadBalancer("infra", "six", "", "2001:db8::80"),
		ingress("infra", "app", "app.example", "Prefix /app", "frontend=tls", "backend=six",
			`frontendDefinitionTemplate={"ssloffload": "yes", "name": "mine"}`))
	s.connect(mirroring)
	s.operate()
	s.waitSettled(3)
	const four, six, server = pfsense.LANAddress + ":443", "[" + pfsense.LANAddress6 + "]:443", "six 2001:db8::80:443"
	s.waitAnswers(request{four, "app.example", "/app", server}, request{six, "app.example", "/app/x", server}, request{six, "app.example", "/", refused})
	if s.item(pfsense.Frontends, "tls-infra-app-lab")["ssloffload"] != "yes" || s.firewall.Saves() != 1 {
		s.Fatalf("after %d saves, config.xml is:\n%s", s.firewall.Saves(), s.firewall.ConfigXML())
	}
	s.waitStatus(func(status *v1alpha1.RouterStatus) bool {
		return reflect.DeepEqual(status.Frontends[len(status.Frontends)-1].Addresses, []string{pfsense.LANAddress, pfsense.LANAddress6})
	})
}
