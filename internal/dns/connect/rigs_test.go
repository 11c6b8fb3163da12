package connect

import (
	"context"
	"fmt"
	"net/http"
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/backend/builtin"
	"github.com/portico-k8s/portico/internal/kube/state"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/test/fixtures/adguard"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/cloudflare"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/dnsquery"
	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/pihole"
	"github.com/portico-k8s/portico/test/fixtures/primaries"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/fixtures/route53"
	"github.com/portico-k8s/portico/test/fixtures/unifi"
	"github.com/portico-k8s/portico/test/fixtures/webhook"
)

// rig is a running system that the conformance suite can publish to. It holds dnsdriver.Zone.
type rig struct {
	// spec is the backend's field, as YAML.
	spec       string
	references references
	shared     *Shared
	// lookup returns the values that the system serves.
	lookup func(name, recordType string) ([]string, error)
	// version changes with each write.
	version func() int
	// addByHand adds an address record as an administrator would. It is nil if only Portico can write to the system.
	addByHand func(name, address string)
	// unconditional is true for an emulator that does not check a write's conditions, as the real system does.
	unconditional bool
}

// goRigs need only Go. Like programRigs, they are by the name of a backend.Variant.
var goRigs = map[string]func(*testing.T) rig{
	"RFC 2136":          modelPrimaryRig,
	"pfSense Resolver":  func(t *testing.T) rig { return modelPfSenseRig(t, pfsense.Resolver) },
	"pfSense Forwarder": func(t *testing.T) rig { return modelPfSenseRig(t, pfsense.Forwarder) },
	"OPNsense Unbound": func(t *testing.T) rig {
		return opnsenseRig(t, opnsense.StartInProcess(t, opnsense.Current, opnsense.Unbound))
	},
	"OPNsense Dnsmasq": func(t *testing.T) rig {
		return opnsenseRig(t, opnsense.StartInProcess(t, opnsense.Current, opnsense.Dnsmasq))
	},
	"Cloudflare":       cloudflareRig,
	"Route 53":         func(t *testing.T) rig { return route53Rig(route53.Start(t, dnsdriver.Zone)) },
	"Webhook provider": webhookRig,
	"Pi-hole": func(t *testing.T) rig {
		server := pihole.Start(t, dnsdriver.Zone)
		return deviceRig(t, "pihole", server, server.Web, server.Address, map[string]string{"password": server.Password})
	},
	"AdGuard Home": func(t *testing.T) rig {
		server := adguard.Start(t, dnsdriver.Zone)
		return deviceRig(t, "adguard", server, server.Web, server.Address, map[string]string{"username": adguard.Username, "password": server.Password})
	},
	"UniFi": func(t *testing.T) rig {
		server := unifi.Start(t, dnsdriver.Zone)
		return deviceRig(t, "unifi", server, server.Web, server.Address, map[string]string{"apiKey": server.APIKey})
	},
	"Azure DNS":                 func(t *testing.T) rig { return azureRig(t, false) },
	"Azure Private DNS":         func(t *testing.T) rig { return azureRig(t, true) },
	"Google Cloud DNS":          func(t *testing.T) rig { return googleRig(t, v1alpha1.ZonePublic) },
	"Google Cloud DNS, private": func(t *testing.T) rig { return googleRig(t, v1alpha1.ZonePrivate) },
	"Built-in server":           builtinRig,
}

func lookupAt(address string) func(name, recordType string) ([]string, error) {
	return func(name, recordType string) ([]string, error) { return dnsquery.Values(address, name, recordType) }
}

func firewallShared(t *testing.T, transport http.RoundTripper) *Shared {
	limiters := remote.NewLimiters(state.Folder(t.TempDir()))
	limiters.SaveInterval, limiters.Transport = 0, transport
	return &Shared{Limiters: limiters}
}

func modelPrimaryRig(*testing.T) rig {
	server := primaries.NewModel(dnsdriver.Zone)
	return rig{
		spec:       `rfc2136: {server: "primary.invalid:5353", tsig: {keyName: ` + primaries.KeyName + ", secretRef: {name: key}}}",
		references: references{secrets: map[string]string{"key": server.Secret}},
		shared:     &Shared{Dial: server.Dial},
		lookup:     server.Lookup,
		version:    server.Serial,
		addByHand:  server.SetAddress,
	}
}

