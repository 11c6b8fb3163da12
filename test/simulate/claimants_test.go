//go:build simulate

package simulate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/test/soak/model"
)

// objectKind is a kind that claims names, or for a Router items.
type objectKind struct{ apiVersion, name string }

var (
	ingress     = objectKind{"networking.k8s.io/v1", "Ingress"}
	service     = objectKind{"v1", "Service"}
	dnsEndpoint = objectKind{"externaldns.k8s.io/v1alpha1", "DNSEndpoint"}
	configMap   = objectKind{"v1", "ConfigMap"}
	node        = objectKind{"v1", "Node"}
)

var typesOf = map[objectKind][][]string{
	ingress:     {{"A"}, {"A"}, {"A"}, {"A", "AAAA"}, {"CNAME"}},
	service:     {{"A"}, {"A"}, {"AAAA"}},
	dnsEndpoint: {{"A", "TXT"}, {"A", "MX"}, {"TXT"}, {"MX"}, {"SRV"}, {"CNAME"}},
	configMap:   {{"A"}},
	node:        {{"A"}},
}

// claimant is an object that asks for one value of each of its types, at one host.
type claimant struct {
	*installation

	kind          objectKind
	claim         *model.Claim
	types, values []string
	addressless   bool
	// fixed keeps it out of the churn.
	fixed bool
	// refused, unless it is nil, says whether a target must keep it from its host.
	refused func(*target) bool
	// replaced is an address in its status, which an annotation replaces by its value.
	replaced string
}

func (in *installation) addClaimants() {
	draw := in.random("claimants", in.name)
	for range 16 {
		in.create(draw, in.anyKind(draw))
	}
	in.addTenants()
	if in.dwindles {
		in.dwindle()
		return
	}
	in.inStorm(in.name+" churn", time.Second, in.churn)
	in.inStorm(in.name+" prunes", 70*time.Second, in.prune)
	in.inStorm(in.name+" returns", 50*time.Second, in.returnInPause)
}

func (in *installation) anyKind(draw *rand.Rand) objectKind {
	among := []objectKind{ingress, ingress, service, dnsEndpoint, dnsEndpoint}
	if in.dwindles { // One target must lose enough for a burst.
		return ingress
	}
	if slices.ContainsFunc(in.targets, (*target).isRouter) {
		among = append(among, configMap, configMap, node)
	}
	return pick(draw, among)
}

func (in *installation) newClaimant(kind objectKind, namespace, host string, types ...string) *claimant {
	claim := &model.Claim{Object: fmt.Sprint("object-", in.next()), Namespace: namespace, Kind: kind.name, Host: host}
	return &claimant{installation: in, kind: kind, claim: claim, types: types}
}

// create makes an object with a host of its own. A hand may have made that very name since Portico last read a backend.
func (in *installation) create(draw *rand.Rand, kind objectKind) {
	c := in.newClaimant(kind, pick(draw, []string{shop, blog}), fmt.Sprint(appPrefix, in.next(), ".", zone), pick(draw, typesOf[kind])...)
	if c.types[0] == "CNAME" && in != in.installations[0] && slices.ContainsFunc(in.backends, func(b *backend) bool { return b.name == "pihole" }) {
		c.types = []string{"A"} // Its list of aliases is written whole and without a condition, so it takes only one writer.
	}
	switch t := pick(draw, in.targets); {
	case kind == node:
		c.claim.Namespace, c.claim.Host = "", in.newValue("A")
	case c.types[0] == "SRV":
		c.claim.Host = "_sip._tcp." + c.claim.Host
	case in.stormy && draw.IntN(4) == 0 && t.takes(c) && c.types[0] == "A" && t.backend.take(c.claim.Host):
		in.recordFault(backendRaced, t.backend.name+", before "+c.claim.Host+" is claimed")
	}
	c.enter()
}

func (w *world) newValue(recordType string) string {
	switch n := w.next(); recordType {
	case "A":
		return fmt.Sprintf("10.1.%d.%d", n/250, 1+n%250)
	case "AAAA":
		return fmt.Sprintf("2001:db8::%x", n)
	default:
		return fmt.Sprintf("%s-%d.elsewhere.example", strings.ToLower(recordType), n)
	}
}

func (c *claimant) enter() *claimant {
	c.claimants = append(c.claimants, c)
	c.readdress()
	return c
}

func (c *claimant) eachZone(step func(*model.Zone)) {
	for _, t := range c.targets {
		if t.takes(c) {
			step(&t.model)
		}
	}
}

func (c *claimant) readdress() {
	c.values, c.addressless = nil, false
	for _, recordType := range c.types {
		value := c.newValue(recordType)
		if c.kind == node { // A neighbour's address is its name.
			value = c.claim.Host
		}
		c.values = append(c.values, value)
		c.eachZone(func(z *model.Zone) {
			z.RegainAddress(c.claim)
			z.Ask(c.claim, value)
		})
	}
	c.put()
}

func (c *claimant) loseAddress() {
	c.addressless = true
	c.eachZone(func(z *model.Zone) { z.LoseAddress(c.claim) })
	c.put()
}

