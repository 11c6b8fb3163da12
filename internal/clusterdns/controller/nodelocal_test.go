package controller

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

const dnsServices = `
{apiVersion: v1, kind: Service, metadata: {name: kube-dns, namespace: kube-system},
 spec: {clusterIP: 10.96.0.10, selector: {app: coredns}, ports: [{port: 53}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: kube-dns-upstream, namespace: kube-system},
 spec: {clusterIP: 10.96.0.11, selector: {app: coredns}, ports: [{port: 53}]}}
`

// nodeCache has what tells the platforms' forms of NodeLocal DNSCache apart.
type nodeCache struct{ name, localIP, bind, cluster, root string }

const placeholder, outside = "__PILLAR__CLUSTER__DNS__", "__PILLAR__UPSTREAM__SERVERS__"

var upstreamCache = nodeCache{"node-local-dns", "169.254.20.10,10.96.0.10", "169.254.20.10 10.96.0.10", placeholder, outside}

func (n nodeCache) block(zone, to string) string {
	return fmt.Sprintf("%s:53 {\n  reload\n  bind %s\n  forward . %s\n  }\n", zone, n.bind, to)
}

// manifest has the cache with more text in its Corefile.
func (n nodeCache) manifest(more string) string {
	return fmt.Sprintf(`
{apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s, namespace: kube-system}, data: {Corefile: %[2]q}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: %[1]s, namespace: kube-system}
spec:
  selector: {matchLabels: {app: cache}}
  template:
    metadata: {labels: {app: cache}}
    spec:
      containers:
        - name: node-cache
          args: [-localip, %[3]q, -conf, /etc/Corefile, -upstreamsvc=kube-dns-upstream]
          volumeMounts: [{name: config, mountPath: /etc/coredns}, {name: stubs, mountPath: /etc/kube-dns}]
      volumes:
        - {name: config, configMap: {name: %[1]s, items: [{key: Corefile, path: Corefile.base}]}}
        - {name: stubs, configMap: {name: kube-dns, optional: true}}
`, n.name, n.block("cluster.local", n.cluster)+n.block("in-addr.arpa", n.cluster)+n.block(".", n.root)+more, n.localIP)
}

func (n nodeCache) withStubs(json string) string {
	return n.manifest("") +
		fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: kube-dns, namespace: kube-system}, data: {stubDomains: %q}}", json)
}

func TestNodeLocalIsMendedAsTheMessageSays(t *testing.T) {
	for form, cache := range map[string]nodeCache{
		"upstream and RKE2":  upstreamCache,
		"upstream with IPVS": {"node-local-dns", "169.254.20.10", "__PILLAR__LOCAL__DNS__ __PILLAR__DNS__SERVER__", "10.96.0.10", outside},
		"kubespray":          {"nodelocaldns", "169.254.25.10", "169.254.25.10", "10.96.0.10", "/etc/resolv.conf"},
		"kops":               {"node-local-dns", "169.254.20.10", "169.254.20.10", placeholder, outside},
		"Cilium":             {"node-local-dns", "169.254.20.10,10.96.0.10", "0.0.0.0", placeholder, outside},
	} {
		t.Run(form, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				c.Apply(dnsServices + "---" + cache.manifest("") + "---\n" + clusterDNS("default",
					"rollout: Direct, zones: [{name: corp.example, forward: [192.0.2.54]}, {name: lab.example, hosts: {nas.lab.example: [192.0.2.9]}}]"))
				c.start()
				c.wantZones(true)
				c.WantCondition(named("default"), "Ready=False/NodeLocalBypass", cache.root, "kube-system/"+cache.name, "bind "+cache.bind)
				message := parttest.Get(c.Cluster, named("default")).Status.Conditions[0].Message
				if plans := Plans(c.Context(), c.Env.Store); len(plans[0].Problems) != 1 || plans[0].Problems[0].Message != message {
					c.Errorf("the plan is %+v", plans)
				}

				_, block, _ := strings.Cut(message, "\n")
				c.Apply(cache.manifest(block))
				parttest.Advance(idleInterval)
				c.WantCondition(named("default"), "Ready=True/Serving")
			})
		})
	}
}

