//go:build soak

package soak

import (
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http/httptest"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/cloudflare"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/webhook"
	"github.com/portico-k8s/portico/test/soak/model"
)

const (
	// timeout allows for a firewall's PHP on a loaded machine.
	timeout     = 8 * time.Second
	deleteAfter = 300 * time.Millisecond
	// With the usual limits, a hold would hide a wrong removal from the model. The episodes have those.
	deletionLimit = 1000
	burstLimit    = "100%"
)

// backend is one DNSTarget's or Router's, behind its tap.
type backend struct {
	tap

	// address is where its names resolve, if they do.
	address string
	// ready checks the status of its object.
	ready func(wanted map[string][]string) error
	// complaint is the body of an error in its own format, with echo for a message.
	complaint string
	// ledger is true if its marks are in the ledger. A record that a hand has changed is then no longer Portico's.
	ledger bool
	// onlyIngresses is true if it gets nothing from Services.
	onlyIngresses bool
	// The rest are edits by hand. add makes a new name, with a mark unless that is empty.
	add func(host, address, mark string)
	// change gives a name that has one address another, and remove takes the address away. A mark stays where it can.
	change, remove func(host, from, to string)
}

func (s *soak) startBackends() {
	for _, each := range []struct {
		name  string
		start func(*backend) harness.Backend
	}{
		{"bind", startBIND},
		{"pfsense", startPfSense},
		{"opnsense", startOPNsense},
		{"cloudflare", startCloudflare},
		{"route53", startRoute53},
		{"webhook", startWebhook},
		{"azure", startAzure},
		{"google", startGoogle},
		{"unifi", startUniFi},
		{"pihole", startPihole},
		{"adguard", startAdGuard},
		{"builtin", startBuiltin},
	} {
		s.addBackend(each.name, func(b *backend) {
			target := harness.Target(b.name, zone, each.start(b))
			target.Spec.DeleteAfter, target.Spec.DeletionLimit = harness.Duration(deleteAfter), new(int32(deletionLimit))
			target.Spec.BurstLimit = new(intstr.FromString(burstLimit))
			s.Put(target)
			b.ready = b.targetReady
		})
	}
	s.addBackend("haproxy", (*backend).startHAProxy)
	s.addBackend("mirror", (*backend).startMirror)
}

func (s *soak) newBackend(name string) *backend {
	return &backend{tap: tap{soak: s, name: name, turn: make(chan struct{}, 1)}}
}

func (s *soak) addBackend(name string, start func(*backend)) {
	b := s.newBackend(name)
	b.rules = b.judge
	start(b)
	b.plant()
	s.backends = append(s.backends, b)
}

func valueRecord(host, recordType, value, rest string) model.Record {
	if recordType == "A" || recordType == "AAAA" {
		return model.Record{Host: host, Address: value, Rest: rest}
	}
	return model.Record{Host: host, Text: value, Rest: rest}
}

// textRecord files a record that is not an address. A TXT mark goes under its host.
func textRecord(name, text string) model.Record {
	if _, rest, isMark := strings.Cut(text, " name="); isMark {
		name, _, _ = strings.Cut(rest, " ")
	}
	return model.Record{Host: name, Rest: text}
}

func startBIND(b *backend) harness.Backend {
	server := b.runBIND()
	gated := *server
	gated.Address = b.relay(server, "")
	return b.BIND(b.name, &gated)
}

func (b *backend) runBIND() *bind.Server {
	server := bind.Start(b, zone)
	b.address, b.credentials = server.Address, append(b.credentials, server.Secret)
	b.read = func() (records []model.Record, err error) {
		copied, err := bind.Transfer(server.Address, zone, server.KeyName, server.Secret)
		for _, line := range copied.Lines {
			fields := strings.SplitN(line, " ", 5) // Name, TTL, class, type, data.
			if name := strings.TrimSuffix(fields[0], "."); fields[3] != "NS" && !strings.HasSuffix(name, "._portico."+zone) {
				records = append(records, valueRecord(name, fields[3], strings.Trim(fields[4], `".`), fields[1]))
			} else {
				records = append(records, textRecord(name, line))
			}
		}
		return records, err
	}
	b.add = func(host, address, mark string) {
		server.Add(host + ". A " + address)
		if mark != "" {
			name, text := txtMark(host, mark)
			server.Add(fmt.Sprintf("%s. TXT %q", name, text))
		}
	}
	b.remove = func(host, from, _ string) { server.Remove(host + ". A " + from) }
	b.change = func(host, from, to string) {
		b.remove(host, from, "")
		b.add(host, to, "")
	}
	return server
}

// behindGate makes the Secret and the endpoint of a firewall.
func (b *backend) behindGate(web appliance.Web, nameKey, name, secretKey, secret string) *v1alpha1.RouterEndpoint {
	gated := appliance.Serve(b, b.front(web.URL, web.CA))
	b.credentials = append(b.credentials, secret, base64.StdEncoding.EncodeToString([]byte(name+":"+secret)))
	b.Put(harness.Secret(b.name, map[string]string{nameKey: name, secretKey: secret, "ca.crt": string(gated.CA)}))
	return &v1alpha1.RouterEndpoint{URL: gated.URL, SecretRef: v1alpha1.SecretRef{Name: b.name}, Timeout: harness.Duration(timeout)}
}

func label(host string) string { return strings.TrimSuffix(host, "."+zone) }

func (b *backend) startFirewall() (*pfsense.Firewall, *v1alpha1.RouterEndpoint) {
	firewall, password := pfsense.Start(b, pfsense.Options{}), rand.Text()
	firewall.SetPassword(password) // One that no escaping hides from the search.
	b.complaint = "<methodResponse><fault><value><struct><member><name>faultCode</name><value><int>1</int></value></member>" +
		"<member><name>faultString</name><value><string>" + echo + "</string></value></member></struct></value></fault></methodResponse>"
	return firewall, b.behindGate(firewall.Web, "username", firewall.Username, "password", password)
}

