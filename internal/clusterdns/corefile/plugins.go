package corefile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// standardPlugins are those of CoreDNS 1.15. Older images lack some, and other builds have more.
var standardPlugins = strings.Fields(`
	acl any auto autopath azure bind bufsize cache cancel chaos clouddns debug dns64 dnssec dnstap dynupdate erratic
	errors etcd file forward geoip grpc grpc_server header health hosts https https3 k8s_external kubernetes loadbalance
	local log loop metadata minimal multisocket nomad nsid on pprof prometheus proxyproto quic ready reload rewrite root
	route53 secondary shed sign siit template timeouts tls trace transfer tsig view whoami`)

// singlePlugins refuse to be used twice in a server block.
var singlePlugins = strings.Fields("cache dnssec dynupdate errors grpc hosts kubernetes loop nsid pprof prometheus ready shed tsig view")

// otherNames holds the fix for names that old guides use.
var otherNames = map[string]string{
	"proxy":   "use forward, which replaced it",
	"metrics": "use prometheus, which is its name in a Corefile",
}

func checkPlugins(c *config) []Finding {
	var findings []Finding
	for _, b := range c.blocks {
		first := map[string]word{}
		for _, d := range b.directives {
			name := d.name
			earlier, repeated := first[name.text]
			switch {
			case name.text == "on":
				findings = append(findings, name.finding(RunsCommand, "the plugin on runs a command inside the CoreDNS pods", "remove it"))
			case name.unsure:
				findings = append(findings,
					name.finding(UnknownPlugin, fmt.Sprintf("which plugin %s is depends on the environment", name.quoted()), "write its name"))
			case !slices.Contains(standardPlugins, name.text):
				findings = append(findings, name.finding(UnknownPlugin, fmt.Sprintf("%s is not a plugin of standard CoreDNS", name.quoted()),
					cmp.Or(otherNames[name.text], "correct the name, unless your image is built with it")))
			case repeated && slices.Contains(singlePlugins, name.text):
				findings = append(findings,
					name.finding(RepeatedPlugin, fmt.Sprintf("%s may be used once in a server block, and is already at %s", name.quoted(), earlier.place),
						"merge the two, or move one into a server block of its own"))
			case !repeated:
				first[name.text] = name
			}
		}
	}
	return findings
}
