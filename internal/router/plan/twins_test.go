package plan_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/types"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/ownership"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/router/item"
)

func installed(t testing.TB, uid types.UID) *world {
	w := newWorld(t)
	w.Router.UID = uid
	return w
}

// another starts a second installation with the same owner, on the same firewall.
func (w *world) another() *world {
	other := installed(w.TB, "second")
	other.Stored = w.Stored
	return other
}

// takeTurns lets both read and write until they are at rest, and demands that no item goes.
func takeTurns(a, b *world) {
	a.Helper()
	for round := range 6 {
		for _, one := range []*world{a, b} {
			one.now = one.now.Add(time.Minute)
			due := one.decide().Due(item.HAProxy)
			for _, change := range due {
				if change.Action == reconcile.Remove || round > 2 {
					a.Fatalf("in round %d, %s plans %+v", round, one.Router.UID, change)
				}
			}
			one.apply(due)
			one.decide()
		}
	}
}

func (w *world) wantOthers(want ...ownership.Other) {
	w.Helper()
	if diff := cmp.Diff(want, w.decide().Installations); diff != "" {
		w.Fatalf("other installations (-want +got):\n%s", diff)
	}
}

func (w *world) wantRetries(want string) {
	w.Helper()
	items := w.Stored[item.HAProxy]
	if got := items[slices.IndexFunc(items, func(one item.Stored) bool { return one.Name == "red" })].Row.Text("retries"); got != want {
		w.Fatalf("the backend red has %s retries, want %s", got, want)
	}
}

var first, second = ownership.Installation("first"), ownership.Installation("second")

func TestTwinsKeepEachOthersItemsAndSaySo(t *testing.T) {
	for _, name := range []string{"firewall", "other"} {
		a := installed(t, "first")
		a.apps(0, 5)
		a.settle()
		b := a.another()
		b.Router.Name = name
		b.apps(5, 8)
		for range 2 {
			takeTurns(a, b)
			a.wantOthers(ownership.Other{ID: second, Marks: 3, Twin: true})
			b.wantOthers(ownership.Other{ID: first, Marks: 5, Twin: true})
			a.wantItems(5, 0)
			b.wantItems(3, 0)
			a.restart()
			b.restart()
		}
		b.apps(0, 1)
		b.want("SharedOwner ", "SharedOwner app0")
		b.Teardown = true
		b.wantItems(0, 0)
		a.want()
		a.wantItems(5, 0)
	}
}

func TestRoutersOfOneClusterAreNoTwins(t *testing.T) {
	a := installed(t, "first")
	b := a.another()
	b.Router.Name, a.Local, b.Local = "other", []string{first, second}, []string{first, second}
	a.apps(0, 1)
	b.apps(1, 2)
	takeTurns(a, b)
	a.want()
	b.want()
}

func TestTheEarlierTwinKeepsAnItemThatBothDeclare(t *testing.T) {
	a := installed(t, "first")
	a.configMap("red", declaresRed)
	a.settle()
	b := a.another()
	b.configMap("red", declaresOtherRed)
	takeTurns(b, a)
	a.wantRetries("3")
	a.wantOthers(ownership.Other{ID: second, Twin: true})
	b.want("SharedOwner ", "SharedOwner red")

	b.Router.Spec.Adopt = &v1alpha1.RouterAdoption{Owners: []v1alpha1.Owner{"lab"}}
	takeTurns(b, a)
	b.wantRetries("4")
}

func TestARebuiltClusterGetsItsItemsBack(t *testing.T) {
	old := installed(t, "first")
	old.apps(0, 3)
	old.configMap("red", declaresRed)
	old.settle()
	w := old.another()
	w.wait(time.Hour)
	w.wantItems(0, 4)

	apps := w.apps(0, 2)
	w.configMap("stranger", declaresOtherRed)
	for _, change := range w.decide().Due(item.HAProxy) {
		if !change.OnlyMarks() {
			t.Errorf("%s would be reloaded for %v", change.Key, change.Fields)
		}
	}
	w.wait(time.Hour)
	w.wantItems(2, 2)
	w.wantRetries("3")
	w.wantOthers(ownership.Other{ID: first, Marks: 2})

	w.delete(apps[0])
	w.wantItems(1, 2)
	w.wantHeld("backend/red", "frontend/lan-shop-app2-lab")()
	w.want("update backend/red", "remove frontend/lan-shop-app2-lab", "SharedOwner ")
	w.wantOthers()
}

func TestMarksWithoutAnInstallation(t *testing.T) {
	a := installed(t, "")
	a.apps(0, 3)
	a.settle()
	a.restart()
	a.Router.UID, a.Objects.Ingresses = "first", a.Objects.Ingresses[:2]
	a.want("remove frontend/lan-shop-app2-lab")

	b := a.another()
	b.wait(time.Hour)
	b.wantItems(0, 2)
	b.apps(10, 15)
	for range 2 {
		takeTurns(a, b)
		a.wantItems(2, 0)
		b.wantItems(5, 0)
		b.restart()
	}
	b.Teardown = true
	b.wantItems(0, 0)
	a.want()
}

func TestAPreviewWithoutStateTakesEveryMarkForItsOwn(t *testing.T) {
	w := installed(t, "first")
	w.apps(0, 3)
	w.settle()
	w.Router.UID = ""
	w.restart()
	w.want()
}
