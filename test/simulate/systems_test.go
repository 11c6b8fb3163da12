//go:build simulate

package simulate

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/adguard"
	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/fixtures/azure"
	"github.com/portico-k8s/portico/test/fixtures/cloudflare"
	"github.com/portico-k8s/portico/test/fixtures/google"
	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/pihole"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/fixtures/route53"
	"github.com/portico-k8s/portico/test/fixtures/unifi"
	"github.com/portico-k8s/portico/test/fixtures/webhook"
	"github.com/portico-k8s/portico/test/soak/garbage"
	"github.com/portico-k8s/portico/test/soak/model"
)

// system is a kind of backend, as docs/backends describes it.
type system struct {
	name  string
	start func(*backend)
	// types are those that it stores. "*" stands for wildcards.
	types string
	// ledger says that it stores no marks, and private that it serves one installation.
	ledger, private bool
	// conditional says that a name and its mark are written in one step, which fails if the name has changed.
	conditional bool
}

const everyType = "A AAAA CNAME MX SRV TXT *"

var systems = []system{
	{name: "builtin", start: startBuiltin, types: everyType, private: true},
	{name: "cloudflare", start: startCloudflare, types: everyType},
	{name: "route53", start: startRoute53, types: everyType, conditional: true},
	{name: "google", start: startGoogle, types: everyType, conditional: true},
	{name: "azure", start: startAzure, types: everyType},
	{name: "webhook", start: startWebhook, types: everyType},
	{name: "opnsense", start: startOPNsense, types: "A AAAA MX TXT *"},
	{name: "dnsmasq", start: startDnsmasq, types: "A AAAA *"},
	{name: "pfsense-dns", start: startPfSense, types: "A AAAA", conditional: true},
	{name: "rfc2136", start: startRFC2136, types: everyType, conditional: true},
	{name: "pihole", start: startPihole, types: "A AAAA CNAME", ledger: true},
	{name: "adguard", start: startAdGuard, types: "A AAAA CNAME *", ledger: true},
	{name: "unifi", start: startUniFi, types: "A AAAA CNAME MX SRV *", ledger: true},
}

func (s system) stores(recordType string) bool {
	return slices.Contains(strings.Fields(s.types), recordType)
}

// stored files a record by the last word of its data, which no two claims share. A TXT mark goes under its host.
func stored(name, recordType, data string, rest ...any) model.Record {
	r := model.Record{Host: strings.TrimSuffix(name, "."), Type: recordType, Rest: fmt.Sprint(rest...)}
	data = strings.Trim(data, `".`)
	switch value := data[strings.LastIndex(data, " ")+1:]; {
	case strings.HasPrefix(data, "portico/v1"):
		if _, named, found := strings.Cut(data, " name="); found {
			r.Host, _, _ = strings.Cut(named, " ")
		}
		r.Rest = data
	case isProbe(r):
		r.Rest = data
	case recordType == "A" || recordType == "AAAA" || recordType == "CNAME":
		r.Address = value
	default:
		r.Text = value
	}
	return r
}

// isProbe reports whether a record is a test of a webhook provider. It has no owner, so any installation may remove an old one, and one must.
func isProbe(r model.Record) bool {
	return strings.HasPrefix(r.Host, "portico-probe.") || r.Host == "probe._portico."+zone
}

// typeOf is for backends that store a value without its type.
func typeOf(value string) string {
	switch {
	case strings.Contains(value, ":"):
		return "AAAA"
	case strings.HasSuffix(value, ".example"):
		return "CNAME"
	}
	return "A"
}

// configure takes the field of the spec, in which it fills in $url, $secret and $timeout.
func (b *backend) configure(format, address string, login map[string]string, credentials ...string) {
	fill := strings.NewReplacer("$url", `"`+b.at(address)+`"`, "$secret", "secretRef: {name: "+b.name+"}", "$timeout", "timeout: "+timeout.String())
	b.spec = fill.Replace(format)
	b.login, b.credentials = login, append(b.credentials, credentials...)
}

// startBuiltin reads the documents as they are stored, by the format in docs/reference/dns-formats.md.
func startBuiltin(b *backend) {
	documents := map[string][]model.Record{}
	b.spec = "builtin: {}"
	b.read = func() (records []model.Record) {
		for _, part := range documents {
			records = append(records, part...)
		}
		return records
	}
	in := b.installations[0]
	in.observers = append(in.observers, func(c change) {
		if c.object().GetLabels()["portico.dev/state"] == "records" {
			documents[c.object().GetName()] = b.recordsIn(c.after)
			b.judge(c.by)
		}
	})
}

