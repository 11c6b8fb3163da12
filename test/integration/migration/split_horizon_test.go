//go:build integration

package migration_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/test/fixtures/cloudflare"
	"github.com/portico-k8s/portico/test/fixtures/cluster"
	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/fixtures/pfsense"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/fixtures/webhook"
)

const (
	tunnel  = "tunnel-id.cfargotunnel.com"
	inside  = " A 192.0.2.10"
	proxied = " A " + cloudflare.EdgeAddress
)

// startPublic holds what external-dns wrote for the example, and the records of two other owners.
// It fails the test if any call tells it of an internal name or address.
func startPublic(t *testing.T) *cloudflare.Server {
	public := cloudflare.Start(t, "example.com")
	for label, owner := range map[string]string{"photos": "homelab", "blog": "homelab", "shop": "other"} {
		public.Add(
			cloudflare.Record{Name: label + ".example.com", Type: "CNAME", Content: tunnel, Proxied: true},
			cloudflare.Record{Name: "k8s.cname-" + label + ".example.com", Type: "TXT", Content: fmt.Sprintf(
				`"heritage=external-dns,external-dns/owner=%s,external-dns/resource=httproute/apps/%s"`, owner, label)},
		)
	}
	public.Add(cloudflare.Record{Name: "mail.example.com", Type: "A", Content: "198.51.100.25"})
	internal := regexp.MustCompile(`grafana|vault|192\.0\.2\.`)
	public.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		body, _ := io.ReadAll(r.Body) // A call that is cut off fails in the API.
		if call := r.URL.String() + " " + string(body); internal.MatchString(call) {
			t.Errorf("an internal name or address reached Cloudflare: %s", call)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		api.ServeHTTP(w, r)
	})
	return public
}

// lan is the LAN's DNS as external-dns left it, with a hand-made record for nas.
type lan struct {
	address string
	writes  func() int
	// handMade returns all that is stored for nas.
	handMade func() string
	// edits are for external-dns.yaml, and flags for the import.
	edits, flags []string
}

var lanRecords = map[string]string{"grafana": "192.0.2.10", "photos": "192.0.2.10", "nas": "192.0.2.9"}

// byRouter leaves the provider behind, as the example does.
func byRouter(s sandbox) lan {
	firewall := pfsense.Start(s, pfsense.Options{Hostname: "fw", Domain: "example.com"})
	for label, address := range lanRecords {
		firewall.AddHost(pfsense.Resolver, pfsense.Row{Host: label, Domain: "example.com", IP: address})
	}
	s.applyText(exampleFile(s, "router.yaml", "https://fw.example.com", firewall.URL))
	s.Put(harness.Secret("firewall", map[string]string{"username": firewall.Username, "password": firewall.Password, "ca.crt": string(firewall.CA)}))
	return lan{address: firewall.ResolverAddress, writes: firewall.Saves, flags: []string{"--router", "firewall"}, handMade: func() string {
		return fmt.Sprint(slices.DeleteFunc(firewall.Rows(pfsense.Resolver), func(row pfsense.Row) bool { return row.Host != "nas" }))
	}}
}

// byProvider keeps a provider that stores TXT records.
func byProvider(s sandbox) lan {
	provider := webhook.Start(s, "example.com", webhook.Quirks{})
	for label, address := range lanRecords {
		provider.Put(webhook.Endpoint{Name: label + ".example.com", Type: "A", Targets: []string{address}})
		if label != "nas" {
			provider.Put(webhook.Endpoint{Name: "a-" + label + ".example.com", Type: "TXT", Targets: []string{`"` + plainMark + `"`}})
		}
	}
	edits := []string{"--registry=noop", "--webhook-provider-url=" + provider.URL}
	return lan{address: provider.Address, writes: provider.Writes, edits: edits, handMade: func() string {
		return fmt.Sprint(slices.DeleteFunc(provider.Endpoints(), func(e webhook.Endpoint) bool { return !strings.Contains(fmt.Sprint(e), "nas.") }))
	}}
}

func TestSplitHorizon(t *testing.T) {
	t.Parallel()
	running := cluster.Start(t)
	running.InstallGatewayAPI(t, "gateways", "httproutes")
	t.Run("router", func(t *testing.T) { splitHorizon(t, running, byRouter) })
	t.Run("webhook provider", func(t *testing.T) { splitHorizon(t, running, byProvider) })
}

