package publish

import (
	"slices"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/dns/plan"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/kube/catalog"
	"github.com/portico-k8s/portico/internal/kube/inventory"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// tracked is a tracker whose changes are all applied, and whose every inferred removal is held.
type tracked struct {
	*tracker

	t         *testing.T
	inventory *inventory.Inventory
}

func track(t *testing.T, objects ...inventory.Object) tracked {
	inv, byKind := inventory.New(), map[object.Kind][]inventory.Object{}
	for kind := range inventory.Kinds {
		byKind[kind] = nil
	}
	for _, added := range objects {
		kind := added.Metadata().Ref.Kind
		byKind[kind] = append(byKind[kind], added)
	}
	inv.Replace(inventory.Status{Knowledge: inventory.Known}, byKind)
	setup := Prepare(&v1alpha1.DNSTarget{ObjectMeta: metav1.ObjectMeta{Name: "lan"}, Spec: v1alpha1.DNSTargetSpec{
		Owner: "home", Domains: []string{"example"}, Builtin: &v1alpha1.BuiltinBackend{},
		TTL: &metav1.Duration{Duration: time.Minute}, DeleteAfter: &metav1.Duration{}, DeletionLimit: new(int32(0)),
	}}, catalog.New(nil, nil, nil))
	backend := &link{}
	backend.traits.Types = []record.Type{record.A}
	tr := tracked{newTracker(inv), t, inv}
	tr.configure(setup, backend)
	tr.settle()
	return tr
}

func (tr tracked) settle() (written []string) {
	tr.absorb()
	tr.planner.Advance(time.Now())
	for _, change := range tr.planner.Changes() {
		tr.planner.Applied(change)
		written = append(written, change.Name())
	}
	tr.planner.Advance(time.Now())
	return written
}

func (tr tracked) wantWrites(names ...string) {
	tr.t.Helper()
	if written := tr.settle(); !slices.Equal(written, names) {
		tr.t.Errorf("wrote %v, want %v", written, names)
	}
}

func metaOf(kind object.Kind, name string) inventory.Meta {
	return inventory.Meta{Ref: object.Ref{Kind: kind, Namespace: "apps", Name: name}}
}

func gatewayAt(name, address string) inventory.Object {
	return &inventory.Gateway{
		Meta: metaOf(object.Gateway, name), Addresses: []string{address},
		Listeners: []inventory.Listener{{Protocol: "HTTP", Routes: inventory.Namespaces{From: "All"}}},
	}
}

func routeOn(name string, gateways ...string) inventory.Object {
	route := &inventory.Route{Meta: metaOf(object.HTTPRoute, name), Hostnames: []string{name + ".example"}}
	for _, gateway := range gateways {
		route.Parents = append(route.Parents, inventory.Parent{Attachment: inventory.Attachment{Ref: metaOf(object.Gateway, gateway).Ref}, Verdict: inventory.Accepted})
	}
	return route
}

func ingressAt(address string) inventory.Object {
	return &inventory.Ingress{Meta: metaOf(object.Ingress, "web"), RuleHosts: []string{"web.example"}, Addresses: []string{address}}
}

func TestAGatewayReplansItsOwnRoutesAlone(t *testing.T) {
	tr := track(t, gatewayAt("a", "192.0.2.1"), gatewayAt("b", "192.0.2.2"), routeOn("one", "a"), routeOn("two", "b"))
	// The inventory is not told of this change, so it shows only if the route is read again.
	tr.inventory.Get(metaOf(object.HTTPRoute, "two").Ref).(*inventory.Route).Hostnames = []string{"reread.example"}
	tr.inventory.Put(gatewayAt("a", "192.0.2.9"))
	tr.wantWrites("one.example")
}

func TestARouteDeletedWithItsGatewayIsStillWitnessed(t *testing.T) {
	tr := track(t, gatewayAt("a", "192.0.2.1"), routeOn("deleted", "a"), routeOn("orphan", "a"))
	tr.inventory.Delete(gatewayAt("a", ""))
	tr.inventory.Delete(routeOn("deleted"))
	tr.wantWrites("deleted.example")
	if hold := tr.planner.Summary().Hold; hold == nil || !slices.Equal(hold.Keys, []string{"orphan.example"}) {
		t.Errorf("the hold is %+v", hold)
	}
}

func TestAnUnknownDependencyFreezesItsDependantsAlone(t *testing.T) {
	tr := track(t, gatewayAt("a", "192.0.2.1"), gatewayAt("b", "192.0.2.2"), routeOn("both", "a", "b"), ingressAt("192.0.2.3"))
	tr.inventory.Replace(inventory.Status{Knowledge: inventory.Incomplete, Cause: "b.yaml is broken"},
		map[object.Kind][]inventory.Object{object.Gateway: {gatewayAt("a", "192.0.2.1")}})
	tr.inventory.Put(ingressAt("192.0.2.4"))
	tr.wantWrites("web.example")
	if line := tr.planner.Lines()[0]; line.State != plan.Waiting || !slices.Equal(tr.causes, []string{"b.yaml is broken"}) {
		t.Errorf("%s is %s, for the causes %q", line.Stored.Name, line.State, tr.causes)
	}
}

func TestADependencyIsNeededOnlyWhileSomethingReadsIt(t *testing.T) {
	tr := track(t, routeOn("app", "a"))
	tr.inventory.Fail(object.Gateway, "forbidden")
	if tr.settle(); len(tr.causes) != 1 || !slices.Contains(tr.inventory.Demand(), object.Gateway) {
		t.Errorf("with a route, the causes are %q and the demand is %v", tr.causes, tr.inventory.Demand())
	}
	tr.inventory.Delete(routeOn("app"))
	if tr.settle(); len(tr.causes) != 0 || slices.Contains(tr.inventory.Demand(), object.Gateway) {
		t.Errorf("without one, the causes are %q and the demand is %v", tr.causes, tr.inventory.Demand())
	}
}
