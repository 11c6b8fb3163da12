//go:build simulate

package simulate

import (
	"crypto/rand"
	"strings"

	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/soak/garbage"
	"github.com/portico-k8s/portico/test/soak/model"
)

const (
	xmlrpcFault = "<methodResponse><fault><value><struct><member><name>faultCode</name><value><int>1</int></value></member>" +
		"<member><name>faultString</name><value><string>" + garbage.Echo + "</string></value></member></struct></value></fault></methodResponse>"
	// reloadOwed names a row on OPNsense that is only a note, which any installation may settle.
	reloadOwed = "portico-pending.invalid"
)

// overrides returns the records of a row whose addresses are a list with commas.
func overrides(name, addresses, description string) (records []model.Record) {
	for address := range strings.SplitSeq(addresses, ",") {
		records = append(records, stored(name, typeOf(address), address, description))
	}
	return records
}

// withAddress returns such a list with another IPv4 address, or with nothing none.
func withAddress(addresses, address string) string {
	kept := strings.Fields(address)
	for other := range strings.SplitSeq(addresses, ",") {
		if typeOf(other) != "A" {
			kept = append(kept, other)
		}
	}
	return strings.Join(kept, ",")
}

// startPfSense takes the Forwarder, which has a row for each address, in a third of its worlds.
func startPfSense(b *backend) {
	firewall, password := &pfsense.Model{}, rand.Text()
	service := pick(b.random("service"), []pfsense.Service{pfsense.Resolver, pfsense.Resolver, pfsense.Forwarder})
	b.configure("pfsense: {url: $url, $secret, $timeout}", appliance.ServePlain(b.network, firewall),
		map[string]string{"username": "portico", "password": password}, password, basic("portico", password))
	b.router, b.spec, b.complaint = b.spec, "router: {name: "+b.name+", service: "+string(service)+"}", xmlrpcFault
	b.spell = func(body []byte) string { return string(pfsense.InputOf(body)) }
	b.read = func() (records []model.Record) {
		for _, row := range firewall.Hosts(service) {
			records = append(records, overrides(row.Name, row.IP, row.Descr)...)
		}
		return records
	}
	firewall.SetHost(service, rivalHost, b.handAddress(), b.rivalMark("Ingress"))
	b.set = func(host, address string) {
		for _, row := range firewall.Hosts(service) {
			if row.Name == host {
				address = withAddress(row.IP, address)
			}
		}
		firewall.SetHost(service, host, address, "")
	}
	b.remove = func(host string) { b.set(host, "") }
}

func startDnsmasq(b *backend) {
	firewall := opnsense.StartInProcess(b, opnsense.Current, opnsense.Dnsmasq)
	b.useOPNsense(firewall, "Forwarder")
	b.read = func() (records []model.Record) {
		for _, row := range firewall.Rows() {
			if row.Name() != reloadOwed {
				records = append(records, overrides(row.Name(), row["ip"], row.Description())...)
			}
		}
		return records
	}
	firewall.AddHost(rivalHost, b.handAddress(), b.rivalMark("Ingress"))
	b.set = func(host, address string) {
		switch rows := firewall.Named(host); {
		case len(rows) == 0:
			firewall.AddHost(host, address, "")
		case withAddress(rows[0]["ip"], address) == "":
			firewall.RemoveHost(rows[0].ID())
		default:
			firewall.EditHost(rows[0].ID(), firewall.AddressFields(withAddress(rows[0]["ip"], address)))
		}
		firewall.Apply()
	}
	b.remove = func(host string) { b.set(host, "") }
}
