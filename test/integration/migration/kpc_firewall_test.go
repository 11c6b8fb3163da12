//go:build integration

package migration_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/pfsense"
)

const (
	byKPC = "created by kpc - do not edit"

	lanBind = pfsense.LANAddress + ":80"
	tlsBind = pfsense.WANAddress + ":443"
	// What the backends answer.
	traefik = "traefik 192.0.2.80:80"
	legacy  = "legacy 192.0.2.11:80"
)

var dnsServices = []pfsense.Service{pfsense.Resolver, pfsense.Forwarder}

// kpcFirewall holds what kpc v0.5.14 writes for the installation in testdata, beside what a person and another cluster made.
func kpcFirewall(t *testing.T) *pfsense.Firewall {
	firewall := pfsense.Start(t, pfsense.Options{})
	for _, service := range dnsServices {
		firewall.AddHost(service, pfsense.Row{Host: "nas", Domain: "home.example", IP: "192.0.2.9", Descr: "by hand"})
		firewall.AddHost(service, pfsense.Row{Host: "theirs", Domain: "home.example", IP: "192.0.2.70", Descr: byKPC})
		firewall.AddHost(service, pfsense.Row{Host: "mqtt", Domain: "iot.example", IP: "192.0.2.80", Descr: byKPC})
		firewall.AddHost(service, pfsense.Row{Host: "http-80", Domain: "k8s", IP: pfsense.LANAddress, Descr: "HAProxy", Aliases: []pfsense.Alias{
			{Host: "www", Domain: "shop.example", Description: byKPC},
			{Host: "api", Domain: "shop.example", Description: byKPC},
			{Host: "admin", Domain: "shop.example", Description: byKPC},
			{Host: "status", Domain: "shop.example", Description: "by hand"},
		}})
	}
	firewall.AddHost(pfsense.Resolver, pfsense.Row{Host: "wiki", Domain: "home.example", IP: "192.0.2.80", Descr: byKPC})
	firewall.AddHost(pfsense.Resolver, pfsense.Row{Host: "gone", Domain: "home.example", IP: "192.0.2.80", Descr: byKPC})

	backend := func(name, server, address string) pfsense.Item {
		return pfsense.Item{
			"name": name, "balance": "leastconn", "monitor_uri": "",
			"ha_servers": pfsense.Table(pfsense.Item{"name": server, "status": "active", "address": address, "port": "80"}),
		}
	}
	primary := func(name, kind, address, port string) pfsense.Item {
		return pfsense.Item{"name": name, "type": kind, "status": "active", "a_extaddr": pfsense.Table(pfsense.Item{"extaddr": address, "extaddr_port": port})}
	}
	admin := kpcFrontend("http-80", "office-admin-lab", "traefik", hostAndPath("admin.shop.example", "/"))
	for table, first := range map[string]pfsense.Item{
		"ha_acls":       {"name": "private", "expression": "custom", "value": "path_beg /private"},
		"a_actionitems": {"action": "http-request_deny", "acl": "private"},
	} {
		admin[table] = pfsense.Table(first, admin[table].(pfsense.Item)["item"].([]pfsense.Item)[0])
	}
	offloading := primary("tls-443", "http", "wan_ipv4", "443")
	offloading["a_extaddr"] = pfsense.Table(pfsense.Item{"extaddr": "wan_ipv4", "extaddr_port": "443", "extaddr_ssl": "yes"})
	firewall.InstallHAProxy()
	firewall.AddItems(pfsense.Backends, backend("legacy", "one", "192.0.2.11"), backend("traefik", "traefik", "192.0.2.80"))
	firewall.AddItems(pfsense.Frontends,
		offloading, primary("http-80", "http", "lan_ipv4", "80"), admin,
		kpcFrontend("http-80", "shop-www-lab", "traefik", hostAndPath("www.shop.example", "/")),
		kpcFrontend("http-80", "shop-api-lab", "legacy", hostAndPath("api.shop.example", "/v1")),
		kpcFrontend("tls-443", "shop-api-lab", "legacy", hostAndPath("api.shop.example", "/v1")),
		kpcFrontend("http-80", "shop-www-other", "legacy", hostAndPath("other.shop.example", "/")))

	neighbor := func(address string) pfsense.Item {
		return pfsense.Item{
			"peer": address, "descr": "kpc-" + address, "peergroup": "metallb", "sendcommunity": "disabled",
			"password": "hush-bgp", "password_type": "frr", "updatesource": "",
		}
	}
	firewall.InstallFRR()
	firewall.AddItems(pfsense.Neighbors, pfsense.Item{"peer": "metallb", "asnum": "64501"}, neighbor("192.0.2.21"), neighbor("2001:db8::22"),
		neighbor("192.0.2.71"))
	return firewall
}