func startPfSense(b *backend) harness.Backend {
	firewall, endpoint := b.startFirewall()
	b.address = firewall.ResolverAddress
	b.read = func() (records []model.Record, _ error) {
		for _, row := range firewall.Rows(pfsense.Resolver) {
			for address := range strings.SplitSeq(row.IP, ",") {
				records = append(records, model.Record{Host: row.Name(), Address: address, Rest: row.Descr})
			}
		}
		return records, nil
	}
	b.add = func(host, address, mark string) {
		firewall.AddHost(pfsense.Resolver, pfsense.Row{Host: label(host), Domain: zone, IP: address, Descr: mark})
	}
	b.change = func(host, _, to string) {
		firewall.EditHost(pfsense.Resolver, pfsense.Row{Host: label(host), Domain: zone, IP: to})
	}
	b.remove = func(host, _, _ string) { firewall.RemoveHost(pfsense.Resolver, label(host), zone) }
	b.Put(&v1alpha1.Router{ObjectMeta: metav1.ObjectMeta{Name: b.name}, Spec: v1alpha1.RouterSpec{PfSense: endpoint}})
	return harness.OnRouter(b.name, v1alpha1.RouterServiceResolver)
}

func startOPNsense(b *backend) harness.Backend {
	firewall := opnsense.Start(b, opnsense.Current, opnsense.Unbound)
	firewall.Secret = rand.Text()
	b.address, b.complaint = firewall.Address, `{"errorMessage": "`+echo+`"}`
	b.read = func() (records []model.Record, _ error) {
		for _, row := range firewall.Rows() {
			r := model.Record{Host: row.Name(), Address: row["server"], Rest: row.ID() + " " + row.Description()}
			if r.Host == "portico-pending.invalid" { // Portico's note to itself, which must be gone in the end.
				r.Address = ""
			}
			records = append(records, r)
		}
		return records, nil
	}
	b.add = func(host, address, mark string) {
		firewall.AddHost(host, address, mark)
		firewall.Apply()
	}
	b.change = func(host, _, to string) {
		firewall.EditHost(firewall.Named(host)[0].ID(), firewall.AddressFields(to))
		firewall.Apply()
	}
	b.remove = func(host, _, _ string) {
		firewall.RemoveHost(firewall.Named(host)[0].ID())
		firewall.Apply()
	}
	b.Put(&v1alpha1.Router{ObjectMeta: metav1.ObjectMeta{Name: b.name}, Spec: v1alpha1.RouterSpec{
		OPNsense: b.behindGate(firewall.Web, "apiKey", firewall.Key, "apiSecret", firewall.Secret),
	}})
	return harness.OnRouter(b.name, v1alpha1.RouterServiceResolver)
}

func startCloudflare(b *backend) harness.Backend {
	server := cloudflare.Start(b, zone)
	server.Intercept(b.serveHTTP)
	b.address, b.credentials = server.Address, append(b.credentials, server.Token)
	b.complaint = `{"success": false, "errors": [{"code": 1000, "message": "` + echo + `"}]}`
	b.read = func() (records []model.Record, _ error) {
		for _, r := range server.Records() {
			if r.Type == "A" {
				records = append(records, model.Record{
					Host: r.Name, Address: r.Content, Rest: fmt.Sprint(strings.TrimLeft(r.ID, "0"), " ", r.TTL, r.Proxied, r.Comment),
				})
			} else {
				records = append(records, textRecord(r.Name, r.Content))
			}
		}
		return records, nil
	}
	b.add = func(host, address, mark string) {
		server.Add(cloudflare.Record{Name: host, Type: "A", Content: address, Comment: mark})
	}
	b.change = func(host, _, to string) {
		changed := server.At(host)[0]
		changed.Content = to
		server.Update(changed)
	}
	b.remove = func(host, _, _ string) { server.Remove(server.At(host)[0]) }
	return b.Cloudflare(b.name, server)
}

func startWebhook(b *backend) harness.Backend {
	provider := webhook.Start(b, zone, webhook.Quirks{})
	// Portico sends a provider no credentials, but the provider has its own.
	own := rand.Text()
	b.address, b.complaint, b.credentials = provider.Address, "cannot log in with "+own, append(b.credentials, own)
	b.read = func() (records []model.Record, _ error) {
		for _, endpoint := range provider.Endpoints() {
			for _, target := range endpoint.Targets {
				if endpoint.Type == "A" {
					records = append(records, model.Record{Host: endpoint.Name, Address: target, Rest: fmt.Sprint(endpoint.TTL)})
				} else {
					records = append(records, textRecord(endpoint.Name, target))
				}
			}
		}
		return records, nil
	}
	put := func(host string, addresses ...string) {
		provider.Put(webhook.Endpoint{Name: host, Type: "A", Targets: addresses, TTL: 60})
	}
	b.add = func(host, address, mark string) {
		put(host, address)
		if mark != "" {
			name, text := txtMark(host, mark)
			provider.Put(webhook.Endpoint{Name: name, Type: "TXT", Targets: []string{`"` + text + `"`}})
		}
	}
	b.change = func(host, _, to string) { put(host, to) }
	b.remove = func(host, _, _ string) { put(host) }
	gated := httptest.NewServer(b.front(provider.URL, nil))
	b.Cleanup(gated.Close)
	return func(spec *v1alpha1.DNSTargetSpec) {
		spec.Webhook = &v1alpha1.WebhookBackend{URL: gated.URL, Timeout: harness.Duration(timeout)}
	}
}