func (c *claimant) put() {
	c.record("%s claims %s %s, without its address: %t", c, c.claim.Host, c.values, c.addressless)
	host := c.claim.Host
	var points, endpoints []string
	for i, value := range c.values {
		field := map[bool]string{false: "ip", true: "hostname"}[c.types[i] == "CNAME"]
		if !c.addressless {
			points = append(points, fmt.Sprintf("{%s: %q}", field, value))
		}
		data := map[string]string{"MX": "10 ", "SRV": "0 1 5060 "}[c.types[i]] + value
		endpoints = append(endpoints, fmt.Sprintf("{dnsName: %q, recordType: %s, targets: [%q]}", host, c.types[i], data))
	}
	status := ", status: {loadBalancer: {ingress: [" + strings.Join(points, ", ") + "]}}"
	var labels, annotations, body string
	switch c.kind {
	case ingress:
		body = fmt.Sprintf("spec: {rules: [{host: %q}]}", host) + status
		if c.replaced != "" {
			annotations, body = "portico.dev/target-ipv4: "+c.values[0], strings.Replace(body, c.values[0], c.replaced, 1)
		}
	case service:
		annotations, body = "portico.dev/hostname: "+host, "spec: {type: LoadBalancer, ports: [{port: 443}]}"+status
		if c.claim.ClusterIP {
			annotations, body = "external-dns.alpha.kubernetes.io/hostname: "+host, "spec: {type: ClusterIP, clusterIP: "+c.values[0]+"}"
		}
	case dnsEndpoint:
		body = "spec: {endpoints: [" + strings.Join(endpoints, ", ") + "]}"
	case configMap:
		labels, body = ", pfsense.org/type: declarative", fmt.Sprintf(`data: {data: "resources: [{type: backend, definition: {name: %s}, `+
			`ha_servers: [{type: node-static, definition: {name: one, address: %s, port: 80}}]}]"}`, host, c.values[0])
	case node:
		body = "status: {addresses: [{type: InternalIP, address: " + host + "}]}"
	}
	c.apply(`{apiVersion: %s, kind: %s, metadata: {name: %s, namespace: %q, labels: {%s: "yes"%s}, annotations: {%s}}, %s}`,
		c.kind.apiVersion, c.kind.name, c.claim.Object, c.claim.Namespace, usersLabel, labels, annotations, body)
}

func (c *claimant) String() string {
	return fmt.Sprintf("in %s, %s %s/%s", c.name, c.kind.name, c.claim.Namespace, c.claim.Object)
}

func (c *claimant) leave() {
	if c.claim.Withdrawn {
		return
	}
	c.record("%s withdraws %s", c, c.claim.Host)
	c.claim.Withdrawn = true
	c.eachZone(func(z *model.Zone) { z.RegainAddress(c.claim) })
	c.claimants = slices.DeleteFunc(c.claimants, func(other *claimant) bool { return other == c })
	c.remove(c.kind.apiVersion, c.kind.name, c.claim.Namespace, c.claim.Object)
}

// comeBack follows leave. It is a new claim, which Portico may not have seen yet.
func (c *claimant) comeBack() {
	again := *c.claim
	again.Withdrawn, c.claim = false, &again
	c.eachZone(func(z *model.Zone) { z.Return(again.Host) })
	c.enter()
}

func (in *installation) churning() []*claimant {
	return slices.DeleteFunc(slices.Clone(in.claimants), func(c *claimant) bool { return c.fixed })
}

// standing returns the claims that are to be published.
func (in *installation) standing() (claims []*model.Claim) {
	for _, c := range in.churning() {
		claims = append(claims, c.claim)
	}
	return claims
}

func (in *installation) churn(draw *rand.Rand) {
	among := in.churning()
	if len(among) < 8 {
		in.create(draw, in.anyKind(draw))
		return
	}
	switch c, action := pick(draw, among), draw.IntN(12); {
	case action < 3:
		in.create(draw, in.anyKind(draw))
	case action < 5:
		c.leave()
	case action == 5:
		c.leave()
		in.after(between(draw, 0, 40*time.Second), c.comeBack)
	case action == 6 && (c.kind == ingress || c.kind == service):
		c.loseAddress()
	case action == 7 && c.kind == ingress && c.types[0] == "A":
		in.newClaimant(service, c.claim.Namespace, c.claim.Host, "A").enter()
	default:
		c.readdress()
	}
}

// prune deletes most applications, at once or one after another.
func (in *installation) prune(draw *rand.Rand) {
	pace := time.Duration(draw.IntN(2)) * 2 * time.Second
	for i, c := range in.churning() {
		if wait := time.Duration(i) * (pace + time.Microsecond); draw.IntN(4) > 0 && wait < aftermath {
			in.after(wait, c.leave)
		}
	}
}

// dwindle deletes the applications so slowly that no more than five wait at a time, and makes no new one.
func (in *installation) dwindle() {
	for i, c := range in.churning() {
		in.after(warmUp+time.Duration(i)*7*time.Second, c.leave)
	}
	in.inStorm(in.name+" churn", time.Second, func(draw *rand.Rand) {
		if among := in.churning(); len(among) > 0 {
			pick(draw, among).readdress()
		}
	})
}

// returnInPause has an object go, and come back while the leader is frozen with its removal due.
func (in *installation) returnInPause(draw *rand.Rand) {
	among := in.churning()
	if len(among) == 0 {
		return
	}
	c, due := pick(draw, among), 30*time.Second
	if in.unlimited {
		due = 300 * time.Millisecond
	}
	c.leave()
	in.after(due-100*time.Millisecond, func() {
		if p := in.victim(draw); p != nil {
			p.freeze(between(draw, 3*time.Second, 7*time.Second))
		}
	})
	in.after(due+2*time.Second, c.comeBack)
}
