package route53

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/fixtures/route53"
)

func TestLifecycle(t *testing.T) {
	server := route53.StartWithPages(t, 2, dnsdriver.Zone)
	dnsdriver.Drive(t, open(t, server)).Lifecycle(server.Address)
}

func TestAliasRecords(t *testing.T) { testAliasRecords(t, route53.Start(t, dnsdriver.Zone)) }

func testAliasRecords(t *testing.T, server *route53.Server) {
	d := dnsdriver.Drive(t, open(t, server))
	for _, name := range []string{host("web"), host("*.apps"), dnsdriver.Zone} {
		d.Set(name, "A 192.0.2.1")
		d.Apply(aliased(d.Change(name, "CNAME "+alb, "TXT beside")))
		wantAliases(t, server, name, "A Z32O12XQLNTSW2 "+alb+" false", "AAAA Z32O12XQLNTSW2 "+alb+" false")
		dnsdriver.WantServed(t, server.Address, name, "A", route53.LoadBalancerAddress)
		d.Apply(aliased(d.Change(name, "CNAME "+nlb)))
		wantAliases(t, server, name, "A Z26RNL4JYFTOTI "+nlb+" false", "AAAA Z26RNL4JYFTOTI "+nlb+" false")
		d.WantSettled()
	}
	d.Set(host("web"), "CNAME "+nlb)
	wantAliases(t, server, host("web"))

	d.Set(host("ingress"), "A 192.0.2.7")
	d.Apply(aliased(d.Change(host("web"), "CNAME "+host("ingress"))))
	dnsdriver.WantServed(t, server.Address, host("web"), "A", "192.0.2.7")
	d.WantRefused(aliased(d.Change(host("web"), "CNAME elsewhere.example")), "an alias record needs a load balancer")
	d.Set(dnsdriver.Zone)
	wantAliases(t, server, dnsdriver.Zone)
	d.WantSettled()
}

func TestAdoptedAliasKeepsItsSettings(t *testing.T) {
	server, name := route53.Start(t, dnsdriver.Zone), host("web")
	server.Put(route53.Set{Name: name, Type: "A", Alias: &route53.Alias{HostedZoneID: "ZOWN", DNSName: "vpce.example.", EvaluateTargetHealth: true}})
	d := dnsdriver.Drive(t, open(t, server))
	d.Apply(aliased(d.Adopt(name, record.CNAME, "CNAME vpce.example")))
	wantAliases(t, server, name, "A ZOWN vpce.example true")
	d.Apply(aliased(d.Change(name, "CNAME "+alb)))
	wantAliases(t, server, name, "A Z32O12XQLNTSW2 "+alb+" true")
	d.Apply(aliased(d.Change(name, "CNAME d1.cloudfront.net")))
	wantAliases(t, server, name, "A Z2FDTNDATAQYW2 d1.cloudfront.net false")
	d.WantSettled()
}

func TestAdoptedSetsAreDeletedAsTheyAreSpelled(t *testing.T) {
	server, name := route53.Start(t, dnsdriver.Zone), host("old")
	checked := route53.Plain(name, "AAAA", "2001:DB8:0::1")
	checked.HealthCheckID = "check"
	server.Put(checked, route53.Plain(name, "TXT", `"caf\303" "\251"`))
	d := dnsdriver.Drive(t, open(t, server))
	if got := d.Entries[name].Unmarked.String(); got != "AAAA 2001:db8::1 TXT café" {
		t.Errorf("read %q", got)
	}
	d.Apply(d.Adopt(name, record.TXT, "TXT thé"))
	d.Apply(d.Adopt(name, record.AAAA, "AAAA 2001:db8::2", "TXT thé"))
	if sets := server.At(name); sets[0].HealthCheckID != "check" || sets[1].Values[0] != `"th\303\251"` {
		t.Errorf("stored %+v", sets)
	}
	d.WantSettled()
}

func TestWhatPorticoCannotKeepIsLeftAlone(t *testing.T) {
	server := route53.StartWithPages(t, 2, dnsdriver.Zone)
	alias := func(label, kind, target string) route53.Set {
		return route53.Set{Name: host(label), Type: kind, Alias: &route53.Alias{HostedZoneID: "Z1", DNSName: target}}
	}
	flow := route53.Plain(host("flow"), "A", "192.0.2.1")
	flow.TrafficPolicy = "1"
	server.Put(flow, alias("mail", "MX", "mail.example"), alias("split", "A", alb), alias("split", "AAAA", nlb))
	for i := range 5 {
		server.Put(route53.Set{Name: host("weighted"), Type: "A", SetIdentifier: fmt.Sprint(i), Weight: 1, TTL: 60, Values: []string{fmt.Sprint("192.0.2.", i)}})
	}
	d := dnsdriver.Drive(t, open(t, server))
	if count := d.Entries[host("weighted")].Unmarked.Count(); count != 5 {
		t.Errorf("read %d weighted records", count)
	}
	for label, words := range map[string]string{
		"weighted": "routing policy", "flow": "TrafficPolicyInstanceId", "mail": "of type MX", "split": "different hosts",
	} {
		if reserved := d.Entries[host(label)].Reserved; !strings.Contains(reserved, words) {
			t.Errorf("%s is reserved as %q", label, reserved)
		}
		d.WantRefused(d.Adopt(host(label), record.A, "A 192.0.2.9"), words)
	}
	if server.Writes() > 0 {
		t.Error("something was written")
	}
}

