package controller_test

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
	"github.com/portico-k8s/portico/test/fixtures/opnsense"
	"github.com/portico-k8s/portico/test/fixtures/parttest"
)

const gatewayGroup = "gateway.networking.k8s.io"

// startWithGateways has the Gateways a and b, and a target that holds every inferred removal.
func startWithGateways(t *testing.T) *rig {
	r := start(t, "lan")
	r.InstallCRD(gatewayGroup, "Gateway", "gateways", "v1")
	r.InstallCRD(gatewayGroup, "HTTPRoute", "httproutes", "v1")
	r.putGateway("a", "192.0.2.1")
	r.putGateway("b", "192.0.2.2")
	r.putTarget("lan", "deletionLimit: 0, select: {kinds: [Ingress, HTTPRoute]}")
	return r
}

func (r *rig) putGateway(name, address string) {
	r.Apply(fmt.Sprintf(`{apiVersion: %s/v1, kind: Gateway, metadata: {name: %s, namespace: apps},
  spec: {listeners: [{name: http, port: 80, protocol: HTTP}]}, status: {addresses: [{value: %s}]}}`, gatewayGroup, name, address))
}

func (r *rig) putRoute(name string, gateways ...string) {
	var parents, answers string
	for _, gateway := range gateways {
		parents += "{name: " + gateway + "},"
		answers += "{parentRef: {name: " + gateway + `}, conditions: [{type: Accepted, status: "True"}]},`
	}
	r.Apply(fmt.Sprintf(`{apiVersion: %s/v1, kind: HTTPRoute, metadata: {name: %s, namespace: apps},
  spec: {hostnames: [%[2]s.apps.example], parentRefs: [%s]}, status: {parents: [%s]}}`, gatewayGroup, name, parents, answers))
}

func (r *rig) deleteOf(kind, name string) {
	gone := &unstructured.Unstructured{}
	gone.SetAPIVersion(gatewayGroup + "/v1")
	gone.SetKind(kind)
	gone.SetNamespace("apps")
	gone.SetName(name)
	r.Delete(gone)
}

func TestAGatewayReplansItsOwnRoutesAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startWithGateways(t)
		r.putRoute("one", "a")
		r.putRoute("two", "b")
		r.wantHosts(settled, "lan", "one two")
		// The store is not told of this edit, so it shows only if the route is read again.
		r.Env.Store.Read(func(view store.View) {
			route := kinds.Queries.In(view).Get(object.Ref{Kind: object.HTTPRoute, Namespace: "apps", Name: "two"})
			route.Metadata().Annotations = source.Pairs{"dns.pfsense.org/enabled", "false"}
		})
		r.putGateway("a", "192.0.2.9")
		parttest.Advance(time.Minute)
		r.wantAddress("one", "192.0.2.9")
		r.WantCondition(target("lan"), "DeletionsHeld=False")
	})
}

func TestARouteThatIsDeletedWithItsGatewayIsStillObserved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startWithGateways(t)
		r.putRoute("deleted", "a")
		r.putRoute("orphan", "a")
		r.wantHosts(settled, "lan", "deleted orphan")
		// The worker is busy in a read, so both deletions reach it together.
		r.firewalls["lan"].Inject("search", opnsense.Meanwhile(func() {
			r.deleteOf("Gateway", "a")
			r.deleteOf("HTTPRoute", "deleted")
			time.Sleep(time.Second)
		}))
		r.wantHosts(3*time.Minute, "lan", "orphan")
		if held := parttest.Get(r.Cluster, target("lan")).Status.HeldRemovals; held == nil || !slices.Equal(held.Names, []string{"orphan.apps.example"}) {
			t.Errorf("the hold is %+v", held)
		}
	})
}

func TestAnUnknownKindFreezesOnlyWhatReadsIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startWithGateways(t)
		r.putRoute("both", "a", "b")
		parttest.Advance(settled)
		r.Forbid("gateways")
		parttest.Advance(settled)
		r.putRoute("both", "a")
		r.putIngresses("web")
		parttest.Advance(time.Minute)
		r.wantAddress("both", "192.0.2.1 192.0.2.2")
		r.wantAddress("web", "192.0.2.1")
		r.WantCondition(target("lan"), "SourcesReadable=False", "gateways")

		r.deleteOf("HTTPRoute", "both")
		parttest.Advance(time.Minute)
		r.WantCondition(target("lan"), "SourcesReadable=True")
		r.Allow("gateways")
		parttest.Advance(time.Minute)
		if watches := r.Watches("gateways"); watches > 0 {
			t.Errorf("nothing reads Gateways, and they have %d watches", watches)
		}
	})
}

func TestNamesOfAKindThatGatewaysLeaveOutAreHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := startWithGateways(t)
		r.putRoute("route", "a")
		r.putIngresses("web")
		r.wantHosts(settled, "lan", "route web")
		r.stop()
		r.putTarget("lan", "deletionLimit: 100, select: {gateways: [{name: a}]}")
		r.run()
		r.wantHosts(time.Hour, "lan", "route web")
		r.WantCondition(target("lan"), "DeletionsHeld=True")
		r.approve("lan")
		r.wantHosts(time.Minute, "lan", "route")
	})
}

func TestAClusterIPThatIsNoLongerSelectedIsHeld(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, "lan")
		r.putTarget("lan", "select: {clusterIPs: All}")
		r.Apply(`{apiVersion: v1, kind: Service, metadata: {name: db, namespace: apps, annotations: {external-dns.kubernetes.io/hostname: db.apps.example}},
  spec: {clusterIP: 10.96.0.9}}`)
		r.wantHosts(settled, "lan", "db")
		r.stop()
		r.putTarget("lan", "deletionLimit: 100")
		r.run()
		r.wantHosts(time.Hour, "lan", "db")
		r.approve("lan")
		r.wantHosts(time.Minute, "lan", "")
	})
}
