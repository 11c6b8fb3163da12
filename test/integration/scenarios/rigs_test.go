//go:build integration

package scenarios_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/bind"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
)

// rig is one backend, as a scenario sees it.
type rig struct {
	name    string
	backend harness.Backend
	// address is where its names resolve.
	address string
	// byHand gives a host one IPv4 address, as an administrator would. A mark that is there stays.
	byHand func(host, address string)
	// writes rises with each write by Portico.
	writes    func() int
	wildcards bool
	// ledger is true if its marks are in the ledger.
	ledger bool
	// restarts is true if a change makes the service miss queries for a moment.
	restarts bool
}

// startRigs starts the servers, which all scenarios share. Each result connects one scenario to one of them.
func startRigs(servers *harness.Sandbox) []func(*harness.Sandbox) rig {
	return []func(*harness.Sandbox) rig{
		builtinRig,
		bindRig(bind.Start(servers, zone)),
		cloudflareRig(servers),
		route53Rig(servers),
		webhookRig(servers),
		azureRig(servers, "Public"), azureRig(servers, "Private"), googleRig(servers, "Public"), googleRig(servers, "Private"),
		piholeRig(servers), adguardRig(servers), unifiRig(servers),
		pfsenseRig(pfsense.Start(servers, pfsense.Options{Flavour: pfsense.CE28}), pfsense.Resolver),
		pfsenseRig(pfsense.Start(servers, pfsense.Options{Flavour: pfsense.CE26}), pfsense.Forwarder),
		oldUnboundRig(servers), unboundRig(servers), oldDnsmasqRig(servers), dnsmasqRig(servers),
	}
}

func bindRig(server *bind.Server) func(*harness.Sandbox) rig {
	return func(s *harness.Sandbox) rig {
		return rig{
			name: "bind", backend: s.BIND("bind", server), address: server.Address, wildcards: true,
			writes: func() int { return int(server.Serial(zone)) },
			byHand: func(host, address string) {
				for _, line := range server.Dump(zone) {
					if strings.HasPrefix(line, host+". ") {
						server.Remove(line)
					}
				}
				server.Add(host + ". 60 A " + address)
			},
		}
	}
}

func pfsenseRig(firewall *pfsense.Firewall, service pfsense.Service) func(*harness.Sandbox) rig {
	name, address := "pfsense-resolver", firewall.ResolverAddress
	if service == pfsense.Forwarder {
		name, address = "pfsense-forwarder", firewall.ForwarderAddress
	}
	return func(s *harness.Sandbox) rig {
		return rig{
			name: name, backend: s.PfSense(name, firewall, service), address: address, writes: firewall.Saves,
			byHand: func(host, address string) {
				rows := firewall.Rows(service)
				if i := slices.IndexFunc(rows, func(row pfsense.Row) bool { return row.Name() == host }); i >= 0 {
					firewall.EditHost(service, pfsense.Row{Host: rows[i].Host, Domain: rows[i].Domain, IP: address})
					return
				}
				label, domain, _ := strings.Cut(host, ".")
				firewall.AddHost(service, pfsense.Row{Host: label, Domain: domain, IP: address, Descr: "by hand"})
			},
		}
	}
}

func builtinRig(s *harness.Sandbox) rig {
	return rig{
		name: "builtin", backend: harness.Builtin, address: s.DNS, wildcards: true,
		byHand: func(host, address string) { editStoredName(s, host, address) },
		writes: func() (versions int) {
			var documents corev1.ConfigMapList
			harness.Must(s, s.Client.List(s.Context(), &documents, client.MatchingLabels{"portico.dev/state": "records"}))
			for _, document := range documents.Items {
				version, err := strconv.Atoi(document.ResourceVersion)
				harness.Must(s, err)
				versions += version
			}
			return versions
		},
	}
}

// editStoredName follows the format in docs/reference/dns-formats.md.
func editStoredName(s *harness.Sandbox, host, address string) {
	type stored struct {
		Mark    string      `json:"mark,omitempty"`
		Records record.Sets `json:"records"`
	}
	document := struct {
		Version int               `json:"version"`
		Serial  int64             `json:"serial"`
		Names   map[string]stored `json:"names"`
	}{Version: 1, Names: map[string]stored{}}
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Namespace: cluster.Namespace, Name: fmt.Sprintf("portico-records-names-%02x", sha256.Sum256([]byte(host))[0]%64),
		Labels: map[string]string{"portico.dev/state": "records"},
	}}
	harness.Must(s, client.IgnoreNotFound(s.Client.Get(s.Context(), client.ObjectKeyFromObject(configMap), configMap)))
	if text, ok := configMap.Data["data.json"]; ok {
		harness.Must(s, json.Unmarshal([]byte(text), &document))
	}
	document.Serial = max(document.Serial+1, time.Now().Unix())
	document.Names[host] = stored{document.Names[host].Mark, record.Sets{{Type: record.A, Values: []string{address}, TTL: 60}}}
	text, err := json.Marshal(document)
	harness.Must(s, err)
	configMap.Data = map[string]string{"data.json": string(text)}
	s.Put(configMap)
}
