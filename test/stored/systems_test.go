package stored

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/azure"
	"github.com/portico-k8s/portico/test/fixtures/cloudflare"
	"github.com/portico-k8s/portico/test/fixtures/google"
	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/pihole"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/fixtures/route53"
	"github.com/portico-k8s/portico/test/fixtures/webhook"
)

const zone = "home.example"

// system is a running backend, whose content is one file of a set of samples.
type system struct {
	// manifests connect Portico to it.
	manifests string
	// url is set where it names a ledger.
	url    string
	dump   func() []byte
	load   func(sample []byte)
	writes func() int
}

// standIns need only Go. They are by the name of their sample.
var standIns = map[string]func(*testing.T) system{
	"cloudflare.json": func(t *testing.T) system {
		server := cloudflare.Start(t, zone)
		manifests := withSecret("cloudflare", fmt.Sprintf("url: %q", server.URL), map[string]string{"apiToken": server.Token})
		return listed(t, manifests, server.Writes, server.Records, func(row cloudflare.Record) { server.Add(row) })
	},
	"webhook.json": func(t *testing.T) system {
		server := webhook.Start(t, zone, webhook.Quirks{})
		manifests := target("webhook", fmt.Sprintf("webhook: {url: %q}", server.URL))
		return listed(t, manifests, server.Writes, server.Endpoints, func(row webhook.Endpoint) { server.Put(row) })
	},
	"route53.json": func(t *testing.T) system {
		server := route53.Start(t, zone)
		login := map[string]string{"accessKeyID": server.AccessKeyID, "secretAccessKey": server.SecretAccessKey}
		manifests := withSecret("route53", fmt.Sprintf("endpoint: %q", server.URL), login)
		return listed(t, manifests, server.Writes, server.Sets, func(set route53.Set) { server.Put(set) })
	},
	"azure.json": func(t *testing.T) system {
		server := azure.Start(t, azure.Options{Zones: []string{zone}})
		fields := fmt.Sprintf("subscriptionID: %s, resourceGroup: %s, endpoint: %q", azure.SubscriptionID, azure.ResourceGroup, server.URL)
		return listed(t, withSecret("azure", fields, server.Login()), server.Writes, server.Sets, server.Put)
	},
	"google.json": func(t *testing.T) system {
		server := google.Start(t, google.Options{Zones: []google.Zone{{Name: "home", Domain: zone}}})
		manifests := withSecret("google", fmt.Sprintf("endpoint: %q", server.URL), google.Login(server.URL))
		return listed(t, manifests, server.Writes, func() []google.Set { return server.Sets("home") }, server.Put)
	},
	"pihole.json": func(t *testing.T) system {
		server := pihole.Start(t, zone)
		manifests := withSecret("pihole", fmt.Sprintf("url: %q", server.URL), map[string]string{"password": server.Password, "ca.crt": string(server.CA)})
		started := listed(t, manifests, server.Writes, func() []string { return server.State().Hosts }, func(line string) {
			server.Edit(func(state *pihole.State) { state.Hosts = append(state.Hosts, line) })
		})
		started.url = server.URL
		return started
	},
	"pfsense.xml": func(t *testing.T) system {
		model := &pfsense.Model{}
		server := httptest.NewTLSServer(model)
		t.Cleanup(server.Close)
		return system{manifests: pfSenseRouter(server.URL, "admin", "any"), writes: model.Saves, load: func(sample []byte) {
			for key, row := range itemsIn(t, sample) {
				model.Edit(key, row)
			}
		}}
	},
	"opnsense-unbound.json": func(t *testing.T) system { return opnSense(t, "unbound", opnsense.Unbound, "Resolver") },
	"opnsense-dnsmasq.json": func(t *testing.T) system { return opnSense(t, "dnsmasq", opnsense.Dnsmasq, "Forwarder") },
}

// listed is a system whose content is a list of rows.
func listed[Row any](t *testing.T, manifests string, writes func() int, rows func() []Row, add func(Row)) system {
	return system{
		manifests: manifests, writes: writes,
		dump: func() []byte {
			text, err := json.MarshalIndent(rows(), "", " ")
			program.Must(t, err)
			return append(text, '\n')
		},
		load: func(sample []byte) {
			var stored []Row
			program.Must(t, json.Unmarshal(sample, &stored))
			for _, row := range stored {
				add(row)
			}
		},
	}
}

func opnSense(t *testing.T, name string, daemon opnsense.Service, service string) system {
	firewall := opnsense.StartInProcess(t, opnsense.Current, daemon)
	server := httptest.NewTLSServer(firewall.Transport.(appliance.InProcess))
	t.Cleanup(server.Close)
	manifests := target(name, fmt.Sprintf("router: {name: %s, service: %s}", name, service)) +
		router(name, fmt.Sprintf("opnsense: {url: %q, tls: {insecureSkipVerify: true}, secretRef: {name: %s}}", server.URL, name)) +
		secret(name, map[string]string{"apiKey": firewall.Key, "apiSecret": firewall.Secret})
	return listed(t, manifests, func() int { return firewall.Counts().Saves }, firewall.Rows, func(row opnsense.Row) {
		delete(row, "uuid")
		firewall.EditHost(firewall.AddHost(row.Name(), "192.0.2.99", ""), row)
		firewall.Apply()
	})
}

func pfSenseRouter(url, username, password string) string {
	const spec = `pfsense: {url: %q, tls: {insecureSkipVerify: true}, secretRef: {name: firewall}}, owner: homelab, deleteAfter: 0s, deletionLimit: 0,
  haproxy: {trustedNamespaces: [ingress], declared: {}, ingresses: {frontends: [http-80], backend: traefik}}, bgp: {peerGroup: metallb}`
	return router("firewall", fmt.Sprintf(spec, url)) + secret("firewall", map[string]string{"username": username, "password": password})
}

func withSecret(field, fields string, login map[string]string) string {
	return target(field, fmt.Sprintf("%s: {%s, secretRef: {name: %[1]s}}", field, fields)) + secret(field, login)
}

func target(name, backend string) string {
	return manifestOf("DNSTarget", name, "owner: homelab, domains: ["+zone+"], "+backend)
}

func router(name, spec string) string { return manifestOf("Router", name, spec) }

func manifestOf(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: portico.dev/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: {%s}\n", kind, name, spec)
}

func secret(name string, data map[string]string) string {
	text, _ := json.Marshal(data) // Strings always encode.
	return fmt.Sprintf("---\napiVersion: v1\nkind: Secret\nmetadata: {name: %s, namespace: portico-system}\nstringData: %s\n", name, text)
}

// builtinTarget holds every removal that it infers, so that there is one to approve.
var builtinTarget = manifestOf("DNSTarget", "lab", "owner: homelab, domains: [lab.example], deleteAfter: 0s, deletionLimit: 0, builtin: {}")
