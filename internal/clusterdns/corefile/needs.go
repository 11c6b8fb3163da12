package corefile

import (
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// checkNeeds finds what the Deployment, its Service and the cluster rely on and the file lacks.
// Where part of the file is hidden, it finds only the plugins that are gone from the part that is not.
func checkNeeds(parsed, previous *config, c Context) []Finding {
	var findings []Finding
	add := func(at place, code Code, message, fix string) {
		findings = append(findings, at.finding(code, message, fix))
	}
	loopbackHides := c.loopbackHides()

	for _, port := range c.Serves {
		if !parsed.partial && !slices.ContainsFunc(parsed.served, func(s servedZone) bool {
			return s.hasPlugins() && s.scheme == plainDNS && s.port == port && (!loopbackHides || !s.onLoopback())
		}) {
			add(parsed.served[0].key.place, PortNotServed,
				fmt.Sprintf("the DNS Service sends queries to port %d of the pods, where no server block listens", port),
				fmt.Sprintf("serve .:%d on the pod's address", port))
		}
	}
	for _, probe := range []struct {
		plugin, otherwise string
		code              Code
		defaultPort       uint16
		ports             []uint16
	}{
		{"health", "restarted again and again", MissingHealth, 8080, c.Health},
		{"ready", "taken out of the DNS Service", MissingReady, 8181, c.Ready},
	} {
		uses := parsed.all(probe.plugin)
		for _, port := range probe.ports {
			listens := func(d directive) bool { return d.listensOn(port, probe.defaultPort, loopbackHides) }
			if slices.ContainsFunc(parsed.listeners(probe.plugin), listens) || parsed.partial && !slices.ContainsFunc(previous.all(probe.plugin), listens) {
				continue
			}
			at := parsed.mainBlock(c)
			if len(uses) > 0 {
				at = uses[0].name.place
			}
			add(at, probe.code,
				fmt.Sprintf("the pods are probed at /%s on port %d, where nothing would answer, so they would be %s", probe.plugin, port, probe.otherwise),
				fmt.Sprintf("put \"%s :%d\" in a server block", probe.plugin, port))
		}
	}

	// Where no earlier file says what is relied on, a cluster's DNS is taken to need both plugins.
	byDefault := len(previous.served) == 0 && len(c.Serves) > 0 && !parsed.partial
	lacks := func(plugin string) bool {
		return len(parsed.all(plugin)) == 0 && (byDefault || len(previous.all(plugin)) > 0)
	}
	if lacks("reload") {
		add(parsed.mainBlock(c), MissingReload, "without the reload plugin, running pods take up no later change, good or bad, until they restart",
			"add reload")
	}
	if lacks("kubernetes") {
		add(parsed.mainBlock(c), MissingKubernetes, "without the kubernetes plugin, the names of Services do not resolve", "add it, with the cluster's domain")
	}
	return findings
}

// loopbackHides is false with pods on loopback addresses, where a listener there is not hidden.
func (c Context) loopbackHides() bool {
	return len(c.Pods) > 0 && !slices.ContainsFunc(c.Pods, netip.Addr.IsLoopback)
}

// listensOn reports whether health or ready would answer the kubelet on that port.
func (d directive) listensOn(port, defaultPort uint16, loopbackHides bool) bool {
	if len(d.args) == 0 {
		return port == defaultPort
	}
	host, written, _ := net.SplitHostPort(d.args[0].text) // A malformed address has no port.
	return d.args[0].unsure || written == strconv.Itoa(int(port)) && (!loopbackHides || !isLoopback(host))
}

// listeners returns the use of the plugin that counts in each server block: the last that names an address.
func (c *config) listeners(plugin string) []directive {
	var found []directive
	for _, b := range c.blocks {
		uses := b.all(plugin)
		for len(uses) > 1 && len(uses[len(uses)-1].args) == 0 {
			uses = uses[:len(uses)-1]
		}
		if len(uses) > 0 && len(b.keys) > 0 {
			found = append(found, uses[len(uses)-1])
		}
	}
	return found
}

// mainBlock returns the line where a missing plugin would go.
func (c *config) mainBlock(context Context) place {
	if s, found := routesOf(c.served).find(endpoint{plainDNS, ".", context.DNSPort()}, unfiltered); found {
		return s.key.place
	}
	if len(c.served) == 0 {
		return place{}
	}
	return c.served[0].key.place
}

func (w word) isUnsure() bool { return w.unsure }

// ClusterDomain returns the domain of the kubernetes plugin, such as "cluster.local", or "" if the file names none.
func ClusterDomain(text string, c Context) string {
	parsed, _ := parse(text, c)
	return parsed.clusterDomain()
}

func (c *config) clusterDomain() string {
	for _, b := range c.blocks {
		for _, d := range b.all("kubernetes") {
			args := d.args
			if len(args) == 0 {
				args = b.keys
			}
			for _, w := range args {
				if zones := zonesOf([]word{w}); !w.unsure && len(zones) == 1 && zones[0] != "." && !within(zones[0], "arpa.") {
					return strings.TrimSuffix(zones[0], ".")
				}
			}
		}
	}
	return ""
}
