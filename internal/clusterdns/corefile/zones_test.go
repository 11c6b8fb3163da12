package corefile_test

import (
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"

	"github.com/coredns/caddy/caddyfile"
	"pgregory.net/rapid"

	"github.com/portico-k8s/portico/internal/clusterdns/corefile"
)

var someZones = []corefile.Zone{
	{Name: "Corp.Example.", Forward: []string{"192.0.2.53", "[2001:db8::53]:5353"}},
	{Name: "lab.example", Hosts: map[string][]string{"tv.lab.example": {"192.0.2.8"}, "nas.lab.example": {"192.0.2.9", "2001:db8::9"}}},
}

// storedV1 is what clusters hold. It must go on being read.
const storedV1 = `
# BEGIN portico zones v1: written from a ClusterDNS, do not edit
corp.example:53 {
    errors
    cache 30
    forward . 192.0.2.53 [2001:db8::53]:5353 {
        max_concurrent 1000
    }
}
lab.example:53 {
    errors
    cache 30
    hosts /dev/null {
        192.0.2.9 nas.lab.example
        2001:db8::9 nas.lab.example
        192.0.2.8 tv.lab.example
        ttl 30
        fallthrough
        reload 0s
    }
    forward . /etc/resolv.conf {
        max_concurrent 1000
    }
}
# END portico zones

# BEGIN portico revision v1: written from a ClusterDNS, do not edit
revision.portico.invalid:53 {
    hosts /dev/null {
        127.80.79.82 0123456789abcdef.revision.portico.invalid
        reload 0s
    }
}
# END portico revision
`

func complete(t failer, file string, zones []corefile.Zone, revision string) string {
	t.Helper()
	base := corefile.BaseOf(file, corefile.Context{})
	blocks, err := base.Zones(zones)
	must(t, err)
	file, err = corefile.WithZones(file, blocks)
	must(t, err)
	file, err = base.WithRevision(file, revision)
	must(t, err)
	return file
}

func strip(t failer, file string) (text, revision string) {
	t.Helper()
	text, revision = corefile.SplitRevision(file)
	text, err := corefile.WithoutZones(text)
	must(t, err)
	return text, revision
}

func TestStoredFormat(t *testing.T) {
	file := stock(t, "kubeadm")
	if got := complete(t, file, someZones, "0123456789abcdef"); got != file+storedV1 {
		t.Errorf("got\n%s", got)
	}
	if text, revision := strip(t, file+storedV1); text != file || revision != "0123456789abcdef" {
		t.Errorf("got the revision %q and\n%s", revision, text)
	}
}

func TestWithSectionsOf(t *testing.T) {
	for _, before := range []string{stock(t, "kubeadm"), ".\nwhoami"} {
		after := "# edited\n" + before
		edited := complete(t, after, someZones, "new")
		for other, wanted := range map[string]string{
			before:                          after,
			complete(t, before, nil, "old"): complete(t, after, nil, "old"),
			complete(t, before, someZones[:1], "old"): complete(t, after, someZones[:1], "old"),
		} {
			if got, err := corefile.WithSectionsOf(edited, other); got != wanted {
				t.Errorf("got %v and\n%s\nwant\n%s", err, got, wanted)
			}
		}
	}
}

func TestStockFilesTakeZones(t *testing.T) {
	for _, platform := range platforms {
		want(t, corefile.Check(complete(t, stock(t, platform), someZones, "r"), cluster(t, nil)), "")
	}
}

func TestCustomKeyIsTheSameOnceItIsImported(t *testing.T) {
	render := func(custom map[string]string) string {
		base := corefile.BaseOf(stock(t, "k3s"), cluster(t, custom))
		text, err := base.Zones(someZones)
		must(t, err)
		text, err = base.WithRevision(text, corefile.RevisionOf(text))
		must(t, err)
		return text
	}
	custom := map[string]string{corefile.CustomKey: render(nil)}
	want(t, corefile.Check(stock(t, "k3s"), cluster(t, custom)), "")
	stale := map[string]string{corefile.CustomKey: "lab.example {\nforward . 10.0.0.1\n}"}
	if render(custom) != render(nil) || render(stale) != render(nil) {
		t.Error("the key's earlier text changes its next one")
	}
}

