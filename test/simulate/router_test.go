//go:build simulate

package simulate

import (
	"crypto/rand"

	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/soak/model"
)

// packages are pfSense's HAProxy and FRR. A backend counts as a name with its server's address, and a neighbour as its own name.
var packages = system{name: "pfsense", start: startPackages, types: "A", private: true, conditional: true}

func (in *installation) addRouter() { in.addBackend(packages) }

func startPackages(b *backend) {
	firewall, password := &pfsense.Model{}, rand.Text()
	b.configure("pfsense: {url: $url, $secret, $timeout}, haproxy: {trustedNamespaces: [shop, blog], declared: {}, "+mirrorSpec+"}, bgp: {peerGroup: metallb}",
		appliance.ServePlain(b.network, firewall), map[string]string{"username": "portico", "password": password}, password, basic("portico", password))
	b.complaint = xmlrpcFault
	b.read = func() (records []model.Record) {
		for _, one := range firewall.Items() {
			if one.Row.Text("secondary") == "yes" {
				records = append(records, mirroredRecord(one.Row))
				continue
			}
			address := one.Name
			if servers := one.Row["ha_servers"].Rows; len(servers) > 0 {
				address = servers[0].Text("address")
			}
			records = append(records, stored(one.Name, "A", address, one.Row.Text("descr")))
		}
		return records
	}
	firewall.Edit(item.Key{Kind: item.Neighbor, Name: "metallb"}, item.Row{})
	prepareMirror(firewall)
	b.set = func(host, address string) {
		row := item.RowOf(map[string]string{"name": host})
		if host == contestedHost {
			row.Set("descr", b.rivalMark("ConfigMap")+" item="+host)
		}
		row.Append("ha_servers", item.RowOf(map[string]string{"name": "one", "address": address, "port": "80"}))
		firewall.Edit(item.Key{Kind: item.Backend, Name: host}, row)
	}
	b.remove = func(host string) { firewall.Edit(item.Key{Kind: item.Backend, Name: host}, nil) }
}