func hostAndPath(host, path string) string {
	return fmt.Sprintf("hdr(host) -m reg -i ^%s(:[0-9]+)?$ path -m beg %s", regexp.QuoteMeta(host), path)
}

func kpcFrontend(primary, ingress, backend, test string) pfsense.Item {
	name := primary + "-" + ingress
	return pfsense.Item{
		"name": name, "desc": byKPC, "status": "active", "secondary": "yes", "primary_frontend": primary,
		"ha_acls":       pfsense.Table(pfsense.Item{"name": name + "-rule-0", "expression": "custom", "value": test}),
		"a_actionitems": pfsense.Table(pfsense.Item{"action": "use_backend", "use_backendbackend": backend, "acl": name + "-rule-0"}),
	}
}

// serving returns a check of all that the firewall's users rely on.
func serving(firewall *pfsense.Firewall) func() error {
	onBoth := []string{"nas.home.example A 192.0.2.9", "theirs.home.example A 192.0.2.70", "mqtt.iot.example A 192.0.2.80"}
	for _, host := range strings.Fields("www api admin status") {
		onBoth = append(onBoth, host+".shop.example A "+pfsense.LANAddress)
	}
	request := func(get func(bind, host, path string) string, bind, host, path, want string) error {
		if got := get(bind, host, path); got != want {
			return fmt.Errorf("%s%s at %s gave %q, want %q", host, path, bind, got, want)
		}
		return nil
	}
	return func() error {
		return errors.Join(
			answering(firewall.ResolverAddress, onBoth...)(), answering(firewall.ForwarderAddress, onBoth...)(),
			answering(firewall.ResolverAddress, "wiki.home.example A 192.0.2.80", "gone.home.example A 192.0.2.80")(),
			request(firewall.Get, lanBind, "www.shop.example", "/cart", traefik),
			request(firewall.Get, lanBind, "api.shop.example", "/v1/orders", legacy),
			request(firewall.GetTLS, tlsBind, "api.shop.example", "/v1", legacy),
			request(firewall.Get, lanBind, "admin.shop.example", "/", traefik),
			request(firewall.Get, lanBind, "admin.shop.example", "/private", "403"),
			request(firewall.Get, lanBind, "other.shop.example", "/", legacy),
			request(firewall.Get, lanBind, "wiki.home.example", "/", pfsense.Refused),
		)
	}
}

// configuration is config.xml as "ITEM FIELD" and value. Like pfSense, it takes an empty field for a missing one.
type configuration map[string]string

// keptLists finds the lists that configurationOf reads row by row, and the note of the last save.
var keptLists = regexp.MustCompile(`(?s)\s*(<hosts>.*?</hosts>|<ha_backends>.*</ha_backends>|<ha_pools>.*</ha_pools>|` +
	`<frrbgpneighbors>.*</frrbgpneighbors>|<revision>.*</revision>)`)

func configurationOf(firewall *pfsense.Firewall) configuration {
	found := configuration{"other settings": keptLists.ReplaceAllString(firewall.ConfigXML(), "")}
	for _, service := range dnsServices {
		for _, row := range firewall.Rows(service) {
			item := string(service) + "/" + row.Name()
			found[item+" ip"] += row.IP // A second row of the name would show.
			found[item+" descr"] = row.Descr
			for _, alias := range row.Aliases {
				found[item+" alias:"+alias.Host] = alias.Description
			}
		}
	}
	for kind, list := range map[string]pfsense.List{"frontend": pfsense.Frontends, "backend": pfsense.Backends, "neighbor": pfsense.Neighbors} {
		for position, row := range firewall.Items(list) {
			row["position"] = position
			name, named := row["name"]
			if !named {
				name = row["peer"]
			}
			for field, value := range row {
				found[fmt.Sprintf("%s/%s %s", kind, name, field)] = fmt.Sprint(value)
			}
		}
	}
	return found
}
