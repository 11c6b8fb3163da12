package plan_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/router/plan"
)

func TestAWriteYieldsItsChange(t *testing.T) {
	holder, row := object.Ref{Kind: object.ConfigMap, Namespace: "infra", Name: "web"}, item.RowOf(map[string]string{"balance": "source"})
	own, adoptable := &item.Stored{Row: row, Ownership: item.Own}, &item.Stored{Row: row, Ownership: item.Adoptable}
	mark, edit := item.RowOf(map[string]string{"descr": "a mark"}), item.RowOf(map[string]string{"balance": "uri"})
	diff := []string{"- balance: source", "+ balance: uri"}
	for name, test := range map[string]struct {
		write plan.Write
		want  reconcile.Change
	}{
		"a password is hidden": {
			plan.Write{Action: reconcile.Create, Fields: item.RowOf(map[string]string{"stats_password": "s3cret"})},
			reconcile.Change{Action: reconcile.Create, Details: []string{"+ stats_password: (hidden)"}},
		},
		"an edit": {
			plan.Write{Action: reconcile.Update, Before: own, Fields: edit},
			reconcile.Change{Action: reconcile.Update, Details: diff},
		},
		"an adoption with an edit": {
			plan.Write{Action: reconcile.Update, Before: adoptable, Fields: edit},
			reconcile.Change{Action: reconcile.Update, Details: diff, Adopts: true, Summary: "adopted"},
		},
		"an adoption alone": {
			plan.Write{Action: reconcile.Update, Before: adoptable, Fields: mark},
			reconcile.Change{Action: reconcile.Update, Adopts: true, Summary: "only the ownership mark"},
		},
		"a held removal": {
			plan.Write{Action: reconcile.Remove, Before: adoptable, Stage: reconcile.Held},
			reconcile.Change{Action: reconcile.Remove, Stage: reconcile.Held},
		},
	} {
		test.write.Key, test.write.Object = item.Key{Kind: item.Backend, Name: "shop"}, holder
		test.want.Subject, test.want.Object = object.Ref{Kind: "backend", Name: "shop"}, holder
		if diff := cmp.Diff(test.want, test.write.Change()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
