//go:build integration && linux

package corefile_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// mutator edits a Corefile as people do, well and badly. It knows nothing of the checks' tables: its plugins are those
// of the build, and its options are the words that their source compares with.
type mutator struct {
	*rand.Rand
	plugins []string
	options map[string][]string
	lines   []string
}

func newMutator(t *testing.T) *mutator {
	m, source := &mutator{options: map[string][]string{}}, sourceOfCoreDNS(t)
	main, err := os.ReadFile("../../fixtures/coredns/server/main.go")
	must(t, err)
	for _, folder := range regexp.MustCompile(`plugin/(\w+)"`).FindAllStringSubmatch(string(main), -1) {
		plugin := strings.Replace(folder[1], "metrics", "prometheus", 1)
		m.plugins = append(m.plugins, plugin)
		setup, err := os.ReadFile(filepath.Join(source, "plugin", folder[1], "setup.go"))
		if os.IsNotExist(err) {
			setup, err = os.ReadFile(filepath.Join(source, "plugin", folder[1], folder[1]+".go"))
		}
		must(t, err)
		for _, word := range regexp.MustCompile(`(?:case|==|!=|",) "([\w-]+)"`).FindAllStringSubmatch(string(setup), -1) {
			// The checks do not read the language of expressions.
			if word[1] != "expr" && word[1] != "var" {
				m.options[plugin] = append(m.options[plugin], word[1])
			}
		}
	}
	return m
}

// In these, ; stands for a line break, and ZONE and VALUE for a pick from zones and values.
var (
	zones = []string{
		"", "", ".", "cluster.local", "Cluster.Local.", "svc.cluster.local", "default.svc.cluster.local", "local", "in-addr.arpa", "10.0.0.0/8",
		"corp.example", "corp.example", "corp.example lab.example", "lab.example",
	}
	values = strings.Fields(`0 1 5 30 30 1000 5000 70000 -1 1.5 0s 1s 5s 30s 1m 10m 1h -5s 50% 5% true off . cluster.local corp.example NXDOMAIN
		noerror A ANY IN success denial verify verified sequential error :8080 :9153 :8181 9153 localhost:9000 /etc/coredns/none /srv/none
		192.0.2.53 10.0.0.0/8 ( .* "" a=b`)

	additions = []string{
		"log", "log ZONE", "debug", "any", "minimal", "local", "metadata", "nsid", "chaos", "whoami", "erratic", "cancel", "multisocket", "bufsize VALUE",
		"dns64", "root /etc/coredns", "cache VALUE", "reload VALUE", "health VALUE", "ready VALUE", "prometheus VALUE", "proxy . 192.0.2.53",
		"bind 0.0.0.0", "bind 127.0.0.1", "bind 10.244.0.5", "bind 10.9.9.9", "autopath @kubernetes", "autopath ZONE /etc/resolv.conf",
		"hosts", "hosts /etc/coredns/NodeHosts ZONE", "hosts {;192.0.2.53 nas.corp.example;}", "hosts {;192.0.2.53 nas.corp.example;fallthrough ZONE;}",
		"hosts {;fallthrough;192.0.2.53 nas.corp.example;}", "hosts /etc/coredns/NodeHosts ZONE {;fallthrough;}",
		"file /etc/coredns/zone ZONE", "file /etc/coredns/zone ZONE {;fallthrough ZONE;}", "file /etc/coredns/none ZONE", "file /etc/coredns/NodeHosts ZONE",
		"auto ZONE {;directory /etc/coredns;}", "secondary ZONE {;transfer from 192.0.2.53;}", "transfer ZONE {;to *;}",
		"k8s_external ZONE", "k8s_external ZONE {;fallthrough ZONE;}", "kubernetes ZONE", "kubernetes ZONE {;fallthrough ZONE;}",
		"forward ZONE 192.0.2.53", "forward . 192.0.2.53 {;except ZONE;}", "forward . dns://192.0.2.53:53 {;force_tcp;}", "forward corp.example ns.corp.example",
		"template ANY ANY ZONE {;rcode NXDOMAIN;}", "template ANY AAAA ZONE {;rcode NOERROR;}",
		"template IN A ZONE {;match ^ip-(.*)[.]corp;answer \"{{ .Name }} 60 IN A 192.0.2.9\";}",
		"template IN A ZONE {;match ^ip-(.*)[.]corp;answer \"{{ .Name }} 60 IN A 192.0.2.9\";fallthrough ZONE;}",
		"template IN ANY ZONE {;match .*;rcode REFUSED;fallthrough;}",
		"rewrite name app.corp.example app.default.svc.cluster.local", "rewrite name suffix ZONE .lab.example answer auto",
		"rewrite stop {;name regex (.*)[.]corp[.]example {1}.svc.cluster.local;answer name (.*)[.]svc[.]cluster[.]local {1}.corp.example;}",
		"rewrite continue name regex (.*) {1}corp.example", "rewrite name substring svc service", "rewrite type AAAA A", "rewrite type A AAAA",
		"rewrite ttl regex .* VALUE", "rewrite edns0 subnet set 24 56", "rewrite rcode regex .* SERVFAIL NXDOMAIN", "rewrite class IN CH",
		"acl ZONE {;block;}", "acl ZONE {;allow net 10.0.0.0/8;block;}", "acl ZONE {;allow net 172.16.0.0/12;block type A;}", "acl {;filter type AAAA;}",
		"acl ZONE {;block net 10.244.0.0/16;}", "acl ZONE {;drop type ANY net *;}", "header {;response set ra;}", "header {;set ra;}", "timeouts {;read VALUE;}",
	}
	// Old guides have the first of these.
	options = []string{
		"upstream", "upstream 192.0.2.53", "resyncperiod 30s", "transfer to *", "fallthrough ZONE", "fallthrough ZONE", "except ZONE", "ttl VALUE",
		"success VALUE VALUE", "prefetch 10 1m VALUE", "serve_stale 1h VALUE", "consolidate 5m .* VALUE", "health_check 5s no_rec", "namespaces kube-system",
	}
)

