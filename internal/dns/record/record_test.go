package record

import (
	"testing"

	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile"
)

func TestWithMergesAndLeavesItsReceiverAlone(t *testing.T) {
	before := func() Sets {
		return Sets{{Type: A, Values: []string{"192.0.2.2"}, TTL: 60, Proxied: true}, {Type: TXT, Values: []string{"text"}}}
	}
	sets := before()
	got := sets.With(Set{Type: A, Values: []string{"192.0.2.2", "192.0.2.1"}, TTL: 30}).With(Set{Type: MX, Values: []string{"0 ."}})
	if want := "A 192.0.2.1,192.0.2.2 (proxied) MX 0 . TXT text"; got.String() != want || got[0].TTL != 30 {
		t.Errorf("got %s with the TTL %d, want %s with 30", got, got[0].TTL, want)
	}
	if got := sets.Filter(func(set Set) bool { return !set.Type.Points() }); got.String() != "TXT text" {
		t.Errorf("the filter left %s", got)
	}
	if !sets.Equal(before()) {
		t.Errorf("the receiver became %s", sets)
	}
}

func TestEverySettingCountsInEqual(t *testing.T) {
	for _, other := range []Set{{Type: A}, {Values: []string{""}}, {TTL: 1}, {Proxied: true}, {Properties: "a=b"}} {
		if (Set{}).Equal(other) {
			t.Errorf("%+v equals the zero set", other)
		}
	}
}

func TestWhatAChangeDoes(t *testing.T) {
	mark := ownership.Mark{Owner: "homelab", Target: "lan"}
	address, text := Sets{{Type: A, Values: []string{"192.0.2.1"}}}, Sets{{Type: TXT, Values: []string{"text"}}}
	ours, kpc := Entry{Mark: mark, Records: address}, &KPCRows{Types: []Type{A}}
	for name, test := range map[string]struct {
		change    Write
		action    reconcile.Action
		replaced  Sets
		adoptsKPC bool
	}{
		"new name":           {Write{After: ours}, reconcile.Create, nil, false},
		"beside another's":   {Write{Entry{Unmarked: text}, Entry{Mark: mark, Records: address, Unmarked: text}}, reconcile.Create, nil, false},
		"mark without value": {Write{Entry{Mark: mark}, ours}, reconcile.Update, nil, false},
		"adoption":           {Write{Entry{Unmarked: address}, ours}, reconcile.Update, address, false},
		"adoption from kpc":  {Write{Entry{Unmarked: address, KPC: kpc}, ours}, reconcile.Update, address, true},
		"removal":            {Write{Entry{Mark: mark, Records: text, Unmarked: address, KPC: kpc}, Entry{Unmarked: address}}, reconcile.Remove, text, false},
	} {
		if c := test.change; c.Action() != test.action || !c.Replaced().Equal(test.replaced) || c.AdoptsKPC() != test.adoptsKPC {
			t.Errorf("%s: got %s of [%s], from kpc: %t", name, c.Action(), c.Replaced(), c.AdoptsKPC())
		}
	}
}
