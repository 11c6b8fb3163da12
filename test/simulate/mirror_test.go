//go:build simulate

package simulate

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/soak/model"
)

// A mirrored Ingress has one path, which is its address. So its frontend counts as a name.
const (
	mirrorSpec       = "ingresses: {frontends: [lan], backend: blue, allowedBackends: [green], select: {optIn: true}}"
	mirrorAnnotation = "haproxy-ingress-proxy.pfsense.org/"
	// sitePrefix begins the mirrored hosts that come and go.
	sitePrefix = "site-"
)

var (
	testedHost = regexp.MustCompile(`-m reg -i \^(\S+)\[\.\]\?`)
	testedPath = regexp.MustCompile(`-m str /(\S+)`)
)

// prepareMirror makes the primary frontend, which routes one host by hand, and the backends.
func prepareMirror(firewall *pfsense.Model) {
	primary := item.RowOf(map[string]string{"name": "lan", "type": "http", "status": "active"})
	primary.Append("ha_acls", item.RowOf(map[string]string{"name": "nas", "expression": "host_matches", "value": contestedHost}))
	primary.Append("a_actionitems", item.RowOf(map[string]string{"action": "use_backend", "use_backendbackend": "blue", "acl": "nas"}))
	firewall.Edit(item.Key{Kind: item.Frontend, Name: "lan"}, primary)
	for _, name := range []string{"blue", "green"} {
		firewall.Edit(item.Key{Kind: item.Backend, Name: name}, item.RowOf(map[string]string{"name": name}))
	}
}

// mirroredRecord returns the host and the path that a shared frontend's ACLs test for.
func mirroredRecord(frontend item.Row) model.Record {
	r := model.Record{Type: "frontend", Rest: frontend.Text("descr")}
	for _, acl := range frontend["ha_acls"].Rows {
		if found := testedHost.FindStringSubmatch(acl.Text("value")); found != nil {
			r.Host = strings.ReplaceAll(found[1], "[.]", ".")
		} else if found := testedPath.FindStringSubmatch(acl.Text("value")); found != nil {
			r.Address = found[1]
		}
	}
	return r
}

// mirroredAttempts go after the hosts that shop holds with and without the Router, a hand-made one, and a reserved one.
func (in *installation) mirroredAttempts(mirrored string) (attempts []*claimant) {
	hosts := []string{mirrored, in.anchor, contestedHost}
	if in.reserves {
		hosts = append(hosts, fmt.Sprint("reserved-", in.next(), ".", reservedDomain))
	}
	for _, host := range hosts {
		attempts = append(attempts, in.newClaimant(mirroredIngress, intruder, host, "A"))
	}
	return attempts
}
