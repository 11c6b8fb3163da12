//go:build soak

package soak

import (
	"encoding/xml"
	"fmt"
	"regexp"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/soak/model"
)

// mirrored returns a claim's Ingress, whose one path is its address. So the model of names judges its frontend too.
func mirrored(claim *model.Claim, address string) *networkingv1.Ingress {
	ingress := harness.Ingress(claim.Namespace, claim.Object, claim.Host, address)
	ingress.Spec.Rules[0].HTTP = &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{
		Path: "/" + address, PathType: new(networkingv1.PathTypeExact),
		Backend: networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: "web", Port: networkingv1.ServiceBackendPort{Number: 80}}},
	}}}
	return ingress
}

// startMirror has a Router mirror the Ingresses to a firewall of its own. It trusts no namespace.
func (b *backend) startMirror() {
	const pool, server = "blue", "192.0.2.10"
	firewall, endpoint := b.startPackage()
	firewall.AddItems(pfsense.Backends, pfsense.Item{
		"name": pool, "ha_servers": pfsense.Table(pfsense.Item{"name": "one", "status": "active", "address": server, "port": "80"}),
	})
	b.onlyIngresses = true
	b.read = func() ([]model.Record, error) { return sharedFrontends(firewall.ConfigXML()) }
	b.add = func(host, address, mark string) {
		if mark != "" {
			mark += " item=" + host
		}
		firewall.AddItems(pfsense.Frontends, pfsense.Item{
			"name": host, "descr": mark, "status": "active", "secondary": "yes", "primary_frontend": "lan",
			"ha_acls": pfsense.Table(
				pfsense.Item{"name": host + "-host", "expression": "host_matches", "value": host},
				pfsense.Item{"name": host + "-path", "expression": "custom", "value": pathTest + address}),
			"a_actionitems": pfsense.Table(pfsense.Item{"action": "use_backend", "use_backendbackend": pool, "acl": host + "-host " + host + "-path"}),
		})
	}
	edit := func(address, code string) {
		firewall.EditPackages(fmt.Sprintf(`$fronts = &$packages['haproxy']['ha_backends']['item'];
			foreach ($fronts as $i => $front) { if (($front['ha_acls']['item'][1]['value'] ?? '') === '%s') { %s; break; } }`, pathTest+address, code))
		firewall.ApplyPackages()
	}
	b.change = func(_, from, to string) { edit(from, `$fronts[$i]['ha_acls']['item'][1]['value'] = '`+pathTest+to+`'`) }
	b.remove = func(_, from, _ string) { edit(from, `array_splice($fronts, $i, 1)`) }
	b.ready = func(wanted map[string][]string) error {
		for host, addresses := range wanted {
			if got := firewall.Get(pfsense.LANAddress+":80", host, "/"+addresses[0]); got != pool+" "+server+":80" {
				return fmt.Errorf("HAProxy answers %q for %s/%s", got, host, addresses[0])
			}
		}
		return b.routerReady(wanted)
	}
	b.putRouter(endpoint, &v1alpha1.RouterHAProxy{Ingresses: &v1alpha1.HAProxyIngresses{Frontends: []v1alpha1.HAProxyName{"lan"}, Backend: pool}})
}

const pathTest = "path,url_dec -m str /"

var hostPattern = regexp.MustCompile(`[a-z0-9-]+\.` + regexp.QuoteMeta(zone))

// sharedFrontends returns a record for each, with the host and the path that its ACLs test for.
func sharedFrontends(configXML string) (records []model.Record, err error) {
	var config struct {
		Frontends []struct {
			Name   string   `xml:"name"`
			Descr  string   `xml:"descr"`
			Status string   `xml:"status"`
			Tests  []string `xml:"ha_acls>item>value"`
			Pools  []string `xml:"a_actionitems>item>use_backendbackend"`
		} `xml:"installedpackages>haproxy>ha_backends>item"`
	}
	err = xml.Unmarshal([]byte(configXML), &config)
	for _, stored := range config.Frontends {
		tests := strings.Join(stored.Tests, " ")
		_, address, _ := strings.Cut(tests, pathTest)
		records = append(records, model.Record{
			Host: hostPattern.FindString(strings.ReplaceAll(tests, "[.]", ".")), Address: address,
			Rest: fmt.Sprintf("%s %s %s %s", stored.Name, stored.Status, stored.Pools, stored.Descr),
		})
	}
	return records, err
}
