package inventory

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/internal/kube/object"
)

var known = Status{Knowledge: Known}

func named(kind object.Kind, name string) Meta {
	return Meta{Ref: object.Ref{Kind: kind, Namespace: "apps", Name: name}}
}

func ingress(name, class string) Object {
	return &Ingress{Meta: named(object.Ingress, name), Class: class}
}

// following returns an inventory that holds these objects, and a feed that needs their kind.
func following(objects ...Object) (*Inventory, *Feed) {
	inv, kind := New(), objects[0].Metadata().Ref.Kind
	inv.Replace(known, map[object.Kind][]Object{kind: objects})
	feed := inv.Subscribe()
	feed.Drain(func(View, map[object.Ref]Event) map[object.Kind]bool { return map[object.Kind]bool{kind: true} })
	return inv, feed
}

// wantEvents drains the feed. want says of each object's name whether its change was witnessed.
func wantEvents(t *testing.T, feed *Feed, want map[string]bool) {
	t.Helper()
	got := map[string]bool{}
	feed.Drain(func(_ View, events map[object.Ref]Event) map[object.Kind]bool {
		for ref, event := range events {
			got[ref.Name] = event.Witnessed
		}
		return feed.needs
	})
	if !maps.Equal(got, want) {
		t.Errorf("events %v, want %v", got, want)
	}
}

func TestOnlyWhatAWatchShowsIsWitnessed(t *testing.T) {
	inv, feed := following(ingress("same", ""), ingress("edited", ""), ingress("deleted", ""), ingress("missed", ""))
	inv.Put(ingress("same", ""))
	inv.Put(ingress("edited", "a"))
	inv.Delete(ingress("deleted", ""))
	wantEvents(t, feed, map[string]bool{"edited": true, "deleted": true})

	inv.Replace(known, map[object.Kind][]Object{object.Ingress: {ingress("same", ""), ingress("edited", "b")}, object.Node: {&Node{Meta: named(object.Node, "unneeded")}}})
	inv.Put(ingress("edited", "c"))
	wantEvents(t, feed, map[string]bool{"edited": false, "missed": false})
}

func TestARouteThatIsTurnedAwayIsNotWitnessed(t *testing.T) {
	on := func(gateway string, verdict Verdict) Object {
		return &Route{Meta: named(object.HTTPRoute, "app"), Parents: []Parent{{Attachment{Ref: named(object.Gateway, gateway).Ref}, verdict}}}
	}
	inv, feed := following(on("external", Accepted))
	inv.Put(on("internal", Undecided))
	inv.Put(on("internal", Accepted))
	wantEvents(t, feed, map[string]bool{"app": true})
	inv.Put(on("internal", Rejected))
	wantEvents(t, feed, map[string]bool{"app": false})
}

func TestAFailedKindKeepsItsObjects(t *testing.T) {
	inv, feed := following(ingress("app", ""))
	inv.Fail(object.Ingress, "forbidden")
	if status := inv.Status(object.Ingress); status != (Status{Knowledge: Unknown, Cause: "forbidden"}) || inv.Get(named(object.Ingress, "app").Ref) == nil {
		t.Errorf("the status is %+v, or the object is gone", status)
	}
	if len(feed.Wake()) == 0 {
		t.Error("the feed was not woken")
	}
	if status := inv.Status(object.Service); status.Knowledge != Unread {
		t.Errorf("a kind that was never read is %+v", status)
	}
}

func TestTheFirstObjectEndsUninstalled(t *testing.T) {
	inv := New()
	inv.Replace(Status{Knowledge: Known, Uninstalled: true}, map[object.Kind][]Object{object.HTTPRoute: nil})
	inv.Put(&Route{Meta: named(object.HTTPRoute, "app")})
	if status := inv.Status(object.HTTPRoute); status != known {
		t.Errorf("the status is %+v", status)
	}
}

func TestDemandEndsWithTheFeed(t *testing.T) {
	inv, feed := following(ingress("app", ""))
	if demand := inv.Demand(); !slices.Equal(demand, []object.Kind{object.Ingress}) {
		t.Errorf("the demand is %v", demand)
	}
	if feed.Close(); len(inv.Demand()) > 0 {
		t.Errorf("the demand is still %v", inv.Demand())
	}
}

func TestSlicesAreFoundAndReportedByService(t *testing.T) {
	slice := func(name, service string) Object {
		return &EndpointSlice{Meta: named(object.EndpointSlice, name), Service: service}
	}
	inv, feed := following(slice("a", "db"), slice("b", "db"))
	wantSlices := func(service string, want ...string) {
		t.Helper()
		var got []string
		for _, slice := range (View{inv}).Slices(named(object.Service, service).Ref) {
			got = append(got, slice.Ref.Name)
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			t.Errorf("%s has the slices %v, want %v", service, got, want)
		}
	}
	wantSlices("db", "a", "b")

	inv.Put(slice("b", "web"))
	wantEvents(t, feed, map[string]bool{"db": true, "web": true})
	wantSlices("db", "a")
	wantSlices("web", "b")

	inv.Replace(known, map[object.Kind][]Object{object.EndpointSlice: {slice("a", "db")}})
	wantEvents(t, feed, map[string]bool{"web": false})
	wantSlices("db", "a")
	if inv.Delete(slice("a", "db")); len(inv.slices) > 0 {
		t.Errorf("the index keeps %v", inv.slices)
	}
}

func TestLongAnnotationsOfOthersAreNotKept(t *testing.T) {
	long := strings.Repeat("x", 64)
	meta := metaOf(object.Ingress, &metav1.ObjectMeta{Annotations: map[string]string{
		corev1.LastAppliedConfigAnnotation: long, "portico.dev/hostname": long, "team": "blue",
	}})
	if want := (Pairs{corev1.LastAppliedConfigAnnotation, omitted, "portico.dev/hostname", long, "team", "blue"}); !slices.Equal(meta.Annotations, want) {
		t.Errorf("kept %q", meta.Annotations)
	}
}

func TestANodeHeartbeatIsNoChange(t *testing.T) {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "one"}}
	inv, feed := following(reduceNode(node))
	node.ResourceVersion, node.Status.Conditions = "2", []corev1.NodeCondition{{Type: corev1.NodeReady, LastHeartbeatTime: metav1.Now()}}
	inv.Put(reduceNode(node))
	wantEvents(t, feed, nil)
}

func TestExpectedKindsAreDemandedWithoutEvents(t *testing.T) {
	inv := New()
	feed := inv.Expect([]object.Kind{object.Ingress})
	inv.Replace(Status{Knowledge: Known}, map[object.Kind][]Object{object.Ingress: {ingress("app", "")}})
	if demand := inv.Demand(); len(demand) != 1 || len(feed.events) > 0 {
		t.Errorf("the demand is %v, with the events %v", demand, feed.events)
	}
	if feed.Close(); len(inv.Demand()) > 0 {
		t.Error("the demand outlasts the feed")
	}
}