func TestBatchesKeepWithinBothLimits(t *testing.T) {
	server := route53.Start(t, dnsdriver.Zone)
	d := dnsdriver.Drive(t, open(t, server))
	calls := countCalls(server)
	for round := range 2 {
		var changes []record.Write
		for i := range 40 {
			var addresses []string
			for j := range 30 {
				addresses = append(addresses, fmt.Sprintf("A 10.%d.0.%d", round, j))
			}
			changes = append(changes, d.Change(host(fmt.Sprint("many", i)), addresses...),
				d.Change(host(fmt.Sprint("long", i)), fmt.Sprint("TXT ", round, strings.Repeat("é", 200))))
		}
		d.Apply(changes...)
	}
	if *calls != server.Writes() || *calls > 12 {
		t.Errorf("%d calls made %d writes", *calls, server.Writes())
	}
	d.WantSettled()
}

func TestConditionsAndBadNamesHoldUpNoOther(t *testing.T) {
	server := route53.Start(t, dnsdriver.Zone)
	d := dnsdriver.Drive(t, open(t, server))
	d.Set(host("gone"), "A 192.0.2.1")
	server.Put(route53.Plain(host("new"), "A", "192.0.2.9"), route53.Plain(host("alias"), "CNAME", "lb.example"))
	server.Remove(host("gone"), "A")
	for _, label := range []string{"new", "alias", "gone"} {
		d.WantStale(d.Change(host(label), "A 192.0.2.2"), d.Change(host("beside-"+label), "A 192.0.2.3"))
	}
	dnsdriver.WantServed(t, server.Address, host("new"), "A", "192.0.2.9")
	if refusals := d.Try(append(d.Many(9), d.Change(host("big"), "TXT "+strings.Repeat("x", 4001)))...); len(refusals) != 1 {
		t.Errorf("got %v", refusals)
	}
}

func TestZones(t *testing.T) { testZones(t, route53.StartWithPages(t, 2, dnsdriver.Zone)) }

func testZones(t *testing.T, server *route53.Server) {
	first, second := server.AddZone(dnsdriver.Zone, true), server.AddZone(dnsdriver.Zone, true)
	private := func(ids ...string) func(*Config) { return func(c *Config) { c.Private, c.ZoneIDs = true, ids } }
	_, err := open(t, server, private()).Read(t.Context())
	program.WantFault(t, err, fault.InvalidSpec, "route53.zoneIDs")
	_, err = open(t, server, private("ZOTHER")).Read(t.Context())
	program.WantFault(t, err, fault.ZoneNotFound, "private hosted zones in zoneIDs")

	dnsdriver.Drive(t, open(t, server, private(second))).Set(host("inside"), "A 10.0.0.1")
	if len(server.SetsIn(second)) != len(server.SetsIn(first))+2 || len(server.At(host("inside"))) > 0 {
		t.Errorf("the zone has %v", server.SetsIn(second))
	}
	zones, err := open(t, server, private(first)).(backend.ZoneLister).Zones(t.Context())
	if err != nil || !slices.Equal(zones, []backend.HostedZone{{Name: dnsdriver.Zone, ID: first}}) {
		t.Errorf("got %v, %v", zones, err)
	}
}

func TestZoneOfAnotherServiceIsLeftAlone(t *testing.T) {
	server := route53.Start(t, dnsdriver.Zone, host("mesh"))
	server.Intercept(func(w http.ResponseWriter, r *http.Request, api http.Handler) {
		reply, name := httptest.NewRecorder(), "<Name>"+host("mesh")+".</Name>"
		if api.ServeHTTP(reply, r); strings.HasSuffix(r.URL.Path, "/hostedzone") {
			const linked = "<LinkedService><ServicePrincipal>servicediscovery.amazonaws.com</ServicePrincipal></LinkedService>"
			fmt.Fprint(w, strings.Replace(reply.Body.String(), name, name+linked, 1))
		} else {
			fmt.Fprint(w, reply.Body)
		}
	})
	dnsdriver.Drive(t, open(t, server)).WantCuts(map[string]string{host("app.mesh"): "belongs to servicediscovery", host("app"): ""})
}

func TestCloudFrontGetsAliasRecordsOnlyInPublicZones(t *testing.T) {
	server := route53.Start(t, dnsdriver.Zone)
	for _, private := range []bool{true, false} {
		if domains := open(t, server, func(c *Config) { c.Private = private }).Traits().AliasRecords; slices.Contains(domains, "cloudfront.net") == private {
			t.Errorf("private is %t, and alias records are for %v", private, domains)
		}
	}
}

func TestServiceZones(t *testing.T) {
	for name, want := range map[string]string{
		"dualstack.internal-a-1.us-east-1.elb.amazonaws.com": "Z35SXDOTRQ7X7K", "a-1.elb.cn-north-1.amazonaws.com.cn": "Z3QFB96KMJ7ED6",
		"a1.awsglobalaccelerator.com": "Z2BJ6XQ5FK7U4H", "a-1.elb.xx-new-1.amazonaws.com": "", "notcloudfront.net": "",
	} {
		if got := serviceZone(name); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
