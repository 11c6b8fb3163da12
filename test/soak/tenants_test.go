//go:build soak

package soak

import (
	"fmt"
	"strings"

	"github.com/portico-k8s/portico/test/soak/model"
)

// tenants has one namespace ask for all that is another's, beside claims of the same sort that are in order.
func tenants(e *onFiles) {
	server := e.runBIND()
	server.Add("a-old." + zone + `. TXT "heritage=external-dns,external-dns/owner=elsewhere"`)
	e.useBIND(server, "")
	wanted := map[string]*model.Claim{}
	for _, label := range []string{"shop", "*.apps"} {
		claim := e.newClaim(appsNamespace, label)
		wanted[e.create(claim)] = claim
	}
	// These come while nobody holds the apex, whose holder would keep them out too.
	refused := map[*model.Claim]string{}
	for recordType, value := range map[string]string{"MX": "10 mail.elsewhere.example", "TXT": "v=spf1"} {
		claim := e.newClaim(rivalNamespace, "")
		e.createRecord(claim, recordType, value)
		refused[claim] = "NotTrusted"
	}
	e.operate()
	e.untilAllPublished(wanted)
	e.untilAllRefused(refused)
	apex := e.newClaim(appsNamespace, "")
	e.untilPublished(apex.Host, e.create(apex))

	for i, each := range []struct{ namespace, label, recordType, reason string }{
		{rivalNamespace, pick(e.draw, []string{"_acme-challenge", "_dmarc", "key._domainkey"}) + ".shop", "TXT", "HostHeld"},
		{rivalNamespace, "_acme-challenge", "TXT", "NotTrusted"},
		{rivalNamespace, pick(e.draw, []string{"login", "login.eu"}) + ".apps", "A", "WildcardHeld"},
		{rivalNamespace, "old", "A", "OwnedByOther"},
		{appsNamespace, "_token.shop", "TXT", ""},
		{appsNamespace, "_token", "TXT", ""},
		{trustedNamespace, "_dmarc", "TXT", ""},
		// Each of these makes a name exist that the wildcard answered for.
		{appsNamespace, "api.wiki.apps", "A", ""},
		{appsNamespace, "note.apps", "TXT", ""},
		{appsNamespace, "_acme-challenge.blog.apps", "TXT", ""},
	} {
		values := map[string]string{"A": e.newAddress(), "TXT": fmt.Sprint("text-", i)}
		claim := e.newClaim(each.namespace, each.label)
		if value := e.createRecord(claim, each.recordType, values[each.recordType]); each.reason == "" {
			wanted[value] = claim
		} else {
			refused[claim] = each.reason
		}
	}
	e.untilAllPublished(wanted)
	e.untilAllRefused(refused)
}

// builtinTenants has one namespace ask for the name server's name, for too many records, and for all the room in a document.
func builtinTenants(e *onFiles) {
	e.useBuiltin()
	nameServer := e.newClaim(rivalNamespace, "ns")
	e.create(nameServer)
	refused := map[*model.Claim]string{nameServer: "Reserved", e.createOversized(): "TooManyRecords"}
	var crowded []string
	for i, document := 0, byte(e.draw.IntN(64)); len(crowded) < 21; i++ {
		if label := fmt.Sprint("name-", i); model.Document(label+"."+zone) == document {
			crowded = append(crowded, label)
		}
	}
	for _, label := range crowded[1:] {
		e.createRecord(e.newClaim(rivalNamespace, label), "TXT", label+strings.Repeat("x", 40_000))
	}
	e.operate()
	e.until("the tenant", "at its share", func() bool { return strings.Contains(fmt.Sprint(e.status().Problems), "BackendRefused") })
	e.untilAllRefused(refused)
	neighbour := e.newClaim(appsNamespace, crowded[0])
	e.untilPublished(neighbour.Host, e.create(neighbour))
}

func (e *onFiles) createOversized() *model.Claim {
	hosts, addresses := make([]string, 400), make([]string, 251+e.draw.IntN(10))
	claim := e.newClaim(rivalNamespace, "large-0")
	for i := range hosts {
		hosts[i] = fmt.Sprint("large-", i, ".", zone)
	}
	claim.Annotations, claim.Records = map[string]string{"portico.dev/hostname": strings.Join(hosts, ",")}, len(hosts)*len(addresses)
	for i := range addresses {
		addresses[i] = e.ask(claim, e.newAddress())
	}
	e.write(claim.Object, ingress(claim, addresses...))
	return claim
}

// untilAllPublished takes claims by their values.
func (e *onFiles) untilAllPublished(wanted map[string]*model.Claim) {
	for value, claim := range wanted {
		e.untilPublished(claim.Host, value)
	}
}

// untilAllRefused takes the reason for each claim.
func (e *onFiles) untilAllRefused(refused map[*model.Claim]string) {
	for claim, reason := range refused {
		e.untilRefused(e.status, claim, reason)
	}
}
