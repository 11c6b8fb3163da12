package compare

import (
	"cmp"
	"net/url"
	"regexp/syntax"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/portico-k8s/portico/internal/dnsname"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

// otherHost is one that no Ingress can have.
var otherHost = dnsname.Example(dnsname.AnyHost)

// PathsByHost returns the hosts that the Ingresses bear on, each with paths at and around the edges of every rule that may take it.
func PathsByHost(ingresses []*networkingv1.Ingress) map[string][]string {
	written, aliases := map[string][]string{"": nil}, map[string][]string{}
	for _, ingress := range ingresses {
		for _, rule := range ingress.Spec.Rules {
			written[rule.Host] = append(written[rule.Host], "/")
		}
		for host, path := range traffic.Paths(ingress) {
			written[host] = append(written[host], cmp.Or(path.Path, "/"))
		}
		for _, alias := range routing.NginxAliases(ingress) {
			aliases[alias.Name] = append(aliases[alias.Name], alias.Of)
		}
	}
	byHost := map[string][]string{}
	add := func(name string, hosts ...string) {
		host := dnsname.Example(name)
		paths := byHost[host]
		for _, owner := range append(hosts, dnsname.WildcardFor(host), "") {
			for _, path := range written[owner] {
				paths = append(paths, PathsAround(path)...)
			}
		}
		paths = append(paths, "/", "/x")
		// Short paths in lower case make the better examples.
		slices.SortFunc(paths, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(b, a)) })
		byHost[host] = slices.Compact(paths)
	}
	for host := range written {
		add(host, host)
	}
	for alias, hosts := range aliases {
		add(alias, hosts...)
	}
	return byHost
}

// PathsAround returns paths that a rule's path takes, as text or as a regular expression, and some that it just misses.
func PathsAround(written string) (paths []string) {
	stems := []string{traffic.LiteralStart(written)}
	if tree, err := syntax.Parse(written, syntax.Perl); err == nil {
		for variant := range 3 {
			stems = append(stems, sample(tree, variant))
		}
	}
	for _, stem := range slices.Compact(stems) {
		if !strings.HasPrefix(stem, "/") || strings.Contains(stem, "//") {
			continue
		}
		bare := strings.TrimSuffix((&url.URL{Path: stem}).EscapedPath(), "/")
		if paths = append(paths, bare+"/", bare+"/x"); bare != "" {
			paths = append(paths, bare, bare+"x", bare+".x", "/"+strings.ToUpper(bare[1:]), bare+"%2Fx", "/x/..%2F"+bare[1:])
		}
	}
	return paths
}

// sample returns a text that an expression matches. The variants take other alternatives, and more repetitions.
func sample(node *syntax.Regexp, variant int) string {
	switch node.Op {
	case syntax.OpLiteral:
		return string(node.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "x"
	case syntax.OpCharClass:
		for _, r := range "x1aX/-_" + string(node.Rune) {
			if at, found := slices.BinarySearch(node.Rune, r); found || at%2 == 1 {
				return string(r)
			}
		}
	case syntax.OpAlternate:
		return sample(node.Sub[(len(node.Sub)-1+variant)%len(node.Sub)], variant)
	case syntax.OpStar, syntax.OpQuest:
		return strings.Repeat(sample(node.Sub[0], variant), variant%2)
	case syntax.OpRepeat:
		return strings.Repeat(sample(node.Sub[0], variant), node.Min)
	}
	var text strings.Builder
	for _, sub := range node.Sub {
		text.WriteString(sample(sub, variant))
	}
	return text.String()
}
