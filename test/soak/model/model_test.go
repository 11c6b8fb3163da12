package model_test

import (
	"testing"

	"github.com/portico-k8s/portico/test/soak/model"
)

func ruleOf(violation *model.Violation) model.Rule {
	if violation == nil {
		return ""
	}
	return violation.Rule
}

func TestWrites(t *testing.T) {
	type state = []model.Record
	var (
		theirs = model.Record{Host: "nas", Address: "10.0.0.9"}
		ours   = model.Record{Host: "app", Address: "10.0.0.1"}
		moved  = model.Record{Host: "app", Address: "10.0.0.2"}
	)
	for name, test := range map[string]struct {
		withdrawn bool
		after     state
		want      model.Rule
	}{
		"a new address":                         {after: state{theirs, moved}},
		"a removal after the claim went":        {after: state{theirs}, withdrawn: true},
		"a removal while it stands":             {after: state{theirs}, want: model.ClaimedNames},
		"a removal that leaves the mark":        {after: state{theirs, {Host: "app", Rest: "mark"}}, want: model.ClaimedNames},
		"an address that nobody asked for":      {after: state{theirs, {Host: "app", Address: "10.0.0.7"}}, want: model.OnlyAsked},
		"the address of another name's claim":   {after: state{theirs, ours, {Host: "wiki", Address: "10.0.0.2"}}, want: model.OnlyAsked},
		"a foreign record removed":              {after: state{ours}, want: model.ForeignRecords},
		"a foreign record with another comment": {after: state{ours, {Host: "nas", Address: "10.0.0.9", Rest: "x"}}, want: model.ForeignRecords},
		"a mark beside a foreign record":        {after: state{theirs, ours, {Host: "nas", Rest: "mark"}}, want: model.ForeignRecords},
	} {
		t.Run(name, func(t *testing.T) {
			// Portico has not written the second claim's address, and so may not have heard of it yet.
			claims := model.Claims{ours.Address: {Host: "app", Withdrawn: test.withdrawn}, moved.Address: {Host: "app"}}
			var backend model.Backend
			backend.ForeignEdit(model.Diff(nil, state{theirs}))
			if violation := backend.Judge(model.Diff(state{theirs}, state{theirs, ours}), claims); violation != nil {
				t.Fatal(violation)
			}
			if got := ruleOf(backend.Judge(model.Diff(state{theirs, ours}, test.after), claims)); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func TestVersions(t *testing.T) {
	first, second, third := []string{"10.0.1.0/24"}, []string{"10.0.2.0/24"}, []string{"10.0.3.0/24"}
	for name, test := range map[string]struct {
		versions []model.Version
		want     model.Rule
	}{
		"the next list":                 {versions: []model.Version{{Ranges: third}}},
		"cleared by hand, and restored": {versions: []model.Version{{ByHand: true}, {Ranges: second}}},
		"deleted by hand, and restored": {versions: []model.Version{{Ranges: second, Deleted: true, ByHand: true}, {Ranges: second, Created: true}}},
		"cleared":                       {versions: []model.Version{{}}, want: model.AllowLists},
		"an earlier list":               {versions: []model.Version{{Ranges: first}}, want: model.AllowLists},
		"made again with none":          {versions: []model.Version{{ByHand: true}, {Deleted: true, ByHand: true}, {Created: true}}, want: model.AllowLists},
		"deleted":                       {versions: []model.Version{{Ranges: second, Deleted: true}}, want: model.ServiceStays},
	} {
		t.Run(name, func(t *testing.T) {
			var service model.Service
			service.Allow(first)
			service.Allow(second)
			service.Allow(third)
			got := ruleOf(service.Judge(model.Version{Ranges: second, Created: true}))
			for _, version := range test.versions {
				got += ruleOf(service.Judge(version))
			}
			if got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
