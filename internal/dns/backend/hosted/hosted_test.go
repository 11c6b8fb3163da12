package hosted

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/backend/batcher"
	"github.com/portico-k8s/portico/internal/dns/backend/txtmark"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
)

var lifecycle = [][]string{{"A 192.0.2.1"}, {"A 192.0.2.2", "AAAA 2001:db8::1"}, {"CNAME lb.example"}, {"A 192.0.2.1", "TXT x"}, {"TXT x"}, {}}

func TestNamesAreWrittenWithoutReadsBetween(t *testing.T) {
	inBothWays(t, oneZone, func(t *testing.T, c *cloud, d *dnsdriver.Driver) {
		for _, records := range lifecycle {
			d.Set(host("app"), records...)
		}
		if len(c.sets) > 0 {
			t.Errorf("left %v", c.sets)
		}
		d.Apply(d.Many(25)...)
		d.WantSettled()
		c.fail = func(string, []Edit[int]) error { return errors.New("nothing has changed") }
		d.Apply(d.Many(25)...)
	})
}

func TestHostDoesNotLeadToItsMark(t *testing.T) {
	inBothWays(t, oneZone, func(t *testing.T, c *cloud, d *dnsdriver.Driver) {
		d.Set(host("app"), "A 192.0.2.1")
		usual, err := txtmark.Name(host("app"), dnsdriver.Zone, dnsdriver.Zone)
		if _, found := c.sets[key("Z0", usual, record.TXT)]; found || err != nil || len(c.sets) != 2 {
			t.Errorf("stored %v, %v", c.sets, err)
		}
	})
}

func TestBadNameHoldsUpNoOther(t *testing.T) {
	inBothWays(t, oneZone, func(t *testing.T, c *cloud, d *dnsdriver.Driver) {
		d.Set(host("host3"), "CNAME lb.example")
		c.fail = func(_ string, edits []Edit[int]) error {
			if slices.ContainsFunc(edits, func(edit Edit[int]) bool { return edit.Name == host("host3") && edit.New.Type == record.A }) {
				return batcher.Rejection{Cause: errors.New("not that one")}
			}
			return nil
		}
		if refusals := d.Try(d.Many(12)...); len(refusals) != 1 || errors.Is(refusals[host("host3")], backend.ErrChanged) {
			t.Errorf("got %v", refusals)
		}
		d.WantSettled()
	})
}

func TestWhatChangedSinceTheReadIsLeftAlone(t *testing.T) {
	inBothWays(t, oneZone, func(t *testing.T, c *cloud, d *dnsdriver.Driver) {
		c.put("Z0", host("nas"), "A 192.0.2.9", "")
		d.WantStale(d.Change(host("nas"), "A 192.0.2.1"), d.Change(host("app"), "A 192.0.2.1"))
		d.Read()
		if entry := d.Entries[host("nas")]; !entry.Mark.IsZero() || entry.Unmarked.String() != "A 192.0.2.9" {
			t.Errorf("read %+v", entry)
		}
		c.put("Z0", host("nas"), "A 192.0.2.8", "")
		d.WantStale(d.Adopt(host("nas"), record.A, "A 192.0.2.9"))

		other := dnsdriver.Drive(t, c.open(true))
		taken := other.Change(host("app"), "A 192.0.2.1")
		taken.After.Mark.Owner = "other"
		other.Apply(taken)
		d.WantStale(d.Change(host("app"), "A 192.0.2.2"))
		d.WantStale(d.Change(host("app")))
		other.WantSettled()
	})
}

func TestBrokenOffStepsLeaveNoRecordUnmarked(t *testing.T) {
	for i := 1; i < len(lifecycle); i++ {
		for allowed := range 6 {
			c := oneZone()
			d := dnsdriver.Drive(t, c.open(false))
			d.Set(host("app"), lifecycle[i-1]...)
			c.fail = func(_ string, edits []Edit[int]) error {
				if allowed -= len(edits); allowed < 0 && len(edits) > 0 {
					return fault.New(fault.Unreachable, "gone")
				}
				return nil
			}
			_, err := d.Backend.Apply(t.Context(), []record.Write{d.Change(host("app"), lifecycle[i]...)})
			if d.Read(); len(d.Entries[host("app")].Unmarked) > 0 {
				t.Errorf("on the way to %v (%v): %+v", lifecycle[i], err, d.Entries[host("app")])
			}
		}
	}
}