func TestTheRevisionBlockHidesNoFault(t *testing.T) {
	want(t, corefile.Check(complete(t, "", nil, "r"), corefile.Context{}), "Empty@0")
	want(t, corefile.Check(complete(t, ".:54 {\nlog\n}", nil, "r"), corefile.Context{Serves: []uint16{53}, Previous: "."}), "PortNotServed@1")
}

func TestEditsAroundTheSectionStay(t *testing.T) {
	const platform, added = ". {\nlog\n}", "later {\nlog\n}\n"
	file, err := corefile.WithZones(platform, "a {\nlog\n}\n")
	must(t, err)
	file, err = corefile.WithZones(file+added, "b {\nlog\n}\n")
	must(t, err)
	if !strings.HasSuffix(file, added) || strings.Contains(file, "\na {") {
		t.Errorf("the section was not replaced in place:\n%s", file)
	}
	if text, _ := strip(t, file); text != platform+"\n"+added {
		t.Errorf("got %q", text)
	}
	resaved := strings.ReplaceAll(strings.TrimSpace(platform+storedV1), "\n", "\r\n")
	if text, revision := strip(t, resaved); strings.Contains(text, "portico") || revision == "" {
		t.Errorf("with CRLF and no last line break: got %q, %q", text, revision)
	}
}

func TestDamagedSectionsAreRefused(t *testing.T) {
	for substring, file := range map[string]string{
		"do not form one pair": edit(t, storedV1, "# END portico zones", ""),
		"one pair: remove":     storedV1 + storedV1,
		"a later Portico":      edit(t, storedV1, "zones v1", "zones v2"),
	} {
		_, withErr := corefile.WithZones(file, "a {\n}\n")
		_, withoutErr := corefile.WithoutZones(file)
		if withErr == nil || withoutErr == nil || !strings.Contains(withErr.Error(), substring) {
			t.Errorf("%s: got %v and %v", substring, withErr, withoutErr)
		}
	}
	_, err := corefile.BaseOf("", corefile.Context{}).WithRevision("\n. {", "r")
	if f, _ := errors.AsType[corefile.Finding](err); f.Code != corefile.UnbalancedBraces || f.Line != 2 {
		t.Errorf("got %v", err)
	}
}

func TestBadZonesNameTheirField(t *testing.T) {
	forward := []string{"192.0.2.53"}
	for substring, zone := range map[string]corefile.Zone{
		`zones[2].name: "." is not`:                      {Name: ".", Forward: forward},
		"zones[2].name: corp.example is listed twice":    {Name: "corp.example", Forward: forward},
		"zones[2].name: Portico keeps":                   {Name: "revision.portico.invalid", Forward: forward},
		"zones[2].forward: give":                         {Name: "a"},
		"zones[2].forward: CoreDNS takes 15":             {Name: "a", Forward: slices.Repeat(forward, 16)},
		`zones[2].forward: "/etc/shadow" is not`:         {Name: "a", Forward: []string{"/etc/shadow"}},
		"zones[2].hosts: nas is not within a":            {Name: "a", Hosts: map[string][]string{"nas": forward}},
		`zones[2].hosts: "*.a" is not`:                   {Name: "a", Hosts: map[string][]string{"*.a": forward}},
		"zones[2].hosts: b.a has no address":             {Name: "a", Hosts: map[string][]string{"b.a": nil}},
		`zones[2].hosts: "fe80::1%\n}" of b.a is not an`: {Name: "a", Hosts: map[string][]string{"b.a": {"fe80::1%\n}"}}},
	} {
		_, err := corefile.BaseOf("", corefile.Context{}).Zones(append(slices.Clone(someZones), zone))
		if err == nil || !strings.Contains(err.Error(), substring) {
			t.Errorf("%s: got %v", substring, err)
		}
	}
}

