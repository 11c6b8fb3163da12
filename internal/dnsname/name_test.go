package dnsname_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dnsname"
)

func TestParseName(t *testing.T) {
	longest := strings.Repeat(strings.Repeat("a", 63)+".", 3) + strings.Repeat("b", 61)
	for written, want := range map[string]string{
		"APP.Home.Example.":   "app.home.example",
		"*.Bücher.example":    "*.xn--bcher-kva.example",
		"_sip._tcp.example":   "_sip._tcp.example",
		"0.example":           "0.example",
		"r3---cdn.example":    "r3---cdn.example",
		"ａｐｐ。example":         "app.example",
		longest:               longest,
		longest + "b":         "",
		"":                    "",
		"a..example":          "",
		"a b.example":         "",
		"a\n.example":         "",
		`a".example`:          "",
		"-a.example":          "",
		"a.*.example":         "",
		"*x.example":          "",
		"*":                   "",
		"192.0.2.1":           "",
		"\xff.example":        "",
		"https://app.example": "",

		strings.Repeat("a", 64) + ".example": "",
	} {
		got, err := dnsname.Parse(written)
		if got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v; want %q", written, got, err, want)
		}
	}
}

func FuzzParseName(f *testing.F) {
	f.Add("*.Bücher.example.")
	f.Fuzz(func(t *testing.T, written string) {
		name, err := dnsname.Parse(written)
		if err != nil {
			return
		}
		if again, err := dnsname.Parse(name); err != nil || again != name {
			t.Fatalf("%q gave %q, which gives %q, %v", written, name, again, err)
		}
	})
}

func TestWithinStopsAtLabels(t *testing.T) {
	for name, want := range map[string]bool{"example.com": true, "a.example.com": true, "myexample.com": false, "com": false} {
		if dnsname.Within(name, "example.com") != want {
			t.Errorf("Within(%q) is not %t", name, want)
		}
	}
}

func TestOutermost(t *testing.T) {
	got := dnsname.Outermost([]string{"a.b.home.example", "home.example", "myhome.example"})
	if !slices.Equal(got, []string{"home.example", "myhome.example"}) {
		t.Errorf("got %q", got)
	}
}
