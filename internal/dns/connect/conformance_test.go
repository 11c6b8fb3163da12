package connect

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestConformance(t *testing.T) { runConformance(t, goRigs, nil) }

// runConformance runs the suite for each variant in the table. One without a rig fails, unless it is tested elsewhere.
func runConformance(t *testing.T, rigs map[string]func(*testing.T) rig, elsewhere []string) {
	t.Parallel()
	for _, descriptor := range backends {
		for _, variant := range descriptor.Variants {
			start := rigs[variant.Name]
			if start == nil {
				if !slices.Contains(elsewhere, variant.Name) {
					t.Errorf("%s has no rig; add one to goRigs", variant.Name)
				}
				continue
			}
			t.Run(variant.Name, func(t *testing.T) {
				t.Parallel()
				system := start(t) // The cases use names of their own, so they share it.
				wantAddressFirst(t, system)
				for _, test := range conformanceCases {
					t.Run(test.name, func(t *testing.T) {
						c := &conformance{t: t, rig: system, can: variant.Capabilities}
						c.Driver = c.open()
						test.run(c)
					})
				}
			})
		}
	}
}

// wantAddressFirst demands what a command needs to tell whether a backend is on loopback.
func wantAddressFirst(t *testing.T, system rig) {
	place, written := PlaceOf(targetWith(t, system.spec), system.references), system.spec
	for _, router := range system.references.routers {
		written += router.Endpoint().URL
	}
	if address := place.Address(); place.Kind != "builtin" && (!strings.Contains(address, ":") || !strings.Contains(written, address)) {
		t.Errorf("the place %q does not begin with the backend's address", place.Where)
	}
}

// conformance is one case under way. Nothing in it polls or retries: one Apply must be enough.
type conformance struct {
	*dnsdriver.Driver
	rig

	t   *testing.T
	can record.Capabilities
}

// open returns a backend that knows nothing, as after a restart.
func (c *conformance) open() *dnsdriver.Driver {
	c.t.Helper()
	resolved, err := Resolve(targetWith(c.t, c.spec), c.references)
	program.Must(c.t, err)
	opened, err := resolved.Open(c.shared, backend.Scope{Target: dnsdriver.Mark.Target, Domains: []string{dnsdriver.Zone}})
	program.Must(c.t, err)
	if closer, ok := opened.(io.Closer); ok {
		c.t.Cleanup(func() { program.Must(c.t, closer.Close()) })
	}
	driver := dnsdriver.Drive(c.t, opened)
	if driver.Repair != "" { // A new target may have a zone to set up.
		driver.Apply()
		driver.Read()
	}
	return driver
}

// wantServed checks every type that the system stores.
func (c *conformance) wantServed(name string, records ...string) {
	c.t.Helper()
	for _, kind := range c.can.Types {
		want, _ := dnsdriver.Sets(records...).Get(kind)
		if got, err := c.lookup(name, string(kind)); err != nil || !slices.Equal(got, want.Values) {
			c.t.Errorf("%s %s is served as %q, %v; want %q", name, kind, got, err, want.Values)
		}
	}
}

// set demands that after one Apply the records are served, and that the next Read returns them.
func (c *conformance) set(name string, records ...string) {
	c.t.Helper()
	c.Set(name, records...)
	c.wantServed(strings.Replace(name, "*", "any.thing", 1), records...)
	c.WantSettled()
}

func host(label string) string { return label + "." + dnsdriver.Zone }

var samples = map[record.Type][2]string{
	record.A:     {"192.0.2.1", "192.0.2.2"},
	record.AAAA:  {"2001:db8::1", "2001:db8::2"},
	record.CNAME: {"one.elsewhere.example", "two.elsewhere.example"},
	record.MX:    {"10 one.elsewhere.example", "20 two.elsewhere.example"},
	record.SRV:   {"0 5 443 one.elsewhere.example", "1 0 80 two.elsewhere.example"},
	record.TXT:   {`say "hi"; \ <b>`, "v=spf1 -all"},
}

var conformanceCases = []struct {
	name string
	run  func(*conformance)
}{
	{"the capabilities are those in the table", func(c *conformance) {
		if diff := cmp.Diff(c.can, c.Backend.Traits().Capabilities); diff != "" {
			c.t.Errorf("the table (-) and the backend (+):\n%s", diff)
		}
	}},
	{"each type is created, changed and replaced", func(c *conformance) {
		for _, kind := range c.can.Types {
			first, second := string(kind)+" "+samples[kind][0], string(kind)+" "+samples[kind][1]
			c.set(host("types"), first)
			if kind != record.CNAME {
				c.set(host("types"), first, second)
			}
			c.set(host("types"), second)
		}
		c.set(host("types"))
	}},
	{"a wildcard is served or refused", func(c *conformance) {
		if !c.can.Wildcards {
			c.WantRefused(c.Change(host("*.apps"), "A 192.0.2.1"), "wildcard")
			return
		}
		c.set(host("*.apps"), "A 192.0.2.1")
		c.set(host("*.apps"))
	}},
	{"a new TTL or mark alone is stored", func(c *conformance) {
		c.Set(host("moved"), "A 192.0.2.1")
		change := c.Change(host("moved"), "A 192.0.2.1")
		change.After.Mark.Target = "renamed"
		c.Apply(change)
		c.WantSettled()
		if c.can.TTL {
			change = c.Change(host("moved"), "A 192.0.2.1")
			change.After.Records[0].TTL = 3600
			c.Apply(change)
			c.WantSettled()
		}
	}},
	{"a batch outlasts a restart, and is not written twice", func(c *conformance) {
		c.Apply(c.Many(20)...)
		written := c.version()
		c.Backend = c.open().Backend
		c.WantSettled()
		c.Apply()
		c.Apply(c.Many(20)...)
		if c.version() != written {
			c.t.Error("something was written although nothing changed")
		}
		c.wantServed(host("host19"), "A 192.0.2.1")
	}},
	{"a name that changed since the read is refused alone", func(c *conformance) {
		if c.unconditional {
			c.t.Skip("this emulator checks no condition")
		}
		c.Set(host("raced"), "A 192.0.2.1")
		c.open().Set(host("raced"), "A 192.0.2.2")
		c.WantStale(c.Change(host("raced")), c.Change(host("beside"), "A 192.0.2.3"))
		c.wantServed(host("raced"), "A 192.0.2.2")
		c.wantServed(host("beside"), "A 192.0.2.3")
	}},
	{"a record of somebody else's stays until it is adopted", func(c *conformance) {
		if c.addByHand == nil {
			c.t.Skip("only Portico writes to this system")
		}
		name := host("nas")
		c.addByHand(name, "192.0.2.9")
		c.Read()
		if entry := c.Entries[name]; !entry.Mark.IsZero() || entry.Unmarked.String() != "A 192.0.2.9" {
			c.t.Fatalf("read %+v", entry)
		}
		c.Set(name, "AAAA 2001:db8::9")
		c.wantServed(name, "A 192.0.2.9", "AAAA 2001:db8::9")
		c.Set(name)
		c.wantServed(name, "A 192.0.2.9")
		c.WantSettled()

		c.Apply(c.Adopt(name, record.A, "A 192.0.2.9"))
		c.WantSettled()
		c.set(name)
	}},
}