func pieces(pieces ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 6), func(drawn []string) string { return strings.Join(drawn, "") })
}

// validFile draws files that differ in all that a YAML library or a formatter would change.
var validFile = rapid.Custom(func(t *rapid.T) string {
	space := pieces("\n", "\r\n", "\t", " ", "# {{ .Values }} } \" ---\n", "#é\x00\xff\n")
	body := pieces("log\n", "\tlog . \"{{ }} #\n---\n\\\"\"\n", "  template ANY A {\n answer \"{{ .Name }}\"\n}\n", "import custom/*.override\n", "\n")
	form := rapid.SampledFrom([][2]string{{".:53 {\n", "}"}, {"a, b\n{\n", "}\nimport custom/*.server"}, {".\n", ""}}).Draw(t, "form")
	last := rapid.SampledFrom([]string{"", " # no line break", "\r"}).Draw(t, "last")
	return space.Draw(t, "before") + form[0] + "errors\n" + body.Draw(t, "body") + form[1] + " " + space.Draw(t, "after") + last
})

func TestAddingAndRemovingLeavesEveryByte(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		file := validFile.Draw(t, "file")
		zones := someZones[:rapid.IntRange(0, 2).Draw(t, "zones")]
		first := complete(t, file, zones, "first")
		second := complete(t, first, someZones[1:], "second")
		for revision, written := range map[string]string{"first": first, "second": second} {
			if findings := corefile.Check(written, corefile.Context{}); !strings.HasPrefix(written, file) || len(findings) > 0 {
				t.Fatalf("%v in %q", findings, written)
			}
			if text, got := strip(t, written); text != file || got != revision {
				t.Fatalf("got back %q and %q", text, got)
			}
		}
		if again := complete(t, first, zones, "first"); again != first {
			t.Fatalf("the same zones changed the file to %q", again)
		}
	})
}

func TestNoValueInjectsSyntax(t *testing.T) {
	extra := rapid.OneOf(rapid.Just(""), rapid.Just(""), rapid.Just(""), rapid.String(),
		pieces("\n", " ", "}", "{", "#", `"`, "{$HOME}", "%", ",", ":", "import x", "on", ".", "\u2028", "\u212a", "\\", "(", "/8"))
	rapid.Check(t, func(t *rapid.T) {
		values := []string{"a.example", "192.0.2.53", "[fd00::1]:53", "b.a.example", "fd00::2"}
		i := rapid.IntRange(0, len(values)-1).Draw(t, "field")
		at := rapid.IntRange(0, len(values[i])).Draw(t, "at")
		values[i] = values[i][:at] + extra.Draw(t, "extra") + values[i][at:]
		zone := corefile.Zone{Name: values[0], Forward: values[1:3], Hosts: map[string][]string{values[3]: values[4:]}}
		text, err := corefile.BaseOf("", corefile.Context{}).Zones([]corefile.Zone{zone})
		if err != nil {
			return
		}
		// Whatever is accepted must be the same block to CoreDNS's parser, with each value as one word.
		blocks, err := caddyfile.Parse("Corefile", strings.NewReader(text), []string{"errors", "cache", "hosts", "forward"})
		must(t, err)
		name := func(text string) string { return strings.ToLower(strings.TrimSuffix(text, ".")) }
		if len(blocks) != 1 || !slices.Equal(blocks[0].Keys, []string{name(values[0]) + ":53"}) {
			t.Fatalf("got %v", blocks)
		}
		hosts, forward := blocks[0].Tokens["hosts"], blocks[0].Tokens["forward"]
		if len(forward) != 8 || len(hosts) != 11 || hosts[4].Text != name(values[3]) || netip.MustParseAddr(hosts[3].Text) != netip.MustParseAddr(values[4]) {
			t.Fatalf("got %v", blocks)
		}
	})
}