func modelPfSenseRig(t *testing.T, service pfsense.Service) rig {
	firewall := &pfsense.Model{}
	return rig{
		spec: fmt.Sprintf("router: {name: fw, service: %s}", service),
		references: references{
			routers: map[string]v1alpha1.RouterSpec{"fw": {PfSense: &v1alpha1.RouterEndpoint{URL: "https://firewall.invalid"}}},
			login:   remote.Endpoint{Password: "any"},
		},
		shared: firewallShared(t, appliance.InProcess{Handler: firewall}),
		lookup: func(name, recordType string) ([]string, error) {
			return firewall.Lookup(service, name, recordType), nil
		},
		version:   firewall.Saves,
		addByHand: func(name, address string) { firewall.SetHost(service, name, address, "") },
	}
}

func opnsenseRig(t *testing.T, firewall *opnsense.Firewall) rig {
	service := map[opnsense.Service]string{opnsense.Unbound: "Resolver", opnsense.Dnsmasq: "Forwarder"}[firewall.Service]
	return rig{
		spec: "router: {name: fw, service: " + service + "}",
		references: references{
			routers: map[string]v1alpha1.RouterSpec{"fw": {OPNsense: &v1alpha1.RouterEndpoint{URL: firewall.URL}}},
			login:   remote.Endpoint{Username: firewall.Key, Password: firewall.Secret, CA: firewall.CA},
		},
		shared:  firewallShared(t, firewall.Transport),
		lookup:  firewall.Lookup,
		version: func() int { return firewall.Counts().Saves + firewall.Counts().Reconfigures },
		addByHand: func(name, address string) {
			firewall.AddHost(name, address, "by hand")
			firewall.Apply()
		},
	}
}

func cloudflareRig(t *testing.T) rig {
	server := cloudflare.Start(t, dnsdriver.Zone)
	return rig{
		spec:       fmt.Sprintf("cloudflare: {url: %q, secretRef: {name: token}}", server.URL),
		references: references{secrets: map[string]string{"token": server.Token}},
		shared:     &Shared{},
		lookup:     lookupAt(server.Address),
		version:    server.Writes,
		addByHand: func(name, address string) {
			server.Add(cloudflare.Record{Name: name, Type: "A", Content: address, TTL: 60})
		},
	}
}

func route53Rig(server *route53.Server) rig {
	return rig{
		spec:       fmt.Sprintf("route53: {endpoint: %q, secretRef: {name: aws}}", server.URL),
		references: references{keys: map[string]string{"accessKeyID": server.AccessKeyID, "secretAccessKey": server.SecretAccessKey}},
		shared:     &Shared{Transport: &http.Transport{}},
		lookup:     lookupAt(server.Address),
		version:    server.Writes,
		addByHand:  func(name, address string) { server.Put(route53.Plain(name, "A", address)) },
	}
}

func webhookRig(t *testing.T) rig {
	provider := webhook.Start(t, dnsdriver.Zone, webhook.Quirks{})
	return rig{
		spec: fmt.Sprintf("webhook: {url: %q}", provider.URL),
		// Closing any httptest.Server also closes connections of the default transport.
		shared:  &Shared{Transport: &http.Transport{}, Ledgers: state.Folder(t.TempDir())},
		lookup:  lookupAt(provider.Address),
		version: provider.Writes,
		addByHand: func(name, address string) {
			provider.Put(webhook.Endpoint{Name: name, Type: "A", Targets: []string{address}})
		},
	}
}

// deviceRig is for a backend with a ledger, whose writes count too.
func deviceRig(t *testing.T, field string, device appliance.Device, web appliance.Web, address string, login map[string]string) rig {
	ledgers := &countingStore{Store: state.Folder(t.TempDir())}
	login["ca.crt"] = string(web.CA)
	return rig{
		spec:       fmt.Sprintf("%s: {url: %q, secretRef: {name: login}}", field, web.URL),
		references: references{keys: login},
		shared:     &Shared{Ledgers: ledgers},
		lookup:     lookupAt(address),
		version:    func() int { return device.Writes() + ledgers.puts },
		addByHand:  device.SetAddress,
	}
}

// countingStore counts the documents that are written.
type countingStore struct {
	state.Store
	puts int
}

func (s *countingStore) Put(ctx context.Context, doc state.Document) (string, error) {
	s.puts++
	return s.Store.Put(ctx, doc)
}

func builtinRig(t *testing.T) rig {
	listener, err := builtin.Listen("127.0.0.1:0")
	program.Must(t, err)
	server, store := builtin.NewServer(), &countingStore{Store: state.Folder(t.TempDir())}
	server.Replace(nil)
	done := make(chan error)
	go func() { done <- server.Serve(t.Context(), listener) }()
	t.Cleanup(func() { program.Must(t, <-done) })
	return rig{
		spec:    "builtin: {}",
		shared:  &Shared{Builtin: builtin.NewStorage(store, server)},
		lookup:  lookupAt(listener.Addr()),
		version: func() int { return store.puts },
	}
}