func splitHorizon(t *testing.T, running *cluster.Cluster, startLAN func(sandbox) lan) {
	s := sandbox{harness.NewSandbox(t, running)}
	public, local := startPublic(t), startLAN(s)
	t.Cleanup(func() {
		routes := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute"}}
		harness.Must(t, s.Client.DeleteAllOf(s.Lasting(), routes, client.InNamespace("apps")))
	})
	s.applyText(exampleFile(t, "apps.yaml"))
	s.applyText(exampleFile(t, "external-dns.yaml", append(local.edits,
		"- name: CF_API_TOKEN", "- {name: CLOUDFLARE_BASE_URL, value: "+public.URL+"}\n            - name: CF_API_TOKEN")...))
	s.Put(harness.Secret("cloudflare", map[string]string{"api-token": public.Token}))
	onLAN := answering(local.address, "grafana.example.com"+inside, "photos.example.com"+inside, "nas.example.com A 192.0.2.9")
	inPublic := answering(public.Address, "photos.example.com"+proxied, "blog.example.com"+proxied, "shop.example.com"+proxied,
		"mail.example.com A 198.51.100.25", "grafana.example.com A", "vault.example.com A")
	program.Eventually(t, onLAN)
	stopLAN, stopPublic := harness.Throughout(onLAN), harness.Throughout(inPublic)
	publicBefore, writesBefore, handMade := public.Records(), local.writes(), local.handMade()

	s.importAll(local.flags...)
	if url := s.Target("public").Spec.Cloudflare.URL; url != public.URL {
		t.Fatalf("the DNSTarget would call %q, not the stand-in", url)
	}
	s.wantOnlyAdoptions("lan", "grafana.example.com", "photos.example.com")
	s.wantOnlyAdoptions("public", "photos.example.com", "blog.example.com")
	s.Operate()
	s.waitDryRun("lan", 2)
	s.waitDryRun("public", 2)
	if public.Writes() > 0 || local.writes() != writesBefore {
		t.Fatal("the dry run wrote")
	}

	s.goLive("lan", 2)
	s.goLive("public", 2)
	s.Command("plan").Want(t, 0)

	// New routes go to their Gateways' sides alone. The external Gateway has refused vault.
	s.applyText(route("wiki", "True") + route("vault", "False") + route("shop", "True"))
	program.Eventually(t, answering(local.address, "wiki.example.com"+inside, "vault.example.com"+inside))
	program.Eventually(t, answering(public.Address, "wiki.example.com"+proxied))
	s.WaitProblem("public", "shop.example.com", "OwnedByOther")
	harness.Must(t, errors.Join(stopLAN(), stopPublic()))
	wantRecordsKept(t, publicBefore, public.Records())
	if now := local.handMade(); now != handMade {
		t.Errorf("the hand-made record went from %s to %s", handMade, now)
	}

	// An adopted name that is taken off the external Gateway leaves the public side only.
	s.Edit("public", func(spec *v1alpha1.DNSTargetSpec) { spec.DeleteAfter = harness.Duration(0) })
	s.WaitCondition("public", "Ready=True")
	s.applyText(route("photos", "False"))
	program.Eventually(t, answering(public.Address, "photos.example.com A"))
	harness.Must(t, onLAN())
}

// wantRecordsKept demands that every record is still the same one, with the same proxying. Adopted ones gain a mark in their comment.
func wantRecordsKept(t *testing.T, before, after []cloudflare.Record) {
	t.Helper()
	for _, old := range before {
		same := func(r cloudflare.Record) bool {
			if r.Name == "photos.example.com" || r.Name == "blog.example.com" {
				r.Comment = ""
			}
			return reflect.DeepEqual(r, old)
		}
		if !slices.ContainsFunc(after, same) {
			t.Errorf("%+v is not among %+v", old, after)
		}
	}
}

// route asks for both Gateways. The internal one accepts it.
func route(name, acceptedOutside string) string {
	const parent = `{parentRef: {namespace: network, name: %s}, controllerName: example.com/edge,
  conditions: [{type: Accepted, status: %q, reason: Judged, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]}`
	return fmt.Sprintf(`---
{apiVersion: gateway.networking.k8s.io/v1, kind: HTTPRoute, metadata: {namespace: apps, name: %s},
  spec: {hostnames: [%[1]s.example.com], parentRefs: [{namespace: network, name: internal}, {namespace: network, name: external}]},
  status: {parents: [%s, %s]}}
`, name, fmt.Sprintf(parent, "internal", "True"), fmt.Sprintf(parent, "external", acceptedOutside))
}