func (b *backend) recordsIn(configMap *unstructured.Unstructured) (records []model.Record) {
	if configMap == nil {
		return nil
	}
	var document struct {
		Names map[string]struct {
			Mark    string
			Records []struct {
				Type   string
				Values []string
			}
		}
	}
	text, _, _ := unstructured.NestedString(configMap.Object, "data", "data.json")
	program.Must(b, json.Unmarshal([]byte(text), &document))
	for host, name := range document.Names {
		for _, set := range name.Records {
			for _, value := range set.Values {
				records = append(records, stored(host, set.Type, value, name.Mark))
			}
		}
	}
	return records
}

func startCloudflare(b *backend) {
	server := cloudflare.Start(b.network, zone)
	b.configure("cloudflare: {url: $url, $secret}", server.URL, map[string]string{"apiToken": server.Token}, server.Token)
	b.complaint = `{"success": false, "errors": [{"code": 1000, "message": "` + garbage.Echo + `"}]}`
	b.read = func() (records []model.Record) {
		for _, r := range server.Records() {
			records = append(records, stored(r.Name, r.Type, strings.TrimSpace(r.Content+" "+r.Data.Target), r.Comment))
		}
		return records
	}
	server.Add(cloudflare.Record{Name: rivalHost, Type: "A", Content: b.handAddress(), Comment: b.rivalMark("Ingress")})
	server.Add(cloudflare.Record{Name: externalMarkName, Type: "TXT", Content: externalMark})
	address := func(host string) []cloudflare.Record {
		return slices.DeleteFunc(server.At(host), func(r cloudflare.Record) bool { return r.Type != "A" })
	}
	b.set = func(host, to string) {
		if found := address(host); len(found) > 0 {
			found[0].Content = to
			server.Update(found[0])
		} else {
			server.Add(cloudflare.Record{Name: host, Type: "A", Content: to})
		}
	}
	b.remove = func(host string) { server.Remove(address(host)[0]) }
}

func startRoute53(b *backend) {
	server := route53.Start(b.network, zone)
	login := map[string]string{"accessKeyID": server.AccessKeyID, "secretAccessKey": server.SecretAccessKey}
	b.configure("route53: {endpoint: $url, $secret}", server.URL, login, server.AccessKeyID, server.SecretAccessKey)
	b.complaint = "<ErrorResponse><Error><Code>InvalidInput</Code><Message>" + garbage.Echo + "</Message></Error></ErrorResponse>"
	b.read = func() (records []model.Record) {
		for _, set := range server.Sets() {
			for _, value := range set.Values {
				records = append(records, stored(set.Host(), set.Type, value))
			}
		}
		return records
	}
	server.Put(route53.Plain(externalMarkName, "TXT", externalMark))
	b.set = func(host, address string) { server.Put(route53.Plain(host, "A", address)) }
	b.remove = func(host string) { server.Remove(host, "A") }
}

func (b *backend) useCloud(server interface {
	Records() map[string]record.Sets
	SetAddress(host, address string)
	Remove(name, recordType string)
},
) {
	b.read = func() (records []model.Record) {
		for name, sets := range server.Records() {
			for _, set := range sets {
				for _, value := range set.Values {
					records = append(records, stored(name, string(set.Type), value))
				}
			}
		}
		return records
	}
	b.set, b.remove = server.SetAddress, func(host string) { server.Remove(host, "A") }
}

func startAzure(b *backend) {
	server := azure.Start(b.network, azure.Options{Zones: []string{zone}})
	b.configure("azure: {subscriptionID: "+azure.SubscriptionID+", resourceGroup: "+azure.ResourceGroup+", endpoint: $url, $secret}",
		server.URL, server.Login(), server.ClientSecret, server.Token)
	b.complaint = `{"error": {"code": "InternalServerError", "message": "` + garbage.Echo + server.ClientSecret + `"}}`
	b.useCloud(server)
}

func startGoogle(b *backend) {
	server := google.Start(b.network, google.Options{Zones: []google.Zone{{Name: "home", Domain: zone}}})
	b.configure("google: {endpoint: $url, $secret}", server.URL, google.Login(server.URL), server.Token)
	b.useCloud(server)
}

func startWebhook(b *backend) {
	provider, own := webhook.Start(b.network, zone, webhook.Quirks{}), rand.Text() // Portico sends no credentials, but a provider has its own.
	b.configure("webhook: {url: $url, $timeout}", provider.URL, nil, own)
	b.complaint = "cannot log in with " + own
	b.read = func() (records []model.Record) {
		for _, endpoint := range provider.Endpoints() {
			for _, value := range endpoint.Targets {
				records = append(records, stored(endpoint.Name, endpoint.Type, value))
			}
		}
		return records
	}
	b.set = func(host, address string) {
		provider.Put(webhook.Endpoint{Name: host, Type: "A", Targets: []string{address}, TTL: 60})
	}
	b.remove = func(host string) { provider.Put(webhook.Endpoint{Name: host, Type: "A"}) }
}

func basic(name, password string) string {
	return base64.StdEncoding.EncodeToString([]byte(name + ":" + password))
}

