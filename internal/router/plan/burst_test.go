package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/removal"
	"github.com/portico-k8s/portico/internal/router/item"
)

const delay = 30 * time.Second

// withApps returns a world with the default limits and delay, whose Ingresses are all mirrored.
func withApps(t *testing.T, count int) (*world, []object.Ref) {
	w := newWorld(t)
	w.Router.Spec.DeleteAfter, w.Router.Spec.DeletionLimit = nil, nil
	apps := w.apps(0, count)
	w.wantItems(count, 0)
	return w, apps
}

func TestAWatchedPruneIsHeldUntilTheObjectsReturn(t *testing.T) {
	w, apps := withApps(t, 40)
	w.delete(apps[:30]...)
	w.wait(time.Hour)
	w.wantItems(40, 30)

	w.apps(40, 41)
	w.delete(apps[39])
	w.wait(delay)
	w.wantItems(40, 30)

	w.restart()
	w.apps(0, 28)
	w.wait(time.Hour)
	w.wantItems(40, 2)
	w.apps(28, 30)
	w.want()
	w.wantItems(40, 0)
}

func TestASlowPruneIsHeld(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		w, apps := withApps(t, 40)
		for _, app := range apps[:15] {
			w.delete(app)
			w.wait(delay)
			if restarts {
				w.restart()
			}
		}
		w.wantItems(30, 5)
	}
}

func TestRemovalsThatAreFarApartAreNoBurst(t *testing.T) {
	w, apps := withApps(t, 20)
	for some := range slices.Chunk(apps, 5) {
		w.delete(some...)
		w.wait(removal.Window)
	}
	w.wantItems(0, 0)
}

func TestOneApplicationIsNoBurst(t *testing.T) {
	w, _ := withApps(t, 1)
	var backends []string
	for i := range 20 {
		backends = append(backends, fmt.Sprintf("{type: backend, definition: {name: b%d}}", i))
	}
	declaring := w.configMap("many", "resources: ["+strings.Join(backends, ",")+"]")
	w.wantItems(21, 0)
	w.delete(declaring.Ref)
	w.decide() // The evidence must outlast this decision.
	w.wait(delay)
	w.wantItems(1, 0)
}

func TestARemovalThatWasNeverMadeCountsForNothing(t *testing.T) {
	w, apps := withApps(t, 20)
	w.delete(apps[:5]...)
	w.decide()
	w.now = w.now.Add(delay)
	w.decide() // They are due, but the firewall takes no save.
	w.apps(0, 5)
	w.decide()
	w.delete(apps[5:7]...)
	w.wait(delay)
	w.wantItems(18, 0)
}

func TestTheHeldItemsOfAnUnreadablePackageHoldUpNoOther(t *testing.T) {
	w, apps := withApps(t, 40)
	w.peer()
	w.delete(apps[:30]...)
	w.wait(time.Hour)
	w.restart()

	stored := w.Stored[item.HAProxy]
	delete(w.Stored, item.HAProxy)
	row := item.RowOf(map[string]string{"descr": "portico/v1 owner=lab target=firewall for=Node/gone item=192.0.2.1"})
	w.Stored[item.FRR] = []item.Stored{{Key: item.Key{Kind: item.Neighbor, Name: "192.0.2.1"}, Row: row}}
	w.planner.Note(object.Ref{Kind: object.Node, Name: "gone"}, removal.Observed)
	if decided := w.wait(delay); len(decided.Due(item.FRR)) != 1 || decided.HeldRemovals.Count != 30 {
		t.Fatalf("it plans %+v, and holds %+v", decided.Changes, decided.HeldRemovals)
	}

	w.Stored[item.FRR], w.Objects.Unknown = nil, map[object.Kind]string{object.Node: "forbidden"}
	w.decide()
	w.Objects.Unknown = nil
	w.wantItems(0, 30)

	w.Stored[item.HAProxy] = stored
	w.wait(time.Hour)
	w.wantItems(40, 30)
}