func pick[T any](m *mutator, from []T) T { return from[m.IntN(len(from))] }

var placeholder = regexp.MustCompile(`ZONE|VALUE`)

func (m *mutator) insert(at int, text string) {
	text = placeholder.ReplaceAllStringFunc(text, func(name string) string { return pick(m, map[string][]string{"ZONE": zones, "VALUE": values}[name]) })
	m.lines = slices.Insert(m.lines, min(at, len(m.lines)), strings.Split(text, ";")...)
}

func (m *mutator) someValues() string {
	return strings.Repeat(" VALUE", pick(m, []int{0, 0, 1, 1, 1, 2}))
}

// mutate returns the file after one to three edits.
func (m *mutator) mutate(text, port string) string {
	m.lines = strings.Split(strings.TrimSpace(text), "\n")
	for range pick(m, []int{1, 1, 2, 3}) {
		m.edit(port)
	}
	text = strings.Join(m.lines, "\n") + "\n"
	switch m.IntN(60) {
	case 0:
		text, _ = unicode.UTF16(unicode.LittleEndian, pick(m, []unicode.BOMPolicy{unicode.UseBOM, unicode.IgnoreBOM})).NewEncoder().String(text)
	case 1:
		text = pick(m, []string{"\ufeff", "\ufeff\ufeff", "# caf\xe9\n", "---\n", "Corefile: |\n"}) + text
	case 2:
		text = strings.ReplaceAll(text, "\n", pick(m, []string{"\r\n", "\r", ";\n", " # note\n", `\n`}))
	case 3:
		text = strings.Replace(text, " ", pick(m, []string{"\u00a0", "\t", "\u200b", "\x00"}), 1+m.IntN(40))
	}
	return text
}

func (m *mutator) edit(port string) {
	at := m.IntN(len(m.lines))
	words := strings.Fields(m.lines[at])
	switch n := m.IntN(100); {
	case n < 25:
		m.insert(1, pick(m, additions))
	case n < 33:
		zone := strings.Fields(pick(m, zones) + " corp.example")[0]
		m.insert(len(m.lines), zone+":"+port+" {;"+pick(m, additions)+";"+pick(m, []string{"errors", "forward . 192.0.2.53", "kubernetes cluster.local"})+";}")
	case n < 35:
		m.insert(0, ".:"+port+" {;view some {;expr "+pick(m, []string{"true", "false", "incidr(client_ip(),'10.0.0.0/8')"})+";};"+pick(m, additions)+";}")
	case n < 55:
		m.addOption(pick(m, []string{"kubernetes", "kubernetes", "forward", "forward", "cache", pick(m, m.plugins), pick(m, m.plugins)}))
	case n < 58:
		m.insert(1, pick(m, m.plugins)+m.someValues())
	case len(words) == 0 || strings.Contains(m.lines[at], "expr"):
	case n < 66:
		m.lines = slices.Delete(m.lines, at, at+1)
	case n < 70:
		m.lines = slices.Insert(m.lines, at, m.lines[at])
	case n < 75:
		line := m.lines[at]
		m.lines = slices.Insert(slices.Delete(m.lines, at, at+1), m.IntN(len(m.lines)-1), line)
	case n < 78 && at > 0 && !strings.Contains(m.lines[at-1], "expr"):
		m.lines = slices.Replace(m.lines, at-1, at+1, m.lines[at-1]+" "+m.lines[at])
	default:
		m.lines[at] = strings.Join(m.editWord(words), " ")
	}
}

// addOption puts a line in the plugin's block, and adds the block or the plugin if need be.
func (m *mutator) addOption(plugin string) {
	option := pick(m, options)
	if len(m.options[plugin]) > 0 && m.IntN(4) > 0 {
		option = pick(m, m.options[plugin]) + m.someValues()
	}
	starts := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line)+" ", plugin+" ") }
	at := slices.IndexFunc(m.lines, starts)
	if at < 0 {
		at = 1
		m.insert(at, pick(m, append(slices.DeleteFunc(slices.Clone(additions), func(line string) bool { return !starts(line) }), plugin)))
	}
	if !strings.HasSuffix(strings.TrimSpace(m.lines[at]), "{") {
		m.lines[at] += " {"
		option += ";}"
	}
	m.insert(at+1, option)
}

func (m *mutator) editWord(words []string) []string {
	at := m.IntN(len(words))
	switch word, cut := words[at], m.IntN(len(words[at])); m.IntN(7) {
	case 0:
		return slices.Delete(words, at, at+1)
	case 1:
		return slices.Insert(words, at+1, pick(m, values))
	case 2:
		words[at] = pick(m, values)
	case 3:
		words[at] = pick(m, []string{strings.ToUpper(word), `"` + word + `"`, word + ",", "\n" + word, "#" + word, "“" + word + "”"})
	case 4:
		words[at] = pick(m, zones)
	default:
		// An address with a digit less is another address, and no check can know that nothing answers there.
		if !strings.Contains(word, upstreamAddress) {
			words[at] = word[:cut] + word[cut+1:]
		}
	}
	return words
}