func TestWhatNodeLocalPassesOn(t *testing.T) {
	const ready, bypass, unknown = "Ready=True/Serving", "Ready=False/NodeLocalBypass", "Ready=False/NodeLocalUnknown"
	const hosts = "zones: [{name: corp.example, forward: [192.0.2.54], hosts: {a.b.corp.example: [192.0.2.9]}}]"
	n, everything := upstreamCache, upstreamCache
	everything.root = n.cluster
	whole := func(root, more string) string {
		return fmt.Sprintf("corefile: %q", strings.Replace(platform, "192.0.2.53", root, 1)+more)
	}
	for name, test := range map[string]struct{ spec, cache, want string }{
		"the root goes to CoreDNS":      {hosts, everything.manifest(""), ready},
		"a parent goes to CoreDNS":      {hosts, n.manifest(n.block("example", "10.96.0.11")), ready},
		"a reverse zone":                {"zones: [{name: 10.in-addr.arpa, forward: [192.0.2.54]}]", n.manifest(""), ready},
		"to the zone's own server":      {zones, n.manifest(n.block("corp.example", "192.0.2.54:53")), ready},
		"to that server, past hosts":    {hosts, n.manifest(n.block("corp.example", "192.0.2.54")), bypass},
		"a host's block goes elsewhere": {hosts, everything.manifest(n.block("b.corp.example", "192.0.2.1")), bypass},
		"also to another server":        {zones, n.manifest(n.block("corp.example", n.cluster+" 192.0.2.1")), bypass},
		"to an address of the cache":    {zones, n.manifest(n.block("corp.example", "10.96.0.10")), bypass},
		"with an exception":             {zones, n.manifest(n.block("example", n.cluster+" {\nexcept corp.example\n}")), bypass},
		"on one address of two":         {zones, n.manifest("corp.example {\nbind 169.254.20.10\nforward . 10.96.0.11\n}"), bypass},
		"a plugin answers first":        {zones, n.manifest(n.block("corp.example", n.cluster+"\ntemplate ANY ANY {\nrcode NXDOMAIN\n}")), bypass},
		"a stub domain to CoreDNS":      {hosts, n.withStubs(`{"corp.example": ["10.96.0.11"]}`), ready},
		"a stub domain that is broken":  {zones, n.withStubs(`{"corp.example"`), unknown},
		"a zone twice":                  {zones, everything.manifest(n.block(".", outside)), unknown},
		"a fault of syntax":             {zones, everything.manifest("corp.example {"), unknown},
		"an import that is not known":   {zones, everything.manifest("import /etc/more/*"), unknown},
		"no ConfigMap":                  {zones, strings.Replace(n.manifest(""), "name: node-local-dns", "name: other", 1), unknown},
		"a whole file without zones":    {whole("/etc/resolv.conf", ""), n.manifest(""), ready},
		"a whole file with an upstream": {whole("192.0.2.53", ""), n.manifest(""), bypass},
		"a whole file that rewrites":    {whole("/etc/resolv.conf\nrewrite name a.example b.example", ""), n.manifest(""), bypass},
		"a whole file with more names":  {whole("/etc/resolv.conf\nk8s_external out.example", ""), n.manifest(""), bypass},
		"a whole file, all passed on":   {whole("192.0.2.53", ""), everything.manifest(""), ready},
		"a whole file with a zone":      {whole("/etc/resolv.conf", "corp.example {\nforward . 192.0.2.54\n}\n"), n.manifest(""), bypass},
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				c.Apply(dnsServices + "---" + test.cache + "\n---\n" + clusterDNS("default", "rollout: Direct, "+test.spec))
				c.start()
				c.WantCondition(named("default"), test.want)
			})
		})
	}
}

func TestTheAdviceOnNodeLocalIsSafeToFollow(t *testing.T) {
	n := upstreamCache
	var many []string
	for i := range 64 {
		many = append(many, fmt.Sprintf("{name: z%d, forward: [192.0.2.54]}", i))
	}
	long := "{name: " + strings.Repeat("a.", 80) + "example, forward: [192.0.2.54]}, "
	probed := n
	probed.root += "\n  health :8080\n  prometheus :9253"
	for name, test := range map[string]struct{ spec, cache, want string }{
		"the block to replace answers the probe": {
			fmt.Sprintf("corefile: %q", platform), probed.manifest(""), "    health :8080\n    reload\n    prometheus :9253\n}\n",
		},
		"a stub domain would be there twice": {zones, n.withStubs(`{"Corp.example.": ["192.0.2.1"]}`), "take corp.example out of stubDomains"},
		"a host has a block of its own": {
			"zones: [{name: corp.example, hosts: {a.b.corp.example: [192.0.2.9]}}]",
			n.manifest(n.block("b.corp.example", "192.0.2.1")), "\ncorp.example:53 b.corp.example:53 {\n",
		},
		"the cache does not reload": {zones, strings.ReplaceAll(n.manifest(""), "reload", "errors"), "restart its pods"},
		"too many zones to list":    {"zones: [" + long + strings.Join(many[1:], ", ") + "]", n.manifest(""), placeholder + "\n}\n"},
	} {
		t.Run(name, func(t *testing.T) {
			inCluster(t, func(c *cluster) {
				c.Apply(dnsServices + "---" + test.cache + "\n---\n" + clusterDNS("default", "rollout: Direct, "+test.spec))
				c.start()
				c.WantCondition(named("default"), "Ready=False/NodeLocalBypass", test.want)
			})
		})
	}
}

func TestAHungListOfDaemonSetsStopsNoRollback(t *testing.T) {
	inCluster(t, func(c *cluster) {
		c.afflictFirst(c.stale)
		c.Apply(clusterDNS("default", direct+", timeout: 1m"))
		c.start()
		c.wantZones(true)
		c.Intercept(func(ctx context.Context, request apiserver.Request) error {
			if request.Resource == "daemonsets" {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		parttest.Advance(2 * syncTimeout)
		c.wantZones(false)
	})
}

func TestUnreadableNodeLocalIsUnknownAndStopsNoRollout(t *testing.T) {
	for _, hidden := range []string{"daemonsets", "node-local-dns"} {
		inCluster(t, func(c *cluster) {
			c.Apply(dnsServices + "---" + upstreamCache.manifest("") + "---\n" + clusterDNS("default", direct))
			c.Intercept(func(_ context.Context, request apiserver.Request) error {
				if request.Resource == hidden || request.Name == hidden {
					return apierrors.NewForbidden(schema.GroupResource{Resource: request.Resource}, request.Name, errors.New("no role"))
				}
				return nil
			})
			c.start()
			c.wantZones(true)
			c.WantCondition(named("default"), "Ready=False/NodeLocalUnknown", "forbidden", "grant that")
			if plans := Plans(c.Context(), c.Env.Store); len(plans[0].Unknown) != 1 {
				c.Errorf("the plan is %+v", plans)
			}
		})
	}
}
