package openshift_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/routing"
)

func TestWhenTheRouterReadsAnAllowList(t *testing.T) {
	const current, former = "haproxy.router.openshift.io/ip_allowlist: ", "haproxy.router.openshift.io/ip_whitelist: "
	for _, test := range []struct {
		annotations, version, router, first string
		inForce                             routing.Support
	}{
		{former + `"10.0.0.0/8 ::1"`, "", "default", "10.0.0.0/8", routing.Yes},
		{former + `"10.0.0.0/8"`, "", "appliance", "10.0.0.0/8", routing.Unknown},
		{former + `"10.0.0.0/8,10.1.0.1"`, "", "default", "10.0.0.0/8,10.1.0.1", routing.No},
		{former + `"10.0.0.0/8 "`, "", "default", "10.0.0.0/8", routing.No},
		{former + `"10.0.0.0/8 office"`, "", "default", "10.0.0.0/8", routing.Unknown},
		{current + "10.0.0.1", "", "default", "10.0.0.1", routing.Unknown},
		{current + "10.0.0.1", "4.17.9", "default", "10.0.0.1", routing.No},
		{current + "10.0.0.1, " + former + "10.0.0.2", "4.17.9", "default", "10.0.0.2", routing.Yes},
		{current + "10.0.0.1, " + former + "10.0.0.2", "4.18.0", "default", "10.0.0.1", routing.Yes},
	} {
		files := store.NewFiles(manifest.Parse("test", fmt.Sprintf(`
apiVersion: v1
kind: Service
metadata: {name: router-default, namespace: openshift-ingress, labels: {ingresscontroller.operator.openshift.io/owning-ingresscontroller: default}}
spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{name: http, port: 80}]}
---
apiVersion: route.openshift.io/v1
kind: Route
metadata: {name: app, annotations: {%s}}
spec: {host: app.example, to: {name: web}}
status: {ingress: [{host: app.example, routerName: %s, conditions: [{type: Admitted, status: "True"}]}]}
---
apiVersion: config.openshift.io/v1
kind: ClusterVersion
metadata: {name: version}
status: {history: [{state: Partial, version: 4.19.0}, {state: Completed, version: %q}]}`, test.annotations, test.router, test.version)))
		model := doctor.Read(t.Context(), doctor.Source{Store: store.OfFiles(files, "portico-system")}, time.Time{}).Topology()
		if got := model.Name("app.example").Claims[0].Rules[0].Guards[0]; got.InForce != test.inForce || got.Values[0] != test.first {
			t.Errorf("%+v: got %+v", test, got)
		}
	}
}
