//go:build soak

package soak

import (
	"encoding/xml"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/soak/model"
)

// Each claim also declares an HAProxy backend, named host_object, with its address as the one server.
// So the model of names judges those too.
const objectSeparator = "_"

// startHAProxy gives the part router a firewall of its own.
func (b *backend) startHAProxy() {
	firewall, endpoint := b.startPackage()
	b.read = func() ([]model.Record, error) { return haproxyBackends(firewall.ConfigXML()) }
	b.add = func(host, address, mark string) {
		if mark != "" { // This Router mirrors no Ingress, which alone would keep it off an Ingress's item.
			mark = strings.Replace(mark, "Ingress/", "ConfigMap/", 1) + " item=" + host
		}
		firewall.AddItems(pfsense.Backends, pfsense.Item{
			"name": host, "descr": mark, "ha_servers": pfsense.Table(pfsense.Item{"name": "one", "address": address, "port": "80"}),
		})
	}
	edit := func(address, code string) {
		firewall.EditPackages(fmt.Sprintf(`$pools = &$packages['haproxy']['ha_pools']['item'];
			foreach ($pools as $i => $pool) { if ($pool['ha_servers']['item'][0]['address'] === '%s') { %s; break; } }`, address, code))
	}
	b.change = func(_, from, to string) { edit(from, `$pools[$i]['ha_servers']['item'][0]['address'] = '`+to+`'`) }
	b.remove = func(_, from, _ string) { edit(from, `array_splice($pools, $i, 1)`) }
	b.ready = b.routerReady
	b.putRouter(endpoint, &v1alpha1.RouterHAProxy{TrustedNamespaces: []string{appsNamespace}, Declared: &v1alpha1.HAProxyDeclared{}})
}

// startPackage returns a firewall whose HAProxy has the primary frontend lan.
func (b *backend) startPackage() (*pfsense.Firewall, *v1alpha1.RouterEndpoint) {
	firewall, endpoint := b.startFirewall()
	firewall.InstallHAProxy()
	firewall.AddItems(pfsense.Frontends, pfsense.Item{ // HAProxy does not start without one.
		"name": "lan", "status": "active", "type": "http", "a_extaddr": pfsense.Table(pfsense.Item{"extaddr": "lan_ipv4", "extaddr_port": "80"}),
	})
	return firewall, endpoint
}

func (b *backend) putRouter(endpoint *v1alpha1.RouterEndpoint, haproxy *v1alpha1.RouterHAProxy) {
	b.Put(&v1alpha1.Router{ObjectMeta: metav1.ObjectMeta{Name: b.name}, Spec: v1alpha1.RouterSpec{
		PfSense: endpoint, Owner: "homelab", DeleteAfter: harness.Duration(deleteAfter), DeletionLimit: new(int32(deletionLimit)),
		BurstLimit: new(intstr.FromString(burstLimit)), HAProxy: haproxy,
	}})
}

func (b *backend) routerReady(wanted map[string][]string) error {
	var router v1alpha1.Router
	if err := b.Client.Get(b.ctx, client.ObjectKey{Name: b.name}, &router); err != nil {
		return err
	}
	items := 0
	for _, addresses := range wanted {
		items += len(addresses)
	}
	if status := router.Status; !harness.HasCondition(status.Conditions, "Ready=True") || int(status.Items) != items {
		return fmt.Errorf("its status is %+v, want Ready with %d items", status, items)
	}
	return nil
}

func haproxyBackends(configXML string) (records []model.Record, err error) {
	var config struct {
		Backends []struct {
			Name      string   `xml:"name"`
			Descr     string   `xml:"descr"`
			Addresses []string `xml:"ha_servers>item>address"`
		} `xml:"installedpackages>haproxy>ha_pools>item"`
	}
	err = xml.Unmarshal([]byte(configXML), &config)
	for _, stored := range config.Backends {
		host, _, _ := strings.Cut(stored.Name, objectSeparator)
		records = append(records, model.Record{Host: host, Address: strings.Join(stored.Addresses, ","), Rest: stored.Descr})
	}
	return records, err
}

func (c *claimant) declaration() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: appsNamespace, Name: c.name, Labels: map[string]string{"pfsense.org/type": "declarative"},
	}}
}

func (o *objects) declare(c *claimant) {
	name := c.claim.Host
	if strings.HasPrefix(name, oursPrefix) { // The others are to collide with what is on the firewall.
		name += objectSeparator + c.name
	}
	o.admin(func(api client.Client) error {
		configMap := c.declaration()
		_, err := controllerutil.CreateOrUpdate(o.ctx, api, configMap, func() error {
			configMap.Data = map[string]string{"data": fmt.Sprintf(
				"resources: [{type: backend, definition: {name: %s}, ha_servers: [{type: node-static, definition: {name: one, address: %s, port: 80}}]}]",
				name, c.address)}
			return nil
		})
		return err
	})
}