func (b *backend) useOPNsense(firewall *opnsense.Firewall, service string) {
	firewall.Secret = rand.Text()
	login := map[string]string{"apiKey": firewall.Key, "apiSecret": firewall.Secret}
	address := appliance.ServePlain(b.network, firewall.Transport.(appliance.InProcess).Handler)
	b.configure("opnsense: {url: $url, $secret, $timeout}", address, login, firewall.Secret, basic(firewall.Key, firewall.Secret))
	b.router, b.spec = b.spec, "router: {name: "+b.name+", service: "+service+"}"
	b.complaint = `{"errorMessage": "` + garbage.Echo + `"}`
}

func startOPNsense(b *backend) {
	firewall := opnsense.StartInProcess(b, opnsense.Current, opnsense.Unbound)
	b.useOPNsense(firewall, "Resolver")
	b.read = func() (records []model.Record) {
		for _, row := range firewall.Rows() {
			if row.Name() != reloadOwed {
				records = append(records, stored(row.Name(), row["rr"], row["server"]+row["mx"]+row["txtdata"], row.Description()))
			}
		}
		return records
	}
	b.addAdministrator(firewall)
	firewall.AddHost(rivalHost, b.handAddress(), b.rivalMark("Ingress"))
	address := func(host string) []opnsense.Row {
		return slices.DeleteFunc(firewall.Named(host), func(row opnsense.Row) bool { return row["rr"] != "A" })
	}
	b.set = func(host, to string) {
		if found := address(host); len(found) > 0 {
			firewall.EditHost(found[0].ID(), firewall.AddressFields(to))
		} else {
			firewall.AddHost(host, to, "")
		}
		firewall.Apply()
	}
	b.remove = func(host string) {
		firewall.RemoveHost(address(host)[0].ID())
		firewall.Apply()
	}
}

func startPihole(b *backend) {
	server := pihole.Start(b.network, zone)
	server.Edit(func(state *pihole.State) { state.Seats = 100_000 }) // A process that is killed gives none back.
	b.configure("pihole: {url: $url, $secret, $timeout}", server.URL, map[string]string{"password": server.Password}, server.Password)
	b.complaint = `{"error": {"key": "error", "message": "` + server.Password + `"}}`
	b.read = func() (records []model.Record) {
		state := server.State()
		for _, line := range state.Hosts {
			address, host, _ := strings.Cut(line, " ")
			records = append(records, stored(host, typeOf(address), address))
		}
		for _, line := range state.Aliases {
			if host, target, _ := strings.Cut(line, ","); !strings.HasSuffix(host, ".invalid") { // That is a note that a restart is owed.
				records = append(records, stored(host, "CNAME", target))
			}
		}
		return records
	}
	b.checks = append(b.checks, func() *model.Violation {
		state := server.State()
		for _, line := range slices.Concat(state.Aliases, state.ServedAliases) {
			saved, isNote := slices.Contains(state.Aliases, line), strings.HasSuffix(line, ".invalid")
			if saved == isNote || (saved && !slices.Contains(state.ServedAliases, line)) {
				return diverges(line, "is only saved, only served, or a note that is left over, on pihole")
			}
		}
		return nil
	})
	b.addAlias = func(host, target string) {
		server.Edit(func(state *pihole.State) { state.Aliases = append(state.Aliases, host+","+target) })
	}
	b.set = server.SetAddress
	b.remove = func(host string) {
		server.Edit(func(state *pihole.State) {
			state.Hosts = slices.DeleteFunc(state.Hosts, func(line string) bool { return strings.HasSuffix(line, " "+host) })
		})
	}
}

func startAdGuard(b *backend) {
	server := adguard.Start(b.network, zone)
	login := map[string]string{"username": adguard.Username, "password": server.Password}
	b.configure("adguard: {url: $url, $secret, $timeout}", server.URL, login, server.Password, basic(adguard.Username, server.Password))
	b.complaint = garbage.Echo
	b.read = func() (records []model.Record) {
		for _, row := range server.State().Rewrites {
			records = append(records, stored(row.Domain, typeOf(row.Answer), row.Answer))
		}
		return records
	}
	b.set = server.SetAddress
	b.remove = func(host string) {
		server.Edit(func(state *adguard.State) {
			state.Rewrites = slices.DeleteFunc(state.Rewrites, func(row adguard.Rewrite) bool { return row.Domain == host })
		})
	}
}

func startUniFi(b *backend) {
	server := unifi.Start(b.network, zone)
	b.configure("unifi: {url: $url, $secret, $timeout}", server.URL, map[string]string{"apiKey": server.APIKey}, server.APIKey)
	b.complaint = `{"errorCode": 500, "message": "` + garbage.Echo + `"}`
	b.read = func() (records []model.Record) {
		for _, r := range server.Records() {
			records = append(records, stored(r.Key, r.Type, r.Value))
		}
		return records
	}
	b.set, b.remove = server.SetAddress, func(host string) { server.Set(host) }
}