func TestEachNameGoesToItsZone(t *testing.T) {
	inBothWays(t, func() *cloud {
		c := newCloud("other.example", dnsdriver.Zone, host("lab"), host("twice"), host("twice"), host("secret"), host("frozen"))
		c.put("Z1", host("lab"), "NS ns.example", "")
		c.put("Z1", host("old.lab"), "A 192.0.2.9", "")
		c.put("Z1", host("away"), "NS ns.example", "")
		c.put("Z1", host("weighted"), "A 192.0.2.9", "it has a routing policy")
		c.fail = func(zone string, edits []Edit[int]) error {
			switch denial := fault.New(fault.AuthenticationFailed, "no right to %s", zone); {
			case zone == "Z0" || zone == "Z5":
				return denial
			case zone == "Z6" && len(edits) > 0:
				return batcher.Rejection{Cause: denial}
			}
			return nil
		}
		return c
	}, func(t *testing.T, c *cloud, d *dnsdriver.Driver) {
		d.Set(host("app.lab"), "A 192.0.2.1")
		if _, found := c.sets[key("Z2", host("app.lab"), record.A)]; !found || !d.Entries[host("old.lab")].IsEmpty() {
			t.Errorf("stored %v, and read %v", c.sets, d.Entries)
		}
		for name, words := range map[string]string{
			"app.away": "is delegated to ns.example", "app.twice": "(Z3, Z4); name one of them in spec.cloud.zoneIDs",
			"app.secret": "no right to Z5", "app.frozen": "no right to Z6", "weighted": "routing policy",
		} {
			d.WantRefused(d.Change(host(name), "AAAA 2001:db8::1"), words)
		}
		d.WantCuts(map[string]string{host("app.away"): "delegated", host("app.twice"): "zoneIDs", host("secret"): "no right", host("app.lab"): ""})
		d.WantRefused(d.Change("app.other.example", "A 192.0.2.1"), "outside")
		d.WantSettled()
	})
}

func TestDomainNeedsOneZone(t *testing.T) {
	for words, c := range map[string]*cloud{"none of the test's zones holds": newCloud("other.example"), "zoneIDs": newCloud(dnsdriver.Zone, dnsdriver.Zone)} {
		if _, err := c.open(true).Read(t.Context()); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}

func TestDomainWithOnlyChildZones(t *testing.T) {
	dnsdriver.Drive(t, newCloud(host("lab")).open(true)).WantCuts(map[string]string{host("app"): "create the zone", host("app.lab"): ""})
}

func TestZonesNeedNoScope(t *testing.T) {
	c := newCloud("a.example", "b.example", "c.example", "d.example")
	var lister backend.ZoneLister = New(API[int]{Client: c}, backend.Scope{})
	if zones, err := lister.Zones(t.Context()); err != nil || !slices.Equal(zones, c.zones) {
		t.Errorf("got %v, %v", zones, err)
	}
}

func TestThrottledCallsBackOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := oneZone()
		d := dnsdriver.Drive(t, c.open(true))
		calls := 0
		throttle := func(until time.Time, announced bool) {
			calls = 0
			c.fail = func(string, []Edit[int]) error {
				if calls++; !time.Now().Before(until) {
					return nil
				}
				limited := fault.New(fault.RateLimited, "too many calls")
				if announced {
					limited.NotBefore = until
				}
				return limited
			}
		}
		throttle(time.Now().Add(5*time.Second), false)
		if d.Set(host("app"), "A 192.0.2.1"); calls > 6 {
			t.Errorf("made %d calls in five seconds", calls)
		}
		throttle(time.Now().Add(20*time.Second), true)
		if d.WantSettled(); calls != 2 {
			t.Errorf("made %d calls, though the time was named", calls)
		}
		until := time.Now().Add(time.Hour)
		throttle(until, true)
		if _, err := d.Backend.Read(t.Context()); !fault.NotBefore(err).Equal(until) || calls != 1 {
			t.Errorf("got %v after %d calls", err, calls)
		}
	})
}

func TestACrashMarksNoRecordThatAppearedSinceTheRead(t *testing.T) {
	for allowed := range 3 {
		c := oneZone()
		d := dnsdriver.Drive(t, c.open(false))
		c.put("Z0", host("nas"), "A 192.0.2.9", "")
		c.fail = func(_ string, edits []Edit[int]) error {
			if allowed -= len(edits); allowed < 0 && len(edits) > 0 {
				return fault.New(fault.Unreachable, "gone")
			}
			return nil
		}
		_, err := d.Backend.Apply(t.Context(), []record.Write{d.Change(host("nas"), "A 192.0.2.1")})
		if d.Read(); !d.Entries[host("nas")].Mark.IsZero() {
			t.Errorf("after %v: %+v", err, d.Entries[host("nas")])
		}
	}
}

func TestThrottlingLeavesNoNameBetweenTwoTypes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := oneZone()
		d := dnsdriver.Drive(t, c.open(false))
		d.Set(host("app"), "A 192.0.2.1")
		limited := fault.New(fault.RateLimited, "too many calls")
		limited.NotBefore = time.Now().Add(time.Minute)
		c.fail = func(_ string, edits []Edit[int]) error {
			if len(edits) > 0 && edits[0].New.Type == record.CNAME && !edits[0].Keeps() && time.Now().Before(limited.NotBefore) {
				return limited
			}
			return nil
		}
		d.Set(host("app"), "CNAME lb.example")
		d.WantSettled()
	})
}
