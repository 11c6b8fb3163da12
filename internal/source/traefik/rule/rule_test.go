package rule_test

import (
	"errors"
	"fmt"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/routing/traffic"
	"github.com/portico-k8s/portico/internal/source/traefik/rule"
)

// parse takes single quotes for backticks.
func parse(text string) (*rule.Rule, error) {
	return rule.Parse(strings.ReplaceAll(text, "'", "`"), rule.Syntax{})
}

func TestWhatARuleAsksFor(t *testing.T) {
	for text, want := range map[string]string{
		"Host('B.example.') || Host('a.example')":                                      "[a.example b.example] false [] [0.0.0.0/0 ::/0]",
		"Host('a.example') && !Host('b.example') && ClientIP('10.0.0.0/8')":            "[a.example] false [] [10.0.0.0/8]",
		"!(Host('b.example') || !PathPrefix('/a'))":                                    "[] true [{0 /a}] [0.0.0.0/0 ::/0]",
		"!!Host('a.example') && (Path('/a') || PathRegexp('b$'))":                      "[a.example] false [{1 /a} {2 b$}] [0.0.0.0/0 ::/0]",
		"Host('a.example') && Path('/a') || Host('b.example')":                         "[a.example b.example] false [{1 /a}] [0.0.0.0/0 ::/0]",
		"Host('*.example') && ClientIP('10.0.0.0/8') && !ClientIP('10.0.0.0/9')":       "[*.example] false [] [10.128.0.0/9]",
		"Host('a.example') && ClientIP('10.0.0.0/8') || Header('X-In', 'yes')":         "[a.example] true [] [10.0.0.0/8 0.0.0.0/5",
		"HostRegexp('^a') && (ClientIP('10.0.0.1') || ClientIP('::ffff:a00:200/120'))": "[] true [] [10.0.0.1/32 10.0.2.0/24]",
	} {
		parsed, err := parse(text)
		if err != nil {
			t.Fatal(text, err)
		}
		request := rule.Request{Host: "a.example", Open: ^rule.Host}
		if got := fmt.Sprint(parsed.Hosts(), parsed.TakesOtherHosts(), parsed.Paths(request), parsed.Clients(request)); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestRejectionsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"Host('a.example', 'b.example')":  "Host: it has 2 values, and takes 1",
		"Headers('a', 'b')":               "there is no matcher Headers; use ClientIP, Header,",
		"Host(a.example)":                 "Host: put each value in backticks",
		"Host('a.example') & Path('/')":   "at character 1 there is neither",
		"PathPrefix('api')":               `PathPrefix: "api" must start with a slash`,
		"Host('a.example'":                "it is no expression",
		"ClientIP('10.0.0.0/8,10.1.0.1')": "is neither an address nor a network",
	} {
		if _, err := parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestALargeRuleCostsLittle(t *testing.T) {
	if _, err := parse(strings.Repeat("Host('a.example') || ", 4000) + "Path('/')"); !errors.Is(err, rule.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := parse("HostRegexp('" + strings.Repeat("a{1000}", 1000) + "')")
	if runtime.ReadMemStats(&after); err != nil || after.TotalAlloc-before.TotalAlloc > 10<<20 {
		t.Errorf("7 KB took %d bytes, and gave %v", after.TotalAlloc-before.TotalAlloc, err)
	}
}

// What is said of a request with open parts must hold for the whole request.
func FuzzParse(f *testing.F) {
	f.Add("Host(`a.example`) && !(PathPrefix(`/a`) || ClientIP(`10.0.0.0/8`))", "a.example", "/b", false, false)
	f.Add("HostRegexp(`{a:[a-z]{1,2}}.example`) || Query(`a={b}`, `c=`) && Path(`/{d}`)", "a.example", "/b", false, true)
	f.Add("HostSNI(`*`) && !ALPN(`h2`) || ClientIP(`::1`)", "a.example", "", true, false)
	f.Fuzz(func(t *testing.T, text, host, path string, tcp, v2 bool) {
		parsed, err := rule.Parse(text, rule.Syntax{TCP: tcp, V2: v2})
		if err != nil {
			return
		}
		request := rule.Request{Host: host, Path: path, Client: netip.MustParseAddr("10.1.2.3")}
		whole := parsed.Matches(request)
		if whole == rule.Perhaps || traffic.Within(request.Client, parsed.Clients(request)) != (whole == rule.Yes) {
			t.Errorf("the answer is %d, and the clients are %v", whole, parsed.Clients(request))
		}
		if whole == rule.Yes && len(parsed.Hosts()) == 0 && !parsed.TakesOtherHosts() {
			t.Error("it takes a request, and is for no host")
		}
		for request.Open = range rule.ALPN << 1 {
			if partly := parsed.Matches(request); !slices.Contains([]rule.Answer{whole, rule.Perhaps}, partly) {
				t.Errorf("the answer is %d, and %d with %b open", whole, partly, request.Open)
			}
		}
	})
}
