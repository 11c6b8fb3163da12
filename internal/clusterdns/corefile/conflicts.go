package corefile

import (
	"cmp"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// conflicts holds the rules that span arguments, options or plugins, and so are not in plugins.txt.
var conflicts = []struct {
	plugin string
	span
	check func(*block, stanza) *Finding
}{
	{"kubernetes", span{}, kubernetesZones},
	{"kubernetes", span{}, kubernetesSelectors},
	{"forward", span{since: 1_014_003}, forwardMaxAge},
	{"rewrite", span{}, rewriteGroups},
	{"hosts", span{}, hostsEntries},
	{"autopath", span{}, autopathSource},
	{"health", span{}, func(_ *block, s stanza) *Finding { return portFault(s, InvalidOption) }},
	// These two only log that they cannot listen.
	{"ready", span{}, func(_ *block, s stanza) *Finding { return portFault(s, NoEffect) }},
	{"prometheus", span{}, func(_ *block, s stanza) *Finding { return portFault(s, NoEffect) }},
	{"erratic", span{}, func(b *block, s stanza) *Finding {
		if len(b.stanzas["ready"]) > 0 {
			return s.name.fault(PartlyAnswered, "erratic, which is for tests, keeps the pods from being ready", "remove it")
		}
		return nil
	}},
	{"loadbalance", span{}, func(_ *block, s stanza) *Finding {
		if weighted := s.text(0) == "weighted"; weighted && s.has("prefer") || !weighted && s.has("reload") {
			return s.name.fault(InvalidOption, "loadbalance takes reload only with weighted, and prefer only without", "remove the option")
		}
		return nil
	}},
	{"secondary", span{since: 1_012_002}, func(_ *block, s stanza) *Finding {
		if !s.has("transfer") {
			return s.name.fault(InvalidOption, "secondary has no server to take its zones from", "add transfer from ADDRESS in its block")
		}
		return nil
	}},
	{"k8s_external", span{since: 1_011_000}, func(b *block, s stanza) *Finding {
		if len(b.stanzas["kubernetes"]) == 0 {
			return s.name.fault(InvalidOption, "k8s_external needs kubernetes in its server block", "move it to the block that has kubernetes")
		}
		return nil
	}},
}

func checkConflicts(parsed *config, c Context) []Finding {
	var findings []Finding
	for _, b := range parsed.blocks {
		for _, rule := range conflicts {
			for _, s := range b.stanzas[rule.plugin] {
				if s.isUnsure() || !rule.has(c.Version) {
					continue
				}
				if fault := rule.check(b, s); fault != nil && c.Version == 0 && rule.since != 0 {
					findings = append(findings, fault.asUnknownOption(fmt.Sprintf("which CoreDNS refuses from %s on", rule.since)))
				} else if fault != nil {
					findings = append(findings, *fault)
				}
			}
		}
	}
	return append(findings, checkPorts(parsed)...)
}

func portFault(s stanza, code Code) *Finding {
	if _, port, _ := net.SplitHostPort(s.text(0)); port != "" && port != "http" && !valid(strconv.ParseUint(port, 10, 16)) {
		return s.name.fault(code, quotedAll(s.args)+" has no port that can be listened on", "write a number up to 65535 after the colon")
	}
	return nil
}

func isReverse(zone string) bool {
	return strings.HasSuffix(zone, ".in-addr.arpa.") || strings.HasSuffix(zone, ".ip6.arpa.")
}

func kubernetesZones(b *block, s stanza) *Finding {
	if len(s.args) == 0 && slices.ContainsFunc(b.keys, word.isUnsure) {
		return nil
	}
	zones := b.zonesOr(s.args)
	if !slices.ContainsFunc(zones, func(zone string) bool { return !isReverse(zone) }) {
		return s.name.fault(InvalidOption, "kubernetes has reverse zones only", "name the cluster's domain too, such as cluster.local")
	}
	multicluster, _ := s.last("multicluster")
	if slices.ContainsFunc(zonesOf(multicluster.args), func(zone string) bool { return !slices.Contains(zones, zone) }) {
		return multicluster.name.fault(InvalidOption, "multicluster names a zone that is not among those of kubernetes", "add it after kubernetes")
	}
	return nil
}

func kubernetesSelectors(_ *block, s stanza) *Finding {
	for _, o := range s.options {
		var words []string
		for _, w := range o.args {
			words = append(words, w.text)
		}
		if strings.HasSuffix(o.name.text, "labels") && !valid(metav1.ParseToLabelSelector(strings.Join(words, " "))) {
			return o.name.fault(InvalidOption, quotedAll(o.args)+" is not a label selector that CoreDNS takes", "write one such as team in (a, b)")
		}
	}
	return nil
}

func forwardMaxAge(_ *block, s stanza) *Finding {
	maxAge, _ := s.last("max_age")
	expire, _ := s.last("expire")
	age, _ := time.ParseDuration(maxAge.text(0)) // Without the option there is no limit.
	idle, _ := time.ParseDuration(cmp.Or(expire.text(0), "10s"))
	if age > 0 && age < idle {
		return maxAge.name.fault(InvalidOption, "max_age is less than expire, which is 10s by default", "raise it, or lower expire")
	}
	return nil
}

var groupReference = regexp.MustCompile(`\{(\d|[1-9]\d|100)\}`)

// rewriteGroups follows CoreDNS, which counts the groups that are referred to and does not look at their numbers.
func rewriteGroups(_ *block, s stanza) *Finding {
	rule := ruleOf(s)
	if rule[0] != "name" || slices.Contains(rule, "metadata") {
		return nil
	}
	answers := rule[min(4, len(rule)):]
	if slices.Contains(answers, "auto") && slices.Contains(answers, "name") {
		return s.name.fault(InvalidOption, "answer auto does not go with answer name", "remove one")
	}
	for i, text := range rule[:len(rule)-2] {
		pattern, replacement := rule[i+1], rule[i+2]
		if i == 1 && text == "exact" {
			pattern, replacement = replacement, pattern
		} else if (i != 1 || text != "regex") && (i < 4 || text != "name" && text != "value") {
			continue
		}
		references := slices.Compact(slices.Sorted(slices.Values(groupReference.FindAllString(replacement, -1))))
		if expression := compiled(pattern); expression != nil && len(references) > expression.NumSubexp() {
			return s.name.fault(InvalidOption, "the replacement refers to more groups than its pattern has", "put ( ) around each part that it uses")
		}
	}
	return nil
}

// ruleOf returns a valid rewrite's arguments without stop or continue, and with the kind of match written out.
func ruleOf(s stanza) []string {
	var rule []string
	for _, w := range s.args {
		rule = append(rule, w.text)
	}
	if strings.EqualFold(rule[0], "stop") || strings.EqualFold(rule[0], "continue") {
		rule = rule[1:]
	}
	rule[0] = strings.ToLower(rule[0])
	if rule[0] == "name" && len(rule) == 3 || rule[0] == "rcode" && len(rule) == 4 {
		rule = slices.Insert(rule, 1, "exact")
	}
	rule[1] = strings.ToLower(rule[1])
	return rule
}

func hostsEntries(_ *block, s stanza) *Finding {
	for _, o := range s.options {
		address, _, _ := strings.Cut(o.name.text, "%")
		if len(plugins()["hosts"].option(o.name.text)) == 0 && (!isIP(address) || len(o.args) == 0) {
			return o.name.fault(NoEffect, fmt.Sprintf("hosts passes over the line that starts with %s", o.name.quoted()),
				"write an address and then its names, or correct the option")
		}
	}
	return nil
}

func autopathSource(b *block, s stanza) *Finding {
	source, isPlugin := strings.CutPrefix(s.text(len(s.args)-1), "@")
	if !isPlugin || source == "erratic" {
		return nil
	}
	for _, kubernetes := range b.stanzas["kubernetes"] {
		if pods, _ := kubernetes.last("pods"); source == "kubernetes" && (kubernetes.isUnsure() || pods.text(0) == "verified") {
			return nil
		}
	}
	return s.name.fault(NoEffect, "autopath cannot learn the pods' search paths", "write @kubernetes, and give that plugin pods verified in this block")
}

// checkPorts finds sockets on one port. CoreDNS opens them all, and the kernel picks one for each client.
func checkPorts(parsed *config) []Finding {
	var findings []Finding
	type owner struct {
		kind string
		at   place
	}
	sockets := map[string]owner{}
	open := func(host, port string, s owner) {
		if host == "0.0.0.0" || host == "::" {
			host = ""
		}
		address := net.JoinHostPort(host, port)
		if earlier, taken := sockets[address]; !taken {
			sockets[address] = s
		} else if earlier.kind != s.kind {
			findings = append(findings, s.at.finding(SharedPort,
				fmt.Sprintf("this opens a second socket on the port of %s, so each gets some of what is meant for the other", earlier.at),
				"use another port, or give both server blocks the same bind"))
		}
	}
	for _, s := range parsed.served {
		if port := strconv.Itoa(int(s.port)); s.scheme == plainDNS && len(s.binds) == 0 {
			open("", port, owner{"bind ", s.key.place})
		} else if i := slices.IndexFunc(s.binds, isUnspecified); s.scheme == plainDNS && i >= 0 {
			open("", port, owner{"bind " + s.binds[i], s.key.place})
		}
	}
	for _, listener := range [][2]string{{"health", ":8080"}, {"ready", ":8181"}, {"prometheus", "localhost:9153"}} {
		for _, d := range parsed.listeners(listener[0]) {
			if host, port, err := net.SplitHostPort(cmp.Or(line{args: d.args}.text(0), listener[1])); err == nil && port != "" {
				open(host, port, owner{listener[0], d.name.place})
			}
		}
	}
	return findings
}

func isUnspecified(host string) bool { return net.ParseIP(host).IsUnspecified() }
