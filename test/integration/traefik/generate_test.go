//go:build integration

package traefik

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/source/traefik/rule"
)

// generator makes rules that get in each other's way. All its addresses are on loopback.
type generator struct{ *rand.Rand }

func newGenerator(t *testing.T) generator {
	seed, err := strconv.ParseUint(os.Getenv("SEED"), 10, 64)
	if err != nil {
		seed = rand.Uint64N(1e9)
	}
	t.Logf("SEED=%d repeats these rules", seed)
	return generator{rand.New(rand.NewPCG(seed, 0))}
}

func (g generator) pick(options ...string) string { return options[g.IntN(len(options))] }

// The values are parted by spaces. Those of the second list are rare, and most of them are wrong.
// Host(`*`) is left out: it takes every host only in later releases than the one that runs here.
var (
	hosts     = [2]string{"a.example A.Example b.example x.a.example a.example. *.example *.a.example", "ü.example a_b.example a/b *a.example a.example:80"}
	sniHosts  = [2]string{hosts[0] + " *", hosts[1]}
	hostRegex = [2]string{`^a\. example$ ^[a-z]\.example$ ^.+\.a\.example$ ^A (?i)^B ^$ .*`, `( ü {a:.+}.example *.example`}
	hostForms = [2]string{"{a}.example {a:.+}.example {a:[a-b]{1}}.EXAMPLE a.example {a}.{b}.example {a:(a|x)}.example", "{a {}.example {a:} a} {a:(} ü{a}"}
	paths     = [2]string{"/ /a /a/ /a/b /ab /A /a%2Fb /é /a+b", "a /{a} * /a{"}
	pathRegex = [2]string{`^/a b$ ^/a/[^/]+$ (?i)^/a$ %2F ^/.$`, `[ (?=a) *`}
	pathForms = [2]string{paths[0] + " /{a} /a/{b:[a-z]+} /{a:a|ab}/ /{a:.*}b", "a /{ /{:a} /{a:[} {a}"}
	methods   = [2]string{"GET get POST Put", "G/T"}
	headers   = [2]string{"X-A x-a X-B", "X_A"}
	values    = [2]string{"1 2 12 ^1 [12]$ .*", "( 1,2"}
	keys      = [2]string{"q r", "Q q=1"}
	pairs     = [2]string{"q=1 q=2 r=1 q= r={a:[0-9]{2}} q=1{b}", "q q={ =1"}
	clients   = [2]string{"127.1.0.0/16 127.1.0.5 127.2.0.9/24 127.0.0.0/8 ::1 0.0.0.0/0 ::/0 ::ffff:127.1.0.5", "127.1 127.1.0.0/33 127.1.0.5,127.2.0.5 x"}
	protocols = [2]string{"h2 http/1.1 x", "acme-tls/1 H2"}
)

type form struct {
	name      string
	arguments [][2]string
}

func call(name string, arguments ...[2]string) form { return form{name, arguments} }

var forms = map[rule.Syntax][]form{
	{}: {
		call("Host", hosts), call("Host", hosts), call("HostRegexp", hostRegex), call("Path", paths), call("PathPrefix", paths),
		call("PathRegexp", pathRegex), call("Method", methods), call("Header", headers, values), call("HeaderRegexp", headers, values),
		call("Query", keys), call("Query", keys, values), call("QueryRegexp", keys), call("QueryRegexp", keys, values), call("ClientIP", clients),
	},
	{V2: true}: {
		call("Host", hosts), call("Host", hosts, hosts), call("HostHeader", hosts), call("HostRegexp", hostForms, hostForms), call("Path", pathForms, pathForms),
		call("PathPrefix", pathForms), call("Method", methods, methods), call("Headers", headers, values), call("HeadersRegexp", headers, values, headers, values),
		call("Query", pairs), call("Query", pairs, [2]string{"q=1 r=", "r"}), call("ClientIP", clients, clients),
	},
	{TCP: true}: {call("HostSNI", sniHosts), call("HostSNI", sniHosts), call("HostSNIRegexp", hostRegex), call("ALPN", protocols), call("ClientIP", clients)},
	{TCP: true, V2: true}: {
		call("HostSNI", sniHosts), call("HostSNI", sniHosts, sniHosts), call("HostSNIRegexp", hostForms), call("ALPN", protocols, protocols),
		call("ClientIP", clients, clients),
	},
}

func (g generator) rarely() bool { return g.IntN(40) == 0 }

func (g generator) rule(syntax rule.Syntax, depth int) string {
	switch choice := g.IntN(8); {
	case depth == 0 || choice < 2:
		return g.matcher(syntax)
	case g.rarely():
		return fmt.Sprintf(g.pick("(%s", "%s)", "-%s", "%s &&", "%[1]s & %[1]s", "%[1]s == %[1]s", "%[1]s %[1]s", "%s || true", "%s\n", "%s // a", "%s;", "%s()"),
			g.rule(syntax, depth-1))
	case choice == 2:
		return g.pick("!", "!", "!!", "") + "(" + g.rule(syntax, depth-1) + ")"
	}
	return g.rule(syntax, depth-1) + g.pick(" && ", " && ", "&&\n", " || ", " && !") + g.rule(syntax, depth-1)
}

func (g generator) matcher(syntax rule.Syntax) string {
	if g.rarely() {
		syntax = rule.Syntax{TCP: g.IntN(2) == 0, V2: g.IntN(2) == 0}
	}
	chosen := forms[syntax][g.IntN(len(forms[syntax]))]
	var arguments []string
	for _, options := range chosen.arguments {
		list := options[0]
		if g.rarely() {
			list = options[1]
		}
		arguments = append(arguments, fmt.Sprintf(g.pick("`%s`", "`%s`", "%q"), g.pick(strings.Fields(list)...)))
	}
	name, inside := chosen.name, strings.Join(arguments, ", ")
	if g.IntN(10) == 0 {
		name = g.pick(strings.ToLower(name), strings.ToUpper(name), name[:1]+strings.ToLower(name[1:]), strings.ToLower(name[:1])+name[1:])
	}
	if g.rarely() {
		inside = g.pick("", "``", "1", "'a'", "a", inside+",", inside+"...", "("+inside+")", inside+", `/a`", inside+" + `a`")
	}
	return name + "(" + inside + ")"
}
